//! Native flow control.

use cyclane_hdl::prelude::*;

const XON: u8 = 0;
const XOFF: u8 = 15;
const LONGEST_PAUSE_CODE: u8 = 8;

/// XOFF while our buffer is `crowded`, and XON otherwise.
///
/// One goes out at each change, and again at each `refresh`: a bit error can destroy a request or
/// make one up, and the link must not hang on that.
#[module(name = "aurora_flow_requests")]
pub fn requests(crowded: Signal, refresh: Signal, is_up: Signal) -> Stream<Signal> {
    let (is_due, told) = (Reg::with_reset(bit()), Reg::with_reset(bit()));
    let requests = Stream::new(is_due, mux(told, XOFF, unsigned(4).literal(XON)));
    when(is_due, || is_due.set(!requests.ready)).otherwise(|| {
        is_due.set(is_up & (refresh | crowded ^ told));
        told.set(is_up & crowded);
    });
    requests
}

/// Whether the partner wants a pause. Each `code` that `arrives` replaces the one before, and a
/// timed pause runs down in the cycles in which `counts` is 1.
#[module(name = "aurora_pause")]
pub fn pause(arrives: Signal, code: Signal, counts: Signal, is_listening: Signal) -> Signal {
    let is_paused = Reg::with_reset(bit());
    let is_timed = Reg::new(bit());
    let left = Reg::new(unsigned(LONGEST_PAUSE_CODE.into()));
    when(counts & is_timed, || {
        left.set(left - 1);
        when(left.eq(0), || is_paused.set(false));
    });
    when(arrives & (code.le(LONGEST_PAUSE_CODE) | code.eq(XOFF)), || {
        is_paused.set(code.ne(XON));
        is_timed.set(code.ne(XOFF));
        left.set(!(!left.zeroed() << code));
    });
    when(!is_listening, || is_paused.set(false));
    *is_paused
}
