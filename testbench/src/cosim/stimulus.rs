//! The inputs of a run, to time simulators on the same work.

use std::time::Instant;

use cyclane_sim::{Clock, Simulator};

use crate::Error;

/// The multiplier of the outputs' hash. The Verilator harness uses the same.
pub(super) const HASH_FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;

/// The inputs of a design in each cycle from power-up, and the timing of its clocks.
pub struct Stimulus {
    /// The limbs of one cycle.
    stride: usize,
    limbs: Vec<u64>,
    /// The inputs before the first cycle.
    idle: Vec<u64>,
    clocks: Vec<Clock>,
    cycles: usize,
    copies: usize,
}

/// What one simulator made of a [`Stimulus`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Replay {
    /// The time in the cycle loop.
    pub seconds: f64,
    /// Covers every bit of every output in every cycle.
    pub hash: u64,
}

/// The replays of the copies of a batch, one after the other, as that of the batch.
impl std::iter::Sum for Replay {
    fn sum<I: Iterator<Item = Self>>(copies: I) -> Self {
        let add = |sum: Self, copy: Self| Self {
            seconds: sum.seconds + copy.seconds,
            hash: mix(sum.hash, &copy.hash),
        };
        copies.reduce(add).unwrap_or(Self { seconds: 0.0, hash: 0 })
    }
}

#[inline]
fn mix(hash: u64, limb: &u64) -> u64 {
    (hash.rotate_left(29) ^ limb).wrapping_mul(HASH_FACTOR)
}

impl Stimulus {
    /// An empty stimulus for the design of `sim`.
    pub fn new(sim: &Simulator) -> Result<Self, Error> {
        let (idle, clocks) = (sim.input_limbs().to_vec(), sim.clock_timings().collect());
        Ok(Self { stride: idle.len(), limbs: Vec::new(), idle, clocks, cycles: 0, copies: 1 })
    }

    /// Adds a cycle with the inputs that `sim` has now.
    pub fn record(&mut self, sim: &Simulator) {
        if self.cycles == 0 {
            self.clocks = sim.clock_timings().collect();
        }
        self.limbs.extend(sim.input_limbs());
        self.cycles += 1;
    }

    /// Has Verilator power up with the inputs of the first cycle, but for these `limbs` and their values.
    /// It needs an edge to see an asynchronous reset, so that must start at its other level.
    pub fn power_up_with(&mut self, limbs: impl IntoIterator<Item = (usize, u64)>) {
        self.idle.iter_mut().zip(&self.limbs).for_each(|(idle, first)| *idle = *first);
        limbs.into_iter().for_each(|(limb, value)| self.idle[limb] = value);
    }

    /// As `replay.cpp` reads it.
    pub(super) fn stored(&self) -> impl Iterator<Item = u64> {
        let clocks = self.clocks.iter().flat_map(|it| [it.period, it.phase + it.period / 2]);
        clocks.chain(self.idle.iter().chain(&self.limbs).copied())
    }

    /// The number of cycles.
    pub fn cycles(&self) -> usize {
        self.cycles
    }

    /// Says that the design is a [batch](cyclane_hdl::Netlist::batch) of `copies`, and returns the
    /// stimulus of each. Their replays then sum to this one's.
    pub fn split(&mut self, copies: usize) -> Vec<Self> {
        self.copies = copies;
        let stride = self.stride / copies.max(1);
        let limbs = |copy: usize| {
            let own = |cycle| &self.limbs[cycle * self.stride + copy * stride..][..stride];
            (0..self.cycles).flat_map(own).copied().collect()
        };
        let own = |copy| {
            let (idle, clocks) =
                (self.idle[copy * stride..][..stride].to_vec(), self.clocks.clone());
            Self { stride, limbs: limbs(copy), idle, clocks, cycles: self.cycles, copies: 1 }
        };
        (0..copies).map(own).collect()
    }

    /// Times `sim` on every cycle: it sets all inputs, reads all outputs, and steps.
    pub fn replay(&self, sim: &mut Simulator) -> Replay {
        for (name, &clock) in sim.netlist().top().clocks.clone().iter().zip(&self.clocks) {
            sim.set_clock(name, clock).expect("the design has had this clock");
        }
        // Each limb has a hash of its own, so that none waits for another.
        let mut hashes = vec![0; sim.output_limbs().len()];
        let start = Instant::now();
        for cycle in 0..self.cycles {
            sim.set_input_limbs(&self.limbs[cycle * self.stride..][..self.stride]);
            hashes
                .iter_mut()
                .zip(sim.output_limbs())
                .for_each(|(hash, limb)| *hash = mix(*hash, limb));
            sim.step();
        }
        let seconds = start.elapsed().as_secs_f64();
        // Verilog shows only the level of a bidirectional pin.
        let top = sim.netlist().top();
        let limbs = top.limb_ranges(&top.outputs);
        let halves = top.tristates.iter().flat_map(|pin| [pin.output, pin.enable]);
        halves.for_each(|half| hashes[limbs[half].clone()].fill(0));
        let copies = hashes.chunks((hashes.len() / self.copies.max(1)).max(1));
        Replay {
            seconds,
            ..copies.map(|own| Replay { seconds, hash: own.iter().fold(0, mix) }).sum()
        }
    }
}
