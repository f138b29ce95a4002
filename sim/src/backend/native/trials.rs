//! Decides, again and again, whether the workers gain time.
//!
//! That depends on what the design is doing, on how far apart the system has put the threads, and on
//! what else runs. So now and then both ways are timed: with the workers, and with the host's thread alone.

use std::time::{Duration, Instant};

const TICKS_BETWEEN_LOOKS: u32 = 32;

/// How long each stage lasts, in their order.
const STAGES: [(Stage, Duration); 4] = [
    (Stage::Settled, Duration::from_millis(40)),
    (Stage::TimingUsual, Duration::from_millis(1)),
    (Stage::ChangingOver, Duration::from_micros(300)),
    (Stage::TimingOther, Duration::from_millis(1)),
];

#[derive(Clone, Copy)]
enum Stage {
    Settled,
    TimingUsual,
    /// Workers wake up, and the state moves between the caches.
    ChangingOver,
    TimingOther,
}

pub(super) struct Trials {
    uses_workers: bool,
    /// The index of the stage, when it began, and its ticks.
    stage: usize,
    began: Instant,
    ticks: u32,
    /// What a tick took the usual way.
    usual: Duration,
}

impl Trials {
    pub fn new() -> Self {
        Self {
            uses_workers: true,
            stage: 0,
            began: Instant::now(),
            ticks: 0,
            usual: Duration::ZERO,
        }
    }

    /// Counts a tick, and returns whether the workers are to take part in it. `now` tells the time.
    #[inline]
    pub fn count_tick(&mut self, now: impl FnOnce() -> Instant) -> bool {
        self.ticks += 1;
        if self.ticks.is_multiple_of(TICKS_BETWEEN_LOOKS) {
            self.look(now());
        }
        self.uses_workers
    }

    fn look(&mut self, now: Instant) {
        let ((stage, length), spent) = (STAGES[self.stage], now - self.began);
        if spent < length {
            return;
        }
        let tick = spent / self.ticks;
        match stage {
            Stage::TimingUsual => (self.usual, self.uses_workers) = (tick, !self.uses_workers),
            Stage::TimingOther => self.uses_workers ^= tick >= self.usual,
            Stage::Settled | Stage::ChangingOver => {}
        }
        (self.stage, self.began, self.ticks) = ((self.stage + 1) % STAGES.len(), now, 0);
    }
}

#[test]
fn nearly_all_ticks_go_the_quicker_way() {
    let mut trials = Trials::new();
    let (mut now, mut uses_workers) = (trials.began, true);
    for (with, without) in [(2, 3), (5, 3), (2, 3)] {
        let tick = |_: &u32| {
            now += Duration::from_micros(if uses_workers { with } else { without });
            uses_workers = trials.count_tick(|| now);
            uses_workers == (with < without)
        };
        assert!((0..500_000).filter(tick).count() > 470_000);
    }
}
