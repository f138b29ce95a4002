//! The Rust types that stand for several signals.

use std::ops::Range;

use cyclane_hdl::{Meaning, Shape};

use super::{PortValue, limb_count};

/// Walks the signals of a bundle, a field at a time.
struct Fields<'a> {
    shapes: &'a [Shape],
    signal: usize,
    limb: usize,
}

impl<'a> Fields<'a> {
    #[inline]
    fn of(shapes: &'a [Shape]) -> Self {
        Self { shapes, signal: 0, limb: 0 }
    }

    fn has_more(&self) -> bool {
        self.signal < self.shapes.len()
    }

    /// The shapes and the limbs of the next field.
    #[inline]
    fn next<T: PortValue>(&mut self) -> (&'a [Shape], Range<usize>) {
        let rest = &self.shapes[self.signal..];
        let (shapes, start) = (&rest[..T::count(rest.len())], self.limb);
        (self.signal, self.limb) = (self.signal + shapes.len(), start + limb_count(shapes));
        (shapes, start..self.limb)
    }

    fn fits<T: PortValue>(&mut self, meanings: &[Meaning]) -> bool {
        let start = self.signal;
        T::fits(self.next::<T>().0, &meanings[start..self.signal])
    }

    #[inline]
    fn encode<T: PortValue>(&mut self, field: &T, limbs: &mut [u64]) -> bool {
        let (shapes, range) = self.next::<T>();
        field.encode(shapes, &mut limbs[range])
    }

    #[inline]
    fn decode<T: PortValue>(&mut self, limbs: &[u64]) -> T {
        let (shapes, range) = self.next::<T>();
        T::decode(shapes, &limbs[range])
    }
}

macro_rules! tuples {
    ($(($($index:tt $type:ident),*))*) => {$(
        impl<$($type: PortValue),*> PortValue for ($($type,)*) {
            #[inline]
            fn count(available: usize) -> usize {
                let mut count = 0;
                $(count += $type::count(available.saturating_sub(count));)*
                count
            }

            fn fits(shapes: &[Shape], meanings: &[Meaning]) -> bool {
                let mut fields = Fields::of(shapes);
                $(fields.fits::<$type>(meanings))&&*
            }

            #[inline]
            fn encode(&self, shapes: &[Shape], limbs: &mut [u64]) -> bool {
                let mut fields = Fields::of(shapes);
                $(fields.encode(&self.$index, limbs))&*
            }

            #[inline]
            fn decode(shapes: &[Shape], limbs: &[u64]) -> Self {
                let mut fields = Fields::of(shapes);
                ($(fields.decode::<$type>(limbs),)*)
            }
        }
    )*};
}

tuples! {
    (0 A, 1 B)
    (0 A, 1 B, 2 C)
    (0 A, 1 B, 2 C, 3 D)
    (0 A, 1 B, 2 C, 3 D, 4 E)
    (0 A, 1 B, 2 C, 3 D, 4 E, 5 F)
    (0 A, 1 B, 2 C, 3 D, 4 E, 5 F, 6 G)
    (0 A, 1 B, 2 C, 3 D, 4 E, 5 F, 6 G, 7 H)
}

impl<T: PortValue, const N: usize> PortValue for [T; N] {
    #[inline]
    fn count(available: usize) -> usize {
        (0..N).fold(0, |count, _| count + T::count(available.saturating_sub(count)))
    }

    fn fits(shapes: &[Shape], meanings: &[Meaning]) -> bool {
        let mut fields = Fields::of(shapes);
        (0..N).all(|_| fields.fits::<T>(meanings))
    }

    #[inline]
    fn encode(&self, shapes: &[Shape], limbs: &mut [u64]) -> bool {
        let mut fields = Fields::of(shapes);
        self.iter().fold(true, |fits, item| fits & fields.encode(item, limbs))
    }

    #[inline]
    fn decode(shapes: &[Shape], limbs: &[u64]) -> Self {
        let mut fields = Fields::of(shapes);
        std::array::from_fn(|_| fields.decode(limbs))
    }
}

/// All the remaining signals. A value with too few or too many items does not fit them.
impl<T: PortValue> PortValue for Vec<T> {
    fn count(available: usize) -> usize {
        available - available.checked_rem(T::count(available)).unwrap_or(available)
    }

    fn fits(shapes: &[Shape], meanings: &[Meaning]) -> bool {
        let mut fields = Fields::of(shapes);
        std::iter::from_fn(|| fields.has_more().then(|| fields.fits::<T>(meanings)))
            .all(|fits| fits)
    }

    fn encode(&self, shapes: &[Shape], limbs: &mut [u64]) -> bool {
        limbs.fill(0);
        let mut fields = Fields::of(shapes);
        let encode = |fits, item| fits & (fields.has_more() && fields.encode(item, limbs));
        self.iter().fold(true, encode) && !fields.has_more()
    }

    fn decode(shapes: &[Shape], limbs: &[u64]) -> Self {
        let mut fields = Fields::of(shapes);
        std::iter::from_fn(|| fields.has_more().then(|| fields.decode(limbs))).collect()
    }
}

#[cfg(feature = "num-complex")]
impl<T: PortValue> PortValue for num_complex::Complex<T> {
    #[inline]
    fn count(available: usize) -> usize {
        <[T; 2]>::count(available)
    }

    fn fits(shapes: &[Shape], meanings: &[Meaning]) -> bool {
        <[T; 2]>::fits(shapes, meanings)
    }

    #[inline]
    fn encode(&self, shapes: &[Shape], limbs: &mut [u64]) -> bool {
        let mut fields = Fields::of(shapes);
        fields.encode(&self.re, limbs) & fields.encode(&self.im, limbs)
    }

    #[inline]
    fn decode(shapes: &[Shape], limbs: &[u64]) -> Self {
        let [re, im] = PortValue::decode(shapes, limbs);
        Self { re, im }
    }
}
