//! What a kernel is given.

use std::fmt;

use serde::Deserialize;

/// One of OpenCL C's scalar types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "each is named after its type")]
pub enum Scalar {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Float,
}

/// Its name in OpenCL C.
impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// A Rust number that a kernel can take, alone or in a buffer.
pub trait Number: Copy {
    /// Its type in OpenCL C.
    const SCALAR: Scalar;

    /// The bytes of `values`, as the cores hold them.
    fn to_bytes(values: &[Self]) -> Vec<u8>;

    /// The whole values in `bytes`.
    fn from_bytes(bytes: &[u8]) -> Vec<Self>;
}

macro_rules! scalars {
    ($($scalar:ident $type:ty),*) => {
        impl Scalar {
            /// Its size.
            pub fn bytes(self) -> usize {
                match self {
                    $(Self::$scalar => size_of::<$type>(),)*
                }
            }
        }

        $(impl Number for $type {
            const SCALAR: Scalar = Scalar::$scalar;

            fn to_bytes(values: &[Self]) -> Vec<u8> {
                values.iter().flat_map(|value| value.to_le_bytes()).collect()
            }

            fn from_bytes(bytes: &[u8]) -> Vec<Self> {
                bytes.as_chunks().0.iter().map(|&bytes| Self::from_le_bytes(bytes)).collect()
            }
        })*
    };
}

scalars!(Char i8, Uchar u8, Short i16, Ushort u16, Int i32, Uint u32, Long i64, Ulong u64, Float f32);

/// What kernels do with a buffer, which decides which way it is moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It goes to the device, and a store to it traps.
    ReadOnly,
    /// It comes back from the device. Each run finds zeros in it.
    WriteOnly,
    /// It goes both ways.
    ReadWrite,
}

/// Bytes in the host's memory, made by [`Runtime::buffer`](super::Runtime::buffer).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Buffer {
    pub(super) address: u32,
    pub(super) bytes: u32,
    pub(super) access: Access,
}

/// The value for a parameter. Buffers and numbers become one with `into`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// For a pointer to `global` or `constant` memory.
    Buffer(Buffer),
    /// For a pointer to `local` memory: the bytes that each work-group gets.
    Local(usize),
    /// A number's type, and its bits.
    Scalar(Scalar, u64),
}

impl From<Buffer> for Argument {
    fn from(buffer: Buffer) -> Self {
        Self::Buffer(buffer)
    }
}

impl<T: Number> From<T> for Argument {
    fn from(value: T) -> Self {
        let bytes = T::to_bytes(&[value]).into_iter().rev();
        Self::Scalar(T::SCALAR, bytes.fold(0, |bits, byte| bits << 8 | u64::from(byte)))
    }
}
