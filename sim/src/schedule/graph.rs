//! The schedule: kernels, and the dependences between them.
//!
//! An edge's direction follows from what a variable means, and not from the order of the kernels:
//! state is read before it is written, and a temporary after. So the verifier can hold that order
//! against the edges, and any other order that respects them gives the same results.

use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::schedule::kernel::Kernel;
use crate::schedule::layout::{Storage, Variable};

/// A part of a design's graph that the host runs with one call.
#[derive(Clone, Copy)]
pub(crate) enum Phase {
    /// Computes what both of the next two need, which follow it.
    Common,
    /// Computes the top's outputs.
    Settle,
    /// Samples and commits at the clock edges whose flags are set.
    Tick,
    /// One later round: asynchronous resets and loads, open latches, and the edges of generated clocks.
    Later,
}

/// The phases of a design that has one thread.
pub(crate) const PHASES: usize = 4;

impl Phase {
    /// Its indices among a design's `count` phases. A tick has one for each thread.
    #[inline]
    pub fn indices(self, count: usize) -> Range<usize> {
        match self {
            Self::Common => 0..1,
            Self::Settle => 1..2,
            Self::Tick => 2..count - 1,
            Self::Later => count - 1..count,
        }
    }

    /// Those that other threads than the host's run.
    #[inline]
    pub fn of_workers(count: usize) -> Range<usize> {
        3..count.max(PHASES) - 1
    }

    /// The name of the phase `index`, in dumps and as the symbol of compiled code.
    pub fn name(index: usize, count: usize) -> String {
        match Self::of_workers(count).position(|own| own == index) {
            Some(worker) => format!("tick{}", worker + 1),
            None => ["common", "settle", "tick", "later"][index.min(PHASES - 1)].into(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Graph {
    /// Phase after phase, each in a topological order.
    pub kernels: Vec<Kernel>,
    /// The kernels of each phase, by its [index](Phase::indices).
    pub phases: Vec<Range<usize>>,
    /// For each kernel, the edges that leave it.
    pub edges: Vec<Vec<GraphEdge>>,
}

#[derive(Clone, Copy)]
pub(crate) struct GraphEdge {
    pub to: usize,
    pub kind: Dependence,
    pub variable: Variable,
    /// Whether it leads into a later run of some phase, and so sets no order within this one.
    pub is_carried: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dependence {
    /// Read after write.
    True,
    /// Read after write, as a guard.
    Control,
    /// Write after read.
    Anti,
    /// Write after write.
    Output,
}

/// The kernels that access one variable.
#[derive(Default)]
struct Users {
    writers: Vec<usize>,
    readers: Vec<(usize, Dependence)>,
}

impl Graph {
    pub fn new(phases: Vec<Vec<Kernel>>) -> Self {
        let mut graph = Self::default();
        for kernels in phases {
            graph.phases.push(graph.kernels.len()..graph.kernels.len() + kernels.len());
            graph.kernels.extend(kernels);
        }
        graph.edges = graph.dependences();
        graph
    }

    /// The indices of the kernels of `phase`.
    pub fn phase(&self, phase: Phase) -> Range<usize> {
        let Range { start, end } = phase.indices(self.phases.len());
        self.phases[start].start..self.phases[end - 1].end
    }

    pub fn phase_of(&self, kernel: usize) -> usize {
        self.phases.partition_point(|phase| phase.end <= kernel)
    }

    /// Whether `kernel` is the first of a worker's phase, or the first after one.
    pub fn changes_thread_at(&self, kernel: usize) -> bool {
        let Range { start, end } = Phase::of_workers(self.phases.len());
        start < end && self.phases[start..=end].iter().any(|phase| phase.start == kernel)
    }

    fn dependences(&self) -> Vec<Vec<GraphEdge>> {
        let mut users = IndexMap::<Variable, Users, FxBuildHasher>::default();
        for (index, kernel) in self.kernels.iter().enumerate() {
            let guards = kernel.tested().map(|guard| (guard, Dependence::Control));
            let reads = kernel.reads.iter().map(|read| (read, Dependence::True));
            for (&variable, kind) in guards.chain(reads) {
                users.entry(variable).or_default().readers.push((index, kind));
            }
            kernel.writes.iter().for_each(|&own| users.entry(own).or_default().writers.push(index));
        }
        let (mut edges, mut slots) = (vec![Vec::new(); self.kernels.len()], FxHashMap::default());
        for (&variable, Users { writers, readers }) in &users {
            let is_state = matches!(variable.storage, Storage::State(_));
            let mut add = |from: usize, to: usize, kind, is_carried| {
                if is_carried || from != to && self.phase_of(from) == self.phase_of(to) {
                    edges[from].push(GraphEdge { to, kind, variable, is_carried });
                }
            };
            // A temporary may take over the slot of an earlier one.
            let displaced = slots.insert(variable.slot, readers).map_or(&[][..], Vec::as_slice);
            for &writer in writers {
                for &(reader, kind) in readers {
                    let is_carried = is_state || self.phase_of(reader) != self.phase_of(writer);
                    add(writer, reader, kind, is_carried);
                }
                for &(reader, _) in if is_state { readers } else { displaced } {
                    add(reader, writer, Dependence::Anti, false);
                }
                for &other in writers.iter().filter(|_| writers.len() > 1) {
                    let is_carried =
                        other <= writer || self.phase_of(other) != self.phase_of(writer);
                    add(writer, other, Dependence::Output, is_carried);
                }
            }
        }
        edges
    }
}
