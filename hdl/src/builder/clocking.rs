//! Making and entering clock domains, and crossing between them.

use super::constant::bit;
use super::context::with;
use super::domain::{Domain, DomainReset};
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
            let (clock, _) = context.clocks.insert_full(clock.to_owned());
            if clock >= limits::CLOCKS {
                refuse_at(site, format!("a design has at most {} clocks", limits::CLOCKS));
            }
            Self { edge: Edge { clock, falling: false }, reset: DomainReset::Missing }
        })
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
            if self.edge.clock >= context.clocks.len() {
                refuse_at(
                    site,
                    "this domain belongs to another design; make it with `Domain::new`",
                );
            }
            std::mem::replace(&mut context.domain, self)
        })
    }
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
