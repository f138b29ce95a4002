//! How a value is referred to, and its type.

use std::fmt;

/// An index into [`Module::nodes`](super::Module::nodes).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

impl NodeId {
    /// The node at `index`.
    pub fn new(index: usize) -> Self {
        Self(index as u32)
    }

    /// The plain index.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// `%3`, as the text form calls a node without a name.
impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

/// A width and a signedness. It prints like a Rust integer type: `u8`, `i25`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The number of bits, at least one.
    pub width: usize,
    /// Whether the bits are two's complement.
    pub signed: bool,
}

impl Shape {
    /// One unsigned bit: the shape of a condition.
    pub const BIT: Self = Self::unsigned(1);

    /// `width` unsigned bits.
    pub const fn unsigned(width: usize) -> Self {
        Self { width, signed: false }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.signed { 'i' } else { 'u' }, self.width)
    }
}

/// The number format in which traces and messages show a value. It changes no result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Meaning {
    /// An integer, or just bits.
    #[default]
    Integer,
    /// An IEEE 754 binary number.
    Float {
        /// Bits of exponent.
        exponent: usize,
        /// Bits of stored fraction.
        fraction: usize,
    },
    /// An integer that counts steps of `2^-fraction`.
    Fixed {
        /// Bits after the point.
        fraction: i32,
    },
    /// One of some states, with their names from zero upwards.
    States(Vec<String>),
}
