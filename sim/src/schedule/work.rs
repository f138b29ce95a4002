//! Work on IR values, and drafts: the kernels that it is packed into before values have slots.

use crate::ir::{Ir, MemoryId, RegisterId, Value, When};
use crate::schedule::kernel::{Mode, Write};
use crate::schedule::layout::StateId;

#[derive(Clone, Copy)]
pub(crate) enum Change {
    Store(RegisterId, Value),
    Write(MemoryId, Write<Value>),
}

impl Change {
    pub fn target(self) -> StateId {
        match self {
            Self::Store(register, _) => StateId::Register(register),
            Self::Write(memory, _) => StateId::Memory(memory),
        }
    }

    pub fn operands(self) -> Vec<Value> {
        match self {
            Self::Store(_, value) => vec![value],
            Self::Write(_, write) => write.operands(),
        }
    }
}

/// A change of state. None of its operands is a register that the same phase changes, so commits never
/// wait for one another.
#[derive(Clone, Copy)]
pub(crate) struct Commit {
    /// Uniform. The change and what only it needs are skipped unless this holds.
    pub guard: When,
    pub change: Change,
}

impl Commit {
    /// The values that it reads.
    pub fn inputs(&self) -> impl Iterator<Item = Value> + use<> {
        self.change.operands().into_iter().chain([self.guard.edge, self.guard.enable])
    }
}

#[derive(Clone, Copy)]
pub(super) enum Work {
    /// For a register, a shadow copy, which serves those who read it after its change.
    Compute(Value),
    Change(Change),
}

impl Work {
    pub fn operands(self, ir: &Ir) -> Vec<Value> {
        match self {
            Self::Compute(value) => ir[value].op.operands().collect(),
            Self::Change(change) => change.operands(),
        }
    }
}

/// What the work in one kernel has in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct DraftKind {
    pub guard: When,
    /// The lanes and the mode of a loop, or `None` for moves.
    pub shape: Option<(usize, Mode)>,
}

pub(super) struct Draft {
    pub kind: DraftKind,
    pub work: Vec<Work>,
    /// How many of its values still have users to be placed.
    pub live: usize,
    /// Whether it takes no more work.
    pub is_full: bool,
}

impl Draft {
    pub fn new(kind: DraftKind, work: Vec<Work>) -> Self {
        Self { kind, work, live: 0, is_full: false }
    }
}
