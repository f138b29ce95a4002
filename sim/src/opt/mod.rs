//! Passes that remove state, by rebuilding the graph through the folding constructors.
//!
//! Each replaces a cell by an expression that equals it in every cycle, by induction from power-up.
//! So every register can still be recovered, and a trace never sees a difference.

pub(crate) mod decoders;
pub(crate) mod rings;

use std::collections::HashMap;
use std::ops::Range;

use crate::ir::{Array, Cell, CellId, Graph, Op, Update, Value, Write};

/// Each round merges equal pipelines one stage further. This bounds the time on the longest.
const ROUNDS: usize = 24;

/// The signals of `pinned` stay cells, unless they are constant.
pub(crate) fn optimize(mut graph: Graph, pinned: Range<usize>) -> Graph {
    for _ in 0..ROUNDS {
        let mut changed = share_uniform_state(&mut graph);
        let fates = simplify_cells(&mut graph, &mut changed);
        graph = rebuild(&graph, &fates);
        if !changed {
            break;
        }
    }
    let pinned = graph.signals[pinned].to_vec();
    let fates = rings::make_rings(&mut graph, &pinned);
    rebuild(&graph, &fates)
}

/// What becomes of a cell.
#[derive(Clone, Copy)]
pub(crate) enum Fate {
    Kept,
    /// It always equals an earlier cell, which is kept.
    Merged(CellId),
    /// It always holds its initial value.
    Constant,
    /// It is a stage of a ring buffer.
    Ring(rings::Tap),
}

/// Keeps one lane of the cells and arrays whose lanes start equal and get equal inputs.
///
/// Everything counts as uniform until a difference reaches it, so this sees through feedback.
fn share_uniform_state(graph: &mut Graph) -> bool {
    // Values, cells and arrays, numbered in that order.
    let (first_cell, first_array) = (graph.nodes.len(), graph.nodes.len() + graph.cells.len());
    let mut affects = vec![Vec::new(); first_array + graph.arrays.len()];
    let mut pending = Vec::new();
    for (index, node) in graph.nodes.iter().enumerate().filter(|(_, node)| node.lanes > 1) {
        node.op.operands().iter().for_each(|operand| affects[operand.index()].push(index));
        match &node.op {
            Op::Cell(cell) => affects[first_cell + cell.0].push(index),
            Op::Read(array, _) => affects[first_array + array.0].push(index),
            Op::Gather(sources) if sources.iter().any(|source| source.0 != sources[0].0) => {
                pending.push(index)
            }
            _ => {}
        }
    }
    for (index, cell) in graph.cells.iter().enumerate() {
        cell.inputs().for_each(|input| affects[input.index()].push(first_cell + index));
    }
    for (index, array) in graph.arrays.iter().enumerate() {
        let inputs = array.writes.iter().flat_map(Write::inputs);
        inputs.for_each(|input| affects[input.index()].push(first_array + index));
        pending
            .extend((array.contents.len() > 1 || array.is_loaded).then_some(first_array + index));
    }

    let mut varies = vec![false; affects.len()];
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut varies[index], true) {
            pending.extend(&affects[index]);
        }
    }
    let lanes = (graph.cells.iter_mut().map(|cell| &mut cell.lanes))
        .chain(graph.arrays.iter_mut().map(|array| &mut array.lanes));
    let shared =
        lanes.zip(&varies[first_cell..]).filter(|(lanes, varies)| **lanes > 1 && !**varies);
    shared.map(|(lanes, _)| *lanes = 1).count() > 0
}

/// Finds the cells that never change or that equal another, and narrows the rest to the bits that
/// they can take.
fn simplify_cells(graph: &mut Graph, changed: &mut bool) -> Vec<Fate> {
    let mut first_of: HashMap<Cell, CellId> = HashMap::new();
    let mut fates = Vec::new();
    for index in 0..graph.cells.len() {
        let cell = graph.cells[index];
        let Some(update) = cell.update else {
            fates.push(Fate::Kept);
            continue;
        };
        let width = graph[update.next].width.max(graph[cell.initial].width);
        graph.cells[index].width = width;
        let holds =
            graph[update.next].op == Op::Cell(CellId(index)) || update.when.enable == Value::ZERO;
        let fate = match *first_of
            .entry(Cell { group: None, ..graph.cells[index] })
            .or_insert(CellId(index))
        {
            _ if holds || update.next == cell.initial => Fate::Constant,
            first if first.0 != index && matches!(fates[first.0], Fate::Kept) => {
                Fate::Merged(first)
            }
            _ => Fate::Kept,
        };
        *changed |= width != cell.width || !matches!(fate, Fate::Kept);
        fates.push(fate);
    }
    fates
}

/// A graph with only the cells that are kept, and only the nodes that something needs.
fn rebuild(old: &Graph, fates: &[Fate]) -> Graph {
    let mut new = Graph::new();
    new.arrays = old.arrays.clone();
    let kept = || {
        old.cells
            .iter()
            .zip(fates)
            .filter(|(_, fate)| matches!(fate, Fate::Kept))
            .map(|(cell, _)| cell)
    };
    new.cells = kept().copied().collect();
    let mut count = 0;
    let new_id = |fate: &Fate| {
        let id = CellId(count);
        count += usize::from(matches!(fate, Fate::Kept));
        id
    };
    let new_ids: Vec<CellId> = fates.iter().map(new_id).collect();

    let written = old.arrays.iter().flat_map(|array| &array.writes).flat_map(Write::inputs);
    let roots = kept().flat_map(Cell::inputs).chain(written).chain(old.signals.iter().copied());
    let needed = old.cone(roots);

    let mut values = vec![Value::ZERO; old.nodes.len()];
    for value in old.values().filter(|value| needed[value.index()]) {
        let (map, width) = (|operand: Value| values[operand.index()], old[value].width);
        values[value.index()] = match old[value].op {
            Op::Constant(constant) => new.constant(constant),
            Op::Cell(id) => match fates[id.0] {
                Fate::Kept => new.load(new_ids[id.0]),
                Fate::Merged(first) => new.load(new_ids[first.0]),
                Fate::Constant => new.table(old.constants(old.cells[id.0].initial, 1)),
                Fate::Ring(tap) => tap.read(&mut new, &new_ids),
            },
            Op::Read(array, address) => new.read(array, map(address)),
            Op::Gather(ref sources) => {
                let whole = Vec::from_iter(sources.iter().map(|&(source, _)| map(source)));
                let lanes = sources.iter().map(|&(source, lane)| (map(source), lane));
                new.decoder(&whole).unwrap_or_else(|| new.gather(lanes))
            }
            Op::Unary(op, a) => new.unary(op, map(a), width),
            Op::Binary(op, a, b) => new.binary(op, map(a), map(b), width),
            Op::Select(select, a, b) => new.select(map(select), map(a), map(b)),
        };
    }

    let map = |value: Value| values[value.index()];
    for cell in &mut new.cells {
        cell.initial = map(cell.initial);
        cell.update = cell.update.map(|u| Update {
            when: u.when.map(map),
            next: map(u.next),
            clear: map(u.clear),
        });
    }
    for write in new.arrays.iter_mut().flat_map(|Array { writes, .. }| writes) {
        let Write { when, address, data, mask } = *write;
        *write =
            Write { when: when.map(map), address: map(address), data: map(data), mask: map(mask) };
    }
    new.signals = old.signals.iter().copied().map(map).collect();
    new
}
