//! The Rust types that stand for signals.

#[cfg(feature = "bitvec")]
mod bit_vec;
mod bundles;

use cyclane_hdl::{Bits, Meaning, Shape};
use fixed::types::extra::{LeEqU8, LeEqU16, LeEqU32, LeEqU64, LeEqU128};

/// A Rust type that can stand for a signal, or for the signals of a bundle.
///
/// | Type | Stands for |
/// |---|---|
/// | `bool` | One bit |
/// | An integer | A signal of its signedness, and at most its width |
/// | `f32`, `f64`, `half::f16`, `half::bf16` | A signal of its width, unless that is another format |
/// | A type of the `fixed` crate | As its integer, unless the signal has its point elsewhere |
/// | [`Bits`], or with the feature `bitvec` a `BitVec` | Any signal |
/// | A tuple, an array, a `Vec`, or with the feature `num-complex` a `Complex` | A bundle's signals, in their order |
///
/// Each signal has a limb for every 64 bits, the least significant first. To implement this for a
/// struct, convert to a tuple and forward to that.
pub trait PortValue: Sized {
    /// How many of the `available` signals it stands for.
    fn count(available: usize) -> usize {
        let _ = available;
        1
    }

    /// Whether it can hold every value of these [`count`](Self::count) signals.
    fn fits(shapes: &[Shape], meanings: &[Meaning]) -> bool;

    /// Fills `limbs`, and returns whether the signals can hold this value. Bits past a signal's
    /// width are ignored.
    fn encode(&self, shapes: &[Shape], limbs: &mut [u64]) -> bool;

    /// The value that `limbs` hold.
    fn decode(shapes: &[Shape], limbs: &[u64]) -> Self;
}

/// The limbs that `shapes` take.
#[inline]
fn limb_count(shapes: &[Shape]) -> usize {
    shapes.iter().map(|shape| shape.width.div_ceil(64)).sum()
}

impl PortValue for Bits {
    fn fits(_: &[Shape], _: &[Meaning]) -> bool {
        true
    }

    #[inline]
    fn encode(&self, shapes: &[Shape], limbs: &mut [u64]) -> bool {
        for (index, limb) in limbs.iter_mut().enumerate() {
            *limb = self.limbs().get(index).copied().unwrap_or(0);
        }
        !(shapes[0].width..self.width()).any(|index| self.bit(index))
    }

    fn decode(shapes: &[Shape], limbs: &[u64]) -> Self {
        Self::new(shapes[0].width, limbs.iter().copied())
    }
}

impl PortValue for bool {
    fn fits(shapes: &[Shape], _: &[Meaning]) -> bool {
        shapes[0].width == 1
    }

    #[inline]
    fn encode(&self, _: &[Shape], limbs: &mut [u64]) -> bool {
        limbs[0] = (*self).into();
        true
    }

    #[inline]
    fn decode(_: &[Shape], limbs: &[u64]) -> Self {
        limbs[0] != 0
    }
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl PortValue for $type {
            fn fits(shapes: &[Shape], _: &[Meaning]) -> bool {
                shapes[0].width <= Self::BITS as usize && shapes[0].signed == (Self::MIN != 0)
            }

            #[inline]
            fn encode(&self, shapes: &[Shape], limbs: &mut [u64]) -> bool {
                for (index, limb) in limbs.iter_mut().enumerate() {
                    *limb = (*self as u128 >> (64 * index)) as u64;
                }
                let spare = Self::BITS as usize - shapes[0].width;
                self << spare >> spare == *self
            }

            #[inline]
            fn decode(shapes: &[Shape], limbs: &[u64]) -> Self {
                let high = limbs.get(1).copied().unwrap_or(0);
                let spare = Self::BITS as usize - shapes[0].width;
                ((u128::from(high) << 64 | u128::from(limbs[0])) as Self) << spare >> spare
            }
        }
    )*};
}

integers!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128);

macro_rules! floats {
    ($($type:ty),*) => {$(
        impl PortValue for $type {
            fn fits(shapes: &[Shape], meanings: &[Meaning]) -> bool {
                shapes[0].width == 8 * size_of::<Self>()
                    && match meanings[0] {
                        Meaning::Float { fraction, .. } => fraction + 1 == Self::MANTISSA_DIGITS as usize,
                        ref other => *other == Meaning::Integer,
                    }
            }

            #[inline]
            fn encode(&self, _: &[Shape], limbs: &mut [u64]) -> bool {
                limbs[0] = self.to_bits() as _;
                true
            }

            #[inline]
            fn decode(_: &[Shape], limbs: &[u64]) -> Self {
                Self::from_bits(limbs[0] as _)
            }
        }
    )*};
}

floats!(half::f16, half::bf16, f32, f64);

macro_rules! fixed_point {
    ($($bound:ident: $($type:ident $integer:ty),*;)*) => {$($(
        impl<Fraction: $bound> PortValue for fixed::$type<Fraction> {
            fn fits(shapes: &[Shape], meanings: &[Meaning]) -> bool {
                let own = Meaning::Fixed { fraction: Self::FRAC_NBITS as i32 };
                <$integer>::fits(shapes, meanings) && [own, Meaning::Integer].contains(&meanings[0])
            }

            #[inline]
            fn encode(&self, shapes: &[Shape], limbs: &mut [u64]) -> bool {
                self.to_bits().encode(shapes, limbs)
            }

            #[inline]
            fn decode(shapes: &[Shape], limbs: &[u64]) -> Self {
                Self::from_bits(<$integer>::decode(shapes, limbs))
            }
        }
    )*)*};
}

fixed_point! {
    LeEqU8: FixedI8 i8, FixedU8 u8;
    LeEqU16: FixedI16 i16, FixedU16 u16;
    LeEqU32: FixedI32 i32, FixedU32 u32;
    LeEqU64: FixedI64 i64, FixedU64 u64;
    LeEqU128: FixedI128 i128, FixedU128 u128;
}
