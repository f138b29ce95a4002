//! The flags with which `cyclane run` saves and resumes.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use cyclane::prelude::*;
use cyclane::testbench::Checkpoint;
use cyclane::testbench::axi::Checkpoints;
use signal_hook::consts::{SIGINT, TERM_SIGNALS};
use signal_hook::flag;

use crate::design::Design;

/// The exit status of a run that a signal has stopped.
pub const INTERRUPTED: u8 = 130;

#[derive(clap::Args, Default, PartialEq)]
#[group(skip)]
pub struct Flags {
    /// Save the run here on Ctrl-C, and when the next two flags say [default: DESIGN.checkpoint]
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Save it after each N cycles, and go on
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    checkpoint_every: Option<u64>,
    /// Save it and stop, at most 4,096 cycles after this one
    #[arg(long, value_name = "CYCLE")]
    stop_at: Option<u64>,
    /// Go on from a checkpoint, which a run with the same design flags has saved
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
}

impl Flags {
    /// Checks the flags, and reads what is to be resumed.
    pub fn read<D: Design>(&self) -> Result<Option<Checkpoint>> {
        let name = D::NAME;
        ensure!(
            D::HAS_CHECKPOINTS || *self == Self::default(),
            "`{name}` cannot be saved or resumed"
        );
        if self.checkpoint.is_some() || self.checkpoint_every.or(self.stop_at).is_some() {
            Checkpoint::check_target(&self.file::<D>()).context("--checkpoint")?;
        }
        self.resume.as_ref().map(Checkpoint::read).transpose().context("--resume")
    }

    /// The checkpoints of a run on `sim`. From now on a signal stops it at one.
    pub fn start<D: Design>(
        &self,
        sim: &Simulator,
        resumed: Option<Checkpoint>,
    ) -> Result<Option<Checkpoints>> {
        if !D::HAS_CHECKPOINTS {
            return Ok(None);
        }
        let mut own = Checkpoints::default();
        (own.file, own.every, own.stop_at) =
            (self.file::<D>(), self.checkpoint_every, self.stop_at);
        if let Some(checkpoint) = resumed {
            sim.check_design(checkpoint.snapshot()).context("--resume")?;
            own.resume(checkpoint).context("--resume")?;
        }
        // Only a second Ctrl-C ends it at once, as `timeout` sends its one SIGTERM twice.
        flag::register_conditional_shutdown(SIGINT, INTERRUPTED.into(), own.stop.clone())?;
        for &signal in TERM_SIGNALS {
            flag::register(signal, own.stop.clone())?;
        }
        Ok(Some(own))
    }

    fn file<D: Design>(&self) -> PathBuf {
        self.checkpoint.clone().unwrap_or_else(|| format!("{}.checkpoint", D::NAME).into())
    }
}

/// A signal has stopped the run, which is saved.
#[derive(Debug)]
pub struct Interrupted(pub String);

impl std::fmt::Display for Interrupted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Interrupted {}
