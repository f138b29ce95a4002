//! Gates, dividers and multiplexers of clocks. None of them can glitch.
//!
//! Each is a module of its own, which a timing constraint can name. The edges of each come in the
//! same round as those of its source, so a value passes between the two domains as it does within one.

use super::bundle::Bundle;
use super::choice::mux;
use super::constant::{bit, unsigned};
use super::context::with;
use super::domain::Domain;
use super::hierarchy::{argument, instantiate};
use super::latch::latch;
use super::operand::Hardware;
use super::refuse::refuse;
use super::signal::Signal;
use super::variable::Reg;
use crate::netlist::width_for;

impl Domain {
    /// The attribute that tells an export by how much a gate divides its clock.
    #[doc(hidden)]
    pub const DIVIDER_ATTRIBUTE: &str = "cyclane_divides_by";

    /// This domain, with only the edges before which `enable` is 1. While the gate is closed the
    /// registers behind it also miss a synchronous reset.
    ///
    /// ```
    /// # use cyclane_hdl::prelude::*;
    /// let netlist = Netlist::build("gated", || {
    ///     let awake = Domain::current().gated(input("enable", bit()));
    ///     let count = awake.run(|| Reg::new(unsigned(8)));
    ///     count.set(count + 1);
    ///     output("count", count);
    /// })?;
    /// assert!(Verilog::new(&netlist).to_string().contains("clock_gate"));
    /// # Ok::<(), cyclane_hdl::Error>(())
    /// ```
    #[track_caller]
    pub fn gated(self, enable: impl Hardware<Value = Signal>) -> Self {
        let enable = enable.value_of();
        with(|context, site| context.require_bit("a gate's enable", enable, site));
        self.derive(self.module("clock_gate", || gate(argument("enable", enable))))
    }

    /// This domain, with the first of every `ratio` pulses of its clock. A pulse keeps its length.
    /// A synchronous reset must last for `ratio` cycles to be seen.
    #[track_caller]
    pub fn divided(self, ratio: usize) -> Self {
        if ratio == 0 {
            refuse("a clock cannot be divided by zero");
        }
        let divider = || {
            let count = Reg(Reg::new(unsigned(width_for(ratio - 1))).named("count"));
            count.set(mux(count.eq(ratio - 1), 0, count + 1));
            gate(count.eq(0)).attribute(Self::DIVIDER_ATTRIBUTE, &ratio.to_string())
        };
        self.derive(self.module(&format!("clock_divider_{ratio}"), divider))
    }

    /// The clock of `yes` while `select` is 1, and else that of `no`. It is related to both if they
    /// are related, and has no reset.
    ///
    /// `select` may come from any domain. A change stops the one clock within four of its cycles,
    /// and starts the other within four of that one's. Until then `select` must keep its new value.
    #[track_caller]
    pub fn select(select: impl Hardware<Value = Signal>, yes: Self, no: Self) -> Self {
        let select = select.value_of();
        with(|context, site| context.require_bit("a clock's select", select, site));
        let clock = no.module("clock_mux", || {
            let select = argument("select", select);
            let sides = [("yes", yes, select), ("no", no, !select)];
            let is_on = sides.map(|(name, domain, _)| {
                Reg(domain.run(|| Reg::new(bit())).named(&format!("{name}_is_on")))
            });
            let [yes, no] = [0, 1].map(|side| {
                let (name, domain, is_chosen) = sides[side];
                domain.run(|| {
                    let is_free =
                        (!is_on[1 - side]).synchronize().named(&format!("{name}_is_free"));
                    let passes = is_chosen.synchronize().named(&format!("{name}_is_chosen"));
                    is_on[side].set(passes & is_free);
                    gate(*is_on[side] & passes)
                })
            });
            yes | no
        });
        let [first, second] = [yes, no].map(|own| with(|c, _| c.clocks.family(own.edge.clock)));
        let unrelated = Self::from_signal(clock);
        if first == second { Self { edge: no.derive(clock).edge, ..unrelated } } else { unrelated }
    }

    /// An instance of the module `name` in this domain, whose one output is a clock.
    #[track_caller]
    fn module(self, name: &str, body: impl FnOnce() -> Signal) -> Signal {
        self.run(|| instantiate(name.to_owned(), module_path!(), body))
    }
}

/// The present domain's clock, behind a latch that lets `enable` change only while the clock is low.
fn gate(enable: Signal) -> Signal {
    let clock = Domain::current().clock();
    clock & latch(!clock, enable, bit()).named("is_open")
}
