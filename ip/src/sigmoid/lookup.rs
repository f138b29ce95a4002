//! Finds the segment that an input falls in.

use cyclane_hdl::prelude::*;

/// The index of the last of `starts` that `magnitude` has reached, two stages later. They rise, and
/// the first is 0.
#[hardware]
pub(super) fn segment_of(magnitude: Signal, starts: &[Signal]) -> Signal {
    if starts.len() == 1 {
        return bit();
    }
    let reached = cat(starts[1..].iter().rev().map(|&start| magnitude.ge(start))).reg();
    // `reached` is a thermometer code, and the index is its number of ones. So bit k of the index is
    // the parity of every 2^k-th of them.
    let digit = |k: usize| {
        cat(((1 << k) - 1..reached.width()).step_by(1 << k).map(|i| reached.bit(i))).parity()
    };
    cat((0..width_for(reached.width())).rev().map(digit)).reg()
}
