//! The verifier: the structural invariants that the simulator and the Verilog writer assume.

#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::panic::Location;

use super::text::ModuleText;
use super::{
    Binary, Check, Edge, Instance, MemoryArray, Module, Netlist, Node, NodeId, Op, Piece, Port,
    Register, Shape, Statement, Tristate, Unary, width_for,
};
use crate::error::Error;

/// The error is the broken rule, in words.
type Checked<T = ()> = Result<T, String>;

/// `Ok` if a verifier's rule holds, and else the message. The simulator's verifiers use it too.
#[doc(hidden)]
#[macro_export]
macro_rules! ensure {
    ($holds:expr, $($message:tt)*) => {
        if $holds { Ok(()) } else { Err(format!($($message)*)) }
    };
}

impl Netlist {
    /// Checks the structure of each definition, in linear time: indices, shapes, the order of nodes,
    /// ports and names. The error names the first broken rule, with its module and place.
    ///
    /// Whatever makes a netlist runs this. Loops through children and clock crossings are not its
    /// subject, but that of [`Netlist::build`].
    #[track_caller]
    pub fn verify(&self) -> Result<(), Error> {
        let mut names = HashSet::new();
        for (index, module) in self.modules.iter().enumerate() {
            let verifier = Verifier { module, earlier: &self.modules[..index] };
            let checked = ensure!(names.insert(&module.name), "an earlier module has its name");
            if let Err(rule) = checked.and(verifier.module(index + 1 == self.modules.len())) {
                let message = format!("module `{}` is malformed: {rule}", module.name);
                return Err(Error::new(Location::caller(), message));
            }
        }
        let site = Location::caller();
        self.pll_roots().map(drop).map_err(|message| Error::new(site, message))
    }
}

struct Verifier<'a> {
    module: &'a Module,
    /// The definitions that it may instantiate.
    earlier: &'a [Module],
}

impl Verifier<'_> {
    fn module(&self, is_top: bool) -> Checked {
        let module = self.module;
        self.each("node", &module.nodes, |node| node.name.as_ref(), Self::node)?;
        for &clock in &module.generated_clocks {
            self.bit("generated clock", Some(clock))?;
        }
        self.each("input", &module.inputs, |port| Some(&port.name), Self::input)?;
        self.each("output", &module.outputs, |port| Some(&port.name), Self::output)?;
        self.each("memory", &module.memories, |memory| Some(&memory.name), Self::memory)?;
        self.each("instance", &module.instances, |child| Some(&child.name), Self::instance)?;
        self.each("check", &module.checks, |check| Some(&check.message), Self::check)?;
        self.each("tristate", &module.tristates, |_| None, Self::tristate)?;
        ensure!(
            is_top || !module.has_pads(),
            "only the top can have a tristate or a clock output"
        )?;
        module.clock_outputs.iter().try_for_each(|(_, edge)| self.edge(edge))?;
        if let Some(primitive) = &module.primitive {
            equal("primitive's number of clocks", primitive.inverts.len(), module.clocks.len())?;
        }
        let mut taken = HashSet::new();
        module.names().try_for_each(|name| ensure!(taken.insert(name), "`{name}` is used twice"))
    }

    /// Applies `rules` to each of `items`, and says which one broke them.
    fn each<T>(
        &self,
        kind: &str,
        items: &[T],
        name: fn(&T) -> Option<&String>,
        rules: fn(&Self, usize, &T) -> Checked,
    ) -> Checked {
        items.iter().enumerate().try_for_each(|(index, item)| {
            rules(self, index, item).map_err(|rule| match name(item) {
                Some(name) => format!("{kind} {index} (`{name}`): {rule}"),
                None => format!("{kind} {index}: {rule}"),
            })
        })
    }

    fn node(&self, index: usize, node: &Node) -> Checked {
        let (module, id, shape) = (self.module, NodeId::new(index), node.shape);
        ensure!(shape.width > 0, "it has no bits")?;
        for operand in node.op.operands() {
            ensure!(operand < id, "its operand {operand} does not come before it")?;
        }
        let port_node = match node.op {
            Op::Input(port) => Some(get("input", &module.inputs, port)?.node),
            Op::InstanceOutput { instance, port } => {
                Some(*get("output", &get("instance", &module.instances, instance)?.outputs, port)?)
            }
            Op::PortData { memory, port } => {
                let port = get("port", &get("memory", &module.memories, memory)?.ports, port)?;
                port.read.map(|(data, _)| data)
            }
            Op::Register(ref register) => {
                self.register(register, shape.width).map(|()| Some(id))?
            }
            Op::Latch(ref latch) => {
                equal("initial value's width", latch.initial.width(), shape.width)?;
                self.width("data's width", latch.data, shape.width)?;
                self.bit("enable", Some(latch.enable)).map(|()| Some(id))?
            }
            Op::Clock(clock) => {
                return get("clock", &module.clocks, clock).and(self.bit("shape", Some(id)));
            }
            Op::Read { memory, address } => {
                let memory = get("memory", &module.memories, memory)?;
                self.address(address, memory)?;
                return equal("width", shape.width, memory.width);
            }
            ref op => return self.operation(op, shape),
        };
        ensure!(port_node == Some(id), "its port has another node")?;
        ensure!(node.name.is_some(), "it needs a name")
    }

    /// The typing rules of combinational logic.
    fn operation(&self, op: &Op, result: Shape) -> Checked {
        use Binary::{Add, And, Eq, Ge, Gt, Le, Lt, Mul, Ne, Or, Shl, Shr, Sub, Xor};
        let of = |node: NodeId| self.module[node].shape;
        let fits = |node| of(node).signed == result.signed && of(node).width <= result.width;
        let is_typed = match *op {
            Op::Constant(ref value) => value.width() == result.width,
            Op::Alias(a) | Op::Crossing(a, _) => of(a).width == result.width,
            Op::Unary(Unary::Not | Unary::Negate, a) => of(a) == result,
            Op::Unary(Unary::Extend, a) => fits(a) && of(a) != result,
            Op::Unary(Unary::Any | Unary::All | Unary::Parity, _) => result == Shape::BIT,
            Op::Unary(Unary::LeadingZeros, a) => result == Shape::unsigned(width_for(of(a).width)),
            Op::Binary(And | Or | Xor | Add | Sub, a, b) => of(a) == result && of(b) == result,
            Op::Binary(Mul, a, b) => fits(a) && fits(b),
            Op::Binary(Shl | Shr, a, amount) => of(a) == result && !of(amount).signed,
            Op::Binary(Eq | Ne | Lt | Le | Gt | Ge, a, b) => of(a) == of(b) && result == Shape::BIT,
            Op::Mux(select, a, b) => of(select) == Shape::BIT && of(a) == result && of(b) == result,
            Op::Slice(a, low) => !result.signed && result.width <= of(a).width.saturating_sub(low),
            Op::Concat(ref parts) => {
                result == Shape::unsigned(parts.iter().map(|&part| of(part).width).sum())
            }
            Op::Input(_) | Op::InstanceOutput { .. } | Op::Register(_) => true,
            Op::Pll(ref clock) => {
                result == Shape::BIT && of(clock.reference) == result && clock.waveform.is_valid()
            }
            Op::Clock(_) | Op::Latch(_) | Op::PortData { .. } | Op::Read { .. } => true,
        };
        let text = || ModuleText { modules: self.earlier, module: self.module }.operation(op);
        let shapes = || Vec::from_iter(op.operands().into_iter().map(|a| of(a).to_string()));
        ensure!(is_typed, "`{}` does not give {result} from ({})", text(), shapes().join(", "))
    }

    fn register(&self, register: &Register, width: usize) -> Checked {
        self.edge(&register.edge)?;
        equal("initial value's width", register.initial.width(), width)?;
        self.bit("enable", register.enable)?;
        self.bit("reset", register.reset.map(|(signal, _)| signal))?;
        for load in &register.loads {
            self.bit("load", Some(load.signal))?;
            self.width("loaded value's width", load.value, width)?;
        }
        register.statements().try_for_each(|statement| match *statement {
            Statement::Assign(value) => self.width("next value's width", value, width),
            Statement::If(condition, ..) => self.bit("condition", Some(condition)),
        })
    }

    fn input(&self, index: usize, port: &Port) -> Checked {
        let is_own = self.get(port.node)?.op == Op::Input(index) && self.module.is_own_node(port);
        ensure!(is_own, "{} is not this input, under its name", port.node)
    }

    fn output(&self, _: usize, port: &Port) -> Checked {
        self.get(port.node).map(drop)
    }

    fn memory(&self, index: usize, memory: &MemoryArray) -> Checked {
        let &MemoryArray { width, depth, ref contents, .. } = memory;
        ensure!(width > 0 && depth > 0, "it has no bits")?;
        ensure!(contents.len() <= depth, "its contents are longer than its {depth} words")?;
        contents.iter().try_for_each(|word| equal("contents' width", word.width(), width))?;
        for (number, port) in memory.ports.iter().enumerate() {
            self.edge(&port.edge)?;
            self.address(port.address, memory)?;
            self.bit("enable", port.enable)?;
            if let Some(write) = port.write {
                self.width("write data's width", write.data, width)?;
                let mask = self.get(write.mask)?.shape;
                let splits = !mask.signed && width.is_multiple_of(mask.width);
                ensure!(splits, "its {mask} mask does not split {width} bits into equal parts")?;
            }
            if let Some((data, _)) = port.read {
                self.driven(data, Op::PortData { memory: index, port: number }, width)?;
            }
        }
        Ok(())
    }

    fn instance(&self, index: usize, instance: &Instance) -> Checked {
        let child = get("earlier module", self.earlier, instance.module)?;
        equal("number of clocks", instance.clocks.len(), child.clocks.len())?;
        equal("number of inputs", instance.inputs.len(), child.inputs.len())?;
        equal("number of outputs", instance.outputs.len(), child.outputs.len())?;
        for &clock in &instance.clocks {
            get("clock", &self.module.clocks, clock)?;
        }
        for (&node, port) in instance.inputs.iter().zip(&child.inputs) {
            self.width("input's width", node, child[port.node].shape.width)?;
        }
        for (port, (&node, inner)) in instance.outputs.iter().zip(&child.outputs).enumerate() {
            let op = Op::InstanceOutput { instance: index, port };
            self.driven(node, op, child[inner.node].shape.width)?;
        }
        Ok(())
    }

    fn check(&self, _: usize, check: &Check) -> Checked {
        let needs_edge = check.kind != super::CheckKind::Contention && !check.is_system_task();
        ensure!(!needs_edge || !check.edges.is_empty(), "it has no clock edge")?;
        check.text.iter().try_for_each(|piece| match *piece {
            Piece::Value(index, _) => get("shown value", &check.shown, index).map(drop),
            Piece::Time(unit, _) => ensure!(unit <= 17, "its unit of time is over 100 s"),
            _ => Ok(()),
        })?;
        check.edges.iter().try_for_each(|edge| self.edge(edge))?;
        check.shown.iter().try_for_each(|&(_, node)| self.get(node).map(drop))?;
        self.bit("enable", check.enable)?;
        self.bit("condition", Some(check.condition))
    }

    fn tristate(&self, _: usize, pin: &Tristate) -> Checked {
        let output = |index| get("output", &self.module.outputs, index).map(|port| port.node);
        let width = self.get(get("input", &self.module.inputs, pin.input)?.node)?.shape.width;
        self.width("value's width", output(pin.output)?, width)?;
        self.width("level's width", pin.level, width)?;
        if let Some(outside) = &pin.outside {
            let enable = get("input", &self.module.inputs, outside.enable)?.node;
            self.width("outside enable's width", enable, width)?;
            equal("level", output(outside.level)?, pin.level)?;
            equal("number of pulls", outside.pulls.len(), width)?;
            if self.get(output(pin.enable)?)?.shape.width == width {
                return Ok(());
            }
        }
        self.bit("enable", Some(output(pin.enable)?))
    }

    fn get(&self, node: NodeId) -> Checked<&Node> {
        get("node", &self.module.nodes, node.index())
    }

    fn edge(&self, edge: &Edge) -> Checked {
        let count = self.module.clocks.len() + self.module.generated_clocks.len();
        ensure!(edge.clock < count, "there is no clock {}", edge.clock)
    }

    /// `node` is the `width` bits that `op` takes from a port.
    fn driven(&self, node: NodeId, op: Op, width: usize) -> Checked {
        ensure!(self.get(node)?.op == op, "its output {node} has another driver")?;
        self.width("output's width", node, width)
    }

    fn width(&self, what: &str, node: NodeId, width: usize) -> Checked {
        equal(what, self.get(node)?.shape.width, width)
    }

    fn bit(&self, what: &str, node: Option<NodeId>) -> Checked {
        node.map_or(Ok(()), |node| equal(what, self.get(node)?.shape, Shape::BIT))
    }

    fn address(&self, node: NodeId, memory: &MemoryArray) -> Checked {
        let shape = Shape::unsigned(width_for(memory.depth.saturating_sub(1)));
        equal("address", self.get(node)?.shape, shape)
    }
}

fn equal<T: PartialEq + std::fmt::Display>(what: &str, found: T, expected: T) -> Checked {
    ensure!(found == expected, "its {what} is {found}, not {expected}")
}

fn get<'a, T>(what: &str, list: &'a [T], index: usize) -> Checked<&'a T> {
    list.get(index).ok_or_else(|| format!("there is no {what} {index}"))
}
