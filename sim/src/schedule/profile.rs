//! What scalar code was seen to do: in which of some sampled runs each step changed, and was not zero.

use std::ops::{BitAnd, BitOr, Not};

use crate::schedule::graph::{Graph, Phase};
use crate::schedule::threads::Activity;

const WORDS: usize = 4;
/// The samples that are kept of a kernel. A new one replaces the oldest.
pub(crate) const SAMPLES: usize = 64 * WORDS;

/// A set of a kernel's samples.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Samples([u64; WORDS]);

impl Samples {
    pub fn first(count: usize) -> Self {
        let word = |word: usize| crate::ir::mask(count.saturating_sub(64 * word).min(64) as u32);
        Self(std::array::from_fn(word))
    }

    pub fn count(self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// The odds of these among `given`. They are even if that is empty, and never quite certain.
    pub fn odds(self, given: Self) -> f32 {
        const DOUBT: f32 = 0.25;
        ((self & given).count() as f32 + DOUBT) / (given.count() as f32 + 2.0 * DOUBT)
    }

    #[inline]
    fn set(&mut self, sample: usize, is_in: bool) {
        let (word, bit) = (&mut self.0[sample / 64 % WORDS], sample % 64);
        *word = *word & !(1 << bit) | u64::from(is_in) << bit;
    }
}

impl BitAnd for Samples {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl BitOr for Samples {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl Not for Samples {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0.map(|word| !word))
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct StepProfile {
    /// Where it differed from the run before.
    pub changed: Samples,
    pub is_set: Samples,
}

#[derive(Clone, Default)]
pub(crate) struct KernelProfile {
    /// The samples so far.
    pub count: usize,
    /// Empty before the first.
    pub steps: Vec<StepProfile>,
    /// The values of its last run, if that was seen.
    last: Vec<u64>,
}

/// For each kernel of a graph. Only the scalar ones are sampled.
#[derive(Clone)]
pub(crate) struct Profile(pub Vec<KernelProfile>);

impl Profile {
    pub fn new(graph: &Graph) -> Self {
        Self(vec![KernelProfile::default(); graph.kernels.len()])
    }

    /// Notes the `values` of the steps in a run of `kernel`.
    pub fn record(&mut self, kernel: usize, values: &[u64]) {
        let KernelProfile { count, steps, last } = &mut self.0[kernel];
        if !last.is_empty() {
            steps.resize(values.len(), StepProfile::default());
            for (step, (&value, &before)) in steps.iter_mut().zip(values.iter().zip(&*last)) {
                step.changed.set(*count, value != before);
                step.is_set.set(*count, value != 0);
            }
            *count += 1;
        }
        values.clone_into(last);
    }

    /// What it has seen of the values in `graph`.
    pub fn activity(&self, graph: &Graph) -> Activity {
        let ticks = self.0[graph.phase(Phase::Tick)].iter().map(|own| own.count).max().unwrap_or(0);
        let mut activity = Activity::default();
        for (kernel, profile) in graph.kernels.iter().zip(&self.0).filter(|_| ticks > 0) {
            // Its guards may have held it back.
            let runs = (profile.count as f32 / ticks as f32).min(1.0);
            let odds = |own: &StepProfile| runs * own.changed.odds(Samples::first(profile.count));
            let values = kernel.values.iter().filter(|_| kernel.scalar_steps().is_some());
            activity.extend(
                values.map(|&(own, step)| (own, profile.steps.get(step).map_or(0.0, odds))),
            );
        }
        activity
    }

    /// Notes that the next runs will not be seen.
    pub fn pause(&mut self) {
        self.0.iter_mut().for_each(|kernel| kernel.last.clear());
    }
}
