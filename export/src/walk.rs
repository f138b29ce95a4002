//! Following a value through logic and hierarchy, to the state and the pins at its ends.
//!
//! Only the instances that a walk enters are ever listed, so nothing is flattened. What a walk
//! finds from each node is kept for the next.

use std::collections::HashMap;

use cyclane_hdl::netlist::{Edge, InstanceTree, NodeId, Occurrence, Op, Reader, Reset};
use cyclane_hdl::{Netlist, Verilog};
use indexmap::IndexSet;

use super::cones::{self, Clocks, Cone, Cones};

/// Where a walk ends.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum End {
    /// A register, or the word that a memory's port has read.
    State(Occurrence, NodeId, Edge),
    /// The reset input of a register.
    Reset(Occurrence, NodeId, Edge, Reset),
    /// A memory, at one of its ports.
    Memory(Occurrence, usize, Edge),
    /// An input of the top.
    Pin,
}

/// What a walk passes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Through {
    /// Only ports and other names of the same bits.
    Wires,
    /// Logic too, up to any marked crossing.
    Domain,
    /// Crossings too.
    All,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Toward {
    Sources,
    Sinks,
}

/// What lies one step from a node: ends, and nodes to go on from.
#[derive(Default)]
struct Step {
    ends: Vec<End>,
    next: Vec<(Occurrence, NodeId)>,
}

pub(super) struct Walker<'a> {
    pub netlist: &'a Netlist,
    pub verilog: &'a Verilog,
    pub tree: InstanceTree<'a>,
    /// For each module that has been entered, the readers of each node.
    readers: HashMap<usize, Vec<Vec<Reader>>>,
    /// What lies beyond each node that a walk has passed.
    found: HashMap<(Toward, Through, (Occurrence, NodeId)), Cone>,
    cones: Cones,
}

impl<'a> Walker<'a> {
    pub fn new(netlist: &'a Netlist, verilog: &'a Verilog) -> Self {
        let (tree, (readers, found)) = (InstanceTree::new(netlist), Default::default());
        Self { netlist, verilog, tree, readers, found, cones: Cones::new() }
    }

    /// The top's clock that works `end`.
    pub fn clock(&self, end: End) -> Option<usize> {
        match end {
            End::State(place, _, edge)
            | End::Reset(place, _, edge, _)
            | End::Memory(place, _, edge) => Some(self.tree.top_clock(place, edge.clock)),
            End::Pin => None,
        }
    }

    /// What launches `node`.
    pub fn sources(&mut self, place: Occurrence, node: NodeId, through: Through) -> IndexSet<End> {
        let cone = self.cone(Toward::Sources, through, (place, node));
        self.cones.ends(cone)
    }

    /// What samples `node`.
    pub fn sinks(&mut self, place: Occurrence, node: NodeId, through: Through) -> IndexSet<End> {
        let cone = self.cone(Toward::Sinks, through, (place, node));
        self.cones.ends(cone)
    }

    /// The clocks that launch `node` within its domain. It takes no time to list its sources.
    pub fn source_clocks(&mut self, place: Occurrence, node: NodeId) -> Clocks {
        let cone = self.cone(Toward::Sources, Through::Domain, (place, node));
        self.cones.clocks(cone)
    }

    /// The clocks that sample `node` within its domain. It takes no time to list its sinks.
    pub fn sink_clocks(&mut self, place: Occurrence, node: NodeId) -> Clocks {
        let cone = self.cone(Toward::Sinks, Through::Domain, (place, node));
        self.cones.clocks(cone)
    }

    /// A depth-first search, which comes back to each node with its step once all beyond is known.
    fn cone(&mut self, toward: Toward, through: Through, start: (Occurrence, NodeId)) -> Cone {
        let key = |at| (toward, through, at);
        let mut pending = vec![(start, None)];
        while let Some((at, step)) = pending.pop() {
            if let Some(Step { ends, next }) = step {
                let others = Vec::from_iter(next.into_iter().map(|at| self.found[&key(at)]));
                let clocks = cones::span(ends.iter().filter_map(|&end| self.clock(end)));
                self.found.insert(key(at), self.cones.union(ends, clocks, &others));
            } else if !self.found.contains_key(&key(at)) {
                let step = match toward {
                    Toward::Sources => self.step_back(at, through),
                    Toward::Sinks => self.step_ahead(at, through),
                };
                self.found.insert(key(at), cones::EMPTY);
                let next = step.next.clone();
                pending.push((at, Some(step)));
                pending.extend(next.into_iter().map(|at| (at, None)));
            }
        }
        self.found[&key(start)]
    }

    fn step_back(&mut self, (place, node): (Occurrence, NodeId), through: Through) -> Step {
        let (module, Step { mut ends, mut next }) = (self.tree.module(place), Step::default());
        ends.extend(module.launching_edge(node).map(|edge| End::State(place, node, edge)));
        next.extend(self.tree.port_driver(place, node));
        match module[node].op {
            Op::Input(_) if place == Occurrence::TOP => ends.push(End::Pin),
            ref op if through.passes(op) => {
                next.extend(op.operands().into_iter().map(|operand| (place, operand)));
            }
            _ => {}
        }
        Step { ends, next }
    }

    fn step_ahead(&mut self, (place, node): (Occurrence, NodeId), through: Through) -> Step {
        let (module, Step { mut ends, mut next }) = (self.tree.module(place), Step::default());
        let all = self.readers.entry(self.tree.definition(place));
        for &reader in &all.or_insert_with(|| module.readers())[node.index()] {
            match reader {
                Reader::Logic(id) if through.passes(&module[id].op) => next.push((place, id)),
                Reader::Logic(_) | Reader::Check(_) | Reader::Report(_) => {}
                Reader::Register(id, edge) => ends.push(End::State(place, id, edge)),
                Reader::Reset(id, edge, kind) => ends.push(End::Reset(place, id, edge, kind)),
                Reader::MemoryPort(memory, _, edge) => ends.push(End::Memory(place, memory, edge)),
                Reader::Instance(instance, input) => {
                    let child = self.tree.child(place, instance);
                    next.push((child, self.tree.module(child).inputs[input].node));
                }
                Reader::Output(port) => {
                    let outside = self.tree.ancestors(place).next();
                    next.extend(outside.map(|(parent, instance)| (parent, instance.outputs[port])));
                }
            }
        }
        Step { ends, next }
    }
}

impl Through {
    fn passes(self, op: &Op) -> bool {
        match op {
            Op::Alias(_) => true,
            Op::Crossing(..) => self == Self::All,
            _ => self != Self::Wires,
        }
    }
}
