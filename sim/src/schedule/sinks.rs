//! The changes of state that a program makes, each with the guard that can skip it.

use std::collections::HashMap;

use indexmap::IndexSet;

use crate::ir::{
    Ir, MemoryId, Op, Register, RegisterId, Unary, Update, Value, When, WritePort, mask,
};
use crate::lower::lanes::VECTOR;

/// An enable guards whole kernels if it governs at least this many words in vector lanes. Under
/// that, a select is cheaper than the mispredictions. Scalar code makes branches of its own.
const BRANCH_WORTHY: usize = 16;

/// A change of state. None of its values is a register that the same program changes, so changes never
/// wait for one another.
#[derive(Clone, Copy)]
pub(crate) struct Sink {
    /// Uniform. The change and what only it needs are skipped unless this holds.
    pub guard: When,
    pub change: Change,
}

#[derive(Clone, Copy)]
pub(crate) enum Change {
    Store(RegisterId, Value),
    /// `mask` is absent if the whole word is written.
    Write {
        memory: MemoryId,
        enable: Value,
        address: Value,
        data: Value,
        mask: Option<Value>,
    },
}

/// A register or a memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum State {
    Register(RegisterId),
    Memory(MemoryId),
}

impl State {
    /// The state that `value` reads directly.
    pub fn read_by(ir: &Ir, value: Value) -> Vec<Self> {
        let op = &ir[value].op;
        let register = |operand: Value| match ir[operand].op {
            Op::Register(register) => Some(Self::Register(register)),
            _ => None,
        };
        let memory = match *op {
            Op::Read(memory, _) => Some(Self::Memory(memory)),
            _ => None,
        };
        op.operands().into_iter().filter_map(register).chain(memory).collect()
    }

    /// Its lanes and its group.
    pub fn describe(self, ir: &Ir) -> (usize, Option<usize>) {
        match self {
            Self::Register(register) => (ir[register].lanes, ir[register].group),
            Self::Memory(memory) => (ir[memory].lanes, ir[memory].group),
        }
    }
}

impl Change {
    pub fn target(self) -> State {
        match self {
            Self::Store(register, _) => State::Register(register),
            Self::Write { memory, .. } => State::Memory(memory),
        }
    }

    pub fn operands(self) -> Vec<Value> {
        match self {
            Self::Store(_, value) => vec![value],
            Self::Write { enable, address, data, mask, .. } => {
                [enable, address, data].into_iter().chain(mask).collect()
            }
        }
    }
}

/// What happens at clock edges.
pub(crate) fn at_edges(ir: &mut Ir) -> Vec<Sink> {
    let mut updates = Vec::new();
    let mut weights: HashMap<When, usize> = HashMap::new();
    for index in 0..ir.registers.len() {
        let Some(Update { mut when, mut next, .. }) = ir.registers[index].update else { continue };
        // `when(condition, || register.set(..))` is an enable too.
        if let Op::Select(condition, yes, no) = ir[next].op
            && ir[condition].lanes == 1
            && let Some(arm) =
                [no, yes].iter().position(|&arm| ir[arm].op == Op::Register(RegisterId(index)))
        {
            let (condition, value) =
                if arm == 0 { (condition, yes) } else { (ir.not(condition, 1), no) };
            (when.enable, next) = (ir.and(when.enable, condition), value);
        }
        let lanes = ir.registers[index].lanes;
        *weights.entry(when).or_default() += if lanes > 1 { lanes } else { 0 };
        updates.push((RegisterId(index), when, next));
    }
    // The guard, and the enable that remains beside it.
    let split = |ir: &mut Ir, when: When, lanes: usize| {
        let branches = lanes > 1
            && ir[when.enable].lanes == 1
            && weights.get(&when).is_some_and(|&w| w >= BRANCH_WORTHY);
        let (enable, rest) =
            if branches { (when.enable, Value::ONE) } else { (Value::ONE, when.enable) };
        (When { edge: sampled(ir, when.edge), enable: sampled(ir, enable) }, rest)
    };

    let mut sinks = Vec::new();
    for (register, when, next) in updates {
        let lanes = ir[register].lanes;
        let (guard, enable) = split(ir, when, lanes);
        sinks.push(store(ir, guard, register, enable, next));
    }
    for index in 0..ir.memories.len() {
        let writes = ir.memories[index].writes.clone();
        // Scalar writes keep their order only within one cluster, which has one edge.
        let has_many_edges = ir.memories[index].lanes == 1
            && writes.iter().any(|write| write.when.edge != writes[0].when.edge);
        for WritePort { mut when, address, data, mask: mut bits } in writes {
            if has_many_edges {
                when = When { edge: Value::ONE, enable: ir.and(when.edge, when.enable) };
            }
            // Lanes that agree on the address write a whole row, under a mask.
            if ir[address].lanes == 1 && ir[when.enable].lanes >= VECTOR {
                (bits, when.enable) = (ir.select(when.enable, bits, Value::ZERO), Value::ONE);
            }
            let lanes = ir.memories[index].lanes;
            let (guard, enable) = split(ir, when, lanes);
            let whole = mask(ir.memories[index].width);
            let mask = (ir.as_constant(bits) != Some(whole)).then(|| sampled(ir, bits));
            let [enable, address, data] = [enable, address, data].map(|value| sampled(ir, value));
            sinks.push(Sink {
                guard,
                change: Change::Write { memory: MemoryId(index), enable, address, data, mask },
            });
        }
    }
    sinks
}

/// What asynchronous resets do, and those resets.
pub(crate) fn at_resets(ir: &mut Ir) -> (Vec<Sink>, Vec<Value>) {
    let (mut sinks, mut resets) = (Vec::new(), IndexSet::new());
    for index in 0..ir.registers.len() {
        let register = ir.registers[index];
        let Some(Update { async_reset, .. }) =
            register.update.filter(|update| update.async_reset != Value::ZERO)
        else {
            continue;
        };
        let async_reset = sampled(ir, async_reset);
        let (guard, enable) = if ir[async_reset].lanes == 1 {
            (async_reset, Value::ONE)
        } else {
            (Value::ONE, async_reset)
        };
        sinks.push(store(
            ir,
            When { edge: Value::ONE, enable: guard },
            RegisterId(index),
            enable,
            register.initial,
        ));
        resets.insert(async_reset);
    }
    (sinks, resets.into_iter().collect())
}

/// Copies each of `values`, which have one lane, to a new register.
pub(crate) fn to_outputs(ir: &mut Ir, values: &[Value]) -> Vec<(RegisterId, Sink)> {
    let output = |&value: &Value| {
        let register =
            Register { width: 64, lanes: 1, initial: Value::ZERO, update: None, group: None };
        let register = ir.add_register(register);
        (register, Sink { guard: When::ALWAYS, change: Change::Store(register, value) })
    };
    values.iter().map(output).collect()
}

fn store(ir: &mut Ir, guard: When, register: RegisterId, enable: Value, next: Value) -> Sink {
    let present = ir.load(register);
    let value = ir.select(enable, next, present);
    Sink { guard, change: Change::Store(register, sampled(ir, value)) }
}

/// `value`, or a copy of it if it is a register, which the same program may overwrite.
fn sampled(ir: &mut Ir, value: Value) -> Value {
    match ir[value].op {
        Op::Register(register) if ir[register].update.is_some() => {
            ir.insert(Op::Unary(Unary::Copy, value), ir[value].width, ir[value].lanes)
        }
        _ => value,
    }
}
