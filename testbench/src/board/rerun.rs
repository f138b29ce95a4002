//! Resuming a design that has changed, by simulating it again up to the saved cycle.
//!
//! The result owes nothing to the checkpoint, so it is right in any case. What is left to decide is
//! whether the checkpoint is of this run at all. Its origin says so. One that has none is held
//! against the run: its parts, what its host asked, and the state that it has reached.

use std::collections::VecDeque;

use cyclane_sim::Simulator;

use super::journal::Entry;
use crate::{Checkpoint, CheckpointError};

const OTHER_HARDWARE: CheckpointError =
    CheckpointError::OtherJob("its design differs, or had other settings");
pub(super) const OTHER_HOST: CheckpointError =
    CheckpointError::OtherJob("its host did something else");

pub(super) struct Rerun {
    pub checkpoint: Checkpoint,
    has_origin: bool,
    /// The entries of the saved journal that are still to come.
    expected: VecDeque<Entry>,
    /// Whether the host has only read registers so far, which tell it how the hardware is built.
    is_identifying: bool,
    /// Whether the run may end before the saved cycle, as hardware that has become faster does.
    pub may_end: bool,
}

impl Rerun {
    pub fn new(checkpoint: Checkpoint, origin: Option<&str>) -> Result<Self, CheckpointError> {
        let saved = checkpoint.origin();
        let expected = match &saved {
            None => checkpoint.get("host")?,
            Some(saved) if Some(saved.as_str()) == origin => VecDeque::new(),
            Some(_) => return Err(OTHER_HARDWARE),
        };
        let has_origin = saved.is_some();
        Ok(Self { checkpoint, has_origin, expected, is_identifying: true, may_end: false })
    }

    /// For a board, whose registers do not tell its host of every setting.
    pub fn check_parts(&self, sim: &mut Simulator) -> Result<(), CheckpointError> {
        if self.has_origin || self.checkpoint.snapshot().has_parts_of(&sim.snapshot()) {
            return Ok(());
        }
        Err(OTHER_HARDWARE)
    }

    pub fn has_arrived(&self, sim: &Simulator) -> bool {
        self.expected.is_empty() && sim.cycles() >= self.checkpoint.snapshot().cycles()
    }

    /// Holds a request of the host and its answer against the saved journal.
    pub fn follow(
        &mut self,
        request: u64,
        reads_register: bool,
        answer: &[u8],
    ) -> Result<(), CheckpointError> {
        self.is_identifying &= reads_register;
        match self.expected.pop_front() {
            Some((saved, ..)) if saved != request => return Err(OTHER_HOST),
            Some((_, saved, _)) if saved != answer && self.is_identifying => {
                return Err(OTHER_HARDWARE);
            }
            // The hardware has another timing, and from here on the host may rightly do other things.
            Some((_, saved, _)) if saved != answer => self.expected.clear(),
            _ => {}
        }
        self.may_end = self.expected.is_empty();
        Ok(())
    }

    /// For a run without a host, whose state is all that tells of its design and its data.
    pub fn check_state(&self, sim: &mut Simulator) -> Result<(), CheckpointError> {
        if self.has_origin || self.checkpoint.snapshot().has_values_of(&sim.snapshot()) {
            return Ok(());
        }
        Err(CheckpointError::OtherJob("the design is in another state in the saved cycle"))
    }
}
