//! Phase-locked loops: clocks at exact ratios and phases of another.

use super::bundle::Bundle;
use super::choice::when;
use super::constant::{bit, unsigned};
use super::context::with;
use super::domain::{Domain, DomainReset};
use super::frontend::{add_input, add_output, close_module, open_module};
use super::latch::latch;
use super::operand::Hardware;
use super::refuse::refuse;
use super::signal::{Signal, Timing};
use super::variable::Reg;
use crate::limits;
use crate::names::listed;
use crate::netlist::{Op, PllClock, Reset, Shape, Waveform, width_for};
use crate::verilog::is_identifier;

/// The reference's cycles until `locked`, to which come some periods of the slowest output.
const LOCKING_CYCLES: u64 = 32;
const LOCKING_PERIODS: u64 = 4;

/// The settings of a PLL. An export has the primitive of its part, and works out the dividers.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// let netlist = Netlist::build("faster", || {
///     let pll = Pll::new(100.0).output("fast", 5, 2).instantiate("u_pll");
///     let fast = pll.domain("fast");
///     let is_locked = fast.run(|| pll.locked().synchronize());
///     fast.reset_by(is_locked, Reset::SyncLow).run(|| {
///         let count = Reg::with_reset(unsigned(8));
///         count.set(count + 1);
///         output("count", count);
///     });
/// })?;
/// assert_eq!(netlist.top().clocks, ["clk"]);
/// # Ok::<(), cyclane_hdl::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "a PLL does nothing until it is instantiated"]
pub struct Pll {
    mhz: f64,
    reset: Option<Signal>,
    outputs: Vec<(String, Waveform)>,
}

/// The outputs of a [`Pll`].
#[derive(Clone, Debug)]
pub struct PllInstance {
    domains: Vec<(String, Domain)>,
    locked: Signal,
}

impl Pll {
    /// The pins that it has beside its clocks: its inputs in their order, and its last output.
    const PINS: [&str; 3] = ["reference", "reset", "locked"];

    /// A PLL for a reference of this rate. A simulation may run that at any other.
    #[track_caller]
    pub fn new(mhz: f64) -> Self {
        if !(0.001..=10_000.0).contains(&mhz) {
            refuse(format!("a PLL's reference must have from 0.001 to 10000 MHz, not {mhz}"));
        }
        Self { mhz, reset: None, outputs: Vec::new() }
    }

    /// Adds a clock with `multiply` cycles in `divide` of the reference's. Its rising edges
    /// coincide with the reference's as often as that allows.
    #[track_caller]
    pub fn output(self, name: &str, multiply: u32, divide: u32) -> Self {
        self.shifted_output(name, multiply, divide, 0.0)
    }

    /// As [`output`](Self::output), but later by `degrees` of its own period.
    #[track_caller]
    pub fn shifted_output(mut self, name: &str, multiply: u32, divide: u32, degrees: f64) -> Self {
        let is_taken = Self::PINS.contains(&name) || self.outputs.iter().any(|own| own.0 == name);
        if is_taken || !is_identifier(name) {
            refuse(format!("a PLL's output needs a plain name of its own, which {name:?} is not"));
        }
        if !degrees.is_finite() {
            refuse(format!("the phase of `{name}` is {degrees}"));
        }
        let phase = ((degrees.rem_euclid(360.0) * 1e3).round() as i64, 360_000);
        let Some(waveform) = Waveform::new(multiply.into(), divide.into(), phase, (1, 2)) else {
            refuse(format!("no clock is {multiply}/{divide} of another, as `{name}` should be"));
        };
        self.outputs.push((name.to_owned(), waveform));
        self
    }

    /// While `reset` is 1, the clocks stay low and `locked` is 0.
    #[track_caller]
    pub fn reset_by(self, reset: impl Hardware<Value = Signal>) -> Self {
        let reset = reset.value_of();
        with(|context, site| {
            context.require_bit("a PLL's reset", reset, site);
            context.plain_node("a PLL's reset", reset, site)
        });
        Self { reset: Some(reset), ..self }
    }

    /// Adds it as the instance `name`. Its reference is the present domain's clock, which must be a
    /// pin or the output of another PLL.
    #[track_caller]
    pub fn instantiate(self, name: &str) -> PllInstance {
        if self.outputs.is_empty() {
            refuse(format!("the PLL `{name}` has no `output`"));
        }
        let (outer, [reference, reset, locked]) = (Domain::current(), Self::PINS);
        let level = outer.clock();
        open_module("pll".to_owned());
        // As a domain of its own, the model's `locked` is as asynchronous as the hardware's.
        let model = PllModel {
            reference: Domain::from_signal(add_input(reference, level)),
            reset: self.reset.map(|signal| add_input(reset, signal)),
            rated_period: Some((1e9 / self.mhz).round() as u64),
            place: String::new(),
        };
        for (pin, waveform) in &self.outputs {
            add_output(pin, model.clock(pin, *waveform));
        }
        add_output(locked, model.locked(self.outputs.iter().map(|own| own.1)));

        let mut signals = close_module(name);
        let locked = signals.pop().expect("it was just added");
        let domain = |((pin, _), clock): ((String, _), Signal)| {
            let own = format!("{}_{pin}", name.trim_start_matches("u_"));
            with(|context, _| context.module()[clock.node].name = Some(own));
            let related = outer.derive(clock);
            (pin, Domain { reset: DomainReset::Missing, ..related })
        };
        PllInstance { domains: self.outputs.into_iter().zip(signals).map(domain).collect(), locked }
    }
}

impl PllInstance {
    /// The domain of the output `name`. It is related to the reference's and to those of the other
    /// outputs, and has no reset yet.
    #[track_caller]
    pub fn domain(&self, name: &str) -> Domain {
        match self.domains.iter().find(|(own, _)| own == name) {
            Some(&(_, domain)) => domain,
            None => {
                let known = listed(self.domains.iter().map(|(own, _)| own));
                refuse(format!("the PLL has no output `{name}`; it has {known}"))
            }
        }
    }

    /// Whether the clocks can be trusted. It belongs to none of them, so
    /// [`synchronize`](Signal::synchronize) it.
    pub fn locked(&self) -> Signal {
        self.locked
    }
}

/// What the model of any PLL is made of, for a front end that reads a vendor's.
pub struct PllModel {
    /// The clock that it follows.
    pub reference: Domain,
    /// Stops the clocks, and clears `locked`.
    pub reset: Option<Signal>,
    /// The femtoseconds of the reference's period that it is set up for.
    pub rated_period: Option<u64>,
    /// Its file and line, as they follow a word in a message.
    pub place: String,
}

impl PllModel {
    /// The clock at `pin`. It runs before the PLL has locked, as the hardware's does.
    #[track_caller]
    pub fn clock(&self, pin: &str, waveform: Waveform) -> Signal {
        let (multiply, divide) = waveform.ratio();
        if multiply.div_ceil(divide).max(divide.div_ceil(multiply)) > limits::PLL_RATIO {
            let most = limits::PLL_RATIO;
            refuse(format!("`{pin}` is over {most} times as fast or as slow as its reference"));
        }
        let level = self.reference.clock();
        let free = with(|context, site| {
            let (reference, rated_period) = (context.node(level, site), self.rated_period);
            let (pin, place) = (pin.to_owned(), self.place.clone());
            let name = format!("{pin}_free");
            let clock = PllClock { reference, waveform, pin, rated_period, place };
            let free = context.add(Op::Pll(Box::new(clock)), Shape::BIT, Timing::Plain, site);
            context.module()[free.node].name = Some(name);
            free
        });
        let gated =
            |reset: Signal| free & latch(!free, !reset, bit()).named(&format!("{pin}_runs"));
        self.reset.map_or(free, gated)
    }

    /// Rises once each of `clocks` has had some edges, so that it can end a synchronous reset.
    #[track_caller]
    pub fn locked(&self, clocks: impl Iterator<Item = Waveform>) -> Signal {
        let slowest = clocks.map(|own| own.period.div_ceil(own.reference)).max().unwrap_or(1);
        let last = (LOCKING_CYCLES + LOCKING_PERIODS * slowest - 1) as usize;
        let domain = match self.reset {
            Some(reset) => self.reference.reset_by(reset, Reset::AsyncHigh),
            None => self.reference.without_reset(),
        };
        domain.run(|| {
            let cycles = Reg(Reg::with_reset(unsigned(width_for(last))).named("cycles"));
            let is_locked = Reg(Reg::with_reset(bit()).named("is_locked"));
            when(cycles.eq(last), || is_locked.set(true)).otherwise(|| cycles.set(cycles + 1));
            *is_locked
        })
    }
}
