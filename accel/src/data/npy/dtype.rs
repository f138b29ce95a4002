//! The numeric types of binary files, under NumPy's descriptors.

use half::{bf16, f16};
use num_complex::Complex64;

/// The element type of a file.
#[derive(Clone, Copy, Debug)]
pub struct Dtype {
    /// `u`, `i` or `f` as in NumPy, or `b` for bfloat16.
    kind: u8,
    /// The bytes in a real number, or in each part of a complex one.
    part_size: usize,
    complex: bool,
    big_endian: bool,
}

impl Dtype {
    /// A little-endian bfloat16, which NumPy lacks.
    pub const BF16: Self = Self { kind: b'b', part_size: 2, complex: false, big_endian: false };

    /// Parses a descriptor such as `<c16`, if it is one of the supported types.
    pub fn parse(descriptor: &str) -> Option<Self> {
        let &[order @ (b'<' | b'>' | b'|'), class, ..] = descriptor.as_bytes() else { return None };
        let (kind, part_size) = match (class, descriptor.get(2..)?.parse().ok()?) {
            (b'u' | b'i', size @ (1 | 2 | 4 | 8)) | (b'f', size @ (2 | 4 | 8)) => (class, size),
            (b'c', size @ (8 | 16)) => (b'f', size / 2),
            _ => return None,
        };
        Some(Self { kind, part_size, complex: class == b'c', big_endian: order == b'>' })
    }

    /// The complex type whose two parts are of this real one.
    pub fn paired(self) -> Self {
        Self { complex: true, ..self }
    }

    /// The bytes in an element.
    pub fn size(self) -> usize {
        self.part_size * if self.complex { 2 } else { 1 }
    }

    /// The elements in `bytes`.
    pub fn decode(self, bytes: &[u8]) -> impl Iterator<Item = Complex64> {
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let part = move |bytes: &[u8]| match self.big_endian {
            true => self.number(bytes.iter().fold(0, append)),
            false => self.number(bytes.iter().rfold(0, append)),
        };
        bytes.chunks_exact(self.size()).map(move |element| {
            // A real element leaves no bytes for `im`, and no bits are zero in every type.
            let (re, im) = element.split_at(self.part_size);
            Complex64::new(part(re), part(im))
        })
    }

    /// The real number whose encoding is the low end of `bits`.
    pub fn number(self, bits: u64) -> f64 {
        let unused = 64 - 8 * self.part_size;
        match (self.kind, self.part_size) {
            (b'u', _) => (bits << unused >> unused) as f64,
            (b'i', _) => ((bits << unused) as i64 >> unused) as f64,
            (b'b', _) => bf16::from_bits(bits as u16).into(),
            (_, 2) => f16::from_bits(bits as u16).into(),
            (_, 4) => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }
}

/// A type that arrays can be [written](super::write) in.
pub trait Element: Copy {
    /// NumPy's name for it.
    const DESCRIPTOR: &str;

    /// Its little-endian bytes.
    fn bytes(self) -> impl AsRef<[u8]>;
}

macro_rules! elements {
    ($($type:ty: $descriptor:literal),*) => {$(
        impl Element for $type {
            const DESCRIPTOR: &str = $descriptor;

            fn bytes(self) -> impl AsRef<[u8]> {
                self.to_le_bytes()
            }
        }
    )*};
}

elements!(u8: "|u1", u16: "<u2", u32: "<u4", u64: "<u8", f32: "<f4");
elements!(i8: "|i1", i16: "<i2", i32: "<i4", i64: "<i8", f64: "<f8");

impl Element for Complex64 {
    const DESCRIPTOR: &str = "<c16";

    fn bytes(self) -> impl AsRef<[u8]> {
        (u128::from(self.im.to_bits()) << 64 | u128::from(self.re.to_bits())).to_le_bytes()
    }
}
