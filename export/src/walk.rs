//! Following a value through logic and hierarchy, to the state and the pins at its ends.
//!
//! Only the instances that a walk enters are ever listed, so nothing is flattened. What a walk
//! finds from each node is kept for the next.

use std::collections::HashMap;

use cyclane_hdl::netlist::{Edge, Module, NodeId, Op, Reset};
use cyclane_hdl::{Netlist, Verilog};
use indexmap::IndexSet;

use super::cones::{self, Clocks, Cone, Cones};

/// One instance of a module: an index into [`Walker::places`].
pub(super) type Place = usize;

pub(super) const TOP: Place = 0;

/// Where a walk ends.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum End {
    /// A register, or the word that a memory's port has read.
    State(Place, NodeId, Edge),
    /// The reset input of a register.
    Reset(Place, NodeId, Edge, Reset),
    /// A memory, at one of its ports.
    Memory(Place, usize, Edge),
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
    next: Vec<(Place, NodeId)>,
}

/// What reads a node.
#[derive(Clone, Copy)]
enum User {
    Logic(NodeId),
    Register(NodeId, Edge),
    Reset(NodeId, Edge, Reset),
    Memory(usize, Edge),
    /// An instance, at an input.
    Child(usize, usize),
    Output(usize),
}

pub(super) struct Walker<'a> {
    pub netlist: &'a Netlist,
    pub verilog: &'a Verilog,
    /// For each place, its module and, but for the top, its parent and its index there.
    places: IndexSet<(usize, Option<(Place, usize)>)>,
    /// For each module that has been entered, the users of each node.
    users: HashMap<usize, Vec<Vec<User>>>,
    /// What lies beyond each node that a walk has passed.
    found: HashMap<(Toward, Through, (Place, NodeId)), Cone>,
    cones: Cones,
}

impl<'a> Walker<'a> {
    pub fn new(netlist: &'a Netlist, verilog: &'a Verilog) -> Self {
        let places = IndexSet::from([(netlist.modules().len() - 1, None)]);
        Self {
            netlist,
            verilog,
            places,
            users: HashMap::new(),
            found: HashMap::new(),
            cones: Cones::new(),
        }
    }

    /// The index of the module at `place`.
    pub fn definition(&self, place: Place) -> usize {
        self.places[place].0
    }

    pub fn module(&self, place: Place) -> &'a Module {
        &self.netlist.modules()[self.definition(place)]
    }

    pub fn child(&mut self, place: Place, instance: usize) -> Place {
        let module = self.module(place).instances[instance].module;
        self.places.insert_full((module, Some((place, instance)))).0
    }

    /// The parent of `place`, and its index among the instances there.
    pub fn parent(&self, place: Place) -> Option<(Place, usize)> {
        self.places[place].1
    }

    /// The top's clock that works `end`.
    pub fn clock(&self, end: End) -> Option<usize> {
        let (End::State(mut place, _, edge)
        | End::Reset(mut place, _, edge, _)
        | End::Memory(mut place, _, edge)) = end
        else {
            return None;
        };
        let mut clock = edge.clock;
        while let Some((parent, instance)) = self.parent(place) {
            (place, clock) = (parent, self.module(parent).instances[instance].clocks[clock]);
        }
        Some(clock)
    }

    /// What launches `node`.
    pub fn sources(&mut self, place: Place, node: NodeId, through: Through) -> IndexSet<End> {
        let cone = self.cone(Toward::Sources, through, (place, node));
        self.cones.ends(cone)
    }

    /// What samples `node`.
    pub fn sinks(&mut self, place: Place, node: NodeId, through: Through) -> IndexSet<End> {
        let cone = self.cone(Toward::Sinks, through, (place, node));
        self.cones.ends(cone)
    }

    /// The clocks that launch `node` within its domain. It takes no time to list its sources.
    pub fn source_clocks(&mut self, place: Place, node: NodeId) -> Clocks {
        let cone = self.cone(Toward::Sources, Through::Domain, (place, node));
        self.cones.clocks(cone)
    }

    /// The clocks that sample `node` within its domain. It takes no time to list its sinks.
    pub fn sink_clocks(&mut self, place: Place, node: NodeId) -> Clocks {
        let cone = self.cone(Toward::Sinks, Through::Domain, (place, node));
        self.cones.clocks(cone)
    }

    /// A depth-first search, which comes back to each node with its step once all beyond is known.
    fn cone(&mut self, toward: Toward, through: Through, start: (Place, NodeId)) -> Cone {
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

    fn step_back(&mut self, (place, node): (Place, NodeId), through: Through) -> Step {
        let (module, Step { mut ends, mut next }) = (self.module(place), Step::default());
        match module[node].op {
            Op::Register(ref register) => ends.push(End::State(place, node, register.edge)),
            Op::PortData { memory, port } => {
                ends.push(End::State(place, node, module.memories[memory].ports[port].edge));
            }
            Op::Input(input) => match self.parent(place) {
                Some((parent, instance)) => {
                    next.push((parent, self.module(parent).instances[instance].inputs[input]));
                }
                None => ends.push(End::Pin),
            },
            Op::InstanceOutput { instance, port } => {
                let child = self.child(place, instance);
                next.push((child, self.module(child).outputs[port].node));
            }
            ref op if through.passes(op) => {
                next.extend(op.operands().into_iter().map(|operand| (place, operand)));
            }
            _ => {}
        }
        Step { ends, next }
    }

    fn step_ahead(&mut self, (place, node): (Place, NodeId), through: Through) -> Step {
        let (module, Step { mut ends, mut next }) = (self.module(place), Step::default());
        let all = self.users.entry(self.definition(place)).or_insert_with(|| users(module));
        for user in all[node.index()].clone() {
            match user {
                User::Logic(id) if through.passes(&module[id].op) => next.push((place, id)),
                User::Logic(_) => {}
                User::Register(id, edge) => ends.push(End::State(place, id, edge)),
                User::Reset(id, edge, kind) => ends.push(End::Reset(place, id, edge, kind)),
                User::Memory(memory, edge) => ends.push(End::Memory(place, memory, edge)),
                User::Child(instance, input) => {
                    let child = self.child(place, instance);
                    next.push((child, self.module(child).inputs[input].node));
                }
                User::Output(port) => next.extend(self.parent(place).map(|(parent, instance)| {
                    (parent, self.module(parent).instances[instance].outputs[port])
                })),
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

fn users(module: &Module) -> Vec<Vec<User>> {
    let mut users = vec![Vec::new(); module.nodes.len()];
    let mut add = |node: NodeId, user| users[node.index()].push(user);
    for (index, node) in module.nodes.iter().enumerate() {
        let id = NodeId::new(index);
        let Op::Register(register) = &node.op else {
            node.op.operands().into_iter().for_each(|operand| add(operand, User::Logic(id)));
            continue;
        };
        let mut sampled = node.op.references();
        if let Some((reset, kind)) = register.reset {
            add(reset, User::Reset(id, register.edge, kind));
            sampled
                .remove(sampled.iter().position(|&own| own == reset).expect("it is referred to"));
        }
        sampled.into_iter().for_each(|sampled| add(sampled, User::Register(id, register.edge)));
    }
    for (index, memory) in module.memories.iter().enumerate() {
        for port in &memory.ports {
            port.inputs().for_each(|sampled| add(sampled, User::Memory(index, port.edge)));
        }
    }
    for (index, instance) in module.instances.iter().enumerate() {
        instance
            .inputs
            .iter()
            .zip(0..)
            .for_each(|(&node, input)| add(node, User::Child(index, input)));
    }
    module.outputs.iter().zip(0..).for_each(|(port, index)| add(port.node, User::Output(index)));
    users
}
