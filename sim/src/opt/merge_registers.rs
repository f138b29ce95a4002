//! Register merging: common-subexpression elimination for state.
//!
//! Registers of one type that start equal, and take the same next value under the same conditions,
//! are equal in every cycle by induction. The first of them serves the readers of all.

use rustc_hash::FxHashMap;

use crate::ir::Ir;

pub(super) fn run(ir: &mut Ir) -> bool {
    let (mut firsts, mut duplicates) = (FxHashMap::default(), Vec::new());
    for (id, register, _) in ir.registers_in_use() {
        let first = *firsts.entry(register).or_insert(id);
        duplicates.extend((first != id).then_some((id, first)));
    }
    ir.replace_registers(duplicates, Ir::load)
}
