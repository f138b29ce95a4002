//! Bits that are constants under some settings, with constant folding.
//!
//! One formula then serves every rounding mode and operation, and what is known while building
//! leaves no gates behind.

use std::ops::{BitAnd, BitOr, Not};

use cyclane_hdl::Visitor;
use cyclane_hdl::prelude::*;

#[derive(Clone, Copy)]
pub(super) enum Logic {
    Known(bool),
    Wire(Signal),
}

impl Logic {
    pub const NEVER: Self = Self::Known(false);

    pub fn signal(self) -> Signal {
        match self {
            Self::Known(value) => value.into(),
            Self::Wire(signal) => signal,
        }
    }

    /// As `mux`.
    pub fn choose(self, yes: Signal, no: Signal) -> Signal {
        match self {
            Self::Known(true) => yes,
            Self::Known(false) => no,
            Self::Wire(select) => mux(select, yes, no),
        }
    }

    /// `value + self`.
    pub fn increment(self, value: Signal) -> Signal {
        match self {
            Self::Known(false) => value,
            _ => value + self.signal().widen(value.width()),
        }
    }
}

impl From<Signal> for Logic {
    fn from(signal: Signal) -> Self {
        Self::Wire(signal)
    }
}

impl Bundle for Logic {
    fn map_signals(&self, visitor: &mut Visitor<'_>) -> Self {
        match self {
            Self::Known(_) => *self,
            Self::Wire(signal) => Self::Wire(signal.map_signals(visitor)),
        }
    }
}

impl Not for Logic {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Known(value) => Self::Known(!value),
            Self::Wire(signal) => Self::Wire(!signal),
        }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $neutral:literal),*) => {$(
        impl<T: Into<Logic>> $trait<T> for Logic {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                match (self, other.into()) {
                    (Self::Known($neutral), other) | (other, Self::Known($neutral)) => other,
                    (Self::Wire(a), Self::Wire(b)) => Self::Wire(a.$method(b)),
                    _ => Self::Known(!$neutral),
                }
            }
        }
    )*};
}

operators!(BitAnd bitand true, BitOr bitor false);
