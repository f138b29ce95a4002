//! Yosys's combinational cells, which extend their operands by Verilog's rules.

use super::json::Cell;
use super::nets::Nets;
use crate::{Signal, cat, mux, refuse};

/// The cell's output `Y`.
pub(super) fn evaluate(nets: &Nets<'_>, cell: &Cell) -> Signal {
    let width = cell.port("Y").len().max(1);
    let operand = |port: &str| {
        let bits = nets.read(cell.port(port));
        if cell.parameters.flag(&format!("{port}_SIGNED")) { bits.as_signed() } else { bits }
    };
    let (a, b, select) = (operand("A"), operand("B"), operand("S"));
    let at = |width| [a, b].map(|value| value.resize(width));
    let bits = || at(width).map(Signal::as_unsigned);
    let numbers = |least: usize| {
        let both = at(a.width().max(b.width()).max(least));
        if a.shape().signed == b.shape().signed { both } else { both.map(Signal::as_unsigned) }
    };
    let bitwise = |op: fn(Signal, Signal) -> Signal| {
        let [a, b] = bits();
        op(a, b)
    };
    let compare = |op: fn(Signal, Signal) -> Signal| {
        let [a, b] = numbers(1);
        op(a, b)
    };
    let (shifted, amount) = (|| a.resize(a.width().max(width)), || b.as_unsigned());

    let result = match &*cell.kind {
        "$pos" | "$buf" => a.resize(width),
        "$not" | "$_NOT_" => !a.resize(width),
        "$neg" => -a.resize(width),
        "$and" | "$_AND_" => bitwise(|a, b| a & b),
        "$or" | "$_OR_" => bitwise(|a, b| a | b),
        "$xor" | "$_XOR_" => bitwise(|a, b| a ^ b),
        "$xnor" => bitwise(|a, b| !(a ^ b)),
        "$add" => bitwise(|a, b| a + b),
        "$sub" => bitwise(|a, b| a - b),
        "$mul" if a.shape().signed == b.shape().signed && a.width() + b.width() <= width => {
            a.widening_mul(b).resize(width)
        }
        "$mul" => bitwise(|a, b| a * b),
        "$div" => divide(numbers(width)).0,
        "$mod" => divide(numbers(width)).1,
        "$reduce_and" => a.all(),
        "$reduce_or" | "$reduce_bool" => a.any(),
        "$reduce_xor" => a.parity(),
        "$reduce_xnor" => !a.parity(),
        "$logic_not" => !a.any(),
        "$logic_and" => a.any() & b.any(),
        "$logic_or" => a.any() | b.any(),
        "$eq" | "$eqx" => compare(|a, b| a.eq(b)),
        "$ne" | "$nex" => compare(|a, b| a.ne(b)),
        "$lt" => compare(|a, b| a.lt(b)),
        "$le" => compare(|a, b| a.le(b)),
        "$gt" => compare(|a, b| a.gt(b)),
        "$ge" => compare(|a, b| a.ge(b)),
        "$shl" | "$sshl" => a.resize(width) << amount(),
        "$shr" => shifted().as_unsigned() >> amount(),
        "$sshr" => shifted() >> amount(),
        "$shift" => shift_either_way(shifted().as_unsigned(), b),
        "$shiftx" => shift_either_way(a.as_unsigned().resize(a.width().max(width)), b),
        "$mux" | "$_MUX_" => mux(select, b, a),
        // Should a `parallel_case` be untrue, the case that was written first wins, which is last here.
        "$pmux" => (cell.port("S").iter().zip(cell.port("B").chunks(width)))
            .fold(a, |other, (&is_chosen, option)| {
                mux(nets.read(&[is_chosen]), nets.read(option), other)
            }),
        kind => {
            let what = match kind {
                "$dlatch" | "$adlatch" | "$dlatchsr" | "$sr" => {
                    "a latch; assign it in every branch"
                }
                "$aldff" | "$dffsr" => {
                    "loaded asynchronously, or both set and reset so; reset it to one constant"
                }
                "$tribuf" => "a tristate; use an output and an enable",
                "$pow" => "a power whose base is not 2; use a table",
                _ => &format!("made by a `{kind}` cell, which cannot be simulated"),
            };
            let name = nets.module.name_of(cell.port("Q").iter().chain(cell.port("Y")).next());
            refuse(format!("{name}{} is {what}", cell.place()))
        }
    };
    result.as_unsigned().resize(width)
}

/// To the right, or to the left by a negative amount.
fn shift_either_way(value: Signal, amount: Signal) -> Signal {
    let right = value >> amount.as_unsigned();
    if amount.shape().signed {
        mux(amount.msb(), value << (-amount).as_unsigned(), right)
    } else {
        right
    }
}

/// The quotient towards zero and its remainder, by long division. Both are zero for a zero divisor.
fn divide([dividend, divisor]: [Signal; 2]) -> (Signal, Signal) {
    let is_negative = |value: Signal| if value.shape().signed { value.msb() } else { false.into() };
    let negated = |negates: Signal, value: Signal| mux(negates, -value, value).as_unsigned();
    let [top, bottom] = [dividend, divisor].map(|value| negated(is_negative(value), value));
    let (width, mut quotient) = (top.width(), Vec::new());
    let remainder = (0..width).rev().fold(top.literal(0), |remainder, index| {
        let (partial, bottom) = (cat([remainder, top.bit(index)]), bottom.widen(width + 1));
        quotient.push(partial.ge(bottom));
        mux(partial.ge(bottom), partial - bottom, partial).low(width)
    });
    let quotient = negated(is_negative(dividend) ^ is_negative(divisor), cat(quotient));
    let remainder = negated(is_negative(dividend), remainder);
    (mux(bottom.any(), quotient, 0), mux(bottom.any(), remainder, 0))
}
