//! What Yosys says, with the user's files and lines in place of its own.

use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::Arc;

use indexmap::IndexSet;

use super::lower::{SHARED_NET, in_module, two_drivers};
use super::rewrite::Sources;
use super::rtlil::Rtlil;
use crate::yosys::{Design, Module, Net, Origin, Role};

/// What a reader gives.
pub struct Reading {
    pub design: Rtlil,
    pub printed: Vec<Message>,
    /// The memory files.
    pub images: Vec<PathBuf>,
}

/// A warning or an error.
pub struct Message {
    /// The program that says it.
    author: &'static str,
    pub is_error: bool,
    /// Its words, without the place at their start.
    pub text: String,
    pub origin: Option<Arc<Origin>>,
    /// That place, as it follows a word.
    pub place: String,
}

impl Message {
    /// A diagnostic of slang's at `location`, which is in the text that it has read.
    pub fn of_slang(is_error: bool, text: &str, location: &str, sources: &Sources) -> Self {
        let origin = sources.find_line(location).map(|(_, line, _)| line.clone());
        let place = origin.as_ref().map(|line| line.place.to_string()).unwrap_or_default();
        Self { author: "slang", is_error, text: with_users_lines(text, sources), origin, place }
    }

    /// What stands between `before` and `after`.
    pub fn between(&self, before: &str, after: &str) -> Option<&str> {
        Some(self.text.split_once(before)?.1.split_once(after)?.0)
    }

    fn undeclared(&self) -> Option<&str> {
        self.between("Identifier `", "' is implicitly declared")
    }

    /// Yosys reads a module once before it knows the members of its interfaces, and misses them then.
    fn is_on_interface(&self, sources: &Sources) -> bool {
        self.undeclared().is_some_and(|name| sources.findings.interfaces.reach(name))
    }

    pub fn quoted(&self) -> String {
        let (first, rest) = self.text.split_at(self.text.find('\n').unwrap_or(self.text.len()));
        format!("{}{}{rest}", first.trim_end_matches(['.', '!']), self.place)
    }
}

/// The messages in what Yosys `printed`.
pub fn parse(printed: &str, sources: &Sources) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    for text in printed.lines().filter(|text| !text.trim().is_empty()) {
        let marks = ["ERROR: ", "Warning: "].into_iter();
        let start = marks.filter_map(|mark| Some((text.find(mark)?, mark))).min();
        if let (None, Some(last)) = (start, messages.last_mut()) {
            last.text += &format!("\n{}", with_users_lines(text, sources));
            continue;
        }
        let (at, mark) = start.unwrap_or((0, ""));
        let line = |text| sources.find_line(text).map(|(_, line, _)| line.clone());
        messages.push(Message {
            author: "Yosys",
            is_error: mark == "ERROR: ",
            text: with_users_lines(&text[at + mark.len()..], sources),
            origin: line(text),
            place: line(&text[..at]).map(|line| line.place.to_string()).unwrap_or_default(),
        });
    }
    messages
}

fn with_users_lines(mut text: &str, sources: &Sources) -> String {
    let mut mended = String::new();
    while let Some((before, line, after)) = sources.find_line(text) {
        mended += &(before.to_owned() + &line.place.bare());
        text = after;
    }
    // Yosys puts a backslash before each of the user's names.
    (mended + text).replace("`\\", "`").replace("'\\", "'").replace(" \\", " ")
}

/// Why Yosys has stopped with `status`. `log` is all that it had done.
pub fn explain(printed: &[Message], status: ExitStatus, log: &str, sources: &Sources) -> String {
    let Some(error) = printed.iter().find(|message| message.is_error) else {
        let last = printed.last().map(|last| format!(", after this: {}", last.quoted()));
        return format!("Yosys ends with {status}{}", last.unwrap_or_default());
    };
    if let Some(top) = error.between("Module `", "' referenced in module `cyclane_wrapper'")
        && error.text.contains("not part of the design")
    {
        return format!("the sources have no module `{top}`");
    }
    // Some errors name no line. Then it is that of an instance, or of the process last worked on.
    let instance =
        error.between("Module `", "'").and_then(|name| sources.findings.instances.get(name));
    let last_steps = log.lines().rev().take(3).filter(|step| step.contains("$proc$"));
    let process = last_steps.filter_map(|step| sources.find_line(step)).next();
    let place =
        instance.or(process.map(|(_, line, _)| &line.place)).filter(|_| error.origin.is_none());
    let place = place.map(ToString::to_string).unwrap_or_default();
    format!("Yosys refuses the source: {}{place}", error.quoted())
}

/// Passes on a refusal that has stopped Yosys, or refuses the first of the `warnings` that changes
/// what the source means.
pub fn refuse_misreadings(warnings: &[Message], sources: &Sources) -> Result<(), String> {
    let error = warnings.iter().find(|message| message.is_error);
    if let Some(Role::Refusal(reason)) = error.and_then(|error| Some(&error.origin.as_ref()?.role))
    {
        return Err(reason.to_string());
    }
    for warning in warnings.iter().filter(|warning| !warning.is_on_interface(sources)) {
        let Message { text, place, .. } = warning;
        if let Some(name) = warning.undeclared() {
            // A connection may declare a net, and an expression may not.
            let mut modules = sources.findings.connected.values();
            if name.starts_with('$') {
                return Err(format!("`{name}`{place} cannot be imported; use a signal"));
            } else if name.contains('.') {
                return Err(format!(
                    "`{name}`{place} is a hierarchical name, which only slang reads"
                ));
            } else if !modules.any(|connected| connected.contains(name)) {
                return Err(format!("`{name}`{place} is not declared"));
            }
        }
        let loses_decimals =
            text.starts_with("Replacing floating point") && !sources.findings.has_reals;
        if loses_decimals || text.starts_with("Ignoring call") {
            return Err(format!("Yosys would change the source's meaning: {}", warning.quoted()));
        }
    }
    Ok(())
}

/// Refuses a net with two drivers. `report` is that of Yosys's `check`.
pub fn refuse_conflicts(
    report: &str,
    warnings: &[Message],
    design: &Design,
    sources: &Sources,
) -> Result<(), String> {
    let conflict = |holder: Option<&Module>, name: &str| {
        two_drivers(&format!("`{name}`{}", holder.map(|it| it.place_of(name)).unwrap_or_default()))
    };
    for line in report.lines() {
        let bit = line.strip_prefix("Warning: multiple conflicting drivers for ");
        let Some((module, bit)) = bit.and_then(|bit| bit.rsplit_once(".\\")) else { continue };
        let name = bit.trim_end_matches(':').split(' ').next().unwrap_or(bit);
        // Two processes may well share a variable that neither reads before it has set it.
        let is_connected = sources.findings.is_connected(design.source_name(module), name);
        let is_plain = |net: &Net| !net.attributes.flag(SHARED_NET);
        let holder =
            design.modules.get(module).filter(|it| it.netnames.get(name).is_some_and(is_plain));
        if let Some(holder) = holder.filter(|_| is_connected) {
            return Err(in_module(design.source_name(module), &conflict(Some(holder), name)));
        }
    }
    for warning in warnings {
        if let Some(name) = warning.between("Driver-driver conflict for ", " ") {
            let holder = design.modules.values().find(|it| it.netnames.contains_key(name));
            return Err(conflict(holder, name));
        }
    }
    Ok(())
}

/// The warnings for the user: on what was left out of the modules in `design`, and all of Yosys's.
pub fn shown(warnings: &[Message], design: &Design, sources: &Sources) -> Vec<String> {
    let modules: IndexSet<&str> =
        design.modules.keys().map(|key| design.source_name(key)).collect();
    let own = sources.findings.warnings.iter().filter(|(module, _)| modules.contains(&**module));
    let own = own.map(|(module, text)| in_module(module, text));
    // Yosys infers these latches only because `full_case` was withheld from it.
    let is_ours = |warning: &&Message| {
        warning.text.starts_with("Latch inferred")
            && warning.origin.as_ref().is_some_and(|line| line.role == Role::MayHold)
    };
    let theirs = warnings
        .iter()
        .filter(|warning| !warning.text.contains("limited support for tri-state logic"))
        // A real that would lose decimals in that way has been refused.
        .filter(|warning| !warning.text.starts_with("Replacing floating point"))
        .filter(|warning| !is_ours(warning) && !warning.is_on_interface(sources))
        .map(|warning| format!("{}: {}", warning.author, warning.quoted()));
    own.chain(theirs).collect::<IndexSet<_>>().into_iter().collect()
}
