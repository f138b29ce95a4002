//! Tracing: the chosen signals are recomputed from the state, and only in the chosen cycles.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use cyclane_hdl::Bits;
use cyclane_waves::{Timescale, Trace, Variable, gtkwave_save};

use crate::observe::observer::Observer;
use crate::observe::selection::{self, Trigger};
use crate::observe::timescale;
use crate::runtime::history::History;
use crate::runtime::machine::Machine;
use crate::{Error, Selection, Simulator};

pub(crate) struct Tracer {
    /// The first failure ends the writing, and is kept for the end.
    trace: io::Result<Trace>,
    path: PathBuf,
    /// Chosen with the first values, when the clocks have their timing.
    timescale: Timescale,
    variables: Vec<Variable>,
    cycles: Range<u64>,
    /// Until it has fired.
    trigger: Option<(Trigger, Observer)>,
    observer: Observer,
    /// The clocks' levels as last written. They are the trace's first variables.
    levels: Vec<bool>,
    /// The other variables' limbs as last written.
    limbs: Vec<u64>,
    /// For each of those limbs, its variable and all of that one's limbs.
    owners: Vec<(usize, Range<usize>)>,
    /// The machine's version when they were written, if they have been.
    version: Option<u64>,
}

impl Simulator {
    /// Streams the chosen signals to a `.vcd` or `.fst` file, until [`end_trace`](Self::end_trace).
    /// It begins with the chosen cycles that are still [remembered](Self::remember), and else now.
    pub fn trace(&mut self, path: impl AsRef<Path>, selection: &Selection) -> Result<(), Error> {
        self.end_trace()?;
        let path = path.as_ref().to_owned();
        let chosen = selection.resolve(&self.netlist, &self.machine.plan.placement)?;
        let trigger = selection.trigger.as_ref().map(|trigger| self.arm(trigger)).transpose()?;
        let mut variables = selection::clocks(&self.netlist);
        let (levels, mut owners) = (vec![false; variables.len()], Vec::new());
        for variable in chosen.variables {
            let limbs = owners.len()..owners.len() + variable.width.div_ceil(64) as usize;
            owners.resize(limbs.end, (variables.len(), limbs));
            variables.push(variable);
        }
        let trace = Trace::create(&path, &variables);
        let mut tracer = Tracer {
            trace: Ok(trace.map_err(|cause| Error::Trace { path: path.clone(), cause })?),
            path,
            timescale: Timescale::Femtosecond,
            variables,
            cycles: selection.cycles.clone(),
            trigger,
            observer: Observer::new(&self.netlist, &mut self.machine.plan, chosen.nodes),
            levels,
            limbs: vec![0; owners.len()],
            owners,
            version: None,
        };
        if tracer.trigger.is_none() {
            tracer.catch_up(&mut self.machine, self.history.as_deref());
        }
        self.tracer = Some(Box::new(tracer));
        Ok(())
    }

    fn arm(&mut self, trigger: &Trigger) -> Result<(Trigger, Observer), Error> {
        self.probe::<Bits>(&trigger.path)?;
        let probe = &self.probes[&(self.focus, trigger.path.clone())];
        if Bits::new(probe.shapes[0].width, [trigger.value]).to_u64() != Some(trigger.value) {
            return Err(Error::DoesNotFit {
                name: trigger.path.clone(),
                shape: probe.shapes[0].to_string(),
            });
        }
        let observer = probe.observer.copy(&self.netlist, &mut self.machine.plan);
        self.remember(trigger.before);
        Ok((trigger.clone(), observer))
    }

    /// Writes a GTKWave save file for the running trace, which will be found at `trace`, with its
    /// ports in groups. It has that path with the extension `.gtkw`. If it exists it is kept, since
    /// it may be the user's own layout by now.
    pub fn save_gtkwave(&self, trace: impl AsRef<Path>) -> Result<(), Error> {
        let (trace, path) = (trace.as_ref(), trace.as_ref().with_extension("gtkw"));
        let variables = self.tracer.as_ref().map_or(&[][..], |tracer| &tracer.variables);
        let write = |mut file: File| file.write_all(gtkwave_save(trace, variables).as_bytes());
        match File::create_new(&path).and_then(write) {
            Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => {
                Err(Error::Trace { path, cause })
            }
            _ => Ok(()),
        }
    }

    /// Completes the trace, and returns whether there was one that holds any cycle. Dropping the
    /// simulator completes it too.
    ///
    /// # Errors
    ///
    /// The first failure to write it.
    pub fn end_trace(&mut self) -> Result<bool, Error> {
        self.sample();
        let Some(tracer) = self.tracer.take() else { return Ok(false) };
        let Tracer { trace, path, version, .. } = *tracer;
        trace.and_then(Trace::finish).map_err(|cause| Error::Trace { path, cause })?;
        Ok(version.is_some())
    }

    /// Traces the values with which the present time ends.
    #[inline]
    pub(crate) fn sample(&mut self) {
        if let Some(tracer) = &mut self.tracer {
            if tracer.trigger.is_some() {
                tracer.await_trigger(&mut self.machine, self.history.as_deref());
            }
            tracer.sample(&mut self.machine);
        }
    }
}

impl Tracer {
    pub fn observers(&mut self) -> impl Iterator<Item = &mut Observer> {
        [&mut self.observer].into_iter().chain(self.trigger.as_mut().map(|(_, observer)| observer))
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
            self.catch_up(machine, history);
        }
    }

    /// Traces the chosen cycles that have passed.
    fn catch_up(&mut self, machine: &mut Machine, history: Option<&History>) {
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
        for (index, (level, clock)) in
            self.levels.iter_mut().zip(&machine.clocks.oscillators).enumerate()
        {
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
