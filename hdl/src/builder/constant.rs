//! Constants, which belong to no module and double as the types of ports and registers.

use std::cell::RefCell;

use indexmap::IndexSet;

use super::refuse::refuse;
use super::signal::{ScopeId, Signal, Timing};
use crate::limits;
use crate::netlist::{Bits, NodeId, Shape};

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
    Signal { shape: Shape { width, signed: true }, ..unsigned(width) }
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

#[track_caller]
pub(crate) fn checked_width(width: usize) -> usize {
    if !(1..=limits::WIDTH).contains(&width) {
        refuse(format!("a signal has 1 to {} bits, not {width}", limits::WIDTH));
    }
    width
}

impl Signal {
    /// The bits of a constant, or `None` for any other signal.
    pub fn value(self) -> Option<Bits> {
        let look_up = || CONSTANTS.with_borrow(|constants| constants[self.node.index()].clone());
        (self.scope == ScopeId::CONSTANTS).then(look_up)
    }

    /// Whether it is a constant with every bit set.
    pub(crate) fn is_ones(self) -> bool {
        self.value().is_some_and(|value| value == Bits::ones(self.width()))
    }

    /// The constant of `shape` whose bits `bit` gives.
    pub(crate) fn from_fn(shape: Shape, bit: impl Fn(usize) -> bool) -> Self {
        Self { shape, ..constant(Bits::from_fn(shape.width, bit)) }
    }
}

impl From<bool> for Signal {
    fn from(value: bool) -> Self {
        Self::from_fn(Shape::BIT, |_| value)
    }
}
