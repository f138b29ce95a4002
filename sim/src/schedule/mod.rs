//! The scheduler: from the IR to a [`Graph`] of kernels.
//!
//! [`commits`] lists what must be computed, [`threads`] shares that out, and [`clusters`] finds the values behind it.
//! The [`list`] scheduler packs all into kernels, and [`translate`] gives their data slots in the [`layout`]. That
//! graph is the interpreter's. For native code, [`partition`] splits its scalar kernels by their
//! [`profile`], and [`sleep`] lets kernels skip the runs that would change nothing.

mod clusters;
pub(crate) mod commits;
pub(crate) mod graph;
pub(crate) mod host;
pub(crate) mod kernel;
pub(crate) mod layout;
mod list;
pub(crate) mod partition;
mod print;
pub(crate) mod profile;
mod scalar;
pub(crate) mod sleep;
#[cfg(test)]
mod tests;
pub(crate) mod threads;
mod translate;
mod verify;
mod work;

use rustc_hash::FxHashMap;

use crate::ir::{Ir, Value};
use crate::passes::{Pass, Passes};
use commits::Goal;
use graph::{Graph, PHASES};
use layout::{Layout, Variable};

/// Where an earlier phase has left values.
type Given = FxHashMap<Value, Variable>;

/// A graph with a phase for each of `goals`, and where it leaves the values that the last observes.
/// If it `may_reuse`, a temporary's slot goes to another after its last use, which saves cache.
pub(crate) fn schedule(
    ir: &Ir,
    layout: &mut Layout,
    goals: &[Goal<'_>],
    may_reuse: bool,
    passes: &Passes,
) -> (Graph, Vec<Variable>) {
    let (mut phases, mut observed, mut common) = (Vec::new(), Vec::new(), Given::default());
    let reuses = may_reuse && passes.is_enabled(Pass::ReuseTemporaries);
    for &goal in goals {
        let mut given = if goal.follows_common { common.clone() } else { Given::default() };
        given.extend(goal.copies.iter().map(|(register, copy)| (*register, common[copy])));
        if goals.len() > PHASES {
            layout.end_line();
        }
        let drafts = list::schedule(ir, goal, &given, passes.is_enabled(Pass::Vectorize));
        let kernels;
        (kernels, observed) =
            translate::translate(ir, layout, &drafts, goal.observed, given, reuses);
        if phases.is_empty() {
            common.extend(goal.observed.iter().copied().zip(observed.iter().copied()));
        }
        phases.push(kernels);
    }
    let graph = Graph::new(phases);
    passes.verify("graph", Pass::Schedule, || graph.verify(layout.size));
    (graph, observed)
}
