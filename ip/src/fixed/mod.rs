//! Fixed-point arithmetic, in any Q format.
//!
//! Sums and products are exact, so their formats grow. Bits are lost only where the code says so:
//! in [`Fixed::convert`], and in a [`Mac`] whose accumulator is narrower than its products.
//!
//! ```
//! use cyclane_hdl::prelude::*;
//! use cyclane_ip::fixed::types::{I1F15, I8F8};
//! use cyclane_ip::fixed::{Fixed, Narrowing, Q};
//! use cyclane_ip::StreamExt;
//!
//! Netlist::build("gain", || {
//!     let x = input("x", Stream::of([Fixed::zero(Q::of::<I8F8>()); 2]));
//!     let y = x.pipeline(|[sample, offset]| {
//!         let exact = sample * Fixed::constant(I1F15::lit("0.707")) + offset;
//!         assert_eq!(exact.format(), Q::signed(9, 23));
//!         exact.convert(sample.format(), Narrowing::NEAREST)
//!     });
//!     output("y", y); // `y_data_value` and `y_data_overflowed`
//! })?;
//! # Ok::<(), cyclane_hdl::Error>(())
//! ```

mod arithmetic;
mod convert;
mod format;
mod mac;

pub use convert::{Narrowed, Narrowing, Overflow, Rounding};
use cyclane_hdl::prelude::*;
use cyclane_hdl::{Meaning, Visitor};
/// The types of the `fixed` crate, for [`Q::of`] and [`Fixed::constant`].
pub use fixed::types;
pub use format::Q;
pub use mac::Mac;

/// A fixed-point number in a [`Pipeline`].
///
/// `+`, `-` and `*` take operands of any two formats in every cycle, and give the exact result.
#[derive(Clone, Copy, Debug)]
pub struct Fixed {
    bits: Signal,
    format: Q,
}

impl Fixed {
    /// The stages of a sum, a difference or a negation.
    pub const ADD_LATENCY: usize = 1;
    /// The stages of a product: the operand and product registers of a DSP block.
    pub const MUL_LATENCY: usize = 2;

    /// Zero, which also stands for the type of ports and registers.
    #[track_caller]
    pub fn zero(format: Q) -> Self {
        format.check();
        Self::from_bits(format, unsigned(format.width()))
    }

    /// A constant of the `fixed` crate, in the format of its type.
    #[track_caller]
    pub fn constant<T: fixed::traits::Fixed>(value: T) -> Self {
        let format = Q::of::<T>();
        let digit = |index: usize| Signal::from((value >> index as u32) & T::DELTA == T::DELTA);
        Self::from_bits(format, cat((0..format.width()).rev().map(digit)))
    }

    /// The constant of `steps` steps of `format`, as [`Q::quantize`] counts them.
    #[track_caller]
    pub fn from_steps(format: Q, steps: i128) -> Self {
        let zero = Self::zero(format);
        if !format.steps().contains(&steps) {
            refuse(format!("{} does not fit in {format}", format.number(steps)));
        }
        Self { bits: zero.bits.literal(steps), format }
    }

    /// The number whose encoding is `bits`.
    #[track_caller]
    pub fn from_bits(format: Q, bits: Signal) -> Self {
        format.check();
        crate::require::width(format, bits, format.width());
        Self { bits: if format.signed { bits.as_signed() } else { bits.as_unsigned() }, format }
    }

    /// The encoding: a count of steps, signed if the format is.
    pub fn bits(self) -> Signal {
        self.bits
    }

    /// The format.
    pub fn format(self) -> Q {
        self.format
    }

    /// Whether it is below zero. This takes no stage.
    #[track_caller]
    pub fn is_negative(self) -> Signal {
        if self.format.signed { self.bits.msb() } else { bit() }
    }
}

impl Bundle for Fixed {
    fn map_signals(&self, visitor: &mut Visitor<'_>) -> Self {
        let meaning = Meaning::Fixed { fraction: self.format.fraction };
        Self { bits: visitor.number(self.bits, meaning), ..*self }
    }
}
