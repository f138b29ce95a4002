//! What a command gives an accelerator to run on.

use std::cell::Cell;
use std::rc::Rc;

use anyhow::{Result, ensure};
use cyclane_sim::{Prints, Simulator};
use cyclane_testbench::Error;
use cyclane_testbench::axi::{Checkpoints, Stepper};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::job::Failure;

const CYCLES_BETWEEN_CHECKPOINTS: u64 = 1 << 8;

/// Runs one cycle of the main clock. It is told the share of the job that is done, from 0 to 1.
pub type Step<'a> = &'a mut dyn FnMut(&mut Simulator, f64) -> Result<()>;

/// A simulator, and the command's way to step it.
///
/// Give it to [`Board::new`](cyclane_testbench::axi::Board::new). That is all it takes for the
/// command to trace, record, time, save and resume the run. A design without a board calls
/// [`checkpoint`](Self::checkpoint) and [`step`](Self::step) itself.
pub struct Host<'a> {
    /// The simulator of the accelerator's netlist, or of its first [share](crate::Accelerator::shares).
    pub sim: &'a mut Simulator,
    /// Only this may make the main clock rise.
    pub step: Step<'a>,
    /// The simulators of the other shares.
    pub threads: Vec<Simulator>,
    /// For the progress bar. Clone it before a board takes the host.
    pub progress: Progress,
    pub(crate) checkpoints: Option<&'a mut Checkpoints>,
    /// Set once the design has asked for them.
    pub(crate) uses_checkpoints: Rc<Cell<bool>>,
}

/// The share of a job that is done. All clones stand for the same one.
#[derive(Clone, Debug, Default)]
pub struct Progress(Rc<Cell<f64>>);

impl Progress {
    /// Reports a `share` from 0 to 1.
    pub fn set(&self, share: f64) {
        self.0.set(share);
    }
}

impl<'a> Host<'a> {
    /// A host of one simulator, without checkpoints.
    pub fn new(sim: &'a mut Simulator, step: Step<'a>) -> Self {
        let (threads, progress, checkpoints, uses_checkpoints) = Default::default();
        Self { sim, step, threads, progress, checkpoints, uses_checkpoints }
    }

    /// Says when the run is saved, and what it resumes.
    pub fn with_checkpoints(self, checkpoints: &'a mut Checkpoints) -> Self {
        Self { checkpoints: Some(checkpoints), ..self }
    }

    /// Lends the simulator, for one of several runs in a row. These have no checkpoints.
    pub fn reborrow(&mut self) -> Host<'_> {
        Host::new(self.sim, self.step)
    }

    /// Resumes or saves the run, with the `state` of a driver that has no board. That driver calls
    /// this before it sets any cycle's pins. `stimulus` is all else that decides what it sets.
    #[inline]
    pub fn checkpoint<S: Serialize + DeserializeOwned>(
        &mut self,
        stimulus: &impl Serialize,
        state: &mut S,
    ) -> Result<(), Error> {
        self.uses_checkpoints.set(true);
        let is_due = self.sim.cycles().is_multiple_of(CYCLES_BETWEEN_CHECKPOINTS);
        let own = self.checkpoints.as_mut().filter(|_| is_due);
        own.map_or(Ok(()), |own| own.serve(self.sim, stimulus, state))
    }
}

impl Stepper for Host<'_> {
    #[inline]
    fn sim(&mut self) -> &mut Simulator {
        self.sim
    }

    #[inline]
    fn step(&mut self) -> Result<(), Error> {
        (self.step)(self.sim, self.progress.0.get()).map_err(|error| Error::Stopped(error.into()))
    }

    fn checkpoints(&mut self) -> Option<&mut Checkpoints> {
        self.uses_checkpoints.set(true);
        self.checkpoints.as_deref_mut()
    }
}

/// The [`Step`] that does nothing else.
pub(crate) fn plain_step(sim: &mut Simulator, _progress: f64) -> Result<()> {
    sim.step();
    Ok(())
}

/// Lets `drive` run at most `cycles` cycles of `sim`, and shows each to `watch` before its edge.
pub(crate) fn run_at_most<T>(
    sim: &mut Simulator,
    cycles: u64,
    mut watch: impl FnMut(&mut Simulator),
    drive: impl FnOnce(Host<'_>) -> Result<T>,
) -> Result<()> {
    sim.send_prints(Prints::Dropped);
    let outcome = drive(Host::new(sim, &mut |sim, progress| {
        ensure!(sim.cycles() < cycles, "the cycles are used up");
        watch(sim);
        plain_step(sim, progress)
    }));
    if sim.cycles() < cycles { outcome.map(drop) } else { Ok(()) }
}

/// Fails if an assertion of the design has.
pub(crate) fn check_assertions(sim: &mut Simulator) -> Result<(), Failure> {
    sim.take_violations().first().map_or(Ok(()), |first| Err(Failure::fault(first.to_string())))
}
