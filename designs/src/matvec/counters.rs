//! Counters whose ranges are known when the hardware is built.

use cyclane_hdl::prelude::*;

/// A loop's index.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Counter {
    pub value: Signal,
    pub is_last: Signal,
    /// Whether it goes back to 0 at the coming edge, which advances the loop around it.
    pub wraps: Signal,
}

impl Counter {
    /// From 0 to `count` − 1 and round again, one further in each cycle in which it `advances`.
    pub fn to(count: usize, advances: Signal) -> Self {
        Self::by(1, count, width_for(count - 1), advances)
    }

    /// The first `count` multiples of `step`, in `width` bits.
    #[hardware]
    pub fn by(step: usize, count: usize, width: usize, advances: Signal) -> Self {
        if count == 1 {
            return Self { value: unsigned(width), is_last: true.into(), wraps: advances };
        }
        let value = Reg::with_reset(unsigned(width));
        let is_last = value.eq((count - 1) * step);
        when(advances, || value.set(mux(is_last, 0, value + step)));
        Self { value: *value, is_last, wraps: advances & is_last }
    }
}

/// An up/down counter, such as the fill level of a queue. It must stay from 0 to `most`.
#[hardware]
pub(super) fn level(most: usize, up: Signal, down: Signal) -> Signal {
    let level = Reg::with_reset(unsigned(width_for(most)));
    when(up ^ down, || level.set(level + mux(down, !level.zeroed(), 1)));
    *level
}

/// A number as its quotient and remainder by a constant, so that counting needs no divider. The
/// quotient wraps at its width.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Divided {
    pub quotient: Signal,
    pub remainder: Signal,
    #[bundle(skip)]
    divisor: usize,
}

impl Divided {
    pub fn constant(number: usize, divisor: usize, width: usize) -> Self {
        let quotient = unsigned(width).literal(number / divisor % (1 << width));
        let remainder = unsigned(width_for(divisor - 1)).literal(number % divisor);
        Self { quotient, remainder, divisor }
    }

    pub fn plus(self, number: usize) -> Self {
        let Self { quotient, remainder, divisor } = self;
        let (step, width) = (number % divisor, quotient.width());
        let quotient = quotient + Self::constant(number, divisor, width).quotient;
        if step == 0 {
            return Self { quotient, ..self };
        }
        let carries = remainder.ge(divisor - step);
        let remainder = mux(carries, remainder - (divisor - step), remainder + step);
        Self { quotient: quotient + carries.widen(width), remainder, divisor }
    }
}
