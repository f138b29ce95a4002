//! Exact sums and products.

use cyclane_hdl::prelude::*;

use super::{Fixed, Q};
use crate::operators::operators;

/// The operators without their registers, for blocks that place their own.
impl Fixed {
    #[track_caller]
    pub(crate) fn plus(self, other: Self) -> Self {
        let format = self.format.union(other.format).grown(1);
        Self { bits: self.wrapped(format).bits + other.wrapped(format).bits, format }
    }

    #[track_caller]
    pub(crate) fn minus(self, other: Self) -> Self {
        let both = self.format.union(other.format);
        let format = Q { signed: true, ..both.grown(both.signed.into()) };
        Self { bits: self.wrapped(format).bits - other.wrapped(format).bits, format }
    }

    #[track_caller]
    pub(crate) fn times(self, other: Self) -> Self {
        let format = self.format.product(other.format);
        let [a, b] = [self, other].map(|x| x.wrapped(Q { signed: format.signed, ..x.format }).bits);
        Self::from_bits(format, a.widening_mul(b).low(format.width()))
    }
}

operators! {
    impl Add::add(a, b) for Fixed = a.plus(b).reg();
    impl Sub::sub(a, b) for Fixed = a.minus(b).reg();
    impl Neg::neg(a) for Fixed = a.zeroed() - a;
    impl Mul::mul(a, b) for Fixed = {
        let (a, b) = (a, b).reg();
        a.times(b).reg()
    };
}
