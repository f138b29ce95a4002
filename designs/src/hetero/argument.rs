//! What a kernel is given.

use std::fmt;

/// One of OpenCL C's scalar types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    ($($scalar:ident $name:literal $type:ty,)*) => {
        impl Scalar {
            /// The type of this name in OpenCL C.
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$scalar),)*
                    _ => None,
                }
            }

            /// Its size.
            pub fn bytes(self) -> usize {
                match self {
                    $(Self::$scalar => size_of::<$type>(),)*
                }
            }
        }

        impl fmt::Display for Scalar {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self {
                    $(Self::$scalar => $name,)*
                })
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

scalars! {
    Char "char" i8,
    Uchar "uchar" u8,
    Short "short" i16,
    Ushort "ushort" u16,
    Int "int" i32,
    Uint "uint" u32,
    Long "long" i64,
    Ulong "ulong" u64,
    Float "float" f32,
}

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
