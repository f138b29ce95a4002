//! Assignments in processes, and the arguments of calls, which are assigned too.
//!
//! A value is worked out at the width of what takes it. Yosys forgets that for a part of a memory's
//! word, and for the constants among arguments.

use std::iter;

use super::arrays::{Access, bounds};
use super::effects::targets;
use super::rewrite::Rewriter;
use super::syntax::Node;
use super::tokens::{Tokens, inside, joined, pieces, position, split, text_at};

/// The operators whose results depend on the width at which they work.
const WIDENING: &str = "+ - * / % ** ~ << <<< >> >>>";

impl<'a> Rewriter<'a, '_> {
    /// Writes a statement, which does nothing if it assigns to a word that is not there.
    pub fn statement(&mut self, node: &Node<'a>) {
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
            self.out.own(first, "begin if (");
            self.range_test(access);
            self.out.own(first, ")");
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
                self.out.own(first, "$unsigned(");
                self.at_width(value, &width);
                self.out.own(first, ")");
                self.out.tokens(end);
            }
            None => self.operands(node.head, &targets, true),
        }
        self.out.own(first, if is_tested { "end" } else { "" });
    }

    /// Whether `process` assigns at a varying index to an array that does not start at zero. If
    /// Yosys makes registers of that array, it adds the words below its start, and latches them.
    pub fn writes_offset_array(&self, process: &Node<'a>) -> bool {
        let mut all = Vec::new();
        process.walk(&mut |node| all.extend(targets(node)));
        let mut accesses = all.iter().filter_map(|target| self.access(target));
        accesses.any(|access| self.varies(&access) && !access.starts_at_zero())
    }

    /// Writes `{a, words[i]} = value`, in which only the part that is out of range must be lost.
    fn assign_each_part(&mut self, node: &Node<'a>) {
        let (first, target) = (&node.head[0], &node.head[..node.head[0].length]);
        let Some(start) = value_start(node.head) else {
            return self.operands(node.head, &targets(node), true);
        };
        let mut parts = Vec::new();
        flatten(inside(target), &mut parts);
        let widths = Vec::from_iter(parts.iter().map(|part| format!("$bits({})", joined(part))));
        let (name, operator) = (self.findings.fresh_name(), text_at(node.head, target.len()));
        let total = widths.join(" + ");
        self.out
            .own(first, &format!("begin : {name} reg [{total} - 1:0] {name}_all; {name}_all ="));
        self.expression(&node.head[start..]);
        for (index, part) in parts.iter().enumerate() {
            if let Some(access) = self.access(part) {
                self.out.own(first, "if (");
                self.range_test(&access);
                self.out.own(first, ")");
            }
            self.operands(part, &[part], true);
            let top = widths[index..].join(" + ");
            self.out.own(first, &format!("{operator} {name}_all[{top} - 1 -: {}];", widths[index]));
        }
        self.out.own(first, "end");
    }

    /// If `tokens` start with the call of a function or a task, writes it and returns its length.
    pub fn call(&mut self, tokens: Tokens<'a>) -> Option<usize> {
        let (name, group) =
            (&tokens[0], pieces(tokens).nth(1).filter(|group| group[0].text == "(")?);
        let widths = self.facts.argument_widths.get(name.text);
        let widths = widths.or(self.shared_widths.get(name.text))?.clone();
        let arguments = Vec::from_iter(split(inside(group), ","));
        let is_by_position = arguments.iter().all(|value| !matches!(text_at(value, 0), "" | "."));
        if !is_by_position || arguments.len() != widths.len() {
            return None;
        }
        self.out.token(name);
        for ((value, width), before) in
            arguments.into_iter().zip(widths).zip(iter::once("(").chain(iter::repeat(",")))
        {
            self.out.own(name, before);
            self.widened(value, width.as_deref());
        }
        self.out.own(name, ")");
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
        self.out.own(&value[0], "(1'b1 ? (");
        self.expression(value);
        self.out.own(&value[0], &format!(") : $signed({{({width}){{1'b0}}}}))"));
    }
}

/// Where the value of a plain assignment starts, after the operator and any delay.
pub(super) fn value_start(statement: Tokens<'_>) -> Option<usize> {
    let start = position(statement, "= <=")? + 1;
    let delay =
        if text_at(statement, start) == "#" { 1 + statement.get(start + 1)?.length } else { 0 };
    Some(start + delay).filter(|start| start + 1 < statement.len())
}

/// The number of bits that a range, or a selection of a part, covers.
pub(super) fn width_of(range: Tokens<'_>) -> Option<String> {
    if text_at(range, 0) != "[" || range[0].length != range.len() {
        return None;
    } else if let Some(at) = position(inside(range), "+: -:") {
        return Some(joined(&inside(range)[at + 1..]));
    }
    let [a, b] = bounds(range)?.map(joined);
    Some(format!("(({a}) > ({b}) ? ({a}) - ({b}) : ({b}) - ({a})) + 1"))
}

/// The parts of a concatenation, through those inside it.
fn flatten<'a>(list: Tokens<'a>, parts: &mut Vec<Tokens<'a>>) {
    for part in split(list, ",") {
        if text_at(part, 0) == "{" { flatten(inside(part), parts) } else { parts.push(part) }
    }
}
