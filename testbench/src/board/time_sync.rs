//! What the threads of a board's partitions share.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread;

use crate::Error;

/// Tells the following partitions how far they may simulate.
#[derive(Default)]
pub(super) struct TimeSync {
    /// The time of the leader's latest edges: its low and its high 64 bits.
    horizon: [AtomicU64; 2],
    /// Whether the leader has ended its work.
    pub has_arrived: AtomicBool,
    /// One more than the number of the first partition that failed.
    pub failed: AtomicU64,
}

impl TimeSync {
    pub fn allow(&self, time: u128) {
        self.horizon[0].store(time as u64, Ordering::Release);
        self.horizon[1].store((time >> 64) as u64, Ordering::Release);
    }

    /// The high half is written last and read first, so a torn read gives too early a time, never too late.
    pub fn horizon(&self) -> u128 {
        let high = self.horizon[1].load(Ordering::Acquire);
        u128::from(high) << 64 | u128::from(self.horizon[0].load(Ordering::Acquire))
    }

    /// Passes a little time, for another partition to catch up. Sleeping would cost more than a cycle.
    pub fn wait(&self) -> Result<(), Error> {
        thread::yield_now();
        match self.failed.load(Ordering::Relaxed) {
            0 => Ok(()),
            _ => Err(Error::Stopped("another thread of the board has failed".into())),
        }
    }
}
