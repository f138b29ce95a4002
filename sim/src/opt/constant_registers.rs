//! Constant propagation through registers.
//!
//! A register that is never enabled, or whose next value is itself or its initial value, holds its
//! initial value for ever. That stays so if all that it can load is the same value.

use crate::ir::{Ir, Op, Value};

pub(super) fn run(ir: &mut Ir) -> bool {
    let mut constants = Vec::new();
    for (id, register, update) in ir.registers_in_use() {
        let holds = update.when.is_never() || ir[update.next].op == Op::Register(id);
        let loads_other =
            update.load.enable != Value::ZERO && update.load.value != register.initial;
        if (holds || update.next == register.initial) && !loads_other {
            constants.push((id, ir.constants(register.initial, 1)));
        }
    }
    ir.replace_registers(constants, Ir::lane_constants)
}
