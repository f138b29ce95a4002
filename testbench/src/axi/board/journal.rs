//! Checkpoints of a board, which take in its host.
//!
//! A host driver is ordinary code, whose variables cannot be saved. So the board notes every answer
//! that it gives. To resume, the driver runs again from its start and gets those answers at once,
//! and where they end, the simulation takes over from the checkpoint.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cyclane_sim::{Simulator, Snapshot};
use serde_bytes::ByteBuf;

use super::shelf::Site;
use super::{Board, Stepper};
use crate::axi::{Dram, Traffic};
use crate::{Checkpoint, CheckpointError, Error};

/// The hash of a request, its answer, and the counts of each FPGA after it.
type Entry = (u64, ByteBuf, Vec<Counts>);
/// An FPGA's cycles, and the traffic of its DRAM.
type Counts = (u64, Traffic);

/// When and where a [`Board`] saves its run, and what it resumes. It gets this from its [`Stepper`].
///
/// It saves between two accesses of the host, or every 4,096 cycles of a wait. The host must do the
/// same on each run, and learn of the hardware only through [`Bus`](cyclane_hdl::Bus),
/// [`cycles`](Board::cycles) and [`Dram::traffic`] until the end.
#[derive(Default)]
pub struct Checkpoints {
    /// Where to save.
    pub file: PathBuf,
    /// Saves after each this many cycles of the first FPGA, and goes on.
    pub every: Option<u64>,
    /// Saves and stops as soon as the first FPGA has had this many cycles.
    pub stop_at: Option<u64>,
    /// Saves and stops once this is set, as by a signal's handler.
    pub stop: Arc<AtomicBool>,
    journal: Vec<Entry>,
    /// What is being resumed, and how many entries have been replayed.
    resumed: Option<(Checkpoint, usize)>,
    last_saved: u64,
    cause: Option<CheckpointError>,
}

impl Checkpoints {
    /// Has the run go on from `checkpoint`, which such a run has saved.
    pub fn resume(&mut self, checkpoint: Checkpoint) -> Result<(), CheckpointError> {
        self.journal = checkpoint.get("host")?;
        self.resumed = Some((checkpoint, 0));
        Ok(())
    }

    /// For a loop that has a simulator and no board: resumes on the first call, and saves when due.
    /// `settings` stand for all that decides its stimulus, and must be those of what it resumes.
    pub fn serve(&mut self, sim: &mut Simulator, settings: &str) -> Result<(), Error> {
        if let Some((checkpoint, _)) = self.resumed.take() {
            if checkpoint.get::<String>("settings")? != settings {
                return Err(CheckpointError::OtherJob("its stimulus differs").into());
            }
            sim.restore(checkpoint.snapshot())?;
            self.last_saved = sim.cycles();
        }
        let saved = self.save_if_due(sim.cycles(), || {
            let mut checkpoint = Checkpoint::new(sim);
            checkpoint.insert("settings", &settings);
            Ok(checkpoint)
        });
        Ok(saved.inspect_err(|cause| self.cause = Some(cause.clone()))?)
    }

    fn save_if_due(
        &mut self,
        cycle: u64,
        save: impl FnOnce() -> Result<Checkpoint, CheckpointError>,
    ) -> Result<(), CheckpointError> {
        let stops =
            self.stop.load(Ordering::Relaxed) || self.stop_at.is_some_and(|end| cycle >= end);
        if stops || self.every.is_some_and(|every| cycle - self.last_saved >= every.max(1)) {
            let mut checkpoint = save()?;
            checkpoint.insert("host", &self.journal);
            checkpoint.write(&self.file)?;
            self.last_saved = cycle;
        }
        if stops { Err(CheckpointError::Paused { cycle, file: self.file.clone() }) } else { Ok(()) }
    }

    /// Why the board has stopped, if checkpoints are the cause. A driver may wrap that error in its own.
    pub fn cause(&self) -> Option<CheckpointError> {
        let unreached = CheckpointError::OtherJob("this one ends before it");
        self.cause.clone().or(self.resumed.as_ref().map(|_| unreached))
    }
}

impl<S: Stepper> Board<S> {
    /// The `answer` to the request of the host that `numbers` and `bytes` describe.
    #[inline]
    pub(super) fn journaled(
        &mut self,
        numbers: [u64; 4],
        bytes: &[u8],
        answer: impl FnOnce(&mut Self) -> Result<Vec<u8>, Error>,
    ) -> Result<Vec<u8>, Error> {
        let Some(own) = self.first.stepper.checkpoints() else { return answer(self) };
        let mut own = std::mem::take(own);
        let mut hasher = blake3::Hasher::new();
        hasher.update(numbers.map(u64::to_le_bytes).as_flattened()).update(bytes);
        let request =
            u64::from_le_bytes(*hasher.finalize().as_bytes().first_chunk().expect("32 bytes"));

        let outcome = self.replay(&mut own, request).and_then(|known| {
            if let Some(known) = known {
                return Ok(known);
            }
            own.save_if_due(self.cycles(), || self.save())?;
            let answer = answer(self)?;
            own.journal.push((request, answer.clone().into(), self.counts()));
            Ok(answer)
        });
        if let Err(Error::Checkpoint(cause)) = &outcome {
            own.cause = Some(cause.clone());
        }
        *self.first.stepper.checkpoints().expect("it had them") = own;
        outcome
    }

    /// The answer from the journal, while that lasts.
    fn replay(&mut self, own: &mut Checkpoints, request: u64) -> Result<Option<Vec<u8>>, Error> {
        let Some((checkpoint, replayed)) = &mut own.resumed else { return Ok(None) };
        let Some((expected, answer, counts)) = own.journal.get(*replayed) else {
            self.restore(checkpoint)?;
            (own.resumed, own.last_saved) = (None, self.cycles());
            return Ok(None);
        };
        if (*expected, counts.len()) != (request, self.fpgas.len()) {
            return Err(CheckpointError::OtherJob("its host did something else").into());
        }
        *replayed += 1;
        for (fpga, &(cycles, traffic)) in counts.iter().enumerate() {
            let site = self.site(fpga);
            site.cycles = cycles;
            site.dram.set_traffic(traffic);
        }
        Ok(Some(answer.to_vec()))
    }

    fn counts(&mut self) -> Vec<Counts> {
        let of = |site: &Site| (site.cycles, site.dram.traffic());
        (0..self.fpgas.len()).map(|fpga| of(self.site(fpga))).collect()
    }

    fn save(&mut self) -> Result<Checkpoint, CheckpointError> {
        let mut checkpoint = Checkpoint::new(self.sim());
        checkpoint.insert("threads", &(1 + self.others.len()));
        for number in 0..=self.others.len() {
            let (shelf, name) = (self.shelf(number), |part: &str| format!("thread{number}.{part}"));
            if !shelf.models.is_empty() {
                return Err(CheckpointError::Impossible("models are attached to the board"));
            }
            if number > 0 {
                checkpoint.insert(&name("simulator"), &shelf.stepper.sim().snapshot());
            }
            shelf.cables.save(&mut checkpoint, &name("cables"));
            for (index, inlet) in shelf.inlets.iter_mut().enumerate() {
                inlet.save(&mut checkpoint, &name(&format!("cable{index}")));
            }
        }
        for fpga in 0..self.fpgas.len() {
            let (site, name) = (self.site(fpga), |part: &str| format!("fpga{fpga}.{part}"));
            checkpoint.insert(&name("dram"), &site.dram);
            checkpoint.insert(&name("control"), &site.control);
            checkpoint.insert(&name("reset"), &site.reset_left);
        }
        Ok(checkpoint)
    }

    fn restore(&mut self, checkpoint: &Checkpoint) -> Result<(), Error> {
        if checkpoint.get::<usize>("threads")? != 1 + self.others.len() {
            return Err(CheckpointError::OtherJob("it had another number of threads").into());
        }
        self.sim().restore(checkpoint.snapshot())?;
        for number in 0..=self.others.len() {
            let (shelf, name) = (self.shelf(number), |part: &str| format!("thread{number}.{part}"));
            if number > 0 {
                shelf.stepper.sim().restore(&checkpoint.get::<Snapshot>(&name("simulator"))?)?;
            }
            shelf.cables.restore(checkpoint, &name("cables"))?;
            for (index, inlet) in shelf.inlets.iter_mut().enumerate() {
                inlet.restore(checkpoint, &name(&format!("cable{index}")))?;
            }
        }
        for fpga in 0..self.fpgas.len() {
            let (site, name) = (self.site(fpga), |part: &str| format!("fpga{fpga}.{part}"));
            let dram: Dram = checkpoint.get(&name("dram"))?;
            if dram.settings() != site.dram.settings() {
                return Err(CheckpointError::OtherJob("its DRAM had other settings").into());
            }
            site.dram = dram;
            site.control = checkpoint.get(&name("control"))?;
            site.reset_left = checkpoint.get(&name("reset"))?;
        }
        Ok(())
    }
}
