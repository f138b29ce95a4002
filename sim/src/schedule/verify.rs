//! The verifier: what sleep and the back ends, with their unsafe code, may take for granted.

use std::collections::{HashMap, HashSet};

use cyclane_hdl::ensure;

use crate::schedule::graph::{Dependence, Graph, GraphEdge, PHASES, Phase};
use crate::schedule::kernel::{Action, Body, Kernel, Mode};
use crate::schedule::layout::{Slot, Storage, Variable, Variables};

impl Graph {
    /// The first rule that is broken in a state of `size` bytes.
    pub fn verify(&self, size: usize) -> Result<(), String> {
        let mut written = HashSet::<Variable>::new();
        let threads = Phase::Tick.indices(self.phases.len().max(PHASES));
        for (index, kernel) in self.kernels.iter().enumerate() {
            for &GraphEdge { to, kind, variable, is_carried } in &self.edges[index] {
                ensure!(is_carried || index < to, "k{to} must follow k{index}, for {variable}")?;
                let ends = [index, to].map(|kernel| self.phase_of(kernel));
                let is_race = ends[0] != ends[1] && ends.iter().all(|own| threads.contains(own));
                ensure!(!is_race, "k{index} and k{to} race for {variable}")?;
                let is_read = matches!(kind, Dependence::True | Dependence::Control) && !is_carried;
                let is_guarded = kernel.guards.iter().all(|g| self.kernels[to].guards.contains(g));
                ensure!(!is_read || is_guarded, "k{to} reads {variable} when k{index} is skipped")?;
            }
            let read = || kernel.tested().chain(&kernel.reads);
            for own in
                read().filter(|own| matches!(own.storage, Storage::Temporary(_) | Storage::Scratch))
            {
                ensure!(written.contains(own), "k{index}: {own} is not written before")?;
            }
            for own @ Variable { slot, words, .. } in read().chain(&kernel.writes) {
                let fits = own.storage == Storage::Scratch || slot.lane(*words).offset <= size;
                ensure!(fits, "k{index}: {own} is out of bounds")?;
            }
            verify_body(kernel).map_err(|rule| format!("k{index}: {rule}"))?;
            written.extend(&kernel.writes);
        }
        Ok(())
    }
}

fn verify_body(kernel: &Kernel) -> Result<(), String> {
    let declared = [&kernel.reads, &kernel.writes].map(Variables::new);
    let declares =
        |slot: Slot, is_write: bool| declared[usize::from(is_write)].holding(slot).is_some();
    match &kernel.body {
        Body::Moves(moves) => {
            for (from, to) in moves.iter().flat_map(|run| run.lanes()) {
                ensure!(declares(from, false) && declares(to, true), "a move is not declared")?;
            }
        }
        Body::Loop { lanes, mode, steps } => {
            let mut accessed = HashMap::new();
            for (index, action) in steps.iter().map(|step| step.action).enumerate() {
                ensure!(action.operands().all(|own| own < index), "s{index} is too early")?;
                let Some((slot, is_write)) = action.access() else { continue };
                let has_lanes = matches!(action, Action::Load(_) | Action::Store(..));
                let last = slot.lane(if has_lanes { lanes - 1 } else { 0 });
                ensure!(declares(last, is_write), "the access of s{index} is not declared")?;
                let earlier = accessed.insert(slot, is_write);
                ensure!(is_write || earlier != Some(true), "s{index} reads after a write")?;
                let writes_memory = matches!(action, Action::Write(..));
                ensure!(!writes_memory || *mode != Mode::Gather, "s{index} writes in a gather")?;
                let is_alone = *mode == Mode::Scalar || earlier.is_none();
                ensure!(is_alone || !writes_memory, "s{index} may alias")?;
            }
        }
    }
    Ok(())
}
