//! The recent samples, from which each lane takes one at its own delay.
//!
//! A block RAM has two ports. With a copy for each lane, one writes and the other reads in every
//! cycle. Lanes that share a copy take turns at the ports, and the samples slow down to match.

use cyclane_hdl::prelude::*;
use cyclane_ip::{VARIABLE_DELAY_LATENCY, variable_delay};

use super::interface::{Sample, Size};

/// The stages that [`shared_delay`] takes.
const SHARED_LATENCY: usize = 4;

/// How the lanes share the copies of the buffer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DelayBuffers {
    lanes_to_a_copy: usize,
    longest: usize,
}

impl DelayBuffers {
    /// At most `copies` copies.
    pub fn new(size: Size, copies: usize) -> Self {
        let lanes_to_a_copy = size.taps.div_ceil(copies.max(1)).max(1);
        Self { lanes_to_a_copy, longest: size.longest_delay }
    }

    pub fn copies(self, lanes: usize) -> usize {
        lanes.div_ceil(self.lanes_to_a_copy)
    }

    /// The cycles that a sample takes: one write and all the reads, two at a time.
    pub fn turns(self) -> usize {
        (1 + self.lanes_to_a_copy).div_ceil(2)
    }

    pub fn latency(self) -> usize {
        if self.turns() == 1 { VARIABLE_DELAY_LATENCY } else { SHARED_LATENCY }
    }

    /// The samples that came `delays` before `sample`. They are right in its last `turn`.
    pub fn read(self, sample: Sample, turn: Signal, delays: &[Signal]) -> Vec<Sample> {
        if self.turns() == 1 {
            return delays
                .iter()
                .map(|&delay| variable_delay(sample, delay, self.longest))
                .collect();
        }
        let copy = |delays: &[Signal]| shared_delay(sample, turn, delays.to_vec(), self);
        delays.chunks(self.lanes_to_a_copy).flat_map(copy).collect()
    }
}

/// One copy. Access 0 is the write, and access i + 1 the read for `delays[i]`. In each turn the first
/// port makes an even one, and a stage later the second port makes the odd one after it.
#[module]
fn shared_delay(
    sample: Sample,
    turn: Signal,
    delays: Vec<Signal>,
    buffers: DelayBuffers,
) -> Vec<Sample> {
    let depth = (buffers.longest + 2).next_power_of_two();
    let history = Memory::new(sample, depth).attribute("ram_style", "block");
    let position = Reg::new(history.address());
    when(turn.fire() & turn.plain().eq(buffers.turns() - 1), || position.set(position + 1));

    let newest = turn.alongside(position);
    let address = |port: usize| {
        let delay = |turn: usize| delays.get((2 * turn + port).checked_sub(1)?).copied();
        let by_turn = (0..buffers.turns()).map(|turn| delay(turn).unwrap_or(delays[0].zeroed()));
        (newest - turn.choose(&Vec::from_iter(by_turn)).widen(newest.width())).reg()
    };
    let even = history.read_write(address(0), sample, turn.eq(0), true, ReadDuringWrite::ReadFirst);
    let odd = history.read(address(1).reg());

    let (ports, turn) = ([even, odd], turn).aligned();
    let hold = |access: usize| {
        let held = Reg::new(sample.zeroed());
        when(turn.fire() & turn.plain().eq(access / 2), || held.set(ports[access % 2].plain()));
        turn.reg().alongside(held)
    };
    (1..=delays.len()).map(hold).collect()
}
