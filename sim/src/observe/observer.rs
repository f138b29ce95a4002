//! Recomputing signals from the state, so that the cycle loop need keep none of them.

use std::collections::HashMap;

use cyclane_hdl::netlist::NodeId;

use crate::lower::lanes::InstanceId;
use crate::plan::Plan;
use crate::runtime::machine::Machine;
use crate::schedule::layout::Slot;

/// Some signals, and how to recompute them from the state.
pub(crate) struct Observer {
    pub signals: Vec<(InstanceId, NodeId)>,
    /// The index into the plan's observers.
    index: usize,
    slots: Vec<Slot>,
    /// Whether some are outputs of the top, which the back end itself computes.
    needs_settling: bool,
    version: u64,
    limbs: Vec<u64>,
}

impl Observer {
    pub fn new(plan: &mut Plan, signals: Vec<(InstanceId, NodeId)>) -> Self {
        let (top, mut outputs, mut start) =
            (plan.netlist.top(), HashMap::new(), plan.host.outputs.start);
        let is_in_top = signals.iter().any(|&(instance, _)| instance == InstanceId::TOP);
        for port in if is_in_top { &top.outputs[..] } else { &[] } {
            outputs.insert((InstanceId::TOP, port.node), Slot { offset: 8 * start, size: 8 });
            start += top[port.node].shape.width.div_ceil(64);
        }
        let inner = signals.iter().filter(|signal| !outputs.contains_key(signal));
        let values = inner.flat_map(|&(instance, node)| plan.limbs(instance, node));
        let index = plan.observe(values.map(|(value, _)| value).collect());
        let (mut computed, mut slots) = (plan.observers[index].1.iter(), Vec::new());
        for signal @ &(instance, node) in &signals {
            let limbs = plan.limbs(instance, node);
            match outputs.get(signal) {
                Some(first) => slots.extend((0..limbs.count()).map(|limb| first.lane(limb))),
                None => {
                    slots.extend(limbs.zip(&mut computed).map(|((_, lane), own)| own.lane(lane)))
                }
            }
        }
        let needs_settling = signals.iter().any(|signal| outputs.contains_key(signal));
        Self { signals, index, limbs: vec![0; slots.len()], slots, needs_settling, version: 0 }
    }

    /// The present limbs of the signals, one after the other.
    #[inline]
    pub fn read(&mut self, machine: &mut Machine) -> &[u64] {
        if self.version != machine.version {
            self.version = machine.version;
            if self.needs_settling {
                machine.settle();
            }
            machine.update(self.index);
            for (limb, &slot) in self.limbs.iter_mut().zip(&self.slots) {
                *limb = machine.state.get(slot);
            }
        }
        &self.limbs
    }
}
