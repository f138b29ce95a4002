//! Reading and writing typed rust-hdl signals as plain bits.

use rust_hdl_core::prelude::{
    Bits, Block, Clock, In, Logic, Out, Signal, Signed, Synth, signed_cast,
};

/// A field of a generated block: a signal, or several.
pub trait Ports: Block {
    /// The field before anything drives it.
    fn idle() -> Self;

    /// Visits each signal, in the order in which a `Probe` does.
    fn visit(&mut self, visit: &mut dyn FnMut(Port<'_>));
}

/// One signal.
pub enum Port<'a> {
    /// One that the block reads: whether it has changed, and each of its limbs.
    In(bool, &'a dyn Fn(usize) -> u64),
    /// One that the block drives.
    Out(&'a mut dyn OutputSignal),
}

pub trait OutputSignal: Logic {
    fn set(&mut self, limbs: &[u64]);
}

/// Tells rust-hdl that the block drives these outputs.
pub fn connect_outputs(ports: &mut impl Ports) {
    ports.visit(&mut |port| {
        if let Port::Out(signal) = port {
            signal.connect();
        }
    });
}

/// What a signal can carry. A limb is 64 bits, from the least significant.
pub trait Limbs: Synth {
    fn limb(self, index: usize) -> u64;
    fn from_limbs(limbs: &[u64]) -> Self;
}

impl Limbs for bool {
    fn limb(self, _: usize) -> u64 {
        self.into()
    }

    fn from_limbs(limbs: &[u64]) -> Self {
        limbs[0] == 1
    }
}

impl Limbs for Clock {
    fn limb(self, index: usize) -> u64 {
        self.clk.limb(index)
    }

    fn from_limbs(limbs: &[u64]) -> Self {
        bool::from_limbs(limbs).into()
    }
}

impl<const N: usize> Limbs for Bits<N> {
    fn limb(self, index: usize) -> u64 {
        (64 * index..N.min(64 * index + 64))
            .rfold(0, |limb, bit| limb << 1 | u64::from(self.get_bit(bit)))
    }

    fn from_limbs(limbs: &[u64]) -> Self {
        if N <= 64 {
            return limbs[0].into();
        }
        Self::Long(std::array::from_fn(|bit| limbs[bit / 64] >> (bit % 64) & 1 == 1).into())
    }
}

impl<const N: usize> Limbs for Signed<N> {
    fn limb(self, index: usize) -> u64 {
        self.inner().limb(index)
    }

    fn from_limbs(limbs: &[u64]) -> Self {
        signed_cast(Bits::from_limbs(limbs))
    }
}

impl<T: Limbs> OutputSignal for Signal<Out, T> {
    fn set(&mut self, limbs: &[u64]) {
        self.next = T::from_limbs(limbs);
    }
}

impl<T: Limbs> Ports for Signal<In, T> {
    fn idle() -> Self {
        Self::default()
    }

    fn visit(&mut self, visit: &mut dyn FnMut(Port<'_>)) {
        visit(Port::In(self.changed, &|index| self.val().limb(index)));
    }
}

impl<T: Limbs> Ports for Signal<Out, T> {
    fn idle() -> Self {
        Self::default()
    }

    fn visit(&mut self, visit: &mut dyn FnMut(Port<'_>)) {
        visit(Port::Out(self));
    }
}

impl<P: Ports, const N: usize> Ports for [P; N] {
    fn idle() -> Self {
        std::array::from_fn(|_| P::idle())
    }

    fn visit(&mut self, visit: &mut dyn FnMut(Port<'_>)) {
        self.iter_mut().for_each(|ports| ports.visit(visit));
    }
}
