//! Kernels: the units of work that back ends run, and that sleep and wake as a whole.

use std::ops::Range;

use indexmap::{IndexMap, IndexSet};

use crate::ir::{Binary, Unary};
use crate::schedule::layout::{MemoryLayout, Slot, Variable};

pub(crate) struct Kernel {
    /// It runs only if none of these is zero.
    pub guards: Vec<Variable>,
    pub reads: IndexSet<Variable>,
    pub writes: IndexSet<Variable>,
    pub body: Body,
    pub sleep: Sleep,
}

impl Kernel {
    /// The number of its steps or moves.
    pub fn size(&self) -> usize {
        match &self.body {
            Body::Moves(moves) => moves.len(),
            Body::Loop { steps, .. } => steps.len(),
        }
    }
}

/// A kernel's part in [sleep](super::sleep). A back end may ignore that of all kernels.
#[derive(Default)]
pub(crate) struct Sleep {
    /// The kernel runs only if this is set, and then clears it. Without one it never sleeps.
    pub flag: Option<Slot>,
    /// For a scalar or a memory that it writes, the flags to set if that changes.
    pub watched: IndexMap<Slot, Vec<Slot>>,
    /// The flags to set whenever it has run.
    pub wakes: Vec<Slot>,
    /// The bytes that an audit compares. If none has changed, it leaves `wakes` alone.
    pub audited: Vec<Range<usize>>,
}

pub(crate) enum Body {
    /// The wiring between lane groups.
    Moves(Vec<Move>),
    /// Straight-line code for each lane. No lane reads what another writes.
    Loop { lanes: usize, mode: Mode, steps: Vec<Step> },
}

/// How a loop goes through its lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mode {
    /// In vectors. All lanes share each address, and a memory that is written is accessed only once.
    Vector,
    /// One by one, each with addresses of its own.
    Scalar,
}

/// Copies `count` neighbouring lanes.
pub(crate) struct Move {
    pub from: Slot,
    pub to: Slot,
    pub count: usize,
}

impl Move {
    /// The source and the target of each lane.
    pub fn lanes(&self) -> impl Iterator<Item = (Slot, Slot)> {
        (0..self.count).map(|lane| (self.from.lane(lane), self.to.lane(lane)))
    }
}

/// The low `width` bits of `action`. Operands are the indices of earlier steps.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub action: Action,
    pub width: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum Action {
    Constant(u64),
    /// Each lane's own word.
    Load(Slot),
    /// One word for all lanes.
    Broadcast(Slot),
    Read(MemoryLayout, usize),
    Unary(Unary, usize),
    Binary(Binary, usize, usize),
    Select(usize, usize, usize),
    Store(Slot, usize),
    Write(MemoryLayout, Write<usize>),
}

/// The operands of a write to a memory.
#[derive(Clone, Copy)]
pub(crate) struct Write<T> {
    pub enable: T,
    pub address: T,
    pub data: T,
    /// Absent if the whole word is written.
    pub mask: Option<T>,
}

impl<T> Write<T> {
    pub fn operands(self) -> Vec<T> {
        [self.enable, self.address, self.data].into_iter().chain(self.mask).collect()
    }

    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Write<U> {
        let [enable, address, data] = [self.enable, self.address, self.data].map(&mut change);
        Write { enable, address, data, mask: self.mask.map(change) }
    }
}

impl Action {
    pub fn operands(self) -> Vec<usize> {
        match self {
            Self::Constant(_) | Self::Load(_) | Self::Broadcast(_) => Vec::new(),
            Self::Read(_, a) | Self::Unary(_, a) | Self::Store(_, a) => vec![a],
            Self::Binary(_, a, b) => vec![a, b],
            Self::Select(select, a, b) => vec![select, a, b],
            Self::Write(_, write) => write.operands(),
        }
    }

    /// The first word that it accesses, and whether it writes there.
    pub fn access(self) -> Option<(Slot, bool)> {
        match self {
            Self::Load(slot) | Self::Broadcast(slot) => Some((slot, false)),
            Self::Read(memory, _) => Some((memory.first, false)),
            Self::Store(slot, _) => Some((slot, true)),
            Self::Write(memory, _) => Some((memory.first, true)),
            Self::Constant(_) | Self::Unary(..) | Self::Binary(..) | Self::Select(..) => None,
        }
    }
}
