//! Conservative parallel simulation of a board's partitions, with the cables' latency as lookahead.
//!
//! The partition that the host is busy with leads, and the others run up to its present time and no
//! further. So all stop in the same moment, whatever ends the host's access. The leader may be ahead
//! by as much as its cables are long.

use std::sync::atomic::Ordering;
use std::{panic, thread};

use super::partition::AnyPartition;
use super::time_sync::TimeSync;
use super::{Board, Stepper};
use crate::Error;

impl TimeSync {
    fn follow(&self, partition: &mut AnyPartition<'_>) -> Result<(), Error> {
        loop {
            let has_arrived = self.has_arrived.load(Ordering::Acquire);
            let horizon = self.horizon();
            while partition.stepper.sim().next_time() <= horizon {
                partition.advance()?;
            }
            if has_arrived {
                return Ok(());
            }
            self.wait()?;
        }
    }

    /// Does `work` if there is any, and else follows. A failure or a panic stops the others.
    fn lead_or_follow<R>(
        &self,
        number: usize,
        partition: &mut AnyPartition<'_>,
        work: Option<impl FnOnce(&mut AnyPartition<'_>) -> Result<R, Error>>,
    ) -> thread::Result<Result<Option<R>, Error>> {
        let outcome = panic::catch_unwind(panic::AssertUnwindSafe(|| match work {
            Some(work) => work(partition)
                .inspect(|_| self.has_arrived.store(true, Ordering::Release))
                .map(Some),
            None => self.follow(partition).map(|()| None),
        }));
        if !matches!(outcome, Ok(Ok(_))) {
            let first = number as u64 + 1;
            let _ = self.failed.compare_exchange(0, first, Ordering::Relaxed, Ordering::Relaxed);
        }
        outcome
    }
}

impl<S: Stepper> Board<S> {
    /// Runs `work` on the partition of `fpga`, with the index of its card, and all other partitions as far.
    #[inline]
    pub(super) fn simulate<R: Send>(
        &mut self,
        fpga: usize,
        work: impl FnOnce(&mut AnyPartition<'_>, usize) -> Result<R, Error> + Send,
    ) -> Result<R, Error> {
        let (leader, card) = self.fpgas[fpga];
        let Some(sync) = self.first.time_sync.clone() else { return work(&mut self.first, card) };
        let mut work = Some(move |partition: &mut AnyPartition<'_>| work(partition, card));
        sync.has_arrived.store(false, Ordering::Relaxed);
        sync.failed.store(0, Ordering::Relaxed);
        let mut outcomes = thread::scope(|scope| {
            let threads =
                Vec::from_iter(self.others.iter_mut().zip(1..).map(|(partition, number)| {
                    let (sync, work) = (&sync, work.take_if(|_| number == leader));
                    scope.spawn(move || sync.lead_or_follow(number, partition, work))
                }));
            let first = sync.lead_or_follow(0, &mut self.first, work);
            let others = threads.into_iter().map(|thread| thread.join().flatten());
            Vec::from_iter([first].into_iter().chain(others))
        });
        let failed = sync.failed.load(Ordering::Relaxed).checked_sub(1);
        let outcome = outcomes.swap_remove(failed.map_or(leader, |number| number as usize));
        let result = outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))?;
        Ok(result.expect("the leader has a result"))
    }
}
