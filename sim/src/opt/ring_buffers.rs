//! Turns delay lines into ring buffers: one write in an enabled cycle, however deep the line.
//!
//! The pointer names the oldest word, which the next write replaces. So the stage that lies `age`
//! writes behind the input is the word `age` places before the pointer. That holds from power-up
//! if all stages start as zero, shift under one condition, and have no asynchronous reset.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use crate::ir::{
    Binary, Ir, Load, Memory, Op, Register, RegisterId, Rounds, Update, Value, When, WritePort,
    mask, width_of,
};

/// The shortest lines that gain by it: with many lanes, and with one. A pointer never comes to rest,
/// and so keeps awake the scalar code that reads its ring.
const SHORTEST: [usize; 2] = [3, 16];

pub(super) fn run(ir: &mut Ir) -> bool {
    let (mut pointers, mut taps) = (HashMap::new(), Vec::new());
    for (Update { when, next: data, .. }, line) in delay_lines(ir) {
        let (Register { width, lanes, .. }, depth) = (ir[line[0]], line.len());
        if depth < SHORTEST[usize::from(lanes == 1)] {
            continue;
        }
        let pointer =
            *pointers.entry((when, depth)).or_insert_with(|| add_pointer(ir, when, depth));
        let (address, mask) = (ir.load(pointer), ir.constant(mask(width)));
        let writes = vec![WritePort { when, address, data, mask }];
        let (contents, is_loaded) = ([Vec::new()].into(), false);
        let id = ir.add_memory(Memory { width, lanes, depth, contents, is_loaded, writes });
        taps.extend(line.into_iter().zip(1..).map(|(stage, age)| (stage, (id, pointer, age))));
    }
    ir.replace_registers(taps, |ir, (ring, pointer, age)| {
        let depth = ir[ring].depth;
        let address = advance(ir, pointer, depth - age, depth);
        ir.read(ring, address)
    })
}

/// Each chain of registers that can be a ring, after the update of its first.
fn delay_lines(ir: &Ir) -> Vec<(Update, Vec<RegisterId>)> {
    let alarms = HashSet::<&Op>::from_iter(ir.alarms.iter().map(|&alarm| &ir[alarm].op));
    let mut stages = IndexMap::new();
    for (id, register, update) in ir.registers_in_use() {
        let is_plain = update.load.enable == Value::ZERO
            && update.when.rounds == Rounds::First
            && register.initial == Value::ZERO;
        // The lanes of a ring share its pointer, so they must shift together.
        let is_uniform = ir[update.when.edge].lanes == 1 && ir[update.when.enable].lanes == 1;
        if is_plain && is_uniform && !alarms.contains(&Op::Register(id)) {
            stages.insert(id, update);
        }
    }
    let (mut heads, mut successors) = (Vec::new(), HashMap::new());
    for (&id, &update) in &stages {
        if let Op::Register(before) = ir[update.next].op
            && stages.get(&before).is_some_and(|own| own.when == update.when)
            && ir[before].lanes == ir[id].lanes
            && !successors.contains_key(&before)
        {
            successors.insert(before, id);
        } else {
            heads.push((update, id));
        }
    }
    let line = |head| std::iter::successors(Some(head), |id| successors.get(id).copied()).collect();
    heads.into_iter().map(|(update, head)| (update, line(head))).collect()
}

fn add_pointer(ir: &mut Ir, when: When, depth: usize) -> RegisterId {
    let (width, initial) = (width_of(depth as u64 - 1), Value::ZERO);
    let id = ir.add_register(Register { width, lanes: 1, initial, update: None });
    let next = advance(ir, id, 1, depth);
    ir[id].update = Some(Update { when, next, load: Load::NONE });
    id
}

/// `(pointer + steps) % depth`.
fn advance(ir: &mut Ir, pointer: RegisterId, steps: usize, depth: usize) -> Value {
    let (width, room, pointer) = (ir[pointer].width, (depth - steps) as u64, ir.load(pointer));
    if steps == 0 {
        return pointer;
    }
    let fits = ir.binary_imm(Binary::Lt, pointer, room, 1);
    let ahead = ir.binary_imm(Binary::Add, pointer, steps as u64, width);
    let wrapped = ir.binary_imm(Binary::Sub, pointer, room, width);
    ir.select(fits, ahead, wrapped)
}
