//! Nodes as Verilog expressions.
//!
//! Verilog widens operands to their context and lets one unsigned operand unsign the rest. Neither
//! rule can act here, because every expression that is printed has exactly its node's width and
//! signedness: a change of width is a concatenation or a part-select, and a change of sign is a
//! cast. The one exception, a widening product, always gets a wire of its own, and so does each
//! of its operands that Verilog would otherwise compute at the product's width.

use std::fmt::{self, Write};

use super::module::Printer;
use crate::netlist::{Binary, CheckKind, Meaning, Module, NodeId, Op, Shape, Unary};
use crate::{Bits, width_for};

/// The most operators in one inline expression.
const LARGEST_INLINE: usize = 10;

/// The most bits in one number. Icarus reads no token of 16 KiB.
const WIDEST_NUMBER: usize = 4_096;

/// The unnamed nodes that need a wire, each with a name after the signal that it helps to compute.
pub(super) fn temporaries(module: &Module) -> Vec<(usize, String)> {
    let count = module.nodes.len();
    let (mut uses, mut required) = (vec![0usize; count], vec![false; count]);
    let is_exported = exported(module);
    for (index, node) in module.nodes.iter().enumerate().filter(|&(index, _)| is_exported[index]) {
        let mut references = node.op.references();
        references.dedup();
        references.iter().for_each(|reference| uses[reference.index()] += 1);
        match node.op {
            Op::Slice(operand, _) => required[operand.index()] = true,
            Op::Unary(Unary::Extend, operand) if node.shape.signed => {
                required[operand.index()] = true
            }
            Op::Binary(Binary::Mul, a, b) => {
                for operand in [a, b].into_iter().filter(|&id| module[id].shape != node.shape) {
                    required[index] = true;
                    required[operand.index()] |= matches!(
                        module[operand].op,
                        Op::Binary(..) | Op::Mux(..) | Op::Unary(Unary::Not | Unary::Negate, _)
                    );
                }
            }
            Op::Read { address, .. } => {
                required[address.index()] |= !matches!(module[address].op, Op::Constant(_));
                required[index] = true;
            }
            Op::Crossing(..) => required[index] = true,
            Op::Register(ref register) => {
                register.reset.iter().for_each(|(signal, _)| required[signal.index()] = true);
            }
            _ => {}
        }
        required[index] |= !node.attributes.is_empty();
    }
    for port in module.memories.iter().flat_map(|memory| &memory.ports) {
        port.inputs().for_each(|input| uses[input.index()] += 1);
        required[port.address.index()] |= !matches!(module[port.address].op, Op::Constant(_));
        if let Some(write) = port.write {
            uses[write.data.index()] += 1;
            uses[write.mask.index()] += 1;
            if module[write.mask].shape.width > 1 {
                required[write.data.index()] = true;
                required[write.mask.index()] = true;
            }
        }
    }
    let checks = module.checks.iter().filter(|check| check.kind != CheckKind::Collision);
    let checked = checks.flat_map(|check| check.enable.into_iter().chain([check.condition]));
    checked.for_each(|node| uses[node.index()] += 1);
    let connected = module.instances.iter().flat_map(|instance| &instance.inputs);
    connected
        .chain(module.outputs.iter().map(|port| &port.node))
        .for_each(|node| uses[node.index()] += 1);

    let mut sizes = vec![0; count];
    for (index, node) in module.nodes.iter().enumerate() {
        let is_short = match node.op {
            Op::Binary(Binary::Eq, state, value) if matches!(module[value].op, Op::Constant(_)) => {
                matches!(
                    (&module[state].op, &module[state].meaning),
                    (Op::Register(_), Meaning::States(_))
                )
            }
            ref op => matches!(op, Op::Constant(_) | Op::Slice(..)),
        };
        let size = usize::from(!is_short)
            + node.op.operands().iter().map(|o| sizes[o.index()]).sum::<usize>();
        required[index] |= !is_short && (uses[index] > 1 || size > LARGEST_INLINE);
        sizes[index] = if required[index] || node.name.is_some() { 0 } else { size };
    }

    // The named signal that each unnamed node serves, if that is just one.
    let mut serves: Vec<Option<&str>> =
        module.nodes.iter().map(|node| node.name.as_deref()).collect();
    let is_register = |index: &usize| matches!(module.nodes[*index].op, Op::Register(_));
    for index in (0..count).filter(is_register).chain((0..count).rev()) {
        for reference in module.nodes[index].op.references() {
            let (owner, served) = (serves[index], &mut serves[reference.index()]);
            if module[reference].name.is_none() && *served != owner {
                *served = if served.is_none() { owner } else { Some("shared") };
            }
        }
    }
    (0..count)
        .filter(|&index| {
            required[index] && is_exported[index] && module.nodes[index].name.is_none()
        })
        .map(|index| (index, format!("{}_t", serves[index].unwrap_or("shared"))))
        .collect()
}

/// For each node, whether the Verilog needs it: all but those that only serve the simulator's reports.
fn exported(module: &Module) -> Vec<bool> {
    let mut is_exported = vec![false; module.nodes.len()];
    let ports = module.memories.iter().flat_map(|memory| &memory.ports);
    let checks = module.checks.iter().filter(|check| check.kind != CheckKind::Collision);
    let is_declared =
        |id: &NodeId| module[*id].name.is_some() || !module[*id].attributes.is_empty();
    let mut pending: Vec<NodeId> = ((0..module.nodes.len()).map(NodeId::new).filter(is_declared))
        .chain(module.outputs.iter().map(|port| port.node))
        .chain(ports.flat_map(|port| port.inputs()))
        .chain(module.instances.iter().flat_map(|instance| &instance.inputs).copied())
        .chain(checks.flat_map(|check| check.enable.into_iter().chain([check.condition])))
        .collect();
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut is_exported[node.index()], true) {
            pending.extend(module[node].op.references());
        }
    }
    is_exported
}

/// `value` as a sized Verilog number.
pub fn literal(value: &Bits, signed: bool) -> String {
    let (width, sign) = (value.width(), if signed { "s" } else { "" });
    match value.to_u64() {
        Some(bit) if width == 1 => format!("1'{sign}b{bit}"),
        Some(small) if small < 10_000 && !(signed && value.bit(width - 1)) => {
            format!("{width}'{sign}d{small}")
        }
        _ if width <= WIDEST_NUMBER => format!("{width}'{sign}h{value:x}"),
        _ => {
            let piece = |(index, limbs): (usize, &[u64])| {
                let width = WIDEST_NUMBER.min(width - index * WIDEST_NUMBER);
                literal(&Bits::new(width, limbs.iter().copied()), false)
            };
            let pieces = value.limbs().chunks(WIDEST_NUMBER / 64).enumerate().rev().map(piece);
            let joined = format!("{{{}}}", Vec::from_iter(pieces).join(",\n        "));
            if signed { format!("$signed({joined})") } else { joined }
        }
    }
}

pub(super) fn number(width: usize, value: usize) -> String {
    literal(&Bits::new(width, [value as u64]), false)
}

impl Printer<'_> {
    /// The node's identifier or, if it has none, its expression.
    pub fn value(&self, id: NodeId) -> String {
        self.names.nodes[id.index()].clone().unwrap_or_else(|| self.definition(id))
    }

    /// As [`value`](Self::value), in parentheses if an operator beside it would need them.
    pub fn operand(&self, id: NodeId) -> String {
        match self.inline(id) {
            Some(
                Op::Binary(..)
                | Op::Mux(..)
                | Op::Unary(Unary::Negate | Unary::Any | Unary::All | Unary::Parity, _),
            ) => {
                format!("({})", self.definition(id))
            }
            _ => self.value(id),
        }
    }

    /// The operation of a node that is written inline.
    pub fn inline(&self, id: NodeId) -> Option<&Op> {
        self.names.nodes[id.index()].is_none().then_some(&self.module[id].op)
    }

    /// The name of the state that `value` stands for in `register`, if it does.
    pub fn state(&self, register: NodeId, value: &Bits) -> Option<String> {
        self.names.states.get(&register)?.get(value.to_u64()? as usize).cloned()
    }

    /// `id` as a value of `register`: by the name of a state, where it is one.
    pub fn state_of(&self, register: NodeId, id: NodeId) -> Option<String> {
        match self.inline(id) {
            Some(Op::Constant(value)) => self.state(register, value),
            _ => None,
        }
    }

    /// Bits `low..low + width` of a declared node.
    pub fn part(&self, id: NodeId, low: usize, width: usize) -> String {
        let name = self.value(id);
        match (self.module[id].shape, width) {
            (Shape { width: 1, signed: false }, _) => name,
            (_, 1) => format!("{name}[{low}]"),
            _ => format!("{name}[{}:{low}]", low + width - 1),
        }
    }

    /// The expression that computes a combinational node.
    pub fn definition(&self, id: NodeId) -> String {
        let Shape { width, signed } = self.module[id].shape;
        if let Some(&input) = self.names.pads.levels.get(&id) {
            return self.names.inputs[input].clone();
        }
        match &self.module[id].op {
            Op::Constant(value) => literal(value, signed),
            &Op::Read { memory, address } => self.guarded_word(memory, address),
            &Op::Alias(a) | &Op::Crossing(a, _) => match (self.module[a].shape.signed, signed) {
                (false, true) => format!("$signed({})", self.value(a)),
                (true, false) => format!("$unsigned({})", self.value(a)),
                _ => self.value(a),
            },
            &Op::Unary(op, a) => self.unary(op, a, width),
            &Op::Binary(op, a, b) => self.binary(op, a, b),
            &Op::Mux(select, yes, no) => {
                let is_chain = matches!(self.inline(no), Some(Op::Mux(..)));
                let no = if is_chain { self.value(no) } else { self.operand(no) };
                format!("{} ? {} : {no}", self.operand(select), self.operand(yes))
            }
            &Op::Slice(a, low) => self.part(a, low, width),
            Op::Concat(parts) => {
                let run = |run: &[NodeId]| match run.len() {
                    1 => self.value(run[0]),
                    count => format!("{{{count}{{{}}}}}", self.value(run[0])),
                };
                let runs: Vec<String> = parts.chunk_by(|a, b| a == b).map(run).collect();
                let lines: Vec<String> = runs.chunks(8).map(|line| line.join(", ")).collect();
                if runs.len() == 1 {
                    lines.concat()
                } else {
                    format!("{{{}}}", lines.join(",\n        "))
                }
            }
            Op::Input(_) | Op::InstanceOutput { .. } | Op::Register(_) | Op::PortData { .. } => {
                unreachable!("these always have names")
            }
        }
    }

    fn unary(&self, op: Unary, a: NodeId, width: usize) -> String {
        let from = self.module[a].shape;
        // Verilog-2001 allows no unary operator directly on another.
        let operand = || match self.operand(a) {
            text if text.starts_with(['!', '~']) => format!("({text})"),
            text => text,
        };
        match op {
            Unary::Not if from == Shape::BIT => format!("!{}", operand()),
            Unary::Not => format!("~{}", operand()),
            Unary::Negate => format!("-{}", operand()),
            Unary::Any => format!("|{}", operand()),
            Unary::All => format!("&{}", operand()),
            Unary::Parity => format!("^{}", operand()),
            Unary::Extend if from.signed => {
                let sign = self.part(a, from.width - 1, 1);
                format!("$signed({{{{{}{{{sign}}}}}, {}}})", width - from.width, self.value(a))
            }
            Unary::Extend => format!("{{{}, {}}}", number(width - from.width, 0), self.value(a)),
            Unary::LeadingZeros => {
                format!(
                    "{}({})",
                    self.names.helper(&format!("leading_zeros_{}", from.width)),
                    self.value(a)
                )
            }
        }
    }

    fn binary(&self, op: Binary, a: NodeId, b: NodeId) -> String {
        let chains = matches!(op, Binary::And | Binary::Or | Binary::Xor | Binary::Add)
            && matches!(self.inline(a), Some(&Op::Binary(inner, ..)) if inner == op);
        let left = if chains { self.value(a) } else { self.operand(a) };
        let right = match (op, self.inline(b)) {
            (Binary::Shl | Binary::Shr, Some(Op::Constant(amount))) => {
                let width = self.module[a].shape.width as u64;
                amount.to_u64().map_or(width, |amount| amount.min(width)).to_string()
            }
            (Binary::Eq | Binary::Ne, _) => self.state_of(a, b).unwrap_or_else(|| self.operand(b)),
            _ => self.operand(b),
        };
        let symbol =
            if op == Binary::Shr && self.module[a].shape.signed { ">>>" } else { op.symbol() };
        format!("{left} {symbol} {right}")
    }

    /// A function that counts leading zeros by halving: small in logic, and short to simulate.
    pub fn write_leading_zeros(&self, out: &mut impl Write, width: usize) -> fmt::Result {
        let name = self.names.helper(&format!("leading_zeros_{width}"));
        let (value, zeros) = (self.names.helper("value"), self.names.helper("zeros"));
        let window = |level: usize| self.names.helper(&format!("window_{}", 1 << level));
        let levels = width_for(width);
        writeln!(out, "    function [{}:0] {name};", levels - 1)?;
        writeln!(out, "        input [{}:0] {value};", width - 1)?;
        writeln!(out, "        reg [{}:0] {zeros};", levels - 1)?;
        for level in (1..=levels).rev() {
            writeln!(out, "        reg [{}:0] {};", (1 << level) - 1, window(level))?;
        }
        writeln!(out, "        begin")?;
        let stop = literal(&Bits::ones((1 << levels) - width), false);
        writeln!(out, "            {} = {{{value}, {stop}}};", window(levels))?;
        for level in (1..=levels).rev() {
            let (whole, half, bit) = (window(level), 1 << (level - 1), level - 1);
            let high = format!("{whole}[{}:{half}]", 2 * half - 1);
            writeln!(out, "            {zeros}[{bit}] = {high} == {};", number(half, 0))?;
            if level > 1 {
                writeln!(
                    out,
                    "            {} = {zeros}[{bit}] ? {whole}[{}:0] : {high};",
                    window(bit),
                    half - 1
                )?;
            }
        }
        writeln!(out, "            {name} = {zeros};\n        end\n    endfunction")
    }
}
