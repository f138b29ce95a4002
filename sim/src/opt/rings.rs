//! Delay lines as ring buffers: one write in an enabled cycle, however deep the line.
//!
//! The pointer names the oldest word, which the next write replaces. So the stage that lies `age`
//! writes behind the input is the word `age` places before the pointer.

use std::collections::{HashMap, HashSet};

use crate::ir::{
    Array, ArrayId, Binary, Cell, CellId, Graph, Op, Update, Value, When, Write, mask, width_of,
};
use crate::opt::Fate;

/// The shortest lines that gain by it: with many lanes, and with one.
const SHORTEST: [usize; 2] = [3, 6];

/// One stage of a ring buffer.
#[derive(Clone, Copy)]
pub(crate) struct Tap {
    array: ArrayId,
    pointer: CellId,
    age: usize,
}

impl Tap {
    /// The stage's value in `graph`, whose cells are renumbered by `new_ids`.
    pub fn read(self, graph: &mut Graph, new_ids: &[CellId]) -> Value {
        let depth = graph.arrays[self.array.0].depth;
        let pointer = graph.load(new_ids[self.pointer.0]);
        let address = advance(graph, pointer, depth - self.age, depth);
        graph.read(self.array, address)
    }
}

/// `(pointer + steps) % depth`.
fn advance(graph: &mut Graph, pointer: Value, steps: usize, depth: usize) -> Value {
    if steps == 0 {
        return pointer;
    }
    let (room, width) = ((depth - steps) as u64, width_of(depth as u64 - 1));
    let fits = graph.with(Binary::Lt, pointer, room, 1);
    let ahead = graph.with(Binary::Add, pointer, steps as u64, width);
    let wrapped = graph.with(Binary::Sub, pointer, room, width);
    graph.select(fits, ahead, wrapped)
}

/// The cells that are `pinned` keep places of their own.
pub(crate) fn make_rings(graph: &mut Graph, pinned: &[Value]) -> Vec<Fate> {
    let pinned = HashSet::<&Op>::from_iter(pinned.iter().map(|&value| &graph[value].op));
    // The lanes of a ring share its pointer, so they must step together.
    let stage = |id: CellId| {
        let cell = graph.cells[id.0];
        let update = cell.update.filter(|_| !pinned.contains(&Op::Cell(id)))?;
        let is_plain = update.clear == Value::ZERO && cell.initial == Value::ZERO;
        (is_plain && graph[update.when.enable].lanes == 1).then_some(update)
    };
    let mut successors = vec![None; graph.cells.len()];
    let mut heads = Vec::new();
    for (index, cell) in graph.cells.iter().enumerate() {
        let Some(update) = stage(CellId(index)) else { continue };
        match graph[update.next].op {
            Op::Cell(before)
                if successors[before.0].is_none()
                    && graph.cells[before.0].lanes == cell.lanes
                    && stage(before).is_some_and(|own| own.when == update.when) =>
            {
                successors[before.0] = Some(index);
            }
            _ => heads.push((index, update)),
        }
    }

    let mut fates = vec![Fate::Kept; graph.cells.len()];
    let mut pointers: HashMap<(When, usize), CellId> = HashMap::new();
    for (head, Update { when, next: data, .. }) in heads {
        let line: Vec<usize> =
            std::iter::successors(Some(head), |&index| successors[index]).collect();
        let (Cell { width, lanes, group, .. }, depth) = (graph.cells[head], line.len());
        if depth < SHORTEST[usize::from(lanes == 1)] {
            continue;
        }
        let pointer =
            *pointers.entry((when, depth)).or_insert_with(|| add_pointer(graph, when, depth));
        let write =
            Write { when, address: graph.load(pointer), data, mask: graph.constant(mask(width)) };
        let array = ArrayId(graph.arrays.len());
        graph.arrays.push(Array {
            width,
            lanes,
            depth,
            contents: [Vec::new()].into(),
            is_loaded: false,
            group,
            writes: vec![write],
        });
        for (position, index) in line.into_iter().enumerate() {
            fates[index] = Fate::Ring(Tap { array, pointer, age: position + 1 });
        }
    }
    fates.resize(graph.cells.len(), Fate::Kept);
    fates
}

fn add_pointer(graph: &mut Graph, when: When, depth: usize) -> CellId {
    let width = width_of(depth as u64 - 1);
    let id =
        graph.add_cell(Cell { width, lanes: 1, initial: Value::ZERO, update: None, group: None });
    let pointer = graph.load(id);
    let next = advance(graph, pointer, 1, depth);
    graph.cells[id.0].update = Some(Update { when, next, clear: Value::ZERO });
    id
}
