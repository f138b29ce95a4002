//! Passes that remove state, by rebuilding the IR through the folding constructors.
//!
//! Each replaces a register by an expression that equals it in every cycle, by induction from power-up.
//! So every register can still be recovered, and a trace never sees a difference.

pub(crate) mod decoders;
pub(crate) mod rings;

use std::collections::HashMap;

use crate::ir::{Ir, Memory, Op, Register, RegisterId, Update, Value, WritePort};

use crate::passes::Passes;

/// Each round merges equal pipelines one stage further. This bounds the time on the longest.
const ROUNDS: usize = 24;

pub(crate) fn optimize(ir: &mut Ir, _passes: &Passes) {
    for _ in 0..ROUNDS {
        let mut changed = share_uniform_state(ir);
        let fates = simplify_cells(ir, &mut changed);
        *ir = rebuild(ir, &fates);
        if !changed {
            break;
        }
    }
    let pinned = ir.alarms.clone();
    let fates = rings::make_rings(ir, &pinned);
    *ir = rebuild(ir, &fates);
}

/// What becomes of a register.
#[derive(Clone, Copy)]
pub(crate) enum Fate {
    Kept,
    /// It always equals an earlier register, which is kept.
    Merged(RegisterId),
    /// It always holds its initial value.
    Constant,
    /// It is a stage of a ring buffer.
    Ring(rings::Tap),
}

/// Keeps one lane of the registers and memories whose lanes start equal and get equal inputs.
///
/// Everything counts as uniform until a difference reaches it, so this sees through feedback.
fn share_uniform_state(ir: &mut Ir) -> bool {
    // Values, registers and memories, numbered in that order.
    let (first_register, first_memory) = (ir.nodes.len(), ir.nodes.len() + ir.registers.len());
    let mut affects = vec![Vec::new(); first_memory + ir.memories.len()];
    let mut pending = Vec::new();
    for (index, node) in ir.nodes.iter().enumerate().filter(|(_, node)| node.lanes > 1) {
        node.op.operands().iter().for_each(|operand| affects[operand.index()].push(index));
        match &node.op {
            Op::Register(register) => affects[first_register + register.0].push(index),
            Op::Read(memory, _) => affects[first_memory + memory.0].push(index),
            Op::Gather(sources) if sources.iter().any(|source| source.0 != sources[0].0) => {
                pending.push(index)
            }
            _ => {}
        }
    }
    for (index, register) in ir.registers.iter().enumerate() {
        register.inputs().for_each(|input| affects[input.index()].push(first_register + index));
    }
    for (index, memory) in ir.memories.iter().enumerate() {
        let inputs = memory.writes.iter().flat_map(WritePort::inputs);
        inputs.for_each(|input| affects[input.index()].push(first_memory + index));
        pending.extend(
            (memory.contents.len() > 1 || memory.is_loaded).then_some(first_memory + index),
        );
    }

    let mut varies = vec![false; affects.len()];
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut varies[index], true) {
            pending.extend(&affects[index]);
        }
    }
    let lanes = (ir.registers.iter_mut().map(|register| &mut register.lanes))
        .chain(ir.memories.iter_mut().map(|memory| &mut memory.lanes));
    let shared =
        lanes.zip(&varies[first_register..]).filter(|(lanes, varies)| **lanes > 1 && !**varies);
    shared.map(|(lanes, _)| *lanes = 1).count() > 0
}

/// Finds the registers that never change or that equal another, and narrows the rest to the bits that
/// they can take.
fn simplify_cells(ir: &mut Ir, changed: &mut bool) -> Vec<Fate> {
    let mut first_of: HashMap<Register, RegisterId> = HashMap::new();
    let mut fates = Vec::new();
    for index in 0..ir.registers.len() {
        let register = ir.registers[index];
        let Some(update) = register.update else {
            fates.push(Fate::Kept);
            continue;
        };
        let width = ir[update.next].width.max(ir[register.initial].width);
        ir.registers[index].width = width;
        let holds = ir[update.next].op == Op::Register(RegisterId(index))
            || update.when.enable == Value::ZERO;
        let fate = match *first_of
            .entry(Register { group: None, ..ir.registers[index] })
            .or_insert(RegisterId(index))
        {
            _ if holds || update.next == register.initial => Fate::Constant,
            first if first.0 != index && matches!(fates[first.0], Fate::Kept) => {
                Fate::Merged(first)
            }
            _ => Fate::Kept,
        };
        *changed |= width != register.width || !matches!(fate, Fate::Kept);
        fates.push(fate);
    }
    fates
}

/// A IR with only the registers that are kept, and only the nodes that something needs.
fn rebuild(old: &Ir, fates: &[Fate]) -> Ir {
    let mut new = Ir::new();
    new.memories = old.memories.clone();
    let kept = || {
        old.registers
            .iter()
            .zip(fates)
            .filter(|(_, fate)| matches!(fate, Fate::Kept))
            .map(|(register, _)| register)
    };
    new.registers = kept().copied().collect();
    let mut count = 0;
    let new_id = |fate: &Fate| {
        let id = RegisterId(count);
        count += usize::from(matches!(fate, Fate::Kept));
        id
    };
    let new_ids: Vec<RegisterId> = fates.iter().map(new_id).collect();

    let written = old.memories.iter().flat_map(|memory| &memory.writes).flat_map(WritePort::inputs);
    let roots = kept()
        .flat_map(Register::inputs)
        .chain(written)
        .chain(old.signals.iter().chain(&old.alarms).copied());
    let needed = old.cone(roots);

    let mut values = vec![Value::ZERO; old.nodes.len()];
    for value in old.values().filter(|value| needed[value.index()]) {
        let (map, width) = (|operand: Value| values[operand.index()], old[value].width);
        values[value.index()] = match old[value].op {
            Op::Constant(constant) => new.constant(constant),
            Op::Register(id) => match fates[id.0] {
                Fate::Kept => new.load(new_ids[id.0]),
                Fate::Merged(first) => new.load(new_ids[first.0]),
                Fate::Constant => new.lane_constants(old.constants(old.registers[id.0].initial, 1)),
                Fate::Ring(tap) => tap.read(&mut new, &new_ids),
            },
            Op::Read(memory, address) => new.read(memory, map(address)),
            Op::Gather(ref sources) => {
                let whole = Vec::from_iter(sources.iter().map(|&(source, _)| map(source)));
                let lanes = sources.iter().map(|&(source, lane)| (map(source), lane));
                new.decoder(&whole).unwrap_or_else(|| new.gather(lanes))
            }
            Op::Unary(op, a) => new.unary(op, map(a), width),
            Op::Binary(op, a, b) => new.binary(op, map(a), map(b), width),
            Op::Select(select, a, b) => new.select(map(select), map(a), map(b)),
        };
    }

    let map = |value: Value| values[value.index()];
    for register in &mut new.registers {
        register.initial = map(register.initial);
        register.update = register.update.map(|u| Update {
            when: u.when.map(map),
            next: map(u.next),
            async_reset: map(u.async_reset),
        });
    }
    for write in new.memories.iter_mut().flat_map(|Memory { writes, .. }| writes) {
        let WritePort { when, address, data, mask } = *write;
        *write = WritePort {
            when: when.map(map),
            address: map(address),
            data: map(data),
            mask: map(mask),
        };
    }
    new.signals = old.signals.iter().copied().map(map).collect();
    new.alarms = old.alarms.iter().copied().map(map).collect();
    new
}
