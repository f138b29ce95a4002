//! The state of a running design by path, which owes nothing to an engine's layout.

mod likeness;

use std::collections::BTreeMap;

use cyclane_hdl::netlist::{Module, NodeId, Op};

use crate::ir::mask;
use crate::lower::lanes::InstanceId;
use crate::observe::paths;
use crate::plan::GroupMemory;
use crate::runtime::clock::Clocks;
use crate::runtime::fingerprint;
use crate::runtime::history::History;
use crate::runtime::machine::{Event, Machine};
use crate::{Error, Simulator};

/// All that a [`Simulator`] holds at one moment: its time, clocks, inputs, registers and memories.
///
/// It can be [restored](Simulator::restore) on either engine and on any machine, and `serde` stores it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Snapshot {
    design: String,
    fingerprint: String,
    clocks: Clocks,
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

impl Simulator {
    /// The present state. [Deferred](Self::defer) writes are no part of it.
    pub fn snapshot(&mut self) -> Snapshot {
        let (top, mut limbs) = (self.netlist.top(), self.machine.inputs.iter().copied());
        let inputs = (top.inputs.iter().zip(&self.inputs.shapes))
            .map(|(port, shape)| {
                (port.name.clone(), limbs.by_ref().take(shape.width.div_ceil(64)).collect())
            })
            .collect();
        let mut instances = BTreeMap::new();
        for instance in self.machine.plan.placement.instances() {
            let contents = self.contents(instance);
            if contents != Contents::default() {
                instances.insert(self.path_of(instance), contents);
            }
        }
        Snapshot {
            design: self.netlist.top().name.clone(),
            fingerprint: fingerprint::of(&self.netlist),
            clocks: self.machine.clocks.clone(),
            inputs,
            instances,
        }
    }

    /// Whether `snapshot` is of this design: of the same logic, with the same names for its state.
    pub fn check_design(&self, snapshot: &Snapshot) -> Result<(), Error> {
        let has_clocks = snapshot.clocks.oscillators.len() == self.machine.clocks.oscillators.len();
        if has_clocks && snapshot.fingerprint == fingerprint::of(&self.netlist) {
            return Ok(());
        }
        let (saved, running) = (snapshot.design.clone(), self.netlist.top().name.clone());
        Err(Error::OtherDesign { saved, running })
    }

    /// Goes on from `snapshot`. What was [remembered](Self::remember) ends here, and so does a trace
    /// if this goes back in time.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        self.check_design(snapshot)?;
        if snapshot.clocks.time < self.time() {
            self.end_trace()?;
        }
        let mut loaded = Vec::new();
        for instance in self.machine.plan.placement.instances() {
            let (place, saved) =
                (&self.machine.plan.placement[instance], self.saved(snapshot, instance));
            let memories = self.netlist.modules()[place.module].memories.iter().enumerate();
            let is_loaded =
                |name| saved.and_then(|own| own.memories.get(name)).is_some_and(|w| w.is_loaded);
            let own = memories.filter(|(_, memory)| is_loaded(&memory.name));
            loaded.extend(own.map(|(index, _)| (place.group, index)));
        }
        self.prepare_to_load(&loaded)?;
        self.write(snapshot);
        Ok(())
    }

    /// Makes sure that each lane has its own copy of `memories`, under another plan if need be.
    pub(crate) fn prepare_to_load(&mut self, memories: &[GroupMemory]) -> Result<(), Error> {
        let plan = &mut self.machine.plan;
        let is_shared = memories.iter().any(|&memory| {
            plan.placement.groups[memory.0].lanes.len() > 1
                && plan.tables(memory).iter().any(|table| table.stride == 1)
        });
        let mut loaded = [&self.loaded[..], memories].concat();
        loaded.sort_unstable();
        loaded.dedup();
        if is_shared {
            let (snapshot, version) = (self.snapshot(), self.machine.version);
            self.machine = Machine::new(&self.netlist, &self.options, &loaded)?;
            self.machine.version += version;
            let probes = self.probes.values_mut().map(|probe| &mut probe.observer);
            let traced = self.tracer.iter_mut().flat_map(|tracer| tracer.observers());
            for observer in probes.chain(&mut self.watches).chain(traced) {
                observer.replan(&self.netlist, &mut self.machine.plan);
            }
            if let Some(monitor) = &mut self.monitor {
                monitor.replan(&mut self.machine.plan);
            }
            self.write(&snapshot);
        }
        self.loaded = loaded;
        Ok(())
    }

    fn path_of(&self, instance: InstanceId) -> String {
        paths::of(&self.netlist, &self.machine.plan.placement, instance)
    }

    fn saved<'a>(&self, snapshot: &'a Snapshot, instance: InstanceId) -> Option<&'a Contents> {
        snapshot.instances.get(&self.path_of(instance))
    }

    fn contents(&mut self, instance: InstanceId) -> Contents {
        let Machine { plan, state, .. } = &mut self.machine;
        let place = &plan.placement[instance];
        let (module, group, lane) =
            (&self.netlist.modules()[place.module], place.group, place.lane);
        let mut contents = Contents::default();
        for (name, node) in registers(module) {
            let limbs = plan.register(instance, node).into_iter();
            contents
                .registers
                .insert(name.clone(), limbs.map(|limb| plan.read(state, limb)).collect());
        }
        contents.hits =
            plan.hits(instance).into_iter().map(|limb| plan.read(state, limb)).collect();
        for (index, memory) in module.memories.iter().enumerate() {
            let (tables, size) = (plan.tables((group, index)), memory.width.div_ceil(8));
            state.catch_up(&mut plan.layout);
            let mut bytes = vec![0; size * memory.depth];
            for (row, word) in bytes.chunks_mut(size).enumerate() {
                for (table, part) in tables.iter().zip(word.chunks_mut(8)) {
                    part.copy_from_slice(
                        &state.get(table.word(row, lane)).to_le_bytes()[..part.len()],
                    );
                }
            }
            bytes.truncate(bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
            bytes.shrink_to_fit();
            let is_loaded = self.loaded.contains(&(group, index));
            contents.memories.insert(memory.name.clone(), Words { bytes, is_loaded });
        }
        contents
    }

    /// Takes over a snapshot of this design, under a plan that can hold it.
    fn write(&mut self, snapshot: &Snapshot) {
        let saved =
            self.netlist.top().inputs.iter().filter_map(|port| snapshot.inputs.get(&port.name));
        for (limb, &value) in (0..self.machine.inputs.len() as u32).zip(saved.flatten()) {
            let value = value & self.machine.plan.inputs[limb as usize].mask;
            self.machine.apply(&Event::Input(limb, value));
        }
        for instance in self.machine.plan.placement.instances() {
            if let Some(contents) = self.saved(snapshot, instance) {
                self.write_contents(instance, contents);
            }
        }
        self.machine.clocks = snapshot.clocks.clone();
        self.machine.wake();
        if let Some(monitor) = &mut self.monitor {
            monitor.forget_hits(&mut self.machine);
        }
        if let Some(history) = &mut self.history {
            **history = History::new(&mut self.machine, history.cycles);
        }
    }

    fn write_contents(&mut self, instance: InstanceId, contents: &Contents) {
        let Machine { plan, state, .. } = &mut self.machine;
        let place = &plan.placement[instance];
        let (module, group, lane) =
            (&self.netlist.modules()[place.module], place.group, place.lane);
        let mut limbs = Vec::from_iter(plan.hits(instance).into_iter().zip(&contents.hits));
        for (name, node) in registers(module) {
            let saved = contents.registers.get(name).into_iter().flatten();
            limbs.extend(plan.register(instance, node).into_iter().zip(saved));
        }
        for (limb, &value) in limbs {
            plan.write(state, limb, value);
        }
        for (index, memory) in module.memories.iter().enumerate() {
            let (tables, size) = (plan.tables((group, index)), memory.width.div_ceil(8));
            state.catch_up(&mut plan.layout);
            let saved = contents.memories.get(&memory.name).map_or(&[][..], |words| &words.bytes);
            let mut words = saved.chunks(size);
            for row in 0..memory.depth {
                let mut parts = words.next().unwrap_or_default().chunks(8);
                for (index, table) in tables.iter().enumerate() {
                    let bytes = parts.next().unwrap_or_default().iter();
                    let limb = bytes.rfold(0, |limb, &byte| limb << 8 | u64::from(byte));
                    let width = (memory.width - 64 * index).min(64) as u32;
                    state.set(table.word(row, lane), limb & mask(width));
                }
            }
        }
    }
}

/// A module's registers and the read ports of its memories, which all have names.
fn registers(module: &Module) -> impl Iterator<Item = (&String, NodeId)> {
    let nodes = module.nodes.iter().enumerate();
    nodes
        .filter(|(_, node)| matches!(node.op, Op::Register(_) | Op::PortData { .. }))
        .map(|(index, node)| (node.name.as_ref().expect("state has a name"), NodeId::new(index)))
}
