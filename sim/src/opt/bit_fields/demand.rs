//! Which bits of each value are read, and how.

use super::wiring::{possible_bits, shifted};
use crate::ir::{Binary, Ir, Op, Unary, Value, mask, width_of};

#[derive(Clone, Copy, Default)]
pub(super) struct Demand {
    /// The bits that anything depends on.
    pub bits: u64,
    /// The bits that can be set.
    pub possible: u64,
    /// Whether it only moves, masks or joins bits.
    pub is_wiring: bool,
    /// Its users that are such wiring, and those that need it as a word.
    pub wires: u32,
    pub words: u32,
    /// Whether some of its bits have several users.
    pub is_shared: bool,
}

pub(super) fn of_values(ir: &Ir, outputs: &[usize]) -> Vec<Demand> {
    let mut possible = Vec::with_capacity(ir.nodes.len());
    ir.values().for_each(|value| possible.push(possible_bits(ir, value, &possible)));
    let mut all =
        Vec::from_iter(possible.iter().map(|&possible| Demand { possible, ..Demand::default() }));
    let demand = |all: &mut [Demand], value: Value, bits: u64, is_wire: bool| {
        let (own, bits) = (&mut all[value.index()], bits & mask(ir[value].width));
        own.is_shared |= own.bits & bits != 0;
        own.bits |= bits;
        *(if is_wire { &mut own.wires } else { &mut own.words }) += u32::from(bits != 0);
    };
    ir.roots(outputs).into_iter().for_each(|root| demand(&mut all, root, u64::MAX, false));
    for value in ir.values().rev() {
        let (bits, op) = (all[value.index()].bits, &ir[value].op);
        let below = mask(width_of(bits));
        // What it demands of its first operand, and of the others.
        let (first, others, is_wiring) = match *op {
            _ if bits == 0 => continue,
            Op::Unary(Unary::Copy, _) => (bits, 0, true),
            Op::Gather(_) => (bits, bits, false),
            Op::Select(..) => (1, bits, false),
            Op::Binary(op, a, b) => match (op, ir.as_constant(b)) {
                (Binary::Shl, Some(by)) => (shifted(bits, -(by.min(64) as i32)), 0, true),
                (Binary::Shr, Some(by)) => (shifted(bits, by.min(64) as i32), 0, true),
                (Binary::And, Some(kept)) => (bits & kept, 0, true),
                (Binary::Or, _) if possible[a.index()] & possible[b.index()] & bits == 0 => {
                    demand(&mut all, a, bits & possible[a.index()], true);
                    demand(&mut all, b, bits & possible[b.index()], true);
                    (0, 0, true)
                }
                (Binary::And | Binary::Or | Binary::Xor, _) => (bits, bits, false),
                (Binary::Add | Binary::Sub | Binary::Mul, _) => (below, below, false),
                (Binary::Shl, None) => (below, u64::MAX, false),
                (Binary::Shr | Binary::Eq | Binary::Lt, _) => (u64::MAX, u64::MAX, false),
            },
            _ => (u64::MAX, 0, false),
        };
        all[value.index()].is_wiring = is_wiring;
        for (index, operand) in op.operands().enumerate() {
            demand(&mut all, operand, if index == 0 { first } else { others }, is_wiring);
        }
    }
    all
}
