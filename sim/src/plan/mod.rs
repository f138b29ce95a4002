//! From a netlist to the programs that both engines run.
//!
//! 1. [`lanes`] puts instances into groups, each instance a lane.
//! 2. [`lower`] turns each group's definition into one [`graph`] of operations on 64-bit words.
//! 3. [`optimize`] removes state that is equal across lanes or registers, and makes ring buffers.
//! 4. [`schedule`] cuts the graph into loops, and [`layout`] gives their data a place.

mod checks;
mod combinational;
mod fold;
pub(crate) mod graph;
mod homes;
pub(crate) mod lanes;
pub(crate) mod layout;
mod limbs;
mod lower;
mod optimize;
pub(crate) mod program;
mod rings;
mod schedule;
mod sinks;
mod translate;

use cyclane_hdl::Netlist;
use cyclane_hdl::netlist::{Edge, NodeId};

use checks::CheckState;
use graph::{CellId, Graph, Value};
use lanes::{InstanceId, Placement};
use layout::{Layout, Slot, Table};
use lower::Directory;
use program::Program;

/// Everything about a design that does not change while it runs.
pub(crate) struct Plan {
    pub placement: Placement,
    pub graph: Graph,
    pub layout: Layout,
    directory: Directory,
    /// Computes the top's outputs.
    pub settle: Program,
    /// Samples and commits at the clock edges whose flags are set.
    pub tick: Program,
    /// Applies the asynchronous resets that are active.
    pub clear: Program,
    /// The limbs of the top's inputs.
    pub inputs: Vec<InputLimb>,
    /// Where `settle` leaves the limbs of the top's outputs.
    pub outputs: Vec<Slot>,
    /// The edges that something acts on, each with its flag, unless it is the only one.
    pub edges: Vec<(Edge, Option<Slot>)>,
    /// Where `clear` leaves the resets that it saw, one slot for each lane.
    pub resets: Vec<Slot>,
}

#[derive(Clone, Copy)]
pub(crate) struct InputLimb {
    pub slot: Slot,
    /// The bits that it has.
    pub mask: u64,
    /// Whether an asynchronous reset follows it.
    pub feeds_reset: bool,
}

/// Where a program leaves a value.
#[derive(Clone, Copy)]
pub(crate) struct Lanes {
    pub first: Slot,
    /// 1 if all lanes share it.
    pub count: usize,
}

impl Lanes {
    pub fn lane(self, lane: usize) -> Slot {
        self.first.lane(if self.count == 1 { 0 } else { lane })
    }
}

/// A memory of a group, by both indices.
pub(crate) type GroupMemory = (usize, usize);

impl Plan {
    /// A plan in which each lane of the memories `loaded` has words of its own.
    pub fn new(netlist: &Netlist, loaded: &[GroupMemory]) -> Self {
        let placement = Placement::new(netlist);
        let (mut graph, directory) = lower::lower(netlist, &placement);
        for array in loaded.iter().flat_map(|memory| &directory.memories[memory]) {
            graph.arrays[array.0].is_loaded = true;
        }
        let mut graph = optimize::optimize(graph);
        let mut layout = Layout::default();

        let sinks = sinks::at_edges(&mut graph);
        let (tick, _) = schedule::schedule(&graph, &mut layout, &sinks, &[]);
        let (sinks, resets) = sinks::at_resets(&mut graph);
        let (clear, slots) = schedule::schedule(&graph, &mut layout, &sinks, &resets);
        let is_in_cone = graph.cone(resets.iter().copied());
        let lanes = |(slot, &reset): (Slot, &Value)| {
            (0..graph[reset].lanes).map(move |lane| slot.lane(lane))
        };
        let resets = slots.into_iter().zip(&resets).flat_map(lanes).collect();

        let input = |&cell: &CellId| InputLimb {
            slot: layout.cell(&graph, cell),
            mask: graph::mask(graph.cells[cell.0].width),
            feeds_reset: is_in_cone.get(graph.load(cell).index()) == Some(&true),
        };
        let inputs = directory.inputs.iter().flatten().map(input).collect();
        let mut slot = |&cell: &CellId| layout.cell(&graph, cell);
        let edges = directory
            .edges
            .iter()
            .map(|(edge, flag)| (*edge, flag.as_ref().map(&mut slot)))
            .collect();

        let (settle, outputs) = Default::default();
        let mut plan = Self {
            placement,
            graph,
            layout,
            directory,
            settle,
            tick,
            clear,
            inputs,
            outputs,
            edges,
            resets,
        };
        let outputs: Vec<_> =
            netlist.top().outputs.iter().map(|port| (InstanceId::TOP, port.node)).collect();
        (plan.settle, plan.outputs) = plan.observe(&outputs);
        plan
    }

    /// A program that computes named nodes from the state, and where it leaves their limbs.
    pub fn observe(&mut self, signals: &[(InstanceId, NodeId)]) -> (Program, Vec<Slot>) {
        let (mut values, mut lanes) = (Vec::new(), Vec::new());
        for &(instance, node) in signals {
            let place = &self.placement[instance];
            values
                .extend(&self.graph.signals[self.directory.signals[&(place.group, node)].clone()]);
            lanes.resize(values.len(), place.lane);
        }
        let (program, places) = self.compute(&values);
        (program, places.into_iter().zip(lanes).map(|(place, lane)| place.lane(lane)).collect())
    }

    /// As [`observe`](Self::observe), for the alarms of the checks.
    pub fn observe_alarms(&mut self) -> (Program, Vec<Lanes>) {
        let alarms = self.graph.signals[self.directory.alarms.clone()].to_vec();
        self.compute(&alarms)
    }

    pub fn checks(&self) -> &[CheckState] {
        &self.directory.checks
    }

    /// As [`observe`](Self::observe), for each check's count and shown values.
    pub fn observe_checks(&mut self) -> (Program, Vec<Vec<Lanes>>) {
        let ranges: Vec<_> = self.checks().iter().map(|check| check.values.clone()).collect();
        let values = ranges.iter().flat_map(|range| &self.graph.signals[range.clone()]);
        let (program, places) = self.compute(&values.copied().collect::<Vec<_>>());
        let mut places = places.into_iter();
        (program, ranges.iter().map(|range| places.by_ref().take(range.len()).collect()).collect())
    }

    fn compute(&mut self, values: &[Value]) -> (Program, Vec<Lanes>) {
        let (program, slots) = schedule::schedule(&self.graph, &mut self.layout, &[], values);
        let place =
            |(first, &value): (Slot, &Value)| Lanes { first, count: self.graph[value].lanes };
        (program, slots.into_iter().zip(values).map(place).collect())
    }

    /// The limbs of a memory.
    pub fn tables(&mut self, memory: GroupMemory) -> Vec<Table> {
        let limbs = &self.directory.memories[&memory];
        limbs.iter().map(|&limb| self.layout.array(&self.graph, limb)).collect()
    }
}
