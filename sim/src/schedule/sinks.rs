//! The changes of state that a program makes, each with the guard that can skip it.

use std::collections::HashMap;

use indexmap::IndexSet;

use crate::ir::{ArrayId, Cell, CellId, Graph, Op, Unary, Update, Value, When, Write, mask};
use crate::lower::lanes::VECTOR;

/// An enable guards whole kernels if it governs at least this many words in vector lanes. Under
/// that, a select is cheaper than the mispredictions. Scalar code makes branches of its own.
const BRANCH_WORTHY: usize = 16;

/// A change of state. None of its values is a cell that the same program changes, so changes never
/// wait for one another.
#[derive(Clone, Copy)]
pub(crate) struct Sink {
    /// Uniform. The change and what only it needs are skipped unless this holds.
    pub guard: When,
    pub change: Change,
}

#[derive(Clone, Copy)]
pub(crate) enum Change {
    Store(CellId, Value),
    /// `mask` is absent if the whole word is written.
    Write {
        array: ArrayId,
        enable: Value,
        address: Value,
        data: Value,
        mask: Option<Value>,
    },
}

/// A cell or an array.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum State {
    Cell(CellId),
    Array(ArrayId),
}

impl State {
    /// The state that `value` reads directly.
    pub fn read_by(graph: &Graph, value: Value) -> Vec<Self> {
        let op = &graph[value].op;
        let cell = |operand: Value| match graph[operand].op {
            Op::Cell(cell) => Some(Self::Cell(cell)),
            _ => None,
        };
        let array = match *op {
            Op::Read(array, _) => Some(Self::Array(array)),
            _ => None,
        };
        op.operands().into_iter().filter_map(cell).chain(array).collect()
    }

    /// Its lanes and its group.
    pub fn describe(self, graph: &Graph) -> (usize, Option<usize>) {
        match self {
            Self::Cell(cell) => (graph.cells[cell.0].lanes, graph.cells[cell.0].group),
            Self::Array(array) => (graph.arrays[array.0].lanes, graph.arrays[array.0].group),
        }
    }
}

impl Change {
    pub fn target(self) -> State {
        match self {
            Self::Store(cell, _) => State::Cell(cell),
            Self::Write { array, .. } => State::Array(array),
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
pub(crate) fn at_edges(graph: &mut Graph) -> Vec<Sink> {
    let mut updates = Vec::new();
    let mut weights: HashMap<When, usize> = HashMap::new();
    for index in 0..graph.cells.len() {
        let Some(Update { mut when, mut next, .. }) = graph.cells[index].update else { continue };
        // `when(condition, || register.set(..))` is an enable too.
        if let Op::Select(condition, yes, no) = graph[next].op
            && graph[condition].lanes == 1
            && let Some(arm) =
                [no, yes].iter().position(|&arm| graph[arm].op == Op::Cell(CellId(index)))
        {
            let (condition, value) =
                if arm == 0 { (condition, yes) } else { (graph.not(condition, 1), no) };
            (when.enable, next) = (graph.and(when.enable, condition), value);
        }
        let lanes = graph.cells[index].lanes;
        *weights.entry(when).or_default() += if lanes > 1 { lanes } else { 0 };
        updates.push((CellId(index), when, next));
    }
    // The guard, and the enable that remains beside it.
    let split = |graph: &mut Graph, when: When, lanes: usize| {
        let branches = lanes > 1
            && graph[when.enable].lanes == 1
            && weights.get(&when).is_some_and(|&w| w >= BRANCH_WORTHY);
        let (enable, rest) =
            if branches { (when.enable, Value::ONE) } else { (Value::ONE, when.enable) };
        (When { edge: sampled(graph, when.edge), enable: sampled(graph, enable) }, rest)
    };

    let mut sinks = Vec::new();
    for (cell, when, next) in updates {
        let lanes = graph.cells[cell.0].lanes;
        let (guard, enable) = split(graph, when, lanes);
        sinks.push(store(graph, guard, cell, enable, next));
    }
    for index in 0..graph.arrays.len() {
        let writes = graph.arrays[index].writes.clone();
        // Scalar writes keep their order only within one cluster, which has one edge.
        let has_many_edges = graph.arrays[index].lanes == 1
            && writes.iter().any(|write| write.when.edge != writes[0].when.edge);
        for Write { mut when, address, data, mask: mut bits } in writes {
            if has_many_edges {
                when = When { edge: Value::ONE, enable: graph.and(when.edge, when.enable) };
            }
            // Lanes that agree on the address write a whole row, under a mask.
            if graph[address].lanes == 1 && graph[when.enable].lanes >= VECTOR {
                (bits, when.enable) = (graph.select(when.enable, bits, Value::ZERO), Value::ONE);
            }
            let lanes = graph.arrays[index].lanes;
            let (guard, enable) = split(graph, when, lanes);
            let whole = mask(graph.arrays[index].width);
            let mask = (graph.as_constant(bits) != Some(whole)).then(|| sampled(graph, bits));
            let [enable, address, data] =
                [enable, address, data].map(|value| sampled(graph, value));
            sinks.push(Sink {
                guard,
                change: Change::Write { array: ArrayId(index), enable, address, data, mask },
            });
        }
    }
    sinks
}

/// What asynchronous resets do, and those resets.
pub(crate) fn at_resets(graph: &mut Graph) -> (Vec<Sink>, Vec<Value>) {
    let (mut sinks, mut resets) = (Vec::new(), IndexSet::new());
    for index in 0..graph.cells.len() {
        let cell = graph.cells[index];
        let Some(Update { clear, .. }) = cell.update.filter(|update| update.clear != Value::ZERO)
        else {
            continue;
        };
        let clear = sampled(graph, clear);
        let (guard, enable) =
            if graph[clear].lanes == 1 { (clear, Value::ONE) } else { (Value::ONE, clear) };
        sinks.push(store(
            graph,
            When { edge: Value::ONE, enable: guard },
            CellId(index),
            enable,
            cell.initial,
        ));
        resets.insert(clear);
    }
    (sinks, resets.into_iter().collect())
}

/// Copies each of `values`, which have one lane, to a new cell.
pub(crate) fn to_outputs(graph: &mut Graph, values: &[Value]) -> Vec<(CellId, Sink)> {
    let output = |&value: &Value| {
        let cell = Cell { width: 64, lanes: 1, initial: Value::ZERO, update: None, group: None };
        let cell = graph.add_cell(cell);
        (cell, Sink { guard: When::ALWAYS, change: Change::Store(cell, value) })
    };
    values.iter().map(output).collect()
}

fn store(graph: &mut Graph, guard: When, cell: CellId, enable: Value, next: Value) -> Sink {
    let present = graph.load(cell);
    let value = graph.select(enable, next, present);
    Sink { guard, change: Change::Store(cell, sampled(graph, value)) }
}

/// `value`, or a copy of it if it is a cell, which the same program may overwrite.
fn sampled(graph: &mut Graph, value: Value) -> Value {
    match graph[value].op {
        Op::Cell(cell) if graph.cells[cell.0].update.is_some() => {
            graph.insert(Op::Unary(Unary::Copy, value), graph[value].width, graph[value].lanes)
        }
        _ => value,
    }
}
