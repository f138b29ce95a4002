//! Where values lie in the state, which is one block of bytes.
//!
//! A value is an array over its lanes, of the narrowest integer that holds it. Places are given out
//! as programs first touch them, so a tick walks through memory mostly in order.

use std::collections::HashMap;

use crate::ir::{Ir, MemoryId, RegisterId};
use crate::lower::lanes::padded;

/// The size of a cache line, and the alignment of the state.
pub(crate) const LINE: usize = 64;

/// The first lane of a value. The others follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slot {
    pub offset: usize,
    /// Bytes in a lane: 1, 2, 4 or 8.
    pub size: usize,
}

impl Slot {
    pub fn lane(self, lane: usize) -> Self {
        Self { offset: self.offset + lane * self.size, ..self }
    }
}

/// A memory, as rows of lanes. Two more rows follow its words, so that no access needs a branch:
/// one stays zero for reads past the end, and one takes the writes that must do nothing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Table {
    pub first: Slot,
    pub depth: usize,
    /// Lanes in a row; 1 if all lanes share the memory.
    pub stride: usize,
}

impl Table {
    pub fn word(self, row: usize, lane: usize) -> Slot {
        self.first.lane(row * self.stride + if self.stride == 1 { 0 } else { lane })
    }

    pub fn zero_row(self) -> usize {
        self.depth
    }

    pub fn spare_row(self) -> usize {
        self.depth + 1
    }
}

#[derive(Default)]
pub(crate) struct Layout {
    /// Bytes given out so far.
    pub size: usize,
    /// What must be written before any program runs. All else starts as zero.
    pub presets: Vec<(Slot, u64)>,
    registers: HashMap<RegisterId, Slot>,
    memories: HashMap<MemoryId, Table>,
    /// For each size of small value, the next free place in the line that is being filled with them.
    open_lines: HashMap<usize, usize>,
}

impl Layout {
    /// A new place for a value of `width` bits.
    pub fn allocate(&mut self, width: u32, lanes: usize) -> Slot {
        self.allocate_words(width, padded(lanes))
    }

    fn allocate_words(&mut self, width: u32, count: usize) -> Slot {
        let size = size_of_lane(width);
        let bytes = size * count;
        let mut append = |bytes: usize| {
            let offset = self.size;
            self.size += bytes.next_multiple_of(LINE);
            offset
        };
        if bytes >= LINE {
            return Slot { offset: append(bytes), size };
        }
        let bytes = bytes.next_power_of_two();
        let next = self.open_lines.entry(bytes).or_default();
        let offset = if next.is_multiple_of(LINE) { append(LINE) } else { *next };
        *next = offset + bytes;
        Slot { offset, size }
    }

    /// Makes all later places lie past the present [`size`](Self::size), and returns that.
    pub fn seal(&mut self) -> usize {
        self.open_lines.clear();
        self.size
    }

    pub fn preset(&mut self, slot: Slot, value: u64) {
        if value != 0 {
            self.presets.push((slot, value));
        }
    }

    pub fn register(&mut self, ir: &Ir, id: RegisterId) -> Slot {
        if let Some(&slot) = self.registers.get(&id) {
            return slot;
        }
        let register = ir[id];
        let slot = self.allocate(register.width, register.lanes);
        for (lane, value) in ir.constants(register.initial, register.lanes).into_iter().enumerate()
        {
            self.preset(slot.lane(lane), value);
        }
        self.registers.insert(id, slot);
        slot
    }

    /// Puts `registers`, which have no places yet and start as zeros, side by side. Returns the first place.
    pub fn row(&mut self, registers: &[RegisterId], width: u32) -> Slot {
        let first = self.allocate_words(width, registers.len().max(1));
        self.registers.extend(
            registers.iter().enumerate().map(|(index, &register)| (register, first.lane(index))),
        );
        first
    }

    pub fn memory(&mut self, ir: &Ir, id: MemoryId) -> Table {
        if let Some(&table) = self.memories.get(&id) {
            return table;
        }
        let memory = &ir[id];
        let stride = padded(memory.lanes);
        let table = Table {
            first: self.allocate_words(memory.width, (memory.depth + 2) * stride),
            depth: memory.depth,
            stride,
        };
        for (lane, words) in memory.contents.iter().cycle().take(memory.lanes).enumerate() {
            words
                .iter()
                .enumerate()
                .for_each(|(row, &word)| self.preset(table.word(row, lane), word));
        }
        self.memories.insert(id, table);
        table
    }
}

/// Bytes in the narrowest integer of at least `width` bits.
pub(crate) fn size_of_lane(width: u32) -> usize {
    width.div_ceil(8).next_power_of_two() as usize
}
