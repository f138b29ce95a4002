//! Assignments in processes, and the arguments of calls, which are assigned too.
//!
//! A value is worked out at the width of what takes it. Yosys forgets that for a part of a memory's
//! word, and for the constants among arguments.

use super::arrays::Access;
use super::rewriter::Rewriter;
use crate::verilog::inputs::Reader;
use crate::verilog::syntax::{
    Node, Tokens, group_at, inside, joined, split, targets, text_at, value_start, width_of,
};

/// The operators whose results depend on the width at which they work.
pub const WIDENING: &str = "+ - * / % ** ~ << <<< >> >>>";

impl<'a> Rewriter<'a> {
    /// Writes a statement, which does nothing if it assigns to a word that is not there.
    pub fn statement(&mut self, node: &Node<'a>) {
        if self.reader == Reader::Slang {
            return self.statement_for_slang(node);
        }
        let (first, targets) = (&node.head[0], targets(node));
        let accesses = Vec::from_iter(targets.iter().filter_map(|target| self.access(target)));
        let is_tested = |access: &Access<'a>| access.has_rows() || self.varies(access);
        let needs_care = accesses.iter().any(|access| is_tested(access) || !access.rest.is_empty());
        if needs_care && first.text == "{" {
            return self.assign_each_part(node);
        }
        let [access] = &accesses[..] else { return self.operands(node.head, &targets, true) };
        let is_tested = is_tested(access);
        if is_tested {
            self.range_test(access, first, ["begin if (", ")"]);
        }
        let is_of_bits = self.scopes.get(targets[0][0].text).is_some_and(|array| {
            array.has("reg logic bit integer int") && array.packed().len() <= 1
        });
        let one_bit = || (is_of_bits && text_at(access.rest, 0) == "[").then(|| "1".to_owned());
        match width_of(access.rest).or_else(one_bit).zip(value_start(node.head)) {
            Some((width, start)) => {
                let (value, end) = node.head[start..].split_at(node.head.len() - start - 1);
                self.operands(&node.head[..start], &targets, true);
                // For a part at a varying place, Yosys would go on to the width of the whole word.
                self.out.emit(first, "$unsigned(");
                self.at_width(value, &width);
                self.out.emit(first, ")");
                self.out.tokens(end);
            }
            None => self.operands(node.head, &targets, true),
        }
        self.out.emit(first, if is_tested { "end" } else { "" });
    }

    /// Whether `process` assigns at a varying index to an array that does not start at zero. If
    /// Yosys makes registers of that array, it adds the words below its start, and latches them.
    pub fn writes_offset_array(&self, process: &Node<'a>) -> bool {
        let mut accesses =
            process.walk().flat_map(targets).filter_map(|target| self.access(target));
        accesses.any(|access| self.varies(&access) && !access.starts_at_zero())
    }

    /// Writes `{a, words[i]} = value`, in which only the part that is out of range must be lost.
    fn assign_each_part(&mut self, node: &Node<'a>) {
        let (first, target) = (&node.head[0], &node.head[..node.head[0].length]);
        let Some(start) = value_start(node.head) else {
            return self.operands(node.head, &targets(node), true);
        };
        let parts = flatten(target);
        let widths = Vec::from_iter(parts.iter().map(|part| format!("$bits({})", joined(part))));
        let (name, operator) = (self.findings.fresh_name(), text_at(node.head, target.len()));
        let total = widths.join(" + ");
        self.out
            .emit(first, &format!("begin : {name} reg [{total} - 1:0] {name}_all; {name}_all ="));
        self.expression(&node.head[start..]);
        for (index, part) in parts.iter().enumerate() {
            if let Some(access) = self.access(part) {
                self.range_test(&access, first, ["if (", ")"]);
            }
            self.operands(part, &[part], true);
            let top = widths[index..].join(" + ");
            self.out
                .emit(first, &format!("{operator} {name}_all[{top} - 1 -: {}];", widths[index]));
        }
        self.out.emit(first, "end");
    }

    /// If `tokens` start with the call of a function or a task, writes it and returns its length.
    pub fn call(&mut self, tokens: Tokens<'a>) -> Option<usize> {
        let (name, group) = (&tokens[0], group_at(tokens, 1, "(")?);
        let widths = self.facts.argument_widths.get(name.text);
        let widths = widths.or(self.shared_widths.get(name.text))?.clone();
        let arguments = Vec::from_iter(split(inside(group), ","));
        let is_by_position = arguments.iter().all(|value| !matches!(text_at(value, 0), "" | "."));
        if !is_by_position || arguments.len() != widths.len() {
            return None;
        }
        self.out.token(name);
        for (index, (value, width)) in arguments.into_iter().zip(widths).enumerate() {
            self.out.emit(name, if index == 0 { "(" } else { "," });
            self.widened(value, width.as_deref());
        }
        self.out.emit(name, ")");
        Some(1 + group.len())
    }

    /// Writes `value` for something of `width` bits that takes it, if that is known.
    pub fn widened(&mut self, value: Tokens<'a>, width: Option<&str>) {
        match width.filter(|_| value.iter().any(|token| token.is_one_of(WIDENING))) {
            Some(width) => self.at_width(value, width),
            None => self.expression(value),
        }
    }

    /// Writes `value` with `width` bits or more, and with its own sign.
    fn at_width(&mut self, value: Tokens<'a>, width: &str) {
        self.out.emit(&value[0], "(1'b1 ? (");
        self.expression(value);
        self.out.emit(&value[0], &format!(") : $signed({{({width}){{1'b0}}}}))"));
    }
}

/// The parts of a concatenation, through those inside it.
fn flatten(target: Tokens<'_>) -> Vec<Tokens<'_>> {
    match text_at(target, 0) {
        "{" => split(inside(target), ",").flat_map(flatten).collect(),
        _ => vec![target],
    }
}
