//! Nodes: the values of a module, and the operations that compute them.

use super::bits::Bits;
use super::register::{Latch, Register};
use super::value::{Meaning, NodeId, Shape};
use super::waveform::PllClock;

/// One value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    /// Where it comes from.
    pub op: Op,
    /// Its width and signedness.
    pub shape: Shape,
    /// The author's name. Inputs, registers, latches, memory read ports and children's outputs have one.
    pub name: Option<String>,
    /// How traces and messages show it.
    pub meaning: Meaning,
    /// Synthesis attributes, as names with values.
    pub attributes: Vec<(String, String)>,
}

impl Node {
    /// Whether it is a register of a synchronizer, which the attribute `ASYNC_REG` marks.
    pub fn is_synchronizer(&self) -> bool {
        self.attributes.iter().any(|(name, _)| name.eq_ignore_ascii_case("ASYNC_REG"))
    }
}

/// Where a value comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A constant.
    Constant(Bits),
    /// The module's input of this index.
    Input(usize),
    /// The level of the module's clock input of this index.
    Clock(usize),
    /// The level of a clock that a PLL makes.
    Pll(Box<PllClock>),
    /// An output of a child.
    InstanceOutput {
        /// The index into the module's instances.
        instance: usize,
        /// The index into the child's outputs.
        port: usize,
    },
    /// A register's present value.
    Register(Box<Register>),
    /// A latch's present value.
    Latch(Box<Latch>),
    /// The word that a clocked port read last; zero before its first read.
    PortData {
        /// The index into the module's memories.
        memory: usize,
        /// The index into the memory's ports.
        port: usize,
    },
    /// An asynchronous read; zero past the memory's end.
    Read {
        /// The index into the module's memories.
        memory: usize,
        /// The word's address.
        address: NodeId,
    },
    /// The same bits under another name or signedness.
    Alias(NodeId),
    /// The same bits, allowed into another clock domain for the given reason.
    Crossing(NodeId, String),
    /// An operation on one value.
    Unary(Unary, NodeId),
    /// An operation on two values.
    Binary(Binary, NodeId, NodeId),
    /// The second node if the first is 1, and else the third.
    Mux(NodeId, NodeId, NodeId),
    /// As many bits as the shape has, from this bit upwards.
    Slice(NodeId, usize),
    /// The parts side by side, most significant first.
    Concat(Vec<NodeId>),
}

/// Operations on one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Every bit inverted.
    Not,
    /// The two's complement.
    Negate,
    /// Widened with zeros or, if signed, with the sign.
    Extend,
    /// Whether any bit is set.
    Any,
    /// Whether every bit is set.
    All,
    /// Whether an odd number of bits is set.
    Parity,
    /// The number of zeros above the highest one.
    LeadingZeros,
}

/// Operations on two values, of one shape unless said otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// Wrapping sum.
    Add,
    /// Wrapping difference.
    Sub,
    /// The product's low bits. The operands share their signedness, and are no wider than the result.
    Mul,
    /// Shift towards the high bits by an unsigned amount of any width.
    Shl,
    /// Shift towards the low bits by an unsigned amount of any width; arithmetic if signed.
    Shr,
    /// Equal.
    Eq,
    /// Unequal.
    Ne,
    /// Less.
    Lt,
    /// Less or equal.
    Le,
    /// Greater.
    Gt,
    /// Greater or equal.
    Ge,
}

impl Binary {
    /// The operator as Rust writes it.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::And => "&",
            Self::Or => "|",
            Self::Xor => "^",
            Self::Add => "+",
            Self::Sub => "-",
            Self::Mul => "*",
            Self::Shl => "<<",
            Self::Shr => ">>",
            Self::Eq => "==",
            Self::Ne => "!=",
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Gt => ">",
            Self::Ge => ">=",
        }
    }
}
