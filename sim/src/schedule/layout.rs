//! Where values lie in the state, which is one block of bytes.
//!
//! A value is an array over its lanes, of the narrowest integer that holds it. Places are given out
//! as programs first touch them, so a tick walks through memory mostly in order.

use std::collections::HashMap;

use crate::ir::{ArrayId, CellId, Graph};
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

/// An array, as rows of lanes. Two more rows follow its words, so that no access needs a branch:
/// one stays zero for reads past the end, and one takes the writes that must do nothing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Table {
    pub first: Slot,
    pub depth: usize,
    /// Lanes in a row; 1 if all lanes share the array.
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
    cells: HashMap<CellId, Slot>,
    arrays: HashMap<ArrayId, Table>,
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

    pub fn cell(&mut self, graph: &Graph, id: CellId) -> Slot {
        if let Some(&slot) = self.cells.get(&id) {
            return slot;
        }
        let cell = graph.cells[id.0];
        let slot = self.allocate(cell.width, cell.lanes);
        for (lane, value) in graph.constants(cell.initial, cell.lanes).into_iter().enumerate() {
            self.preset(slot.lane(lane), value);
        }
        self.cells.insert(id, slot);
        slot
    }

    /// Puts `cells`, which have no places yet and start as zeros, side by side. Returns the first place.
    pub fn row(&mut self, cells: &[CellId], width: u32) -> Slot {
        let first = self.allocate_words(width, cells.len().max(1));
        self.cells.extend(cells.iter().enumerate().map(|(index, &cell)| (cell, first.lane(index))));
        first
    }

    pub fn array(&mut self, graph: &Graph, id: ArrayId) -> Table {
        if let Some(&table) = self.arrays.get(&id) {
            return table;
        }
        let array = &graph.arrays[id.0];
        let stride = padded(array.lanes);
        let table = Table {
            first: self.allocate_words(array.width, (array.depth + 2) * stride),
            depth: array.depth,
            stride,
        };
        for (lane, words) in array.contents.iter().cycle().take(array.lanes).enumerate() {
            words
                .iter()
                .enumerate()
                .for_each(|(row, &word)| self.preset(table.word(row, lane), word));
        }
        self.arrays.insert(id, table);
        table
    }
}

/// Bytes in the narrowest integer of at least `width` bits.
pub(crate) fn size_of_lane(width: u32) -> usize {
    width.div_ceil(8).next_power_of_two() as usize
}
