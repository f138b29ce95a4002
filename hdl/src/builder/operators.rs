//! Arithmetic, logic and comparisons on signals.

use std::ops;

use super::choice::mux;
use super::constant::unsigned;
use super::context::with;
use super::operand::{Hardware, Like};
use super::refuse::refuse;
use super::signal::Signal;
use super::slicing::concatenate;
use super::variable::{Reg, Wire};
use crate::limits;
use crate::netlist::{Binary, Op, Shape, Unary, width_for};

macro_rules! comparisons {
    ($($(#[$doc:meta])* $method:ident $op:ident,)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $method(self, other: impl Like<Self>) -> Self {
            self.same_shape(Binary::$op, other.like(&self), Shape::BIT)
        }
    )*};
}

impl Signal {
    comparisons! {
        /// Whether the two are equal.
        eq Eq,
        /// Whether the two differ.
        ne Ne,
        /// Whether this is the smaller.
        lt Lt,
        /// Whether this is the smaller, or they are equal.
        le Le,
        /// Whether this is the greater.
        gt Gt,
        /// Whether this is the greater, or they are equal.
        ge Ge,
    }

    /// The smaller of the two.
    #[track_caller]
    pub fn min(self, other: impl Like<Self>) -> Self {
        let other = other.like(&self);
        mux(self.lt(other), self, other)
    }

    /// The greater of the two.
    #[track_caller]
    pub fn max(self, other: impl Like<Self>) -> Self {
        let other = other.like(&self);
        mux(self.gt(other), self, other)
    }

    /// Whether any bit is set.
    #[track_caller]
    pub fn any(self) -> Self {
        self.reduce(Unary::Any)
    }

    /// Whether every bit is set.
    #[track_caller]
    pub fn all(self) -> Self {
        self.reduce(Unary::All)
    }

    /// Whether an odd number of bits is set.
    #[track_caller]
    pub fn parity(self) -> Self {
        self.reduce(Unary::Parity)
    }

    /// The number of zeros above the highest one; the width, if no bit is set.
    #[track_caller]
    pub fn leading_zeros(self) -> Self {
        let shape = Shape::unsigned(width_for(self.width()));
        self.derive(shape, |node| Op::Unary(Unary::LeadingZeros, node))
    }

    /// The exact sum, one bit wider than the wider operand.
    #[track_caller]
    pub fn widening_add(self, other: impl Like<Self>) -> Self {
        let other = other.like(&self);
        let width = self.width().max(other.width()) + 1;
        self.widen(width) + other.widen(width)
    }

    /// The exact product, as wide as both operands together. This is the form that DSP blocks take.
    #[track_caller]
    pub fn widening_mul(self, other: impl Like<Self>) -> Self {
        let other = other.like(&self);
        if self.shape.signed != other.shape.signed {
            let (a, b) = (self.describe(), other.describe());
            refuse(format!(
                "`widening_mul` needs one signedness, but {a} is {} and {b} is {}; \
                 widen the unsigned one by a bit, and use `as_signed`",
                self.shape, other.shape
            ));
        }
        self.binary(Binary::Mul, other, Shape { width: self.width() + other.width(), ..self.shape })
    }

    #[track_caller]
    fn reduce(self, op: Unary) -> Self {
        if self.width() == 1 {
            return self.as_unsigned();
        }
        self.derive(Shape::BIT, |node| Op::Unary(op, node))
    }

    #[track_caller]
    fn invert(self) -> Self {
        match self.value() {
            Some(value) => Self::from_fn(self.shape, |index| !value.bit(index)),
            None => self.derive(self.shape, |node| Op::Unary(Unary::Not, node)),
        }
    }

    #[track_caller]
    fn same_shape(self, op: Binary, other: Self, result: Shape) -> Self {
        if self.shape != other.shape {
            let place = format!("`{}`", op.symbol());
            with(|context, site| context.require_same_shape(&place, self, other, site));
        }
        constant_comparison(op, self, other).unwrap_or(self.binary(op, other, result))
    }

    #[track_caller]
    fn binary(self, op: Binary, other: Self, shape: Shape) -> Self {
        if op == Binary::Mul && shape.width > limits::PRODUCT_WIDTH {
            let most = limits::PRODUCT_WIDTH;
            refuse(format!("a product has at most {most} bits, not {}", shape.width));
        }
        with(|context, site| {
            context.add_aligned([self, other], shape, site, |[a, b]| Op::Binary(op, a, b))
        })
    }
}

/// The parts side by side, the first most significant, as in Verilog. The result is unsigned.
#[track_caller]
pub fn cat(parts: impl IntoIterator<Item: Hardware<Value = Signal>>) -> Signal {
    let mut signals = Vec::new();
    for part in parts {
        signals.push(part.value_of());
    }
    concatenate(signals)
}

/// The result of an unsigned comparison that one constant side decides. Generic code meets these at
/// the ends of its ranges, and linters object to them.
fn constant_comparison(op: Binary, a: Signal, b: Signal) -> Option<Signal> {
    let (low, high, outcome) = match op {
        Binary::Lt => (a, b, false),
        Binary::Gt => (b, a, false),
        Binary::Ge => (a, b, true),
        Binary::Le => (b, a, true),
        _ => return None,
    };
    let never_less = high.value().is_some_and(|value| value.is_zero()) || low.is_ones();
    (never_less && !a.shape.signed).then(|| outcome.into())
}

/// What a signal can be shifted by: an integer, or an unsigned signal of any width.
pub trait ShiftAmount {
    /// The amount as a signal, for shifting `width` bits.
    #[doc(hidden)]
    #[track_caller]
    fn amount(self, width: usize) -> Signal;
}

impl<T: Hardware<Value = Signal>> ShiftAmount for T {
    fn amount(self, _: usize) -> Signal {
        let amount = self.value_of();
        if amount.shape.signed {
            let (name, shape) = (amount.describe(), amount.shape);
            refuse(format!("a shift amount is unsigned, but {name} is {shape}; use `as_unsigned`"));
        }
        amount
    }
}

macro_rules! integer_amounts {
    ($($type:ty),*) => {$(
        impl ShiftAmount for $type {
            fn amount(self, width: usize) -> Signal {
                let Ok(amount) = usize::try_from(self as i128) else {
                    refuse(format!("cannot shift by {self}"))
                };
                unsigned(width_for(width)).literal(amount.min(width))
            }
        }
    )*};
}

integer_amounts!(usize, u32, u64, i32);

macro_rules! operators {
    ($($type:ty),*) => {$(
        operators!(@binary $type: BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor,
            Add add Add, Sub sub Sub, Mul mul Mul);
        operators!(@shift $type: Shl shl, Shr shr);

        impl ops::Not for $type {
            type Output = Signal;

            #[track_caller]
            fn not(self) -> Signal {
                self.value_of().invert()
            }
        }

        impl ops::Neg for $type {
            type Output = Signal;

            #[track_caller]
            fn neg(self) -> Signal {
                let signal = self.value_of();
                signal.derive(signal.shape, |node| Op::Unary(Unary::Negate, node))
            }
        }
    )*};
    (@binary $type:ty: $($trait:ident $method:ident $op:ident),*) => {$(
        impl<T: Like<Signal>> ops::$trait<T> for $type {
            type Output = Signal;

            #[track_caller]
            fn $method(self, other: T) -> Signal {
                let signal = self.value_of();
                signal.same_shape(Binary::$op, other.like(&signal), signal.shape)
            }
        }
    )*};
    (@shift $type:ty: $($op:ident $method:ident),*) => {$(
        impl<T: ShiftAmount> ops::$op<T> for $type {
            type Output = Signal;

            #[track_caller]
            fn $method(self, amount: T) -> Signal {
                let signal = self.value_of();
                signal.binary(Binary::$op, amount.amount(signal.width()), signal.shape)
            }
        }
    )*};
}

operators!(Signal, Reg, Wire);

macro_rules! assigning_operators {
    ($($trait:ident $method:ident $operator:tt),*) => {$(
        /// Rebinds the Rust variable. It drives no wire and no register.
        impl<T: Like<Signal>> ops::$trait<T> for Signal {
            #[track_caller]
            fn $method(&mut self, other: T) {
                *self = *self $operator other;
            }
        }
    )*};
}

assigning_operators!(BitAndAssign bitand_assign &, BitOrAssign bitor_assign |,
    BitXorAssign bitxor_assign ^, AddAssign add_assign +, SubAssign sub_assign -);
