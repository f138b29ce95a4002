//! The quotients of a job's registers. Serial dividers work them out once, when the job starts.

use cyclane_hdl::prelude::*;

use super::generator::reciprocal_fraction;
use super::loops::number;
use super::request::Request;
use super::settings::Settings;
use crate::channel::datapath::JobPins;

#[derive(Bundle, Clone, Copy)]
pub(super) struct PassPlan {
    /// Whether the rest is known. It then holds still.
    pub is_ready: Signal,
    pub datapath: JobPins,
    /// The segments that a slot reaches, which may be fewer than `knots − 1`.
    pub segments: Signal,
    /// 1 / L, with [`reciprocal_fraction`] bits after the point.
    pub reciprocal: Signal,
}

#[module]
pub(super) fn plan(settings: Settings, request: Request) -> PassPlan {
    let Request { samples, lead_in, .. } = request;
    let now = bit().literal(1);
    let lanes = number(settings.lanes);
    let one = cat([now, unsigned(reciprocal_fraction(settings))]);

    let (sets_of_taps, has_sets) = divide_up(now, request.taps, lanes);
    let (segment, has_segment) = divide_up(now, samples, request.knots - 1);
    let (segments, has_segments) = divide_up(has_segment, samples, segment);
    let (reciprocal, has_reciprocal) = divide(has_segment, one, segment);

    let passes = request.tx.widening_mul(sets_of_taps);
    let datapath = JobPins { antennas: passes, samples, segment, lead_in };
    let known = PassPlan {
        is_ready: has_sets & has_segments & has_reciprocal,
        datapath,
        segments,
        reciprocal,
    };
    let is_ready = Reg::with_reset(bit());
    let held = Reg::new(known.zeroed());
    when(!is_ready, || {
        is_ready.set(known.is_ready);
        held.set(known);
    });
    PassPlan { is_ready: *is_ready, ..*held }
}

/// The quotient rounded up, for a `numerator` of at least one.
fn divide_up(go: Signal, numerator: Signal, denominator: Signal) -> (Signal, Signal) {
    let (quotient, is_done) = divide(go, numerator - 1, denominator);
    (quotient + 1, is_done)
}

/// Restoring division, a bit in each cycle: the quotient rounded down, and whether it is done. The
/// operands hold still once `go` is 1.
#[module]
fn divide(go: Signal, numerator: Signal, denominator: Signal) -> (Signal, Signal) {
    let width = numerator.width();
    let steps = Reg::with_reset(unsigned(width_for(width + 1)));
    // The numerator leaves at the top as the quotient enters at the bottom.
    let digits = Reg::new(numerator.zeroed());
    let remainder = Reg::new(denominator.zeroed());

    let (is_first, is_done) = (steps.eq(0), steps.eq(width + 1));
    let partial = cat([*remainder, digits.msb()]);
    let divisor = denominator.widen(partial.width());
    let fits = partial.ge(divisor);
    when(go & !is_done, || {
        steps.set(steps + 1);
        digits.set(mux(is_first, numerator, cat([*digits, fits]).low(width)));
        remainder.set(mux(
            is_first,
            0,
            mux(fits, partial - divisor, partial).low(denominator.width()),
        ));
    });
    (*digits, is_done)
}
