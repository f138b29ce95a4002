//! Tracing a signal's fan-in and fan-out cones through logic and hierarchy.
//!
//! Only the instances that a trace enters are ever listed, so nothing is flattened. The cone of each
//! node is memoized.

use std::collections::HashMap;

use cyclane_hdl::netlist::{InstanceTree, NodeId, Occurrence, Op, Reader, Reset};
use cyclane_hdl::verilog::Identifiers;
use cyclane_hdl::{Netlist, Verilog};
use indexmap::IndexSet;

use super::clocks::ClockNets;
use super::cones::{self, Clocks, Cone, Cones, Endpoint};

/// What a trace passes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Through {
    /// Only ports and other names of the same bits.
    Wires,
    /// Logic too, up to any marked crossing.
    Domain,
    /// Crossings too.
    All,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Toward {
    /// What launches a signal.
    Sources,
    /// What samples it.
    Sinks,
}

/// A node in one instance of its module.
type At = (Occurrence, NodeId);

/// What lies one step from a node: ends, and nodes to go on from.
#[derive(Default)]
struct Neighbours {
    ends: Vec<Endpoint>,
    next: Vec<At>,
}

pub struct Tracer<'a> {
    pub netlist: &'a Netlist,
    verilog: &'a Verilog,
    pub tree: InstanceTree<'a>,
    pub nets: ClockNets,
    /// For each module that has been entered, the readers of each node.
    readers: HashMap<usize, Vec<Vec<Reader>>>,
    /// What lies beyond each node that a trace has passed.
    found: HashMap<(Toward, Through, At), Cone>,
    cones: Cones,
}

impl<'a> Tracer<'a> {
    pub fn new(netlist: &'a Netlist, verilog: &'a Verilog) -> Self {
        let (mut tree, (readers, found)) = (InstanceTree::new(netlist), Default::default());
        let nets = ClockNets::new(netlist, &mut tree);
        Self { netlist, verilog, tree, nets, readers, found, cones: Cones::new() }
    }

    /// What the Verilog calls the parts of the module at `place`.
    pub fn names(&self, place: Occurrence) -> &'a Identifiers {
        self.verilog.names(self.tree.definition(place))
    }

    /// The net of the clock that drives `end`.
    pub fn clock(&self, end: Endpoint) -> Option<usize> {
        match end {
            Endpoint::State(place, _, edge)
            | Endpoint::Reset(place, _, edge, _)
            | Endpoint::Memory(place, _, edge) => self.nets.of_clock(&self.tree, place, edge.clock),
            Endpoint::Latch(place, node) => self.nets.of_latch(place, node),
            Endpoint::Pin => None,
        }
    }

    /// The endpoints of the paths from `start`.
    pub fn ends(&mut self, toward: Toward, through: Through, start: At) -> IndexSet<Endpoint> {
        let cone = self.cone(toward, through, start);
        self.cones.ends(cone)
    }

    /// The clocks of the endpoints within the domain of `start`, without the time to list those.
    pub fn clocks(&mut self, toward: Toward, start: At) -> Clocks {
        let cone = self.cone(toward, Through::Domain, start);
        self.cones.clocks(cone)
    }

    /// A depth-first search in post-order: a node's cone is made once those beyond it are known.
    fn cone(&mut self, toward: Toward, through: Through, start: At) -> Cone {
        let key = |at| (toward, through, at);
        let mut pending = vec![(start, None)];
        while let Some((at, step)) = pending.pop() {
            if let Some(Neighbours { ends, next }) = step {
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

    fn step_back(&mut self, (place, node): At, through: Through) -> Neighbours {
        let (module, Neighbours { mut ends, mut next }) =
            (self.tree.module(place), Neighbours::default());
        ends.extend(module.launching_edge(node).map(|edge| Endpoint::State(place, node, edge)));
        next.extend(self.tree.port_driver(place, node));
        match module[node].op {
            Op::Input(_) if place == Occurrence::TOP => ends.push(Endpoint::Pin),
            Op::Latch(_) => ends.push(Endpoint::Latch(place, node)),
            Op::Alias(_) if module.pad_nodes().any(|(_, level)| level == node) => {
                ends.push(Endpoint::Pin)
            }
            ref op if through.passes(op) => {
                next.extend(op.operands().into_iter().map(|operand| (place, operand)));
            }
            _ => {}
        }
        Neighbours { ends, next }
    }

    fn step_ahead(&mut self, (place, node): At, through: Through) -> Neighbours {
        let (module, Neighbours { mut ends, mut next }) =
            (self.tree.module(place), Neighbours::default());
        if let Some((_, level)) = module.pad_nodes().find(|&(input, _)| input == node) {
            return Neighbours { ends, next: vec![(place, level)] };
        }
        let all = self.readers.entry(self.tree.definition(place));
        for &reader in &all.or_insert_with(|| module.readers())[node.index()] {
            match reader {
                Reader::Logic(id) if through.passes(&module[id].op) => next.push((place, id)),
                Reader::Logic(_) | Reader::Check(_) | Reader::Report(_) => {}
                Reader::Clock(_) => {}
                Reader::Latch(id) => ends.push(Endpoint::Latch(place, id)),
                Reader::Load(id, edge) => {
                    ends.push(Endpoint::Reset(place, id, edge, Reset::AsyncHigh));
                }
                Reader::Register(id, edge) => ends.push(Endpoint::State(place, id, edge)),
                Reader::Reset(id, edge, kind) => ends.push(Endpoint::Reset(place, id, edge, kind)),
                Reader::MemoryPort(memory, _, edge) => {
                    ends.push(Endpoint::Memory(place, memory, edge))
                }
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
        Neighbours { ends, next }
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
