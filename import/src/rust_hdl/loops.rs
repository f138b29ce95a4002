//! Tells the loops whose rounds are certain, though rust-hdl's own `#[hdl_gen]` keeps only the
//! values that their bounds have at the import, and drops the `=` of an inclusive range.

use rust_hdl_core::ast::*;

use super::body::else_block;
use super::literal::integer_of;
use super::resolver::{Counter, Resolver, link_ends};

/// The width of a bound that is written as a number. One that is read from a signal is a `usize`,
/// or else the counter could index nothing.
const LITERAL_BITS: usize = 32;

/// Whether `repeated`, which is somewhere in `body`, can mean only its half-open range.
pub fn is_certain(names: &mut Resolver, body: &[VerilogStatement], repeated: &VerilogLoop) -> bool {
    let bounds = integer_of(&repeated.from).zip(integer_of(&repeated.to));
    let Some(((_, LITERAL_BITS), (end, end_bits))) = bounds else { return false };
    let counter = Counter { name: repeated.index.clone(), value: end, is_long: false };
    let outer = std::mem::replace(&mut names.counters, vec![counter]);
    let effect = ExtraRound { names }.block(&repeated.block);
    names.counters = outer;
    effect != Effect::Assigns && (end_bits == LITERAL_BITS || needs_last(body, repeated, end - 1))
}

/// Whether only the round `last` assigns some element of an array, which a loop that could end
/// sooner would leave undriven.
fn needs_last(body: &[VerilogStatement], repeated: &VerilogLoop, last: i128) -> bool {
    let (inside, all) = (targets(&repeated.block), targets(body));
    let index = format!("[{}]", repeated.index);
    inside.iter().filter_map(|target| target.split_once(&index)).any(|(array, rest)| {
        let may_be_last = |other: &&String| {
            let index = other.strip_prefix(array).and_then(|other| other.strip_suffix(rest));
            let index = index.and_then(|index| index.strip_prefix('[')?.strip_suffix(']'));
            index.is_some_and(|index| index.parse().map_or(true, |index: i128| index == last))
        };
        all.iter().filter(may_be_last).count() == inside.iter().filter(may_be_last).count()
    })
}

/// The names of the signals that `code` assigns, once for each assignment.
fn targets(code: &[VerilogStatement]) -> Vec<String> {
    let of = |statement: &VerilogStatement| match statement {
        VerilogStatement::Assignment(VerilogExpression::Signal(name), _)
        | VerilogStatement::SliceAssignment { base: VerilogExpression::Signal(name), .. } => {
            vec![name.strip_suffix("$next").unwrap_or(name).to_owned()]
        }
        VerilogStatement::Link(links) => links.iter().map(|link| link_ends(link).0).collect(),
        _ => blocks(statement).into_iter().flat_map(targets).collect(),
    };
    code.iter().flat_map(of).collect()
}

/// The blocks directly inside `statement`. An `if` has two, even without an `else`.
fn blocks(statement: &VerilogStatement) -> Vec<&[VerilogStatement]> {
    match statement {
        VerilogStatement::If(conditional) => vec![&conditional.then, else_block(conditional)],
        VerilogStatement::Match(cases) => cases.cases.iter().map(|case| &case.block[..]).collect(),
        VerilogStatement::Loop(repeated) => vec![&repeated.block],
        VerilogStatement::Macro(code) => vec![code],
        _ => Vec::new(),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    /// It always goes past the end of an array or of a signal's bits.
    Panics,
    /// It changes nothing unless it panics.
    Idles,
    Assigns,
}

/// The round that an inclusive range would add. Its counter is the only one in `names`.
struct ExtraRound<'a> {
    names: &'a Resolver<'a>,
}

impl ExtraRound<'_> {
    fn block(&self, code: &[VerilogStatement]) -> Effect {
        let effects = Vec::from_iter(code.iter().map(|statement| self.statement(statement)));
        if effects.contains(&Effect::Panics) {
            return Effect::Panics;
        }
        effects.into_iter().max().unwrap_or(Effect::Idles)
    }

    fn statement(&self, statement: &VerilogStatement) -> Effect {
        let assigns_unless = |panics| if panics { Effect::Panics } else { Effect::Assigns };
        let inner = || {
            let effects = blocks(statement).into_iter().map(|code| self.block(code));
            effects.max().unwrap_or(Effect::Idles)
        };
        match statement {
            VerilogStatement::Assignment(target, value)
            | VerilogStatement::SliceAssignment { base: target, replacement: value, .. } => {
                assigns_unless(self.panics(target) || self.panics(value))
            }
            VerilogStatement::Link(links) => assigns_unless(
                (links.iter().map(link_ends))
                    .any(|(a, b)| self.names.is_past_end(&a) || self.names.is_past_end(&b)),
            ),
            VerilogStatement::If(conditional) if self.panics(&conditional.test) => Effect::Panics,
            VerilogStatement::Match(cases) if self.panics(&cases.test) => Effect::Panics,
            VerilogStatement::Loop(hiding) if self.names.counter(&hiding.index).is_some() => {
                Effect::Assigns
            }
            // It may have no rounds.
            VerilogStatement::Loop(_) => inner().max(Effect::Idles),
            _ => inner(),
        }
    }

    fn panics(&self, expression: &VerilogExpression) -> bool {
        use VerilogExpression::*;

        match expression {
            Signal(name) => self.names.is_past_end(name),
            Literal(_) => false,
            Binary(a, VerilogOp::LogicalAnd | VerilogOp::LogicalOr, _) => self.panics(a),
            Binary(a, _, b) | Slice(a, _, b) => self.panics(a) || self.panics(b),
            Cast(a, _) | Signed(a) | Unsigned(a) | Paren(a) | Unary(_, a) => self.panics(a),
            Index(of, index) => self.panics(of) || self.lacks_bit(of, index),
            IndexReplace(of, index, bit) => {
                self.panics(of) || self.panics(bit) || self.lacks_bit(of, index)
            }
        }
    }

    /// Whether `index` is the counter, and `of` a signal without that bit.
    fn lacks_bit(&self, of: &VerilogExpression, index: &VerilogExpression) -> bool {
        let (VerilogExpression::Signal(of), VerilogExpression::Signal(index)) = (of, index) else {
            return false;
        };
        (self.names.counter(index).zip(self.names.element(of))).is_some_and(|(counter, id)| {
            counter.value >= self.names.design.fields[id].shape.width as i128
        })
    }
}
