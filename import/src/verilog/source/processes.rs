//! Processes that a simulator runs in one way, and that Yosys would build in another.

use std::collections::HashMap;

use super::assignments::width_of;
use super::declarations::{Declared, declared_by, declared_in_head};
use super::effects::{
    Names, Routines, arguments, is_nonblocking, loop_variable, reads, reads_a_file, targets, words,
};
use super::syntax::{Kind, Node};
use super::tokens::{Token, Tokens, joined, pair_brackets, position, text_at};

/// What holds throughout one module.
#[derive(Default)]
pub(super) struct Facts<'a> {
    pub routines: Routines<'a>,
    /// The signals whose values never change.
    constants: Names<'a>,
    /// The names that are read anywhere, apart from a loop's variable within that loop.
    pub read: Names<'a>,
    /// The arrays that are filled from files.
    pub loaded: Names<'a>,
    /// What `initial` blocks set at once, and so before any of their nonblocking assignments.
    pub preset: Names<'a>,
    pub argument_widths: ArgumentWidths<'a>,
    /// For each function and task, what it reads that is not its own.
    hidden_reads: HashMap<&'a str, Vec<&'a Token<'a>>>,
}

/// For each function and task, the widths of its arguments as constant expressions, where they are plain.
pub(super) type ArgumentWidths<'a> = HashMap<&'a str, Vec<Option<String>>>;

impl<'a> Facts<'a> {
    pub fn of(module: &Node<'a>, signals: &Names<'a>) -> Self {
        let (routines, mut fixed, mut changing) =
            (Routines::of(module), Names::new(), Names::new());
        let mut preset = Names::new();
        for item in items(module) {
            if item.keyword() == "initial" {
                item.walk(&mut |node| {
                    let at_once = targets(node).into_iter().filter(|_| !is_nonblocking(node.head));
                    preset.extend(at_once.map(|target| target[0].text));
                });
            }
            let is_tied = || reads(item).iter().all(|operand| !signals.contains(operand.text));
            let is_assignment = item.keyword() == "assign" || !declared_by(item).is_empty();
            if item.keyword() == "initial" || is_assignment && is_tied() {
                fixed.extend(routines.changes(item));
            } else if item.kind == Kind::Process || is_assignment {
                changing.extend(routines.changes(item));
            }
        }
        let read = reads(module).iter().map(|token| token.text).collect();
        let (mut loaded, mut argument_widths) = (Names::new(), HashMap::new());
        let mut hidden_reads = HashMap::new();
        module.walk(&mut |node| {
            if reads_a_file(node) {
                loaded.extend(arguments(node).get(1).map(|memory| text_at(memory, 0)));
            } else if node.kind == Kind::Routine {
                add_widths(&mut argument_widths, node, None);
                let mut own = routines.changes(node);
                own.extend(declared_in_head(node).iter().map(|port| port.name.text));
                node.walk(&mut |node| {
                    own.extend(declared_by(node).iter().map(|local| local.name.text))
                });
                let outer = reads(node).into_iter().filter(|token| !own.contains(token.text));
                hidden_reads.insert(node.name(), outer.collect());
            }
        });
        preset.extend(&loaded);
        let constants = &fixed - &changing;
        Self { routines, constants, read, loaded, preset, argument_widths, hidden_reads }
    }

    /// Why `node` cannot be imported, if it calls a routine that reads a signal which is not among
    /// those `watched`. A simulator does not run it again when that signal changes.
    pub fn unwatched_call(
        &self,
        node: &Node<'a>,
        watched: Tokens<'a>,
        is_signal: impl Fn(&str) -> bool,
    ) -> Option<String> {
        let is_routine = |name: &&str| self.hidden_reads.contains_key(name);
        let mut pending =
            Vec::from_iter(reads(node).iter().map(|token| token.text).filter(is_routine));
        if pending.is_empty() {
            return None;
        }
        let mut passed = self.routines.changes(node);
        passed.extend(words(watched));
        while let Some(routine) = pending.pop() {
            for Token { text, place, .. } in &self.hidden_reads[routine] {
                if !passed.insert(text) {
                    continue;
                } else if is_routine(text) {
                    pending.push(text);
                } else if is_signal(text) && !self.constants.contains(text) {
                    return Some(format!(
                        "`{routine}` reads `{text}`{place}, whose changes a simulator misses at the \
                         call{}; pass it as an argument",
                        node.tokens[0].place
                    ));
                }
            }
        }
        None
    }

    /// Why `process` cannot stand among clocked processes that read at other times after the edge.
    pub fn late_sample(
        &self,
        process: &Node<'a>,
        is_signal: impl Fn(&str) -> bool,
    ) -> Option<String> {
        sampling_delay(process).filter(|delay| !delay.is_empty())?;
        let body = process.children.first()?.children.first()?;
        let (wait, operand) = self.late_change(body).zip(self.outside_operand(body, is_signal))?;
        Some(format!(
            "a delay{} makes this block read `{}` later than others do; move it into the \
             assignment, as in `q <= #1 d`",
            wait.place, operand.text
        ))
    }

    /// The first signal that `node` reads, and that something else changes.
    pub fn outside_operand(
        &self,
        node: &Node<'a>,
        is_signal: impl Fn(&str) -> bool,
    ) -> Option<&'a Token<'a>> {
        let mut own = self.routines.changes(node);
        node.walk(&mut |node| {
            own.extend(declared_by(node).iter().map(|declared| declared.name.text));
            own.extend(loop_variable(node));
        });
        let is_outside = |name| !own.contains(name) && !self.constants.contains(name);
        reads(node).into_iter().find(|token| is_signal(token.text) && is_outside(token.text))
    }

    /// Why `process` cannot be imported.
    pub fn fault(&self, process: &Node<'a>, is_signal: impl Fn(&str) -> bool) -> Option<String> {
        let body = process.children.first()?;
        let has_list = body.kind == Kind::Timed && body.keyword() == "@";
        if self.routines.changes(process).is_empty() {
            return None;
        } else if process.keyword() == "initial" {
            return match self.late_change(body) {
                Some(wait) => Some(format!(
                    "an `initial` block sets a signal after it has waited{}; only values at \
                     power-up can be imported",
                    wait.place
                )),
                None => self.outside_operand(process, is_signal).map(unsettled),
            };
        } else if !has_list {
            let wait = first_wait(body).filter(|_| process.keyword() == "always")?.place;
            return Some(format!("an `always` block waits{wait}, and has no clock; give it one"));
        }
        let listed: Names<'_> = words(body.head).collect();
        let is_all = body.head.iter().any(|token| token.text == "*") && listed.is_empty();
        if is_clocked(body) {
            return None;
        }
        let watched = if is_all { body.tokens } else { body.head };
        let unwatched = self.unwatched_call(body, watched, &is_signal);
        if is_all || unwatched.is_some() {
            return unwatched;
        }
        let missing =
            self.outside_operand(body, |name| is_signal(name) && !listed.contains(name))?;
        Some(format!(
            "`{}` is read{} but is not in the sensitivity list, so simulation and synthesis \
             differ; write `always @*`",
            missing.text, missing.place
        ))
    }

    /// The first wait in `body`, if something is changed after it.
    fn late_change(&self, body: &Node<'a>) -> Option<&'a Token<'a>> {
        let (wait, mut is_late) = (first_wait(body)?, false);
        body.walk(&mut |node| {
            let is_after = node.tokens.as_ptr_range().end > std::ptr::from_ref(wait);
            let repeats_or_follows = matches!(node.kind, Kind::Loop | Kind::Simple) && is_after;
            is_late |= repeats_or_follows && !self.routines.changes(node).is_empty();
        });
        is_late.then_some(wait)
    }
}

fn is_clocked(body: &Node<'_>) -> bool {
    body.keyword() == "@" && body.head.iter().any(|token| token.is_one_of("posedge negedge"))
}

/// For a clocked process that assigns, the first delay that stands before a statement, or no text.
pub(super) fn sampling_delay(process: &Node<'_>) -> Option<String> {
    let body = process
        .children
        .first()
        .filter(|body| process.kind == Kind::Process && is_clocked(body))?;
    let (mut delay, mut assigns) = (None, false);
    body.walk(&mut |node| {
        if node.kind == Kind::Timed && node.keyword() == "#" && delay.is_none() {
            delay = Some(joined(node.head).replace([' ', '(', ')'], ""));
        }
        assigns = assigns || !targets(node).is_empty();
    });
    assigns.then(|| delay.unwrap_or_default())
}

/// Adds `routine`, with widths that hold outside its `package`. Of two with one name, neither is known.
pub(super) fn add_widths<'a>(
    all: &mut ArgumentWidths<'a>,
    routine: &Node<'a>,
    package: Option<&Node<'a>>,
) {
    let entry = all.entry(routine.name());
    entry.and_modify(Vec::clear).or_insert_with(|| widths_of_arguments(routine, package));
}

/// `range`, with the name of `package` before each name.
fn qualified<'a>(range: Tokens<'a>, package: &'a str) -> Vec<Token<'a>> {
    let mut tokens = Vec::new();
    for &token in range {
        if token.is_word() {
            tokens.extend([package, "::"].map(|text| Token { text, ..token }));
        }
        tokens.push(token);
    }
    pair_brackets(&mut tokens).expect("they were pairs before");
    tokens
}

fn widths_of_arguments<'a>(routine: &Node<'a>, package: Option<&Node<'a>>) -> Vec<Option<String>> {
    let (mut ports, body) =
        (declared_in_head(routine), routine.children.iter().flat_map(declared_by));
    let (later, locals): (Vec<_>, Vec<_>) =
        body.partition(|declared| declared.has("input output inout"));
    ports.extend(later);
    let has_own_parameters = locals.iter().any(|local| !local.is_signal());
    let width = |port: &Declared<'_>| match port.packed()[..] {
        _ if port.has("output inout ref") || !port.unpacked.is_empty() => None,
        [] if port.has("integer int") => Some("32".to_owned()),
        [range] if !has_own_parameters => match package {
            None => width_of(range),
            Some(package) => {
                let own = Names::from_iter(
                    package.children.iter().flat_map(declared_by).map(|own| own.name.text),
                );
                let is_own = words(range).all(|word| own.contains(word));
                width_of(&qualified(range, package.name())).filter(|_| is_own)
            }
        },
        _ => None,
    };
    ports.iter().map(width).collect()
}

/// The reason to refuse an initial value that is taken from `operand`.
pub(super) fn unsettled(operand: &Token<'_>) -> String {
    format!(
        "an initial value is taken from the signal `{}`{}; make it a constant, or use `assign`",
        operand.text, operand.place
    )
}

/// The first event control, or delay other than zero.
pub(super) fn first_wait<'a>(body: &Node<'a>) -> Option<&'a Token<'a>> {
    let mut first = None;
    body.walk(&mut |node| {
        let start = match node.kind {
            Kind::Timed => Some(0),
            Kind::Simple => position(node.head, "# @"),
            _ => None,
        };
        let start = start.filter(|start| text_at(node.head, start + 1) != "0");
        first = first.or(start.map(|start| &node.head[start]));
    });
    first
}

/// The processes, routines, declarations, assignments and instances of a module, at any depth.
pub(super) fn items<'n, 'a>(node: &'n Node<'a>) -> Vec<&'n Node<'a>> {
    match node.kind {
        Kind::Process | Kind::Routine | Kind::Simple => vec![node],
        _ => node.children.iter().flat_map(items).collect(),
    }
}
