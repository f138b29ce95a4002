//! The `bitvec` crate's vectors as the values of signals.

use bitvec::order::BitOrder;
use bitvec::store::BitStore;
use bitvec::vec::BitVec;
use cyclane_hdl::{Meaning, Shape};

use super::PortValue;

impl<T: BitStore, O: BitOrder> PortValue for BitVec<T, O> {
    fn fits(_: &[Shape], _: &[Meaning]) -> bool {
        true
    }

    fn encode(&self, shapes: &[Shape], limbs: &mut [u64]) -> bool {
        limbs.fill(0);
        for index in self.iter_ones().take_while(|&index| index < shapes[0].width) {
            limbs[index / 64] |= 1 << (index % 64);
        }
        self.last_one() < Some(shapes[0].width)
    }

    fn decode(shapes: &[Shape], limbs: &[u64]) -> Self {
        (0..shapes[0].width).map(|index| limbs[index / 64] >> (index % 64) & 1 == 1).collect()
    }
}
