//! The result of an expression, with as much of its Rust type as is known.

use std::rc::Rc;

use cyclane_hdl::netlist::Binary;
use cyclane_hdl::{Bits, Shape, Signal, cat, constant};

/// The widest `Bits` that has an `index()`, and that refuses a literal which is too large.
pub const LONGEST_INDEX: usize = 32;
/// The only width that rust-hdl multiplies.
pub const FACTOR: usize = 16;

#[derive(Clone)]
pub enum Value {
    /// A number that takes the type of what it meets.
    Integer(i128),
    Bool(Signal),
    /// `Bits`, `Signed`, an enum or a struct; or one of Rust's integers, in 64 bits.
    Bits(Signal),
    /// What follows from a `signed_bit_cast`, as a function of the width that was cast to.
    Open {
        signed: bool,
        at: Rc<dyn Fn(usize) -> Signal>,
    },
}

impl Value {
    pub fn open(signed: bool, at: impl Fn(usize) -> Signal + 'static) -> Self {
        Self::Open { signed, at: Rc::new(at) }
    }

    pub fn shape(&self) -> Option<Shape> {
        match self {
            Self::Bool(signal) | Self::Bits(signal) => Some(signal.shape()),
            Self::Integer(_) | Self::Open { .. } => None,
        }
    }

    pub fn is_signed(&self) -> bool {
        matches!(self, Self::Open { signed: true, .. })
            || self.shape().is_some_and(|shape| shape.signed)
    }

    /// Whether rust-hdl takes it beside a value of `shape`.
    pub fn fits(&self, shape: Shape) -> bool {
        match *self {
            Self::Integer(_) if shape.signed => true,
            // Past 64 bits, `!1` has zeros on top if it is a `u64`, and ones if it is `Bits`.
            Self::Integer(..0) => shape.width <= 64,
            Self::Integer(value) => shape.width > LONGEST_INDEX || value >> shape.width == 0,
            _ => self.shape().is_none_or(|own| own == shape),
        }
    }

    /// The value, widened or truncated to `shape`.
    pub fn at(&self, shape: Shape) -> Signal {
        match self {
            Self::Integer(value) => {
                constant(Bits::from_fn(shape.width, |bit| value >> bit.min(127) & 1 == 1))
                    .cast(shape.signed)
            }
            Self::Bool(signal) | Self::Bits(signal) => {
                signal.resize(shape.width).cast(shape.signed)
            }
            Self::Open { at, .. } => at(shape.width).cast(shape.signed),
        }
    }

    /// The value after `change`, which keeps its width and leaves it `signed` or not. A number stays.
    pub fn map(self, signed: bool, change: impl Fn(Signal) -> Signal + 'static) -> Self {
        match self {
            Self::Integer(_) => self,
            Self::Bool(signal) if !signed => Self::Bool(change(signal)),
            Self::Bool(signal) | Self::Bits(signal) => Self::Bits(change(signal)),
            Self::Open { at, .. } => Self::open(signed, move |width| change(at(width))),
        }
    }

    /// As a number, if it is a constant.
    pub fn folded(self) -> Self {
        let Self::Bits(signal) = self else { return self };
        signal
            .value()
            .and_then(|bits| bits.to_u64())
            .map_or(self, |value| Self::Integer(value.into()))
    }
}

pub fn apply(op: Binary, a: Signal, b: Signal) -> Signal {
    match op {
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a * b,
        Binary::Shl => a << b,
        Binary::Shr => a >> b,
        Binary::Eq => a.eq(b),
        Binary::Ne => a.ne(b),
        Binary::Lt => a.lt(b),
        Binary::Le => a.le(b),
        Binary::Gt => a.gt(b),
        Binary::Ge => a.ge(b),
    }
}

/// `whole`, with `part` in place of its bits from `offset` upwards.
pub fn splice(whole: Signal, offset: usize, part: Signal) -> Signal {
    let end = offset + part.width();
    let above = (end < whole.width()).then(|| whole.bits(end..));
    let below = (offset > 0).then(|| whole.bits(..offset));
    cat([above, Some(part), below].into_iter().flatten())
}
