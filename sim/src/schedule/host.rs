//! The slots that the host reads and writes between runs.

use std::ops::Range;

use cyclane_hdl::netlist::Edge;
use indexmap::IndexSet;

use crate::ir::{Ir, MemoryId, Op, RegisterId, Value, mask};
use crate::lower::Symbols;
use crate::schedule::commits::Commits;
use crate::schedule::layout::{Layout, Slot, StateId, Variable};

#[derive(Default)]
pub(crate) struct HostSlots {
    /// The limbs of the top's inputs.
    pub inputs: Vec<InputLimb>,
    /// The levels of the top's clocks, if any clock is used as a value.
    pub levels: Vec<InputLimb>,
    /// The words of the state that hold the limbs of the top's outputs, once they have settled.
    pub outputs: Range<usize>,
    /// For the first words of the state, the bits of which one is set after an edge at which a check failed.
    pub alarms: Vec<u64>,
    /// The edges that something acts on, each with its flag, unless it is the only one.
    pub edges: Vec<(Edge, Option<Slot>)>,
    /// The asynchronous resets as the last later round saw them, one slot for each lane.
    pub resets: Vec<Slot>,
    /// Bits of which one is set after a later round that calls for another.
    pub changes: Vec<Slot>,
    /// Whether a change of a memory's word may call for a later round.
    pub memories_start_rounds: bool,
    /// Whether a tick may.
    pub ticks_start_rounds: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct InputLimb {
    pub slot: Slot,
    /// The bits that it has.
    pub mask: u64,
    /// Whether a change of it may call for a later round.
    pub starts_rounds: bool,
    /// Whether the phase `Common` follows it within a cycle, and whether the outputs do.
    pub reaches_common: bool,
    pub reaches_outputs: bool,
}

fn alarms(ir: &Ir) -> IndexSet<RegisterId> {
    ir.alarms.iter().filter_map(|&alarm| ir.as_register(alarm)).collect()
}

/// A layout that begins with the alarms and the outputs side by side, as the host reads them in bulk.
/// For threads, the inputs and the state in its `order` follow, so that few cache lines have two writers.
pub(crate) fn pack(ir: &Ir, commits: &Commits, order: &[StateId]) -> Layout {
    let (mut layout, mut registers) = (Layout::default(), alarms(ir));
    registers.sort_by_key(|&id| ir[id].lanes);
    registers.extend(&commits.outputs);
    registers.into_iter().for_each(|id| _ = layout.place(ir, StateId::Register(id)));
    if !order.is_empty() {
        let inputs = (0..ir.registers.len()).map(RegisterId).filter(|&id| ir[id].update.is_none());
        for states in [&Vec::from_iter(inputs.map(StateId::Register)), order] {
            layout.end_line();
            states.iter().for_each(|&state| _ = layout.place(ir, state));
        }
    }
    layout
}

impl HostSlots {
    /// Places the state that no kernel touches too, as the host may. `progress` holds that of `commits`.
    pub fn new(
        ir: &Ir,
        symbols: &Symbols,
        commits: &Commits,
        progress: &[Variable],
        layout: &mut Layout,
    ) -> Self {
        let starts_rounds = ir.cone(commits.progress.clone(), |_| Vec::new());
        let cone = || ir.values().filter(|value| starts_rounds[value.index()]);
        let registers = IndexSet::<_>::from_iter(cone().filter_map(|value| ir.as_register(value)));
        let behind = |roots: Vec<Value>| {
            let cone = ir.cone(roots, |_| Vec::new());
            let values = ir.values().filter(|value| cone[value.index()]);
            IndexSet::<_>::from_iter(values.filter_map(|value| ir.as_register(value)))
        };
        let [behind_common, behind_outputs] =
            [commits.common.clone(), commits.output_values()].map(behind);
        let mut slot = |id| layout.place(ir, StateId::Register(id)).slot;
        let mut input = |&id: &RegisterId| InputLimb {
            slot: slot(id),
            mask: mask(ir[id].width),
            starts_rounds: registers.contains(&id),
            reaches_common: behind_common.contains(&id),
            reaches_outputs: behind_outputs.contains(&id),
        };
        let inputs = symbols.inputs.iter().flatten().map(&mut input).collect();
        let levels = symbols.levels.iter().map(input).collect();
        let edges = symbols.edges.iter().map(|&(edge, flag)| (edge, flag.map(&mut slot))).collect();
        let first_output = commits.outputs.first().map_or(0, |&id| slot(id).offset / 8);
        let mut words = Vec::<[u8; 8]>::new();
        for byte in alarms(ir).into_iter().flat_map(|id| (slot(id).offset..).take(ir[id].lanes)) {
            words.resize(words.len().max(byte / 8 + 1), [0; 8]);
            words[byte / 8][byte % 8] = 1;
        }
        (0..ir.registers.len()).for_each(|id| _ = slot(RegisterId(id)));
        (0..ir.memories.len()).for_each(|id| _ = layout.place(ir, StateId::Memory(MemoryId(id))));
        let lanes =
            |(&own, &bit): (&Variable, &Value)| (0..ir[bit].lanes).map(move |i| own.lane(i));
        let mut progress = progress.iter().zip(&commits.progress);
        let memories_start_rounds = cone().any(|value| matches!(ir[value].op, Op::Read(..)));
        Self {
            inputs,
            levels,
            outputs: first_output..first_output + commits.outputs.len(),
            alarms: words.into_iter().map(u64::from_ne_bytes).collect(),
            edges,
            resets: progress.by_ref().take(commits.resets).flat_map(lanes).collect(),
            changes: progress.flat_map(lanes).collect(),
            memories_start_rounds,
            // A reset that comes from pins alone has acted in the tick itself.
            ticks_start_rounds: memories_start_rounds
                || commits.progress.len() > commits.resets
                || registers
                    .iter()
                    .any(|&id| ir[id].update.is_some() || symbols.levels.contains(&id)),
        }
    }
}
