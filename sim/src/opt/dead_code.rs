//! Dead-code elimination: removes the nodes and registers that the host cannot observe.
//!
//! The host sees the signals, the alarms and the memories, and whatever those depend on in any
//! number of cycles is live. Inputs stay too. They come first, so their ids do not change.

use crate::ir::{Ir, Op, RegisterId, Value, WritePort};

pub(super) fn run(ir: &mut Ir) -> bool {
    let mut roots = [&[Value::ZERO, Value::ONE][..], &ir.signals, &ir.alarms, &ir.changes].concat();
    roots.extend(ir.memories.iter().flat_map(|own| &own.writes).flat_map(WritePort::inputs));
    let is_live = ir.cone(roots, |id| ir[id].inputs().collect());
    let mut is_kept = Vec::from_iter(ir.registers.iter().map(|own| own.update.is_none()));
    let live = ir.values().filter(|value| is_live[value.index()]);
    live.filter_map(|value| ir.as_register(value)).for_each(|id| is_kept[id.0] = true);
    if !is_live.contains(&false) && !is_kept.contains(&false) {
        return false;
    }
    let kept = Vec::from_iter((0..is_kept.len()).filter(|&index| is_kept[index]));
    ir.registers = kept.iter().map(|&index| ir.registers[index]).collect();
    ir.rewrite(|ir, value, op| match *op {
        _ if !is_live[value.index()] => Some(Value::ZERO),
        Op::Register(id) => Some(ir.load(RegisterId(kept.partition_point(|&own| own < id.0)))),
        _ => None,
    });
    true
}
