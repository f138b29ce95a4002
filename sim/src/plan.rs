//! From a netlist to the programs that both engines run.
//!
//! 1. [`lower::lanes`] puts instances into groups, each instance a lane.
//! 2. [`lower`] turns each group's definition into one [`Ir`] of operations on 64-bit words.
//! 3. [`opt`] removes state that is equal across lanes or registers, and makes ring buffers.
//! 4. [`schedule`] cuts the IR into kernels, and [`Layout`] gives their data a place.
//! 5. [`wake`] lets the kernels whose inputs stand still sleep.

use cyclane_hdl::Netlist;
use cyclane_hdl::netlist::{Edge, NodeId};
use indexmap::{IndexMap, IndexSet};

use crate::ir::{Ir, MemoryId, Op, RegisterId, Value};
use crate::lower::Symbols;
use crate::lower::checks::CheckState;
use crate::lower::lanes::{InstanceId, Placement};
use crate::passes::Passes;
use crate::schedule::layout::{Layout, Slot, Table};
use crate::schedule::program::Program;
use crate::schedule::regions::Regions;
use crate::schedule::sinks::{self, Sink};
use crate::schedule::translate::{Temporaries, translate};
use crate::schedule::wake::{self, Flags};
use crate::{ir, lower, opt, schedule};

/// Everything about a design that does not change while it runs.
pub(crate) struct Plan {
    pub placement: Placement,
    pub ir: Ir,
    pub layout: Layout,
    pub symbols: Symbols,
    /// Computes the top's outputs.
    pub settle: Program,
    /// Samples and commits at the clock edges whose flags are set.
    pub tick: Program,
    /// Applies the asynchronous resets that are active.
    pub clear: Program,
    /// The limbs of the top's inputs.
    pub inputs: Vec<InputLimb>,
    /// Where `settle` leaves the limbs of the top's outputs, each in 64 bits.
    pub outputs: Lanes,
    /// Words of the state, each with the bits of which one is set after an edge at which a check failed.
    pub alarms: Vec<(usize, u64)>,
    pub flags: Flags,
    /// The edges that something acts on, each with its flag, unless it is the only one.
    pub edges: Vec<(Edge, Option<Slot>)>,
    /// Where `clear` leaves the resets that it saw, one slot for each lane.
    pub resets: Vec<Slot>,
    /// Whether an asynchronous reset follows a word of a memory.
    pub resets_read_memory: bool,
    /// The programs that [`observe`](Self::observe) has planned, by the values that they compute.
    pub observers: IndexMap<Vec<Value>, (Program, Vec<Lanes>)>,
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
    /// A plan in which each lane of the memories `loaded` has words of its own. If it `sleeps`,
    /// it has more and smaller kernels, which only the compiled engine gains by.
    pub fn new(netlist: &Netlist, loaded: &[GroupMemory], sleeps: bool, passes: &Passes) -> Self {
        let (mut ir, placement, symbols) = lower::lower(netlist, loaded, passes);
        opt::optimize(&mut ir, passes);
        let mut layout = Layout::default();
        let alarms = place_alarms(&ir, &mut layout);
        let limbs =
            netlist.top().outputs.iter().map(|port| symbols.signals[&(0, port.node)].clone());
        let limbs = Vec::from_iter(limbs.flatten().map(|limb| ir.signals[limb]));
        let (outputs, copies): (Vec<_>, Vec<_>) =
            sinks::to_outputs(&mut ir, &limbs).into_iter().unzip();
        let outputs = Lanes { first: layout.row(&outputs, 64), count: outputs.len() };

        let (changes, (clears, resets)) = (sinks::at_edges(&mut ir), sinks::at_resets(&mut ir));
        let (regions, temporaries) = if sleeps {
            (Regions::new(&ir, &placement), Temporaries::Kept)
        } else {
            (Regions::default(), Temporaries::Recycled)
        };
        let mut program = |regions: &Regions, sinks: &[Sink], observed: &[Value]| {
            let drafts = schedule::schedule(&ir, regions, sinks, observed);
            translate(&ir, &mut layout, &drafts, observed, temporaries)
        };
        let (mut tick, _) = program(&regions, &changes, &[]);
        let (mut settle, _) = program(&regions, &copies, &[]);
        let (mut clear, slots) = program(&Regions::default(), &clears, &resets);
        let is_in_cone = ir.cone(resets.iter().copied());
        let resets_read_memory = (ir.values().zip(&is_in_cone))
            .any(|(value, &is_inside)| is_inside && matches!(ir[value].op, Op::Read(..)));
        let lanes =
            |(slot, &reset): (Slot, &Value)| (0..ir[reset].lanes).map(move |lane| slot.lane(lane));
        let resets = slots.into_iter().zip(&resets).flat_map(lanes).collect();

        let input = |&register: &RegisterId| InputLimb {
            slot: layout.register(&ir, register),
            mask: ir::mask(ir[register].width),
            feeds_reset: is_in_cone.get(ir.load(register).index()) == Some(&true),
        };
        let inputs: Vec<_> = symbols.inputs.iter().flatten().map(input).collect();
        let mut slot = |&register: &RegisterId| layout.register(&ir, register);
        let edges: Vec<_> = symbols
            .edges
            .iter()
            .map(|(edge, flag)| (*edge, flag.as_ref().map(&mut slot)))
            .collect();

        // The host may load a memory that only it reads, and a history must hold that too.
        for memory in (0..ir.memories.len()).map(MemoryId) {
            layout.memory(&ir, memory);
        }
        let mut flags = Flags { bytes: 0..0, of_inputs: vec![Vec::new(); inputs.len()] };
        if sleeps {
            let inputs = Vec::from_iter(inputs.iter().map(|input| input.slot));
            let edges = Vec::from_iter(edges.iter().filter_map(|&(_, flag)| flag));
            flags =
                wake::arrange([&mut tick, &mut settle, &mut clear], &inputs, &edges, &mut layout);
        }
        Self {
            placement,
            ir,
            layout,
            symbols,
            settle,
            tick,
            clear,
            inputs,
            outputs,
            alarms,
            flags,
            edges,
            resets,
            resets_read_memory,
            observers: IndexMap::new(),
        }
    }

    /// The index of a program that computes named nodes from the state, and where it leaves their
    /// limbs. It computes all lanes, so the same nodes of the other instances share it.
    pub fn observe(&mut self, signals: &[(InstanceId, NodeId)]) -> (usize, Vec<Slot>) {
        let (mut values, mut lanes) = (Vec::new(), Vec::new());
        for &(instance, node) in signals {
            let place = &self.placement[instance];
            values.extend(&self.ir.signals[self.symbols.signals[&(place.group, node)].clone()]);
            lanes.resize(values.len(), place.lane);
        }
        let program = self.observers.get_index_of(&values).unwrap_or_else(|| {
            let planned = self.compute(&values);
            self.observers.insert_full(values, planned).0
        });
        let (_, places) = &self.observers[program];
        (program, places.iter().zip(lanes).map(|(place, lane)| place.lane(lane)).collect())
    }

    pub fn checks(&self) -> &[CheckState] {
        &self.symbols.checks
    }

    /// A program that computes each check's count and shown values, and where it leaves them.
    pub fn observe_checks(&mut self) -> (Program, Vec<Vec<Lanes>>) {
        let ranges: Vec<_> = self.checks().iter().map(|check| check.values.clone()).collect();
        let values = ranges.iter().flat_map(|range| &self.ir.signals[range.clone()]);
        let (program, places) = self.compute(&values.copied().collect::<Vec<_>>());
        let mut places = places.into_iter();
        (program, ranges.iter().map(|range| places.by_ref().take(range.len()).collect()).collect())
    }

    fn compute(&mut self, values: &[Value]) -> (Program, Vec<Lanes>) {
        let drafts = schedule::schedule(&self.ir, &Regions::default(), &[], values);
        let (program, slots) =
            translate(&self.ir, &mut self.layout, &drafts, values, Temporaries::Recycled);
        let place = |(first, &value): (Slot, &Value)| Lanes { first, count: self.ir[value].lanes };
        (program, slots.into_iter().zip(values).map(place).collect())
    }

    /// The limbs of a memory.
    pub fn tables(&mut self, memory: GroupMemory) -> Vec<Table> {
        let limbs = &self.symbols.memories[&memory];
        limbs.iter().map(|&limb| self.layout.memory(&self.ir, limb)).collect()
    }
}

/// Puts the alarms with one lane side by side, and returns the words and bits of all.
fn place_alarms(ir: &Ir, layout: &mut Layout) -> Vec<(usize, u64)> {
    let alarms = ir.alarms.iter().filter_map(|&alarm| match ir[alarm].op {
        Op::Register(register) => Some(register),
        _ => None,
    });
    let (single, many): (Vec<_>, Vec<_>) = IndexSet::<RegisterId>::from_iter(alarms)
        .into_iter()
        .partition(|&register| ir[register].lanes == 1);
    let first = (layout.row(&single, 1), single.len());
    let others =
        many.into_iter().map(|register| (layout.register(ir, register), ir[register].lanes));
    let mut words: IndexMap<usize, [u8; 8]> = IndexMap::new();
    for byte in
        [first].into_iter().chain(others).flat_map(|(slot, count)| slot.offset..slot.offset + count)
    {
        words.entry(byte / 8).or_default()[byte % 8] = 1;
    }
    words.into_iter().map(|(word, bytes)| (word, u64::from_ne_bytes(bytes))).collect()
}
