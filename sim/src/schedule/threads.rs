//! Shares a tick out among threads, as RepCut does (Wang and Beamer, 2023).
//!
//! Each register and memory has one *owner*, a thread that computes all the logic in front of it. Logic
//! that several need is repeated. What a thread reads of the others' state is copied beforehand, in the
//! phase `Common`. So within a tick no thread waits for another.
//!
//! The state is ordered as in the hierarchy, and each thread owns a stretch of it. Where
//! the stretches end follows from an estimate of their costs, which a profile of the run improves.

use cyclane_hdl::Netlist;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Ir, Op, Unary, Value};
use crate::lower::Symbols;
use crate::lower::lanes::{Placement, vectors};
use crate::schedule::layout::StateId;
use crate::schedule::work::Commit;

/// Costs, in operations on one vector: a lane that is handled on its own, a scalar operation that is awake,
/// and a cache line that goes from one core to another.
const COST_OF_LANE: f32 = 1.0;
const COST_OF_SCALAR: f32 = 1.5;
const COST_OF_TRANSFER: f32 = 6.0;
/// The odds that a scalar value changes: without a profile, and at the least.
const USUAL_ODDS: f32 = 0.2;
const LEAST_ODDS: f32 = 0.015;

/// For the scalar values that a profile has seen, the odds that they change in a tick.
pub(crate) type Activity = FxHashMap<Value, f32>;

/// What decides the shares.
#[derive(Clone, Copy)]
pub(crate) struct Sharing<'a> {
    pub threads: usize,
    /// The state, as it is [ordered](state_order).
    pub order: &'a [StateId],
    pub activity: &'a Activity,
}

/// One thread's part of a tick.
#[derive(Clone)]
pub(crate) struct Share {
    pub commits: Vec<Commit>,
    /// The other threads' registers that it reads, each with the copy that it takes in its place.
    pub copies: Vec<(Value, Value)>,
}

/// The state, instance after instance, and each followed by all that lies below it.
pub(crate) fn state_order(
    netlist: &Netlist,
    placement: &Placement,
    symbols: &Symbols,
    ir: &Ir,
) -> Vec<StateId> {
    let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
    for instance in placement.depth_first(netlist.modules()) {
        let (place, mut pending) = (&placement[instance], Vec::new());
        if place.lane > 0 {
            continue;
        }
        let module = &netlist.modules()[place.module];
        let memories = (0..module.memories.len()).map(|own| &symbols.memories[&(place.group, own)]);
        order.extend(memories.flatten().copied().map(StateId::Memory));
        // Passes have replaced some registers by expressions of other state.
        for node in module.node_ids().filter(|&node| module.is_state(node)) {
            pending.extend(&ir.signals[symbols.stored_signals((place.group, node))]);
            while let Some(value) = pending.pop() {
                if seen.insert(value) {
                    order.extend(StateId::held_in(ir, value));
                    pending.extend(ir[value].op.operands());
                }
            }
        }
    }
    order
}

/// A share for each thread, or fewer so that none is empty. What passes between them joins the `common` values.
pub(super) fn share_out(
    ir: &mut Ir,
    commits: Vec<Commit>,
    common: &mut Vec<Value>,
    Sharing { threads, order, activity }: Sharing<'_>,
) -> Vec<Share> {
    if threads <= 1 {
        return vec![Share { commits, copies: Vec::new() }];
    }
    let places = places(ir, &commits, order);
    let (mut rest, mut shares) = (commits, Vec::new());
    for others in (1..threads).rev() {
        let Some(cut) = best_cut(ir, &rest, common, &places, activity, others) else { break };
        let commits = rest.extract_if(.., |own| places[&own.change.target()] < cut).collect();
        shares.push(Share { commits, copies: Vec::new() });
    }
    shares.push(Share { commits: rest, copies: Vec::new() });
    for share in &mut shares {
        let own = FxHashSet::from_iter(share.commits.iter().map(|own| own.change.target()));
        let is_foreign = |state| places.contains_key(&state) && !own.contains(&state);
        exchange(ir, share, common, is_foreign);
    }
    shares
}

/// The place in the order of each state that `commits` change. What is not in it, such as the
/// counter of a check, goes beside something that it reads.
fn places(ir: &Ir, commits: &[Commit], order: &[StateId]) -> FxHashMap<StateId, usize> {
    let known = FxHashMap::from_iter(order.iter().copied().zip(0..order.len()).rev());
    let mut beside: Vec<usize> = Vec::new();
    for value in ir.values() {
        let own = StateId::held_in(ir, value).and_then(|state| known.get(&state).copied());
        let read = ir[value].op.operands().map(|operand| beside[operand.index()]);
        beside.push(own.or(read.max()).unwrap_or(0));
    }
    let place = |commit: &Commit| {
        let (state, read) =
            (commit.change.target(), commit.inputs().map(|own| beside[own.index()]));
        (state, known.get(&state).copied().or(read.max()).unwrap_or(0))
    };
    commits.iter().map(place).collect()
}

/// The first and the last of some places in the order.
#[derive(Clone, Copy)]
struct Span(usize, usize);

impl Span {
    fn widen(span: &mut Option<Self>, by: Self) {
        *span = Some(span.map_or(by, |own| Self(own.0.min(by.0), own.1.max(by.1))));
    }
}

/// The place before which one thread is to take all, so that the tick ends soonest if `others` share the rest.
fn best_cut(
    ir: &Ir,
    commits: &[Commit],
    common: &[Value],
    places: &FxHashMap<StateId, usize>,
    activity: &Activity,
    others: usize,
) -> Option<usize> {
    let place = |commit: &Commit| places[&commit.change.target()];
    let (first, last) = (commits.iter().map(place).min()?, commits.iter().map(place).max()?);
    // By how much three costs change as the cut moves past each place: the work before it, the
    // work after it, and the transfers over it.
    let (mut steps, mut whole) = (vec![[0.0; 3]; last + 1], 0.0);
    let mut add_work = |Span(first, last), cost: f32, steps: &mut [[f32; 3]]| {
        steps[first][0] += cost;
        steps[last][1] -= cost;
        whole += cost;
    };
    let mut users = vec![None; ir.nodes.len()];
    for commit in commits {
        let (own, stored) = (Span(place(commit), place(commit)), commit.change.operands()[0]);
        commit.inputs().for_each(|value| Span::widen(&mut users[value.index()], own));
        add_work(own, traffic(ir, activity, stored), &mut steps);
    }
    let common = FxHashSet::from_iter(common);
    for value in ir.values().rev().filter(|value| !common.contains(value)) {
        let Some(span) = users[value.index()] else { continue };
        ir[value].op.operands().for_each(|own| Span::widen(&mut users[own.index()], span));
        add_work(span, cost(ir, activity, value), &mut steps);
        if let Some(&owner) = StateId::held_in(ir, value).and_then(|state| places.get(&state)) {
            let cost = COST_OF_TRANSFER * traffic(ir, activity, value);
            steps[span.0.min(owner)][2] += cost;
            steps[span.1.max(owner)][2] -= cost;
        }
    }
    let mut costs = [0.0f32, whole, 0.0];
    let times = steps.iter().map(|step| {
        costs.iter_mut().zip(step).for_each(|(cost, step)| *cost += step);
        costs[0].max(costs[1] / others as f32) + costs[2]
    });
    let best = times.zip(1..=last).skip(first).min_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, cut)| cut)
}

/// The cache lines of `value` that change in an average tick.
fn traffic(ir: &Ir, activity: &Activity, value: Value) -> f32 {
    match ir[value].lanes {
        _ if ir.as_constant(value).is_some() => 0.0,
        1 => activity.get(&value).map_or(USUAL_ODDS, |odds| odds.max(LEAST_ODDS)),
        lanes => vectors(ir[value].width, lanes),
    }
}

fn cost(ir: &Ir, activity: &Activity, value: Value) -> f32 {
    let node = &ir[value];
    match &node.op {
        Op::Constant(_) | Op::Register(_) => 0.0,
        op if node.lanes == 1 => {
            let awake = op.operands().map(|own| traffic(ir, activity, own).min(1.0));
            COST_OF_SCALAR * awake.fold(0.0, f32::max)
        }
        Op::Read(_, address) if ir[*address].lanes > 1 => COST_OF_LANE * node.lanes as f32,
        Op::Gather(sources) => {
            let runs = sources.chunk_by(|a, b| (a.0, a.1 + 1) == *b);
            let moved = runs.filter(|run| ir.as_constant(run[0].0).is_none());
            moved.map(|run| COST_OF_LANE * vectors(node.width, run.len())).sum()
        }
        op => {
            vectors(op.operands().map(|own| ir[own].width).fold(node.width, u32::max), node.lanes)
        }
    }
}

/// Has the phase `Common` make the reads of foreign memories that `share` needs, and copy the foreign registers.
fn exchange(
    ir: &mut Ir,
    share: &mut Share,
    common: &mut Vec<Value>,
    is_foreign: impl Fn(StateId) -> bool,
) {
    let mut pending = Vec::from_iter(share.commits.iter().flat_map(Commit::inputs));
    let mut given = FxHashSet::from_iter(common.iter().copied());
    let mut seen = given.clone();
    while let Some(value) = pending.pop() {
        if !seen.insert(value) {
            continue;
        }
        let passed = match StateId::held_in(ir, value).filter(|&state| is_foreign(state)) {
            Some(StateId::Memory(_)) => value,
            Some(StateId::Register(id)) => {
                let copy = ir.insert(Op::Unary(Unary::Copy, value), ir[id].width, ir[id].lanes);
                share.copies.push((value, copy));
                copy
            }
            None => {
                pending.extend(ir[value].op.operands());
                continue;
            }
        };
        common.extend(given.insert(passed).then_some(passed));
    }
}
