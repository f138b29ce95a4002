//! Recomputing signals from the state, so that the cycle loop need keep none of them.

use std::collections::HashMap;

use cyclane_hdl::Netlist;
use cyclane_hdl::netlist::NodeId;

use crate::lower::lanes::InstanceId;
use crate::plan::Plan;
use crate::runtime::machine::Machine;
use crate::schedule::layout::Slot;

/// Some signals, and how to recompute them from the state.
pub(crate) struct Observer {
    pub signals: Vec<(InstanceId, NodeId)>,
    /// The index into the plan's observers.
    program: usize,
    slots: Vec<Slot>,
    /// Whether some are outputs of the top, which the engine itself computes.
    needs_settling: bool,
    version: u64,
    limbs: Vec<u64>,
}

impl Observer {
    pub fn new(netlist: &Netlist, plan: &mut Plan, signals: Vec<(InstanceId, NodeId)>) -> Self {
        let (top, mut outputs, mut start) = (netlist.top(), HashMap::new(), 0);
        let is_in_top = signals.iter().any(|&(instance, _)| instance == InstanceId::TOP);
        for port in if is_in_top { &top.outputs[..] } else { &[] } {
            let end = start + top[port.node].shape.width.div_ceil(64);
            outputs.insert((InstanceId::TOP, port.node), start..end);
            start = end;
        }
        let inner: Vec<_> = signals.iter().copied().filter(|s| !outputs.contains_key(s)).collect();
        let (program, computed) = plan.observe(&inner);
        let (mut computed, mut slots) = (computed.into_iter(), Vec::new());
        for signal @ &(instance, node) in &signals {
            let shape = netlist.modules()[plan.placement[instance].module][node].shape;
            match outputs.get(signal) {
                Some(limbs) => {
                    slots.extend(limbs.clone().map(|limb| plan.outputs.first.lane(limb)))
                }
                None => slots.extend(computed.by_ref().take(shape.width.div_ceil(64))),
            }
        }
        let (needs_settling, limbs) = (inner.len() < signals.len(), vec![0; slots.len()]);
        Self { signals, program, slots, needs_settling, version: 0, limbs }
    }

    /// Another observer of the same signals.
    pub fn copy(&self, netlist: &Netlist, plan: &mut Plan) -> Self {
        Self::new(netlist, plan, self.signals.clone())
    }

    /// Follows the design to another plan.
    pub fn replan(&mut self, netlist: &Netlist, plan: &mut Plan) {
        *self = self.copy(netlist, plan);
    }

    /// The present limbs of the signals, one after the other.
    #[inline]
    pub fn read(&mut self, machine: &mut Machine) -> &[u64] {
        if self.version != machine.version {
            self.version = machine.version;
            if self.needs_settling {
                machine.settle();
            }
            machine.update(self.program);
            for (limb, &slot) in self.limbs.iter_mut().zip(&self.slots) {
                *limb = machine.state.get(slot);
            }
        }
        &self.limbs
    }
}
