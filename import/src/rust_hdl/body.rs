//! An `#[hdl_gen]` body with its loops unrolled and its names resolved.

use cyclane_hdl::netlist::Binary;
use cyclane_hdl::{Bits, Shape};
use rust_hdl_core::ast::*;
use rust_hdl_core::atom::AtomKind;

use super::tree::{BlockTree, FieldId};

#[derive(Default)]
pub struct Body {
    pub steps: Vec<Step>,
    /// The pairs of bidirectional signals that are linked.
    pub ties: Vec<(FieldId, FieldId)>,
}

pub enum Step {
    /// Assigns a whole signal or, given an offset and a width, a field of a struct.
    Assign {
        target: FieldId,
        part: Option<(usize, usize)>,
        value: Expr,
    },
    Choose(Choice),
}

/// A chain of `if`s, or a `match`.
pub struct Choice {
    /// What a `match` looks at. Its arms then hold distinct patterns, and else conditions.
    pub subject: Option<Expr>,
    pub arms: Vec<(Expr, Vec<Step>)>,
    pub otherwise: Vec<Step>,
    /// Whether the arms name every variant, so that Rust never reaches `otherwise`.
    pub is_exhaustive: bool,
}

impl Choice {
    /// A chain of `if`s, as yet without an `else`.
    pub fn chain(arms: Vec<(Expr, Vec<Step>)>) -> Self {
        Self { subject: None, arms, otherwise: Vec::new(), is_exhaustive: false }
    }
}

/// rust-hdl's tree lacks the calls `val`, `into`, `index` and `to_bits`. Where the types are known,
/// `Resize` and `Exact` state the widths that follow from them.
#[derive(Clone)]
pub enum Expr {
    /// `is_long` tells that its type has 64 bits, as a loop counter with a `usize` bound has.
    Integer {
        value: i128,
        is_long: bool,
    },
    Bool(bool),
    /// A variant of an enum.
    Variant(Bits),
    Read(FieldId),
    Paren(Box<Expr>),
    Cast(Box<Expr>, usize),
    /// `signed_cast`, or `signed_bit_cast` to a width that is lost.
    Signed(Box<Expr>),
    Unsigned(Box<Expr>),
    Unary(VerilogOpUnary, Box<Expr>),
    Binary(Binary, Box<Expr>, Box<Expr>),
    /// Truncated, or extended as its own signedness says.
    Resize(Box<Expr>, Shape),
    /// An operation on operands that are resized to this shape, but for a shift's amount.
    Exact(Binary, Box<Expr>, Box<Expr>, Shape),
    Bit {
        of: Box<Expr>,
        index: Box<Expr>,
    },
    Slice {
        of: Box<Expr>,
        offset: Box<Expr>,
        width: usize,
    },
    ReplaceBit {
        of: Box<Expr>,
        index: Box<Expr>,
        bit: Box<Expr>,
    },
}

impl Expr {
    pub fn integer(value: i128) -> Self {
        Self::Integer { value, is_long: false }
    }

    /// Its value, if it is a literal.
    pub fn number(&self) -> Option<i128> {
        match *self {
            Self::Integer { value, .. } => Some(value),
            Self::Bool(value) => Some(value.into()),
            _ => None,
        }
    }

    pub fn is_long(&self) -> bool {
        matches!(self, Self::Integer { is_long: true, .. })
    }

    /// The value of a signal. That of a `Constant<Bit>` is a literal, which can rule out a branch.
    pub fn read(design: &BlockTree, id: FieldId) -> Self {
        let field = &design.fields[id];
        let is_literal = field.kind == AtomKind::Constant && field.is_bool();
        if is_literal { Self::Bool(field.value.bit(0)) } else { Self::Read(id) }
    }

    pub fn paren(self) -> Self {
        match self {
            Self::Binary(..) | Self::Unary(..) => Self::Paren(self.into()),
            plain => plain,
        }
    }

    /// The operation, worked out if its operand is a literal.
    pub fn unary(op: &VerilogOpUnary, operand: Self) -> Self {
        match (op, operand) {
            (VerilogOpUnary::Not, Self::Bool(value)) => Self::Bool(!value),
            (VerilogOpUnary::Not, Self::Integer { value, is_long }) => {
                Self::Integer { value: !value, is_long }
            }
            (VerilogOpUnary::Neg, Self::Integer { value, is_long }) => {
                Self::Integer { value: value.wrapping_neg(), is_long }
            }
            (op, operand) => Self::Unary(op.clone(), operand.into()),
        }
    }

    /// The operation, worked out if its operands are literals.
    pub fn binary(op: &VerilogOp, a: Self, b: Self) -> Self {
        let op = operation(op);
        match a.number().zip(b.number()).and_then(|(a, b)| fold(op, a, b)) {
            Some(value) if is_comparison(op) || matches!(a, Self::Bool(_)) => {
                Self::Bool(value & 1 == 1)
            }
            Some(value) => Self::Integer { value, is_long: a.is_long() || b.is_long() },
            None => Self::Binary(op, a.into(), b.into()),
        }
    }

    /// Whether one of the operators that lead to its result passes `test`.
    fn uses(&self, test: fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Paren(a)
                | Self::Unary(VerilogOpUnary::Not, a)
                | Self::Binary(Binary::Shl | Binary::Shr, a, _) => a.uses(test),
                Self::Binary(op, a, b) => !is_comparison(*op) && (a.uses(test) || b.uses(test)),
                _ => false,
            }
    }

    /// Whether it can give one number on `Bits`, and another on their `index()`.
    pub fn may_wrap(&self) -> bool {
        self.uses(|expr| match expr {
            Self::Binary(op, ..) => matches!(op, Binary::Add | Binary::Sub | Binary::Shl),
            _ => matches!(expr, Self::Unary(VerilogOpUnary::Not, _)),
        })
    }

    /// Whether even the low bits of those two numbers can differ.
    pub fn shifts_a_wrap_down(&self) -> bool {
        self.uses(|expr| matches!(expr, Self::Binary(Binary::Shr, a, _) if a.may_wrap()))
    }
}

pub fn is_comparison(op: Binary) -> bool {
    matches!(op, Binary::Eq | Binary::Ne | Binary::Lt | Binary::Le | Binary::Gt | Binary::Ge)
}

/// The exact result, if it fits.
pub fn fold(op: Binary, a: i128, b: i128) -> Option<i128> {
    let power = || 2i128.checked_pow(b.try_into().ok()?);
    Some(match op {
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Add => a.checked_add(b)?,
        Binary::Sub => a.checked_sub(b)?,
        Binary::Mul => a.checked_mul(b)?,
        Binary::Shl => a.checked_mul(power()?)?,
        Binary::Shr => a.div_euclid(power()?),
        Binary::Eq => (a == b).into(),
        Binary::Ne => (a != b).into(),
        Binary::Lt => (a < b).into(),
        Binary::Le => (a <= b).into(),
        Binary::Gt => (a > b).into(),
        Binary::Ge => (a >= b).into(),
    })
}

/// The `else` of an `if` in rust-hdl's tree, which is empty if it has none.
pub fn else_block(conditional: &VerilogConditional) -> &[VerilogStatement] {
    match &conditional.otherwise {
        VerilogBlockOrConditional::None => &[],
        VerilogBlockOrConditional::Block(code) => code,
        VerilogBlockOrConditional::Conditional(next) => std::slice::from_ref(next),
    }
}

fn operation(op: &VerilogOp) -> Binary {
    match op {
        VerilogOp::Add => Binary::Add,
        VerilogOp::Sub => Binary::Sub,
        VerilogOp::Mul => Binary::Mul,
        VerilogOp::LogicalAnd | VerilogOp::BitAnd => Binary::And,
        VerilogOp::LogicalOr | VerilogOp::BitOr => Binary::Or,
        VerilogOp::BitXor => Binary::Xor,
        VerilogOp::Shl => Binary::Shl,
        VerilogOp::Shr => Binary::Shr,
        VerilogOp::Eq => Binary::Eq,
        VerilogOp::Ne => Binary::Ne,
        VerilogOp::Lt => Binary::Lt,
        VerilogOp::Le => Binary::Le,
        VerilogOp::Gt => Binary::Gt,
        VerilogOp::Ge => Binary::Ge,
    }
}
