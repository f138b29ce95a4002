//! The pins of the top.

use std::panic::Location;

use super::bundle::{AnyBundle, Bundle, for_each, replace_each};
use super::choice::mux;
use super::context::{Context, with, with_site};
use super::domain::Domain;
use super::operand::Hardware;
use super::refuse::refuse_at;
use super::scope::InputDriver;
use super::signal::{Signal, Timing};
use crate::error::Site;
use crate::netlist::Tristate;

/// Adds input pins of the same type as `like`, in the present clock domain. A bundle's pins are
/// called `name_field`, and its flipped fields become outputs.
#[track_caller]
pub fn input<T: Bundle>(name: &str, mut like: T) -> T {
    add_inputs(name, &mut like, Location::caller());
    like
}

fn add_inputs(name: &str, like: &mut dyn AnyBundle, site: Site) {
    replace_each(like, name, |leaf| {
        with_site(site, |context, site| {
            context.require_top(leaf.path, site);
            if leaf.flipped {
                context.flipped_output(leaf.path, leaf.signal, None, site)
            } else {
                context.pin(leaf.path, leaf.signal, site)
            }
        })
    })
}

/// Adds output pins that carry `value`. A bundle's pins are called `name_field`, and its flipped
/// fields become inputs.
#[track_caller]
pub fn output(name: &str, value: impl Hardware) {
    add_outputs(name, &value.value_of(), Location::caller());
}

fn add_outputs(name: &str, value: &dyn AnyBundle, site: Site) {
    for_each(value, name, |leaf| {
        with_site(site, |context, site| {
            context.require_top(leaf.path, site);
            if leaf.flipped {
                let pin = context.pin(leaf.path, leaf.signal, site);
                context.assign(leaf.signal, pin, site);
            } else {
                context.add_output(leaf.path, leaf.signal, None, site);
            }
        })
    });
}

/// Adds a bidirectional pin, driven with `value` while `enable` is 1, and returns its level.
///
/// The Verilog has one `inout`. In simulation the input `name` is what the outside drives, and the
/// outputs `name_out` and `name_oe` are `value` and `enable`. So the outside always yields; on a
/// [`Tristate::pin`](crate::Tristate::pin) it drives at will, and the pin can have pulls and several drivers.
#[track_caller]
pub fn inout(
    name: &str,
    value: impl Hardware<Value = Signal>,
    enable: impl Hardware<Value = Signal>,
) -> Signal {
    let (value, enable) = (value.value_of(), enable.value_of());
    let level = mux(enable, value, input(name, value));
    with(|context, site| {
        let output = context.scope().outputs.len();
        context.add_output(&format!("{name}_out"), value, None, site);
        context.add_output(&format!("{name}_oe"), enable, None, site);
        let (input, level_node) = (context.scope().inputs.len() - 1, level.node);
        let tristate =
            Tristate { input, output, enable: output + 1, level: level_node, outside: None };
        context.module().tristates.push(tristate);
        context.scope().kept_nodes.push(level.node);
    });
    level
}

/// Adds a pin that forwards the clock of `domain`, inverted if the domain is of falling edges.
///
/// The pin is in the Verilog. It is no port of a simulation, as an [`output`] of
/// [`Domain::clock`] would be.
#[track_caller]
pub fn output_clock(name: &str, domain: Domain) {
    with(|context, site| {
        context.require_top(name, site);
        context.scope().kept_clocks.push(domain.edge.clock);
        context.module().clock_outputs.push((name.to_owned(), domain.edge));
        context.scope().clock_output_sites.push(site);
    });
}

impl Context {
    fn require_top(&self, name: &str, site: Site) {
        if self.scopes.len() > 1 {
            let fix = format!("make `{name}` an argument or a result of this module");
            refuse_at(site, format!("only the top has pins; {fix}"));
        }
    }

    fn pin(&mut self, name: &str, like: Signal, site: Site) -> Signal {
        let source = InputDriver::Pin(self.domain.edge.clock);
        self.scope().add_input(name, Signal { timing: Timing::Plain, ..like }, source, site)
    }
}
