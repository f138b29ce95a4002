//! The edges of a module's graph: what each part reads, and what reads each node.
//!
//! The matches on operations name every kind, so a new kind cannot be left out of a walk.

use super::memory::MemoryPort;
use super::module::Module;
use super::node::Op;
use super::register::{Edge, Register, Reset, Statement};
use super::value::NodeId;

/// A part of a module that reads a node. Its indices are into the module's lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    /// This combinational node, as an operand.
    Logic(NodeId),
    /// This register, as one of its [inputs](Register::inputs).
    Register(NodeId, Edge),
    /// This register, as its reset.
    Reset(NodeId, Edge, Reset),
    /// This register, as the signal or the value of an asynchronous load.
    Load(NodeId, Edge),
    /// This latch, as its enable or its data.
    Latch(NodeId),
    /// The generated clock of this index.
    Clock(usize),
    /// This memory, at this clocked port.
    MemoryPort(usize, usize, Edge),
    /// This instance, at this input.
    Instance(usize, usize),
    /// This output.
    Output(usize),
    /// This check, as its condition or its enable.
    Check(usize),
    /// This check, as a value that a failure shows.
    Report(usize),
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
            Self::Pll(ref clock) => vec![clock.reference],
            Self::Binary(_, a, b) => vec![a, b],
            Self::Mux(select, a, b) => vec![select, a, b],
            Self::Concat(ref parts) => parts.clone(),
            Self::Constant(_)
            | Self::Input(_)
            | Self::Clock(_)
            | Self::InstanceOutput { .. }
            | Self::Register(_)
            | Self::Latch(_)
            | Self::PortData { .. } => Vec::new(),
        }
    }

    /// Every node that this one names: its operands, or all that decides a register or a latch.
    pub fn references(&self) -> Vec<NodeId> {
        match self {
            Self::Register(register) => {
                let reset = register.reset.map(|(signal, _)| signal);
                let statements = register.statements().map(Statement::node);
                let clocked = register.enable.into_iter().chain(reset).chain(statements);
                clocked.chain(register.load_inputs()).collect()
            }
            Self::Latch(latch) => vec![latch.enable, latch.data],
            _ => self.operands(),
        }
    }
}

impl Register {
    /// The nodes that decide its next value, other than its reset and its loads.
    pub fn inputs(&self) -> impl Iterator<Item = NodeId> {
        self.enable.into_iter().chain(self.statements().map(Statement::node))
    }

    /// The signals and values of its loads.
    pub fn load_inputs(&self) -> impl Iterator<Item = NodeId> {
        self.loads.iter().flat_map(|load| [load.signal, load.value])
    }

    /// Its statements at every depth.
    pub(super) fn statements(&self) -> impl Iterator<Item = &Statement> {
        let mut pending = Vec::from_iter(&self.next);
        std::iter::from_fn(move || {
            let statement = pending.pop()?;
            if let Statement::If(_, yes, no) = statement {
                pending.extend(yes.iter().chain(no));
            }
            Some(statement)
        })
    }
}

impl Statement {
    /// Its value or its condition.
    fn node(&self) -> NodeId {
        let (Self::Assign(node) | Self::If(node, ..)) = *self;
        node
    }
}

impl MemoryPort {
    /// The nodes that the port samples.
    pub fn inputs(&self) -> impl Iterator<Item = NodeId> {
        let write = self.write.into_iter().flat_map(|write| [write.data, write.mask]);
        std::iter::once(self.address).chain(self.enable).chain(write)
    }
}

impl Module {
    /// Every read of a node: those by nodes, and then the [sinks](Self::sinks).
    pub fn reads(&self) -> Vec<(NodeId, Reader)> {
        let mut reads = Vec::new();
        for (id, node) in self.indexed_nodes() {
            reads.extend(node.op.operands().into_iter().map(|read| (read, Reader::Logic(id))));
            if let Some(register @ &Register { edge, reset, .. }) = self.register(id) {
                reads.extend(reset.map(|(read, kind)| (read, Reader::Reset(id, edge, kind))));
                reads.extend(register.inputs().map(|read| (read, Reader::Register(id, edge))));
                reads.extend(register.load_inputs().map(|read| (read, Reader::Load(id, edge))));
            } else if let Op::Latch(latch) = &node.op {
                reads.extend([latch.enable, latch.data].map(|read| (read, Reader::Latch(id))));
            }
        }
        reads.extend(self.sinks());
        reads
    }

    /// The reads by what is not a node: generated clocks, memory ports, instances, outputs and checks.
    pub fn sinks(&self) -> Vec<(NodeId, Reader)> {
        let clocks = self.generated_clocks.iter().copied();
        let mut sinks = Vec::from_iter(clocks.zip((0..).map(Reader::Clock)));
        for (index, memory) in self.memories.iter().enumerate() {
            for (number, port) in memory.ports.iter().enumerate() {
                let reader = Reader::MemoryPort(index, number, port.edge);
                sinks.extend(port.inputs().map(|read| (read, reader)));
            }
        }
        for (index, instance) in self.instances.iter().enumerate() {
            let readers = (0..).map(|input| Reader::Instance(index, input));
            sinks.extend(instance.inputs.iter().copied().zip(readers));
        }
        sinks.extend(self.outputs.iter().map(|port| port.node).zip((0..).map(Reader::Output)));
        for (index, check) in self.checks.iter().enumerate() {
            let tested = check.enable.into_iter().chain([check.condition]);
            sinks.extend(tested.map(|read| (read, Reader::Check(index))));
            sinks.extend(check.shown.iter().map(|&(_, read)| (read, Reader::Report(index))));
        }
        sinks
    }

    /// For each node, what reads it: its fan-out.
    pub fn readers(&self) -> Vec<Vec<Reader>> {
        let mut readers = vec![Vec::new(); self.nodes.len()];
        self.reads().into_iter().for_each(|(node, reader)| readers[node.index()].push(reader));
        readers
    }

    /// For each node, how often `roots` and the nodes of their fan-in cone refer to it. The cone
    /// passes through registers, and a node outside it has the count zero.
    pub fn use_counts(&self, mut roots: Vec<NodeId>) -> Vec<usize> {
        let mut uses = vec![0; self.nodes.len()];
        while let Some(node) = roots.pop() {
            uses[node.index()] += 1;
            if uses[node.index()] == 1 {
                roots.extend(self[node].op.references());
            }
        }
        uses
    }

    /// Every node id that the module holds, for renumbering.
    pub(crate) fn node_ids_mut(&mut self) -> Vec<&mut NodeId> {
        let (mut ids, mut statements) = (Vec::new(), Vec::new());
        for node in &mut self.nodes {
            match &mut node.op {
                Op::Read { address: a, .. }
                | Op::Alias(a)
                | Op::Crossing(a, _)
                | Op::Unary(_, a)
                | Op::Slice(a, _) => ids.push(a),
                Op::Binary(_, a, b) => ids.extend([a, b]),
                Op::Mux(select, a, b) => ids.extend([select, a, b]),
                Op::Concat(parts) => ids.extend(parts),
                Op::Register(register) => {
                    let Register { next, enable, reset, loads, .. } = &mut **register;
                    ids.extend(enable.iter_mut().chain(reset.as_mut().map(|(signal, _)| signal)));
                    ids.extend(loads.iter_mut().flat_map(|own| [&mut own.signal, &mut own.value]));
                    statements.extend(next);
                }
                Op::Latch(latch) => ids.extend([&mut latch.enable, &mut latch.data]),
                Op::Pll(clock) => ids.push(&mut clock.reference),
                Op::Constant(_) | Op::Input(_) | Op::Clock(_) => {}
                Op::InstanceOutput { .. } | Op::PortData { .. } => {}
            }
        }
        while let Some(statement) = statements.pop() {
            match statement {
                Statement::Assign(value) => ids.push(value),
                Statement::If(condition, yes, no) => {
                    ids.push(condition);
                    statements.extend(yes.iter_mut().chain(no));
                }
            }
        }
        for port in self.memories.iter_mut().flat_map(|memory| &mut memory.ports) {
            ids.extend(port.enable.iter_mut().chain([&mut port.address]));
            ids.extend(port.write.iter_mut().flat_map(|write| [&mut write.data, &mut write.mask]));
            ids.extend(port.read.as_mut().map(|(data, _)| data));
        }
        for instance in &mut self.instances {
            ids.extend(instance.inputs.iter_mut().chain(&mut instance.outputs));
        }
        for check in &mut self.checks {
            ids.extend(check.enable.iter_mut().chain([&mut check.condition]));
            ids.extend(check.shown.iter_mut().map(|(_, node)| node));
        }
        ids.extend(self.inputs.iter_mut().chain(&mut self.outputs).map(|port| &mut port.node));
        ids.extend(&mut self.generated_clocks);
        ids.extend(self.tristates.iter_mut().map(|tristate| &mut tristate.level));
        ids
    }

    /// Every clock edge that the module holds.
    pub(crate) fn edges_mut(&mut self) -> impl Iterator<Item = &mut Edge> {
        let registers = self.nodes.iter_mut().filter_map(|node| match &mut node.op {
            Op::Register(register) => Some(&mut register.edge),
            _ => None,
        });
        let ports = self.memories.iter_mut().flat_map(|memory| &mut memory.ports);
        (registers.chain(ports.map(|port| &mut port.edge)))
            .chain(self.checks.iter_mut().flat_map(|check| &mut check.edges))
            .chain(self.clock_outputs.iter_mut().map(|(_, edge)| edge))
    }
}
