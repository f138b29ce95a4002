//! The netlist's operations as operations on limbs.

use cyclane_hdl::netlist::{self, Module, NodeId, Op};

use crate::ir::{Binary, Graph, Value};
use crate::lower::limbs::Wide;

/// A node that is a function of its `operands` alone.
pub(crate) fn combinational(
    graph: &mut Graph,
    module: &Module,
    node: NodeId,
    operands: &[Wide],
) -> Wide {
    use netlist::Binary::{Add, And, Eq, Ge, Gt, Le, Lt, Mul, Ne, Or, Shl, Shr, Sub, Xor};
    use netlist::Unary::{All, Any, Extend, LeadingZeros, Negate, Not, Parity};
    let netlist::Shape { width, signed } = module[node].shape;
    let word = |value| Wide::word(width, value);
    match (&module[node].op, operands) {
        (Op::Alias(_) | Op::Crossing(..), [a]) => a.clone(),
        (&Op::Slice(_, low), [a]) => graph.slice(a, low, width),
        (Op::Concat(_), parts) => graph.concat(parts.iter().rev(), width),
        (Op::Mux(..), [select, yes, no]) => graph.choose(select.limbs[0], yes, no),
        (Op::Unary(op, _), [a]) => match op {
            Not => graph.invert(a),
            Negate => graph.add_or_sub(Binary::Sub, &word(Value::ZERO), a),
            Extend => graph.extend(a, signed, width),
            Any => word(graph.any(a)),
            All => {
                let ones = graph.fill(Value::ONE, a.width);
                word(graph.equal(a, &ones))
            }
            Parity => word(graph.parity(a)),
            LeadingZeros => word(graph.leading_zeros(a, width as u32)),
        },
        (&Op::Binary(op, left, _), [a, b]) => match op {
            And => graph.bitwise(Binary::And, a, b),
            Or => graph.bitwise(Binary::Or, a, b),
            Xor => graph.bitwise(Binary::Xor, a, b),
            Add => graph.add_or_sub(Binary::Add, a, b),
            Sub => graph.add_or_sub(Binary::Sub, a, b),
            Mul => {
                let [a, b] = [a, b].map(|operand| graph.extend(operand, signed, width));
                graph.multiply(&a, &b, width)
            }
            Shl => graph.shift(Binary::Shl, a, b),
            Shr if signed => graph.shift_arithmetic(a, b),
            Shr => graph.shift(Binary::Shr, a, b),
            Eq | Ne | Lt | Ge | Gt | Le => {
                let signed = module[left].shape.signed;
                let holds = match op {
                    Eq | Ne => graph.equal(a, b),
                    Lt | Ge => graph.less(a, b, signed),
                    _ => graph.less(b, a, signed),
                };
                word(if matches!(op, Ne | Ge | Le) { graph.not(holds, 1) } else { holds })
            }
        },
        (op, _) => unreachable!("{op:?} is not combinational"),
    }
}
