//! Constants, which belong to no module and double as the types of ports and registers.

use std::cell::RefCell;

use indexmap::IndexSet;

use super::bundle::Like;
use super::pipeline::Timing;
use super::scope::ScopeId;
use super::signal::Signal;
use crate::netlist::{NodeId, Shape};
use crate::{Bits, limits, refuse};

thread_local! {
    static CONSTANTS: RefCell<IndexSet<Bits>> = RefCell::default();
}

/// An unsigned zero of `width` bits. As a constant stands for its shape, this is also how a type
/// is written: `input("address", unsigned(12))`.
#[track_caller]
pub fn unsigned(width: usize) -> Signal {
    constant(Bits::zero(checked_width(width)))
}

/// A signed zero of `width` bits.
#[track_caller]
pub fn signed(width: usize) -> Signal {
    unsigned(width).as_signed()
}

/// A zero of one bit.
pub fn bit() -> Signal {
    unsigned(1)
}

/// An unsigned constant of any width. For small ones, `unsigned(8).literal(42)` is shorter.
#[track_caller]
pub fn constant(value: Bits) -> Signal {
    let shape = Shape::unsigned(checked_width(value.width()));
    let (index, _) = CONSTANTS.with_borrow_mut(|constants| constants.insert_full(value));
    Signal::new(ScopeId::CONSTANTS, NodeId::new(index), shape, Timing::Static)
}

/// The number of bits that hold every unsigned value up to `largest`; at least one.
pub const fn width_for(largest: usize) -> usize {
    (usize::BITS - (largest | 1).leading_zeros()) as usize
}

#[track_caller]
pub(crate) fn checked_width(width: usize) -> usize {
    if !(1..=limits::WIDTH).contains(&width) {
        refuse(format!("a signal has 1 to {} bits, not {width}", limits::WIDTH));
    }
    width
}

impl Signal {
    /// A constant of this signal's shape. A `value` that does not fit is an error.
    #[track_caller]
    pub fn literal(self, value: impl Like<Self>) -> Self {
        value.like(&self)
    }

    /// The bits of a constant, or `None` for any other signal.
    pub fn value(self) -> Option<Bits> {
        let look_up = || CONSTANTS.with_borrow(|constants| constants[self.node.index()].clone());
        (self.scope == ScopeId::CONSTANTS).then(look_up)
    }

    /// The constant of `shape` whose bits `bit` gives.
    pub(crate) fn from_fn(shape: Shape, bit: impl Fn(usize) -> bool) -> Self {
        Self { shape, ..constant(Bits::from_fn(shape.width, bit)) }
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

impl From<bool> for Signal {
    fn from(value: bool) -> Self {
        Self::from_fn(Shape::BIT, |_| value)
    }
}
