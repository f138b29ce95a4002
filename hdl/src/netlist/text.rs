//! The text form of a netlist, which `docs/builder.md` describes.
//!
//! It leaves out only what changes no behaviour: warnings, pin constraints and the Rust lines of checks.

use std::fmt::{self, Debug, Display, Formatter};

use super::{
    Edge, Load, Meaning, MemoryArray, Module, Netlist, NodeId, Op, Piece, Port, Statement,
};

impl Display for Netlist {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let printer = |module| ModuleText { modules: self.modules(), module };
        self.modules().iter().try_for_each(|module| printer(module).write(f))
    }
}

pub(super) struct ModuleText<'a> {
    pub modules: &'a [Module],
    pub module: &'a Module,
}

impl ModuleText<'_> {
    fn write(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let module = self.module;
        writeln!(f, "module {}", name(&module.name))?;
        if let Some(inner) = &module.primitive {
            let (parameters, inverts) = (pairs(&inner.parameters), &inner.inverts);
            writeln!(f, "  primitive {}{parameters}, inverts {inverts:?}", name(&inner.name))?;
        }
        module.clocks.iter().try_for_each(|clock| writeln!(f, "  clock {}", name(clock)))?;
        for (id, node) in module.indexed_nodes() {
            write!(f, "  {}: {} = {}", self.node(id), node.shape, self.operation(&node.op))?;
            if node.meaning != Meaning::Integer {
                write!(f, ", means {:?}", node.meaning)?;
            }
            writeln!(f, "{}", pairs(&node.attributes))?;
        }
        module.memories.iter().try_for_each(|memory| self.write_memory(f, memory))?;
        for instance in &module.instances {
            let child = &self.modules[instance.module];
            let ports = child.clocks.iter().chain(child.inputs.iter().map(|port| &port.name));
            let clocks = instance.clocks.iter().map(|&clock| name(&module.clocks[clock]));
            let values = clocks.chain(instance.inputs.iter().map(|&input| self.node(input)));
            let wires = list(ports.zip(values), |(port, value)| name(port) + " = " + &value);
            writeln!(f, "  instance {}: {}({wires})", name(&instance.name), name(&child.name))?;
        }
        for check in &module.checks {
            let (kind, condition) = (keyword(check.kind), self.node(check.condition));
            let edges = list(&check.edges, |&edge| self.edge(edge));
            let edges = if edges.is_empty() { "every edge" } else { &edges };
            write!(f, "  {kind} {condition} on {edges}{}", self.enable(check.enable))?;
            for (label, node) in &check.shown {
                write!(f, ", shows {} = {}", name(label), self.node(*node))?;
            }
            for piece in &check.text {
                match piece {
                    Piece::Text(bytes) => write!(f, ", prints \"{}\"", bytes.escape_ascii())?,
                    _ => write!(f, ", prints {piece:?}")?,
                }
            }
            writeln!(f, ", {:?}", check.message)?;
        }
        for port in &module.outputs {
            writeln!(f, "  output {} = {}{}", name(&port.name), self.node(port.node), stage(port))?;
        }
        for (pin, edge) in &module.clock_outputs {
            writeln!(f, "  clock_output {} = {}", name(pin), self.edge(*edge))?;
        }
        for pin in &module.tristates {
            let [value, enable] = [pin.output, pin.enable].map(|at| name(&module.outputs[at].name));
            let (input, level) = (name(&module.inputs[pin.input].name), self.node(pin.level));
            write!(f, "  inout {input} = {value}, enable {enable}, level {level}")?;
            if let Some(outside) = &pin.outside {
                let digit = |pull: &Option<bool>| pull.map_or('z', |up| if up { '1' } else { '0' });
                let pulls = String::from_iter(outside.pulls.iter().rev().map(digit));
                write!(
                    f,
                    ", outside {}, pulls {pulls}",
                    name(&module.inputs[outside.enable].name)
                )?;
            }
            writeln!(f)?;
        }
        Ok(())
    }

    fn write_memory(&self, f: &mut Formatter<'_>, memory: &MemoryArray) -> fmt::Result {
        let (MemoryArray { width, depth, .. }, attributes) = (memory, pairs(&memory.attributes));
        writeln!(f, "  memory {}: [u{width}; {depth}]{attributes}", name(&memory.name))?;
        for row in memory.contents.chunks(8) {
            writeln!(f, "    contents {}", list(row, |word| format!("{word:x}")))?;
        }
        for (index, port) in memory.ports.iter().enumerate() {
            let (edge, address) = (self.edge(port.edge), self.node(port.address));
            write!(f, "    port {index} on {edge}, address {address}{}", self.enable(port.enable))?;
            if let Some(write) = port.write {
                write!(f, ", data {}, mask {}", self.node(write.data), self.node(write.mask))?;
            }
            writeln!(f, "{}", clause(port.read, |(_, mode)| keyword(mode)))?;
        }
        Ok(())
    }

    pub fn operation(&self, op: &Op) -> String {
        let (module, node) = (self.module, |id| self.node(id));
        let memory_name = |index: usize| name(&module.memories[index].name);
        let reset = |(signal, kind)| format!("reset {} {}", keyword(kind), node(signal));
        let load = |own: &Load| format!("load {} if {}", node(own.value), node(own.signal));
        match *op {
            Op::Constant(ref value) => format!("{value:?}"),
            Op::Input(index) => format!("input {index}{}", stage(&module.inputs[index])),
            Op::Pll(ref clock) => format!("pll of {}, {}", node(clock.reference), clock.waveform),
            Op::Clock(clock) => format!("level {}", name(&module.clocks[clock])),
            Op::InstanceOutput { instance, port } => {
                let instance = &module.instances[instance];
                let port = &self.modules[instance.module].outputs[port];
                format!("{}.{}", name(&instance.name), name(&port.name))
            }
            Op::Register(ref register) => format!(
                "register on {}, initial {:?}{}{}{}, next {}",
                self.edge(register.edge),
                register.initial,
                clause(register.reset, reset),
                clause(&register.loads, load),
                self.enable(register.enable),
                self.block(&register.next)
            ),
            Op::Latch(ref latch) => {
                let (data, enable) = (node(latch.data), node(latch.enable));
                let kind = if latch.is_blocking { "blocking latch" } else { "latch" };
                format!("{kind} {data}, initial {:?}, enable {enable}", latch.initial)
            }
            Op::PortData { memory, port } => format!("port {port} of {}", memory_name(memory)),
            Op::Read { memory, address } => {
                format!("read {}[{}]", memory_name(memory), node(address))
            }
            Op::Alias(a) => node(a),
            Op::Crossing(a, ref reason) => format!("crossing {}, {reason:?}", node(a)),
            Op::Unary(op, a) => format!("{} {}", keyword(op), node(a)),
            Op::Binary(op, a, b) => format!("{} {} {}", node(a), op.symbol(), node(b)),
            Op::Mux(select, yes, no) => format!("{} ? {} : {}", node(select), node(yes), node(no)),
            Op::Slice(a, low) => format!("{}[{low}..]", node(a)),
            Op::Concat(ref parts) => format!("{{{}}}", list(parts.iter().copied(), node)),
        }
    }

    fn block(&self, statements: &[Statement]) -> String {
        let statement = |statement: &Statement| match statement {
            Statement::Assign(value) => self.node(*value),
            Statement::If(condition, yes, no) => {
                let branch = format!("if {} {}", self.node(*condition), self.block(yes));
                if no.is_empty() { branch } else { branch + " else " + &self.block(no) }
            }
        };
        format!("{{{}}}", list(statements, statement))
    }

    fn node(&self, id: NodeId) -> String {
        self.module[id].name.as_deref().map_or_else(|| id.to_string(), name)
    }

    fn edge(&self, edge: Edge) -> String {
        let direction = if edge.falling { "falling" } else { "rising" };
        match self.module.generated_clock(edge.clock) {
            Some(node) => format!("{direction} {}", self.node(node)),
            None => format!("{direction} {}", name(&self.module.clocks[edge.clock])),
        }
    }

    fn enable(&self, enable: Option<NodeId>) -> String {
        clause(enable, |node| format!("enable {}", self.node(node)))
    }
}

/// A name as it is, or quoted if it could be taken for anything else.
fn name(name: &str) -> String {
    let is_plain = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_plain { name.to_owned() } else { format!("{name:?}") }
}

/// The name of an enum's variant, in snake case.
fn keyword(variant: impl Debug) -> String {
    let split = |c: char| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase());
    format!("{variant:?}").chars().flat_map(split).skip(1).collect()
}

fn list<T>(items: impl IntoIterator<Item = T>, text: impl Fn(T) -> String) -> String {
    Vec::from_iter(items.into_iter().map(text)).join(", ")
}

/// Each of `items` after a comma.
fn clause<T>(items: impl IntoIterator<Item = T>, text: impl Fn(T) -> String) -> String {
    items.into_iter().map(|item| format!(", {}", text(item))).collect()
}

fn pairs(pairs: &[(String, String)]) -> String {
    clause(pairs, |(key, value)| format!("{} = {value:?}", name(key)))
}

fn stage(port: &Port) -> String {
    clause(port.stage, |stage| format!("stage {stage}"))
}
