//! What a design sees of job control.

use std::cell::Cell;

use cyclane_hdl::prelude::*;
use cyclane_hdl::registers::Field;

use super::fence::{Master, Traffic};
#[cfg(doc)]
use super::map::Outcome;
use super::map::registers as reg;
use super::rule::Rule;
use super::state::{Cause, DETAIL_BITS, Events, job_control};
use crate::axi::{Axi4, RegisterFile};

/// The hardware behind the [registers of job control](super::registers).
///
/// A job is checked for one cycle, and then runs until it is finished, is aborted or fails. Then its
/// [fences](Self::fence) close and the bursts in flight drain, and only then does it end. Between jobs
/// the [`core`](Self::core) is held in reset, so whatever ended one leaves nothing behind for the next.
///
/// A design must call [`finish_when`](Self::finish_when) and [`progress_when`](Self::progress_when) once,
/// and may call each other method any number of times, in the module that made this.
pub struct JobControl {
    /// No job has started, or it has ended.
    pub is_idle: Signal,
    /// A pulse as the host starts a job, which may yet be refused.
    pub starts: Signal,
    /// The job is past its check, and has not begun to drain.
    pub is_running: Signal,
    /// A pulse as it ends, in any way.
    pub ends: Signal,
    /// A pulse as it ends with [`Outcome::Done`].
    pub succeeds: Signal,
    /// The domain for the logic that does the job. It leaves its reset in the second cycle of
    /// [`is_running`](Self::is_running), and is in it again two cycles after [`ends`](Self::ends).
    pub core: Domain,
    is_finished: Wire,
    advances: Wire,
    is_busy: Wire,
    refusal: Wire<Cause>,
    fault: Wire<Cause>,
    /// Of a read, and of a write.
    bus_errors: [Wire<Cause>; 2],
    /// Whether any requirement so far is broken.
    is_refused: Cell<Signal>,
}

impl JobControl {
    /// Drives the fields of job control in `file`, and refuses a job that breaks one of `rules`.
    #[track_caller]
    #[hardware]
    pub fn new(file: &RegisterFile, rules: &[Rule]) -> Self {
        let (is_finished, advances) = (Wire::new(bit()), Wire::new(bit()));
        let is_busy = Wire::with_default(bit());
        let [refusal, fault, read_error, write_error] = [(); 4]
            .map(|()| Wire::with_default(Cause { applies: bit(), detail: unsigned(DETAIL_BITS) }));
        let job = job_control(Events {
            start: file.get(reg::START),
            abort: file.get(reg::ABORT),
            is_finished: *is_finished,
            advances: *advances,
            is_busy: *is_busy,
            refusal: *refusal,
            fault: *fault,
            read_error: *read_error,
            write_error: *write_error,
        });
        file.set(reg::OUTCOME, job.outcome);
        file.set(reg::DETAIL, job.detail);
        file.set(reg::ENDED, job.ends);
        file.set(reg::CYCLES, job.cycles);
        file.set(reg::PROGRESS, job.progress);

        let control = Self {
            is_idle: job.is_idle,
            starts: job.starts,
            is_running: job.is_running,
            ends: job.ends,
            succeeds: job.succeeds,
            core: Domain::current().reset_by(job.resets_core, Reset::SyncHigh),
            is_finished,
            advances,
            is_busy,
            refusal,
            fault,
            bus_errors: [read_error, write_error],
            is_refused: Cell::new(bit()),
        };
        for rule in rules {
            control.require(rule.field(), rule.holds(file.get(rule.field())));
        }
        control
    }

    /// `value` as it was at the start of the job, so that the host may write the next job's meanwhile.
    #[track_caller]
    pub fn latch<T: Bundle>(&self, value: T) -> T {
        let latched = Reg::new(value.zeroed());
        when(self.starts, || latched.set(value));
        (*latched).clone()
    }

    /// Refuses a job at whose start a condition on `field` does not hold, where no [`Rule`] can state
    /// it. Of several that are broken, `DETAIL` names the first, and the rules come before these.
    #[track_caller]
    #[hardware]
    pub fn require(&self, field: Field, holds: Signal) {
        let is_broken = self.latch(!holds);
        let is_refused = self.is_refused.replace(self.is_refused.get() | is_broken);
        raise(self.refusal, is_broken & !is_refused, unsigned(DETAIL_BITS).literal(field.offset));
    }

    /// Ends the job as done, in the first cycle in which all its results are in place.
    #[track_caller]
    pub fn finish_when(&self, is_finished: Signal) {
        self.is_finished.set(is_finished);
    }

    /// Counts `PROGRESS` in each cycle in which the job `advances`. The host's watchdog looks at that.
    #[track_caller]
    pub fn progress_when(&self, advances: Signal) {
        self.advances.set(advances);
    }

    /// Ends the job with [`Outcome::Fault`], and up to 16 bits of `detail`.
    #[track_caller]
    pub fn fail_when(&self, condition: Signal, detail: Signal) {
        raise(self.fault, condition, detail);
    }

    /// Puts off the end of a job that has stopped, for as long as something else `is_busy` with it.
    #[track_caller]
    pub fn drain_while(&self, is_busy: Signal) {
        when(is_busy, || self.is_busy.set(true));
    }

    /// Lets `master` start bursts only while the job runs, and ends the job if one is answered with an
    /// error. Bursts that have been offered run to their end, so the master must have all their data, or
    /// room for it, as [`read_master`](crate::axi::read_master) and
    /// [`write_master`](crate::axi::write_master) do.
    #[track_caller]
    pub fn fence<M: Master>(&self, master: M) -> M {
        let (master, traffic) = master.fenced(self.is_running);
        for (error, traffic) in self.bus_errors.into_iter().zip(traffic) {
            let Some(Traffic { resp, is_busy }) = traffic else { continue };
            raise(error, resp.msb(), resp);
            self.drain_while(is_busy);
        }
        master
    }

    /// Ends the job if `bus` is answered with an error, as a [`fence`](Self::fence) does, but holds nothing
    /// back. It is for masters that need the bus even as they stop, such as processors.
    #[track_caller]
    pub fn fail_on_bus_error(&self, bus: &Axi4) {
        let (r, b) = (bus.read.r, bus.write.b);
        raise(self.bus_errors[0], r.fire() & r.data.resp.msb(), r.data.resp);
        raise(self.bus_errors[1], b.fire() & b.data.resp.msb(), b.data.resp);
    }
}

#[track_caller]
fn raise(cause: Wire<Cause>, condition: Signal, detail: Signal) {
    when(condition, || {
        cause.set(Cause { applies: true.into(), detail: detail.widen(DETAIL_BITS) })
    });
}
