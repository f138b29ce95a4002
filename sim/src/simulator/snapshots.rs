//! Saving the state, and going on from a saved one.

use crate::observe::observer::Observer;
use crate::plan::GroupMemory;
use crate::runtime::history::History;
use crate::runtime::machine::Machine;
use crate::{Error, Simulator, Snapshot};

impl Snapshot {
    /// Whether the clocks of `sim` have the periods that are saved here.
    #[doc(hidden)]
    pub fn has_clocks_of(&self, sim: &Simulator) -> bool {
        let [saved, running] = [&self.clocks, &sim.machine.clocks]
            .map(|clocks| clocks.oscillators.iter().map(|clock| clock.period));
        saved.eq(running)
    }
}

impl Simulator {
    /// The present state. [Deferred](Self::defer) writes are no part of it.
    pub fn snapshot(&mut self) -> Snapshot {
        self.machine.snapshot()
    }

    /// Whether `snapshot` is of this design: of the same logic, with the same names for its state.
    pub fn check_design(&self, snapshot: &Snapshot) -> Result<(), Error> {
        self.machine.check_design(snapshot)
    }

    /// Goes on from `snapshot`. What was [remembered](Self::remember) ends here, and so does a trace
    /// if this goes back in time.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        self.check_design(snapshot)?;
        if snapshot.clocks.time < self.time() {
            self.end_trace()?;
        }
        if let Some(monitor) = self.monitor.as_mut().filter(|_| snapshot.clocks.time > 0) {
            monitor.skip_power_up(&mut self.machine);
        }
        self.prepare_to_load(&self.machine.loaded_in(snapshot))?;
        self.go_on_from(snapshot);
        Ok(())
    }

    /// Makes sure that each lane has its own copy of `memories`, under another plan if need be.
    pub(super) fn prepare_to_load(&mut self, memories: &[GroupMemory]) -> Result<(), Error> {
        let plan = &self.machine.plan;
        let is_shared = memories.iter().any(|memory| {
            let lanes = plan.placement.groups[memory.0].lanes.len();
            plan.symbols.memories[memory].iter().any(|&limb| plan.ir[limb].lanes < lanes)
        });
        let mut loaded = [&self.machine.loaded[..], memories].concat();
        loaded.sort_unstable();
        loaded.dedup();
        if is_shared {
            let (snapshot, version) = (self.snapshot(), self.machine.version);
            self.machine = Machine::new(self.netlist(), &self.options, &loaded)?;
            self.machine.version += version;
            let probes = self.probes.values_mut().map(|probe| &mut probe.observer);
            let traced = self.tracer.iter_mut().flat_map(|tracer| tracer.observers());
            for observer in probes.chain(&mut self.watches).chain(traced) {
                *observer = Observer::new(&mut self.machine.plan, observer.taps.clone());
            }
            self.go_on_from(&snapshot);
        }
        self.machine.loaded = loaded;
        Ok(())
    }

    fn go_on_from(&mut self, snapshot: &Snapshot) {
        self.machine.restore(snapshot);
        if let Some(monitor) = &mut self.monitor {
            monitor.forget_hits(&self.machine);
        }
        if let Some(history) = &mut self.history {
            **history = History::new(&mut self.machine, history.cycles);
        }
    }
}
