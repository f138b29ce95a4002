//! The builder's lower level, for programs that translate another language into a netlist.
//!
//! A front end knows its modules, names and assignments only at run time, so it cannot use
//! [`#[module]`](macro@crate::module) or `let`. All here must be called inside [`Netlist::build`].

use std::collections::HashMap;

use super::assertions::add_check;
use super::context::with;
use super::domain::Domain;
use super::resolution;
pub use super::scope::Driver;
use super::scope::InputDriver;
use super::signal::{Signal, Timing};
use super::tristate::{self, Tristate};
pub use crate::error::LoopStep;
use crate::netlist::{
    CheckKind, Declaration, Load, Module, Netlist, NodeId, Op, Piece, Primitive, Statement,
};

/// Marks the present module as imported. Its clock crossings are then warnings and not errors, and
/// its pins belong to no clock.
pub fn mark_imported() {
    with(|context, _| context.scope().is_imported = true);
}

/// Gives `signal` two numbers of the front end's own, by which the error for a combinational loop
/// [lists it](crate::Error::loop_steps).
pub fn mark(signal: Signal, mark: [usize; 2]) {
    with(|context, site| {
        let node = context.node(signal, site);
        context.scope().origin.marks.insert(node, mark);
    });
}

/// Lets a message put `place` after the name of a register or a memory of the present module.
pub fn locate(name: &str, place: String) {
    with(|context, _| context.scope().origin.places.insert(name.to_owned(), place));
}

/// Adds a line to the netlist's [`warnings`](Netlist::warnings), unless it has that line.
pub fn warn(warning: String) {
    with(|context, _| context.warnings.insert(warning));
}

/// The name of the present module.
pub fn module_name() -> String {
    with(|context, _| context.module().name.clone())
}

/// The names of the design's clock pins so far.
pub fn clock_names() -> Vec<String> {
    with(|context, _| context.clocks.pins().map(|(_, name)| name.clone()).collect())
}

/// Makes the clock `name` a pin of the top, even if nothing uses it.
pub fn clock_pin(name: &str) -> Domain {
    let domain = Domain::new(name);
    with(|context, _| context.scope().kept_clocks.push(domain.edge.clock));
    domain
}

/// The rising edge of `signal`, as a clock that is related to no other and that messages call `name`.
pub fn named_clock(signal: Signal, name: &str) -> Domain {
    let domain = Domain::from_signal(signal);
    with(|context, _| name.clone_into(&mut context.clocks.names[domain.edge.clock]));
    domain
}

/// The node of `signal` in the present module.
pub fn node(signal: Signal) -> NodeId {
    with(|context, site| context.node(signal, site))
}

/// Names `signal`, or an alias if it is a constant or has a name, and keeps that even if nothing
/// reads it.
pub fn keep_as(signal: Signal, name: &str) -> Signal {
    let is_unnamed =
        signal.value().is_none() && with(|context, _| context.module()[signal.node].name.is_none());
    let named = if is_unnamed { signal } else { signal.derive(signal.shape, Op::Alias) };
    with(|context, _| {
        context.module()[named.node].name = Some(name.to_owned());
        context.scope().kept_nodes.push(named.node);
    });
    named
}

/// Says what the source has declared under `name`. Traces then show only the declared signals.
pub fn declare(name: &str, declaration: Declaration) {
    with(|context, _| context.module().declarations.insert(name.to_owned(), declaration));
}

/// Says that what is [declared](declare) as `name` is the clock pin of `domain`. The first such name
/// is that of a child's port. The inverse of a pin gets none.
pub fn name_clock(domain: Domain, name: &str) {
    let named = (!domain.edge.falling).then(|| (name.to_owned(), domain.edge.clock));
    with(|context, _| context.scope().clock_names.extend(named));
}

/// Names and keeps the register or the latch that drives the wire `signal`. Returns whether one
/// without a name does.
pub fn name_state(signal: Signal, name: &str) -> bool {
    with(|context, site| {
        let wire = context.node(signal, site);
        context.scope().name_state(wire, name)
    })
}

/// A register without a reset. It holds the constant `initial` until [`set_next`] is called.
pub fn register(domain: Domain, initial: Signal) -> Signal {
    with(|context, site| context.register(domain, initial, false, site))
}

/// Replaces what a [`register`] does at its clock edge.
pub fn set_next(register: Signal, statements: Vec<Statement>) {
    with(|context, _| context.register_mut(register.node).next = statements);
}

/// Gives `register` an asynchronous [`Load`], with Verilog's meaning, after those that it has.
pub fn add_load(register: Signal, signal: Signal, value: Signal) {
    let load = Load { signal: node(signal), value: node(value) };
    with(|context, _| context.register_mut(register.node).loads.push(load));
}

/// Makes a new `latch` one that Verilog assigns with `=`.
pub fn make_blocking(latch: Signal) {
    with(|context, _| {
        if let crate::netlist::Op::Latch(latch) = &mut context.module()[latch.node].op {
            latch.is_blocking = true;
        }
    });
}

/// The level of a net with these `drivers` and a place in `pulls` for each bit, and the bits of it
/// that are driven. The report of a fight has the net as `described`.
#[track_caller]
pub fn resolve(described: &str, drivers: &[Driver], pulls: &[Option<bool>]) -> [Signal; 2] {
    let name = |_: &str| described.to_owned();
    let site = std::panic::Location::caller();
    let drive = resolution::resolve(pulls.len(), drivers, Some((&name, site)));
    [drive.level(pulls), drive.mask()]
}

/// Makes a [`Tristate::pin`] with one driver. Returns its level, and the bits of it that are driven.
pub fn pad(name: &str, signed: bool, driver: &Driver, pulls: &[Option<bool>]) -> [Signal; 2] {
    let value = driver.value.cast(signed);
    let net = Tristate::pin(name, value).pull(pulls);
    net.drive_as(&driver.name, value, driver.enable);
    let outside = with(|context, _| context.scope().shared_nets[&net.level().node].pin.clone());
    let (_, outside) = outside.expect("it was made as a pin");
    [net.level(), outside.enable | driver.enable.repeat(pulls.len() / driver.enable.width())]
}

/// A check that prints `text`, ends the simulation or counts, at each edge of `domain` at which it
/// `acts`. Without a domain that is once, at power-up. `text` refers to `values` by their indices.
pub fn system_task(
    kind: CheckKind,
    domain: Option<Domain>,
    acts: Signal,
    message: &str,
    text: Vec<Piece>,
    values: &[Signal],
) {
    let edges = Vec::from_iter(domain.map(|domain| domain.edge));
    add_check(kind, edges, Some(acts), (kind == CheckKind::Cover).into(), message);
    let shown =
        values.iter().enumerate().map(|(index, &value)| (format!("value{index}"), node(value)));
    let shown = shown.collect();
    with(|context, _| {
        let check = context.module().checks.last_mut().expect("it was just added");
        (check.shown, check.text) = (shown, text);
    });
}

/// Starts the definition `name` of a child, which is the present module until [`close_module`].
pub fn open_module(name: String) {
    with(|context, site| context.open_module(name, site));
}

/// Makes the present child the model of the primitive `name`, with these Verilog literals for its
/// parameters. All its pins must be inputs and outputs, and none a clock input.
pub fn set_primitive(name: &str, parameters: Vec<(String, String)>) {
    let primitive = Primitive { name: name.to_owned(), parameters, inverts: Vec::new() };
    with(|context, _| context.module().primitive = Some(primitive));
}

/// Adds an input to the present child, which its parent drives with `source`.
pub fn add_input(name: &str, source: Signal) -> Signal {
    let like = Signal { timing: Timing::Plain, ..source };
    with(|context, site| context.scope().add_input(name, like, InputDriver::Parent(source), site))
}

/// Adds an output to the present child.
pub fn add_output(name: &str, signal: Signal) {
    with(|context, site| context.add_output(name, signal, None, site));
}

/// Ends the present child, makes it the instance `name` in its parent, and returns its outputs.
pub fn close_module(name: &str) -> Vec<Signal> {
    tristate::resolve_all();
    with(|context, site| context.close_module(name, site).0)
}

/// Shares one definition among children that differ only in its name, for a language that does not
/// say which blocks have the same type. The first one's name stays.
#[derive(Default)]
pub struct SharedDefinitions(HashMap<Module, usize>);

impl SharedDefinitions {
    /// As [`close_module`].
    pub fn close_module(&mut self, name: &str) -> Vec<Signal> {
        let outputs = close_module(name);
        with(|context, _| {
            let scope = context.scopes.last_mut().expect("the top is never left");
            let child = scope.module.instances.last_mut().expect("it was just closed");
            let own = context.definitions[child.module].clone();
            child.module =
                *self.0.entry(Module { name: String::new(), ..own }).or_insert(child.module);
        });
        outputs
    }
}

/// Makes `netlist` the instance `name`, and returns its outputs. All lists are in its top's order.
pub fn link(netlist: &Netlist, name: &str, clocks: &[Domain], inputs: &[Signal]) -> Vec<Signal> {
    let edges = Vec::from_iter(clocks.iter().map(|domain| domain.edge));
    with(|context, site| context.link(netlist, name, &edges, inputs, site))
}
