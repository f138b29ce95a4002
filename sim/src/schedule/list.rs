//! The list scheduler: packs work into loops, in an order that lets state be overwritten in place.
//!
//! A register may change once all that reads it has run, so pipelines are scheduled from their last
//! stage to their first. Where feedback allows no such order, the new value waits in a temporary.
//! State with one lane changes last, so that the loops can read it freely.

use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use crate::ir::{Ir, Op, Value};
use crate::schedule::clusters::Demand;
use crate::schedule::commits::Goal;
use crate::schedule::kernel::Mode;
use crate::schedule::layout::StateId;
use crate::schedule::work::{Change, Commit, Draft, DraftKind, Work};
use crate::schedule::{Given, scalar};

/// A loop ends at this size if no value would have to outlive it. Small loops keep their values in
/// registers, and the time to compile grows faster than a function's length.
const SIZE_TO_END: usize = 200;
/// It ends at this size after any change of state.
const SIZE_TO_END_AT_COMMIT: usize = 256;
/// It ends at this size in any case.
const LARGEST: usize = 512;

/// The drafts that reach `goal`. Unless it `vectorizes`, all loops go lane by lane.
pub(super) fn schedule(ir: &Ir, goal: Goal<'_>, given: &Given, vectorizes: bool) -> Vec<Draft> {
    let mut scheduler = Scheduler::new(ir, goal, given, vectorizes);
    // Edges come first, as all else may be guarded by one.
    goal.commits.iter().for_each(|commit| scheduler.compute(commit.guard.edge));
    let mut early = Vec::new();
    for (index, (site, cluster)) in scheduler.demand.clusters.iter().enumerate() {
        early.extend((site.depth > 0).then(|| (site.depth, index, cluster.values[0])));
    }
    early.sort_unstable();
    early.into_iter().rev().for_each(|(.., value)| scheduler.compute(value));
    for &value in goal.observed.iter().filter(|&&value| ir[value].lanes > 1) {
        scheduler.compute(value);
    }
    // Scalar changes may need vector values, which must come before the changes of what they read.
    let last = scalar::last_clusters(ir, goal.commits, &scheduler.demand);
    for &cluster in &last {
        scheduler.inputs(cluster).into_iter().for_each(|value| scheduler.compute(value));
    }
    scheduler.place_commits();
    last.into_iter().for_each(|cluster| scheduler.place_cluster(cluster));
    let mut drafts = scalar::shadow_copies(ir, &scheduler.drafts);
    drafts.append(&mut scheduler.drafts);
    drafts
}

/// The write-after-read hazards that hold back the changes of one register or memory.
#[derive(Default)]
struct Hazard {
    /// Its readers that are not placed yet.
    readers: usize,
    /// The last draft that touches it.
    last_draft: Option<usize>,
    commits: Vec<usize>,
}

struct Scheduler<'a> {
    ir: &'a Ir,
    commits: &'a [Commit],
    demand: Demand,
    /// The mode of loops whose lanes share their addresses.
    best_mode: Mode,
    /// The draft of each value that is placed.
    places: FxHashMap<Value, usize>,
    /// For the state with many lanes that changes.
    hazards: FxHashMap<StateId, Hazard>,
    drafts: Vec<Draft>,
    latest: FxHashMap<DraftKind, usize>,
    /// Commits whose state has no readers left but their own operands; later declarations first.
    ready: BinaryHeap<usize>,
}

impl<'a> Scheduler<'a> {
    fn new(ir: &'a Ir, goal: Goal<'a>, given: &Given, vectorizes: bool) -> Self {
        let (commits, demand) = (goal.commits, Demand::new(ir, goal, given));
        let mut hazards: FxHashMap<StateId, Hazard> = FxHashMap::default();
        for (index, commit) in commits.iter().enumerate() {
            if commit.change.target().lanes(ir) > 1 {
                hazards.entry(commit.change.target()).or_default().commits.push(index);
            }
        }
        for state in demand.needed.keys().flat_map(|&value| StateId::read_by(ir, value)) {
            hazards.entry(state).and_modify(|hazard| hazard.readers += 1);
        }
        let (places, drafts, latest, ready) = Default::default();
        let best_mode = if vectorizes { Mode::Vector } else { Mode::Scalar };
        Self { ir, commits, demand, best_mode, places, hazards, drafts, latest, ready }
    }

    fn place_commits(&mut self) {
        let count = self.commits.len();
        let is_vector =
            |&index: &usize| self.hazards.contains_key(&self.commits[index].change.target());
        let mut fallback: Vec<usize> = (0..count).filter(is_vector).collect();
        self.ready = fallback.iter().copied().filter(|&index| self.is_ready(index)).collect();
        let (mut computed, mut placed) = (vec![false; count], vec![false; count]);
        while let Some(index) = self.ready.pop().or_else(|| fallback.pop()) {
            let change = self.commits[index].change;
            if !std::mem::replace(&mut computed[index], true) {
                change.operands().into_iter().for_each(|value| self.compute(value));
            }
            let hazard = &self.hazards[&change.target()];
            if hazard.readers == 0
                && !placed[index]
                && hazard.commits.iter().all(|&other| computed[other])
            {
                for other in hazard.commits.clone() {
                    placed[other] = true;
                    self.place_change(self.commits[other]);
                }
            }
        }
    }

    fn is_unplaced(&self, value: Value) -> bool {
        self.demand.needed.contains_key(&value) && !self.places.contains_key(&value)
    }

    /// Whether computing this commit's operands would leave its state without readers.
    fn is_ready(&self, index: usize) -> bool {
        let change = self.commits[index].change;
        let unplaced = change.operands().into_iter().filter(|&value| self.is_unplaced(value));
        let own = unplaced.flat_map(|value| StateId::read_by(self.ir, value));
        self.hazards[&change.target()].readers
            <= own.filter(|&state| state == change.target()).count()
    }

    /// What a cluster takes from elsewhere.
    fn inputs(&self, index: usize) -> Vec<Value> {
        let cluster = &self.demand.clusters[index];
        let values = cluster.values.iter().flat_map(|&value| self.ir[value].op.operands());
        let changed =
            cluster.commits.iter().flat_map(|&commit| self.commits[commit].change.operands());
        let is_outside = |value: &Value| {
            self.demand.needed.get(value).is_some_and(|own| own.cluster != Some(index))
        };
        values.chain(changed).filter(is_outside).collect()
    }

    /// Places `root`, with its cluster if it has one, after all that it needs.
    fn compute(&mut self, root: Value) {
        let mut pending = vec![(root, false)];
        while let Some((value, has_operands)) = pending.pop() {
            if !self.is_unplaced(value) {
                continue;
            }
            match (self.demand.needed[&value].cluster, has_operands) {
                (Some(cluster), true) => self.place_cluster(cluster),
                (None, true) => self.place_value(value),
                (cluster, false) => {
                    let operands = cluster.map_or_else(
                        || self.ir[value].op.operands().collect(),
                        |own| self.inputs(own),
                    );
                    pending.push((value, true));
                    pending.extend(operands.into_iter().rev().map(|operand| (operand, false)));
                }
            }
        }
    }

    fn place_cluster(&mut self, index: usize) {
        let (site, cluster) = self.demand.clusters.get_index(index).expect("it is a cluster");
        let draft = scalar::draft(self.ir, self.commits, site.guard, cluster);
        let work = draft.work.clone();
        self.drafts.push(draft);
        for work in work {
            self.consume(&work.operands(self.ir));
            if let Work::Compute(value) = work {
                self.note(value, self.drafts.len() - 1);
            }
        }
    }

    fn place_value(&mut self, value: Value) {
        let node = &self.ir[value];
        let shape = match node.op {
            Op::Gather(_) => None,
            Op::Read(_, address)
                if self.ir[address].lanes > 1 && self.best_mode == Mode::Vector =>
            {
                Some((node.lanes, Mode::Gather))
            }
            _ => Some((node.lanes, self.best_mode)),
        };
        let kind = DraftKind { guard: self.demand.needed[&value].guard, shape };
        let draft = self.place(kind, Work::Compute(value), 0);
        self.note(value, draft);
    }

    /// Notes that `value` is computed in `draft`, which may free the state that it reads.
    fn note(&mut self, value: Value, draft: usize) {
        self.places.insert(value, draft);
        self.drafts[draft].live += usize::from(self.demand.needed[&value].users > 0);
        for state in StateId::read_by(self.ir, value) {
            let Some(hazard) = self.hazards.get_mut(&state) else { continue };
            hazard.readers -= 1;
            hazard.last_draft = hazard.last_draft.max(Some(draft));
            if hazard.readers <= 1 {
                let mut commits = hazard.commits.clone();
                commits.retain(|&index| self.is_ready(index));
                self.ready.extend(commits);
            }
        }
    }

    fn place_change(&mut self, Commit { guard, change }: Commit) {
        let is_uniform = |value: Value| self.ir[value].lanes == 1;
        // A vector loop may not write a memory that it also accesses otherwise.
        let (mode, needs_later_draft) = match change {
            Change::Store(..) => (self.best_mode, false),
            Change::Write(_, own) if is_uniform(own.enable) && is_uniform(own.address) => {
                (self.best_mode, true)
            }
            Change::Write(..) => (Mode::Scalar, false),
        };
        let last_draft = self.hazards[&change.target()].last_draft;
        let earliest = last_draft.map_or(0, |last| last + usize::from(needs_later_draft));
        let kind = DraftKind { guard, shape: Some((change.target().lanes(self.ir), mode)) };
        let index = self.place(kind, Work::Change(change), earliest);
        self.hazards.get_mut(&change.target()).expect("every commit has one").last_draft =
            Some(index);
        let draft = &mut self.drafts[index];
        let size_to_end = if draft.live == 0 { SIZE_TO_END } else { SIZE_TO_END_AT_COMMIT };
        draft.is_full |= draft.work.len() >= size_to_end;
    }

    /// Counts one use of each of `operands`, and returns the last draft that has one.
    fn consume(&mut self, operands: &[Value]) -> usize {
        let mut last = 0;
        for operand in operands {
            let Some(needed) = self.demand.needed.get_mut(operand) else { continue };
            let draft = self.places[operand];
            last = last.max(draft);
            needed.users -= 1;
            self.drafts[draft].live -= usize::from(needed.users == 0);
        }
        last
    }

    /// Adds `work` to the latest draft of its kind, or to a new one if that comes too early.
    fn place(&mut self, kind: DraftKind, work: Work, earliest: usize) -> usize {
        let after_guard = self.places.get(&kind.guard.enable).map_or(0, |draft| draft + 1);
        let earliest = earliest.max(after_guard).max(self.consume(&work.operands(self.ir)));
        let is_open = |&index: &usize| index >= earliest && !self.drafts[index].is_full;
        let index = self.latest.get(&kind).copied().filter(is_open).unwrap_or(self.drafts.len());
        self.drafts.extend((index == self.drafts.len()).then(|| Draft::new(kind, Vec::new())));
        self.latest.insert(kind, index);
        let draft = &mut self.drafts[index];
        draft.work.push(work);
        draft.is_full |= draft.work.len() >= LARGEST;
        index
    }
}
