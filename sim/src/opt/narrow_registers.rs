//! Narrows each register to the bits that can be set.
//!
//! A register only ever holds its initial value, or some cycle's next or loaded value, so it needs
//! no more bits than the widest of those. Type inference then narrows the logic that reads it.

use crate::ir::Ir;

pub(super) fn run(ir: &mut Ir) -> bool {
    let mut changed = false;
    for (id, register, update) in ir.registers_in_use() {
        ir[id].width = [update.next, update.load.value, register.initial]
            .map(|own| ir[own].width)
            .into_iter()
            .fold(1, u32::max);
        changed |= ir[id].width != register.width;
    }
    if changed {
        ir.rewrite(|_, _, _| None);
    }
    changed
}
