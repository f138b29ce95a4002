//! Uniformity analysis: keeps one lane of each register and memory whose lanes are always equal.
//!
//! Lanes can only diverge at an input, at a gather of different values, or in a memory whose lanes start
//! unequal or are loaded by the host. All that no such source reaches is uniform, by induction
//! from power-up. The analysis is optimistic, so it sees through feedback, as in a counter.

use crate::ir::{Ir, Op, WritePort, reachable};

pub(super) fn run(ir: &mut Ir) -> bool {
    // A graph over the values, the registers and the memories, numbered in that order.
    let (first_register, first_memory) = (ir.nodes.len(), ir.nodes.len() + ir.registers.len());
    let mut users = vec![Vec::new(); first_memory + ir.memories.len()];
    let mut pending = Vec::new();
    for (index, node) in ir.nodes.iter().enumerate().filter(|(_, node)| node.lanes > 1) {
        let operands = node.op.operands().collect::<Vec<_>>();
        operands.iter().for_each(|operand| users[operand.index()].push(index));
        match node.op {
            Op::Register(id) => users[first_register + id.0].push(index),
            Op::Read(id, _) => users[first_memory + id.0].push(index),
            Op::Gather(_) if operands.len() > 1 => pending.push(index),
            _ => {}
        }
    }
    for (index, register) in (first_register..).zip(&ir.registers) {
        register.inputs().for_each(|input| users[input.index()].push(index));
        pending.extend(register.update.is_none().then_some(index));
    }
    for (index, memory) in (first_memory..).zip(&ir.memories) {
        let inputs = memory.writes.iter().flat_map(WritePort::inputs);
        inputs.for_each(|input| users[input.index()].push(index));
        pending.extend((memory.contents.len() > 1 || memory.is_loaded).then_some(index));
    }

    let diverges = reachable(users.len(), pending, |index| users[index].iter().copied());
    let registers = ir.registers.iter_mut().map(|register| &mut register.lanes);
    let state = registers.chain(ir.memories.iter_mut().map(|memory| &mut memory.lanes));
    let mut changed = false;
    for (lanes, _) in state.zip(&diverges[first_register..]).filter(|(_, diverges)| !**diverges) {
        changed |= std::mem::replace(lanes, 1) > 1;
    }
    if changed {
        ir.rewrite(|_, _, _| None);
    }
    changed
}
