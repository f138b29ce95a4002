//! Conversions among formats, and to and from integers and fixed point.

use cyclane_hdl::Shape;
use cyclane_hdl::prelude::*;

use super::cuts::Cut;
use super::flags::Flagged;
use super::logic::Logic;
use super::round::{Class, EXTRA, Unbounded, shift_right_sticky, with_sticky};
use super::unit::Unit;
use super::unpack::{Category, Parts, normalize, unpack};
use super::{Flags, Float, Format, Operation};

#[module(name = format!("{format}_from_{}", a.format))]
pub(super) fn convert(unit: Unit, a: Float, format: Format) -> Flagged<Float> {
    let source = a.format;
    let cuts = &unit.cuts(Operation::Convert, format);
    let x = Category::of(unit, a);
    let parts = normalize(unit, cuts, a, source.working_exponent().max(format.working_exponent()));
    let offset = format.bias() as i64 - source.bias() as i64;
    let result = Unbounded {
        class: Class::new(a.sign(), x.is_special, x.is_nan, x.is_signaling),
        exponent: parts.exponent + offset,
        significand: mux(x.is_zero, 0, parts.significand),
    };
    let possible = 1 - source.fraction as i64 + offset..=source.special_exponent() as i64 + offset;
    cuts.finish(cuts.at(Cut::Operands, result).round(unit, cuts, format, possible))
}

/// The float for `integer / 2^fraction`.
#[module(name = format!("{format}_from_{}", name(integer.shape(), fraction)))]
pub(super) fn from_fixed(
    unit: Unit,
    format: Format,
    integer: Signal,
    fraction: i32,
) -> Flagged<Float> {
    let cuts = &unit.cuts(Operation::FromFixed, format);
    let is_negative = Logic::Known(integer.shape().signed) & integer.msb();
    let size = cuts.at(Cut::Magnitude, is_negative.choose(-integer, integer).as_unsigned());

    let (size, zeros) = cuts.at(Cut::Zeros, (size, size.leading_zeros()));
    let lowest = format.bias() as i64 - i64::from(fraction);
    let highest = lowest + integer.width() as i64 - 1;
    let reach = format.special_exponent() + integer.width() + fraction.unsigned_abs() as usize;
    let like = signed(width_for(reach) + 1);
    let result = Unbounded {
        class: Class::finite(is_negative.signal()),
        exponent: like.literal(highest) - zeros.widen(like.width()).as_signed(),
        significand: with_sticky(size << zeros, format.precision() + EXTRA),
    };
    cuts.finish(cuts.at(Cut::Normalized, result).round(unit, cuts, format, lowest..=highest))
}

/// The integer for `a * 2^fraction`. Out of range it is the nearest limit, and for a NaN the upper.
#[module(name = format!("{}_to_{}", a.format, name(shape, fraction)))]
pub(super) fn to_fixed(unit: Unit, a: Float, shape: Shape, fraction: i32) -> Flagged<Signal> {
    let (format, width) = (a.format, shape.width);
    let cuts = &unit.cuts(Operation::ToFixed, format);
    let x = Category::of(unit, a);
    // The exponent at which the hidden bit has the weight of the integer's top bit.
    let highest = (format.bias() + width) as i64 - 1 - i64::from(fraction);
    let reach =
        format.special_exponent() + format.precision() + width + fraction.unsigned_abs() as usize;
    let like = signed(width_for(2 * reach) + 1);
    let parts = if highest < 1 {
        // Even a subnormal number may be too large.
        let parts = normalize(unit, cuts, a, like.width());
        Parts { significand: mux(x.is_zero, 0, parts.significand), ..parts }
    } else {
        let parts = unpack(unit, a);
        Parts { exponent: parts.exponent.widen(like.width()).as_signed(), ..parts }
    };
    let unaligned = with_sticky(parts.significand, width + 2);
    let (distance, unaligned) =
        cuts.at(Cut::Distance, (like.literal(highest) - parts.exponent, unaligned));
    let is_far = x.is_special | (distance.msb() & !x.is_zero);
    let aligned = cuts.at(Cut::Aligned, shift_right_sticky(unaligned, distance.as_unsigned()));

    let (last, guard, sticky) = (aligned.bit(2), aligned.bit(1), aligned.bit(0));
    let round_up = unit.beside(aligned).rounds_away(a.sign(), [last, guard, sticky]);
    let size = cuts.at(Cut::Sum, round_up.increment(aligned.bits(2..).widen(width + 1)));

    let top_bit = cat([true.into(), unsigned(width)]).high(width);
    let (least, most) =
        if shape.signed { (top_bit, !top_bit) } else { (unsigned(width), !unsigned(width)) };
    let exceeds = mux(a.sign(), size.gt(least.widen(width + 1)), size.gt(most.widen(width + 1)));
    let invalid = is_far | exceeds;
    let integer = (Logic::Known(shape.signed) & a.sign()).choose(-size, size).low(width);
    let value = mux(invalid, mux(a.sign() & !x.is_nan, least, most), integer);
    let flags = Flags { invalid, inexact: (guard | sticky) & !invalid, ..Flags::none() };
    cuts.finish(unit.outcome(if shape.signed { value.as_signed() } else { value }, flags))
}

fn name(shape: Shape, fraction: i32) -> String {
    match fraction {
        0 => shape.to_string(),
        1.. => format!("{shape}_q{fraction}"),
        _ => format!("{shape}_q_minus{}", fraction.unsigned_abs()),
    }
}
