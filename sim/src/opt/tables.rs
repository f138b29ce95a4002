//! Turns logic with few input bits, such as a decoder or the next state of a machine, into a look-up table.
//!
//! A value's *support* is a few narrow values of which it is a function. Side by side they are the index.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::ir::{Before, Binary, Ir, Memory, MemoryId, Op, Value, mask, width_of};

/// The most values in a support, and their most bits.
const MOST_LEAVES: usize = 4;
const MOST_BITS: u32 = 12;
/// The most operations in a cone, and those times its entries. They bound the time to fill a table.
const MOST_OPERATIONS: usize = 1 << 10;
const MOST_EVALUATIONS: usize = 1 << 19;
/// The entries that are worth one operation, as a table takes room in the cache.
const ENTRIES_PER_OPERATION: f32 = 128.0;

#[derive(Clone, Default)]
struct Cone {
    /// Empty if it has none.
    support: Vec<Value>,
    /// The operations between it and its support. Of one that others use too, it counts its share.
    cost: f32,
    /// At least as many as there are, counted in full.
    operations: usize,
    is_table: bool,
}

pub(super) fn run(ir: &mut Ir, outputs: &[usize]) -> bool {
    let uses = ir.uses(outputs);
    let mut cones: Vec<Cone> = Vec::with_capacity(uses.len());
    for value in ir.values() {
        cones.push(cone(ir, value, &cones, &uses).unwrap_or_default());
    }
    // A table within the cone of another is needed only if something else reads it.
    let mut is_needed = vec![false; uses.len()];
    ir.roots(outputs).into_iter().for_each(|root| is_needed[root.index()] = true);
    for value in ir.values().rev() {
        let cone = &mut cones[value.index()];
        cone.is_table &= is_needed[value.index()];
        if cone.is_table {
            cone.support.iter().for_each(|leaf| is_needed[leaf.index()] = true);
        } else if is_needed[value.index()] {
            ir[value].op.operands().for_each(|operand| is_needed[operand.index()] = true);
        }
    }
    let mut memories = FxHashMap::default();
    ir.rebuild(|ir, old, value, _| {
        let Cone { support, is_table, .. } = &cones[value.index()];
        is_table.then(|| look_up(ir, old, support, entries(old, value, support), &mut memories))
    })
}

fn cone(ir: &Ir, value: Value, cones: &[Cone], uses: &[u32]) -> Option<Cone> {
    let node = &ir[value];
    let is_logic = matches!(node.op, Op::Unary(..) | Op::Binary(..) | Op::Select(..));
    if !is_logic || node.lanes > 1 || uses[value.index()] == 0 {
        return None;
    }
    let operands = node.op.operands().filter(|&operand| ir.as_constant(operand).is_none());
    let share = |operand: Value| cones[operand.index()].cost / uses[operand.index()] as f32;
    // What is computed for others too stays a leaf, unless that saves nothing in the index.
    let mut inner = Vec::from_iter(operands.clone().filter(|operand| {
        let leaves = cones[operand.index()].support.len();
        leaves == 1 || leaves > 1 && uses[operand.index()] == 1
    }));
    inner.sort_by(|&a, &b| share(b).total_cmp(&share(a)));
    loop {
        let mut support = Vec::from_iter(operands.clone().filter(|own| !inner.contains(own)));
        support.extend(inner.iter().flat_map(|own| &cones[own.index()].support));
        support.sort_unstable();
        support.dedup();
        let bits: u32 = support.iter().map(|&leaf| ir[leaf].width).sum();
        let operations = 1 + inner.iter().map(|own| cones[own.index()].operations).sum::<usize>();
        let is_quick =
            operations <= MOST_OPERATIONS && operations << bits.min(MOST_BITS) <= MOST_EVALUATIONS;
        if (1..=MOST_LEAVES).contains(&support.len()) && bits <= MOST_BITS && is_quick {
            let as_logic = 1.0 + inner.iter().copied().map(share).sum::<f32>();
            let as_table = (2 * support.len()) as f32 + (1 << bits) as f32 / ENTRIES_PER_OPERATION;
            let (cost, is_table) = (as_logic.min(as_table), as_table < as_logic);
            return Some(Cone { support, cost, operations, is_table });
        }
        inner.pop()?;
    }
}

/// What `root` is for each index, in which the first of `support` has the lowest bits.
fn entries(old: &Before, root: Value, support: &[Value]) -> Vec<u64> {
    let (mut cone, mut pending) = (BTreeSet::new(), vec![root]);
    while let Some(value) = pending.pop() {
        if cone.insert(value) && !support.contains(&value) {
            pending.extend(old[value].op.operands());
        }
    }
    let low = |leaves: &[Value]| leaves.iter().map(|&leaf| old[leaf].width).sum::<u32>();
    let (count, mut columns) = (1 << low(support), FxHashMap::<Value, Vec<u64>>::default());
    for value in cone {
        let of = |operand| columns[&operand].iter().copied();
        let mut column: Vec<u64> = match (support.binary_search(&value), &old[value].op) {
            (Ok(leaf), _) => (0..count).map(|index| index >> low(&support[..leaf])).collect(),
            (_, &Op::Constant(constant)) => vec![constant; count as usize],
            (_, &Op::Unary(op, a)) => of(a).map(|a| op.apply(a)).collect(),
            (_, &Op::Binary(op, a, b)) => of(a).zip(of(b)).map(|(a, b)| op.apply(a, b)).collect(),
            (_, &Op::Select(condition, yes, no)) => {
                let arms = of(condition).zip(of(yes).zip(of(no)));
                arms.map(|(holds, (yes, no))| if holds == 1 { yes } else { no }).collect()
            }
            _ => unreachable!("state is in the support"),
        };
        let bits = mask(old[value].width);
        column.iter_mut().for_each(|entry| *entry &= bits);
        columns.insert(value, column);
    }
    columns.remove(&root).expect("it is in its cone")
}

fn look_up(
    ir: &mut Ir,
    old: &Before,
    support: &[Value],
    entries: Vec<u64>,
    memories: &mut FxHashMap<Vec<u64>, MemoryId>,
) -> Value {
    if entries.iter().all(|&entry| entry == entries[0]) {
        return ir.constant(entries[0]);
    }
    let (mut index, mut low) = (Value::ZERO, 0);
    for &leaf in support {
        let placed = ir.binary_imm(Binary::Shl, old.renewed(leaf), low, 64);
        (index, low) = (ir.or(index, placed), low + u64::from(old[leaf].width));
    }
    let (width, depth) = (width_of(entries.iter().fold(0, |all, own| all | own)), entries.len());
    if width == 1 && depth <= 64 {
        let bits = ir.constant(entries.iter().rfold(0, |bits, bit| bits << 1 | bit));
        return ir.binary(Binary::Shr, bits, index, 1);
    }
    let memory = *memories.entry(entries).or_insert_with_key(|entries| {
        let (contents, writes) = ([entries.clone()].into(), Vec::new());
        ir.add_memory(Memory { width, lanes: 1, depth, contents, is_loaded: false, writes })
    });
    ir.read(memory, index)
}
