//! The changes of state that each phase makes, each with the guard that can skip it.

use std::collections::{BTreeSet, HashMap};

use indexmap::{IndexMap, IndexSet};

use crate::ir::{
    Ir, MemoryId, Op, Register, RegisterId, Rounds, Unary, Update, Value, When, WritePort, mask,
};
use crate::lower::lanes::VECTOR;
use crate::passes::{Pass, Passes};
use crate::schedule::kernel::Write;
use crate::schedule::threads::{self, Share, Sharing};
use crate::schedule::work::{Change, Commit};

/// An enable guards whole kernels if it governs at least this many words in vector lanes. Under
/// that, a select is cheaper than the mispredictions. Scalar code makes branches of its own. The
/// edge of a generated clock or of a reset guards scalar code too, so a closed gate skips all its logic.
const FEWEST_GUARDED_WORDS: usize = 16;

/// With fewer operations than this in common, the outputs and the next state each compute their own.
const FEWEST_IN_COMMON: usize = 32;

/// What one phase must do.
#[derive(Clone, Copy, Default)]
pub(crate) struct Goal<'a> {
    pub commits: &'a [Commit],
    /// The values that it leaves for the host.
    pub observed: &'a [Value],
    /// Whether it follows the phase [`Common`](super::graph::Phase::Common), and may read what that leaves.
    pub follows_common: bool,
    /// Registers that it must not read, each with the copy that `Common` leaves of it.
    pub copies: &'a [(Value, Value)],
}

/// What each [`Phase`](super::graph::Phase) of a design must do.
#[derive(Clone)]
pub(crate) struct Commits {
    /// What the phase `Common` leaves for the next two.
    pub common: Vec<Value>,
    settle: Vec<Commit>,
    /// For each thread.
    tick: Vec<Share>,
    later: Vec<Commit>,
    /// The registers that take the outputs.
    pub outputs: Vec<RegisterId>,
    /// What a later round leaves for the host: first the asynchronous resets, and then the bits that
    /// ask for another round.
    pub progress: Vec<Value>,
    /// How many of those are resets.
    pub resets: usize,
}

impl Commits {
    /// `outputs` are indices of uniform signals.
    pub fn new(ir: &mut Ir, outputs: &[usize], passes: &Passes) -> Self {
        let word = Register { width: 64, lanes: 1, initial: Value::ZERO, update: None };
        let copy = |&signal: &usize| {
            let id = ir.add_register(word);
            (id, Commit { guard: When::ALWAYS, change: Change::Store(id, ir.signals[signal]) })
        };
        let (outputs, settle): (_, Vec<_>) = outputs.iter().map(copy).unzip();
        let guards = passes.is_enabled(Pass::EnableGuards);
        let [tick, later] = [Rounds::First, Rounds::Later].map(|round| of_round(ir, round, guards));
        let mut progress = resets(ir);
        let resets = progress.len();
        progress.extend(changes(ir));
        let shares = passes.is_enabled(Pass::CommonLogic);
        let common = if shares { in_common(ir, [&settle, &tick]) } else { Vec::new() };
        let tick = vec![Share { commits: tick, copies: Vec::new() }];
        Self { common, settle, tick, later, outputs, progress, resets }
    }

    /// The same, with the tick shared out among threads.
    pub fn shared_out(&self, ir: &mut Ir, sharing: Sharing<'_>) -> Self {
        let mut shared = self.clone();
        let commits = shared.tick.drain(..).flat_map(|share| share.commits).collect();
        shared.tick = threads::share_out(ir, commits, &mut shared.common, sharing);
        shared
    }

    pub fn output_values(&self) -> Vec<Value> {
        self.settle.iter().flat_map(|commit| commit.change.operands()).collect()
    }

    /// In the order of [`Graph::phases`](super::graph::Graph::phases).
    pub fn goals(&self) -> Vec<Goal<'_>> {
        let following = |commits| Goal { commits, follows_common: true, ..Goal::default() };
        let ticks =
            self.tick.iter().map(|own| Goal { copies: &own.copies, ..following(&own.commits) });
        let later = Goal { commits: &self.later, observed: &self.progress, ..Goal::default() };
        let common = Goal { observed: &self.common, ..Goal::default() };
        [common, following(&self.settle)].into_iter().chain(ticks).chain([later]).collect()
    }
}

/// The values that both `phases` need, and that logic of only one of them reads.
fn in_common(ir: &Ir, phases: [&[Commit]; 2]) -> Vec<Value> {
    let roots = phases.map(|commits| Vec::from_iter(commits.iter().flat_map(Commit::inputs)));
    let [first, second] = roots.clone().map(|roots| ir.cone(roots, |_| Vec::new()));
    let is_common = |value: &Value| {
        let is_leaf = matches!(ir[*value].op, Op::Constant(_) | Op::Register(_));
        !is_leaf && first[value.index()] && second[value.index()]
    };
    if ir.values().filter(is_common).count() < FEWEST_IN_COMMON {
        return Vec::new();
    }
    let own = ir.values().filter(|value| first[value.index()] != second[value.index()]);
    let read = own.flat_map(|value| ir[value].op.operands()).chain(roots.concat());
    // To pass a value costs more than one operation on another.
    let mut sources: Vec<Value> = Vec::new();
    for (value, node) in ir.values().zip(&ir.nodes) {
        sources.push(match node.op {
            Op::Unary(Unary::Copy, a) if node.lanes == 1 => sources[a.index()],
            Op::Binary(_, a, b) if node.lanes == 1 && ir.as_constant(b).is_some() => {
                sources[a.index()]
            }
            _ => value,
        });
    }
    let passed = read.filter(is_common).map(|value| sources[value.index()]).filter(is_common);
    BTreeSet::from_iter(passed).into_iter().collect()
}

/// The commits of the first round of an instant, or else of the `Later` ones.
fn of_round(ir: &mut Ir, round: Rounds, guards_enables: bool) -> Vec<Commit> {
    let acts = |when: &When| [round, Rounds::All].contains(&when.rounds) && !when.is_never();
    let mut changes = Vec::new();
    for id in (0..ir.registers.len()).map(RegisterId) {
        let Some(Update { when, next, load }) = ir[id].update else { continue };
        let clocked = acts(&when).then(|| with_enable(ir, id, when, next));
        let loads = round == Rounds::Later && load.enable != Value::ZERO;
        let loaded = |edge| When { edge, ..When::ALWAYS };
        let (when, next) = match clocked {
            Some((when, next)) if loads => {
                let (edge, enable) =
                    (ir.or(when.edge, load.enable), ir.or(when.enable, load.enable));
                (When { enable, ..loaded(edge) }, ir.select(load.enable, load.value, next))
            }
            Some(clocked) => clocked,
            None if loads => (loaded(load.enable), load.value),
            None => continue,
        };
        changes.push((when, Change::Store(id, next)));
    }
    for id in (0..ir.memories.len()).map(MemoryId) {
        let (writes, lanes) =
            (Vec::from_iter(ir[id].writes.iter().copied().filter(|w| acts(&w.when))), ir[id].lanes);
        // Scalar writes keep their order only within one cluster, which has one edge.
        let has_many_edges =
            lanes == 1 && writes.iter().any(|w| w.when.edge != writes[0].when.edge);
        for WritePort { mut when, address, data, mask: mut bits } in writes {
            if has_many_edges || ir[when.edge].lanes > 1 {
                when = When { enable: ir.and(when.edge, when.enable), ..When::ALWAYS };
            }
            // Lanes that agree on the address write a whole row, under a mask.
            if ir[address].lanes == 1 && ir[when.enable].lanes >= VECTOR {
                let (shared, own) = ir.factors(when.enable);
                (bits, when.enable) = (ir.select(own, bits, Value::ZERO), shared);
            }
            let mask = (ir.as_constant(bits) != Some(mask(ir[id].width))).then_some(bits);
            changes
                .push((when, Change::Write(id, Write { enable: Value::ONE, address, data, mask })));
        }
    }
    guarded(ir, changes, guards_enables)
}

/// `when(condition, || register.set(..))` is an enable too. Returns `when` and `next` with that moved over.
fn with_enable(ir: &mut Ir, id: RegisterId, mut when: When, mut next: Value) -> (When, Value) {
    if let Op::Select(condition, yes, no) = ir[next].op
        && ir[condition].lanes == 1
        && let Some(arm) = [no, yes].iter().position(|&arm| ir.as_register(arm) == Some(id))
    {
        let (condition, value) =
            if arm == 0 { (condition, yes) } else { (ir.not(condition, 1), no) };
        (when.enable, next) = (ir.and(when.enable, condition), value);
    }
    (when, next)
}

/// Makes a guard of each edge and enable that governs enough, and puts the others into their changes.
fn guarded(ir: &mut Ir, changes: Vec<(When, Change)>, guards_enables: bool) -> Vec<Commit> {
    let (mut edges, mut enables) = (HashMap::<_, usize>::new(), HashMap::<_, usize>::new());
    for &(when, change) in &changes {
        let lanes = change.target().lanes(ir);
        *edges.entry(when.edge).or_default() += lanes;
        let counts = matches!(change, Change::Store(..)) || lanes >= FEWEST_GUARDED_WORDS;
        if guards_enables && lanes > 1 && counts {
            *enables.entry((when.edge, ir.factors(when.enable).0)).or_default() += lanes;
        }
    }
    let commit = |(when, change): (When, Change)| {
        let is_heavy = |bit: Value, words: Option<&usize>| {
            ir[bit].lanes == 1 && words.is_some_and(|&words| words >= FEWEST_GUARDED_WORDS)
        };
        let guards_edge = is_input(ir, when.edge) || is_heavy(when.edge, edges.get(&when.edge));
        let (mut guard, (shared, mut enable)) = (When::ALWAYS, ir.factors(when.enable));
        let guards_enable =
            change.target().lanes(ir) > 1 && is_heavy(shared, enables.get(&(when.edge, shared)));
        for (bit, guards, slot) in
            [(when.edge, guards_edge, &mut guard.edge), (shared, guards_enable, &mut guard.enable)]
        {
            match guards {
                true => *slot = sampled(ir, bit),
                false if enable == Value::ONE => enable = bit,
                false => enable = ir.and(enable, bit),
            }
        }
        let change = match change {
            Change::Store(id, next) => store(ir, id, enable, next),
            Change::Write(id, write) => {
                Change::Write(id, Write { enable, ..write }.map(|value| sampled(ir, value)))
            }
        };
        Commit { guard, change }
    };
    changes.into_iter().map(commit).collect()
}

fn store(ir: &mut Ir, register: RegisterId, enable: Value, next: Value) -> Change {
    let present = ir.load(register);
    let value = ir.select(enable, next, present);
    Change::Store(register, sampled(ir, value))
}

fn is_input(ir: &Ir, value: Value) -> bool {
    ir.as_register(value).is_some_and(|id| ir[id].update.is_none())
}

/// `value`, or a copy of it if it is a register, which the same phase may overwrite.
fn sampled(ir: &mut Ir, value: Value) -> Value {
    if ir.as_register(value).is_none() || is_input(ir, value) {
        return value;
    }
    ir.insert(Op::Unary(Unary::Copy, value), ir[value].width, ir[value].lanes)
}

/// The enables of the loads of constants, which asynchronous resets are.
fn resets(ir: &mut Ir) -> Vec<Value> {
    let is_constant = |value: Value| match &ir[value].op {
        Op::Gather(all) => all.iter().all(|&(lane, _)| ir.as_constant(lane).is_some()),
        op => matches!(op, Op::Constant(_)),
    };
    let loads = ir.registers.iter().filter_map(|own| Some(own.update?.load));
    let resets = loads.filter(|load| load.enable != Value::ZERO && is_constant(load.value));
    let resets = IndexSet::<Value>::from_iter(resets.map(|load| load.enable));
    resets.into_iter().map(|reset| sampled(ir, reset)).collect()
}

/// The OR of all [`Ir::changes`] that have the same lanes.
fn changes(ir: &mut Ir) -> Vec<Value> {
    let mut any = IndexMap::new();
    for bit in ir.changes.clone().into_iter().filter(|&bit| bit != Value::ZERO) {
        let so_far = any.entry(ir[bit].lanes).or_insert(Value::ZERO);
        *so_far = ir.or(*so_far, bit);
    }
    any.into_values().map(|bit| sampled(ir, bit)).collect()
}
