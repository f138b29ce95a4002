//! The number type, and its operators.

use cyclane_hdl::prelude::*;
use cyclane_hdl::{Meaning, Visitor};

use super::{Format, Fpu, Order, model};
use crate::operators::operators;
use crate::{Fixed, Q, require};

/// A floating-point number in a [`Pipeline`].
///
/// `+`, `-`, `*` and `/` each instantiate a unit that takes operands in every cycle. By default it
/// rounds to nearest, ties to even, and keeps subnormals; [`Settings::run`](super::Settings::run)
/// changes that. Negation, [`abs`](Self::abs) and [`copysign`](Self::copysign) are free.
#[derive(Clone, Copy, Debug)]
pub struct Float {
    pub(super) bits: Signal,
    pub(super) format: Format,
}

/// Methods that are those of the [current](Fpu::current) `Fpu`, with `self` as the first operand.
macro_rules! by_current_fpu {
    ($($(#[$doc:meta])* $method:ident($($name:ident: $type:ty),*) -> $result:ty;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $method(self, $($name: $type),*) -> $result {
            Fpu::current().$method(self, $($name),*)
        }
    )*};
}

impl Float {
    /// The stages of a sum or a difference, at the standard depth.
    pub const ADD_LATENCY: usize = 5;
    /// The stages of a product, at the standard depth.
    pub const MUL_LATENCY: usize = 5;

    /// Positive zero, which also stands for the type of ports and registers.
    #[track_caller]
    pub fn zero(format: Format) -> Self {
        format.check();
        Self::from_bits(format, unsigned(format.width()))
    }

    /// The canonical quiet NaN.
    #[track_caller]
    pub fn nan(format: Format) -> Self {
        Self::constant(format, f64::NAN)
    }

    /// The constant nearest to `value`, ties to even.
    #[track_caller]
    pub fn constant(format: Format, value: f64) -> Self {
        format.check();
        Self::from_bits(format, constant(model::encode(format, value)))
    }

    /// The number whose encoding is `bits`.
    #[track_caller]
    pub fn from_bits(format: Format, bits: Signal) -> Self {
        format.check();
        require::width(format, bits, format.width());
        Self { bits: bits.as_unsigned(), format }
    }

    /// An integer, signed or not, as a float.
    #[track_caller]
    pub fn from_integer(format: Format, integer: Signal) -> Self {
        Fpu::current().from_integer(format, integer)
    }

    /// A fixed-point number as a float.
    #[track_caller]
    pub fn from_fixed(format: Format, number: Fixed) -> Self {
        Fpu::current().from_fixed(format, number)
    }

    /// The encoding.
    pub fn bits(self) -> Signal {
        self.bits
    }

    /// The format.
    pub fn format(self) -> Format {
        self.format
    }

    /// The sign bit.
    #[track_caller]
    pub fn sign(self) -> Signal {
        self.bits.msb()
    }

    /// The number with its sign bit cleared.
    #[track_caller]
    pub fn abs(self) -> Self {
        Self { bits: cat([bit(), self.magnitude()]), ..self }
    }

    /// The number with the sign of `other`.
    #[track_caller]
    pub fn copysign(self, other: Self) -> Self {
        Self { bits: cat([other.sign(), self.magnitude()]), ..self }
    }

    /// Whether this is a NaN, in the same stage.
    #[track_caller]
    pub fn is_nan(self) -> Signal {
        self.field().all() & self.fraction().any()
    }

    /// Ten bits of which one is set, in the same stage, as by RISC-V's `fclass`. From bit 0 up:
    /// −∞, negative normal, negative subnormal, −0, +0, positive subnormal, positive normal, +∞,
    /// signalling NaN and quiet NaN.
    #[track_caller]
    pub fn classify(self) -> Signal {
        let (is_low, is_high) = (self.field().eq(0), self.field().all());
        let (is_round, is_quiet) = (self.fraction().eq(0), self.fraction().msb());
        let sizes = [is_high & is_round, !is_high & !is_low, is_low & !is_round, is_low & is_round];
        let nans = [is_quiet, !is_quiet].map(|kind| kind & self.is_nan());
        let positive = sizes.map(|size| size & !self.sign());
        let negative = sizes.map(|size| size & self.sign());
        cat(nans.into_iter().chain(positive).chain(negative.into_iter().rev()))
    }

    by_current_fpu! {
        /// `self * factor + addend`, rounded once.
        mul_add(factor: Self, addend: Self) -> Self;
        /// The square root.
        sqrt() -> Self;
        /// The smaller of the two. A NaN loses to a number.
        min(other: Self) -> Self;
        /// The greater of the two. A NaN loses to a number.
        max(other: Self) -> Self;
        /// How this compares with `other`, as in `a.compare(b).less`.
        compare(other: Self) -> Order;
        /// The number in another `format`.
        convert(format: Format) -> Self;
        /// The number [rounded to an integer](Fpu::to_integer) of the shape of `like`.
        to_integer(like: Signal) -> Signal;
        /// The number [rounded to a fixed-point](Fpu::to_fixed) `format`.
        to_fixed(format: Q) -> Fixed;
    }

    /// All but the sign. As an integer, it orders numbers by size, with NaNs last.
    pub(super) fn magnitude(self) -> Signal {
        self.bits.low(self.format.width() - 1)
    }

    /// The exponent as it is stored.
    pub(super) fn field(self) -> Signal {
        self.bits.bits(self.format.fraction..self.format.width() - 1)
    }

    pub(super) fn fraction(self) -> Signal {
        self.bits.low(self.format.fraction)
    }
}

impl Bundle for Float {
    fn map_signals(&self, visitor: &mut Visitor<'_>) -> Self {
        let Format { exponent, fraction } = self.format;
        Self { bits: visitor.number(self.bits, Meaning::Float { exponent, fraction }), ..*self }
    }
}

operators! {
    impl Neg::neg(a) for Float = Self { bits: cat([!a.sign(), a.magnitude()]), ..a };
    impl Add::add(a, b) for Float = Fpu::current().add(a, b);
    impl Sub::sub(a, b) for Float = Fpu::current().sub(a, b);
    impl Mul::mul(a, b) for Float = Fpu::current().mul(a, b);
    impl Div::div(a, b) for Float = Fpu::current().div(a, b);
}
