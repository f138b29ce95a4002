//! The simulator's intermediate representation: the whole design as one dataflow graph.
//!
//! Each value is a word of up to 64 bits in each of some *lanes*, one for each instance of a module.
//! A value with one lane is *uniform*: an operation over many lanes sees it in each. Wider signals
//! are split into 64-bit *limbs*. The graph is acyclic, as every loop passes through state.

mod build;
mod fold;
mod print;
mod rewrite;
mod substitute;
#[cfg(test)]
pub(crate) mod tests;
mod verify;

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexSet;
pub(crate) use rewrite::Before;
use rustc_hash::FxBuildHasher;
pub(crate) use substitute::Substitution;

/// A node of the [`Ir`]. Nodes are in topological order: operands come before their users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Value(pub u32);

impl Value {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// In each of the lanes, a word whose bits from `width` on are zero.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Type {
    pub width: u32,
    pub lanes: usize,
}

/// The low `width` bits of `op`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub op: Op,
    pub width: u32,
    pub lanes: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Constant(u64),
    Register(RegisterId),
    /// A word of a memory, or zero past its end.
    Read(MemoryId, Value),
    /// For each lane, a lane of some other value. Constants that differ by lane are these too.
    Gather(Arc<[(Value, usize)]>),
    Unary(Unary, Value),
    Binary(Binary, Value, Value),
    /// The second if the first is 1, and else the third.
    Select(Value, Value, Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unary {
    Copy,
    /// Counted in a word of 64 bits.
    LeadingZeros,
    CountOnes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binary {
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    /// A shift by 64 or more gives zero, in both directions.
    Shl,
    Shr,
    Eq,
    /// Unsigned.
    Lt,
}

impl Unary {
    #[inline(always)]
    pub fn apply(self, a: u64) -> u64 {
        match self {
            Self::Copy => a,
            Self::LeadingZeros => a.leading_zeros().into(),
            Self::CountOnes => a.count_ones().into(),
        }
    }
}

impl Binary {
    pub fn commutes(self) -> bool {
        matches!(self, Self::And | Self::Or | Self::Xor | Self::Add | Self::Mul | Self::Eq)
    }

    #[inline(always)]
    pub fn apply(self, a: u64, b: u64) -> u64 {
        match self {
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::Shl if b < 64 => a << b,
            Self::Shr if b < 64 => a >> b,
            Self::Shl | Self::Shr => 0,
            Self::Eq => (a == b).into(),
            Self::Lt => (a < b).into(),
        }
    }
}

impl Op {
    /// The same operation on other operands.
    pub fn map(self, new: impl Fn(Value) -> Value) -> Self {
        match self {
            Self::Constant(_) | Self::Register(_) => self,
            Self::Read(id, address) => Self::Read(id, new(address)),
            Self::Gather(all) => {
                Self::Gather(all.iter().map(|&(a, lane)| (new(a), lane)).collect())
            }
            Self::Unary(op, a) => Self::Unary(op, new(a)),
            Self::Binary(op, a, b) => Self::Binary(op, new(a), new(b)),
            Self::Select(condition, yes, no) => Self::Select(new(condition), new(yes), new(no)),
        }
    }

    pub fn operands(&self) -> impl DoubleEndedIterator<Item = Value> + Clone + use<> {
        let mut gathered = Vec::new();
        let (few, count) = match *self {
            Self::Constant(_) | Self::Register(_) => ([Value::ZERO; 3], 0),
            Self::Read(_, a) | Self::Unary(_, a) => ([a; 3], 1),
            Self::Binary(_, a, b) => ([a, b, b], 2),
            Self::Select(select, a, b) => ([select, a, b], 3),
            Self::Gather(ref sources) => {
                gathered.extend(BTreeSet::from_iter(sources.iter().map(|&(value, _)| value)));
                ([Value::ZERO; 3], 0)
            }
        };
        few.into_iter().take(count).chain(gathered)
    }
}

/// A word of state: one limb of a register, or else an *input*, which only the host writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Register {
    pub width: u32,
    pub lanes: usize,
    /// Constant in each lane.
    pub initial: Value,
    /// An input has none.
    pub update: Option<Update>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Update {
    pub when: When,
    pub next: Value,
    pub load: Load,
}

/// An asynchronous reset or load: in each later round in which `enable` is 1, the register takes `value`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Load {
    pub enable: Value,
    pub value: Value,
}

impl Load {
    pub const NONE: Self = Self { enable: Value::ZERO, value: Value::ZERO };
}

/// When state changes: in those of `rounds` in which both bits are 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct When {
    /// Whether its clock has an edge. For a pin it is an input, or 1 in a design with only one edge.
    pub edge: Value,
    pub enable: Value,
    pub rounds: Rounds,
}

impl When {
    pub const ALWAYS: Self = Self { edge: Value::ONE, enable: Value::ONE, rounds: Rounds::First };

    pub fn is_never(self) -> bool {
        self.edge == Value::ZERO || self.enable == Value::ZERO
    }
}

/// The rounds of one instant. In each, all state samples before any commits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Rounds {
    /// The one at the edges of the clock pins.
    First,
    /// Those that follow it or a change of the inputs, until nothing changes any more.
    Later,
    All,
}

/// One limb of a memory.
#[derive(Clone, Debug)]
pub(crate) struct Memory {
    pub width: u32,
    pub lanes: usize,
    pub depth: usize,
    /// The first words at power-up: for each lane, or once if all lanes agree.
    pub contents: Arc<[Vec<u64>]>,
    /// Whether the host writes single lanes, which may then differ whatever the design does.
    pub is_loaded: bool,
    /// Where two write one bit, the later wins.
    pub writes: Vec<WritePort>,
}

/// Replaces the bits of `mask` in a word, unless that is past the end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WritePort {
    pub when: When,
    pub address: Value,
    pub data: Value,
    pub mask: Value,
}

impl Register {
    /// The values that decide what the register holds.
    pub fn inputs(&self) -> impl Iterator<Item = Value> + use<> {
        let inputs =
            |Update { when, next, load }| [when.edge, when.enable, next, load.enable, load.value];
        self.update.into_iter().flat_map(inputs).chain([self.initial])
    }
}

impl WritePort {
    pub fn inputs(&self) -> [Value; 5] {
        [self.when.edge, self.when.enable, self.address, self.data, self.mask]
    }
}

/// A design. It prints as text, and [`verify`](Self::verify) checks its invariants.
pub(crate) struct Ir {
    /// Hash-consed: equal nodes are one, which eliminates common subexpressions as they arise.
    pub nodes: IndexSet<Node, FxBuildHasher>,
    pub registers: Vec<Register>,
    pub memories: Vec<Memory>,
    /// What the host may read, such as the limbs of every signal that has a name. Passes keep their order.
    pub signals: Vec<Value>,
    /// Bits of which one is set after an edge at which a check failed. Each stays a register or a constant.
    pub alarms: Vec<Value>,
    /// Bits of which one is set in a later round that changes a latch or sees a clock change, so
    /// that another round must follow.
    pub changes: Vec<Value>,
    /// Whether the constructors fold constants.
    pub folds: bool,
}

impl std::ops::Index<Value> for Ir {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value.index()]
    }
}

/// Defines the typed index `$id` into the table `$field`, and the method `$add` that gives one out.
macro_rules! entity {
    ($id:ident, $field:ident, $item:ty, $add:ident) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) struct $id(pub usize);

        impl std::ops::Index<$id> for Ir {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0]
            }
        }

        impl std::ops::IndexMut<$id> for Ir {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.0]
            }
        }

        impl Ir {
            pub fn $add(&mut self, item: $item) -> $id {
                self.$field.push(item);
                $id(self.$field.len() - 1)
            }
        }
    };
}
entity!(RegisterId, registers, Register, add_register);
entity!(MemoryId, memories, Memory, add_memory);

macro_rules! has_type {
    ($($item:ty),*) => {$(
        impl $item {
            pub fn ty(&self) -> Type {
                Type { width: self.width, lanes: self.lanes }
            }
        }
    )*};
}
has_type!(Node, Register, Memory);

impl Ir {
    pub fn new() -> Self {
        let (nodes, registers, memories, signals, alarms, changes) = Default::default();
        let mut ir = Self { nodes, registers, memories, signals, alarms, changes, folds: true };
        assert_eq!([ir.constant(0), ir.constant(1)], [Value::ZERO, Value::ONE]);
        ir
    }

    /// Adds `op` as it is, where [`build`](Self::build) would infer its type and simplify it.
    pub fn insert(&mut self, op: Op, width: u32, lanes: usize) -> Value {
        Value(self.nodes.insert_full(Node { op, width, lanes }).0 as u32)
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> + use<> {
        (0..self.nodes.len() as u32).map(Value)
    }

    /// For each value, whether it is in the fan-in of `roots`. From a register, that goes on to what is `behind` it.
    pub fn cone(&self, roots: Vec<Value>, behind: impl Fn(RegisterId) -> Vec<Value>) -> Vec<bool> {
        let sources = |index| {
            let value = Value(index as u32);
            let behind = self.as_register(value).map(&behind).unwrap_or_default();
            self[value].op.operands().chain(behind).map(Value::index)
        };
        reachable(self.nodes.len(), roots.into_iter().map(Value::index).collect(), sources)
    }

    pub fn as_constant(&self, value: Value) -> Option<u64> {
        if let Op::Constant(constant) = self[value].op { Some(constant) } else { None }
    }

    pub fn as_register(&self, value: Value) -> Option<RegisterId> {
        if let Op::Register(id) = self[value].op { Some(id) } else { None }
    }

    /// The lanes of a value that is constant in each.
    pub fn constants(&self, value: Value, lanes: usize) -> Vec<u64> {
        let constant = |value| self.as_constant(value).expect("the value is constant in each lane");
        match &self[value].op {
            Op::Gather(sources) => sources.iter().map(|&(source, _)| constant(source)).collect(),
            _ => vec![constant(value); lanes],
        }
    }
}

/// For each of the `count` vertices of a graph, whether a path leads to it from one of `pending`.
pub(crate) fn reachable<I: Iterator<Item = usize>>(
    count: usize,
    mut pending: Vec<usize>,
    successors: impl Fn(usize) -> I,
) -> Vec<bool> {
    let mut is_reached = vec![false; count];
    while let Some(vertex) = pending.pop() {
        if !std::mem::replace(&mut is_reached[vertex], true) {
            pending.extend(successors(vertex));
        }
    }
    is_reached
}

/// The low `width` bits set.
pub(crate) fn mask(width: u32) -> u64 {
    u64::MAX.checked_shr(64 - width).unwrap_or(0)
}

pub(crate) fn width_of(value: u64) -> u32 {
    64 - value.leading_zeros()
}
