//! Yosys's combinational cells, which extend their operands by Verilog's rules.

use std::iter;

use cyclane_hdl::{Bits, Signal, cat, mux, refuse};

use super::nets::Nets;
use crate::yosys::{Bit, Cell};

/// The cell's output `Y`.
pub fn evaluate(nets: &Nets<'_>, cell: &Cell) -> Signal {
    let width = cell.port("Y").len().max(1);
    match &*cell.kind {
        "$pmux" => return choose(nets, cell),
        "$eq" | "$ne" | "$eqx" | "$nex" => return equality(nets, cell).resize(width),
        _ => {}
    }
    let operand = |port: &str| nets.read(cell.port(port)).cast(cell.is_signed(port));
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
        // Without the zeros above both, the builder sees when a comparison always comes out the same.
        let digits = |port| cell.port(port).iter().rposition(|&bit| bit != Bit::ZERO);
        let needed = digits("A").max(digits("B")).map_or(1, |last| last + 1);
        let is_signed = cell.is_signed("A") || cell.is_signed("B");
        if is_signed { op(a, b) } else { op(a.low(needed), b.low(needed)) }
    };
    let (shifted, amount) = (|| a.resize(a.width().max(width)), || b.as_unsigned());

    let result = match &*cell.kind {
        "$pos" | "$buf" => a.resize(width),
        "$not" => !a.resize(width),
        "$neg" => -a.resize(width),
        "$and" => bitwise(|a, b| a & b),
        "$or" => bitwise(|a, b| a | b),
        "$xor" => bitwise(|a, b| a ^ b),
        "$xnor" => bitwise(|a, b| !(a ^ b)),
        "$add" => bitwise(|a, b| a + b),
        "$sub" => bitwise(|a, b| a - b),
        "$mul" if a.shape().signed == b.shape().signed && a.width() + b.width() <= width => {
            a.widening_mul(b).resize(width)
        }
        "$mul" => bitwise(|a, b| a * b),
        "$pow" => power(shifted(), b),
        "$div" => divide(numbers(width)).0,
        "$mod" => divide(numbers(width)).1,
        "$reduce_and" => a.all(),
        "$reduce_or" | "$reduce_bool" => a.any(),
        "$reduce_xor" => a.parity(),
        "$reduce_xnor" => !a.parity(),
        "$logic_not" => !a.any(),
        "$logic_and" => a.any() & b.any(),
        "$logic_or" => a.any() | b.any(),
        "$lt" => compare(|a, b| a.lt(b)),
        "$le" => compare(|a, b| a.le(b)),
        "$gt" => compare(|a, b| a.gt(b)),
        "$ge" => compare(|a, b| a.ge(b)),
        "$shl" | "$sshl" => a.resize(width) << amount(),
        "$shr" => shifted().as_unsigned() >> amount(),
        "$sshr" => shifted() >> amount(),
        "$shift" => shift_either_way(shifted().as_unsigned(), b),
        "$shiftx" => shift_either_way(a.as_unsigned().resize(a.width().max(width)), b),
        "$mux" => mux(select, b, a),
        kind => {
            let name = nets.module.name_of(cell.port("Q").iter().chain(cell.port("Y")).next());
            refuse(format!(
                "{name}{} is made by a `{kind}` cell, which cannot be simulated",
                cell.place()
            ))
        }
    };
    result.as_unsigned().resize(width)
}

/// The branch of a `case` that is selected. At most one is.
fn choose(nets: &Nets<'_>, cell: &Cell) -> Signal {
    let options = cell.port("B").chunks(cell.port("Y").len());
    (cell.port("S").iter().zip(options))
        .fold(nets.read(cell.port("A")), |other, (&chosen, option)| {
            mux(nets.read(&[chosen]), nets.read(option), other)
        })
}

/// `==`, `!=`, `===` or `!==`. A bit that something drives is never `x` or `z`.
fn equality(nets: &Nets<'_>, cell: &Cell) -> Signal {
    let is_signed = cell.is_signed("A") && cell.is_signed("B");
    let width = cell.port("A").len().max(cell.port("B").len());
    let [a, b] = ["A", "B"].map(|port| {
        let top = cell.port(port).last().filter(|_| is_signed).unwrap_or(&Bit::ZERO);
        Vec::from_iter(cell.port(port).iter().chain(iter::repeat(top)).take(width).copied())
    });
    let is_unknown = |bit: &Bit| matches!(bit, Bit::Constant('x' | 'z'));
    let (open, known): (Vec<_>, Vec<_>) =
        a.into_iter().zip(b).partition(|(a, b)| is_unknown(a) || is_unknown(b));
    let (a, b): (Vec<Bit>, Vec<Bit>) = known.into_iter().unzip();
    let [a, b] = [a, b].map(|bits| nets.read(&bits));
    let state = |bit: &Bit| if nets.floats(bit) { Bit::FLOATING } else { *bit };
    let match_exactly = open.iter().all(|(a, b)| state(a) == state(b));
    match &*cell.kind {
        // An unknown result counts as false, as it does in an `if`.
        "$eq" if !open.is_empty() => false.into(),
        "$eqx" | "$nex" if !match_exactly => (cell.kind == "$nex").into(),
        "$eq" | "$eqx" => a.eq(b),
        _ => a.ne(b),
    }
}

/// `base ** exponent` at the width of `base`, by repeated squaring.
fn power(base: Signal, exponent: Signal) -> Signal {
    let (bits, one) = (base.as_unsigned(), base.as_unsigned().literal(1));
    let (mut product, mut square) = (None, bits);
    let digits = exponent.value();
    let used =
        |digits: &Bits| (0..digits.width()).rfind(|&bit| digits.bit(bit)).map_or(0, |top| top + 1);
    let count = digits.as_ref().map_or(exponent.width(), used);
    for index in 0..count {
        if index > 0 {
            square = square * square;
        }
        let factor = match &digits {
            Some(digits) if !digits.bit(index) => continue,
            Some(_) => square,
            None => mux(exponent.bit(index), square, one),
        };
        product = Some(product.map_or(factor, |product| product * factor));
    }
    let product = product.unwrap_or(one);
    if !exponent.shape().signed {
        return product;
    }
    // Of the powers with a negative exponent, only those of 1 and -1 are not zero.
    let is_unit = if base.shape().signed { bits.eq(one) | bits.all() } else { bits.eq(one) };
    mux(exponent.msb() & !is_unit, 0, product)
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
