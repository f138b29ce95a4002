//! Tracing: the chosen signals are recomputed from the state, and only in the chosen cycles.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use cyclane_waves::{Timescale, Trace, Variable};

use crate::Error;
use crate::observe::listing::{self, Chosen};
use crate::observe::observer::Observer;
use crate::observe::selection::Trigger;
use crate::observe::timescale;
use crate::runtime::history::History;
use crate::runtime::machine::Machine;

pub(crate) struct Tracer {
    /// The first failure ends the writing, and is kept for the end.
    trace: io::Result<Trace>,
    path: PathBuf,
    /// Chosen with the first values, when the clocks have their timing.
    timescale: Timescale,
    pub variables: Vec<Variable>,
    cycles: Range<u64>,
    /// Until it has fired.
    trigger: Option<(Trigger, Observer)>,
    observer: Observer,
    /// The trace's first variables: for each, one of the top's clocks and its level as last written.
    levels: Vec<(usize, bool)>,
    /// The other variables' limbs as last written.
    limbs: Vec<u64>,
    /// For each of those limbs, its variable and all of that one's limbs.
    owners: Vec<(usize, Range<usize>)>,
    /// The machine's version when they were written, if they have been.
    version: Option<u64>,
}

impl Tracer {
    pub fn new(
        path: &Path,
        cycles: Range<u64>,
        chosen: Chosen,
        trigger: Option<(Trigger, Observer)>,
        machine: &mut Machine,
    ) -> Result<Self, Error> {
        let mut variables = listing::clocks(&machine.plan.netlist);
        let pins = (0..variables.len()).chain(chosen.clocks.iter().map(|&(_, pin)| pin));
        let (levels, mut owners) = (pins.map(|pin| (pin, false)).collect(), Vec::new());
        variables.extend(chosen.clocks.into_iter().map(|(variable, _)| variable));
        for variable in chosen.variables {
            let limbs = owners.len()..owners.len() + variable.width.div_ceil(64) as usize;
            owners.resize(limbs.end, (variables.len(), limbs));
            variables.push(variable);
        }
        let trace = Trace::create(path, &variables);
        Ok(Self {
            trace: Ok(trace.map_err(|cause| Error::Trace { path: path.into(), cause })?),
            path: path.into(),
            timescale: Timescale::Femtosecond,
            variables,
            cycles,
            trigger,
            observer: Observer::new(&mut machine.plan, chosen.taps),
            levels,
            limbs: vec![0; owners.len()],
            owners,
            version: None,
        })
    }

    /// Completes the file, and returns whether it holds any cycle.
    pub fn finish(self) -> Result<bool, Error> {
        let Self { trace, path, version, .. } = self;
        trace.and_then(Trace::finish).map_err(|cause| Error::Trace { path, cause })?;
        Ok(version.is_some())
    }

    pub fn observers(&mut self) -> impl Iterator<Item = &mut Observer> {
        [&mut self.observer].into_iter().chain(self.trigger.as_mut().map(|(_, observer)| observer))
    }

    /// Traces the values with which the present time ends.
    #[inline]
    pub fn update(&mut self, machine: &mut Machine, history: Option<&History>) {
        if self.trigger.is_some() {
            self.await_trigger(machine, history);
        }
        self.sample(machine);
    }

    fn await_trigger(&mut self, machine: &mut Machine, history: Option<&History>) {
        let cycle = machine.clocks.cycles;
        let fires = |(trigger, observer): &mut (Trigger, Observer)| {
            self.cycles.contains(&cycle) && {
                let limbs = observer.read(machine);
                limbs[0] == trigger.value && limbs[1..].iter().all(|&limb| limb == 0)
            }
        };
        if let Some((Trigger { before, after, .. }, _)) = self.trigger.take_if(fires) {
            let end = cycle.saturating_add(after).saturating_add(1);
            self.cycles =
                self.cycles.start.max(cycle.saturating_sub(before))..self.cycles.end.min(end);
            self.trace_past(machine, history);
        }
    }

    /// Traces the chosen cycles that have passed.
    pub fn trace_past(&mut self, machine: &mut Machine, history: Option<&History>) {
        if let Some(history) = history.filter(|_| self.cycles.start <= machine.clocks.cycles) {
            history.replay(machine, self.cycles.start, |machine, _| self.sample(machine));
        }
    }

    #[inline]
    fn sample(&mut self, machine: &mut Machine) {
        if self.cycles.contains(&machine.clocks.cycles)
            && self.trigger.is_none()
            && let Err(error) = self.write_changes(machine)
        {
            self.trace = Err(error);
        }
    }

    fn write_changes(&mut self, machine: &mut Machine) -> io::Result<()> {
        let Ok(trace) = &mut self.trace else { return Ok(()) };
        let written = self.version.replace(machine.version);
        if written.is_none() {
            self.timescale = timescale::choose(&machine.clocks);
            trace.set_timescale(self.timescale)?;
        }
        trace.time(timescale::ticks(&machine.clocks, self.timescale)?)?;
        for (index, (pin, level)) in self.levels.iter_mut().enumerate() {
            let clock = &machine.clocks.oscillators[*pin];
            if std::mem::replace(level, clock.is_high) != clock.is_high || written.is_none() {
                trace.value(index, &[clock.is_high.into()])?;
            }
        }
        if written == Some(machine.version) {
            return Ok(());
        }
        let (limbs, mut index) = (self.observer.read(machine), 0);
        while index < limbs.len() {
            if limbs[index] != self.limbs[index] || written.is_none() {
                let (variable, own) = self.owners[index].clone();
                index = own.end;
                trace.value(variable, &limbs[own])?;
            } else {
                index += 1;
            }
        }
        self.limbs.copy_from_slice(limbs);
        Ok(())
    }
}
