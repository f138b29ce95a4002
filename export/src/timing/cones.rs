//! Cones of logic as sets of timing endpoints, stored so that logic which many share is passed once.
//!
//! A cone has some ends of its own, and refers to the cones that hold the others. Small cones are
//! copied and not referred to, so a long chain of logic with few ends becomes one small cone.

use std::collections::HashSet;

use cyclane_hdl::netlist::{Edge, NodeId, Occurrence, Reset};
use indexmap::IndexSet;

/// Where a timing path starts or ends.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Endpoint {
    /// A register, or the word that a memory's port has read.
    State(Occurrence, NodeId, Edge),
    /// A latch.
    Latch(Occurrence, NodeId),
    /// The reset input of a register.
    Reset(Occurrence, NodeId, Edge, Reset),
    /// A memory, at one of its ports.
    Memory(Occurrence, usize, Edge),
    /// An input of the top.
    Pin,
}

/// The most ends and references in a cone that is copied.
const SMALL: usize = 8;

/// An index into [`Cones`].
pub type Cone = usize;

pub const EMPTY: Cone = 0;

/// The lowest and the highest of some nets of clocks, unless there are none.
pub type Clocks = Option<[usize; 2]>;

#[derive(Default)]
struct ConeEntry {
    ends: Vec<Endpoint>,
    parts: Vec<Cone>,
    clocks: Clocks,
}

pub struct Cones(Vec<ConeEntry>);

impl Cones {
    pub fn new() -> Self {
        Self(vec![ConeEntry::default()])
    }

    /// The cone of `own`, which are on `clocks`, and of all in `others`.
    pub fn union(&mut self, own: Vec<Endpoint>, mut clocks: Clocks, others: &[Cone]) -> Cone {
        if let ([], &[only]) = (&own[..], others) {
            return only;
        }
        let (mut ends, mut parts) = (IndexSet::<Endpoint>::from_iter(own), IndexSet::<Cone>::new());
        for &other in others {
            let entry = &self.0[other];
            clocks = span(clocks.into_iter().chain(entry.clocks).flatten());
            if entry.ends.len() + entry.parts.len() <= SMALL {
                ends.extend(&entry.ends);
                parts.extend(&entry.parts);
            } else {
                parts.insert(other);
            }
        }
        self.0.push(ConeEntry { ends: Vec::from_iter(ends), parts: Vec::from_iter(parts), clocks });
        self.0.len() - 1
    }

    pub fn clocks(&self, cone: Cone) -> Clocks {
        self.0[cone].clocks
    }

    pub fn ends(&self, cone: Cone) -> IndexSet<Endpoint> {
        let (mut pending, mut seen, mut ends) = (vec![cone], HashSet::new(), IndexSet::new());
        while let Some(cone) = pending.pop() {
            ends.extend(&self.0[cone].ends);
            pending.extend(self.0[cone].parts.iter().filter(|&&part| seen.insert(part)));
        }
        ends
    }
}

pub fn span(clocks: impl Iterator<Item = usize>) -> Clocks {
    clocks.map(|clock| [clock; 2]).reduce(|[low, high], [next, _]| [low.min(next), high.max(next)])
}
