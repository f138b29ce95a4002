//! Which bits of its operands each bit of a node follows.

use crate::netlist::{Binary, Bits, Module, NodeId, Op, Shape, Unary};

/// How the bits of one node depend on each other. That stands for all that they share, and keeps
/// the number of edges linear.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Carry {
    None,
    /// Each follows all that the bit below it follows.
    Up,
    /// Each follows all that the bit above it follows.
    Down,
}

/// An operation that a constant turns into wiring.
pub(super) enum Wiring<'a> {
    /// An `&` or an `|`. Where the constant has the level that `decides`, so has the result.
    Mask { operand: NodeId, constant: (NodeId, &'a Bits), decides: bool },
    /// Bit `i` is the operand's bit `i + by`. Past its top come zeros or its sign.
    Shift { operand: NodeId, shape: Shape, by: isize },
}

impl<'a> Wiring<'a> {
    pub fn of(module: &'a Module, op: &Op) -> Option<Self> {
        let value = |node: NodeId| match &module[node].op {
            Op::Constant(value) => Some(value),
            _ => None,
        };
        let shift = |operand: NodeId, by| Self::Shift { operand, shape: module[operand].shape, by };
        match *op {
            Op::Binary(kind @ (Binary::And | Binary::Or), a, b) => {
                [(a, b), (b, a)].into_iter().find_map(|(operand, other)| {
                    let (constant, decides) = ((other, value(other)?), kind == Binary::Or);
                    Some(Self::Mask { operand, constant, decides })
                })
            }
            Op::Binary(kind @ (Binary::Shl | Binary::Shr), operand, amount) => {
                let distance = value(amount)?.to_u64().unwrap_or(u64::MAX);
                let distance = distance.min(module[operand].shape.width as u64) as isize;
                Some(shift(operand, if kind == Binary::Shl { -distance } else { distance }))
            }
            Op::Mux(_, yes, no) if yes == no => Some(shift(yes, 0)),
            Op::Mux(select, yes, no) => {
                Some(shift(if value(select)?.bit(0) { yes } else { no }, 0))
            }
            _ => None,
        }
    }

    /// The node and its bit that the result has at `bit`, unless that is a zero.
    pub fn source(&self, bit: usize) -> Option<(NodeId, usize)> {
        match *self {
            Self::Mask { operand, constant: (node, value), decides } => {
                Some((if value.bit(bit) == decides { node } else { operand }, bit))
            }
            Self::Shift { operand, shape, by } => {
                let own =
                    bit.checked_add_signed(by).filter(|&own| own < shape.width || shape.signed);
                own.map(|own| (operand, own.min(shape.width - 1)))
            }
        }
    }
}

/// Calls `follows(bit, operand, its bit)` for each dependency of the node `id` within its module.
pub(super) fn of(
    module: &Module,
    id: NodeId,
    mut follows: impl FnMut(usize, NodeId, usize),
) -> Carry {
    use Binary::{Add, And, Mul, Or, Shl, Shr, Sub, Xor};
    let (op, shape) = (&module[id].op, module[id].shape);
    let width = |node: NodeId| module[node].shape.width;
    if let Some(wiring) = Wiring::of(module, op) {
        let sources = (0..shape.width).filter_map(|bit| Some((bit, wiring.source(bit)?)));
        sources.for_each(|(bit, (node, own))| follows(bit, node, own));
        return Carry::None;
    }
    // The operands that it follows bit for bit, and those that its carry starts from.
    let (aligned, whole, carry) = match *op {
        Op::Slice(operand, low) => {
            (0..shape.width).for_each(|bit| follows(bit, operand, low + bit));
            return Carry::None;
        }
        Op::Concat(ref parts) => {
            let bits =
                parts.iter().rev().flat_map(|&part| (0..width(part)).map(move |i| (part, i)));
            bits.enumerate().for_each(|(bit, (part, own))| follows(bit, part, own));
            return Carry::None;
        }
        Op::Mux(select, yes, no) => {
            (0..shape.width).for_each(|bit| follows(bit, select, 0));
            (vec![yes, no], Vec::new(), Carry::None)
        }
        Op::Unary(Unary::Extend, operand) if shape.signed => {
            (width(operand)..shape.width).for_each(|bit| follows(bit, operand, width(operand) - 1));
            (vec![operand], Vec::new(), Carry::None)
        }
        Op::Alias(_)
        | Op::Crossing(..)
        | Op::Unary(Unary::Not | Unary::Extend, _)
        | Op::Binary(And | Or | Xor, ..) => (op.operands(), Vec::new(), Carry::None),
        Op::Unary(Unary::Negate, _) | Op::Binary(Add | Sub | Mul, ..) => {
            (op.operands(), Vec::new(), Carry::Up)
        }
        Op::Binary(Shl, value, amount) => (vec![value], vec![amount], Carry::Up),
        Op::Binary(Shr, value, amount) => (vec![value], vec![amount], Carry::Down),
        _ => (Vec::new(), op.operands(), Carry::Up),
    };
    for operand in aligned {
        (0..width(operand)).for_each(|bit| follows(bit, operand, bit));
    }
    let first = if carry == Carry::Down { shape.width - 1 } else { 0 };
    for operand in whole {
        (0..width(operand)).for_each(|bit| follows(first, operand, bit));
    }
    carry
}
