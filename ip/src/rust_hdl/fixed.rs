//! Fixed-point arithmetic, the sigmoid and the delay line.

use cyclane_hdl::prelude::{bit, unsigned, width_for};

use super::pipelined::{Operands, pipelined_blocks};
use super::types::*;
use crate::fixed::{Mac, Narrowing};
use crate::{Fixed, Q, Sigmoid, variable_delay};

fn pair(pins: &Operands, a: Q, b: Q) -> (Fixed, Fixed) {
    (pins.input("a", Fixed::zero(a)), pins.input("b", Fixed::zero(b)))
}

macro_rules! operator_blocks {
    ($($name:ident $operator:tt $module:literal),*) => {
        pipelined_blocks! {$(
            #[doc = concat!("`a ", stringify!($operator), " b` on [`Fixed`] numbers of the formats `a` and `b`, fitted into `result`.")]
            $name<A, B, R> { a: Signal<In, Bits<A>>, b: Signal<In, Bits<B>>, } narrowed R
            fn new(a: Q, b: Q, result: Q, narrowing: Narrowing) = $module, |pins| {
                let (a, b) = pair(&pins, a, b);
                (a $operator b).convert(result, narrowing)
            };
        )*}
    };
}

operator_blocks!(
    FixedAdd + "fixed_add",
    FixedSubtract - "fixed_subtract",
    FixedMultiply * "fixed_multiply"
);

pipelined_blocks! {
    /// [`Fixed::convert`].
    FixedConvert<X, R> { x: Signal<In, Bits<X>>, } narrowed R
    fn new(from: Q, to: Q, narrowing: Narrowing) = "fixed_convert", |pins| {
        pins.input("x", Fixed::zero(from)).convert(to, narrowing)
    };

    /// [`Mac::accumulate_onto`], on factors of the formats `a` and `b`. `start` has the accumulator's.
    FixedMac<A, B, R> {
        start: Signal<In, Bits<R>>, a: Signal<In, Bits<A>>, b: Signal<In, Bits<B>>, last: Signal<In, Bit>,
    } narrowed R
    fn new(unit: Mac, a: Q, b: Q) = "fixed_mac", |pins| {
        let (start, (a, b)) = (pins.input("start", Fixed::zero(unit.accumulator)), pair(&pins, a, b));
        unit.accumulate_onto(start, a, b, pins.input("last", bit()))
    };

    /// [`Sigmoid::apply`].
    FixedSigmoid<X, R> { x: Signal<In, Bits<X>>, result: Signal<Out, Bits<R>> }
    fn new(sigmoid: &Sigmoid) = "fixed_sigmoid", |pins| {
        sigmoid.apply(pins.input("x", Fixed::zero(sigmoid.formats().input)))
    };

    /// [`variable_delay`]. `D` bits hold `longest`.
    VariableDelay<W, D> { x: Signal<In, Bits<W>>, delay: Signal<In, Bits<D>>, result: Signal<Out, Bits<W>> }
    fn new(longest: usize) = "delay_line", |pins| {
        variable_delay(pins.input("x", unsigned(W)), pins.input("delay", unsigned(width_for(longest))), longest)
    };
}
