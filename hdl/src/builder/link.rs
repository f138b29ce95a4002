//! A finished netlist as an instance inside a description.

use std::collections::HashMap;
use std::panic::Location;

use indexmap::IndexMap;

use super::bundle::{Bundle, Hardware, for_each, replace_each};
use super::context::{Context, with, with_site};
use super::domain::Domain;
use super::pipeline::Timing;
use super::scope::{Child, DraftMemory, Input, Output, Scope, Source};
use super::signal::Signal;
use super::variable::Wire;
use crate::check::{self, Summary};
use crate::error::{Site, refuse_at};
use crate::limits;
use crate::names::listed;
use crate::netlist::{Edge, Instance, Module, Netlist, NodeId, Op};

impl Netlist {
    /// Adds this design to the one being described, as the instance `name`, on the present clock.
    ///
    /// Every input must be driven, `rst` included. A bidirectional pin `p` becomes the input `p`
    /// and the outputs `p_out` and `p_oe`, and a pin that passes a clock on is left out. Loops and
    /// clock crossings are followed through the instance, as through any other.
    ///
    /// ```
    /// # use cyclane_hdl::prelude::*;
    /// let doubler = Netlist::build("doubler", || output("y", input("x", unsigned(8)) << 1))?;
    /// let netlist = Netlist::build("top", || {
    ///     let doubler = doubler.instantiate("u_doubler");
    ///     doubler.input("x").set(input("level", unsigned(8)));
    ///     output("doubled", doubler.output("y"));
    /// })?;
    /// assert_eq!(netlist.modules().len(), 2);
    /// # Ok::<(), cyclane_hdl::Error>(())
    /// ```
    #[track_caller]
    pub fn instantiate(&self, name: &str) -> Linked {
        match &self.top().clocks[..] {
            [clock] => self.instantiate_with_clocks(name, &[(clock, Domain::current())]),
            _ => self.instantiate_with_clocks(name, &[]),
        }
    }

    /// As [`instantiate`](Self::instantiate), with a domain for each of the design's clocks. A
    /// domain of falling edges inverts the clock, and its reset plays no part.
    #[track_caller]
    pub fn instantiate_with_clocks(&self, name: &str, clocks: &[(&str, Domain)]) -> Linked {
        let (top, site) = (self.top(), Location::caller());
        let edge = |clock| Some(clocks.iter().find(|(own, _)| own == clock)?.1.edge());
        let edges: Option<Vec<Edge>> = top.clocks.iter().map(edge).collect();
        let Some(edges) = edges.filter(|edges| edges.len() == clocks.len()) else {
            let (design, clocks) = (&top.name, listed(&top.clocks));
            refuse_at(
                site,
                format!(
                    "the clocks of `{design}` are {clocks}; give `instantiate_with_clocks` one \
                     domain for each"
                ),
            );
        };
        with(|context, site| {
            let mut inputs = IndexMap::new();
            for port in &top.inputs {
                let wire = context.wire(top[port.node].shape, None, site);
                let label = format!("{}_{}", name.trim_start_matches("u_"), port.name);
                context.scope().nodes[wire.node.index()].name = Some(label);
                inputs.insert(port.name.clone(), wire);
            }
            let wires: Vec<Signal> = inputs.values().copied().collect();
            let outputs = context.link(self, name, &edges, &wires, site);
            let outputs = top.outputs.iter().map(|port| port.name.clone()).zip(outputs).collect();
            Linked { name: name.to_owned(), inputs, outputs }
        })
    }
}

/// The ports of an instance that [`Netlist::instantiate`] made.
#[derive(Clone, Debug)]
pub struct Linked {
    name: String,
    inputs: IndexMap<String, Signal>,
    outputs: IndexMap<String, Signal>,
}

impl Linked {
    /// The wire that drives the input `name`.
    #[track_caller]
    pub fn input(&self, name: &str) -> Wire {
        Wire(self.port(true, name, Location::caller()))
    }

    /// The output `name`.
    #[track_caller]
    pub fn output(&self, name: &str) -> Signal {
        self.port(false, name, Location::caller())
    }

    /// Connects a bundle, such as a stream, to the ports that [`input`](crate::input) made of `name`.
    #[track_caller]
    pub fn feed(&self, name: &str, value: impl Hardware) {
        let site = Location::caller();
        for_each(&value.value_of(), name, |leaf| {
            let port = self.port(!leaf.flipped, leaf.path, site);
            let (to, from) = if leaf.flipped { (leaf.signal, port) } else { (port, leaf.signal) };
            with_site(site, |context, site| context.assign(to, from, site));
        });
    }

    /// The ports that [`output`](crate::output) made of `name`, as a bundle of the type of `like`.
    #[track_caller]
    pub fn take<T: Bundle>(&self, name: &str, mut like: T) -> T {
        let site = Location::caller();
        replace_each(&mut like, name, |leaf| {
            let port = self.port(leaf.flipped, leaf.path, site);
            if port.shape != leaf.signal.shape {
                let (instance, path, wanted) = (&self.name, leaf.path, leaf.signal.shape);
                refuse_at(site, format!("`{instance}.{path}` is {}, not {wanted}", port.shape));
            }
            port
        });
        like
    }

    fn port(&self, is_input: bool, name: &str, site: Site) -> Signal {
        let (kind, ports) =
            if is_input { ("input", &self.inputs) } else { ("output", &self.outputs) };
        ports.get(name).copied().unwrap_or_else(|| {
            let (instance, known) = (&self.name, listed(ports.keys()));
            refuse_at(site, format!("`{instance}` has no {kind} `{name}`; it has {known}"))
        })
    }
}

/// For a module of a linked netlist on given edges, its definition here and what its ports do.
type Copies = HashMap<(usize, Vec<Edge>), (usize, Summary)>;

impl Context {
    /// Instantiates `netlist` in the present module, and returns its outputs. Each of its clocks
    /// rises at the one of `edges` in the same place.
    pub(crate) fn link(
        &mut self,
        netlist: &Netlist,
        name: &str,
        edges: &[Edge],
        inputs: &[Signal],
        site: Site,
    ) -> Vec<Signal> {
        let mut depths: Vec<usize> = Vec::new();
        for module in netlist.modules() {
            let deepest = module.instances.iter().map(|instance| depths[instance.module]).max();
            depths.push(deepest.unwrap_or(0) + 1);
        }
        if self.scopes.len() + depths[depths.len() - 1] > limits::HIERARCHY_DEPTH + 1 {
            refuse_at(site, format!("modules nest more than {} deep", limits::HIERARCHY_DEPTH));
        }
        self.warnings.extend(netlist.warnings_as_child());
        let (module, summary) =
            self.copy(netlist, depths.len() - 1, edges, &mut Copies::new(), site);

        let (top, instance) = (netlist.top(), self.scope().children.len());
        let mut outputs = Vec::new();
        for (port, output) in top.outputs.iter().enumerate() {
            let (op, inner) = (Op::InstanceOutput { instance, port }, &top[output.node]);
            let signal = self.add(op, inner.shape, Timing::Plain, site);
            self.scope().nodes[signal.node.index()].meaning = inner.meaning.clone();
            outputs.push(signal);
        }
        let instance = Instance {
            name: name.to_owned(),
            module,
            clocks: edges.iter().map(|edge| edge.clock).collect(),
            inputs: inputs.iter().map(|&input| self.node(input, site)).collect(),
            outputs: outputs.iter().map(|output| output.node).collect(),
        };
        self.scope().children.push(Child { instance, summary });
        outputs
    }

    /// Adds a module of `netlist`, with those below it, to the definitions.
    fn copy(
        &mut self,
        netlist: &Netlist,
        index: usize,
        edges: &[Edge],
        copies: &mut Copies,
        site: Site,
    ) -> (usize, Summary) {
        if let Some(known) = copies.get(&(index, edges.to_vec())) {
            return known.clone();
        }
        let mut module = netlist.modules[index].clone();
        module.tristates.clear();
        module.clock_outputs.clear();
        module.for_each_edge(|edge| edge.falling ^= edges[edge.clock].falling);
        let inverts = module.primitive.iter_mut().flat_map(|primitive| &mut primitive.inverts);
        inverts.zip(edges).for_each(|(inverts, edge)| *inverts ^= edge.falling);
        let mut summaries = Vec::new();
        for instance in &mut module.instances {
            let edges: Vec<Edge> = instance.clocks.iter().map(|&clock| edges[clock]).collect();
            let (definition, summary) = self.copy(netlist, instance.module, &edges, copies, site);
            instance.module = definition;
            summaries.push(summary);
        }

        let mut connected = module.clone();
        connected.for_each_edge(|edge| edge.clock = edges[edge.clock].clock);
        let scope = reopened(connected, summaries, self.domain, site);
        let order: Vec<NodeId> = (0..scope.nodes.len()).map(NodeId::new).collect();
        // Its own crossings were judged when it was built.
        let (summary, _) = check::summarize(&scope, &order, &self.clocks, false);
        let copy = (self.definitions.insert_full(module).0, summary);
        copies.insert((index, edges.to_vec()), copy.clone());
        copy
    }
}

impl Module {
    fn for_each_edge(&mut self, change: impl FnMut(&mut Edge)) {
        let registers = self.nodes.iter_mut().filter_map(|node| match &mut node.op {
            Op::Register(register) => Some(&mut register.edge),
            _ => None,
        });
        let ports = self.memories.iter_mut().flat_map(|memory| &mut memory.ports);
        let checks = self.checks.iter_mut().flat_map(|check| &mut check.edges);
        registers.chain(ports.map(|port| &mut port.edge)).chain(checks).for_each(change);
    }
}

/// As much of the scope that made `module` as the checks read.
fn reopened(module: Module, summaries: Vec<Summary>, domain: Domain, site: Site) -> Scope {
    let mut scope = Scope::new(module.name.clone(), site, domain);
    scope.is_imported = true;
    for port in &module.inputs {
        let signal = Signal::new(scope.id, port.node, module[port.node].shape, Timing::Plain);
        let name = port.name.clone();
        scope.inputs.push(Input { name, signal, source: Source::Flipped, implicit: false });
    }
    for port in module.outputs {
        let (name, node) = (port.name, port.node);
        scope.outputs.push(Output { name, node, timing: Timing::Plain, drives: None, site });
    }
    for memory in module.memories {
        scope.memories.push(DraftMemory {
            port_sites: vec![site; memory.ports.len()],
            memory,
            declared_under: Vec::new(),
            reports_collisions: false,
        });
    }
    let children = module.instances.into_iter().zip(summaries);
    scope.children = children.map(|(instance, summary)| Child { instance, summary }).collect();
    scope.sites = vec![site; module.nodes.len()];
    scope.nodes = module.nodes;
    scope
}
