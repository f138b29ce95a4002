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

use crate::schedule::graph::{Dependence, Graph};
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

/// Gives each kernel that gains by it a flag in `scratch`, but for those that read what the host sets
/// `unwatched`. Returns the flags that a change of each of the host's `inputs` sets.
pub(crate) fn run(
    graph: &mut Graph,
    inputs: &[Slot],
    unwatched: &[Slot],
    scratch: &mut Layout,
) -> Vec<Vec<Flags>> {
    // Neighbours share a word, so that one test can skip many.
    let mut last: Option<Flags> = None;
    let flag = |kernel: &Kernel| {
        kernel.awake.filter(|_| !kernel.reads.iter().any(|own| unwatched.contains(&own.slot)))?;
        let next =
            last.map(|last| Flags { bits: last.bits << 1, ..last }).filter(|own| own.bits != 0);
        last = next.or_else(|| Some(Flags { word: scratch.allocate(u32::BITS, 1), bits: 1 }));
        last
    };
    let flags = Vec::from_iter(graph.kernels.iter().map(flag));
    let flags_of = |kernels: &[usize]| joined(kernels.iter().filter_map(|&kernel| flags[kernel]));
    let mut readers = FxHashMap::from_iter(inputs.iter().map(|&slot| (slot, Vec::new())));

    for (index, (kernel, edges)) in graph.kernels.iter_mut().zip(&graph.edges).enumerate() {
        let mut successors = IndexMap::<Variable, Vec<usize>>::new();
        for edge in edges.iter().filter(|edge| wakes(edge.kind) && flags[edge.to].is_some()) {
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
        kernel.sleep = Sleep { flag: flags[index], watched, wakes: flags_of(&always) };
        for read in &kernel.reads {
            readers.entry(read.slot).and_modify(|readers| readers.push(index));
        }
    }
    inputs.iter().map(|slot| flags_of(&readers[slot])).collect()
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
