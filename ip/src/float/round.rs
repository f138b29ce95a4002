//! The rounder that every operation ends in.

use std::ops::RangeInclusive;

use cyclane_hdl::prelude::*;

use super::cuts::{Cut, Cuts};
use super::flags::Flagged;
use super::logic::Logic;
use super::unit::Unit;
use super::{Flags, Float, Format};

/// The digits that rounding needs past the format's: a guard digit, a second one, which tells
/// whether a result just below the normal numbers is tiny, and a sticky one.
pub(super) const EXTRA: usize = 3;

/// A result's sign, special cases and exceptions.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Class {
    pub sign: Signal,
    /// Infinite or NaN.
    pub is_special: Logic,
    pub is_nan: Logic,
    pub is_invalid: Logic,
    pub divides_by_zero: Logic,
}

impl Class {
    pub fn finite(sign: Signal) -> Self {
        let no = Logic::NEVER;
        Self { sign, is_special: no, is_nan: no, is_invalid: no, divides_by_zero: no }
    }

    pub fn new(sign: Signal, is_special: Signal, is_nan: Signal, is_invalid: Signal) -> Self {
        let [is_special, is_nan, is_invalid] = [is_special, is_nan, is_invalid].map(Logic::from);
        Self { is_special, is_nan, is_invalid, ..Self::finite(sign) }
    }
}

/// A result with any exponent, and any number of digits, of which the last may be sticky.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Unbounded {
    pub class: Class,
    /// Biased, and signed.
    pub exponent: Signal,
    /// Its top bit is set, unless it is zero.
    pub significand: Signal,
}

impl Unbounded {
    /// Every exponent.
    pub const ANY: RangeInclusive<i64> = i64::MIN..=i64::MAX;

    /// From a `significand` of which one of the top two bits is set, unless it is zero. The
    /// `exponent` is that of the lower of those.
    #[hardware]
    pub fn within_two(class: Class, exponent: Signal, significand: Signal) -> Self {
        let carries = significand.msb();
        Self {
            class,
            exponent: exponent + carries.widen(exponent.width()).as_signed(),
            significand: mux(carries, significand, significand << 1),
        }
    }

    /// Rounds to `format`. There is no logic for exponents that are not `possible`.
    #[hardware]
    pub fn round(
        self,
        unit: Unit,
        cuts: &Cuts,
        format: Format,
        possible: RangeInclusive<i64>,
    ) -> Flagged<Float> {
        let Self { class, exponent, significand } = self;
        let significand = with_sticky(significand, format.precision() + EXTRA);
        let top = format.special_exponent();
        let is_tiny = Logic::Known(*possible.start() < 1) & exponent.lt(1);
        let is_huge = Logic::Known(*possible.end() > top as i64) & exponent.gt(top);
        let bounded = is_huge.choose(!unsigned(format.exponent), exponent.bits(..format.exponent));
        let field = (is_tiny | !significand.msb()).choose(bounded.zeroed(), bounded);

        let (field, significand) = match is_tiny {
            Logic::Known(_) => cuts.at(Cut::Ranged, (field, significand)),
            // Just below the normal numbers, rounding may still carry into the exponent. Further
            // down, a cleared digit stops that.
            _ if unit.settings.flush_to_zero => {
                let second = significand.bit(significand.width() - 2) & !exponent.msb();
                let rest = significand.low(significand.width() - 2);
                cuts.at(Cut::Ranged, (field, cat([significand.msb(), second, rest])))
            }
            Logic::Wire(is_tiny) => {
                let deficit = mux(is_tiny, (exponent.literal(1) - exponent).as_unsigned(), 0);
                let (field, significand, deficit) =
                    cuts.at(Cut::Ranged, (field, significand, deficit));
                (field, shift_right_sticky(significand, deficit))
            }
        };
        Unrounded { class, field, significand }.round(unit, cuts, format)
    }
}

/// A result within the format's exponent range, with more digits than the format has.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Unrounded {
    pub class: Class,
    /// The exponent field: zero below the normal numbers, and all ones above them.
    pub field: Signal,
    /// The format's precision, and the [`EXTRA`] digits.
    pub significand: Signal,
}

impl Unrounded {
    #[hardware]
    pub fn round(self, unit: Unit, cuts: &Cuts, format: Format) -> Flagged<Float> {
        let Self { class, field, significand } = cuts.at(Cut::Unrounded, self);
        let unit = unit.beside(significand);
        let fraction = significand.bits(EXTRA..EXTRA + format.fraction);
        let (last, guard, sticky) = (fraction.bit(0), significand.bit(2), significand.low(2).any());
        let round_up = unit.rounds_away(class.sign, [last, guard, sticky]);
        // A carry out of the fraction lands in the exponent, and may give exactly infinity.
        let rounded = round_up.increment(cat([field, fraction]));

        // Tininess is judged on the result rounded to full precision. A subnormal significand has
        // been shifted, so that is one digit further down.
        let flushes = Logic::Known(unit.settings.flush_to_zero);
        let last_chance = if unit.settings.flush_to_zero {
            round_up
        } else {
            unit.rounds_away(class.sign, [guard, significand.bit(1), significand.bit(0)]) & guard
        };
        let is_tiny = !(last_chance & fraction.all()) & field.eq(0);
        let finite = (flushes & is_tiny).choose(rounded.zeroed(), rounded);

        let is_huge = field.all();
        let quiet = class.is_nan.signal().widen(format.fraction);
        let special = cat([!field.zeroed(), quiet << (format.fraction - 1)]);
        let largest = cat([!unsigned(format.exponent - 1), bit(), !fraction.zeroed()]);
        let limit =
            (class.is_special | unit.overflows_to_infinity(class.sign)).choose(special, largest);
        let magnitude = (class.is_special | is_huge).choose(limit, finite);
        let bits = cat([(!class.is_nan & class.sign).signal(), magnitude]);

        let is_finite = !class.is_special;
        let loses_digits = guard | sticky;
        let overflow = is_finite & (is_huge | rounded.high(format.exponent).all());
        let underflow = is_finite & is_tiny & flushes.choose(significand.msb(), loses_digits);
        let flags = Flags {
            invalid: class.is_invalid.signal(),
            divide_by_zero: class.divides_by_zero.signal(),
            overflow: overflow.signal(),
            underflow: underflow.signal(),
            inexact: ((is_finite & loses_digits) | overflow | (flushes & underflow)).signal(),
        };
        unit.outcome(Float { bits, format }, flags)
    }
}

/// The top `width` bits of `value`, of which the last also says whether any below it was set.
pub(super) fn with_sticky(value: Signal, width: usize) -> Signal {
    match value.width().checked_sub(width) {
        Some(0) => value,
        Some(dropped) => cat([value.high(width - 1), value.bits(..=dropped).any()]),
        None => cat([value, unsigned(width - value.width())]),
    }
}

/// `value >> amount`, whose last bit also says whether any that left was set.
#[hardware]
pub(super) fn shift_right_sticky(value: Signal, amount: Signal) -> Signal {
    let kept = !value.zeroed() << amount;
    let sticky = (value & !kept).any();
    (value >> amount) | sticky.widen(value.width())
}
