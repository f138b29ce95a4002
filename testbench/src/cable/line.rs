//! The channel model of a cable: delay, skew, polarity and bit errors.

use rand::Rng;
use rand_chacha::ChaCha8Rng;

use super::Cable;

/// The bits that a lane moves in a cycle.
pub(super) const WIDTH: usize = 20;
pub(super) const ONES: u32 = (1 << WIDTH) - 1;

/// One direction of a cable, apart from any simulator: its bits in flight, and its faults.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub struct Line {
    lanes: Vec<LaneWire>,
    /// The words that have entered so far.
    entered: usize,
    delay: usize,
    is_plugged: bool,
    bit_error_rate: f64,
    /// The good bits that leave before the next bad one.
    until_error: u64,
    bit_errors: u64,
    rng: ChaCha8Rng,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
struct LaneWire {
    /// The latest words, in a ring whose length is a power of two.
    words: Vec<u32>,
    skew: usize,
    is_swapped: bool,
    /// The bits to invert in the next word that leaves.
    flips: u32,
}

impl Line {
    pub(super) fn new(cable: &Cable, lanes: usize, rng: ChaCha8Rng) -> Self {
        let length = (cable.delay + Cable::MOST_SKEW / WIDTH + 1).next_power_of_two();
        let lane = |index| LaneWire {
            words: vec![ONES; length],
            skew: cable.skew.get(index).copied().unwrap_or(0),
            is_swapped: cable.swapped.contains(&index),
            flips: 0,
        };
        let mut line = Self {
            lanes: (0..lanes).map(lane).collect(),
            entered: 0,
            delay: cable.delay,
            is_plugged: true,
            bit_error_rate: 0.0,
            until_error: 0,
            bit_errors: 0,
            rng,
        };
        line.set_bit_error_rate(cable.bit_error_rate);
        line
    }

    /// Its delay and its bit error rate.
    #[cfg(feature = "checkpoints")]
    pub(crate) fn settings(&self) -> (usize, f64) {
        (self.delay, self.bit_error_rate)
    }

    /// Plugs it in, or pulls it out. Without it the receiver sees only ones.
    pub fn set_plugged(&mut self, is_plugged: bool) {
        self.is_plugged = is_plugged;
    }

    /// Inverts each bit with the chance `rate` from now on.
    ///
    /// # Panics
    ///
    /// If `rate` is not from 0 to 1.
    #[track_caller]
    pub fn set_bit_error_rate(&mut self, rate: f64) {
        assert!((0.0..=1.0).contains(&rate), "a bit error rate is 0 to 1, not {rate}");
        self.bit_error_rate = rate;
        self.until_error = self.good_run();
    }

    /// Inverts the `bits` of the next word that leaves `lane`.
    pub fn flip(&mut self, lane: usize, bits: u32) {
        self.lanes[lane].flips ^= bits & ONES;
    }

    /// Repeats `bits` bits on `lane`, or drops them if negative, as a receiver does whose clock slips.
    ///
    /// # Panics
    ///
    /// If the lane's skew leaves the range from 0 to [`Cable::MOST_SKEW`].
    #[track_caller]
    pub fn slip(&mut self, lane: usize, bits: isize) {
        let skew = self.lanes[lane].skew;
        let slipped = skew.checked_add_signed(bits).filter(|&skew| skew <= Cable::MOST_SKEW);
        let Some(slipped) = slipped else {
            panic!("a skew of {skew} bits cannot slip by {bits}: it is 0 to {}", Cable::MOST_SKEW)
        };
        self.lanes[lane].skew = slipped;
    }

    /// The bits that it has inverted at random.
    pub fn bit_errors(&self) -> u64 {
        self.bit_errors
    }

    /// Takes a cycle's word of each lane, and leaves in its place the one that arrives in the next cycle.
    #[inline]
    pub(super) fn pass(&mut self, words: &mut [u32]) {
        for (lane, word) in self.lanes.iter_mut().zip(&mut *words) {
            let wrap = lane.words.len() - 1;
            lane.words[self.entered & wrap] = *word;
            let newer = self.entered.wrapping_sub(self.delay - 1 + lane.skew / WIDTH);
            let both = u64::from(lane.words[newer & wrap]) << WIDTH
                | u64::from(lane.words[newer.wrapping_sub(1) & wrap]);
            let bits = (both >> (WIDTH - lane.skew % WIDTH)) as u32;
            let bits = if lane.is_swapped { !bits } else { bits };
            *word = if self.is_plugged { bits & ONES } else { ONES };
            *word ^= std::mem::take(&mut lane.flips);
        }
        self.entered = self.entered.wrapping_add(1);

        let bits = (words.len() * WIDTH) as u64;
        while self.until_error < bits {
            let place = self.until_error as usize;
            words[place / WIDTH] ^= 1 << (place % WIDTH);
            self.bit_errors += 1;
            self.until_error = (self.until_error + 1).saturating_add(self.good_run());
        }
        self.until_error -= bits;
    }

    /// The length of a run of good bits, which is geometric. So only an error costs a random number.
    fn good_run(&mut self) -> u64 {
        if self.bit_error_rate == 0.0 {
            return u64::MAX;
        }
        ((-self.rng.random::<f64>()).ln_1p() / (-self.bit_error_rate).ln_1p()) as u64
    }
}
