//! Cuts the IR into loops, in an order that lets state be overwritten in place.
//!
//! A register may change once all that reads it has run, so pipelines are scheduled from their last
//! stage to their first. Where feedback allows no such order, the new value waits in a temporary.
//! State with one lane changes last, so that the loops can read it freely.

pub(crate) mod demand;
pub(crate) mod layout;
pub(crate) mod program;
pub(crate) mod regions;
pub(crate) mod scalar;
pub(crate) mod sinks;
pub(crate) mod translate;
pub(crate) mod wake;

use std::collections::{BinaryHeap, HashMap};

use crate::ir::{Ir, Op, Value, When};
use crate::schedule::demand::Demand;
use crate::schedule::program::Access;
use crate::schedule::regions::Regions;
use crate::schedule::sinks::{Change, Sink, State};

/// A loop ends at this size if no value would have to outlive it. Small loops keep their values in
/// registers, and the time to compile grows faster than a function's length.
const SIZE_TO_END: usize = 200;
/// It ends at this size after any change of state.
const SIZE_TO_END_SOON: usize = 256;
/// It ends at this size in any case.
const LARGEST: usize = 512;

/// What the work in one kernel has in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Kind {
    pub guard: When,
    /// The lanes and the access of a loop, or `None` for moves.
    pub shape: Option<(usize, Access)>,
}

#[derive(Clone, Copy)]
pub(crate) enum Work {
    /// For a register, a copy that serves those who read it after its change.
    Compute(Value),
    Change(Change),
}

impl Work {
    pub fn operands(self, ir: &Ir) -> Vec<Value> {
        match self {
            Self::Compute(value) => ir[value].op.operands(),
            Self::Change(change) => change.operands(),
        }
    }
}

/// A kernel whose values have no places yet.
pub(crate) struct Draft {
    pub kind: Kind,
    pub work: Vec<Work>,
    /// How many of its values still have users to be placed.
    live: usize,
    is_ended: bool,
}

impl Draft {
    pub fn new(kind: Kind, work: Vec<Work>) -> Self {
        Self { kind, work, live: 0, is_ended: false }
    }
}

/// The kernels that make the changes of `sinks`, and compute `observed`.
pub(crate) fn schedule(
    ir: &Ir,
    regions: &Regions,
    sinks: &[Sink],
    observed: &[Value],
) -> Vec<Draft> {
    let mut scheduler = Scheduler::new(ir, sinks, Demand::new(ir, regions, sinks, observed));
    let sites = scheduler.demand.clusters.keys().enumerate();
    let mut early = Vec::from_iter(
        sites.map(|(index, site)| (site.depth, index)).filter(|&(depth, _)| depth > 0),
    );
    early.sort_unstable_by(|a, b| b.cmp(a));
    early.into_iter().for_each(|(_, cluster)| scheduler.compute(Task::Cluster(cluster)));
    observed
        .iter()
        .filter(|&&value| ir[value].lanes > 1)
        .for_each(|&value| scheduler.compute(Task::Value(value)));
    // Scalar changes may need vector values, which must come before the changes of what they read.
    let last = scalar::last_clusters(ir, sinks, &scheduler.demand);
    for &cluster in &last {
        scheduler.inputs(cluster).into_iter().for_each(|task| scheduler.compute(task));
    }
    scheduler.place_sinks();
    last.into_iter().for_each(|cluster| scheduler.place_cluster(cluster));
    let mut drafts = scalar::keepers(ir, &scheduler.drafts);
    drafts.append(&mut scheduler.drafts);
    drafts
}

#[derive(Clone, Copy)]
enum Task {
    Value(Value),
    Cluster(usize),
}

/// What stands between a piece of state and its change.
#[derive(Default)]
struct Hazard {
    /// Its readers that are not placed yet.
    readers: usize,
    /// The last draft that touches it.
    last_draft: Option<usize>,
    sinks: Vec<usize>,
}

struct Scheduler<'a> {
    ir: &'a Ir,
    sinks: &'a [Sink],
    demand: Demand,
    /// The draft of each value that is placed.
    places: HashMap<Value, usize>,
    /// For the state with many lanes that changes.
    hazards: HashMap<State, Hazard>,
    drafts: Vec<Draft>,
    latest: HashMap<Kind, usize>,
    /// State whose readers, but for its own hold, have been placed; later declarations first.
    ready: BinaryHeap<usize>,
}

impl<'a> Scheduler<'a> {
    fn new(ir: &'a Ir, sinks: &'a [Sink], demand: Demand) -> Self {
        let mut hazards: HashMap<State, Hazard> = HashMap::new();
        for (index, sink) in sinks.iter().enumerate() {
            if sink.change.target().describe(ir).0 > 1 {
                hazards.entry(sink.change.target()).or_default().sinks.push(index);
            }
        }
        for state in demand.needed.keys().flat_map(|&value| State::read_by(ir, value)) {
            hazards.entry(state).and_modify(|hazard| hazard.readers += 1);
        }
        let (places, drafts, latest, ready) = Default::default();
        Self { ir, sinks, demand, places, hazards, drafts, latest, ready }
    }

    fn place_sinks(&mut self) {
        let count = self.sinks.len();
        let is_vector =
            |&index: &usize| self.hazards.contains_key(&self.sinks[index].change.target());
        let mut fallback: Vec<usize> = (0..count).filter(is_vector).collect();
        self.ready = fallback.iter().copied().filter(|&index| self.is_ready(index)).collect();
        let (mut computed, mut placed) = (vec![false; count], vec![false; count]);
        while let Some(index) = self.ready.pop().or_else(|| fallback.pop()) {
            let change = self.sinks[index].change;
            if !std::mem::replace(&mut computed[index], true) {
                change.operands().into_iter().for_each(|value| self.compute(Task::Value(value)));
            }
            let hazard = &self.hazards[&change.target()];
            if hazard.readers == 0
                && !placed[index]
                && hazard.sinks.iter().all(|&other| computed[other])
            {
                for other in hazard.sinks.clone() {
                    placed[other] = true;
                    self.place_change(self.sinks[other]);
                }
            }
        }
    }

    fn is_unplaced(&self, value: Value) -> bool {
        self.demand.needed.contains_key(&value) && !self.places.contains_key(&value)
    }

    /// Whether computing this sink's operands would leave its state without readers.
    fn is_ready(&self, index: usize) -> bool {
        let change = self.sinks[index].change;
        let unplaced = change.operands().into_iter().filter(|&value| self.is_unplaced(value));
        let own = unplaced.flat_map(|value| State::read_by(self.ir, value));
        self.hazards[&change.target()].readers
            <= own.filter(|&state| state == change.target()).count()
    }

    /// What a cluster takes from elsewhere.
    fn inputs(&self, index: usize) -> Vec<Task> {
        let cluster = &self.demand.clusters[index];
        let values = cluster.values.iter().flat_map(|&value| self.ir[value].op.operands());
        let changed = cluster.sinks.iter().flat_map(|&sink| self.sinks[sink].change.operands());
        let is_outside = |value: &Value| {
            self.demand.needed.get(value).is_some_and(|own| own.cluster != Some(index))
        };
        values.chain(changed).filter(is_outside).map(Task::Value).collect()
    }

    /// Places `task`, after all that it needs.
    fn compute(&mut self, task: Task) {
        let mut pending = vec![(task, false)];
        while let Some((task, has_operands)) = pending.pop() {
            let value = match task {
                Task::Value(value) => value,
                Task::Cluster(index) => self.demand.clusters[index].values[0],
            };
            if !self.is_unplaced(value) {
                continue;
            }
            let operands = match (self.demand.needed[&value].cluster, has_operands) {
                (Some(cluster), false) => self.inputs(cluster),
                (None, false) => {
                    self.ir[value].op.operands().into_iter().map(Task::Value).collect()
                }
                (cluster, true) => {
                    match cluster {
                        Some(cluster) => self.place_cluster(cluster),
                        None => self.place_value(value),
                    }
                    continue;
                }
            };
            pending.push((task, true));
            pending.extend(operands.into_iter().rev().map(|operand| (operand, false)));
        }
    }

    fn place_cluster(&mut self, index: usize) {
        let (site, cluster) = self.demand.clusters.get_index(index).expect("it is a cluster");
        for draft in scalar::drafts(self.ir, self.sinks, site.guard, cluster) {
            let work = draft.work.clone();
            self.drafts.push(draft);
            for work in work {
                self.consume(&work.operands(self.ir));
                if let Work::Compute(value) = work {
                    self.note(value, self.drafts.len() - 1);
                }
            }
        }
    }

    fn place_value(&mut self, value: Value) {
        let node = &self.ir[value];
        let shape = match node.op {
            Op::Gather(_) => None,
            Op::Read(_, address) if self.ir[address].lanes > 1 => Some((node.lanes, Access::Words)),
            _ => Some((node.lanes, Access::Rows)),
        };
        let kind = Kind { guard: self.demand.needed[&value].guard, shape };
        let draft = self.place(kind, Work::Compute(value), 0);
        self.note(value, draft);
    }

    /// Notes that `value` is computed in `draft`, which may free the state that it reads.
    fn note(&mut self, value: Value, draft: usize) {
        self.places.insert(value, draft);
        self.drafts[draft].live += usize::from(self.demand.needed[&value].users > 0);
        for state in State::read_by(self.ir, value) {
            let Some(hazard) = self.hazards.get_mut(&state) else { continue };
            hazard.readers -= 1;
            hazard.last_draft = hazard.last_draft.max(Some(draft));
            if hazard.readers <= 1 {
                let sinks = hazard.sinks.clone();
                let ready: Vec<usize> =
                    sinks.into_iter().filter(|&index| self.is_ready(index)).collect();
                self.ready.extend(ready);
            }
        }
    }

    fn place_change(&mut self, Sink { guard, change }: Sink) {
        let (lanes, _) = change.target().describe(self.ir);
        let is_uniform = |value: Value| self.ir[value].lanes == 1;
        let (access, must_follow) = match change {
            Change::Store(..) => (Access::Rows, false),
            Change::Write { enable, address, .. } if is_uniform(enable) && is_uniform(address) => {
                (Access::Rows, true)
            }
            Change::Write { .. } => (Access::Words, false),
        };
        let earliest = self.hazards[&change.target()]
            .last_draft
            .map_or(0, |last| last + usize::from(must_follow));
        let index = self.place(
            Kind { guard, shape: Some((lanes, access)) },
            Work::Change(change),
            earliest,
        );
        self.hazards.get_mut(&change.target()).expect("every sink has one").last_draft =
            Some(index);
        let draft = &mut self.drafts[index];
        let size_to_end = if draft.live == 0 { SIZE_TO_END } else { SIZE_TO_END_SOON };
        draft.is_ended |= draft.work.len() >= size_to_end;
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
    fn place(&mut self, kind: Kind, work: Work, earliest: usize) -> usize {
        let after_guard = self.places.get(&kind.guard.enable).map_or(0, |draft| draft + 1);
        let earliest = earliest.max(after_guard).max(self.consume(&work.operands(self.ir)));
        let latest = self.latest.get(&kind).copied();
        let index = latest
            .filter(|&index| index >= earliest && !self.drafts[index].is_ended)
            .unwrap_or_else(|| {
                self.drafts.push(Draft::new(kind, Vec::new()));
                self.drafts.len() - 1
            });
        self.latest.insert(kind, index);
        let draft = &mut self.drafts[index];
        draft.work.push(work);
        draft.is_ended |= draft.work.len() >= LARGEST;
        index
    }
}
