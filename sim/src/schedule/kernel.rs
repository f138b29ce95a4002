//! Kernels: the units of work that back ends run, and that sleep and wake as a whole.

use indexmap::{IndexMap, IndexSet};

use crate::ir::{Binary, Unary, Value};
use crate::schedule::layout::{MemoryLayout, Slot, Variable};

#[derive(Clone)]
pub(crate) struct Kernel {
    /// It runs only if none of these is zero.
    pub guards: Vec<Variable>,
    /// Unless this holds, its readers ignore its results, so it need not run.
    pub needed_if: Option<Condition>,
    pub reads: IndexSet<Variable>,
    pub writes: IndexSet<Variable>,
    pub body: Body,
    /// The values of the IR that its steps compute or load, each with its step.
    pub values: Vec<(Value, usize)>,
    /// The odds that it finds something changed that it reads, or `None` if it does not repay watching for that.
    pub awake: Option<f32>,
    pub sleep: Sleep,
}

/// That a bit has a level.
#[derive(Clone, Copy)]
pub(crate) struct Condition {
    pub bit: Variable,
    /// Which of its lanes.
    pub slot: Slot,
    pub level: bool,
    /// The odds that it holds.
    pub odds: f32,
}

impl Kernel {
    pub fn new(
        guards: Vec<Variable>,
        reads: IndexSet<Variable>,
        writes: IndexSet<Variable>,
        body: Body,
    ) -> Self {
        Self {
            guards,
            needed_if: None,
            reads,
            writes,
            body,
            values: Vec::new(),
            awake: Some(1.0),
            sleep: Sleep::default(),
        }
    }

    /// What decides whether it runs.
    pub fn tested(&self) -> impl Iterator<Item = &Variable> {
        self.guards.iter().chain(self.needed_if.as_ref().map(|condition| &condition.bit))
    }

    /// Its steps, if it has one lane.
    pub fn scalar_steps(&self) -> Option<&[Step]> {
        if let Body::Loop { lanes: 1, steps, .. } = &self.body { Some(steps) } else { None }
    }

    /// The number of its steps or moves.
    pub fn size(&self) -> usize {
        match &self.body {
            Body::Moves(moves) => moves.len(),
            Body::Loop { steps, .. } => steps.len(),
        }
    }
}

/// A kernel's part in [sleep](super::sleep).
#[derive(Clone, Default)]
pub(crate) struct Sleep {
    /// The kernel runs only if this is set, and then clears it. Without one it never sleeps.
    pub flag: Option<Flags>,
    /// For a scalar or a memory that it writes, the flags to set if that changes.
    pub watched: IndexMap<Slot, Vec<Flags>>,
    /// The flags to set whenever it has run, unless an audit finds that it changed nothing.
    pub wakes: Vec<Flags>,
}

/// Some of the flags that share a word.
#[derive(Clone, Copy)]
pub(crate) struct Flags {
    pub word: Slot,
    pub bits: u32,
}

#[derive(Clone)]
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
    /// It only reads memories, with an address for each lane. LLVM uses gathers where the CPU has fast ones.
    Gather,
    /// One by one, each with addresses of its own.
    Scalar,
}

/// Copies `count` neighbouring lanes.
#[derive(Clone, Copy)]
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
    /// The odds that a select's condition is 1, that a write is enabled, or that a store changes its slot.
    pub odds: f32,
}

impl Step {
    /// A step of whose odds nothing is known.
    pub fn new(action: Action, width: u32) -> Self {
        Self { action, width, odds: 0.5 }
    }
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
    pub fn operands(self) -> impl Iterator<Item = usize> + Clone {
        let (operands, count) = match self {
            Self::Constant(_) | Self::Load(_) | Self::Broadcast(_) => ([0; 4], 0),
            Self::Read(_, a) | Self::Unary(_, a) | Self::Store(_, a) => ([a; 4], 1),
            Self::Binary(_, a, b) => ([a, b, 0, 0], 2),
            Self::Select(select, a, b) => ([select, a, b, 0], 3),
            Self::Write(_, Write { enable, address, data, mask }) => {
                ([enable, address, data, mask.unwrap_or(0)], 3 + usize::from(mask.is_some()))
            }
        };
        operands.into_iter().take(count)
    }

    /// The same action on other operands.
    pub fn map(self, mut new: impl FnMut(usize) -> usize) -> Self {
        match self {
            Self::Constant(_) | Self::Load(_) | Self::Broadcast(_) => self,
            Self::Read(memory, a) => Self::Read(memory, new(a)),
            Self::Unary(op, a) => Self::Unary(op, new(a)),
            Self::Binary(op, a, b) => Self::Binary(op, new(a), new(b)),
            Self::Select(select, a, b) => Self::Select(new(select), new(a), new(b)),
            Self::Store(slot, a) => Self::Store(slot, new(a)),
            Self::Write(memory, write) => Self::Write(memory, write.map(new)),
        }
    }

    /// Whether it is a constant or a load, which any kernel can have for itself.
    pub fn is_leaf(self) -> bool {
        matches!(self, Self::Constant(_) | Self::Load(_) | Self::Broadcast(_))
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

/// The bit that step `bit` is a copy or the inverse of, and whether it is the inverse.
pub(crate) fn without_inverters(steps: &[Step], mut bit: usize) -> (usize, bool) {
    let mut is_inverted = false;
    loop {
        (bit, is_inverted) = match steps[bit].action {
            Action::Unary(Unary::Copy, a) if steps[a].width == 1 => (a, is_inverted),
            Action::Binary(Binary::Xor, a, b)
                if steps[a].width == 1 && matches!(steps[b].action, Action::Constant(1)) =>
            {
                (a, !is_inverted)
            }
            _ => return (bit, is_inverted),
        };
    }
}
