//! Division and square root, by radix-2 restoring digit recurrence.
//!
//! Both subtract a trial value from a remainder if it fits, and then double the remainder. For a
//! quotient the trial value is the divisor. For a root `q` whose next digit weighs `w`, it is
//! `2q + w`, since `(q + w)² - q² = w (2q + w)`.

use cyclane_hdl::prelude::*;

use super::cuts::{Cut, Cuts, digits};
use super::flags::Flagged;
use super::round::{Class, Unbounded};
use super::unit::Unit;
use super::unpack::{Category, normalize};
use super::{Float, Operation};

/// What is known of a result before its digits.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Outline {
    class: Class,
    is_zero: Signal,
    /// The exponent that the second digit has.
    exponent: Signal,
}

impl Outline {
    /// The result, from its `digits` and the last `remainder`.
    pub fn complete(self, digits: Signal, remainder: Signal) -> Unbounded {
        let significand = mux(self.is_zero, 0, cat([digits, remainder.any()]));
        Unbounded::within_two(self.class, self.exponent, significand)
    }
}

/// The outline of `a / b`, with the significands of both.
#[hardware]
pub(super) fn start_quotient(
    unit: Unit,
    cuts: &Cuts,
    a: Float,
    b: Float,
) -> (Outline, [Signal; 2]) {
    let format = a.format;
    let (x, y) = (Category::of(unit, a), Category::of(unit, b));
    let clashes = (x.is_zero & y.is_zero) | (x.is_infinite() & y.is_infinite());
    let is_nan = x.is_nan | y.is_nan | clashes;
    let is_special = x.is_special | y.is_zero | y.is_nan;
    let is_invalid = x.is_signaling | y.is_signaling | clashes;
    let class = Class {
        divides_by_zero: (y.is_zero & !x.is_zero & !x.is_special).into(),
        ..Class::new(a.sign() ^ b.sign(), is_special, is_nan, is_invalid)
    };
    let [dividend, divisor] = [a, b].map(|x| normalize(unit, cuts, x, format.working_exponent()));
    let exponent = dividend.exponent - divisor.exponent + (format.bias() - 1);
    let outline = Outline { class, is_zero: x.is_zero | y.is_special, exponent };
    (outline, [dividend.significand, divisor.significand])
}

/// The outline of the root of `a`, with the radicand: from 1 to just under 4, with three bits before
/// the point and as many after it as the root will have.
#[hardware]
pub(super) fn start_root(unit: Unit, cuts: &Cuts, a: Float) -> (Outline, Signal) {
    let format = a.format;
    let x = Category::of(unit, a);
    let is_negative = a.sign() & !x.is_zero & !x.is_nan;
    let (is_special, is_nan) = (x.is_special | is_negative, x.is_nan | is_negative);
    let class = Class {
        // A wire, as for a quotient, so that a multiplexer can choose between the two.
        divides_by_zero: bit().into(),
        ..Class::new(a.sign(), is_special, is_nan, x.is_signaling | is_negative)
    };
    let parts = normalize(unit, cuts, a, format.working_exponent());
    let doubled = parts.exponent + format.bias();
    let scaled = cat([unsigned(2), parts.significand, unsigned(2)]);
    let radicand = mux(doubled.bit(0), scaled << 1, scaled);
    (Outline { class, is_zero: x.is_zero, exponent: (doubled >> 1) - 1 }, radicand)
}

/// The next digit and the next remainder.
pub(super) fn step(remainder: Signal, trial: Signal) -> (Signal, Signal) {
    let width = remainder.width();
    let difference = remainder.widen(width + 1) - trial.widen(width + 1);
    let fits = !difference.msb();
    (fits, mux(fits, difference.low(width), remainder) << 1)
}

#[module(name = format!("{}_divide", a.format))]
pub(super) fn divide(unit: Unit, a: Float, b: Float) -> Flagged<Float> {
    let format = a.format;
    let cuts = &unit.cuts(Operation::Div, format);
    let (outline, [dividend, divisor]) = cuts.at(Cut::Operands, start_quotient(unit, cuts, a, b));
    let remainder = dividend.widen(dividend.width() + 1);
    let (quotient, remainder) = unroll(cuts, digits(format), remainder, |_| divisor);
    cuts.finish(outline.complete(quotient, remainder).round(unit, cuts, format, Unbounded::ANY))
}

#[module(name = format!("{}_square_root", a.format))]
pub(super) fn square_root(unit: Unit, a: Float) -> Flagged<Float> {
    let format = a.format;
    let (cuts, count) = (&unit.cuts(Operation::Sqrt, format), digits(format));
    let (outline, radicand) = cuts.at(Cut::Operands, start_root(unit, cuts, a));
    let (root, remainder) = unroll(cuts, count, radicand, |known| {
        let index = known.map_or(0, Signal::width);
        let below = (index + 1 < count).then(|| unsigned(count - 1 - index));
        cat(known.into_iter().chain([unsigned(2).literal(1)]).chain(below))
    });
    let (bias, fraction) = (format.bias() as i64, format.fraction as i64);
    let possible = (1 - fraction + bias) >> 1..=(3 * bias) >> 1;
    cuts.finish(outline.complete(root, remainder).round(unit, cuts, format, possible))
}

/// `count` digits and the last remainder. `trial` is given the digits so far.
#[hardware]
fn unroll(
    cuts: &Cuts,
    count: usize,
    first: Signal,
    trial: impl Fn(Option<Signal>) -> Signal,
) -> (Signal, Signal) {
    let (known, remainder) = (0..count).fold((None, first), |(known, remainder), index| {
        let (digit, remainder) = step(remainder, trial(known));
        let digits = cat(known.into_iter().chain([digit]));
        cuts.after_digit(index, count, (Some(digits), remainder))
    });
    (known.expect("there is a digit"), remainder)
}
