//! The scheduler: from the IR to a [`Graph`] of kernels.
//!
//! [`commits`] lists what must be computed. [`clusters`] finds the values behind that, and groups
//! the scalar ones by their [`regions`]. The [`list`] scheduler packs all into kernels, [`translate`]
//! gives their data slots in the [`layout`], and [`sleep`] lets kernels skip runs that change nothing.

mod clusters;
pub(crate) mod commits;
pub(crate) mod graph;
pub(crate) mod host;
pub(crate) mod kernel;
pub(crate) mod layout;
mod list;
mod print;
pub(crate) mod regions;
mod scalar;
pub(crate) mod sleep;
#[cfg(test)]
mod tests;
mod translate;
mod verify;
mod work;

use crate::ir::Ir;
use crate::passes::{Pass, Passes};
use commits::Goal;
use graph::Graph;
use layout::{Layout, Variable};

/// A graph with a phase for each of `goals`, and where it leaves the values that those observe.
/// If it `may_reuse`, a temporary's slot goes to another after its last use, which saves cache.
pub(crate) fn schedule(
    ir: &Ir,
    layout: &mut Layout,
    goals: &[Goal<'_>],
    may_reuse: bool,
    passes: &Passes,
) -> (Graph, Vec<Variable>) {
    let (mut phases, mut observed) = (Vec::new(), Vec::new());
    let reuses = may_reuse && passes.is_enabled(Pass::ReuseTemporaries);
    for &goal in goals {
        let drafts = list::schedule(ir, goal, passes.is_enabled(Pass::Vectorize));
        let (kernels, own) = translate::translate(ir, layout, &drafts, goal.observed, reuses);
        phases.push(kernels);
        observed.extend(own);
    }
    let graph = Graph::new(phases);
    passes.verify("graph", Pass::Schedule, || graph.verify(layout.size));
    (graph, observed)
}
