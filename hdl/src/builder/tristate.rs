//! Nets with several drivers, at any level of the hierarchy.
//!
//! Each module resolves its own drivers into a value and an enable. Where the net is an argument,
//! those leave as two outputs, and are one more driver in the parent.

use std::ops::RangeBounds;
use std::panic::Location;

use super::assertions::condition_signals;
use super::bundle::{Bundle, Visitor};
use super::constant::unsigned;
use super::context::{Context, with, with_site};
use super::operand::{Hardware, Like};
use super::ports::{input, output};
use super::refuse::{refuse, refuse_at};
use super::resolution::{Drive, resolve};
use super::scope::{Driver, InputDriver, SharedNet};
use super::signal::Signal;
use super::variable::Wire;
use crate::error::Site;
use crate::netlist::{self, NodeId, Op, Outside};

/// A net that several drivers take turns to drive, or a range of its bits.
///
/// As an argument of a [module](macro@crate::module) it is an `inout` port. A bit that nothing
/// drives has its pull, and without one reads as zero. Drivers may overlap while they agree, as on
/// an open-drain line. If they fight at a clock edge, the simulator reports the net and the drivers.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// #[module]
/// fn device(line: Tristate, pulls_low: Signal) -> Signal {
///     line.drive(0, pulls_low);
///     line.level()
/// }
///
/// let netlist = Netlist::build("pair", || {
///     let line = Tristate::pin("line", bit()).pull_up();
///     output("seen", input("low", [bit(); 2]).map(|low| device(line, low)));
/// })?;
/// assert!(Verilog::new(&netlist).to_string().contains("inout wire line"));
/// # Ok::<(), cyclane_hdl::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Tristate(Signal);

impl Bundle for Tristate {
    fn map_signals(&self, visitor: &mut Visitor<'_>) -> Self {
        Self(self.0.map_signals(visitor))
    }
}

impl Tristate {
    /// A net of the shape of `like`, inside the design. The export makes multiplexers of it.
    #[track_caller]
    pub fn new(like: impl Hardware<Value = Signal>) -> Self {
        let level = *Wire::new(like);
        with(|context, _| context.scope().shared_nets.insert(level.node, SharedNet::new(level)));
        Self(level)
    }

    /// A net that is also a pin of the top, and an `inout` in the Verilog.
    ///
    /// In a simulation the output `name` is its level. The outside drives the input `name$in` onto
    /// the bits that are set in `name$ie`, as a testbench's `inout` does.
    #[track_caller]
    pub fn pin(name: &str, like: impl Hardware<Value = Signal>) -> Self {
        let net = Self::new(like);
        let bits = unsigned(net.0.width());
        let value = input(&format!("{name}$in"), net.0.zeroed()).as_unsigned();
        let outside = Driver::new("the outside", value, input(&format!("{name}$ie"), bits));
        output(name, net.0);
        with(|context, _| {
            let scope = context.scope();
            let level = scope.outputs.len() - 1;
            scope.module[net.0.node].name = Some(name.to_owned());
            scope.shared_nets[&net.0.node].pin = Some((level, outside));
        });
        net
    }

    /// What it shows.
    pub fn level(self) -> Signal {
        self.0
    }

    /// Drives it with `value` while `enable` is 1 and the enclosing [`when`](crate::when)s apply.
    /// `enable` has one bit, or one for each of the net's.
    #[track_caller]
    pub fn drive(self, value: impl Like<Signal>, enable: impl Like<Signal>) {
        let site = Location::caller();
        let (value, enable) = (value.like(&self.0), enable.like(&false.into()));
        self.drive_as(&format!("{}:{}", site.file(), site.line()), value, enable);
    }

    /// As [`drive`](Self::drive), for a driver that the report of a fight calls `name`.
    #[track_caller]
    pub(super) fn drive_as(self, name: &str, value: Signal, enable: Signal) {
        let conditions = with(|context, site| {
            context.require_same_shape("`drive`", self.0, value, site);
            context.plain_node("what is driven", value, site);
            context.plain_node("a driver's enable", enable, site);
            let (net, _) = context.shared_net(self.0, site);
            let scope = context.scope();
            scope.conditions_since(scope.drivers.get(&net).map_or(&[], |own| &own.declared_under))
        });
        if enable.width() != 1 && enable.width() != value.width() {
            let (name, shape, width) = (enable.describe(), enable.shape, value.width());
            refuse(format!("a driver's enable has 1 bit or {width}, but {name} is {shape}"));
        }
        let gates = condition_signals(&conditions).into_iter();
        let enable = gates.fold(enable.as_unsigned(), |all, gate| all & gate.repeat(all.width()));
        let driver = Driver::new(name, value.as_unsigned(), enable);
        with(|context, site| context.add_driver(self.0, driver, site));
    }

    /// Makes each bit 1 while nothing drives it.
    #[track_caller]
    pub fn pull_up(self) -> Self {
        self.pull(&vec![Some(true); self.0.width()])
    }

    /// Makes each bit 0 while nothing drives it. That shows only at a pin, which would else float.
    #[track_caller]
    pub fn pull_down(self) -> Self {
        self.pull(&vec![Some(false); self.0.width()])
    }

    #[track_caller]
    pub(super) fn pull(self, pulls: &[Option<bool>]) -> Self {
        with(|context, site| context.add_pulls(self.0, pulls, site));
        self
    }

    /// The bits in `range`, as a net that can be driven, pulled and passed on.
    #[track_caller]
    pub fn bits(self, range: impl RangeBounds<usize>) -> Self {
        Self(self.0.bits(range))
    }

    /// Bit `index`, likewise.
    #[track_caller]
    pub fn bit(self, index: usize) -> Self {
        self.bits(index..=index)
    }
}

impl Context {
    /// The net of the present module that `signal` is a part of, and the bit at which it starts.
    fn shared_net(&mut self, signal: Signal, site: Site) -> (NodeId, usize) {
        let (mut node, mut start) = (self.node(signal, site), 0);
        let is_child = self.scopes.len() > 1;
        while !self.scope().shared_nets.contains_key(&node) {
            match self.module()[node].op {
                Op::Slice(whole, low) => (node, start) = (whole, start + low),
                Op::Alias(source) if source != node => node = source,
                Op::Input(_) if is_child => {
                    let port = SharedNet::new(self.signal(node));
                    self.scope().shared_nets.insert(node, port);
                }
                _ => refuse_at(
                    site,
                    format!(
                        "{} is only a value, and cannot be driven; a `Tristate` goes down into \
                         modules as an argument, and through nothing else",
                        self.describe(signal)
                    ),
                ),
            }
        }
        (node, start)
    }

    fn add_driver(&mut self, signal: Signal, driver: Driver, site: Site) {
        let (net, low) = self.shared_net(signal, site);
        self.scope().shared_nets[&net].drivers.push(Driver { low, ..driver });
    }

    fn add_pulls(&mut self, signal: Signal, pulls: &[Option<bool>], site: Site) {
        let (net, low) = self.shared_net(signal, site);
        let scope = self.scope();
        let name = scope.describe(net);
        for (own, &pull) in scope.shared_nets[&net].pulls[low..].iter_mut().zip(pulls) {
            if own.zip(pull).is_some_and(|(own, pull)| own != pull) {
                refuse_at(site, format!("{name} is pulled both up and down"));
            }
            *own = own.or(pull);
        }
    }

    /// Makes the present module's `drive` of its input `net` a driver of what the parent gave it.
    fn pass_up(&mut self, net: &SharedNet, drive: Option<Drive>) {
        let child = self.scopes.pop().expect("only a child has such a port");
        let (site, Op::Input(index)) = (child.origin.call, &child.module[net.level.node].op) else {
            unreachable!("the caller has seen that it is an input")
        };
        let (name, InputDriver::Parent(outer)) =
            (&child.inputs[*index].name, child.inputs[*index].driver)
        else {
            refuse_at(site, "a `Tristate` cannot be a flipped field");
        };
        let name = name.clone();
        self.add_pulls(outer, &net.pulls, site);
        let mut outputs = Vec::new();
        if let Some(Drive { value, enable }) = drive {
            let wires = [value, enable].map(|half| self.wire(half.shape, None, site));
            let instance = Some(self.module().instances.len());
            self.add_driver(
                outer,
                Driver { instance, ..Driver::new(&name, wires[0], wires[1]) },
                site,
            );
            outputs = vec![("out", value, wires[0]), ("oe", enable, wires[1])];
        }
        self.scopes.push(child);
        for (suffix, half, wire) in outputs {
            self.add_output(&format!("{name}${suffix}"), half, Some(wire), site);
        }
    }
}

/// Turns the drivers of the present module's nets into logic. It is called as the module ends.
#[track_caller]
pub(super) fn resolve_all() {
    for net in with(|context, _| std::mem::take(&mut context.scope().shared_nets)).into_values() {
        let SharedNet { level, ref drivers, ref pulls, ref pin } = net;
        let (node, site) = with(|context, _| {
            (context.module()[level.node].clone(), context.scope().origin.site(level.node))
        });
        let name = |bits: &str| match &node.name {
            Some(name) => format!("`{name}{bits}`"),
            None => format!("the net{bits} from {}:{}", site.file(), site.line()),
        };
        let all = Vec::from_iter(drivers.iter().chain(pin.iter().map(|(_, own)| own)).cloned());
        let drive = resolve(level.width(), &all, Some((&name, site)));
        if let Op::Input(_) = node.op {
            let drive = (!drivers.is_empty()).then_some(drive);
            with(|context, _| context.pass_up(&net, drive));
            continue;
        }
        Wire(level).set(drive.level(pulls).cast(level.shape.signed));
        if let Some((index, outside)) = pin {
            add_pad(&net, *index, outside, site);
        }
    }
}

/// Adds the outputs with what the design drives onto a pin, whose level is the output `index`.
fn add_pad(net: &SharedNet, index: usize, outside: &Driver, site: Site) {
    let Drive { value, enable } = resolve(net.level.width(), &net.drivers, None);
    let name = with_site(site, |context, _| context.scope().outputs[index].name.clone());
    for (suffix, half) in [("out", value), ("oe", enable)] {
        // As an alias it has a name, which a selection of bits needs in Verilog.
        output(&format!("{name}${suffix}"), half.derive(half.shape, Op::Alias));
    }
    with_site(site, |context, _| {
        let output = context.scope().outputs.len() - 2;
        let Op::Input(enable) = context.module()[outside.enable.node].op else {
            unreachable!("it was made as an input")
        };
        let outside = Some(Outside { enable, level: index, pulls: net.pulls.clone() });
        let (input, level) = (enable - 1, net.level.node);
        let pin = netlist::Tristate { input, output, enable: output + 1, level, outside };
        context.module().tristates.push(pin);
    });
}
