//! Reading and writing the netlist's registers and memories, wherever the passes have put them.
//!
//! A pass only replaces a register by what equals it in every state that the design can reach: another
//! register or a lane of one, a word of a memory, or a constant. So such a state can be read from one plan of a
//! netlist, and written to any other.

use crate::backend::state::State;
use crate::ir::{Op, Unary, Value, mask};
use crate::lower::lanes::InstanceId;
use crate::plan::Plan;
use crate::schedule::layout::{MemoryLayout, Slot};

/// One limb of a register, and a lane of that.
pub(crate) type Limb = (Value, usize);

/// The memory of one instance.
pub(crate) struct MemoryView {
    /// Each limb, with the bits that it has.
    limbs: Vec<(MemoryLayout, u64)>,
    lane: usize,
}

impl MemoryView {
    /// The slot of each limb of a word, with the bits that it has.
    pub fn word(&self, address: usize) -> impl Iterator<Item = (Slot, u64)> {
        self.limbs.iter().map(move |&(limb, bits)| (limb.word(address, self.lane), bits))
    }
}

impl Plan {
    pub fn memory(&self, instance: InstanceId, index: usize) -> MemoryView {
        let place = &self.placement[instance];
        let limbs = self.symbols.memories[&(place.group, index)].iter();
        let limbs = limbs.map(|&id| (self.layout.memory(&self.ir, id), mask(self.ir[id].width)));
        MemoryView { limbs: limbs.collect(), lane: place.lane }
    }

    /// The count of hits of each check of `instance`.
    pub fn hits(&self, instance: InstanceId) -> impl Iterator<Item = Limb> {
        let (place, checks) = (&self.placement[instance], &self.symbols.checks);
        let later = &checks[checks.partition_point(|check| check.group < place.group)..];
        let own = later.iter().take_while(|check| check.group == place.group);
        own.map(|check| (self.ir.signals[check.values.start], place.lane))
    }

    pub fn read(&self, state: &State, limb @ (value, lane): Limb) -> u64 {
        let of = |value| self.read(state, (value, lane));
        let word = match self.ir[value].op {
            Op::Register(_) | Op::Read(..) => self.slot(state, limb).map_or(0, |at| state.get(at)),
            Op::Constant(constant) => constant,
            Op::Gather(ref sources) => self.read(state, sources[lane % sources.len()]),
            Op::Unary(op, a) => op.apply(of(a)),
            Op::Binary(op, a, b) => op.apply(of(a), of(b)),
            Op::Select(select, yes, no) => of(if of(select) == 1 { yes } else { no }),
        };
        word & mask(self.ir[value].width)
    }

    /// Sets `limb`, unless it is a constant.
    pub fn write(&self, state: &mut State, limb: Limb, value: u64) {
        if let Some(slot) = self.slot(state, limb) {
            state.set(slot, value & mask(self.ir[limb.0].width));
        }
    }

    fn slot(&self, state: &State, (value, lane): Limb) -> Option<Slot> {
        let lane = if self.ir[value].lanes == 1 { 0 } else { lane };
        match self.ir[value].op {
            Op::Register(register) => Some(self.layout.register(register).lane(lane)),
            Op::Read(ring, row) => {
                let row = self.read(state, (row, 0)) as usize;
                Some(self.layout.memory(&self.ir, ring).word(row, lane))
            }
            // A lane of a pack, which may be wider than it needs.
            Op::Gather(ref sources) => self.slot(state, sources[lane]),
            Op::Unary(Unary::Copy, wider) => self.slot(state, (wider, lane)),
            _ => None,
        }
    }
}
