//! The back ends, which run a graph of kernels, and the state that they run it on.

pub(crate) mod interpreter;
mod native;
pub(crate) mod state;
pub(crate) mod tiers;

use crate::schedule::graph::{Graph, Phase};
use state::State;

/// A way to run kernels. All that a design holds is in the [`State`], so any gives the same bits, and
/// one can take over from another between two runs.
pub(crate) trait Backend {
    /// Runs one phase of `graph`, which is that of the plan that it was built for.
    fn run(&mut self, graph: &Graph, phase: Phase, state: &mut State);

    /// Notes that the host has changed an input: a limb of the pins or, after those, the level of a clock.
    fn wake(&mut self, _input: usize) {}

    /// Notes that anything in the state may have changed.
    fn wake_all(&mut self) {}
}
