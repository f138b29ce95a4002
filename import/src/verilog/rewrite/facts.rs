//! What holds throughout a module, and the processes that a simulator and Yosys would then read
//! differently: incomplete sensitivity lists, delays, and initial values that are no constants.

use std::collections::HashMap;
use std::vec::IntoIter;

use crate::verilog::syntax::{
    ArgumentWidths, Declared, Kind, Names, Node, Routines, Scopes, Token, Tokens, add_widths,
    assigned_names, declared_by, declared_within, inside, joined, loaded_array, loop_variable,
    operands, position, reads, split, targets, text_at, words,
};

#[derive(Default)]
pub struct Facts<'a> {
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
    /// Whether all its routines are.
    pub is_automatic: bool,
    /// For each function and task, what it reads that is not its own.
    hidden_reads: HashMap<&'a str, Vec<&'a Token<'a>>>,
    /// For each, all that it names and that is not its own, also what it prints or changes.
    outer_names: HashMap<&'a str, Names<'a>>,
    /// Those of them that its `if`s, `case`s and loops test.
    pub tested_names: HashMap<&'a str, Names<'a>>,
}

impl<'a> Facts<'a> {
    pub fn of(module: &Node<'a>) -> Self {
        let signals = declared_within(module).filter(Declared::is_signal);
        let signals = Names::from_iter(signals.map(|signal| signal.name.text));
        let routines = Routines::of(module);
        let [mut fixed, mut changing, mut preset]: [Names<'a>; 3] = Default::default();
        for item in items(module) {
            if item.keyword() == "initial" {
                preset.extend(&assigned_names(item)[0]);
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
        let (mut argument_widths, mut hidden_reads) = (HashMap::new(), HashMap::new());
        let [mut outer_names, mut tested_names]: [HashMap<_, Names<'a>>; 2] = Default::default();
        for routine in module.walk().filter(|node| node.kind == Kind::Routine) {
            let locals = declared_within(routine).map(|local| local.name.text);
            let locals = Names::from_iter(locals.chain(routine.walk().filter_map(loop_variable)));
            let named = operands(routine.tokens).into_iter().map(|token| token.text);
            let outer = named.filter(|name| !locals.contains(name));
            outer_names.entry(routine.name()).or_default().extend(outer);
            let tested = routine.walk().flat_map(tests).flat_map(operands).map(|token| token.text);
            let tested = tested.filter(|name| !locals.contains(name));
            tested_names.entry(routine.name()).or_default().extend(tested);
            add_widths(&mut argument_widths, routine, None);
            let mut own = routines.changes(routine);
            own.extend(declared_within(routine).map(|local| local.name.text));
            let outer = reads(routine).into_iter().filter(|token| !own.contains(token.text));
            hidden_reads.insert(routine.name(), outer.collect());
        }
        let loaded = Names::from_iter(module.walk().filter_map(loaded_array));
        preset.extend(&loaded);
        let constants = &fixed - &changing;
        let is_automatic = text_at(module.head, 1) == "automatic";
        Self {
            is_automatic,
            routines,
            constants,
            read,
            loaded,
            preset,
            argument_widths,
            hidden_reads,
            outer_names,
            tested_names,
        }
    }

    /// What the routines that `tokens` call name outside themselves, at any depth of calls.
    pub fn named_by_calls(&self, tokens: Tokens<'a>) -> Names<'a> {
        let (mut found, mut pending) = (Names::new(), Vec::from_iter(words(tokens)));
        while let Some(name) = pending.pop() {
            let outer = self.outer_names.get(name).into_iter().flatten();
            pending.extend(outer.copied().filter(|name| found.insert(*name)));
        }
        found
    }

    /// Why `node` cannot be imported, if it calls a routine that reads a signal which is not among
    /// those `watched`. A simulator does not run it again when that signal changes.
    pub fn unwatched_call(
        &self,
        node: &Node<'a>,
        watched: Tokens<'a>,
        scopes: &Scopes<'a>,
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
                } else if scopes.is_signal(text) && !self.constants.contains(text) {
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
    pub fn late_sample(&self, process: &Node<'a>, scopes: &Scopes<'a>) -> Option<String> {
        sampling_delay(process).filter(|delay| !delay.is_empty())?;
        let body = process.children.first()?.children.first()?;
        let (wait, operand) =
            (self.late_change(body)?, self.outside_operands(body, scopes).next()?);
        Some(format!(
            "a delay{} makes this block read `{}` later than others do; move it into the \
             assignment, as in `q <= #1 d`",
            wait.place, operand.text
        ))
    }

    /// The signals that `node` reads, and that something else changes.
    fn outside_operands(&self, node: &Node<'a>, scopes: &Scopes<'a>) -> IntoIter<&'a Token<'a>> {
        let mut own = self.routines.changes(node);
        own.extend(declared_within(node).map(|declared| declared.name.text));
        own.extend(node.walk().filter_map(loop_variable));
        let is_outside = |name| !own.contains(name) && !self.constants.contains(name);
        let mut operands = reads(node);
        operands.retain(|token| scopes.is_signal(token.text) && is_outside(token.text));
        operands.into_iter()
    }

    /// The signal from which `node` takes an initial value, and the reason to refuse that.
    pub fn unsettled(
        &self,
        node: &Node<'a>,
        scopes: &Scopes<'a>,
    ) -> Option<(&'a Token<'a>, String)> {
        let operand = self.outside_operands(node, scopes).next()?;
        let mend = "make it a constant, or use `assign`";
        Some((operand, format!("an initial value is taken from the signal {operand}; {mend}")))
    }

    /// Why `process` cannot be imported.
    pub fn fault(&self, process: &Node<'a>, scopes: &Scopes<'a>) -> Option<String> {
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
                None => self.unsettled(process, scopes).map(|(_, reason)| reason),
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
        let unwatched = self.unwatched_call(body, watched, scopes);
        if is_all || unwatched.is_some() {
            return unwatched;
        }
        let missing =
            self.outside_operands(body, scopes).find(|read| !listed.contains(read.text))?;
        Some(format!(
            "`{}` is read{} but is not in the sensitivity list, so simulation and synthesis \
             differ; write `always @*`",
            missing.text, missing.place
        ))
    }

    /// The first wait in `body`, if something is changed after it.
    fn late_change(&self, body: &Node<'a>) -> Option<&'a Token<'a>> {
        let wait = first_wait(body)?;
        let is_late = body.walk().any(|node| {
            let is_after = node.tokens.as_ptr_range().end > std::ptr::from_ref(wait);
            let repeats_or_follows = matches!(node.kind, Kind::Loop | Kind::Simple) && is_after;
            repeats_or_follows && !self.routines.changes(node).is_empty()
        });
        is_late.then_some(wait)
    }
}

/// The parts of an `if`, a `case` or a loop that decide which of its statements run.
pub fn tests<'a>(node: &Node<'a>) -> Vec<Tokens<'a>> {
    if !matches!(node.kind, Kind::If | Kind::Case | Kind::Loop) || node.keyword() == "foreach" {
        return Vec::new();
    }
    let arms = node.children.iter().filter(|child| child.kind == Kind::Arm);
    arms.map(|arm| arm.head).chain([node.head, node.tail]).collect()
}

pub fn is_clocked(body: &Node<'_>) -> bool {
    body.keyword() == "@" && body.head.iter().any(|token| token.is_one_of("posedge negedge edge"))
}

/// The events of a clocked process, each as `posedge clk`.
pub fn edges<'a>(process: &Node<'a>) -> Vec<Tokens<'a>> {
    let control = process.children.first().filter(|body| is_clocked(body));
    let lists = control.into_iter().flat_map(|body| split(inside(&body.head[1..]), ","));
    lists.flat_map(|list| split(list, "or")).collect()
}

/// For a clocked process that assigns, the first delay that stands before a statement, or no text.
pub fn sampling_delay(process: &Node<'_>) -> Option<String> {
    let body = process.children.first()?;
    let assigns = || body.walk().any(|node| !targets(node).is_empty());
    (process.kind == Kind::Process && is_clocked(body) && assigns()).then(|| {
        let delay = body.walk().find(|node| node.kind == Kind::Timed && node.keyword() == "#");
        delay.map(|delay| joined(delay.head).replace([' ', '(', ')'], "")).unwrap_or_default()
    })
}

/// The first event control, or delay other than zero.
pub fn first_wait<'a>(body: &Node<'a>) -> Option<&'a Token<'a>> {
    body.walk().find_map(|node| {
        let start = match node.kind {
            Kind::Timed => 0,
            Kind::Simple => position(node.head, "# @")?,
            _ => return None,
        };
        (text_at(node.head, start + 1) != "0").then(|| &node.head[start])
    })
}

/// The processes, routines, declarations, assignments and instances of a module, at any depth.
pub fn items<'n, 'a>(node: &'n Node<'a>) -> Vec<&'n Node<'a>> {
    match node.kind {
        Kind::Process | Kind::Routine | Kind::Simple => vec![node],
        _ => node.children.iter().flat_map(items).collect(),
    }
}
