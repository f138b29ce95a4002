//! Unrolls the loops of an `#[hdl_gen]` body, and drops the branches that literals rule out.

use std::collections::HashSet;

use cyclane_hdl::{frontend, limits};
use rust_hdl_core::ast::*;

use super::body::{Body, Choice, Expr, Step, else_block};
use super::literal::{from_rust, integer_of};
use super::notes::Note;
use super::resolver::{Counter, Resolver, link_ends};
use super::tree::{BlockTree, FieldId, LogicBlock};

pub fn elaborate(design: &BlockTree, part: &LogicBlock, code: &[VerilogStatement]) -> Body {
    let names = Resolver::new(design, part);
    let mut elaborator = Elaborator { names, body: Body::default(), rounds: 0, depth: 0 };
    let (mut steps, notes) = (Vec::new(), part.extra::<Vec<Note>>().map_or(&[][..], |notes| notes));
    elaborator.statements((code, notes), &mut steps);
    Body { steps, ..elaborator.body }
}

/// Statements, with the notes on them if there are any.
type Statements<'a> = (&'a [VerilogStatement], &'a [Note]);

struct Elaborator<'a> {
    names: Resolver<'a>,
    body: Body,
    /// The rounds of all loops so far.
    rounds: usize,
    /// The branches around the present statement.
    depth: usize,
}

impl Elaborator<'_> {
    fn refuse(&self, fault: &str) -> ! {
        self.names.part.refuse(fault)
    }

    fn statements(&mut self, (code, notes): Statements, out: &mut Vec<Step>) {
        for (index, statement) in code.iter().enumerate() {
            let note = notes.get(index).unwrap_or(Note::NONE);
            if let Some(fault) = note.fault {
                self.refuse(fault);
            }
            match statement {
                VerilogStatement::Assignment(target, value) => {
                    let value = self.noted(value, note);
                    out.push(Step::Assign { target: self.target(target), part: None, value });
                }
                VerilogStatement::SliceAssignment { base, width, offset, replacement } => {
                    let Expr::Integer { value: offset, .. } = self.expression(offset) else {
                        self.refuse("assigns bits at a place that varies; use `replace_bit`")
                    };
                    let (part, value) =
                        (Some((offset as usize, *width)), self.noted(replacement, note));
                    out.push(Step::Assign { target: self.target(base), part, value });
                }
                VerilogStatement::If(conditional) => self.conditional(conditional, note, out),
                VerilogStatement::Match(cases) => self.cases(cases, note, out),
                VerilogStatement::Loop(repeated) => self.unroll(repeated, note, out),
                VerilogStatement::Link(links) => {
                    out.extend(links.iter().filter_map(|link| self.link(link)))
                }
                VerilogStatement::Macro(code) => self.statements((code, &[]), out),
                VerilogStatement::Comment(text) if text.starts_with("assert") => {
                    let path = &self.names.part.path;
                    frontend::warn(format!("an `assert!` in `{path}` is not imported"));
                }
                VerilogStatement::Comment(_) => {}
            }
        }
    }

    fn target(&self, target: &VerilogExpression) -> FieldId {
        match target {
            VerilogExpression::Signal(name) => self.names.target(name),
            _ => self.refuse("assigns to something that is no signal"),
        }
    }

    fn link(&mut self, link: &VerilogLink) -> Option<Step> {
        let (target, source) = link_ends(link);
        if let VerilogLink::Bidirectional(_) = link {
            if self.depth > 0 {
                self.refuse("links a bidirectional signal under a condition");
            }
            self.body.ties.push((self.names.field(&target), self.names.field(&source)));
            return None;
        }
        let value = Expr::Read(self.names.field(&source));
        Some(Step::Assign { target: self.names.target(&target), part: None, value })
    }

    fn unroll(&mut self, repeated: &VerilogLoop, note: &Note, out: &mut Vec<Step>) {
        let ((from, from_bits), (to, to_bits)) =
            (self.integer(&repeated.from), self.integer(&repeated.to));
        let range = note.rounds.clone().unwrap_or(from..to);
        self.rounds = self.rounds.saturating_add(range.size_hint().0);
        if self.rounds > limits::LOOP_ROUNDS {
            self.refuse(&format!("has loops of more than {} rounds", limits::LOOP_ROUNDS));
        }
        for value in range {
            let is_long = from_bits.max(to_bits) == 64;
            self.names.counters.push(Counter { name: repeated.index.clone(), value, is_long });
            self.statements((&repeated.block, note.branch(0)), out);
            self.names.counters.pop();
        }
    }

    fn branch(&mut self, block: Statements) -> Vec<Step> {
        let mut steps = Vec::new();
        self.depth += 1;
        self.statements(block, &mut steps);
        self.depth -= 1;
        steps
    }

    /// Ends a choice with `last`, which is all that is left of it if it has no arms.
    fn close(&mut self, mut choice: Choice, last: Statements, out: &mut Vec<Step>) {
        if choice.arms.is_empty() {
            return self.statements(last, out);
        }
        choice.otherwise = self.branch(last);
        out.push(Step::Choose(choice));
    }

    /// An `if` with all its `else if`s, as one choice.
    fn conditional(&mut self, mut test: &VerilogConditional, mut note: &Note, out: &mut Vec<Step>) {
        let mut arms = Vec::new();
        let last: Statements = loop {
            let (then, otherwise) = ((&test.then[..], note.branch(0)), note.branch(1));
            match self.noted(&test.test, note) {
                Expr::Bool(true) => break then,
                Expr::Bool(false) => {}
                condition => arms.push((condition, self.branch(then))),
            }
            match (&test.otherwise, else_block(test)) {
                (VerilogBlockOrConditional::Conditional(_), [VerilogStatement::If(next)]) => {
                    (test, note) = (next, otherwise.first().unwrap_or(Note::NONE));
                }
                (_, code) => break (code, otherwise),
            }
        };
        self.close(Choice::chain(arms), last, out);
    }

    /// The pattern that `text` spells, unless it is `_`: its expression, its number and, for an enum
    /// or a `bool`, how many values its type has.
    fn pattern(&self, text: &str) -> Option<(Expr, i128, Option<usize>)> {
        Some(match (text, from_rust(text)) {
            ("default", _) => return None,
            ("true" | "false", _) => (Expr::Bool(text == "true"), (text == "true").into(), Some(2)),
            (_, Some(value)) => (Expr::integer(value), value, None),
            (_, None) => {
                let variant = self.names.variant(text);
                (variant.expression(), variant.index as i128, Some(variant.count))
            }
        })
    }

    fn cases(&mut self, cases: &VerilogMatch, note: &Note, out: &mut Vec<Step>) {
        let subject = self.noted(&cases.test, note);
        if note.branches.iter().any(|(guard, _)| guard.is_some()) {
            return self.guarded(&subject, cases, note, out);
        }
        let known = subject.number();
        let (mut arms, mut seen, mut values) = (Vec::new(), HashSet::new(), None);
        let mut last: Statements = (&[], &[]);
        for (index, case) in cases.cases.iter().enumerate() {
            let body = (&case.block[..], note.branch(index));
            let pattern = self.pattern(&case.condition).filter(|pattern| known != Some(pattern.1));
            let Some((pattern, number, count)) = pattern else {
                last = body;
                break;
            };
            values = count;
            if known.is_none() && seen.insert(number) {
                arms.push((pattern, self.branch(body)));
            }
        }
        let is_exhaustive = values == Some(arms.len());
        let choice = Choice { subject: Some(subject), is_exhaustive, ..Choice::chain(arms) };
        self.close(choice, last, out);
    }

    /// A `match` with guards, as a chain of `if`s. Rust has checked that its arms cover every
    /// value, so the last needs no test.
    fn guarded(&mut self, subject: &Expr, cases: &VerilogMatch, note: &Note, out: &mut Vec<Step>) {
        let mut arms = Vec::new();
        let mut last: Statements = (&[], &[]);
        for (index, (case, (guard, notes))) in cases.cases.iter().zip(&note.branches).enumerate() {
            last = (&case.block, notes);
            let matches =
                self.pattern(&case.condition).map_or(Expr::Bool(true), |(pattern, ..)| {
                    Expr::binary(&VerilogOp::Eq, subject.clone(), pattern)
                });
            let condition = match (matches, guard) {
                _ if index + 1 == cases.cases.len() => break,
                (matches @ Expr::Bool(false), _) | (matches, None) => matches,
                (matches, Some(guard)) => {
                    Expr::binary(&VerilogOp::LogicalAnd, matches, self.names.typed(guard))
                }
            };
            match condition {
                Expr::Bool(true) => break,
                Expr::Bool(false) => {}
                condition => arms.push((condition, self.branch(last))),
            }
        }
        self.close(Choice::chain(arms), last, out);
    }

    /// The expression of a statement, from its note if it has one.
    fn noted(&self, expression: &VerilogExpression, note: &Note) -> Expr {
        note.term
            .as_ref()
            .map_or_else(|| self.expression(expression), |term| self.names.typed(term))
    }

    fn integer(&self, literal: &VerilogLiteral) -> (i128, usize) {
        integer_of(literal).unwrap_or_else(|| self.names.refuse_literal(literal))
    }

    fn expression(&self, expression: &VerilogExpression) -> Expr {
        let inner = |expression| Box::new(self.expression(expression));
        match expression {
            VerilogExpression::Signal(name) => match self.names.value(name) {
                Expr::Read(id) => Expr::read(self.names.design, id),
                other => other,
            },
            VerilogExpression::Literal(literal) => match self.integer(literal) {
                (value, 1) => Expr::Bool(value == 1),
                (value, _) => Expr::integer(value),
            },
            VerilogExpression::Cast(a, width) => Expr::Cast(inner(a), *width),
            VerilogExpression::Signed(a) => Expr::Signed(inner(a)),
            VerilogExpression::Unsigned(a) => Expr::Unsigned(inner(a)),
            VerilogExpression::Paren(a) => self.expression(a).paren(),
            VerilogExpression::Unary(op, a) => Expr::unary(op, self.expression(a)),
            VerilogExpression::Binary(a, op, b) => {
                Expr::binary(op, self.expression(a), self.expression(b))
            }
            VerilogExpression::Index(of, index) => Expr::Bit { of: inner(of), index: inner(index) },
            VerilogExpression::Slice(of, width, offset) => {
                Expr::Slice { of: inner(of), offset: inner(offset), width: *width }
            }
            VerilogExpression::IndexReplace(of, index, bit) => {
                Expr::ReplaceBit { of: inner(of), index: inner(index), bit: inner(bit) }
            }
        }
    }
}
