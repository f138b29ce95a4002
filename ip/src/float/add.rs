//! Addition.

use cyclane_hdl::prelude::*;

use super::cuts::Cut;
use super::flags::Flagged;
use super::round::{Class, EXTRA, Unbounded, Unrounded, shift_right_sticky, with_sticky};
use super::unit::Unit;
use super::unpack::{Category, unpack};
use super::{Float, Operation};

#[module(name = format!("{}_add", a.format))]
pub(super) fn add(unit: Unit, a: Float, b: Float) -> Flagged<Float> {
    let format = a.format;
    let cuts = &unit.cuts(Operation::Add, format);

    // Order the operands by size, so that a difference is never negative. A NaN is the largest.
    let swap = a.magnitude().lt(b.magnitude());
    let (larger, smaller) = cuts.at(Cut::Ordered, mux(swap, (b, a), (a, b)));

    let (x, y) = (Category::of(unit, larger), Category::of(unit, smaller));
    let subtracts = larger.sign() ^ smaller.sign();
    let clashes = y.is_special & subtracts;
    let is_invalid = x.is_signaling | y.is_signaling | (clashes & !x.is_nan);
    let class = Class::new(larger.sign(), x.is_special, x.is_nan | clashes, is_invalid);

    // Align the smaller one. Three bits below the significand are enough to round exactly.
    let (big, little) = (unpack(unit, larger), unpack(unit, smaller));
    let (distance, unaligned) =
        cuts.at(Cut::Distance, (big.exponent - little.exponent, little.significand));
    let aligned = shift_right_sticky(cat([unaligned, unsigned(3)]), distance);
    let (significand, aligned) = cuts.at(Cut::Aligned, (big.significand, aligned));

    let augend = cat([bit(), significand, unsigned(3)]);
    let addend = aligned.widen(augend.width());
    let sum = cuts.at(Cut::Sum, mux(subtracts, augend - addend, augend + addend));

    let class = Class { sign: unit.sign_of_sum(class.sign, sum.eq(0) & subtracts), ..class };
    let (sum, zeros, exponent) = cuts.at(Cut::Zeros, (sum, sum.leading_zeros(), big.exponent));
    if unit.settings.flush_to_zero {
        let width = format.working_exponent();
        let exponent = (exponent.widen(width) + 1 - zeros.widen(width)).as_signed();
        let result = Unbounded { class, exponent, significand: sum << zeros };
        let possible = i64::MIN..=format.special_exponent() as i64;
        return cuts.finish(result.round(unit, cuts, format, possible));
    }

    // Normalise as far as the exponent allows: a subnormal sum is exact.
    let width = zeros.width().max(format.exponent);
    let shift = zeros.widen(width).min(exponent.widen(width)).low(zeros.width());
    let (sum, shift, exponent) = cuts.at(Cut::Ranged, (sum, shift, exponent));
    let normalized = sum << shift;
    let result = Unrounded {
        class,
        field: mux(normalized.msb(), exponent + 1 - shift.resize(format.exponent), 0),
        significand: with_sticky(normalized, format.precision() + EXTRA),
    };
    cuts.finish(result.round(unit, cuts, format))
}
