//! Lowers the netlist's combinational operations.

use cyclane_hdl::netlist::{self, Module, NodeId, Op};

use crate::ir::{Binary, Ir, Value};
use crate::lower::limbs::Wide;

/// A node that is a function of its `operands` alone.
pub(super) fn combinational(ir: &mut Ir, module: &Module, node: NodeId, operands: &[Wide]) -> Wide {
    use netlist::Binary::{Add, And, Eq, Ge, Gt, Le, Lt, Mul, Ne, Or, Shl, Shr, Sub, Xor};
    use netlist::Unary::{All, Any, Extend, LeadingZeros, Negate, Not, Parity};
    let netlist::Shape { width, signed } = module[node].shape;
    let word = |value| Wide::word(width, value);
    match (&module[node].op, operands) {
        (Op::Alias(_) | Op::Crossing(..), [a]) => a.clone(),
        (&Op::Slice(_, low), [a]) => ir.slice(a, low, width),
        (Op::Concat(_), parts) => ir.concat(parts.iter().rev()),
        (Op::Mux(..), [select, yes, no]) => ir.choose(select.limbs[0], yes, no),
        (Op::Unary(op, _), [a]) => match op {
            Not => Wide::from_fn(width, |index, width| ir.not(a.limbs[index], width)),
            Negate => ir.add_or_sub(Binary::Sub, &word(Value::ZERO), a),
            Extend => ir.extend(a, signed, width),
            Any => word(ir.any(a)),
            All => {
                let ones = ir.fill(Value::ONE, a.width);
                word(ir.equal(a, &ones))
            }
            Parity => word(ir.parity(a)),
            LeadingZeros => word(ir.leading_zeros(a, width as u32)),
        },
        (&Op::Binary(op, left, _), [a, b]) => match op {
            And => ir.limbwise(Binary::And, a, b),
            Or => ir.limbwise(Binary::Or, a, b),
            Xor => ir.limbwise(Binary::Xor, a, b),
            Add => ir.add_or_sub(Binary::Add, a, b),
            Sub => ir.add_or_sub(Binary::Sub, a, b),
            Mul => {
                let [a, b] = [a, b].map(|operand| ir.extend(operand, signed, width));
                ir.multiply(&a, &b)
            }
            Shl => ir.shift(Binary::Shl, a, b),
            Shr if signed => ir.shift_arithmetic(a, b),
            Shr => ir.shift(Binary::Shr, a, b),
            Eq | Ne | Lt | Ge | Gt | Le => {
                let signed = module[left].shape.signed;
                let holds = match op {
                    Eq | Ne => ir.equal(a, b),
                    Lt | Ge => ir.less(a, b, signed),
                    _ => ir.less(b, a, signed),
                };
                word(if matches!(op, Ne | Ge | Le) { ir.not(holds, 1) } else { holds })
            }
        },
        (op, _) => unreachable!("{op:?} is not combinational"),
    }
}
