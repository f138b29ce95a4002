//! A finished netlist as an instance inside a description.

use std::collections::HashMap;
use std::panic::Location;

use indexmap::IndexMap;

use super::bundle::{Bundle, for_each, replace_each};
use super::context::{Context, with, with_site};
use super::domain::Domain;
use super::operand::Hardware;
use super::refuse::{refuse, refuse_at};
use super::signal::{Signal, Timing};
use super::tristate::Tristate;
use super::variable::Wire;
use crate::check::{self, InstanceClocks, Origin, PortSummary};
use crate::error::Site;
use crate::names::listed;
use crate::netlist::{ClockDriver, Edge, Instance, Netlist, Op, Unary};

impl Netlist {
    /// Adds this design to the one being described, as the instance `name`, on the present clock.
    ///
    /// Every input must be driven, `rst` included. A bidirectional pin has the ports that it has in a
    /// simulation, which [`connect`](LinkedInstance::connect) puts on a net, and a forwarded clock is left out. Loops and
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
    pub fn instantiate(&self, name: &str) -> LinkedInstance {
        match &self.top().clocks[..] {
            [clock] => self.instantiate_with_clocks(name, &[(clock, Domain::current())]),
            _ => self.instantiate_with_clocks(name, &[]),
        }
    }

    /// As [`instantiate`](Self::instantiate), with a domain for each of the design's clocks. A
    /// domain of falling edges inverts the clock, and its reset plays no part.
    #[track_caller]
    pub fn instantiate_with_clocks(&self, name: &str, clocks: &[(&str, Domain)]) -> LinkedInstance {
        let top = self.top();
        let edge = |clock| Some(clocks.iter().find(|(own, _)| own == clock)?.1.edge);
        let edges: Option<Vec<Edge>> = top.clocks.iter().map(edge).collect();
        let Some(edges) = edges.filter(|edges| edges.len() == clocks.len()) else {
            let (design, clocks) = (&top.name, listed(&top.clocks));
            let fix = "give `instantiate_with_clocks` one domain for each";
            refuse(format!("the clocks of `{design}` are {clocks}; {fix}"));
        };
        with(|context, site| {
            let mut inputs = IndexMap::new();
            for port in &top.inputs {
                let wire = context.wire(top[port.node].shape, None, site);
                let label = format!("{}_{}", name.trim_start_matches("u_"), port.name);
                context.module()[wire.node].name = Some(label);
                inputs.insert(port.name.clone(), wire);
            }
            let wires: Vec<Signal> = inputs.values().copied().collect();
            let outputs = context.link(self, name, &edges, &wires, site);
            let outputs = top.outputs.iter().map(|port| port.name.clone()).zip(outputs).collect();
            LinkedInstance { name: name.to_owned(), inputs, outputs, pads: top.tristates.clone() }
        })
    }
}

/// The ports of an instance that [`Netlist::instantiate`] made.
#[derive(Clone, Debug)]
pub struct LinkedInstance {
    name: String,
    inputs: IndexMap<String, Signal>,
    outputs: IndexMap<String, Signal>,
    pads: Vec<crate::netlist::Tristate>,
}

impl LinkedInstance {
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

    /// Puts the bidirectional pin `name`, with its pulls, on `net`.
    #[track_caller]
    pub fn connect(&self, name: &str, net: Tristate) {
        let names = Vec::from_iter(self.pads.iter().map(|pad| match &pad.outside {
            Some(outside) => self.outputs.get_index(outside.level).expect("it was verified").0,
            None => self.inputs.get_index(pad.input).expect("it was verified").0,
        }));
        let Some(pad) = names.iter().position(|&own| own == name).map(|at| &self.pads[at]) else {
            let (instance, known) = (&self.name, listed(names));
            refuse(format!("`{instance}` has no bidirectional pin `{name}`; it has {known}"));
        };
        Wire(self.inputs[pad.input]).set(net.level());
        let value = self.outputs[pad.output].cast(net.level().shape.signed);
        net.drive_as(&format!("`{}.{name}`", self.name), value, self.outputs[pad.enable]);
        if let Some(outside) = &pad.outside {
            // To the instance the net is the outside, which decides every bit.
            let enable = self.inputs[outside.enable];
            Wire(enable).set(Signal::from(true).repeat(enable.width()));
            net.pull(&outside.pulls);
        }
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

/// For a module of a linked netlist on given edges, its definition in this design and its summary.
type Copies = HashMap<(usize, Vec<Edge>), (usize, PortSummary)>;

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
        self.require_depth(depths[depths.len() - 1], site);
        self.warnings.extend(netlist.warnings_as_child());
        let (module, summary) =
            self.copy(netlist, depths.len() - 1, edges, &mut Copies::new(), site);

        // A generated clock comes as an input, after the others.
        let (mut clocks, mut inputs) = (Vec::new(), inputs.to_vec());
        for &Edge { clock, falling } in edges {
            if self.clocks.signal(clock).is_none() {
                clocks.push(clock);
                continue;
            }
            let level = self.level_of(clock, site);
            let inverse = Op::Unary(Unary::Not, self.node(level, site));
            inputs.push(if falling {
                self.add(inverse, level.shape, Timing::Plain, site)
            } else {
                level
            });
        }

        let (top, instance) = (netlist.top(), self.module().instances.len());
        let mut outputs = Vec::new();
        for (port, output) in top.outputs.iter().enumerate() {
            let (op, inner) = (Op::InstanceOutput { instance, port }, &top[output.node]);
            let signal = self.add(op, inner.shape, Timing::Plain, site);
            self.module()[signal.node].meaning = inner.meaning.clone();
            outputs.push(signal);
        }
        let instance = Instance {
            name: name.to_owned(),
            module,
            clocks,
            inputs: inputs.iter().map(|&input| self.node(input, site)).collect(),
            outputs: outputs.iter().map(|output| output.node).collect(),
        };
        self.module().instances.push(instance);
        self.scope().children.push(summary);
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
    ) -> (usize, PortSummary) {
        if let Some(known) = copies.get(&(index, edges.to_vec())) {
            return known.clone();
        }
        let mut module = netlist.modules[index].clone();
        module.tristates.clear();
        module.clock_outputs.clear();
        let mut summaries = Vec::new();
        for instance in &mut module.instances {
            let edges: Vec<Edge> = instance.clocks.iter().map(|&clock| edges[clock]).collect();
            let (definition, summary) = self.copy(netlist, instance.module, &edges, copies, site);
            instance.module = definition;
            summaries.push(summary);
        }

        let driver = |edge: &Edge| match (self.clocks.signal(edge.clock), edge.falling) {
            (Some(_), _) => ClockDriver::Generated,
            (None, true) => ClockDriver::InvertedPin,
            (None, false) => ClockDriver::Pin,
        };
        module.reclock(&Vec::from_iter(edges.iter().map(driver)));

        // The clocks in their new order: the pins, the new inputs, and those that it makes itself.
        let mut outer = Vec::from_iter(edges.iter().map(|edge| edge.clock));
        outer.sort_by_key(|&clock| self.clocks.signal(clock).is_some());
        let original = &netlist.modules[index];
        let own = (edges.len()..).take(original.generated_clocks.len()).map(|clock| {
            let edge = Edge { clock, falling: false };
            Some(edges[original.source_edge(&netlist.modules, &[], edge)?.clock].clock)
        });
        let clocks = outer.into_iter().map(Some).chain(own);
        let clocks = Vec::from_iter(clocks.map(|clock| Some(self.clocks.family(clock?))));
        let clocking =
            InstanceClocks { names: &self.clocks.names, clocks: &clocks, pins: &[], is_top: false };
        // Its own crossings were reported when it was built.
        let origin = Origin { call: site, ..Origin::default() };
        let (summary, _) = check::summarize(&module, &summaries, &origin, &clocking);
        let copy = (self.definitions.insert_full(module).0, summary);
        copies.insert((index, edges.to_vec()), copy.clone());
        copy
    }
}
