//! Delay lines as ring buffers: one write in an enabled cycle, however deep the line.
//!
//! The pointer names the oldest word, which the next write replaces. So the stage that lies `age`
//! writes behind the input is the word `age` places before the pointer.

use std::collections::{HashMap, HashSet};

use crate::ir::{
    Binary, Ir, Memory, MemoryId, Op, Register, RegisterId, Update, Value, When, WritePort, mask,
    width_of,
};
use crate::opt::Fate;

/// The shortest lines that gain by it: with many lanes, and with one.
const SHORTEST: [usize; 2] = [3, 6];

/// One stage of a ring buffer.
#[derive(Clone, Copy)]
pub(crate) struct Tap {
    memory: MemoryId,
    pointer: RegisterId,
    age: usize,
}

impl Tap {
    /// The stage's value in `IR`, whose registers are renumbered by `new_ids`.
    pub fn read(self, ir: &mut Ir, new_ids: &[RegisterId]) -> Value {
        let depth = ir[self.memory].depth;
        let pointer = ir.load(new_ids[self.pointer.0]);
        let address = advance(ir, pointer, depth - self.age, depth);
        ir.read(self.memory, address)
    }
}

/// `(pointer + steps) % depth`.
fn advance(ir: &mut Ir, pointer: Value, steps: usize, depth: usize) -> Value {
    if steps == 0 {
        return pointer;
    }
    let (room, width) = ((depth - steps) as u64, width_of(depth as u64 - 1));
    let fits = ir.binary_imm(Binary::Lt, pointer, room, 1);
    let ahead = ir.binary_imm(Binary::Add, pointer, steps as u64, width);
    let wrapped = ir.binary_imm(Binary::Sub, pointer, room, width);
    ir.select(fits, ahead, wrapped)
}

/// The registers that are `pinned` keep places of their own.
pub(crate) fn make_rings(ir: &mut Ir, pinned: &[Value]) -> Vec<Fate> {
    let pinned = HashSet::<&Op>::from_iter(pinned.iter().map(|&value| &ir[value].op));
    // The lanes of a ring share its pointer, so they must step together.
    let stage = |id: RegisterId| {
        let register = ir[id];
        let update = register.update.filter(|_| !pinned.contains(&Op::Register(id)))?;
        let is_plain = update.async_reset == Value::ZERO && register.initial == Value::ZERO;
        (is_plain && ir[update.when.enable].lanes == 1).then_some(update)
    };
    let mut successors = vec![None; ir.registers.len()];
    let mut heads = Vec::new();
    for (index, register) in ir.registers.iter().enumerate() {
        let Some(update) = stage(RegisterId(index)) else { continue };
        match ir[update.next].op {
            Op::Register(before)
                if successors[before.0].is_none()
                    && ir[before].lanes == register.lanes
                    && stage(before).is_some_and(|own| own.when == update.when) =>
            {
                successors[before.0] = Some(index);
            }
            _ => heads.push((index, update)),
        }
    }

    let mut fates = vec![Fate::Kept; ir.registers.len()];
    let mut pointers: HashMap<(When, usize), RegisterId> = HashMap::new();
    for (head, Update { when, next: data, .. }) in heads {
        let line: Vec<usize> =
            std::iter::successors(Some(head), |&index| successors[index]).collect();
        let (Register { width, lanes, group, .. }, depth) = (ir.registers[head], line.len());
        if depth < SHORTEST[usize::from(lanes == 1)] {
            continue;
        }
        let pointer =
            *pointers.entry((when, depth)).or_insert_with(|| add_pointer(ir, when, depth));
        let write =
            WritePort { when, address: ir.load(pointer), data, mask: ir.constant(mask(width)) };
        let memory = MemoryId(ir.memories.len());
        ir.memories.push(Memory {
            width,
            lanes,
            depth,
            contents: [Vec::new()].into(),
            is_loaded: false,
            group,
            writes: vec![write],
        });
        for (position, index) in line.into_iter().enumerate() {
            fates[index] = Fate::Ring(Tap { memory, pointer, age: position + 1 });
        }
    }
    fates.resize(ir.registers.len(), Fate::Kept);
    fates
}

fn add_pointer(ir: &mut Ir, when: When, depth: usize) -> RegisterId {
    let width = width_of(depth as u64 - 1);
    let id = ir.add_register(Register {
        width,
        lanes: 1,
        initial: Value::ZERO,
        update: None,
        group: None,
    });
    let pointer = ir.load(id);
    let next = advance(ir, pointer, 1, depth);
    ir[id].update = Some(Update { when, next, async_reset: Value::ZERO });
    id
}
