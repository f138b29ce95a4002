//! Tells a job that hangs from one that is slow.

use super::failure::Failure;

/// Gives up on hardware whose count of progress stands still for too long.
#[derive(Clone, Debug)]
pub struct Watchdog {
    patience: u64,
    progress: u64,
    idle: u64,
}

impl Watchdog {
    /// Allows `patience` cycles without progress.
    pub fn new(patience: u64) -> Self {
        Self { patience, progress: 0, idle: 0 }
    }

    /// Notes the count of `progress`, `cycles` after the last one.
    ///
    /// # Errors
    ///
    /// [`Failure::Hung`], if it has not changed for longer than the patience.
    #[inline]
    pub fn feed(&mut self, progress: u64, cycles: u64) -> Result<(), Failure> {
        self.idle = if progress == self.progress { self.idle.saturating_add(cycles) } else { 0 };
        self.progress = progress;
        if self.idle > self.patience { Err(Failure::Hung { cycles: self.idle }) } else { Ok(()) }
    }

    /// The latest count.
    pub fn progress(&self) -> u64 {
        self.progress
    }
}
