//! The changes of state that each phase makes, each with the guard that can skip it.

use std::collections::HashMap;

use indexmap::IndexSet;

use crate::ir::{
    Ir, MemoryId, Op, Register, RegisterId, Unary, Update, Value, When, WritePort, mask,
};
use crate::lower::lanes::VECTOR;
use crate::schedule::kernel::Write;
use crate::schedule::regions::Regions;
use crate::schedule::work::Change;

/// An enable guards whole kernels if it governs at least this many words in vector lanes. Under
/// that, a select is cheaper than the mispredictions. Scalar code makes branches of its own.
const FEWEST_GUARDED_WORDS: usize = 16;

/// A change of state. None of its operands is a register that the same phase changes, so commits never
/// wait for one another.
#[derive(Clone, Copy)]
pub(crate) struct Commit {
    /// Uniform. The change and what only it needs are skipped unless this holds.
    pub guard: When,
    pub change: Change,
}

/// What one phase must do.
#[derive(Clone, Copy, Default)]
pub(crate) struct Goal<'a> {
    pub commits: &'a [Commit],
    /// The values that it leaves for the host.
    pub observed: &'a [Value],
    pub regions: Option<&'a Regions>,
}

/// The commits of a design, for each [`Phase`](super::graph::Phase).
pub(crate) struct Commits {
    phases: [Vec<Commit>; 3],
    /// The registers that take the outputs.
    pub outputs: Vec<RegisterId>,
    /// The asynchronous resets.
    pub resets: Vec<Value>,
}

impl Commits {
    /// `outputs` are indices of uniform signals. If it `guards`, enables of many words become guards.
    pub fn new(ir: &mut Ir, outputs: impl Iterator<Item = usize>, guards: bool) -> Self {
        let word =
            Register { width: 64, lanes: 1, initial: Value::ZERO, update: None, group: None };
        let copy = |signal: usize| {
            let id = ir.add_register(word);
            (id, Commit { guard: When::ALWAYS, change: Change::Store(id, ir.signals[signal]) })
        };
        let (outputs, settle) = outputs.map(copy).unzip();
        let (tick, (reset, resets)) = (at_edges(ir, guards), at_resets(ir));
        Self { phases: [tick, settle, reset], outputs, resets }
    }

    pub fn goals<'a>(&'a self, regions: Option<&'a Regions>) -> [Goal<'a>; 3] {
        let goal = |commits| Goal { commits, observed: &[], regions };
        let [tick, settle, commits] = &self.phases;
        [goal(tick), goal(settle), Goal { commits, observed: &self.resets, regions: None }]
    }
}

fn at_edges(ir: &mut Ir, guards_enables: bool) -> Vec<Commit> {
    let mut updates = Vec::new();
    let mut weights: HashMap<When, usize> = HashMap::new();
    for id in (0..ir.registers.len()).map(RegisterId) {
        let Some(Update { mut when, mut next, .. }) = ir[id].update else { continue };
        // `when(condition, || register.set(..))` is an enable too.
        if let Op::Select(condition, yes, no) = ir[next].op
            && ir[condition].lanes == 1
            && let Some(arm) = [no, yes].iter().position(|&arm| ir.as_register(arm) == Some(id))
        {
            let (condition, value) =
                if arm == 0 { (condition, yes) } else { (ir.not(condition, 1), no) };
            (when.enable, next) = (ir.and(when.enable, condition), value);
        }
        if guards_enables && ir[id].lanes > 1 && ir[when.enable].lanes == 1 {
            *weights.entry(when).or_default() += ir[id].lanes;
        }
        updates.push((id, when, next));
    }
    // The guard, and the enable that remains beside it.
    let split = |ir: &mut Ir, when: When, lanes: usize| {
        let guards = lanes > 1 && weights.get(&when).is_some_and(|&w| w >= FEWEST_GUARDED_WORDS);
        let (enable, rest) =
            if guards { (when.enable, Value::ONE) } else { (Value::ONE, when.enable) };
        (When { edge: sampled(ir, when.edge), enable: sampled(ir, enable) }, rest)
    };

    let mut commits = Vec::new();
    for (id, when, next) in updates {
        let (guard, enable) = split(ir, when, ir[id].lanes);
        commits.push(store(ir, guard, id, enable, next));
    }
    for id in (0..ir.memories.len()).map(MemoryId) {
        let (writes, lanes) = (ir[id].writes.clone(), ir[id].lanes);
        // Scalar writes keep their order only within one cluster, which has one edge.
        let has_many_edges =
            lanes == 1 && writes.iter().any(|w| w.when.edge != writes[0].when.edge);
        for WritePort { mut when, address, data, mask: mut bits } in writes {
            if has_many_edges {
                when = When { edge: Value::ONE, enable: ir.and(when.edge, when.enable) };
            }
            // Lanes that agree on the address write a whole row, under a mask.
            if ir[address].lanes == 1 && ir[when.enable].lanes >= VECTOR {
                (bits, when.enable) = (ir.select(when.enable, bits, Value::ZERO), Value::ONE);
            }
            let (guard, enable) = split(ir, when, lanes);
            let mask =
                (ir.as_constant(bits) != Some(mask(ir[id].width))).then(|| sampled(ir, bits));
            let write = Write { enable, address, data, mask }.map(|value| sampled(ir, value));
            commits.push(Commit { guard, change: Change::Write(id, write) });
        }
    }
    commits
}

/// What asynchronous resets do, and those resets.
fn at_resets(ir: &mut Ir) -> (Vec<Commit>, Vec<Value>) {
    let (mut commits, mut resets) = (Vec::new(), IndexSet::new());
    for id in (0..ir.registers.len()).map(RegisterId) {
        let reset = sampled(ir, ir[id].update.map_or(Value::ZERO, |update| update.async_reset));
        if reset != Value::ZERO {
            let (guard, enable) =
                if ir[reset].lanes == 1 { (reset, Value::ONE) } else { (Value::ONE, reset) };
            let guard = When { enable: guard, ..When::ALWAYS };
            commits.push(store(ir, guard, id, enable, ir[id].initial));
            resets.insert(reset);
        }
    }
    (commits, resets.into_iter().collect())
}

fn store(ir: &mut Ir, guard: When, register: RegisterId, enable: Value, next: Value) -> Commit {
    let present = ir.load(register);
    let value = ir.select(enable, next, present);
    Commit { guard, change: Change::Store(register, sampled(ir, value)) }
}

/// `value`, or a copy of it if it is a register, which the same phase may overwrite.
fn sampled(ir: &mut Ir, value: Value) -> Value {
    if ir.as_register(value).is_none_or(|id| ir[id].update.is_none()) {
        return value;
    }
    ir.insert(Op::Unary(Unary::Copy, value), ir[value].width, ir[value].lanes)
}
