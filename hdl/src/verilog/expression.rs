//! Nodes as Verilog expressions.
//!
//! Verilog widens operands to their context, and makes an expression unsigned if any operand is. Neither
//! rule can act here, because every expression that is printed has exactly its node's width and
//! signedness: a change of width is a concatenation or a part-select, and a change of sign is a
//! cast. The one exception, a widening product, always gets a wire of its own, and so does each
//! of its operands that Verilog would otherwise compute at the product's width.

use super::literal::{literal, number};
use super::printer::Printer;
use crate::netlist::{Binary, Bits, NodeId, Op, Shape, Unary, width_for};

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
            &Op::Clock(clock) => self.names.clocks[clock].clone(),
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
            Op::Input(_)
            | Op::InstanceOutput { .. }
            | Op::Register(_)
            | Op::Latch(_)
            | Op::Pll(_)
            | Op::PortData { .. } => {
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
    pub fn leading_zeros_function(&self, width: usize) -> String {
        let name = self.names.helper(&format!("leading_zeros_{width}"));
        let (value, zeros) = (self.names.helper("value"), self.names.helper("zeros"));
        let window = |level: usize| self.names.helper(&format!("window_{}", 1 << level));
        let levels = width_for(width);
        let mut text = format!("    function [{}:0] {name};\n", levels - 1);
        text += &format!("        input [{}:0] {value};\n", width - 1);
        text += &format!("        reg [{}:0] {zeros};\n", levels - 1);
        for level in (1..=levels).rev() {
            text += &format!("        reg [{}:0] {};\n", (1 << level) - 1, window(level));
        }
        let stop = literal(&Bits::ones((1 << levels) - width), false);
        text += &format!("        begin\n            {} = {{{value}, {stop}}};\n", window(levels));
        for level in (1..=levels).rev() {
            let (whole, half, bit) = (window(level), 1 << (level - 1), level - 1);
            let high = format!("{whole}[{}:{half}]", 2 * half - 1);
            text += &format!("            {zeros}[{bit}] = {high} == {};\n", number(half, 0));
            if level > 1 {
                let (next, low) = (window(bit), format!("{whole}[{}:0]", half - 1));
                text += &format!("            {next} = {zeros}[{bit}] ? {low} : {high};\n");
            }
        }
        text + &format!("            {name} = {zeros};\n        end\n    endfunction\n")
    }
}
