//! Static analysis across the hierarchy. This file walks a signal's combinational fan-in and fan-out,
//! to the clock edges and the pins at their ends.

pub(crate) mod resets;
pub(crate) mod value_sets;

use std::collections::HashSet;
use std::iter::successors;

use cyclane_hdl::netlist::{Edge, Module, NodeId, Op, Reader, Reset};
use indexmap::IndexSet;

use crate::lower::lanes::{InstanceId, NodeRef};
use crate::{Input, Output, Simulator};

/// One signal of a simulated design, whatever its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Net(NetKind);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum NetKind {
    Input(usize),
    Output(usize),
    Inner(NodeRef),
}

impl Net {
    /// Whether it was found as an input of the top.
    pub fn is_input(self) -> bool {
        matches!(self.0, NetKind::Input(_))
    }

    pub(crate) fn inner(place: NodeRef) -> Self {
        Self(NetKind::Inner(place))
    }
}

impl<T> Input<T> {
    /// Its signals.
    pub fn nets(self) -> Vec<Net> {
        self.span.signals().map(|pin| Net(NetKind::Input(pin))).collect()
    }
}

impl<T> Output<T> {
    /// Its signals in `sim`.
    pub fn nets(self, sim: &Simulator) -> Vec<Net> {
        let Some(probe) = self.probe else {
            return self.span.signals().map(|pin| Net(NetKind::Output(pin))).collect();
        };
        sim.probes[probe as usize].observer.nodes().map(Net::inner).collect()
    }
}

/// What lies at the other ends of the combinational logic at some [`Net`]s. A value that is marked
/// as a crossing belongs to no clock, and leads nowhere.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Neighbours {
    /// The edges of the registers and memory ports there, each once, by the top's clocks.
    pub edges: Vec<Edge>,
    /// The pins there.
    pub pins: Vec<Net>,
    /// The resets of the registers there.
    pub resets: Vec<(Net, Reset)>,
}

/// Where walks have ended, with the top's clocks.
#[derive(Default)]
struct Ends {
    edges: IndexSet<Edge>,
    /// The resets of the registers at those edges.
    resets: IndexSet<(Net, Reset)>,
    /// The registers that a walk has entered by their resets.
    reset_edges: IndexSet<(Edge, Reset)>,
    pins: IndexSet<Net>,
}

impl Ends {
    fn add(&mut self, edge: Option<Edge>, instance: InstanceId, reset: Option<(NodeId, Reset)>) {
        self.edges.extend(edge);
        self.resets.extend(reset.map(|(node, kind)| (Net::inner((instance, node)), kind)));
    }
}

impl Simulator {
    /// What launches the outputs among `nets`, and what samples the inputs. For inner signals it is both.
    pub fn neighbours(&self, nets: &[Net]) -> Neighbours {
        let places = |is_left_out: fn(NetKind) -> bool| {
            nets.iter().filter(|net| !is_left_out(net.0)).map(|&net| self.locate(net)).collect()
        };
        let mut ends = Ends::default();
        self.walk_fan_in(places(|kind| matches!(kind, NetKind::Input(_))), &mut ends);
        self.walk_fan_out(places(|kind| matches!(kind, NetKind::Output(_))), false, &mut ends);
        Neighbours {
            edges: Vec::from_iter(ends.edges),
            pins: Vec::from_iter(ends.pins),
            resets: Vec::from_iter(ends.resets),
        }
    }

    /// The edges of the registers that launch `net`, each once.
    pub fn launching_edges(&self, net: Net) -> Vec<Edge> {
        let mut ends = Ends::default();
        self.walk_fan_in(vec![self.locate(net)], &mut ends);
        Vec::from_iter(ends.edges)
    }

    /// The edges of the registers that `net` resets, also across a crossing, each with the kind of reset.
    pub fn edges_reset_by(&self, net: Net) -> Vec<(Edge, Reset)> {
        let mut ends = Ends::default();
        self.walk_fan_out(vec![self.locate(net)], true, &mut ends);
        Vec::from_iter(ends.reset_edges)
    }

    pub(super) fn locate(&self, net: Net) -> NodeRef {
        match net.0 {
            NetKind::Input(pin) => (InstanceId::TOP, self.netlist().top().inputs[pin].node),
            NetKind::Output(pin) => (InstanceId::TOP, self.netlist().top().outputs[pin].node),
            NetKind::Inner(place) => place,
        }
    }

    fn definition(&self, instance: InstanceId) -> &Module {
        self.machine.plan.module(instance)
    }

    fn operands(&self, place: NodeRef) -> Vec<NodeRef> {
        self.machine.plan.placement.operands(self.netlist().modules(), place)
    }

    /// The edge of the top's clocks that `edge` is, or from which it is generated.
    fn top_edge(&self, instance: InstanceId, edge: Edge) -> Option<Edge> {
        let placement = &self.machine.plan.placement;
        if self.definition(instance).generated_clock(edge.clock).is_none() {
            return Some(placement.top_edge(placement[instance].group, edge));
        }
        let upwards = successors(placement[instance].parent, |&(own, _)| placement[own].parent);
        let mut path = Vec::from_iter(upwards.map(|(_, slot)| slot));
        path.reverse();
        self.netlist().top().source_edge(self.netlist().modules(), &path, edge)
    }

    fn walk_fan_in(&self, mut pending: Vec<NodeRef>, ends: &mut Ends) {
        let mut seen = HashSet::new();
        while let Some(place @ (instance, node)) = pending.pop() {
            let module = self.definition(instance);
            match module[node].op {
                _ if !seen.insert(place) => {}
                Op::Register(ref register) => {
                    ends.add(self.top_edge(instance, register.edge), instance, register.reset);
                }
                Op::PortData { memory, port } => {
                    let edge = module.memories[memory].ports[port].edge;
                    ends.edges.extend(self.top_edge(instance, edge));
                }
                Op::Input(pin) if instance == InstanceId::TOP => {
                    ends.pins.insert(Net(NetKind::Input(pin)));
                }
                Op::Latch(ref latch) => pending.push((instance, latch.data)),
                Op::Crossing(..) => {}
                _ => pending.extend(self.operands(place)),
            }
        }
    }

    fn walk_fan_out(&self, mut pending: Vec<NodeRef>, passes_crossings: bool, ends: &mut Ends) {
        let (placement, mut seen) = (&self.machine.plan.placement, HashSet::new());
        while let Some(place @ (instance, node)) = pending.pop() {
            if !seen.insert(place) {
                continue;
            }
            let module = self.definition(instance);
            let all = self.readers[placement[instance].module].get_or_init(|| module.readers());
            for &reader in &all[node.index()] {
                match reader {
                    Reader::Logic(next) | Reader::Latch(next) => {
                        if passes_crossings || !matches!(module[next].op, Op::Crossing(..)) {
                            pending.push((instance, next));
                        }
                    }
                    Reader::Register(id, edge) => {
                        let reset = module.register(id).and_then(|register| register.reset);
                        ends.add(self.top_edge(instance, edge), instance, reset);
                    }
                    Reader::Reset(_, edge, kind) => {
                        let edge = self.top_edge(instance, edge);
                        ends.reset_edges.extend(edge.map(|edge| (edge, kind)));
                        if !kind.is_async() {
                            ends.add(edge, instance, Some((node, kind)));
                        }
                    }
                    Reader::MemoryPort(.., edge) => {
                        ends.add(self.top_edge(instance, edge), instance, None);
                    }
                    Reader::Load(..) | Reader::Clock(_) | Reader::Check(_) | Reader::Report(_) => {}
                    Reader::Instance(slot, input) => {
                        let child = placement[instance].child(slot);
                        pending.push((child, self.definition(child).inputs[input].node));
                    }
                    Reader::Output(port) => match placement[instance].parent {
                        Some((parent, slot)) => {
                            let outputs = &self.definition(parent).instances[slot].outputs;
                            pending.push((parent, outputs[port]));
                        }
                        None => _ = ends.pins.insert(Net(NetKind::Output(port))),
                    },
                }
            }
        }
    }
}
