//! Unpacking: the classification of an operand, and its exponent and significand.

use cyclane_hdl::prelude::*;

use super::Float;
use super::cuts::{Cut, Cuts};
use super::unit::Unit;

/// An operand's special cases.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Category {
    /// Zero, or flushed to it.
    pub is_zero: Signal,
    /// Infinite or NaN.
    pub is_special: Signal,
    pub is_nan: Signal,
    pub is_signaling: Signal,
}

impl Category {
    pub fn of(unit: Unit, number: Float) -> Self {
        let (field, fraction) = (number.field(), number.fraction());
        let digits = if unit.settings.flush_to_zero { field } else { number.magnitude() };
        let is_special = field.all();
        let is_nan = is_special & fraction.any();
        Self { is_zero: digits.eq(0), is_special, is_nan, is_signaling: is_nan & !fraction.msb() }
    }

    pub fn is_infinite(self) -> Signal {
        self.is_special & !self.is_nan
    }
}

/// A finite number is `significand * 2^(exponent - bias - fraction bits)`.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Parts {
    pub exponent: Signal,
    /// With the hidden bit.
    pub significand: Signal,
}

/// The parts as they are stored. Subnormals have the exponent of the smallest normal numbers.
#[hardware]
pub(super) fn unpack(unit: Unit, number: Float) -> Parts {
    let field = number.field();
    let is_normal = field.any();
    let significand = cat([is_normal, number.fraction()]);
    if unit.settings.flush_to_zero {
        return Parts { exponent: field, significand: mux(is_normal, significand, 0) };
    }
    Parts { exponent: mux(is_normal, field, 1), significand }
}

/// The parts with the significand's top bit set, and so a signed exponent of `width` bits. Those
/// of a zero mean nothing.
#[hardware]
pub(super) fn normalize(unit: Unit, cuts: &Cuts, number: Float, width: usize) -> Parts {
    if unit.settings.flush_to_zero {
        let significand = cat([true.into(), number.fraction()]);
        let parts = Parts { exponent: number.field().widen(width).as_signed(), significand };
        return cuts.at(Cut::Counted, parts);
    }
    let stored = unpack(unit, number);
    let (stored, zeros) = cuts.at(Cut::Counted, (stored, stored.significand.leading_zeros()));
    let exponent = (stored.exponent.widen(width) - zeros.widen(width)).as_signed();
    Parts { exponent, significand: stored.significand << zeros }
}
