//! When and where a run is saved, and what it resumes.

use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cyclane_sim::Simulator;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::rerun::{Entry, Rerun};
use crate::checkpoint::{encode, require, unwritable};
use crate::output::OutputFile;
use crate::{Checkpoint, CheckpointError, Error};

/// When and where a [`Board`](super::Board) saves its run, and what it resumes. It gets this from
/// its [`Stepper`](super::Stepper).
///
/// It saves between two accesses of the host, or every 4,096 cycles of a wait. The host must do the
/// same on each run, and learn of the hardware only through [`Bus`](cyclane_hdl::Bus),
/// [`receive`](super::Board::receive), [`ask`](super::Board::ask),
/// [`cycles`](super::Board::cycles) and [`Dram::traffic`](crate::axi::Dram::traffic) until the end.
#[derive(Default)]
pub struct Checkpoints {
    /// Where to save. If what is there may not be [replaced](Self::replace), `run.checkpoint` becomes
    /// `run-2.checkpoint`, or the first higher number that is free.
    pub file: PathBuf,
    /// Whether the first save replaces a checkpoint in that file. The run's later ones always do.
    pub replace: Replace,
    /// Saves after each this many cycles of the first FPGA, and goes on.
    pub every: Option<u64>,
    /// Saves and stops as soon as the first FPGA has had this many cycles.
    pub stop_at: Option<u64>,
    /// Saves and stops once this is set, as by a signal's handler.
    pub stop: Arc<AtomicBool>,
    /// Says what the run is made from, for [`rerun`](Self::rerun) to tell runs apart.
    pub origin: Option<String>,
    pub(super) journal: Vec<Entry>,
    /// What is being resumed, and how many entries have been replayed.
    pub(super) resumed: Option<(Checkpoint, usize)>,
    pub(super) rerun: Option<Rerun>,
    pub(super) last_saved: u64,
    cause: Option<CheckpointError>,
    /// The hash of the stimulus of [`serve`](Self::serve), once that was needed.
    digest: Option<String>,
}

/// When a run replaces a checkpoint that it has not saved itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Replace {
    /// It never does.
    Never,
    /// When `every` or `stop_at` says to save. On a signal, only an earlier one of the same
    /// [origin](Checkpoints::origin).
    #[default]
    OnSchedule,
    /// Whenever it saves, as suits the checkpoint that it resumes.
    Always,
}

impl Checkpoints {
    /// Has the run go on from `checkpoint`, which such a run has saved.
    pub fn resume(&mut self, checkpoint: Checkpoint) -> Result<(), CheckpointError> {
        self.journal = checkpoint.get("host")?;
        self.resumed = Some((checkpoint, 0));
        Ok(())
    }

    /// In place of [`resume`](Self::resume), where the design has changed since `checkpoint`
    /// was saved: the run starts anew, and counts as resumed once it is as far. Until then it is saved
    /// only on a signal, and replaces nothing.
    ///
    /// The checkpoint must have this run's [`origin`](Self::origin). If it has none, the run fails as
    /// soon as it departs from what the checkpoint tells of its own. `settings` are the addresses of
    /// the registers that mean the same as they did then, and lie above those that start and end a job.
    pub fn rerun(
        &mut self,
        checkpoint: Checkpoint,
        settings: Range<u64>,
    ) -> Result<(), CheckpointError> {
        self.rerun = Some(Rerun::new(checkpoint, self.origin.as_deref(), settings)?);
        Ok(())
    }

    /// Whether the run can be saved, to know that before it starts.
    pub fn check_file(&self) -> Result<(), CheckpointError> {
        let mut files = self.files().filter(|file| self.replace != Replace::Never || is_free(file));
        Checkpoint::check_target(&files.next().expect("there is no last number"))
    }

    /// For a loop that has a simulator and no board: resumes on the first call, and saves when due.
    /// It also saves and restores the loop's own `state`. `stimulus` is all else that decides the pins,
    /// and must be that of what it resumes. It may be large, as only its hash is kept.
    pub fn serve<S: Serialize + DeserializeOwned>(
        &mut self,
        sim: &mut Simulator,
        stimulus: &impl Serialize,
        state: &mut S,
    ) -> Result<(), Error> {
        let mut serve = || {
            if self.resumed.is_some() || self.rerun.is_some() {
                // The first release has saved no state for a loop that has none.
                let resumed = self.resumed.as_ref().filter(|_| size_of::<S>() > 0);
                let saved = resumed.map(|(checkpoint, _)| checkpoint.get("state"));
                let settings = self.digest.get_or_insert_with(|| digest(stimulus)).clone();
                self.catch_up(sim, &settings)?;
                saved.transpose()?.into_iter().for_each(|saved| *state = saved);
            }
            self.save_if_due(sim.cycles(), || {
                let mut checkpoint = Checkpoint::new(sim);
                checkpoint.insert("settings", &digest(stimulus));
                checkpoint.insert("state", state);
                Ok(checkpoint)
            })
        };
        let outcome = serve();
        self.note(outcome)
    }

    pub(super) fn note<T>(&mut self, outcome: Result<T, Error>) -> Result<T, Error> {
        if let Err(Error::Checkpoint(cause)) = &outcome {
            self.cause = Some(cause.clone());
        }
        outcome
    }

    fn catch_up(&mut self, sim: &mut Simulator, settings: &str) -> Result<(), Error> {
        if let Some((checkpoint, _)) = self.resumed.take() {
            check_settings(&checkpoint, settings)?;
            sim.restore(checkpoint.snapshot())?;
            self.last_saved = sim.cycles();
        }
        if let Some(rerun) = &self.rerun {
            check_settings(&rerun.checkpoint, settings)?;
            if rerun.has_arrived(sim) {
                rerun.check_state(sim)?;
                (self.rerun, self.last_saved) = (None, sim.cycles());
            }
        }
        Ok(())
    }

    pub(super) fn save_if_due(
        &mut self,
        cycle: u64,
        save: impl FnOnce() -> Result<Checkpoint, Error>,
    ) -> Result<(), Error> {
        let (is_signalled, is_behind) = (self.stop.load(Ordering::Relaxed), self.rerun.is_some());
        let ends = !is_behind && self.stop_at.is_some_and(|end| cycle >= end);
        let is_time =
            !is_behind && self.every.is_some_and(|every| cycle - self.last_saved >= every.max(1));
        if is_signalled || ends || is_time {
            let mut checkpoint = save()?;
            checkpoint.insert("host", &self.journal);
            self.origin.iter().for_each(|origin| checkpoint.insert("origin", origin));
            match self.replace {
                Replace::Always if !is_behind => checkpoint.write(&self.file)?,
                Replace::OnSchedule if !is_signalled || checkpoint.supersedes(&self.file) => {
                    checkpoint.write(&self.file)?
                }
                _ => self.file = self.write_new(&checkpoint)?,
            }
            (self.replace, self.last_saved) = (Replace::Always, cycle);
        }
        if is_signalled || ends {
            return Err(CheckpointError::Paused { cycle, file: self.file.clone() }.into());
        }
        Ok(())
    }

    /// Writes the first free file, and returns that. Another run may take one in the meantime.
    fn write_new(&self, checkpoint: &Checkpoint) -> Result<PathBuf, CheckpointError> {
        let write = |file: PathBuf| match checkpoint.draft(&file).and_then(OutputFile::commit_new) {
            Ok(()) => Some(Ok(file)),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => None,
            Err(error) => Some(Err(unwritable(&file, &error))),
        };
        self.files().filter(|file| is_free(file)).find_map(write).expect("there is no last number")
    }

    /// The file, and then its name with each number.
    fn files(&self) -> impl Iterator<Item = PathBuf> {
        let numbered = |number: u64| {
            let mut name = self.file.file_stem().unwrap_or_default().to_owned();
            name.push(format!("-{number}"));
            if let Some(extension) = self.file.extension() {
                name.extend([".".as_ref(), extension]);
            }
            self.file.with_file_name(name)
        };
        [self.file.clone()].into_iter().chain((2..).map(numbered))
    }

    /// Why the board has stopped, if checkpoints are the cause. A driver may wrap that error in its own.
    pub fn cause(&self) -> Option<CheckpointError> {
        let is_behind =
            self.resumed.is_some() || self.rerun.as_ref().is_some_and(|rerun| !rerun.may_end);
        let unreached = CheckpointError::OtherJob("this one ends before it");
        self.cause.clone().or(is_behind.then_some(unreached))
    }
}

fn digest(stimulus: &impl Serialize) -> String {
    blake3::hash(&encode(stimulus)).to_string()
}

/// The first release has saved the settings themselves, and not their digest.
fn check_settings(checkpoint: &Checkpoint, settings: &str) -> Result<(), CheckpointError> {
    let saved = checkpoint.get::<String>("settings");
    let is_same = |saved: String| saved == settings || digest(&saved) == settings;
    require(saved.is_ok_and(is_same), "its stimulus differs")
}

/// Whether writing to `file` would replace nothing.
fn is_free(file: &Path) -> bool {
    !file.is_dir() && !Checkpoint::would_replace(file)
}
