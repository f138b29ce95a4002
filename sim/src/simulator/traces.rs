//! Starting and ending traces.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use cyclane_hdl::Bits;
use cyclane_waves::gtkwave_save;

use crate::observe::listing::Detail;
use crate::observe::observer::Observer;
use crate::observe::selection::Trigger;
use crate::observe::tracer::Tracer;
use crate::{Error, Selection, Simulator};

impl Simulator {
    /// Streams the chosen signals to a `.vcd` or `.fst` file, until [`end_trace`](Self::end_trace).
    /// It begins with the chosen cycles that are still [remembered](Self::remember), and else now.
    pub fn trace(&mut self, path: impl AsRef<Path>, selection: &Selection) -> Result<(), Error> {
        self.end_trace()?;
        let chosen = selection.resolve(&self.machine.plan, Detail::Members)?;
        let trigger = selection.trigger.as_ref().map(|trigger| self.arm(trigger)).transpose()?;
        let cycles = selection.cycles.clone();
        let mut tracer = Tracer::new(path.as_ref(), cycles, chosen, trigger, &mut self.machine)?;
        if selection.trigger.is_none() {
            tracer.trace_past(&mut self.machine, self.history.as_deref());
        }
        self.tracer = Some(Box::new(tracer));
        Ok(())
    }

    fn arm(&mut self, trigger: &Trigger) -> Result<(Trigger, Observer), Error> {
        self.probe::<Bits>(&trigger.path)?;
        let probe = &self.probes[&(self.focus, trigger.path.clone())];
        if Bits::new(probe.shapes[0].width, [trigger.value]).to_u64() != Some(trigger.value) {
            let (name, shape) = (trigger.path.clone(), probe.shapes[0].to_string());
            return Err(Error::DoesNotFit { name, shape });
        }
        let observer = Observer::new(&mut self.machine.plan, probe.observer.taps.clone());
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
        self.tracer.take().map_or(Ok(false), |tracer| tracer.finish())
    }
}
