//! What Yosys says, with the user's files and lines in place of its own.

use indexmap::IndexSet;

use super::json::Design;
use super::nets::two_drivers;
use super::source::{Line, Role, Sources};

/// A warning or an error.
pub(super) struct Message<'a> {
    pub is_error: bool,
    /// Its words, without the place at their start.
    pub text: String,
    pub line: Option<&'a Line>,
    /// That place, as it follows a word.
    place: String,
}

impl Message<'_> {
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
pub(super) fn parse<'a>(printed: &str, sources: &'a Sources) -> Vec<Message<'a>> {
    let mut messages: Vec<Message<'a>> = Vec::new();
    for text in printed.lines().filter(|text| !text.trim().is_empty()) {
        let marks = ["ERROR: ", "Warning: "].into_iter();
        let start = marks.filter_map(|mark| Some((text.find(mark)?, mark))).min();
        if let (None, Some(last)) = (start, messages.last_mut()) {
            last.text += &format!("\n{}", with_users_lines(text, sources));
            continue;
        }
        let (at, mark) = start.unwrap_or((0, ""));
        let line = |text| sources.find_line(text).map(|(_, line, _)| &**line);
        messages.push(Message {
            is_error: mark == "ERROR: ",
            text: with_users_lines(&text[at + mark.len()..], sources),
            line: line(text),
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

/// Why Yosys has stopped. `log` is all that it had done.
pub(super) fn explain(error: &Message<'_>, log: &str, sources: &Sources) -> String {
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
        instance.or(process.map(|(_, line, _)| &line.place)).filter(|_| error.line.is_none());
    let place = place.map(ToString::to_string).unwrap_or_default();
    format!("Yosys refuses the source: {}{place}", error.quoted())
}

/// Passes on a refusal that has stopped Yosys, or refuses the first of the `warnings` that changes
/// what the source means.
pub(super) fn refuse_misreadings(
    warnings: &[Message<'_>],
    sources: &Sources,
) -> Result<(), String> {
    if let Some(Line { role: Role::Refusal(reason), .. }) =
        warnings.iter().find(|message| message.is_error).and_then(|error| error.line)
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
                    "`{name}`{place} is a hierarchical name, which cannot be imported; use a port"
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
pub(super) fn refuse_conflicts(
    report: &str,
    warnings: &[Message<'_>],
    design: &Design,
    sources: &Sources,
) -> Result<(), String> {
    for line in report.lines() {
        let conflict = line.strip_prefix("Warning: multiple conflicting drivers for ");
        let Some((module, bit)) = conflict.and_then(|bit| bit.rsplit_once(".\\")) else { continue };
        let name = bit.trim_end_matches(':').split(' ').next().unwrap_or(bit);
        let own = name.rsplit('.').next().and_then(|last| last.split('[').next()).unwrap_or(name);
        // Two processes may well share a variable that neither reads before it has set it.
        let connected = sources.findings.connected.get(design.source_name(module));
        let net = design.modules.get(module).and_then(|module| module.netnames.get(name));
        if let Some(net) =
            net.filter(|_| connected.is_some_and(|connected| connected.contains(own)))
        {
            let fault = two_drivers(&format!("`{name}`{}", net.place()));
            return Err(format!("in the Verilog module `{}`: {fault}", design.source_name(module)));
        }
    }
    for warning in warnings {
        if let Some(name) = warning.between("Driver-driver conflict for ", " ") {
            let net = design.modules.values().find_map(|module| module.netnames.get(name));
            return Err(two_drivers(&format!(
                "`{name}`{}",
                net.map(|net| net.place()).unwrap_or_default()
            )));
        }
    }
    Ok(())
}

/// The warnings for the user: on what was left out of the modules in `design`, and all of Yosys's.
pub(super) fn shown(warnings: &[Message<'_>], design: &Design, sources: &Sources) -> Vec<String> {
    let modules: IndexSet<&str> =
        design.modules.keys().map(|key| design.source_name(key)).collect();
    let own = sources.findings.warnings.iter().filter(|(module, _)| modules.contains(&**module));
    let own = own.map(|(module, text)| format!("in the Verilog module `{module}`: {text}"));
    // These latches are there only because the hint against them was kept from Yosys.
    let is_ours = |warning: &&Message<'_>| {
        warning.text.starts_with("Latch inferred")
            && warning.line.is_some_and(|line| line.role == Role::MayHold)
    };
    let theirs = warnings
        .iter()
        .filter(|warning| !is_ours(warning) && !warning.is_on_interface(sources))
        .map(|warning| format!("Yosys: {}", warning.quoted()));
    own.chain(theirs).collect::<IndexSet<_>>().into_iter().collect()
}
