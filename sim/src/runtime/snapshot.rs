//! The state of a running design by path, independent of any plan's layout.

mod compare;

use std::collections::BTreeMap;

use cyclane_hdl::netlist::{Module, NodeId};

use crate::Error;
use crate::backend::state::State;
use crate::lower::lanes::InstanceId;
use crate::plan::{GroupMemory, Plan};
use crate::runtime::clock::Clocks;
use crate::runtime::machine::{Event, Machine};
use crate::runtime::{fingerprint, paths};

/// All that a [`Simulator`](crate::Simulator) holds at one moment: its time, clocks, inputs, registers and memories.
///
/// It can be [restored](crate::Simulator::restore) on either engine and on any machine, and `serde` stores it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Snapshot {
    design: String,
    fingerprint: String,
    pub(crate) clocks: Clocks,
    /// The limbs of each input of the top.
    inputs: BTreeMap<String, Vec<u64>>,
    instances: BTreeMap<String, Contents>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Contents {
    registers: BTreeMap<String, Vec<u64>>,
    memories: BTreeMap<String, Words>,
    /// For each check.
    hits: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Words {
    /// Each word in whole bytes, the least significant first, without the zeros at the end.
    #[cfg_attr(feature = "serde", serde(with = "serde_bytes"))]
    bytes: Vec<u8>,
    /// Whether the host has written some.
    is_loaded: bool,
}

impl Snapshot {
    /// The cycle of the main clock in which it was taken.
    pub fn cycles(&self) -> u64 {
        self.clocks.cycles
    }

    /// The name of the top module.
    pub fn design(&self) -> &str {
        &self.design
    }
}

impl Machine {
    pub fn snapshot(&mut self) -> Snapshot {
        self.update_followers(false);
        let top = self.plan.netlist.top();
        let limbs = top.limb_ranges(&top.inputs).into_iter().map(|own| self.inputs[own].to_vec());
        let all = self.plan.placement.instances().map(|id| (id, self.contents(id)));
        let stateful = all.filter(|(_, contents)| *contents != Contents::default());
        Snapshot {
            design: top.name.clone(),
            fingerprint: fingerprint::of(&self.plan.netlist),
            clocks: self.clocks.clone(),
            inputs: top.inputs.iter().map(|port| port.name.clone()).zip(limbs).collect(),
            instances: stateful.map(|(id, own)| (paths::of(&self.plan, id), own)).collect(),
        }
    }

    pub fn check_design(&self, snapshot: &Snapshot) -> Result<(), Error> {
        let has_clocks = snapshot.clocks.are_like(&self.clocks);
        if has_clocks && snapshot.fingerprint == fingerprint::of(&self.plan.netlist) {
            return Ok(());
        }
        let (saved, running) = (snapshot.design.clone(), self.plan.netlist.top().name.clone());
        Err(Error::OtherDesign { saved, running })
    }

    /// The memories that the host had written when `snapshot` was taken.
    pub fn loaded_in(&self, snapshot: &Snapshot) -> Vec<GroupMemory> {
        let mut loaded = Vec::new();
        for (instance, saved) in saved_instances(&self.plan, snapshot) {
            for (index, memory) in self.plan.module(instance).memories.iter().enumerate() {
                if saved.memories.get(&memory.name).is_some_and(|words| words.is_loaded) {
                    loaded.push((self.plan.placement[instance].group, index));
                }
            }
        }
        loaded
    }

    /// Takes over a snapshot of this design, under a plan that can hold it.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        let ports = self.plan.netlist.top().inputs.iter();
        let saved =
            Vec::from_iter(ports.filter_map(|port| snapshot.inputs.get(&port.name)).flatten());
        for (limb, value) in (0..self.inputs.len()).zip(saved) {
            self.apply(&Event::Input(limb as u32, value & self.plan.host.inputs[limb].mask));
        }
        for (instance, contents) in saved_instances(&self.plan, snapshot) {
            contents.write(&self.plan, &mut self.state, instance);
        }
        self.clocks = snapshot.clocks.clone();
        self.set_levels();
        self.wake_all();
        self.update_followers(false);
    }

    fn contents(&self, instance: InstanceId) -> Contents {
        let Self { plan, state, .. } = self;
        let (module, read) = (plan.module(instance), |limb| plan.read(state, limb));
        let mut contents =
            Contents { hits: plan.hits(instance).map(read).collect(), ..Contents::default() };
        for (name, node) in registers(module) {
            contents
                .registers
                .insert(name.clone(), plan.stored_limbs(instance, node).map(read).collect());
        }
        for (index, memory) in module.memories.iter().enumerate() {
            let (view, size) = (plan.memory(instance, index), memory.width.div_ceil(8));
            let mut bytes = vec![0; size * memory.depth];
            for (address, word) in bytes.chunks_mut(size).enumerate() {
                for ((slot, _), part) in view.word(address).zip(word.chunks_mut(8)) {
                    part.copy_from_slice(&state.get(slot).to_le_bytes()[..part.len()]);
                }
            }
            bytes.truncate(bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
            bytes.shrink_to_fit();
            let is_loaded = self.loaded.contains(&(plan.placement[instance].group, index));
            contents.memories.insert(memory.name.clone(), Words { bytes, is_loaded });
        }
        contents
    }
}

impl Contents {
    fn write(&self, plan: &Plan, state: &mut State, instance: InstanceId) {
        let mut limbs = Vec::from_iter(plan.hits(instance).zip(&self.hits));
        for (name, node) in registers(plan.module(instance)) {
            limbs.extend(
                plan.stored_limbs(instance, node)
                    .zip(self.registers.get(name).into_iter().flatten()),
            );
        }
        limbs.into_iter().for_each(|(limb, &value)| plan.write(state, limb, value));
        for (index, memory) in plan.module(instance).memories.iter().enumerate() {
            let saved = self.memories.get(&memory.name).map_or(&[][..], |words| &words.bytes);
            let (view, mut words) =
                (plan.memory(instance, index), saved.chunks(memory.width.div_ceil(8)));
            for address in 0..memory.depth {
                let mut parts = words.next().unwrap_or_default().chunks(8);
                for (slot, bits) in view.word(address) {
                    let bytes = parts.next().unwrap_or_default().iter();
                    state.set(
                        slot,
                        bytes.rfold(0, |limb, &byte| limb << 8 | u64::from(byte)) & bits,
                    );
                }
            }
        }
    }
}

fn saved_instances<'a>(plan: &Plan, snapshot: &'a Snapshot) -> Vec<(InstanceId, &'a Contents)> {
    let saved = |id| Some((id, snapshot.instances.get(&paths::of(plan, id))?));
    plan.placement.instances().filter_map(saved).collect()
}

/// A module's registers, its latches and the read ports of its memories, which all have names.
fn registers(module: &Module) -> impl Iterator<Item = (&String, NodeId)> {
    let state = module.node_ids().filter(|&id| module.is_state(id));
    state.map(|id| (module[id].name.as_ref().expect("state has a name"), id))
}
