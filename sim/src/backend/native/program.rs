//! Scalar code as structured statements, which the assembler and the Rust printer both start from.

use crate::ir::{Binary, Unary};
use crate::schedule::kernel::Flags;
use crate::schedule::layout::{MemoryLayout, Slot};

/// A word that has no bit set from `width` on.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub source: Source,
    pub width: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Constant(u64),
    Slot(Slot),
    /// A variable of the kernel.
    Local(usize),
}

impl Operand {
    pub fn constant(value: u64) -> Self {
        Self { source: Source::Constant(value), width: crate::ir::width_of(value) }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Test {
    pub relation: Relation,
    pub operands: [Operand; 2],
    pub is_inverted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Relation {
    Equal,
    /// Unsigned.
    Less,
    /// They have a set bit in common.
    Overlap,
}

impl Test {
    /// That some of `bits` are set in `word`.
    pub fn any(word: Operand, bits: u64) -> Self {
        Self {
            relation: Relation::Overlap,
            operands: [word, Operand::constant(bits)],
            is_inverted: false,
        }
    }

    pub fn inverted_if(self, inverts: bool) -> Self {
        Self { is_inverted: self.is_inverted != inverts, ..self }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Expression {
    Unary(Unary, Operand),
    /// No comparison, as those are tests.
    Binary(Binary, Operand, Operand),
    /// 1 if it holds.
    Test(Test),
    Select(Test, Operand, Operand),
    /// A word, or zero past the end.
    Read(MemoryLayout, Operand),
}

pub(super) enum Statement {
    /// A local takes the low `width` bits. Only the arms of one `if` assign it more than once.
    Assign {
        local: usize,
        width: u32,
        value: Expression,
    },
    /// Also sets `wakes`, if the slot changes.
    Store {
        slot: Slot,
        value: Operand,
        wakes: Vec<Flags>,
    },
    /// Unless `enable` fails, replaces the bits of `mask` in a word that is not past the end, and sets `wakes`.
    Write {
        memory: MemoryLayout,
        enable: Option<Test>,
        address: Operand,
        data: Operand,
        mask: Option<Operand>,
        wakes: Vec<Flags>,
    },
    /// The first arm runs if the test holds, which it does with these odds.
    If {
        test: Test,
        odds: f32,
        arms: [Vec<Statement>; 2],
    },
    Set(Flags),
    Clear(Flags),
    /// A scalar kernel, which has this many locals.
    Kernel {
        locals: usize,
        body: Vec<Statement>,
    },
    /// Calls the [`Loop`](super::Loop) whose function and table are at the two `addresses`, and stores what it returns.
    Call {
        addresses: Slot,
        audit: Slot,
        result: Slot,
    },
}

impl Statement {
    /// What it reads itself, apart from the statements within it.
    pub fn operands(&self) -> Vec<Operand> {
        match *self {
            Self::Assign { value, .. } => match value {
                Expression::Unary(_, a) | Expression::Read(_, a) => vec![a],
                Expression::Binary(_, a, b) => vec![a, b],
                Expression::Test(test) => test.operands.into(),
                Expression::Select(Test { operands: [a, b], .. }, yes, no) => vec![no, yes, a, b],
            },
            Self::Store { value, .. } => vec![value],
            Self::Write { enable, address, data, mask, .. } => {
                let tested = enable.into_iter().flat_map(|test| test.operands);
                tested.chain([address, data]).chain(mask).collect()
            }
            Self::If { test, .. } => test.operands.into(),
            Self::Set(_) | Self::Clear(_) | Self::Kernel { .. } | Self::Call { .. } => Vec::new(),
        }
    }
}
