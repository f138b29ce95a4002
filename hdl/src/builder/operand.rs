//! What can stand where hardware is expected: bundles, registers, wires and Rust literals.

use super::bundle::Bundle;
use super::refuse::refuse;
use super::signal::Signal;
use crate::netlist::Shape;

/// A bundle, or a [`Reg`](crate::Reg) or [`Wire`](crate::Wire) that holds one.
pub trait Hardware {
    /// The bundle.
    type Value: Bundle;

    /// The present value.
    #[doc(hidden)]
    fn value_of(&self) -> Self::Value;
}

impl<T: Bundle> Hardware for T {
    type Value = T;

    fn value_of(&self) -> T {
        self.clone()
    }
}

/// An operand that converts to a `T`: hardware of that type or, for a signal, an integer or a `bool`.
pub trait Like<T> {
    /// This value as a `T`. A literal takes the shape of `other`.
    #[track_caller]
    fn like(self, other: &T) -> T;
}

impl<H: Hardware> Like<H::Value> for H {
    fn like(self, _: &H::Value) -> H::Value {
        self.value_of()
    }
}

impl Signal {
    /// A constant of this signal's shape. A `value` that does not fit is an error.
    #[track_caller]
    pub fn literal(self, value: impl Like<Self>) -> Self {
        value.like(&self)
    }
}

/// The integer whose low 128 bits are `bits`, in `shape`.
#[track_caller]
fn integer(bits: u128, negative: bool, shape: Shape) -> Signal {
    let redundant = if negative { bits.leading_ones() } else { bits.leading_zeros() };
    let needed = (128 - redundant) as usize + usize::from(shape.signed);
    if needed > shape.width || (negative && !shape.signed) {
        let value = if negative { (bits as i128).to_string() } else { bits.to_string() };
        refuse(format!("{value} does not fit in {shape}; widen the signal first"));
    }
    Signal::from_fn(shape, |index| if index < 128 { bits >> index & 1 == 1 } else { negative })
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Like<Signal> for $type {
            fn like(self, other: &Signal) -> Signal {
                let negative = i128::try_from(self).is_ok_and(i128::is_negative);
                integer(self as u128, negative, other.shape)
            }
        }
    )*};
}

integers!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);

impl Like<Signal> for bool {
    fn like(self, _: &Signal) -> Signal {
        Signal::from(self)
    }
}
