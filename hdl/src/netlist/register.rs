//! Registers with their clock edges, resets and loads, and latches.

use super::bits::Bits;
use super::value::NodeId;

/// One edge of a clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Edge {
    /// The index into [`Module::clocks`](super::Module::clocks) or, past the end of those, into
    /// [`Module::generated_clocks`](super::Module::generated_clocks).
    pub clock: usize,
    /// Whether it is the falling one.
    pub falling: bool,
}

/// When a reset acts, and at which level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reset {
    /// At a clock edge, while 1.
    SyncHigh,
    /// At a clock edge, while 0.
    SyncLow,
    /// At once, while 1.
    AsyncHigh,
    /// At once, while 0.
    AsyncLow,
}

impl Reset {
    /// Whether it acts without a clock edge.
    pub fn is_async(self) -> bool {
        matches!(self, Self::AsyncHigh | Self::AsyncLow)
    }

    /// Whether it acts while 0.
    pub fn is_active_low(self) -> bool {
        matches!(self, Self::SyncLow | Self::AsyncLow)
    }
}

/// A register. At its edge it takes `initial` if reset, and else follows `next` if enabled.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    /// When it samples.
    pub edge: Edge,
    /// What it samples: the last assignment that applies. If none does, it holds.
    pub next: Vec<Statement>,
    /// Its clock enable.
    pub enable: Option<NodeId>,
    /// Its reset.
    pub reset: Option<(NodeId, Reset)>,
    /// Its value at power-up and after a reset.
    pub initial: Bits,
    /// Its asynchronous loads. The first that is active goes before the others and before `next`.
    /// Only an asynchronous reset goes before them all.
    pub loads: Vec<Load>,
}

/// An asynchronous load of a register, as `always @(posedge clk or posedge signal)` has it: the
/// register acts when `signal` rises, and at each of its other events while `signal` is 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Load {
    /// The bit that makes it active.
    pub signal: NodeId,
    /// What the register takes.
    pub value: NodeId,
}

/// A latch, which follows `data` while `enable` is 1. Like a register, it changes only after all
/// that acts on the same event has sampled.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Latch {
    /// While this is 1 it is open.
    pub enable: NodeId,
    /// What it follows.
    pub data: NodeId,
    /// Its value until it first opens.
    pub initial: Bits,
    /// Whether imported Verilog assigns it with `=`. Then a change passes through it within a round,
    /// as through logic, unless its inputs follow a clock pin.
    pub is_blocking: bool,
}

/// An assignment to a register, or a branch around some, as in an `always` block.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Statement {
    /// Takes this value.
    Assign(NodeId),
    /// Follows the first list if the condition is 1, and else the second.
    If(NodeId, Vec<Statement>, Vec<Statement>),
}

impl Statement {
    /// Evaluates `statements` symbolically, starting from the value `before`. `assigned` gives the
    /// value of a node, and `choose` joins the two branches of a condition, as a multiplexer does.
    pub fn fold<T: Clone>(
        statements: &[Self],
        before: T,
        assigned: &impl Fn(NodeId) -> T,
        choose: &mut impl FnMut(NodeId, T, T) -> T,
    ) -> T {
        statements.iter().fold(before, |before, statement| match statement {
            Self::Assign(value) => assigned(*value),
            Self::If(condition, yes, no) => {
                let yes = Self::fold(yes, before.clone(), assigned, choose);
                let no = Self::fold(no, before, assigned, choose);
                choose(*condition, yes, no)
            }
        })
    }
}
