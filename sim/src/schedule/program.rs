//! What the engines run: a sequence of loops over the state.

use crate::ir::{Binary, Unary};
use crate::schedule::layout::{Slot, Table};
use crate::schedule::wake::{Audit, Sleep};

#[derive(Debug, Default)]
pub(crate) struct Program {
    pub kernels: Vec<Kernel>,
    pub audit: Option<Audit>,
}

#[derive(Debug)]
pub(crate) struct Kernel {
    /// It runs only if none of these is zero.
    pub guards: Vec<Slot>,
    pub body: Body,
    /// Only the compiled engine heeds this.
    pub sleep: Sleep,
}

impl Kernel {
    /// Its steps or moves.
    pub fn size(&self) -> usize {
        match &self.body {
            Body::Moves(moves) => moves.len(),
            Body::Loop { steps, .. } => steps.len(),
        }
    }
}

#[derive(Debug)]
pub(crate) enum Body {
    /// The wiring between groups.
    Moves(Vec<Move>),
    /// Straight-line code for each lane. No lane reads what another writes.
    Loop { lanes: usize, access: Access, steps: Vec<Step> },
}

/// How a loop touches memories.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Access {
    /// All lanes at one address, and no memory is both read and written, or written twice. Such a
    /// loop becomes vector code.
    Rows,
    /// Each lane at its own address.
    Words,
}

/// Copies `count` neighbouring lanes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub from: Slot,
    pub to: Slot,
    pub count: usize,
}

/// The low `width` bits of `action`. Operands are the indices of earlier steps.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub action: Action,
    pub width: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Action {
    Constant(u64),
    /// Each lane's own word.
    Load(Slot),
    /// One word for all lanes.
    Broadcast(Slot),
    Read(Table, usize),
    Unary(Unary, usize),
    Binary(Binary, usize, usize),
    Select(usize, usize, usize),
    Store(Slot, usize),
    Write {
        table: Table,
        enable: usize,
        address: usize,
        data: usize,
        mask: Option<usize>,
    },
}

impl Action {
    pub fn operands(self) -> Vec<usize> {
        match self {
            Self::Constant(_) | Self::Load(_) | Self::Broadcast(_) => Vec::new(),
            Self::Read(_, a) | Self::Unary(_, a) | Self::Store(_, a) => vec![a],
            Self::Binary(_, a, b) => vec![a, b],
            Self::Select(select, a, b) => vec![select, a, b],
            Self::Write { enable, address, data, mask, .. } => {
                [enable, address, data].into_iter().chain(mask).collect()
            }
        }
    }

    /// The start of the value or the table that it reads or changes.
    pub fn state(self) -> Option<Slot> {
        match self {
            Self::Load(slot) | Self::Broadcast(slot) | Self::Store(slot, _) => Some(slot),
            Self::Read(table, _) | Self::Write { table, .. } => Some(table.first),
            _ => None,
        }
    }
}
