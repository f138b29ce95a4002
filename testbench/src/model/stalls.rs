//! Seeded random numbers, and random backpressure from them.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Random numbers that depend on `seed` and `name` alone, and are the same in every release.
pub fn seeded(seed: u64, name: &str) -> ChaCha8Rng {
    ChaCha8Rng::from_seed(blake3::hash(&[&seed.to_le_bytes(), name.as_bytes()].concat()).into())
}

/// In which cycles one side of a handshake holds back. A number converts to [`Stalls::rate`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub struct Stalls {
    /// The chance of a stall after a cycle without one, and after a cycle with one.
    chances: [f64; 2],
}

impl Stalls {
    /// None.
    pub const NONE: Self = Self { chances: [0.0; 2] };

    /// In this share of the cycles, from 0 to 1, each cycle on its own.
    pub fn rate(share: f64) -> Self {
        Self { chances: [share; 2] }
    }

    /// In runs: on average `stalled` cycles of stall, and then `flowing` without. Long runs fill
    /// and drain the buffers that single stalls never do.
    pub fn bursts(stalled: f64, flowing: f64) -> Self {
        Self { chances: [1.0 / flowing, 1.0 - 1.0 / stalled] }
    }

    /// The cycles that this gives with `rng`: true for a stall.
    pub fn pattern(self, rng: ChaCha8Rng) -> StallPattern {
        StallPattern { stalls: self, rng, is_stalled: false }
    }
}

impl From<f64> for Stalls {
    fn from(share: f64) -> Self {
        Self::rate(share)
    }
}

/// The stalls of one model, cycle by cycle.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub struct StallPattern {
    stalls: Stalls,
    rng: ChaCha8Rng,
    is_stalled: bool,
}

impl StallPattern {
    /// That of the stream or the channel `name`. It has no stalls until some are [set](Self::set).
    pub(crate) fn named(seed: u64, name: &str) -> Self {
        Stalls::NONE.pattern(seeded(seed, &format!("stalls of {name}")))
    }

    /// Whether the next cycle is a stall.
    #[inline]
    pub fn stalls(&mut self) -> bool {
        let chance = self.stalls.chances[usize::from(self.is_stalled)];
        self.is_stalled = chance > 0.0 && self.rng.random::<f64>() < chance;
        self.is_stalled
    }

    /// Whether no cycle is a stall.
    pub(crate) fn never_stalls(&self) -> bool {
        self.stalls == Stalls::NONE && !self.is_stalled
    }

    /// Follows `stalls` from now on.
    pub fn set(&mut self, stalls: impl Into<Stalls>) {
        self.stalls = stalls.into();
    }
}
