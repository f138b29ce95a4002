//! Agglomerative clustering: joins neighbouring parts, those first that waste least by it.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cost::{Summary, WATCH, weight};
use super::dag::Dag;
use super::needs::{Literal, Logic};
use crate::schedule::kernel::Action;
use crate::schedule::layout::{Slot, StateId, Storage};
use crate::schedule::profile::Samples;

/// For each round, the most work that a merge may add for each instruction of overhead that it saves.
/// Were it 1 from the start, busy parts would swallow quiet logic step by step.
const TOLERANCES: [f32; 8] = [0.02, 0.06, 0.15, 0.3, 0.5, 0.75, 1.0, 1.0];
/// From this tolerance on, parts with nothing in common but their activity are tried too.
const FOR_STRANGERS: f32 = 0.3;
/// The most steps in a part, as a compiler's time grows faster than a function's length.
const LARGEST: usize = 4_096;
/// Parts that wake less often than this are put side by side, so that one test skips many.
const QUIET: f32 = 0.05;

#[derive(Default)]
pub(super) struct Part {
    pub steps: Vec<u32>,
    /// The loads and the steps of other parts that it reads.
    inputs: FxHashSet<u32>,
    /// Its steps that other parts read, and some that they have read.
    outputs: Vec<u32>,
    pub summary: Summary,
}

/// All steps as one part.
pub(super) fn whole(logic: &Logic) -> Vec<Part> {
    let steps =
        (0..logic.steps.len() as u32).filter(|&own| !logic.steps[own as usize].action.is_leaf());
    let steps = Vec::from_iter(steps);
    let summary = Summary { weight: steps.len() as f32, awake: logic.all, ..Summary::default() };
    vec![Part { steps, summary, ..Part::default() }]
}

/// The parts, in an order in which they can run, if it `goes_on` to the end.
pub(super) fn parts(logic: &Logic, goes_on: &dyn Fn() -> bool) -> Option<Vec<Part>> {
    let mut merger = Merger::new(logic);
    // A store stays with its value, and with the choices by which it may be skipped.
    let holders = logic.holders();
    merger.refresh();
    for (index, step) in logic.steps.iter().enumerate().rev() {
        let is_store = matches!(step.action, Action::Store(..));
        for operand in step.action.operands().filter(|&own| !logic.steps[own].action.is_leaf()) {
            if is_store || holders[operand] {
                merger.merge([operand as u32, index as u32], f32::INFINITY);
            }
        }
    }
    // The writes to one memory would all wake one another.
    let mut last_writes = FxHashMap::default();
    for (step, index) in logic.steps.iter().zip(0..) {
        if let Action::Write(memory, _) = step.action
            && let Some(last) = last_writes.insert(memory.first, index)
        {
            merger.merge([last, index], f32::INFINITY);
        }
    }
    for tolerance in TOLERANCES {
        let order = goes_on().then(|| merger.refresh())?;
        let pairs = merger.candidates(&order, tolerance);
        pairs.into_iter().for_each(|pair| merger.merge(pair, tolerance));
    }
    merger.refresh();
    Some(merger.into_order())
}

/// A part has the index of one of its steps, which is its root in the graph.
struct Merger<'a> {
    logic: &'a Logic,
    dag: Dag,
    parts: Vec<Part>,
    /// For each step, how many other parts read it.
    readers: Vec<u32>,
    /// For each step, when it wakes its readers.
    wakes: Vec<Samples>,
    /// For each step, each reader's share of the cost of watching it.
    watches: Vec<f32>,
    /// For each step, how many steps use it, and whether they are all choices of what a store takes.
    users: Vec<(u32, bool)>,
}

/// What two parts would be together.
struct Merge {
    summary: Summary,
    /// The work that it adds for each instruction that it saves.
    waste: f32,
    /// Whether only the one reads the other.
    absorbs: bool,
}

impl<'a> Merger<'a> {
    fn new(logic: &'a Logic) -> Self {
        let count = logic.steps.len();
        let (mut parts, mut readers) = (Vec::new(), vec![0; count]);
        for (index, step) in logic.steps.iter().enumerate() {
            let is_variable =
                |&own: &usize| !matches!(logic.steps[own].action, Action::Constant(_));
            let inputs: FxHashSet<u32> =
                step.action.operands().filter(is_variable).map(|own| own as u32).collect();
            inputs.iter().for_each(|&input| readers[input as usize] += 1);
            let summary = Summary {
                weight: weight(&logic.steps, index),
                inputs: inputs.len(),
                needed: logic.needed[index],
                scope: logic.scopes[index],
                ..Summary::default()
            };
            let steps = Vec::from_iter((!step.action.is_leaf()).then_some(index as u32));
            parts.push(Part { outputs: steps.clone(), steps, inputs, summary });
        }
        parts
            .iter_mut()
            .zip(&readers)
            .for_each(|(part, &readers)| part.summary.outputs = (readers > 0).into());

        let mut users = vec![(0, true); count];
        for (index, step) in logic.steps.iter().enumerate().rev() {
            let is_stored = match step.action {
                Action::Select(..) => users[index] == (1, true),
                action => matches!(action, Action::Store(..) | Action::Write(..)),
            };
            step.action
                .operands()
                .for_each(|own| users[own] = (users[own].0 + 1, users[own].1 & is_stored));
        }
        // A loop wakes its readers whether or not the lane that they read has changed.
        let wakes = |step: usize| match logic.variable(step) {
            Some(variable) if variable.words > 1 && logic.steps[step].action.is_leaf() => logic.all,
            _ => logic.profile[step].changed & logic.all,
        };
        let (dag, wakes) = (Dag::new(count, &dependences(logic)), (0..count).map(wakes).collect());
        Self { logic, dag, parts, readers, wakes, watches: vec![0.0; count], users }
    }

    /// Works out when each part is awake, as one that is held back wakes nobody. Returns them in order.
    fn refresh(&mut self) -> Vec<u32> {
        let (logic, mut order) = (self.logic, self.dag.tidy());
        order.retain(|&root| !self.parts[root as usize].steps.is_empty());
        let mut written = FxHashMap::<Slot, Samples>::default();
        for step in &logic.steps {
            if let Action::Write(memory, write) = step.action {
                let own = written.entry(memory.first).or_default();
                *own = *own | logic.profile[write.enable].is_set & logic.all;
            }
        }
        for &root in &order {
            let Part { steps, inputs, outputs, summary } = &mut self.parts[root as usize];
            let of_memory = |&step: &u32| match logic.steps[step as usize].action {
                Action::Read(memory, _) => written.get(&memory.first).copied(),
                _ => None,
            };
            let causes = inputs.iter().map(|&input| self.wakes[input as usize]);
            let causes = causes.chain(steps.iter().filter_map(of_memory));
            summary.awake = causes.fold(Samples::default(), |all, own| all | own);
            let watch = |&input: &u32| match logic.steps[input as usize].action.is_leaf() {
                true => {
                    self.wakes[input as usize].odds(logic.all) * WATCH
                        / self.readers[input as usize] as f32
                }
                false => self.watches[input as usize],
            };
            let watches = Vec::from_iter(inputs.iter().map(|input| (*input, watch(input))));
            summary.watches = watches.iter().map(|own| own.1).sum();
            watches.into_iter().for_each(|(input, watch)| self.watches[input as usize] = watch);
            let ((open, opened), runs) = (summary.openings(logic), summary.cost(logic).runs);
            outputs.retain(|&output| self.readers[output as usize] > 0);
            for &output in &*outputs {
                self.wakes[output as usize] =
                    logic.profile[output as usize].changed & open | opened;
                self.watches[output as usize] = runs * WATCH / self.readers[output as usize] as f32;
            }
        }
        order
    }

    /// The pairs that may be worth merging, the best first.
    fn candidates(&mut self, order: &[u32], tolerance: f32) -> Vec<[u32; 2]> {
        // In this order, parts that are busy at the same times are neighbours.
        let mut alike = order.to_vec();
        alike.sort_by_cached_key(|&root| {
            let Summary { scope, awake, .. } = self.parts[root as usize].summary;
            (scope.rarest(), awake.count(), awake)
        });
        let (mut pairs, mut last_readers) = (Vec::new(), vec![None; self.parts.len()]);
        for &root in &alike {
            for &input in &self.parts[root as usize].inputs {
                let is_load = self.logic.steps[input as usize].action.is_leaf();
                let source = (!is_load).then(|| self.dag.root(input));
                let others = source.into_iter().chain(last_readers[input as usize].replace(root));
                pairs.extend(others.map(|other| [other.min(root), other.max(root)]));
            }
        }
        if tolerance >= FOR_STRANGERS {
            pairs.extend(alike.windows(2).map(|pair| [pair[0], pair[1]]));
        }
        pairs.sort_unstable();
        pairs.dedup();
        let mut rated = Vec::from_iter(pairs.into_iter().rev().filter_map(|pair| {
            let Merge { waste, absorbs, .. } = self.try_merge(pair);
            (waste <= tolerance).then_some((!absorbs, waste, pair))
        }));
        rated.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        rated.into_iter().map(|(.., pair)| pair).collect()
    }

    /// The larger of two parts, and the smaller.
    fn by_size(&self, pair @ [a, b]: [u32; 2]) -> [u32; 2] {
        let [first, second] = pair.map(|root| self.parts[root as usize].steps.len());
        if first >= second { [a, b] } else { [b, a] }
    }

    /// It takes time in proportion to the smaller part.
    fn try_merge(&mut self, pair: [u32; 2]) -> Merge {
        let roots = self.by_size(pair);
        let [large, small] = roots.map(|root| &self.parts[root as usize]);
        // For each of the two, its outputs that only the other reads, and whether a branch there can skip all.
        let (mut inner, mut shared) = ([(0, true); 2], 0);
        let mut watches = large.summary.watches + small.summary.watches;
        let mut pass = |from: usize, step: u32| {
            if self.readers[step as usize] == 1 {
                let (users, is_stored) = self.users[step as usize];
                let is_only = users == 1 && [large, small][from].summary.outputs == 1;
                inner[from] = (inner[from].0 + 1, inner[from].1 & (is_only || is_stored));
            }
        };
        for &input in &small.inputs {
            if large.inputs.contains(&input) {
                shared += 1;
                watches -= self.watches[input as usize] / 2.0;
            } else if self.dag.root(input) == roots[0] {
                shared += 1;
                watches -= self.watches[input as usize];
                pass(0, input);
            }
        }
        for &output in small.outputs.iter().filter(|output| large.inputs.contains(output)) {
            shared += 1;
            watches -= self.watches[output as usize];
            pass(1, output);
        }

        let (both @ [a, b], mut absorbs) = ([large.summary, small.summary], false);
        let mut weight = 0.0;
        for (index, (own, (passed, can_skip))) in both.iter().zip(inner).enumerate() {
            let other = &both[1 - index];
            let is_absorbed = passed > 0
                && passed == own.outputs
                && own.needed & !other.needed == Samples::default();
            let is_rarer = is_absorbed && can_skip && own.needed != other.needed;
            weight += own.weight * if is_rarer { own.needed.odds(other.needed) } else { 1.0 };
            absorbs |= is_absorbed;
        }
        let summary = Summary {
            weight,
            inputs: a.inputs + b.inputs - shared,
            outputs: a.outputs + b.outputs - inner[0].0 - inner[1].0,
            watches: watches.max(0.0),
            awake: a.awake | b.awake,
            needed: a.needed | b.needed,
            scope: a.scope.or(b.scope),
        };
        let [a, b, together] = [a, b, summary].map(|own| own.cost(self.logic));
        let added = together.work - a.work - b.work;
        let saved = a.total + b.total - together.total + added;
        let waste = match added.max(0.0) / saved {
            _ if large.steps.len() + small.steps.len() > LARGEST => f32::MAX,
            _ if together.total > a.total + b.total => f32::MAX,
            waste if waste > 0.0 => waste,
            _ => 0.0,
        };
        Merge { summary, waste, absorbs }
    }

    /// Merges the parts of two steps, if that wastes no more than `tolerance` and makes no cycle.
    fn merge(&mut self, steps: [u32; 2], tolerance: f32) {
        let pair = steps.map(|step| self.dag.root(step));
        if pair[0] == pair[1] {
            return;
        }
        let (Merge { summary, waste, .. }, [kept, other]) =
            (self.try_merge(pair), self.by_size(pair));
        if waste > tolerance || !self.dag.join(kept, other) {
            return;
        }
        let small = std::mem::take(&mut self.parts[other as usize]);
        let large = &mut self.parts[kept as usize];
        for input in small.inputs {
            if self.dag.root(input) == kept || !large.inputs.insert(input) {
                self.readers[input as usize] -= 1;
            }
        }
        for output in small.outputs {
            self.readers[output as usize] -= u32::from(large.inputs.remove(&output));
            large.outputs.extend((self.readers[output as usize] > 0).then_some(output));
        }
        large.steps.extend(small.steps);
        large.summary = summary;
    }

    /// Keeps to parts of one condition, and to quiet or to busy ones, for as long as any is ready.
    fn into_order(mut self) -> Vec<Part> {
        let kind = |root: u32| {
            let summary = &self.parts[root as usize].summary;
            let is_quiet = summary.cost(self.logic).awake.is_some_and(|odds| odds < QUIET);
            (is_quiet, summary.scope.rarest().filter(|_| !is_quiet))
        };
        let (mut ready, mut last) = (BTreeSet::new(), <(bool, Option<Literal>)>::default());
        let order = self.dag.sort(|new| {
            ready.extend(new.iter().map(|&root| (kind(root), root)));
            let from = |kind| ready.range((kind, 0)..).next().copied();
            let alike = from(last).filter(|&(own, _)| own == last);
            let next = alike.or_else(|| from((last.0, None))).or(ready.first().copied())?;
            ready.remove(&next);
            last = next.0;
            Some(next.1)
        });
        let parts = order.into_iter().map(|root| std::mem::take(&mut self.parts[root as usize]));
        parts.filter(|part| !part.steps.is_empty()).collect()
    }
}

/// The pairs of steps of which the first must not run after the second.
fn dependences(logic: &Logic) -> Vec<(u32, u32)> {
    let state = |step: usize| match logic.variable(step)?.storage {
        Storage::State(state) => Some(state),
        _ => None,
    };
    let (mut edges, mut first_changes) = (Vec::new(), FxHashMap::<StateId, usize>::default());
    for (index, step) in logic.steps.iter().enumerate().rev() {
        if let (Some((_, true)), Some(state)) = (step.action.access(), state(index)) {
            edges.extend(first_changes.insert(state, index).map(|next| (index, next)));
        }
    }
    for (index, step) in logic.steps.iter().enumerate().filter(|(_, own)| !own.action.is_leaf()) {
        let is_leaf = |own: usize| logic.steps[own].action.is_leaf();
        // A condition comes before all that hangs on it. An edge to an operand says that already.
        let is_new = |literal: &Literal| {
            let has_it = |own| !is_leaf(own) && logic.scopes[own].has(*literal);
            is_leaf(literal.step as usize) || !step.action.operands().any(has_it)
        };
        let conditions = logic.scopes[index].literals().filter(is_new).map(|own| own.step as usize);
        let own = matches!(step.action, Action::Read(..)).then_some(index);
        for read in step.action.operands().chain(conditions).chain(own) {
            if is_leaf(read) || read == index {
                let change = state(read).and_then(|state| first_changes.get(&state));
                edges.extend(
                    change.filter(|&&change| change != index).map(|&change| (index, change)),
                );
            } else {
                edges.push((read, index));
            }
        }
    }
    edges.into_iter().map(|(from, to)| (from as u32, to as u32)).collect()
}
