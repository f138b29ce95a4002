//! Fused multiply-add.
//!
//! The sum is formed in a window of `3p + 4` bits, for a precision of `p`. The product has a fixed
//! place in it, and the addend starts above that and is shifted down:
//!
//! ```text
//! | addend: p | 2 | product: 2p | 2 |
//! ```
//!
//! An addend that belongs further up stays at the top. The product is then under a quarter of its
//! last place, where only its sign and that it is not zero can matter. An addend that leaves at the
//! bottom is too small to cancel the product, and becomes a sticky bit.

use cyclane_hdl::prelude::*;

use super::cuts::Cut;
use super::flags::Flagged;
use super::multiply::Product;
use super::round::{Class, EXTRA, Unbounded, shift_right_sticky, with_sticky};
use super::unit::Unit;
use super::unpack::{Category, unpack};
use super::{Float, Operation};

#[module(name = format!("{}_multiply_add", a.format))]
pub(super) fn multiply_add(unit: Unit, a: Float, b: Float, c: Float) -> Flagged<Float> {
    let format = a.format;
    let cuts = &unit.cuts(Operation::MulAdd, format);
    let (precision, width) = (format.precision(), format.working_exponent());
    let product = Product::of(unit, cuts, a, b);

    let (term, z) = (product.class, Category::of(unit, c));
    let subtracts = term.sign ^ c.sign();
    let clashes = term.is_special & !term.is_nan & (z.is_infinite() & subtracts);
    let class = Class {
        sign: term.is_special.choose(term.sign, c.sign()),
        is_special: term.is_special | z.is_special,
        is_nan: term.is_nan | z.is_nan | clashes,
        is_invalid: term.is_invalid | z.is_signaling | clashes,
        ..term
    };

    // Align the addend while the multipliers work. `anchor` is the exponent of the window's top.
    let addend = unpack(unit, c);
    let own = addend.exponent.widen(width).as_signed();
    let raised = product.exponent + (precision + 3);
    let (raised, gap) = cuts.at(Cut::Tiles, (raised, raised - own));
    let stays = gap.msb() | product.is_zero;
    let (anchor, distance) = cuts.at(Cut::Squares, mux(stays, (own, gap.zeroed()), (raised, gap)));
    let unaligned = cat([addend.significand, unsigned(2 * precision + 4)]);
    let aligned = cuts.at(Cut::Columns, shift_right_sticky(unaligned, distance.as_unsigned()));
    let (aligned, exact) =
        cuts.at(Cut::Product, (aligned, mux(product.is_zero, 0, product.significand)));

    let upper = aligned.widen(aligned.width() + 1);
    let lower = cat([exact, unsigned(2)]).widen(upper.width());
    let sum = cuts.at(Cut::Sum, mux(subtracts, upper - lower, upper + lower));
    let is_negative = sum.msb();
    let size = cuts.at(Cut::Magnitude, mux(is_negative, -sum, sum).low(aligned.width()));

    let finite_sign = unit.sign_of_sum(class.sign ^ is_negative, size.eq(0) & subtracts);
    let class = Class { sign: class.is_special.choose(class.sign, finite_sign), ..class };
    let (size, zeros) = cuts.at(Cut::Zeros, (size, leading_zeros(size)));
    let exponent = anchor - zeros.widen(width).as_signed();
    let significand = with_sticky(size << zeros, precision + EXTRA);
    let result = cuts.at(Cut::Normalized, Unbounded { class, exponent, significand });
    cuts.finish(result.round(unit, cuts, format, Unbounded::ANY))
}

/// Counts in short pieces side by side, since one count of the whole window is the longest path.
fn leading_zeros(value: Signal) -> Signal {
    let width = value.width();
    if width < 32 {
        return value.leading_zeros();
    }
    let split = width.next_power_of_two() / 2;
    let (high, low) = (value.high(split), value.low(width - split));
    let [upper, lower] = [high, low].map(|part| leading_zeros(part).widen(width_for(width)));
    mux(high.any(), upper, lower + split)
}
