//! The netlist: what the builder makes, the simulator runs and the Verilog writer prints.
//!
//! Values have two states. Operands have exactly the shapes that their operation states, so no
//! reader of a netlist extends or truncates anything on its own.

use std::fmt;
use std::panic::Location;

use crate::Bits;
use crate::constraint::Constraint;

/// A checked design: module definitions, of which one is the top.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Netlist {
    pub(crate) modules: Vec<Module>,
    pub(crate) warnings: Vec<String>,
    pub(crate) constraints: Vec<Constraint>,
}

impl Netlist {
    /// Every definition, each before the modules that instantiate it. The top is last.
    pub fn modules(&self) -> &[Module] {
        &self.modules
    }

    /// The module whose ports are the design's pins.
    pub fn top(&self) -> &Module {
        &self.modules[self.modules.len() - 1]
    }

    /// What is legal but most likely wrong, one line each: state that can never change, a block
    /// without its reset, logic that can glitch into a synchronizer or an asynchronous reset, such a
    /// reset from another clock, and the clock crossings inside imported parts.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// One definition. Its clocks, ports, named nodes, memories and instances have distinct names,
/// except that a port shares the name of its own node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Module {
    /// Distinct among the netlist's modules.
    pub name: String,
    /// The clock inputs. Clocks are not values: only [`Edge`]s and instances refer to them.
    pub clocks: Vec<String>,
    /// The inputs other than clocks.
    pub inputs: Vec<Port>,
    /// The outputs.
    pub outputs: Vec<Port>,
    /// Every value, each after its [`Op::operands`].
    pub nodes: Vec<Node>,
    /// The memories.
    pub memories: Vec<Memory>,
    /// The children.
    pub instances: Vec<Instance>,
    /// The assertions and cover points.
    pub checks: Vec<Check>,
    /// The bidirectional pins, which only the top has.
    pub tristates: Vec<Tristate>,
    /// The pins that pass a clock on, which only the top has. Each rises at its edge. They are in
    /// the Verilog, and no ports of a simulation.
    pub clock_outputs: Vec<(String, Edge)>,
    /// What the export instantiates in place of the body, which is then only a model.
    pub primitive: Option<Primitive>,
}

/// A module from outside the design, whose ports are those of the [`Module`] that models it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Primitive {
    /// Its name in Verilog.
    pub name: String,
    /// Its parameters, each with a Verilog literal.
    pub parameters: Vec<(String, String)>,
    /// For each of the module's clocks, whether the primitive gets its inverse.
    pub inverts: Vec<bool>,
}

impl std::ops::Index<NodeId> for Module {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

/// A place in [`Module::nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

impl NodeId {
    /// The node at `index`.
    pub fn new(index: usize) -> Self {
        Self(index as u32)
    }

    /// The index into [`Module::nodes`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An input or an output.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Port {
    /// The author's name.
    pub name: String,
    /// The value.
    pub node: NodeId,
    /// For a pipelined port, its stage counted from the module's first.
    pub stage: Option<usize>,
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
    /// One unsigned bit.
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

/// One value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    /// Where it comes from.
    pub op: Op,
    /// Its width and signedness.
    pub shape: Shape,
    /// The author's name. Inputs, registers and memory read ports always have one.
    pub name: Option<String>,
    /// How traces and messages show it.
    pub meaning: Meaning,
    /// Synthesis attributes, as names with values.
    pub attributes: Vec<(String, String)>,
}

/// What a value's bits stand for. It changes no result.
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

/// Where a value comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A constant.
    Constant(Bits),
    /// The module's input of this index.
    Input(usize),
    /// An output of a child.
    InstanceOutput {
        /// The index into [`Module::instances`].
        instance: usize,
        /// The index into the child's outputs.
        port: usize,
    },
    /// A register's present value.
    Register(Box<Register>),
    /// The word that a clocked port read last; zero before its first read.
    PortData {
        /// The index into [`Module::memories`].
        memory: usize,
        /// The index into the memory's ports.
        port: usize,
    },
    /// An asynchronous read; zero past the memory's end.
    Read {
        /// The index into [`Module::memories`].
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

impl Op {
    /// The nodes that this one follows within a cycle. Paths through a child are not among them.
    pub fn operands(&self) -> Vec<NodeId> {
        match *self {
            Self::Read { address: a, .. }
            | Self::Alias(a)
            | Self::Crossing(a, _)
            | Self::Unary(_, a)
            | Self::Slice(a, _) => vec![a],
            Self::Binary(_, a, b) => vec![a, b],
            Self::Mux(select, a, b) => vec![select, a, b],
            Self::Concat(ref parts) => parts.clone(),
            Self::Constant(_)
            | Self::Input(_)
            | Self::InstanceOutput { .. }
            | Self::Register(_)
            | Self::PortData { .. } => Vec::new(),
        }
    }

    /// Every node that this one names: its operands, or what a register samples.
    pub(crate) fn references_mut(&mut self) -> Vec<&mut NodeId> {
        match self {
            Self::Read { address: a, .. }
            | Self::Alias(a)
            | Self::Crossing(a, _)
            | Self::Unary(_, a)
            | Self::Slice(a, _) => vec![a],
            Self::Binary(_, a, b) => vec![a, b],
            Self::Mux(select, a, b) => vec![select, a, b],
            Self::Concat(parts) => parts.iter_mut().collect(),
            Self::Register(register) => {
                let Register { next, enable, reset, .. } = &mut **register;
                let reset = reset.as_mut().map(|(signal, _)| signal);
                let mut nodes: Vec<_> = enable.iter_mut().chain(reset).collect();
                let mut pending: Vec<&mut Statement> = next.iter_mut().collect();
                while let Some(statement) = pending.pop() {
                    match statement {
                        Statement::Assign(value) => nodes.push(value),
                        Statement::If(condition, yes, no) => {
                            nodes.push(condition);
                            pending.extend(yes.iter_mut().chain(no));
                        }
                    }
                }
                nodes
            }
            Self::Constant(_)
            | Self::Input(_)
            | Self::InstanceOutput { .. }
            | Self::PortData { .. } => Vec::new(),
        }
    }

    /// Every node that it reads, at once or at a clock edge.
    pub fn references(&self) -> Vec<NodeId> {
        match self {
            Self::Register(_) => self.clone().references_mut().into_iter().map(|id| *id).collect(),
            op => op.operands(),
        }
    }
}

/// One edge of a clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    /// The index into [`Module::clocks`].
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
}

/// A step towards a register's next value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Statement {
    /// Takes this value.
    Assign(NodeId),
    /// Follows the first list if the condition is 1, and else the second.
    If(NodeId, Vec<Statement>, Vec<Statement>),
}

impl Statement {
    /// The value after `statements`, from `before`: `assigned` gives that of a node, and `choose`
    /// makes a choice between two.
    pub fn fold<T: Clone, C>(
        statements: &[Self],
        before: T,
        context: &mut C,
        assigned: fn(&mut C, NodeId) -> T,
        choose: &impl Fn(&mut C, NodeId, T, T) -> T,
    ) -> T {
        statements.iter().fold(before, |before, statement| match statement {
            Self::Assign(value) => assigned(context, *value),
            Self::If(condition, yes, no) => {
                let yes = Self::fold(yes, before.clone(), context, assigned, choose);
                let no = Self::fold(no, before, context, assigned, choose);
                choose(context, *condition, yes, no)
            }
        })
    }
}

/// An array of words.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    /// The author's name.
    pub name: String,
    /// Bits in a word.
    pub width: usize,
    /// The number of words.
    pub depth: usize,
    /// The first words at power-up. The others are zero.
    pub contents: Vec<Bits>,
    /// The clocked ports. All read before any writes, and of two that write one bit the earlier wins.
    pub ports: Vec<MemoryPort>,
    /// Synthesis attributes, as names with values.
    pub attributes: Vec<(String, String)>,
}

/// A clocked port of a [`Memory`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MemoryPort {
    /// When it acts.
    pub edge: Edge,
    /// The word's address. Past the end a read gives zero and a write does nothing.
    pub address: NodeId,
    /// Without it the port neither reads nor writes.
    pub enable: Option<NodeId>,
    /// What it writes.
    pub write: Option<Write>,
    /// Its [`Op::PortData`] node, and what that shows while this same port writes.
    pub read: Option<(NodeId, ReadDuringWrite)>,
}

impl MemoryPort {
    /// The nodes that the port samples.
    pub fn inputs(&self) -> impl Iterator<Item = NodeId> {
        let write = self.write.into_iter().flat_map(|write| [write.data, write.mask]);
        std::iter::once(self.address).chain(self.enable).chain(write)
    }
}

/// The writing half of a [`MemoryPort`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Write {
    /// The word to write.
    pub data: NodeId,
    /// One enable for each of the word's equal parts.
    pub mask: NodeId,
}

/// What a port reads in a cycle in which it writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ReadDuringWrite {
    /// The word from before the write.
    #[default]
    ReadFirst,
    /// The word as the write leaves it.
    WriteFirst,
    /// Nothing: the output keeps its value.
    NoChange,
}

/// A use of one module inside another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instance {
    /// The author's name.
    pub name: String,
    /// The index into [`Netlist::modules`].
    pub module: usize,
    /// For each clock of the child, an index into the parent's [`Module::clocks`].
    pub clocks: Vec<usize>,
    /// For each input of the child, the parent's node.
    pub inputs: Vec<NodeId>,
    /// For each output of the child, the parent's [`Op::InstanceOutput`] node.
    pub outputs: Vec<NodeId>,
}

/// A condition that the simulator tests at clock edges.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Check {
    /// What its outcome means.
    pub kind: CheckKind,
    /// The author's words.
    pub message: String,
    /// The line that made it.
    pub location: &'static Location<'static>,
    /// It is tested when all of these coincide.
    pub edges: Vec<Edge>,
    /// It is tested only while this is 1.
    pub enable: Option<NodeId>,
    /// What should hold.
    pub condition: NodeId,
    /// The values that a failure shows, with their labels.
    pub shown: Vec<(String, NodeId)>,
}

impl Check {
    /// The nodes that the check samples.
    pub(crate) fn inputs_mut(&mut self) -> impl Iterator<Item = &mut NodeId> {
        let shown = self.shown.iter_mut().map(|(_, node)| node);
        self.enable.iter_mut().chain([&mut self.condition]).chain(shown)
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = NodeId> {
        let shown = self.shown.iter().map(|&(_, node)| node);
        self.enable.into_iter().chain([self.condition]).chain(shown)
    }
}

/// What a [`Check`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CheckKind {
    /// The design is at fault unless it holds.
    Assert,
    /// What drives the design is at fault unless it holds. A proof takes it as given.
    Assume,
    /// The cycles in which it holds are counted.
    Cover,
    /// It holds unless two ports of a memory collide. It is not exported.
    Collision,
}

/// A bidirectional pin. The simulator sees three ports, and the Verilog one `inout`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tristate {
    /// The index of the input that has what the outside drives.
    pub input: usize,
    /// The index of the output that has what the design drives.
    pub output: usize,
    /// The index of the output that is 1 while the design drives.
    pub enable: usize,
    /// The level of the pin: a multiplexer among those three.
    pub level: NodeId,
}
