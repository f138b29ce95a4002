//! The offsets of a loop's data, which its code takes from a table.
//!
//! An edit to one module moves most of the state. With its offsets as data, the code of a loop stays the
//! same, and is found in the cache. Variables that lie close together share one entry, their *base*.

use indexmap::IndexSet;

use super::integer;
use crate::schedule::kernel::Kernel;
use crate::schedule::layout::{Slot, Variable};

/// Two variables share a base if the gap between them is at most this many times the smaller.
const WIDEST_GAP: usize = 16;

pub(super) struct Offsets {
    /// In rising order.
    sorted: Vec<usize>,
    /// In the order of their first use, which is that of the table.
    bases: IndexSet<usize>,
    /// What follows them there.
    pairs: Vec<[usize; 2]>,
}

impl Offsets {
    pub fn new(kernel: &Kernel) -> Self {
        let variables = || kernel.reads.iter().chain(&kernel.writes);
        let bytes = |own: &Variable| own.slot.offset..own.slot.lane(own.words).offset;
        let mut ranges = Vec::from_iter(variables().map(bytes));
        ranges.sort_by_key(|range| range.start);
        let groups = ranges.chunk_by(|a, b| b.start <= a.end + WIDEST_GAP * a.len().min(b.len()));
        let sorted = groups.map(|group| group[0].start).collect();
        let mut offsets = Self { sorted, bases: IndexSet::new(), pairs: Vec::new() };
        offsets.bases = variables().map(|own| offsets.base(own.slot)).collect();
        offsets
    }

    fn base(&self, slot: Slot) -> usize {
        self.sorted[self.sorted.partition_point(|&base| base <= slot.offset) - 1]
    }

    /// Statements that read the bases from `table`, and add them to the state `s`.
    pub fn declarations(&self) -> String {
        let declare = |index| format!("let b{index} = s.add(*table.add({index}));\n");
        (0..self.bases.len()).map(declare).collect()
    }

    /// The expression for `slot`, which is in one of the kernel's variables.
    pub fn pointer(&self, slot: Slot) -> String {
        let base = self.base(slot);
        let index = self.bases.get_index_of(&base).expect("the kernel declares what it touches");
        format!("(b{index}.add({}) as *mut {})", slot.offset - base, integer(slot.size))
    }

    /// Adds `pairs` to the table, and returns the expression for a slice of them.
    pub fn add(&mut self, pairs: &[[usize; 2]]) -> String {
        let (start, count) = (self.bases.len() + 2 * self.pairs.len(), pairs.len());
        self.pairs.extend(pairs);
        format!("core::slice::from_raw_parts(table.add({start}) as *const [usize; 2], {count})")
    }

    pub fn into_table(self) -> Vec<usize> {
        self.bases.into_iter().chain(self.pairs.into_flattened()).collect()
    }
}
