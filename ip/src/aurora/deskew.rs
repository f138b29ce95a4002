//! Channel bonding: deskews the lanes by the /A/s that the partner sends on all of them at once.
//!
//! The gaps between /A/s vary from 9 to 16 cycles. The copies of one /A/ arrive at most
//! [`MOST_SKEW`] cycles apart, so the first /A/ after that many cycles without any is the first
//! copy of a new one. Each lane is then delayed by the time from its copy to the last.

use cyclane_hdl::prelude::*;

use super::pair::{ALIGN, ReceivedPair, delayed};

/// The most cycles that one lane can be behind another.
const MOST_SKEW: usize = 7;

/// The latest lane takes one cycle. The delays change only while `measures` is 1.
#[module(name = "aurora_deskew")]
pub fn deskew(lanes: Vec<ReceivedPair>, measures: Signal) -> Vec<ReceivedPair> {
    let marks = delayed(cat(lanes.iter().rev().map(|pair| pair[0].is(ALIGN) | pair[1].is(ALIGN))));
    let quiet = Reg::new(unsigned(width_for(MOST_SKEW)));
    let is_quiet = quiet.eq(MOST_SKEW);
    when(marks.any(), || quiet.set(0)).else_when(!is_quiet, || quiet.set(quiet + 1));

    let arrived = Reg::new(marks.zeroed());
    let earlier = mux(!is_quiet, arrived, 0);
    arrived.set(earlier | marks);
    let is_complete = arrived.all() & !delayed(arrived.all());

    let line_up = |(lane, &pair): (usize, &ReceivedPair)| {
        let age = Reg::new(quiet.zeroed());
        age.set(mux(earlier.bit(lane), age + 1, 0));
        let delay = Reg::new(quiet.zeroed());
        when(measures & is_complete, || delay.set(age));
        let mut taps = vec![pair];
        for tap in 0..MOST_SKEW {
            taps.push(delayed(taps[tap]).named("tap"));
        }
        let lined_up = delayed(delay.choose(&taps));
        lined_up
    };
    lanes.iter().enumerate().map(line_up).collect()
}
