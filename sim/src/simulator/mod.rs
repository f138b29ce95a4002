//! The [`Simulator`]: the public face of the runtime and of the observers. This file has its time.

pub(crate) mod analysis;
mod checks;
mod held_values;
mod plls;
pub(crate) mod ports;
mod probes;
mod snapshots;
mod traces;
pub(crate) mod watch;

use std::sync::OnceLock;

use cyclane_hdl::Netlist;
use cyclane_hdl::netlist::{Edge, PllRoot, Reader};
use indexmap::IndexMap;

use crate::error::warn;
use crate::observe::monitor::Monitor;
use crate::observe::observer::Observer;
use crate::observe::tracer::Tracer;
use crate::runtime::history::History;
use crate::runtime::machine::{Event, LargeEvent, Machine};
use crate::runtime::pins::PinIndex;
use crate::{Clock, Engine, Error, Options};
use ports::Deferred;
use probes::Probe;

/// A running design.
///
/// Inputs start at zero. What is [`set`](Self::set) between two edges is sampled by the second, and
/// reading always sees the effect of all that was set. Edges that coincide all sample before any
/// commits. The *main clock*, whose cycles are counted, is the top's first.
pub struct Simulator {
    options: Options,
    pub(crate) machine: Machine,
    /// The last of the top's clocks.
    plls: Vec<PllRoot>,
    inputs: PinIndex,
    outputs: PinIndex,
    /// For each module that a walk has entered, the readers of each node.
    readers: Vec<OnceLock<Vec<Vec<Reader>>>>,
    /// Room for the limbs of all inputs.
    scratch: Vec<u64>,
    deferred: Deferred,
    /// The copy in a batch that names refer to.
    focus: Option<usize>,
    /// By focus and path.
    probes: IndexMap<(Option<usize>, String), Probe>,
    watches: Vec<Observer>,
    monitor: Option<Box<Monitor>>,
    history: Option<Box<History>>,
    tracer: Option<Box<Tracer>>,
}

impl Simulator {
    /// The design at power-up, with every clock at 100 MHz. `options` is usually just an [`Engine`].
    pub fn new(netlist: &Netlist, options: impl Into<Options>) -> Result<Self, Error> {
        let options = options.into();
        let (netlist, plls) = netlist.with_plls_as_pins();
        let mut machine = Machine::new(&netlist, &options, &[])?;
        plls::check_rates(&plls, None, Clock::default())?;
        machine.clocks.follow(&plls);
        let monitor = Monitor::new(&machine.plan, options.prints).map(Box::new);
        let top = netlist.top();
        Ok(Self {
            plls,
            options,
            inputs: PinIndex::new(top, &top.inputs),
            outputs: PinIndex::new(top, &top.outputs),
            readers: netlist.modules().iter().map(|_| OnceLock::new()).collect(),
            scratch: vec![0; machine.inputs.len()],
            deferred: Deferred::new(machine.inputs.len()),
            focus: None,
            probes: IndexMap::new(),
            watches: Vec::new(),
            monitor,
            history: None,
            tracer: None,
            machine,
        })
    }

    /// The design, with the clocks of its PLLs [as inputs](Netlist::with_plls_as_pins).
    pub fn netlist(&self) -> &Netlist {
        &self.machine.plan.netlist
    }

    /// In a [batch](Netlist::batch), lets the names of pins, signals and memories mean those of one
    /// `copy` from now on, or of the whole again. So code for one design can drive any of its copies.
    ///
    /// # Panics
    ///
    /// If there is no such copy.
    #[track_caller]
    #[inline]
    pub fn focus(&mut self, copy: Option<usize>) {
        let copies = self.netlist().top().instances.len();
        assert!(copy.is_none_or(|copy| copy < copies), "the batch has only {copies} copies");
        self.focus = copy;
    }

    /// The engine that runs it now, which is never [`Engine::Auto`].
    pub fn engine(&self) -> Engine {
        self.machine.backend.engine()
    }

    /// Builds native code for what the design has done so far, and waits for that. A long run comes to
    /// the same by itself, so this is for a benchmark. [`Engine::Interpreted`] builds nothing.
    pub fn optimize(&mut self) -> Result<(), Error> {
        self.machine.backend.optimize()
    }

    /// Femtoseconds since power-up.
    #[inline]
    pub fn time(&self) -> u128 {
        self.machine.clocks.time
    }

    /// The rising edges of the main clock so far.
    #[inline]
    pub fn cycles(&self) -> u64 {
        self.machine.clocks.cycles
    }

    /// The rising edge of the top's clock `name`, or of a PLL's, such as `u_pll.fast`. The edges of
    /// that go on while the PLL is reset.
    pub fn clock(&self, name: &str) -> Result<Edge, Error> {
        let clocks = &self.netlist().top().clocks;
        let clock = self.pll_clock(name).or_else(|| clocks.iter().position(|own| own == name));
        Ok(Edge {
            clock: clock.ok_or_else(|| Error::not_found("clock", name, clocks))?,
            falling: false,
        })
    }

    /// Gives the clock `name` a new timing, which counts from now.
    pub fn set_clock(&mut self, name: &str, clock: Clock) -> Result<(), Error> {
        let index = self.clock(name)?.clock;
        if !(2..=Clock::LONGEST_PERIOD).contains(&clock.period) {
            return Err(Error::Period(clock.period));
        } else if index >= self.machine.clocks.pins() {
            return Err(Error::PllClock(name.to_owned()));
        }
        plls::check_rates(&self.plls, Some(index), clock)?;
        self.apply(Event::Large(Box::new(LargeEvent::SetClock(index, clock))));
        Ok(())
    }

    /// Whether two of the top's clocks, by their indices, have all their edges together.
    pub fn are_in_step(&self, a: usize, b: usize) -> bool {
        self.machine.clocks.are_in_step(a, b)
    }

    /// Whether the design has one clock at most, and acts on its rising edges alone.
    pub fn has_one_edge(&self) -> bool {
        self.machine.has_one_edge
    }

    /// The present level of each of the top's clocks.
    pub fn clock_levels(&self) -> impl Iterator<Item = bool> {
        let oscillators = self.machine.clocks.oscillators.iter();
        oscillators.take(self.netlist().top().clocks.len()).map(|oscillator| oscillator.is_high)
    }

    /// The timing of each of the top's clock pins from now, while it is low. A design without any
    /// counts the cycles of one that drives nothing.
    pub fn clock_timings(&self) -> impl Iterator<Item = Clock> {
        let clocks = &self.machine.clocks;
        clocks.oscillators.iter().take(clocks.pins()).map(|own| {
            let phase = own.wait_from(clocks.time).saturating_sub(own.period / 2);
            Clock { period: own.period, phase }
        })
    }

    /// The time of the edges that [`advance`](Self::advance) would make.
    #[inline]
    pub fn next_time(&self) -> u128 {
        self.machine.clocks.next_edge()
    }

    /// The edges that [`advance`](Self::advance) would make.
    #[inline]
    pub fn next_edges(&self) -> impl Iterator<Item = Edge> {
        let (time, oscillators) = (self.next_time(), self.machine.clocks.oscillators.iter());
        let due =
            oscillators.enumerate().filter(move |(_, oscillator)| oscillator.wait_from(time) == 0);
        due.map(|(clock, oscillator)| Edge { clock, falling: oscillator.is_high })
    }

    /// Runs until just after the main clock's next rising edge.
    #[inline]
    pub fn step(&mut self) {
        let is_unwatched =
            self.tracer.is_none() && self.history.is_none() && self.deferred.is_empty();
        if is_unwatched && self.machine.has_one_edge {
            let Some(monitor) = &mut self.monitor else { return self.machine.step() };
            let cycle = self.machine.clocks.cycles;
            monitor.start(&mut self.machine);
            self.machine.step();
            monitor.poll(&mut self.machine, cycle);
        } else {
            self.step_by_edges();
        }
    }

    fn step_by_edges(&mut self) {
        let cycle = self.cycles();
        while self.cycles() == cycle {
            self.advance();
        }
    }

    /// Runs for `cycles` rising edges of the main clock, or until the design [is finished](Self::is_finished).
    pub fn run(&mut self, cycles: u64) {
        for _ in 0..cycles {
            if self.is_finished() {
                break;
            }
            self.step();
        }
    }

    /// Runs until `time`, in femtoseconds, but not through the edges of that very moment.
    pub fn run_until(&mut self, time: u128) {
        while self.next_time() < time {
            self.advance();
        }
        if self.time() < time {
            self.sample();
            self.apply(Event::Wait((time - self.time()) as u64));
        }
    }

    /// Runs until just after the next edge of any clock, rising or falling.
    #[inline]
    pub fn advance(&mut self) {
        self.sample();
        self.make_edges(Event::Advance);
    }

    /// Sets the top's clocks to `levels`, and makes the edges that this takes, without moving the
    /// time. It serves another simulator that owns the clocks, in place of [`advance`](Self::advance).
    pub fn drive_clocks(&mut self, levels: &[bool]) {
        self.make_edges(Event::Large(Box::new(LargeEvent::DriveClocks(levels.to_vec()))));
    }

    /// From now on keeps at least the last `cycles` cycles, so that a [`trace`](Self::trace) or a
    /// [`waveform`](Self::waveform) of them can be made afterwards, with any signals.
    ///
    /// It takes two copies of the design's state, and the changes of the inputs since the older.
    pub fn remember(&mut self, cycles: u64) {
        match &mut self.history {
            Some(history) => history.lengthen(cycles),
            None => self.history = Some(Box::new(History::new(&mut self.machine, cycles))),
        }
    }

    #[inline]
    fn sample(&mut self) {
        if let Some(tracer) = &mut self.tracer {
            tracer.update(&mut self.machine, self.history.as_deref());
        }
    }

    #[inline(always)]
    fn make_edges(&mut self, event: Event) {
        self.started_monitor();
        let (cycle, version) = (self.cycles(), self.machine.version);
        self.apply(event);
        if let Some(monitor) = self.monitor.as_mut().filter(|_| self.machine.version != version) {
            monitor.poll(&mut self.machine, cycle);
        }
        self.commit();
    }

    #[inline(always)]
    fn apply(&mut self, event: Event) {
        self.machine.apply(&event);
        if let Some(history) = &mut self.history {
            history.record(event, &mut self.machine);
        }
    }
}

impl Drop for Simulator {
    fn drop(&mut self) {
        self.monitor.iter_mut().for_each(|monitor| monitor.console.end_line());
        if let Err(error) = self.end_trace() {
            warn(error);
        }
        if let Some(violation) = self.take_violations().first() {
            warn(format_args!("{violation}\n  at {}", violation.location));
        }
    }
}
