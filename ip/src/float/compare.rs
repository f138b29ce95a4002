//! Comparison, minimum and maximum.

use cyclane_hdl::prelude::*;

use super::cuts::{Cut, Cuts};
use super::flags::Flagged;
use super::unit::Unit;
use super::unpack::Category;
use super::{Flags, Float, Operation};

/// How one number compares with another. Exactly one of these is 1.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct Order {
    /// The first is the smaller.
    pub less: Signal,
    /// They are equal, as are zeros of either sign.
    pub equal: Signal,
    /// The first is the greater.
    pub greater: Signal,
    /// One of them is a NaN.
    pub unordered: Signal,
}

#[module(name = format!("{}_compare", a.format))]
pub(super) fn compare(unit: Unit, a: Float, b: Float, is_signaling: bool) -> Flagged<Order> {
    let cuts = &unit.cuts(Operation::Compare, a.format);
    let (x, y) = (Category::of(unit, a), Category::of(unit, b));
    let unordered = x.is_nan | y.is_nan;
    let is_same = a.bits.eq(b.bits) | (x.is_zero & y.is_zero);
    let is_first = comes_first(cuts, a, b);
    let differs = !unordered & !is_same;
    let order = Order {
        less: is_first & differs,
        equal: is_same & !unordered,
        greater: !is_first & differs,
        unordered,
    };
    let invalid = if is_signaling { unordered } else { x.is_signaling | y.is_signaling };
    cuts.finish(unit.outcome(order, Flags { invalid, ..Flags::none() }))
}

#[module(name = format!("{}_{}", a.format, if is_max { "maximum" } else { "minimum" }))]
pub(super) fn extreme(unit: Unit, a: Float, b: Float, is_max: bool) -> Flagged<Float> {
    let cuts = &unit.cuts(Operation::Compare, a.format);
    let (x, y) = (Category::of(unit, a), Category::of(unit, b));
    let is_better = if is_max { comes_first(cuts, b, a) } else { comes_first(cuts, a, b) };
    let takes_a = y.is_nan | (is_better & !x.is_nan);
    let mut chosen = mux(takes_a, a, b);
    if unit.settings.flush_to_zero {
        let fraction = mux(mux(takes_a, x.is_zero, y.is_zero), 0, chosen.fraction());
        chosen.bits = cat([chosen.sign(), chosen.field(), fraction]);
    }
    let value = mux(x.is_nan & y.is_nan, Float::nan(a.format), chosen);
    let flags = Flags { invalid: x.is_signaling | y.is_signaling, ..Flags::none() };
    cuts.finish(unit.outcome(value, flags))
}

/// Whether `a` is below `b`, where −0 is below +0. For equal encodings it may say either.
#[hardware]
fn comes_first(cuts: &Cuts, a: Float, b: Float) -> Signal {
    let is_smaller = a.magnitude().lt(b.magnitude());
    cuts.at(Cut::Ordered, mux(a.sign() ^ b.sign(), a.sign(), is_smaller ^ a.sign()))
}
