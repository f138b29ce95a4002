//! Module definitions: their ports, instances and checks.

use std::collections::{BTreeMap, HashSet};
use std::ops::{Index, IndexMut};
use std::panic::Location;

use super::declaration::Declaration;
use super::memory::MemoryArray;
use super::node::{Node, Op};
use super::print::Piece;
use super::register::{Edge, Register};
use super::value::NodeId;

/// One definition. Its clocks, ports, named nodes, memories and instances have distinct names,
/// except that a port shares the name of its own node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Module {
    /// Distinct among the netlist's modules.
    pub name: String,
    /// The clock inputs, which lead straight to pins of the top.
    pub clocks: Vec<String>,
    /// The one-bit values that serve as clocks. A child gets such a clock as an ordinary input.
    pub generated_clocks: Vec<NodeId>,
    /// The inputs other than clocks.
    pub inputs: Vec<Port>,
    /// The outputs.
    pub outputs: Vec<Port>,
    /// Every value, each after its [`Op::operands`].
    pub nodes: Vec<Node>,
    /// The memories.
    pub memories: Vec<MemoryArray>,
    /// The children.
    pub instances: Vec<Instance>,
    /// The assertions and cover points.
    pub checks: Vec<Check>,
    /// The bidirectional pins, which only the top has.
    pub tristates: Vec<Tristate>,
    /// The forwarded clocks, which only the top has. Each rises at its edge. They are ports of the
    /// Verilog, but not of a simulation.
    pub clock_outputs: Vec<(String, Edge)>,
    /// What the export instantiates in place of the body, which is then only a model.
    pub primitive: Option<Primitive>,
    /// What the source of an imported module has declared, by name.
    pub declarations: BTreeMap<String, Declaration>,
}

impl Module {
    /// The place of each of `ports` among 64-bit limbs, where each starts a new one.
    pub fn limb_ranges(&self, ports: &[Port]) -> Vec<std::ops::Range<usize>> {
        let place = |limbs: &mut std::ops::Range<usize>, port: &Port| {
            *limbs = limbs.end..limbs.end + self[port.node].shape.width.div_ceil(64);
            Some(limbs.clone())
        };
        ports.iter().scan(0..0, place).collect()
    }

    /// The id of every node.
    pub fn node_ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId::new)
    }

    /// Every node, with its id.
    pub fn indexed_nodes(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        self.node_ids().zip(&self.nodes)
    }

    /// Every register, with its node.
    pub fn registers(&self) -> impl Iterator<Item = (NodeId, &Register)> {
        self.node_ids().filter_map(|id| Some((id, self.register(id)?)))
    }

    /// The register behind `node`, if it is one.
    pub fn register(&self, node: NodeId) -> Option<&Register> {
        match &self[node].op {
            Op::Register(register) => Some(register),
            _ => None,
        }
    }

    /// Whether `port` and its node are one signal, under one name.
    pub(crate) fn is_own_node(&self, port: &Port) -> bool {
        self[port.node].name.as_ref() == Some(&port.name)
    }

    /// The names that must be distinct. A port and its own node count once.
    pub(crate) fn names(&self) -> impl Iterator<Item = &String> {
        let ports = self.inputs.iter().chain(&self.outputs);
        let own: HashSet<_> =
            ports.clone().filter(|p| self.is_own_node(p)).map(|p| p.node).collect();
        let inner = self.node_ids().filter(move |id| !own.contains(id));
        (self.clocks.iter().chain(ports.map(|port| &port.name)))
            .chain(self.clock_outputs.iter().map(|(name, _)| name))
            .chain(self.memories.iter().map(|memory| &memory.name))
            .chain(self.instances.iter().map(|instance| &instance.name))
            .chain(inner.flat_map(|id| &self[id].name))
    }

    /// Whether it has a pin that only a top can have: a bidirectional one, or a clock output.
    pub(crate) fn has_pads(&self) -> bool {
        !self.tristates.is_empty() || !self.clock_outputs.is_empty()
    }

    /// For each pin with an [`Outside`], the node of its input and that of its level. In hardware
    /// the two are one.
    pub fn pad_nodes(&self) -> impl Iterator<Item = (NodeId, NodeId)> {
        let pads = self.tristates.iter().filter(|pin| pin.outside.is_some());
        pads.map(|pin| (self.inputs[pin.input].node, pin.level))
    }

    /// The value behind `clock`, if that is generated and no clock input.
    pub fn generated_clock(&self, clock: usize) -> Option<NodeId> {
        self.generated_clocks.get(clock.checked_sub(self.clocks.len())?).copied()
    }

    /// Whether it uses a clock as a value, or a value as a clock.
    pub fn has_clock_values(&self) -> bool {
        !self.generated_clocks.is_empty()
            || self.nodes.iter().any(|own| matches!(own.op, Op::Clock(_)))
    }

    /// Whether `node` holds its value: a register, a latch, or a memory port's read data.
    pub fn is_state(&self, node: NodeId) -> bool {
        matches!(self[node].op, Op::Register(_) | Op::Latch(_) | Op::PortData { .. })
    }

    /// The edge at which `node` changes, if it is a register or a memory port's read data.
    pub fn launching_edge(&self, node: NodeId) -> Option<Edge> {
        match self[node].op {
            Op::PortData { memory, port } => Some(self.memories[memory].ports[port].edge),
            _ => self.register(node).map(|register| register.edge),
        }
    }
}

impl Index<NodeId> for Module {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl IndexMut<NodeId> for Module {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.index()]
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

/// A use of one module inside another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instance {
    /// The author's name.
    pub name: String,
    /// The index into [`Netlist::modules`](super::Netlist::modules).
    pub module: usize,
    /// For each clock of the child, an index into the parent's [`Module::clocks`].
    pub clocks: Vec<usize>,
    /// For each input of the child, the parent's node.
    pub inputs: Vec<NodeId>,
    /// For each output of the child, the parent's [`Op::InstanceOutput`] node.
    pub outputs: Vec<NodeId>,
}

/// A condition that the simulator tests at clock edges. A system task of Verilog's is one too, which
/// acts where it fails.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Check {
    /// Assertion, assumption or cover point.
    pub kind: CheckKind,
    /// The author's words.
    pub message: String,
    /// The line that made it.
    pub location: &'static Location<'static>,
    /// It is tested when all of these coincide. Without any, it is tested once at power-up.
    pub edges: Vec<Edge>,
    /// It is tested only while this is 1.
    pub enable: Option<NodeId>,
    /// What should hold.
    pub condition: NodeId,
    /// The values that a failure shows, with their labels.
    pub shown: Vec<(String, NodeId)>,
    /// What a failure prints.
    pub text: Vec<Piece>,
}

impl Check {
    /// Whether it is tested only once, as a task in an `initial` block is.
    pub fn is_of_power_up(&self) -> bool {
        self.edges.is_empty() && self.is_system_task()
    }

    /// Whether it prints, or ends the simulation.
    pub fn is_system_task(&self) -> bool {
        !self.text.is_empty() || self.kind.is_ending()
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
    /// It holds unless drivers of a tristate net fight. It has no edges of its own, and is tested at
    /// every one. It shows the value and then the enable of each driver, and is not exported.
    Contention,
    /// It only prints, as `$display` does.
    Print,
    /// It ends the simulation in good order, as `$finish` does.
    Finish,
    /// It ends the simulation with a fault, as `$fatal` and `$stop` do.
    Fatal,
}

impl CheckKind {
    /// Whether something is at fault unless it holds.
    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Cover | Self::Print | Self::Finish)
    }

    /// Whether the simulation ends unless it holds.
    pub fn is_ending(self) -> bool {
        matches!(self, Self::Finish | Self::Fatal)
    }
}

/// A bidirectional pin. The simulator sees inputs and outputs, and the Verilog one `inout`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tristate {
    /// The index of the input that has what the outside drives.
    pub input: usize,
    /// The index of the output that has what the design drives.
    pub output: usize,
    /// The index of the output that is 1 while the design drives: one bit or, with an
    /// [`outside`](Self::outside), perhaps one for each.
    pub enable: usize,
    /// The level of the pin.
    pub level: NodeId,
    /// Without it, the outside drives exactly while the design does not.
    pub outside: Option<Outside>,
}

/// What a bidirectional pin has more if the outside drives and releases it at will.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Outside {
    /// The index of the input that has a 1 for each bit that the outside drives.
    pub enable: usize,
    /// The index of the output that has the pin's level, and its name.
    pub level: usize,
    /// For each bit, the level that it is pulled to.
    pub pulls: Vec<Option<bool>>,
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
