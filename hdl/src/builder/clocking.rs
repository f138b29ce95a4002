//! Making and entering clock domains, and crossing between them.

use super::constant::bit;
use super::context::with;
use super::domain::{Domain, DomainReset};
use super::operand::Hardware;
use super::refuse::{refuse, refuse_at};
use super::scope::InputDriver;
use super::signal::{Signal, Timing};
use super::variable::Reg;
use crate::limits;
use crate::netlist::{Edge, Op, Reset};

impl Domain {
    /// The rising edge of the top's clock pin `clock`. It has no reset, so before a register asks
    /// for one, add it or say [`without_reset`](Self::without_reset).
    #[track_caller]
    pub fn new(clock: &str) -> Self {
        with(|context, site| {
            let known = context.clocks.pins().find(|&(_, name)| name == clock).map(|(at, _)| at);
            let clock = known.unwrap_or_else(|| context.clocks.add(clock, None, None));
            if context.clocks.pins().count() > limits::CLOCKS {
                refuse_at(site, format!("a design has at most {} clocks", limits::CLOCKS));
            }
            Self { edge: Edge { clock, falling: false }, reset: DomainReset::Missing }
        })
    }

    /// The rising edge of any bit, such as a register that divides a clock. It is related to no other
    /// clock and has no reset, like a [`new`](Self::new) one.
    ///
    /// As in Verilog, an edge that a register makes comes after the edge at which that register
    /// changed, and sees all that this one has committed. Power-up makes no edge.
    ///
    /// ```
    /// # use cyclane_hdl::prelude::*;
    /// let netlist = Netlist::build("ripple", || {
    ///     let low = Reg::new(bit());
    ///     low.set(!low);
    ///     let high = Domain::from_signal(low).run(|| Reg::new(bit()));
    ///     high.set(!high);
    ///     output("quarter", high);
    /// })?;
    /// assert_eq!(netlist.top().generated_clocks.len(), 1);
    /// # Ok::<(), cyclane_hdl::Error>(())
    /// ```
    #[track_caller]
    pub fn from_signal(clock: impl Hardware<Value = Signal>) -> Self {
        Self { edge: generated(clock.value_of(), None), reset: DomainReset::Missing }
    }

    /// The rising edge of a bit that is made from this domain's [`clock`](Self::clock), with this
    /// domain's reset. The two clocks count as related, so values pass between them unchecked.
    #[track_caller]
    pub fn derive(self, clock: impl Hardware<Value = Signal>) -> Self {
        Self { edge: generated(clock.value_of(), Some(self.edge.clock)), ..self }
    }

    /// The clock as a value, which rises at this domain's edge. It can leave by an output, or go
    /// into logic that makes another clock.
    #[track_caller]
    pub fn clock(self) -> Signal {
        let outer = self.enter();
        let level = with(|context, site| context.level_of(self.edge.clock, site));
        let _ = outer.enter();
        if self.edge.falling { !level } else { level }
    }

    /// The present domain.
    #[track_caller]
    pub fn current() -> Self {
        with(|context, _| context.domain)
    }

    /// This domain, reset by a new pin of the top.
    #[track_caller]
    pub fn reset_pin(self, name: &str, kind: Reset) -> Self {
        let source = InputDriver::Pin(self.edge.clock);
        let like = Signal { timing: Timing::Plain, ..bit() };
        let pin = with(|context, site| context.scopes[0].add_input(name, like, source, site));
        self.reset_by(pin, kind)
    }

    /// This domain, reset by `signal`.
    #[track_caller]
    pub fn reset_by(self, signal: Signal, kind: Reset) -> Self {
        with(|context, site| context.require_bit("a reset", signal, site));
        Self { reset: DomainReset::Signal(signal, kind), ..self }
    }

    /// Whether the domain's reset is active; the constant 0 if it has none.
    #[track_caller]
    pub fn in_reset(self) -> Signal {
        let reset = with(|context, site| {
            context.reset_of(self, site).map(|(node, kind)| (context.signal(node), kind))
        });
        match reset {
            Some((level, kind)) if kind.is_active_low() => !level,
            Some((level, _)) => level,
            None => bit(),
        }
    }

    /// Runs `body` with this as the present domain.
    #[track_caller]
    pub fn run<R>(self, body: impl FnOnce() -> R) -> R {
        let outer = self.enter();
        let result = body();
        let _ = outer.enter();
        result
    }

    /// Makes this the present domain, and returns the one that was.
    #[track_caller]
    fn enter(self) -> Self {
        with(|context, site| {
            if self.edge.clock >= context.clocks.names.len() {
                refuse_at(
                    site,
                    "this domain belongs to another design; make it with `Domain::new`",
                );
            }
            std::mem::replace(&mut context.domain, self)
        })
    }
}

/// The rising edge of `signal`, as a new clock that may be `related` to another.
#[track_caller]
fn generated(signal: Signal, related: Option<usize>) -> Edge {
    with(|context, site| {
        context.require_bit("a clock", signal, site);
        let node = context.plain_node("a clock", signal, site);
        let name = context.module()[node].name.clone();
        let name = name.unwrap_or_else(|| format!("clk_of_line_{}", site.line()));
        Edge { clock: context.clocks.add(&name, Some(signal), related), falling: false }
    })
}

impl Signal {
    /// Brings one bit into the present domain through two registers. It must come straight from a
    /// register or a pin: logic that can glitch gets a [warning](crate::Netlist::warnings).
    #[track_caller]
    pub fn synchronize(self) -> Self {
        if self.width() != 1 {
            let (name, shape) = (self.describe(), self.shape);
            refuse(format!(
                "{name} is {shape}, and its bits would arrive in different cycles; \
                 synchronize one bit, or use a two-clock memory"
            ));
        }
        let mut signal = self.crossing("two-register synchronizer");
        for _ in 0..2 {
            let register = Reg::new(self.literal(0));
            register.set(signal);
            signal = register.attribute("ASYNC_REG", "TRUE");
        }
        signal
    }

    /// Lets this value into any clock domain. `reason` says why that is safe, and is exported.
    #[track_caller]
    pub fn crossing(self, reason: &str) -> Self {
        self.derive(self.shape, |node| Op::Crossing(node, reason.to_owned()))
    }
}
