//! The state machine of a job: it is checked, run, and drained from the bus.

use cyclane_hdl::prelude::*;

use super::map::{Outcome, registers as reg};

pub const DETAIL_BITS: usize = reg::DETAIL.width;

/// What the host and the design tell it.
#[derive(Bundle, Clone, Copy)]
pub struct Events {
    pub start: Signal,
    pub abort: Signal,
    pub is_finished: Signal,
    pub advances: Signal,
    pub is_busy: Signal,
    pub refusal: Cause,
    pub fault: Cause,
    pub read_error: Cause,
    pub write_error: Cause,
}

/// A reason to stop a job, with its `DETAIL`.
#[derive(Bundle, Clone, Copy)]
pub struct Cause {
    pub applies: Signal,
    pub detail: Signal,
}

#[derive(Bundle, Clone, Copy)]
pub struct Status {
    pub is_idle: Signal,
    pub starts: Signal,
    pub is_running: Signal,
    pub ends: Signal,
    pub succeeds: Signal,
    pub resets_core: Signal,
    pub outcome: Signal,
    pub detail: Signal,
    pub cycles: Signal,
    pub progress: Signal,
}

#[derive(State)]
enum Phase {
    Idle,
    Checking,
    Running,
    /// No burst starts, and those in flight finish.
    Draining,
}

#[module]
pub fn job_control(events: Events) -> Status {
    let phase = Fsm::new(Phase::Idle);
    let outcome = Reg::with_reset(unsigned(reg::OUTCOME.width));
    let detail = Reg::with_reset(unsigned(DETAIL_BITS));
    let (is_idle, is_running) = (phase.is(Phase::Idle), phase.is(Phase::Running));
    let starts = is_idle & events.start;
    let is_done = outcome.eq(Outcome::Done as usize);

    // Of several causes in one cycle, the last that is listed counts.
    let stop = |cause: Cause, how: Outcome| {
        when(cause.applies, || {
            phase.go(Phase::Draining);
            outcome.set(how as usize);
            detail.set(cause.detail);
        });
    };
    let plain = |applies| Cause { applies, detail: unsigned(DETAIL_BITS) };
    phase.go_if(starts, Phase::Checking);
    phase.on(Phase::Checking, || {
        phase.go(Phase::Running);
        stop(events.refusal, Outcome::OutOfRange);
    });
    phase.on(Phase::Running, || {
        stop(plain(events.abort), Outcome::Aborted);
        stop(plain(events.is_finished), Outcome::Done);
        stop(events.fault, Outcome::Fault);
    });
    // An error in a burst that drains spoils a job that was done, but hides no earlier failure.
    when(is_running | phase.is(Phase::Draining) & is_done, || {
        stop(events.write_error, Outcome::WriteError);
        stop(events.read_error, Outcome::ReadError);
    });
    let ends = phase.is(Phase::Draining) & !events.is_busy;
    phase.go_if(ends, Phase::Idle);

    // Bursts in flight still need the core, which has their data and takes their answers.
    let resets_core = Reg::with_reset(Signal::from(true));
    when(is_running | is_idle, || resets_core.set(is_idle));

    let counter = |counts: Signal| {
        let count = Reg::with_reset(unsigned(reg::CYCLES.width));
        count.set(mux(starts, 0, count + counts.widen(count.width())));
        *count
    };
    Status {
        is_idle,
        starts,
        is_running,
        ends,
        succeeds: ends & is_done,
        resets_core: *resets_core,
        outcome: mux(is_idle, *outcome, Outcome::Running as usize),
        detail: *detail,
        cycles: counter(!is_idle),
        progress: counter(is_running & events.advances),
    }
}
