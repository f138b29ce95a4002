//! NumPy's numeric types, each widened to `Complex64`.

use half::f16;
use num_complex::Complex64;

/// The element type of a file.
#[derive(Debug)]
pub struct Dtype {
    /// The bytes in a real number, or in each part of a complex one.
    part_size: usize,
    /// The value of a part, from its bits.
    part: fn(u64) -> f64,
    complex: bool,
    big_endian: bool,
}

impl Dtype {
    /// Parses a descriptor such as `<c16`, if it is one of the supported types.
    pub fn parse(descriptor: &str) -> Option<Self> {
        let (order, kind) = descriptor.split_at_checked(1)?;
        let big_endian = match order {
            "<" | "|" => false,
            ">" => true,
            _ => return None,
        };
        let (part_size, part): (_, fn(u64) -> f64) = match kind {
            "u1" => (1, |bits| bits as f64),
            "u2" => (2, |bits| bits as f64),
            "u4" => (4, |bits| bits as f64),
            "u8" => (8, |bits| bits as f64),
            "i1" => (1, |bits| (bits as i8).into()),
            "i2" => (2, |bits| (bits as i16).into()),
            "i4" => (4, |bits| (bits as i32).into()),
            "i8" => (8, |bits| bits as i64 as f64),
            "f2" => (2, |bits| f16::from_bits(bits as u16).into()),
            "f4" | "c8" => (4, |bits| f32::from_bits(bits as u32).into()),
            "f8" | "c16" => (8, f64::from_bits),
            _ => return None,
        };
        let complex = kind.starts_with('c');
        Some(Self { part_size, part, complex, big_endian })
    }

    /// The complex type whose two parts are of this real one.
    pub fn paired(self) -> Self {
        Self { complex: true, ..self }
    }

    /// The bytes in an element.
    pub fn size(&self) -> usize {
        self.part_size * if self.complex { 2 } else { 1 }
    }

    /// The elements in `bytes`.
    pub fn decode(&self, bytes: &[u8]) -> impl Iterator<Item = Complex64> {
        bytes.chunks_exact(self.size()).map(|element| {
            // A real element leaves no bytes for `im`, and no bits are zero in every type.
            let (re, im) = element.split_at(self.part_size);
            Complex64::new(self.decode_part(re), self.decode_part(im))
        })
    }

    fn decode_part(&self, bytes: &[u8]) -> f64 {
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        (self.part)(if self.big_endian {
            bytes.iter().fold(0, append)
        } else {
            bytes.iter().rfold(0, append)
        })
    }
}
