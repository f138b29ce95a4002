//! The inputs of a run, to time simulators on the same work.

use std::time::Instant;

use cyclane_sim::Simulator;

use crate::Error;

/// The multiplier of the outputs' hash. The Verilator harness uses the same.
pub(super) const HASH_FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;

/// The inputs of a design with one clock, in each cycle from power-up.
pub struct Stimulus {
    /// The limbs of one cycle.
    stride: usize,
    pub(super) limbs: Vec<u64>,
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
        let top = sim.netlist().top();
        if top.clocks.len() != 1 {
            return Err(Error::Clocks(top.clocks.len()));
        }
        Ok(Self { stride: sim.input_limbs().len(), limbs: Vec::new(), cycles: 0, copies: 1 })
    }

    /// Adds a cycle with the inputs that `sim` has now.
    pub fn record(&mut self, sim: &Simulator) {
        self.limbs.extend(sim.input_limbs());
        self.cycles += 1;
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
        (0..copies)
            .map(|copy| Self { stride, limbs: limbs(copy), cycles: self.cycles, copies: 1 })
            .collect()
    }

    /// Times `sim` on every cycle: it sets all inputs, reads all outputs, and steps.
    pub fn replay(&self, sim: &mut Simulator) -> Replay {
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
        let copies = hashes.chunks((hashes.len() / self.copies.max(1)).max(1));
        Replay {
            seconds,
            ..copies.map(|own| Replay { seconds, hash: own.iter().fold(0, mix) }).sum()
        }
    }
}
