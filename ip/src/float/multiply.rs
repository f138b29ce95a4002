//! Multiplication.

use cyclane_hdl::prelude::*;

use super::cuts::{Cut, Cuts};
use super::flags::Flagged;
use super::round::{Class, EXTRA, Unbounded, with_sticky};
use super::unit::Unit;
use super::unpack::{Category, normalize};
use super::{Float, Operation, tiles};

#[module(name = format!("{}_multiply", a.format))]
pub(super) fn multiply(unit: Unit, a: Float, b: Float) -> Flagged<Float> {
    let format = a.format;
    let cuts = &unit.cuts(Operation::Mul, format);
    let Product { class, is_zero, exponent, significand } = Product::of(unit, cuts, a, b);
    let digits = mux(is_zero, 0, with_sticky(significand, format.precision() + EXTRA));
    let result = Unbounded::within_two(class, exponent, cuts.at(Cut::Product, digits));
    cuts.finish(result.round(unit, cuts, format, Unbounded::ANY))
}

/// An exact product.
pub(super) struct Product {
    pub class: Class,
    /// If so, the exponent and the significand mean nothing.
    pub is_zero: Signal,
    /// Biased and signed, at the stage of the normalised operands.
    pub exponent: Signal,
    /// From 1 to just under 4, with two bits before the point.
    pub significand: Signal,
}

impl Product {
    #[hardware]
    pub fn of(unit: Unit, cuts: &Cuts, a: Float, b: Float) -> Self {
        let format = a.format;
        let (x, y) = (Category::of(unit, a), Category::of(unit, b));
        let (is_special, is_zero) = (x.is_special | y.is_special, x.is_zero | y.is_zero);
        let has_nan = x.is_nan | y.is_nan;
        let clashes = is_special & is_zero;
        let is_invalid = x.is_signaling | y.is_signaling | (clashes & !has_nan);
        let class = Class::new(a.sign() ^ b.sign(), is_special, has_nan | clashes, is_invalid);

        let [left, right] = [a, b].map(|x| normalize(unit, cuts, x, format.working_exponent()));
        let exponent = left.exponent + right.exponent - format.bias();
        let (exponent, multiplicand, multiplier) =
            cuts.at(Cut::Operands, (exponent, left.significand, right.significand));
        let significand = tiles::product(unit.settings.tile, cuts, multiplicand, multiplier);
        Self { class, is_zero, exponent, significand }
    }
}
