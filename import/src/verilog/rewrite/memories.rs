//! Arrays, in the forms in which slang takes them for memories, and for the right ones.
//!
//! Of any other array slang makes one wide vector, and pays for each of its bits.

use std::collections::HashMap;

use super::arrays::{depth_below_zero, exact};
use super::facts::{Facts, edges, items, tests};
use super::rewriter::{Context, Rewriter};
use crate::verilog::inputs::Reader;
use crate::verilog::syntax::{
    Declared, Kind, Names, Node, Token, Tokens, assigned_names, declared_by, ends_the_run, inside,
    is_nonblocking, joined, loaded_array, only_prints, operands, position, reads, targets, text_at,
};

/// The arrays of `module` that are only used word by word, and have no asynchronous reset.
pub fn memories<'a>(module: &Node<'a>) -> Names<'a> {
    let declared = items(module).into_iter().flat_map(declared_by);
    let arrays = declared.filter(|it| it.is_signal() && !it.is_port() && !it.unpacked.is_empty());
    // For each, how often it may still stand without an index.
    let mut allowed: HashMap<&str, isize> = arrays.map(|array| (array.name.text, 0)).collect();
    for name in module.walk().filter_map(loaded_array) {
        allowed.entry(name).and_modify(|count| *count += 1);
    }
    for pair in module.tokens.windows(2).filter(|pair| pair[1].text != "[") {
        allowed.entry(pair[0].text).and_modify(|count| *count -= 1);
    }
    let mut names: Names<'a> = allowed.into_iter().filter(|it| it.1 >= 0).map(|it| it.0).collect();
    for process in items(module).into_iter().filter(|item| item.kind == Kind::Process) {
        if process.keyword() != "initial" && edges(process).len() != 1 {
            for name in assigned_names(process).iter().flatten() {
                names.remove(name);
            }
        }
    }
    names
}

/// Those of `memories` that `process` assigns to with `=`, where `<=` would do the same.
pub fn written_last<'a>(process: &Node<'a>, memories: &Names<'a>, facts: &Facts<'a>) -> Names<'a> {
    let (mut written, mut is_read_later) = (Names::new(), Names::new());
    if assigned_names(process)[0].is_disjoint(memories) {
        return written;
    }
    for node in process.walk() {
        let own =
            if matches!(node.kind, Kind::Simple | Kind::Loop) { reads(node) } else { Vec::new() };
        let tested = if node.kind == Kind::Simple && !is_task(node) { &[] } else { node.head };
        if node.kind == Kind::Loop {
            written.extend(assigned_names(node)[0].intersection(memories));
        }
        let names = own.into_iter().chain(tested).map(|token| token.text);
        let calling = if node.kind == Kind::Loop { node.tokens } else { node.head };
        let names = names.chain(facts.named_by_calls(calling));
        is_read_later.extend(names.filter(|name| written.contains(name)));
        if !is_nonblocking(node.head) {
            let names = targets(node).into_iter().map(|target| target[0].text);
            written.extend(names.filter(|name| memories.contains(name)));
        }
        // These have no form with `<=`.
        if text_at(node.head, 0) == "{" || position(node.head, "= <=").is_none() {
            is_read_later.extend(targets(node).iter().map(|target| target[0].text));
        }
    }
    &written - &is_read_later
}

/// Whether `node` is a system task, whose arguments [`reads`] passes over.
fn is_task(node: &Node<'_>) -> bool {
    only_prints(node) || ends_the_run(node)
}

/// Whether `value` is a pattern of zeros, such as `'{default: '0}`.
fn is_all_zeros(value: Tokens<'_>) -> bool {
    let is_zero = |token: &Token<'_>| {
        token.text.trim_start_matches(['\'', 'b', 'd', 'h']).bytes().all(|it| it == b'0')
    };
    let digits = value.iter().rfind(|token| token.text != "}");
    text_at(value, 2) == "default"
        && digits.is_some_and(|digits| digits.is_number() && is_zero(digits))
        && value.iter().all(|token| token.is_number() || token.is_one_of("' { } default :"))
}

impl<'a> Rewriter<'a> {
    /// Leaves out or refuses `node`, if it or a routine that it calls tests a memory in an `initial`
    /// block, and says whether it has. slang would take all the branches.
    pub fn choice_by_memory(&mut self, node: &Node<'a>) -> bool {
        if self.context != Context::Initial || self.memories.is_empty() {
            return false;
        }
        let named = |tokens: Tokens<'a>| {
            let own = operands(tokens).into_iter().map(|token| token.text);
            own.chain(self.facts.named_by_calls(tokens))
        };
        let mut tested = Names::from_iter(tests(node).into_iter().flat_map(named));
        if node.kind == Kind::Simple {
            let calls = named(node.head).filter_map(|name| self.facts.tested_names.get(name));
            tested.extend(calls.flatten());
        }
        if tested.is_disjoint(&self.memories) {
            return false;
        }
        let (first, what) = (&node.tokens[0], "a test of a memory in an `initial` block");
        if self.facts.routines.changes(node).is_empty() {
            self.leave_out(node, what);
        } else {
            self.out
                .refusal(first, &format!("Yosys's `read_slang` misreads {what}{}", first.place));
        }
        true
    }

    /// Why `read_verilog` cannot have `process`, if that assigns to an array which a file fills, and
    /// then reads it. Yosys would make registers of the array, and let the file overrule the assignment.
    pub fn read_after_patch(&self, process: &Node<'a>) -> Option<String> {
        if self.reader != Reader::Verilog || process.keyword() != "initial" {
            return None;
        }
        let (mut loaded, mut assigned) = (Names::new(), Names::new());
        for node in process.walk() {
            loaded.extend(loaded_array(node));
            if !is_nonblocking(node.head) {
                assigned.extend(targets(node).iter().map(|target| target[0].text));
            }
            let read = match node.kind {
                _ if loaded.is_empty() => continue,
                _ if is_task(node) && !self.sites.get(&node.head[0]).shows_values => continue,
                Kind::Simple if !is_task(node) => reads(node),
                _ => operands(node.head),
            };
            let is_mixed =
                |name: &&Token<'_>| loaded.contains(name.text) && assigned.contains(name.text);
            if let Some(array) = read.into_iter().find(is_mixed) {
                return Some(format!(
                    "{array} is filled from a file, assigned to and then read in one `initial` \
                     block, which Yosys's `read_verilog` misreads"
                ));
            }
        }
        None
    }

    /// Writes a declaration. A memory starts at zero anyway, and slang would clear it bit by bit.
    pub fn declaration_for_slang(&mut self, node: &Node<'a>, declared: &[Declared<'a>]) {
        let (is_item, mut rest) = (self.context == Context::Items, node.head);
        if is_item && declared.iter().all(|array| self.memories.contains(array.name.text)) {
            let four_states = match (node.keyword(), text_at(rest, 1)) {
                ("bit", _) => Some(("logic", 1)),
                ("int", _) => Some(("integer", 1)),
                ("byte", "unsigned") => Some(("logic [7:0]", 2)),
                ("byte", sign) => Some(("logic signed [7:0]", 1 + usize::from(sign == "signed"))),
                _ => None,
            };
            if let Some((kind, length)) = four_states {
                self.out.emit(&rest[0], kind);
                rest = &rest[length..];
            }
            if let [Declared { value, .. }] = declared
                && is_all_zeros(value)
            {
                self.expression(&rest[..rest.len() - value.len() - 2]);
                rest = &rest[rest.len() - 1..];
            }
        }
        self.expression(rest);
        // An array that starts below zero must not become a memory. A use of all of it sees to that.
        let arrays = declared.iter().filter(|it| is_item && it.is_signal() && !it.is_net());
        for Declared { name, unpacked, .. } in arrays {
            if let Some(depth) = unpacked.first().and_then(|range| depth_below_zero(range)) {
                let use_of_whole = format!("always_comb if (0) $write({0} == {0} );", name.text);
                let block = self.findings.fresh_name();
                let text = format!("if ({depth} != 0) begin : {block} {use_of_whole} end");
                self.fills.moved.emit(name, &text);
            }
        }
    }

    /// If `name` is an array and `group` an index that may be negative, writes both.
    /// slang would take the bits of that index as they are. And simulators count in 32 bits, so `i - 1`
    /// may be -1 even if `i` is unsigned.
    pub fn signed_address(&mut self, name: &Token<'a>, group: Tokens<'a>) -> bool {
        let is_signed = |token: &Token<'_>| {
            let declared = self.scopes.get(token.text);
            let is_narrow = declared.is_some_and(|it| !it.has("int integer genvar"));
            token.is_one_of("$signed signed") || is_narrow && self.scopes.is_signed(token.text)
        };
        let range = self.scopes.get(name.text).and_then(|array| array.unpacked.first());
        let may_wrap = range.is_some_and(|range| depth_below_zero(range).is_some());
        let needs_sign = (may_wrap
            || self.memories.contains(name.text) && group.iter().any(is_signed))
            && position(inside(group), ": +: -: ++ --").is_none()
            && self.is_variable(group);
        if needs_sign {
            self.out.token(name);
            self.out.emit(name, &format!("[int'({})]", exact(&joined(inside(group)))));
        }
        needs_sign
    }
}
