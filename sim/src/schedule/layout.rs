//! Where values lie in the state, which is one block of bytes.
//!
//! A value is an array over its lanes, of the narrowest integer that holds it. Slots are given out
//! as kernels touch them, so a tick mostly walks memory in order.

use rustc_hash::FxHashMap;

use crate::ir::{Ir, MemoryId, Op, RegisterId, Value};
use crate::lower::lanes::{padded, size_of_lane};

/// The size of a cache line, and the alignment of the state.
pub(crate) const LINE: usize = 64;

/// The fewest bytes of a value with one lane. AMD's cores guess from its address which store a load
/// follows, and take neighbouring bytes for one another. Those wrong guesses would triple the time.
const SMALLEST_SCALAR: usize = 4;

/// Offsets from here on are not in the state, but in the *scratch* of native code: what that derives
/// from the state, and can derive again.
pub(crate) const SCRATCH: usize = 1 << (usize::BITS - 1);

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

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum StateId {
    Register(RegisterId),
    Memory(MemoryId),
}

impl StateId {
    /// The register that `value` is, or the memory of which it is a word.
    pub fn held_in(ir: &Ir, value: Value) -> Option<Self> {
        match ir[value].op {
            Op::Register(id) => Some(Self::Register(id)),
            Op::Read(id, _) => Some(Self::Memory(id)),
            _ => None,
        }
    }

    /// The state that `value` reads directly.
    pub fn read_by(ir: &Ir, value: Value) -> impl Iterator<Item = Self> {
        let registers = ir[value].op.operands().filter_map(|own| ir.as_register(own));
        let memory = if let Op::Read(memory, _) = ir[value].op { Some(memory) } else { None };
        registers.map(Self::Register).chain(memory.map(Self::Memory))
    }

    pub fn lanes(self, ir: &Ir) -> usize {
        match self {
            Self::Register(register) => ir[register].lanes,
            Self::Memory(memory) => ir[memory].lanes,
        }
    }
}

/// What kernels read and write as a whole: `words` neighbouring words from `slot` on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Variable {
    pub storage: Storage,
    pub slot: Slot,
    pub words: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Storage {
    /// Its readers see what it held before the run of their phase.
    State(StateId),
    /// One kernel writes it, for later kernels of its phase, for the phases that follow `Common`, or for the host.
    Temporary(Value),
    /// The same, between the parts of a kernel that has been [split](super::partition).
    Scratch,
    Constant,
}

impl Variable {
    /// The word of `lane`. A uniform value has one for all.
    pub fn lane(self, lane: usize) -> Slot {
        self.slot.lane(if self.words == 1 { 0 } else { lane })
    }
}

/// Variables, to be found by their slots.
pub(crate) struct Variables(Vec<Variable>);

impl Variables {
    pub fn new<'a>(variables: impl IntoIterator<Item = &'a Variable>) -> Self {
        let mut variables = Vec::from_iter(variables.into_iter().copied());
        variables.sort_unstable_by_key(|variable| variable.slot.offset);
        Self(variables)
    }

    pub fn holding(&self, slot: Slot) -> Option<Variable> {
        let before = &self.0[..self.0.partition_point(|own| own.slot.offset <= slot.offset)];
        before.last().copied().filter(|own| slot.offset < own.slot.lane(own.words).offset)
    }
}

/// A memory, as rows of lanes. Two more rows follow its words, so that no access needs a branch:
/// one stays zero for reads past the end, and one takes the writes that must do nothing.
#[derive(Clone, Copy)]
pub(crate) struct MemoryLayout {
    pub first: Slot,
    pub depth: usize,
    /// Lanes in a row; 1 if all lanes share the memory.
    pub stride: usize,
}

impl MemoryLayout {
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
    /// Initial values, which must be written before any kernel runs. All else starts as zero.
    pub presets: Vec<(Slot, u64)>,
    state: FxHashMap<StateId, Slot>,
}

impl Layout {
    /// An empty layout of the [`SCRATCH`].
    pub fn of_scratch() -> Self {
        Self { size: SCRATCH, ..Self::default() }
    }

    /// A new slot for a value of `width` bits.
    pub fn allocate(&mut self, width: u32, lanes: usize) -> Slot {
        self.allocate_words(width, padded(lanes))
    }

    /// It follows the last one, aligned to its own size or to a line.
    fn allocate_words(&mut self, width: u32, count: usize) -> Slot {
        let size = size_of_lane(width).max(if count == 1 { SMALLEST_SCALAR } else { 1 });
        let offset = self.size.next_multiple_of((size * count).next_power_of_two().min(LINE));
        self.size = offset + size * count;
        Slot { offset, size }
    }

    /// Lets the next slot begin a cache line. Threads that write to one line would slow each other.
    pub fn end_line(&mut self) {
        self.size = self.size.next_multiple_of(LINE);
    }

    pub fn preset(&mut self, slot: Slot, value: u64) {
        if value != 0 {
            self.presets.push((slot, value));
        }
    }

    /// Gives `state` its slot and its initial values, unless it has them.
    pub fn place(&mut self, ir: &Ir, state: StateId) -> Variable {
        let (width, rows) = match state {
            StateId::Register(id) => (ir[id].width, 1),
            StateId::Memory(id) => (ir[id].width, ir[id].depth + 2),
        };
        let words = rows * padded(state.lanes(ir));
        if !self.state.contains_key(&state) {
            let slot = self.allocate_words(width, words);
            self.state.insert(state, slot);
            match state {
                StateId::Register(id) => {
                    let initial = ir.constants(ir[id].initial, ir[id].lanes).into_iter();
                    initial.enumerate().for_each(|(lane, word)| self.preset(slot.lane(lane), word));
                }
                StateId::Memory(id) => {
                    let (memory, contents) = (self.memory(ir, id), ir[id].contents.iter().cycle());
                    for (lane, words) in contents.take(ir[id].lanes).enumerate() {
                        (0..words.len())
                            .for_each(|row| self.preset(memory.word(row, lane), words[row]));
                    }
                }
            }
        }
        Variable { storage: Storage::State(state), slot: self.state[&state], words }
    }

    /// The slot of a register that has been placed.
    pub fn register(&self, id: RegisterId) -> Slot {
        self.state[&StateId::Register(id)]
    }

    /// The rows of a memory that has been placed.
    pub fn memory(&self, ir: &Ir, id: MemoryId) -> MemoryLayout {
        let first = self.state[&StateId::Memory(id)];
        MemoryLayout { first, depth: ir[id].depth, stride: padded(ir[id].lanes) }
    }
}
