//! Where each register of the netlist is kept.
//!
//! A pass only replaces a register by what equals it in every state that the design can reach: another
//! register, a word of a ring, or a constant. So such a state can be read from one plan of a netlist, and
//! written to any other.

use cyclane_hdl::netlist::NodeId;

use crate::backend::state::State;
use crate::ir::{Op, Value, mask};
use crate::lower::lanes::InstanceId;
use crate::plan::Plan;
use crate::schedule::layout::Slot;

/// One limb of a register, in one lane.
#[derive(Clone, Copy)]
pub(crate) struct Limb(Value, usize);

impl Plan {
    /// The limbs of a register, or of a memory's read port.
    pub fn register(&self, instance: InstanceId, node: NodeId) -> Vec<Limb> {
        let place = &self.placement[instance];
        let values = &self.ir.signals[self.symbols.signals[&(place.group, node)].clone()];
        values.iter().map(|&value| Limb(value, place.lane)).collect()
    }

    /// The count of hits of each check of `instance`.
    pub fn hits(&self, instance: InstanceId) -> Vec<Limb> {
        let (place, checks) = (&self.placement[instance], self.checks());
        let later = &checks[checks.partition_point(|check| check.group < place.group)..];
        let own = later.iter().take_while(|check| check.group == place.group);
        own.map(|check| Limb(self.ir.signals[check.values.start], place.lane)).collect()
    }

    pub fn read(&mut self, state: &mut State, limb @ Limb(value, lane): Limb) -> u64 {
        if let Some(slot) = self.home(state, limb) {
            return state.get(slot);
        }
        let node = self.ir[value].clone();
        let mut of = |value| self.read(state, Limb(value, lane));
        mask(node.width)
            & match node.op {
                Op::Constant(constant) => constant,
                Op::Gather(sources) => of(sources[lane].0),
                Op::Unary(op, a) => op.apply(of(a)),
                Op::Binary(op, a, b) => op.apply(of(a), of(b)),
                Op::Select(select, yes, no) => {
                    let chosen = if of(select) == 1 { yes } else { no };
                    of(chosen)
                }
                Op::Register(_) | Op::Read(..) => unreachable!("these have homes"),
            }
    }

    /// Sets `limb`, unless it is a constant.
    pub fn write(&mut self, state: &mut State, limb: Limb, value: u64) {
        if let Some(slot) = self.home(state, limb) {
            state.set(slot, value & mask(self.ir[limb.0].width));
        }
    }

    fn home(&mut self, state: &mut State, Limb(value, lane): Limb) -> Option<Slot> {
        let lane = if self.ir[value].lanes == 1 { 0 } else { lane };
        let slot = match self.ir[value].op {
            Op::Register(register) => self.layout.register(&self.ir, register).lane(lane),
            Op::Read(ring, row) => {
                let row = self.read(state, Limb(row, 0)) as usize;
                self.layout.memory(&self.ir, ring).word(row, lane)
            }
            _ => return None,
        };
        state.catch_up(&mut self.layout);
        Some(slot)
    }
}
