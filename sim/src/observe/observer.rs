//! Recomputing signals from the state, so that the cycle loop need keep none of them.

use std::collections::HashMap;

use cyclane_hdl::netlist::NodeId;
use indexmap::IndexSet;

use crate::lower::lanes::InstanceId;
use crate::plan::Plan;
use crate::runtime::machine::Machine;
use crate::runtime::paths::{Holder, Tap};
use crate::schedule::layout::Slot;

/// Some signals, and how to recompute them from the state.
pub(crate) struct Observer {
    pub taps: Vec<Tap>,
    /// The index into the plan's observers.
    index: usize,
    /// For each limb, the slot that has its first bit.
    slots: Vec<Slot>,
    /// The limbs that are only a part of their slots.
    cuts: Vec<Cut>,
    /// Whether some are outputs of the top, which the back end itself computes.
    needs_settling: bool,
    version: u64,
    limbs: Vec<u64>,
}

/// A limb whose bits start at `shift` in its slot, and may go on in the `next`.
struct Cut {
    limb: usize,
    shift: usize,
    next: Option<Slot>,
    mask: u64,
}

impl Observer {
    pub fn new(plan: &mut Plan, taps: Vec<Tap>) -> Self {
        let signals: IndexSet<_> = taps.iter().filter_map(Tap::node).collect();
        let (top, mut outputs, mut start) =
            (plan.netlist.top(), HashMap::new(), plan.host.outputs.start);
        let is_in_top = signals.iter().any(|&(instance, _)| instance == InstanceId::TOP);
        for port in if is_in_top { &top.outputs[..] } else { &[] } {
            outputs.insert((InstanceId::TOP, port.node), Slot { offset: 8 * start, size: 8 });
            start += top[port.node].shape.width.div_ceil(64);
        }
        let inner = signals.iter().filter(|signal| !outputs.contains_key(*signal));
        let values = inner.flat_map(|&(instance, node)| plan.limbs(instance, node));
        let index = plan.observe(values.map(|(value, _)| value).collect());
        let (mut computed, mut of_nodes) = (plan.observers[index].1.iter(), HashMap::new());
        for &signal @ (instance, node) in &signals {
            let limbs = plan.limbs(instance, node);
            let slots: Vec<Slot> = match outputs.get(&signal) {
                Some(first) => (0..limbs.count()).map(|limb| first.lane(limb)).collect(),
                None => limbs.zip(&mut computed).map(|((_, lane), own)| own.lane(lane)).collect(),
            };
            of_nodes.insert(signal, slots);
        }
        let needs_settling = signals.iter().any(|signal| outputs.contains_key(signal));

        let (mut slots, mut cuts) = (Vec::new(), Vec::new());
        for &Tap { instance, holder, low, width } in &taps {
            let (module, mut word) = (plan.module(instance), Vec::new());
            let (own, whole) = match holder {
                Holder::Node(node) => (&of_nodes[&(instance, node)], module[node].shape.width),
                Holder::Memory(index) => {
                    let (view, whole) =
                        (plan.memory(instance, index), module.memories[index].width);
                    word.extend(view.word(low / whole).map(|(slot, _)| slot));
                    (&word, whole)
                }
            };
            let (low, end) = (low % whole, low % whole + width);
            for first in (low..end).step_by(64) {
                if width < whole {
                    let (shift, count) = (first % 64, (end - first).min(64));
                    let next = (shift + count > 64).then(|| own[first / 64 + 1]);
                    cuts.push(Cut {
                        limb: slots.len(),
                        shift,
                        next,
                        mask: u64::MAX >> (64 - count),
                    });
                }
                slots.push(own[first / 64]);
            }
        }
        Self { taps, index, limbs: vec![0; slots.len()], slots, cuts, needs_settling, version: 0 }
    }

    /// The nodes that it reads.
    pub fn nodes(&self) -> impl Iterator<Item = (InstanceId, NodeId)> {
        self.taps.iter().filter_map(Tap::node)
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
            for &Cut { limb, shift, next, mask } in &self.cuts {
                let above = next.map_or(0, |slot| machine.state.get(slot) << (64 - shift));
                self.limbs[limb] = (self.limbs[limb] >> shift | above) & mask;
            }
        }
        &self.limbs
    }
}
