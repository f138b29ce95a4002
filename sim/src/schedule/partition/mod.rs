//! Partitioning: splits each scalar kernel into parts that are busy at the same times.
//!
//! A part is skipped for two reasons: nothing that it reads has changed, or a multiplexer ignores its
//! results. [`needs`] finds the second for each step. Then each step starts as a part of its own, and
//! [`merge`] joins parts wherever the [`cost`] of a run falls by it, and the [`dag`] stays acyclic.
//! [`split`] makes kernels of them. Without a profile, the structure of the logic alone decides.

mod cost;
mod dag;
mod merge;
mod needs;
mod rewrites;
mod split;

use crate::schedule::graph::Graph;
use crate::schedule::layout::Layout;
use crate::schedule::profile::Profile;

/// `graph` with its scalar kernels in parts for as long as it `splits`, and with the odds of their steps. The values
/// that pass between the parts lie in `scratch`.
pub(crate) fn run(
    graph: &Graph,
    profile: &Profile,
    splits: &dyn Fn() -> bool,
    scratch: &mut Layout,
) -> Graph {
    let mut parts_of = |index: usize| {
        if graph.changes_thread_at(index) {
            scratch.end_line();
        }
        let kernel = &graph.kernels[index];
        let Some(steps) = kernel.scalar_steps() else { return vec![kernel.clone()] };
        let logic = needs::Logic::new(kernel, steps, &profile.0[index]);
        let parts = splits()
            .then(|| merge::parts(&logic, splits))
            .flatten()
            .unwrap_or_else(|| merge::whole(&logic));
        split::kernels(kernel, &logic, &parts, scratch)
    };
    let phase =
        |kernels: &std::ops::Range<usize>| kernels.clone().flat_map(&mut parts_of).collect();
    Graph::new(graph.phases.iter().map(phase).collect())
}
