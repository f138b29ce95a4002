//! Sleep, or activity-based skipping: which kernels may skip a run, and what wakes them.
//!
//! A kernel is a function of what it reads. While none of that changes, running it again would change
//! nothing. So each has a flag, which its predecessors in the graph and the host set.
//!
//! Scalar code compares the words that it stores. That would slow loops, which are mostly busy, so
//! they wake their successors whenever they run. So that they do not keep one another awake for ever, they
//! are *audited*: in one run of many their results are compared, and a loop that changed none wakes nobody.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use indexmap::IndexMap;

use crate::schedule::graph::{Audit, Dependence, Graph};
use crate::schedule::host::HostSlots;
use crate::schedule::kernel::{Body, Kernel, Sleep};
use crate::schedule::layout::{LINE, Layout, StateId, Storage, Variable};

/// With fewer kernels than this, none sleeps.
const FEWEST_KERNELS: usize = 6;
/// The runs of a phase from one audit to the next. It is prime, so that each of several clocks meets some.
pub(crate) const AUDIT_PERIOD: usize = 127;

/// Whether a change at the source of such an edge wakes its target.
fn wakes(kind: Dependence) -> bool {
    match kind {
        // The target's result is out of date, or has been overwritten.
        Dependence::True | Dependence::Output => true,
        // A kernel that its guard holds back keeps its flag, and a read changes nothing.
        Dependence::Control | Dependence::Anti => false,
    }
}

/// Lets the kernels sleep, but for those that read the flag of a clock edge, which the host sets unwatched.
pub(crate) fn run(graph: &mut Graph, host: &mut HostSlots, layout: &mut Layout) {
    let count = graph.kernels.len();
    if count < FEWEST_KERNELS {
        return;
    }
    // A back end may compare the whole line of a watched word, so the state must not end within that.
    let first = layout.allocate(8, count.max(LINE));
    graph.flags = first.offset..first.offset + count;
    let is_edge = |read: &Variable| host.edges.iter().any(|&(_, flag)| flag == Some(read.slot));
    let flag = |(index, kernel): (usize, &Kernel)| {
        (!kernel.reads.iter().any(is_edge)).then(|| first.lane(index))
    };
    let flags = Vec::from_iter(graph.kernels.iter().enumerate().map(flag));
    let flags_of = |kernels: BTreeSet<usize>| kernels.iter().filter_map(|&k| flags[k]).collect();
    let inputs = host.inputs.iter_mut().chain(&mut host.levels);
    let mut inputs: HashMap<_, _> = inputs.map(|own| (own.slot, own)).collect();

    for (index, (kernel, edges)) in graph.kernels.iter_mut().zip(&graph.edges).enumerate() {
        let mut successors = IndexMap::<Variable, BTreeSet<usize>>::new();
        for edge in edges.iter().filter(|edge| wakes(edge.kind)) {
            successors.entry(edge.variable).or_default().insert(edge.to);
        }
        let Sleep { flag, watched, wakes, audited } = &mut kernel.sleep;
        let mut always = BTreeSet::new();
        for (Variable { storage, slot, .. }, successors) in successors {
            let is_memory = matches!(storage, Storage::State(StateId::Memory(_)));
            match kernel.body {
                Body::Loop { lanes, .. } if lanes > 1 && !is_memory => {
                    audited.push(slot.offset..slot.lane(lanes).offset);
                    always.extend(successors);
                }
                Body::Loop { .. } => _ = watched.insert(slot, flags_of(successors)),
                Body::Moves(_) => always.extend(successors),
            }
        }
        audited.sort_by_key(|run| run.start);
        audited.dedup_by(|next, run| (run.end == next.start).then(|| run.end = next.end).is_some());
        (*flag, *wakes) = (flags[index], flags_of(always));
        for read in &kernel.reads {
            inputs.entry(read.slot).and_modify(|input| input.wakes.extend(*flag));
        }
        layout.preset(first.lane(index), 1);
    }
    let audited_bytes = |kernel: &Kernel| kernel.sleep.audited.iter().map(Range::len).sum();
    if let Some(room @ 1..) = graph.kernels.iter().map(audited_bytes).max() {
        let audit = |_| Audit { counter: layout.allocate(8, 1), scratch: layout.allocate(8, room) };
        graph.audits = graph.phases.iter().map(audit).collect();
    }
}
