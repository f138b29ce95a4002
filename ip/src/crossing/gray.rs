//! Gray-code counters, which another clock can sample.

use cyclane_hdl::prelude::*;

use super::synchronizer;

/// A count, and a register with its Gray code. One bit of that changes in each step, so another clock
/// samples either the old count or the new.
#[derive(Bundle, Clone, Copy)]
pub struct GrayCounter {
    pub count: Signal,
    pub code: Signal,
}

impl GrayCounter {
    /// Counts the cycles in which `step` is 1. A reset would make the code jump while it is being read,
    /// so only `clear` returns it to zero.
    #[track_caller]
    pub fn new(width: usize, step: Signal, clear: Option<Signal>) -> Self {
        let counter = Reg::new(Self { count: unsigned(width), code: unsigned(width) });
        let count = counter.count + 1;
        when(step, || counter.set(Self { count, code: count ^ count >> 1 }));
        if let Some(clear) = clear {
            when(clear, || counter.set(counter.zeroed()));
        }
        // The top bits of the count and the code are equal. Constraints name the code's.
        let code = counter.code.attribute("altera_attribute", "-name DONT_MERGE_REGISTER ON");
        Self { code, ..*counter }
    }

    /// The code in the present domain.
    #[track_caller]
    pub fn synchronized(self, stages: usize) -> Signal {
        synchronizer(
            self.code,
            stages,
            "a Gray code, whose bits must be skewed by under one period",
        )
    }
}

/// The count that a Gray `code` stands for.
#[track_caller]
pub fn decode(code: Signal) -> Signal {
    cat((0..code.width()).rev().map(|place| code.bits(place..).parity()))
}
