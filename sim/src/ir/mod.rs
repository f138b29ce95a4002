//! The whole design as operations on words of up to 64 bits, each over some lanes.
//!
//! A value with one lane is *uniform*: operations over many lanes see it in each.

pub(crate) mod fold;

use std::sync::Arc;

use indexmap::IndexSet;

/// A node of the [`Graph`]. Operands are always smaller than the node that uses them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Value(pub u32);

impl Value {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CellId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ArrayId(pub usize);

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
    Cell(CellId),
    /// A word of an array, or zero past its end.
    Read(ArrayId, Value),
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
    /// Of all 64 bits.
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
    /// Zero from 64 on.
    Shl,
    /// Zero from 64 on.
    Shr,
    Eq,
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
    pub fn operands(&self) -> Vec<Value> {
        match *self {
            Self::Constant(_) | Self::Cell(_) => Vec::new(),
            Self::Read(_, a) | Self::Unary(_, a) => vec![a],
            Self::Binary(_, a, b) => vec![a, b],
            Self::Select(select, a, b) => vec![select, a, b],
            Self::Gather(ref sources) => {
                let mut values: Vec<Value> = sources.iter().map(|&(value, _)| value).collect();
                values.sort();
                values.dedup();
                values
            }
        }
    }
}

/// A word of state: one limb of a register, or something that the host writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Cell {
    pub width: u32,
    pub lanes: usize,
    /// Constant in each lane.
    pub initial: Value,
    pub update: Option<Update>,
    /// The group that declares it, unless it is a port of the top, an edge's flag or a ring's pointer.
    pub group: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Update {
    pub when: When,
    pub next: Value,
    /// While this is 1, the cell takes its initial value without an edge.
    pub clear: Value,
}

/// When state changes: at a tick in which both bits are 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct When {
    /// Uniform.
    pub edge: Value,
    pub enable: Value,
}

impl When {
    pub const ALWAYS: Self = Self { edge: Value::ONE, enable: Value::ONE };

    pub fn map(self, map: impl Fn(Value) -> Value) -> Self {
        Self { edge: map(self.edge), enable: map(self.enable) }
    }
}

/// One limb of a memory.
#[derive(Clone, Debug)]
pub(crate) struct Array {
    pub width: u32,
    pub lanes: usize,
    pub depth: usize,
    /// The first words at power-up: for each lane, or once if all lanes agree.
    pub contents: Arc<[Vec<u64>]>,
    /// Whether the host loads single lanes, which so may differ whatever the design does.
    pub is_loaded: bool,
    /// The group that declares it.
    pub group: Option<usize>,
    /// In the order in which they land.
    pub writes: Vec<Write>,
}

/// Replaces the bits of `mask` in a word, unless that is past the end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Write {
    pub when: When,
    pub address: Value,
    pub data: Value,
    pub mask: Value,
}

impl Cell {
    /// The values that decide what the cell holds.
    pub fn inputs(&self) -> impl Iterator<Item = Value> + use<> {
        let update =
            self.update.into_iter().flat_map(|u| [u.when.edge, u.when.enable, u.next, u.clear]);
        update.chain([self.initial])
    }
}

impl Write {
    pub fn inputs(&self) -> [Value; 5] {
        [self.when.edge, self.when.enable, self.address, self.data, self.mask]
    }
}

pub(crate) struct Graph {
    /// Equal nodes are one.
    pub nodes: IndexSet<Node>,
    pub cells: Vec<Cell>,
    pub arrays: Vec<Array>,
    /// What the host may read, such as the limbs of every signal that has a name. Passes keep their order.
    pub signals: Vec<Value>,
}

impl std::ops::Index<Value> for Graph {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value.index()]
    }
}

impl Graph {
    pub fn new() -> Self {
        let mut graph = Self {
            nodes: IndexSet::new(),
            cells: Vec::new(),
            arrays: Vec::new(),
            signals: Vec::new(),
        };
        assert_eq!([graph.constant(0), graph.constant(1)], [Value::ZERO, Value::ONE]);
        graph
    }

    /// Adds `op` as it is. The constructors in `fold` simplify first.
    pub fn insert(&mut self, op: Op, width: u32, lanes: usize) -> Value {
        Value(self.nodes.insert_full(Node { op, width, lanes }).0 as u32)
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> + use<> {
        (0..self.nodes.len() as u32).map(Value)
    }

    /// For each value, whether it is one of `roots` or they follow it within a cycle.
    pub fn cone(&self, roots: impl Iterator<Item = Value>) -> Vec<bool> {
        let mut is_inside = vec![false; self.nodes.len()];
        roots.for_each(|root| is_inside[root.index()] = true);
        for value in self.values().rev() {
            if is_inside[value.index()] {
                self[value]
                    .op
                    .operands()
                    .iter()
                    .for_each(|operand| is_inside[operand.index()] = true);
            }
        }
        is_inside
    }

    pub fn constant(&mut self, value: u64) -> Value {
        self.insert(Op::Constant(value), width_of(value), 1)
    }

    pub fn as_constant(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    /// The lanes of a value that is constant in each.
    pub fn constants(&self, value: Value, lanes: usize) -> Vec<u64> {
        let constant = |value| self.as_constant(value).expect("the value is constant in each lane");
        match &self[value].op {
            Op::Gather(sources) => sources.iter().map(|&(source, _)| constant(source)).collect(),
            _ => vec![constant(value); lanes],
        }
    }

    pub fn add_cell(&mut self, cell: Cell) -> CellId {
        self.cells.push(cell);
        CellId(self.cells.len() - 1)
    }

    /// What a cell holds.
    pub fn load(&mut self, id: CellId) -> Value {
        let cell = self.cells[id.0];
        self.insert(Op::Cell(id), cell.width, cell.lanes)
    }
}

/// The low `width` bits set.
pub(crate) fn mask(width: u32) -> u64 {
    u64::MAX.checked_shr(64 - width).unwrap_or(0)
}

pub(crate) fn width_of(value: u64) -> u32 {
    64 - value.leading_zeros()
}
