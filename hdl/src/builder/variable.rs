//! Wires and registers: values that are declared first and assigned later.

use std::fmt::Display;
use std::ops::Deref;

use super::bundle::{AnyBundle, Bundle, Visitor, pairs, rebuild, signals};
use super::context::with;
use super::operand::{Hardware, Like};
use super::signal::Signal;

/// A combinational value that can be used before it is assigned. It dereferences to that value.
///
/// It must be assigned in every case, and no assignment may hide an earlier one entirely.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// let netlist = Netlist::build("limit", || {
///     let level = Wire::with_default(input("x", unsigned(8)));
///     when(input("full", bit()), || level.set(255));
///     output("y", level);
/// })?;
/// assert!(Verilog::new(&netlist).to_string().contains("assign y = full ? 8'd255 : x;"));
/// # Ok::<(), cyclane_hdl::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Wire<T = Signal>(pub(crate) T);

impl<T: Bundle> Wire<T> {
    /// A wire of the same type as `like`.
    #[track_caller]
    pub fn new(like: impl Hardware<Value = T>) -> Self {
        let like = like.value_of();
        Self(rebuild(&like, wires(&like, false)))
    }

    /// A wire that has the value `default` whenever no assignment applies.
    #[track_caller]
    pub fn with_default(default: impl Hardware<Value = T>) -> Self {
        let default = default.value_of();
        Self(rebuild(&default, wires(&default, true)))
    }

    /// Drives the wire, under the enclosing [`when`](crate::when)s.
    #[track_caller]
    pub fn set(&self, value: impl Like<T>) {
        assign(&self.0, &value.like(&self.0));
    }
}

/// A register in the present clock domain. It dereferences to its present value.
///
/// It holds that value unless an assignment applies, and of several the last wins.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// let netlist = Netlist::build("toggle", || {
///     let phase = Reg::with_reset(bit());
///     phase.set(!phase);
///     output("phase", phase);
/// })?;
/// assert!(netlist.to_string().contains("on rising clk, initial 1'h0, reset sync_high rst"));
/// # Ok::<(), cyclane_hdl::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Reg<T = Signal>(pub(crate) T);

impl<T: Bundle> Reg<T> {
    /// A datapath register: it starts as the constant `initial`, and ignores resets.
    #[track_caller]
    pub fn new(initial: T) -> Self {
        Self(rebuild(&initial, registers(&initial, false)))
    }

    /// A control register: it starts as the constant `initial`, and its domain's reset restores that.
    /// A domain that was given no reset refuses it.
    #[track_caller]
    pub fn with_reset(initial: T) -> Self {
        Self(rebuild(&initial, registers(&initial, true)))
    }

    /// Gives the register its value for the next cycle, under the enclosing [`when`](crate::when)s.
    #[track_caller]
    pub fn set(&self, value: impl Like<T>) {
        assign(&self.0, &value.like(&self.0));
    }
}

#[track_caller]
fn wires(like: &dyn AnyBundle, is_default: bool) -> Vec<Signal> {
    let leaves = signals(like);
    with(|context, site| {
        let wire = |leaf: Signal| {
            let default = is_default.then(|| context.plain_node("a wire's default", leaf, site));
            context.wire(leaf.shape, default, site)
        };
        leaves.into_iter().map(wire).collect()
    })
}

#[track_caller]
fn registers(initial: &dyn AnyBundle, reset: bool) -> Vec<Signal> {
    let leaves = signals(initial);
    with(|context, site| {
        let register = |leaf| {
            let register = context.register(context.domain, leaf, reset, site);
            context.scope().declare(register.node, None);
            context.scope().kept_nodes.push(register.node);
            register
        };
        leaves.into_iter().map(register).collect()
    })
}

#[track_caller]
fn assign(target: &dyn AnyBundle, value: &dyn AnyBundle) {
    let pairs = pairs(target, value);
    with(|context, site| {
        for (target, value) in pairs {
            context.assign(target, value, site);
        }
    });
}

macro_rules! holders {
    ($($holder:ident),*) => {$(
        impl<T> Deref for $holder<T> {
            type Target = T;

            fn deref(&self) -> &T {
                &self.0
            }
        }

        impl<T: Bundle> Hardware for $holder<T> {
            type Value = T;

            fn value_of(&self) -> T {
                self.0.clone()
            }
        }
    )*};
}

holders!(Wire, Reg);

impl Visitor<'_> {
    /// Visits the field `name`, which the bundle's receiver drives.
    pub fn flipped<T: Bundle>(&mut self, name: impl Display, wire: &Wire<T>) -> Wire<T> {
        Wire(self.reversed(|visitor| visitor.field(name, &wire.0)))
    }
}
