//! Sleep, or activity-based skipping: which kernels may skip a run, and what wakes them.
//!
//! A kernel is a function of what it reads. While none of that changes, running it again would change
//! nothing. So unless it is nearly always busy it has a flag, which its predecessors in the graph and the host set.
//!
//! Scalar code compares the words that it stores. That would slow loops, which are mostly busy, so
//! they wake their successors whenever they run. So that they do not keep one another awake for ever, they
//! are *audited*: in one run of many their results are compared, and a loop that changed none wakes nobody.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::schedule::graph::{Dependence, Graph, Phase};
use crate::schedule::kernel::{Flags, Kernel, Sleep};
use crate::schedule::layout::{Layout, Slot, StateId, Storage, Variable};

/// The runs of a phase from one audit to the next. It is prime, so that each of several clocks meets some.
pub(crate) const AUDIT_PERIOD: u32 = 127;

/// Whether a change at the source of such an edge wakes its target.
fn wakes(kind: Dependence) -> bool {
    match kind {
        // The target's result is out of date, or has been overwritten.
        Dependence::True | Dependence::Output => true,
        // A kernel that its guard holds back keeps its flag, and a read changes nothing.
        Dependence::Control | Dependence::Anti => false,
    }
}

/// How the host and the threads set flags.
#[derive(Default)]
pub(crate) struct Wakes {
    /// For each of the host's inputs, the flags that a change of it sets.
    pub inputs: Vec<Vec<Flags>>,
    /// Two threads must not change one word. So for the flags of other phases a worker has an *outbox*: words
    /// of its own, each here with the word that takes its bits once the tick is over.
    pub outboxes: Vec<[Slot; 2]>,
}

/// Gives each kernel that gains by it a flag in `scratch`, but for those that read what the host sets `unwatched`.
pub(crate) fn run(
    graph: &mut Graph,
    inputs: &[Slot],
    unwatched: &[Slot],
    scratch: &mut Layout,
) -> Wakes {
    // Neighbours share a word, so that one test can skip many.
    let mut last: Option<Flags> = None;
    let flag = |(index, kernel): (usize, &Kernel)| {
        if graph.changes_thread_at(index) {
            scratch.end_line();
            last = None;
        }
        kernel.awake.filter(|_| !kernel.reads.iter().any(|own| unwatched.contains(&own.slot)))?;
        let next =
            last.map(|last| Flags { bits: last.bits << 1, ..last }).filter(|own| own.bits != 0);
        last = next.or_else(|| Some(Flags { word: scratch.allocate(u32::BITS, 1), bits: 1 }));
        last
    };
    let flags = Vec::from_iter(graph.kernels.iter().enumerate().map(flag));
    let mut readers = FxHashMap::from_iter(inputs.iter().map(|&slot| (slot, Vec::new())));
    let (workers, mut outboxes) = (Phase::of_workers(graph.phases.len()), IndexMap::new());

    for index in 0..graph.kernels.len() {
        if graph.changes_thread_at(index) {
            scratch.end_line();
        }
        let (phase, kernel) = (graph.phase_of(index), &graph.kernels[index]);
        let mut flags_of = |kernels: &[usize]| {
            joined(kernels.iter().filter_map(|&to| {
                let mut flag = flags[to]?;
                if workers.contains(&phase) && !graph.phases[phase].contains(&to) {
                    let outbox = outboxes.entry((phase, flag.word));
                    flag.word = *outbox.or_insert_with(|| scratch.allocate(u32::BITS, 1));
                }
                Some(flag)
            }))
        };
        let mut successors = IndexMap::<Variable, Vec<usize>>::new();
        for edge in
            graph.edges[index].iter().filter(|edge| wakes(edge.kind) && flags[edge.to].is_some())
        {
            successors.entry(edge.variable).or_default().push(edge.to);
        }
        let (mut watched, mut always) = (IndexMap::new(), Vec::new());
        for (Variable { storage, slot, .. }, successors) in successors {
            let is_memory = matches!(storage, Storage::State(StateId::Memory(_)));
            if is_memory || kernel.scalar_steps().is_some() {
                watched.insert(slot, flags_of(&successors));
            } else {
                always.extend(successors);
            }
        }
        for read in &kernel.reads {
            readers.entry(read.slot).and_modify(|readers| readers.extend(flags[index]));
        }
        graph.kernels[index].sleep =
            Sleep { flag: flags[index], watched, wakes: flags_of(&always) };
    }
    Wakes {
        inputs: inputs.iter().map(|slot| joined(readers[slot].iter().copied())).collect(),
        outboxes: outboxes.into_iter().map(|((_, word), outbox)| [outbox, word]).collect(),
    }
}

/// `flags`, with one entry for each word.
pub(crate) fn joined(flags: impl IntoIterator<Item = Flags>) -> Vec<Flags> {
    let mut flags = Vec::from_iter(flags);
    flags.sort_unstable_by_key(|own| own.word.offset);
    flags.dedup_by(|next, first| {
        (next.word == first.word).then(|| first.bits |= next.bits).is_some()
    });
    flags
}
