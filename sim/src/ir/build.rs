//! The constructors of nodes, and the rules that give each its type.
//!
//! Type inference is also the known-bits analysis: a node is only as wide as its result can be, so
//! later stages can store and compute it in the narrowest integer.

use crate::ir::{Binary, Ir, MemoryId, Op, RegisterId, Type, Unary, Value, mask, width_of};

impl Ir {
    /// The lanes of `op`, and the width past which all bits of its result are zero.
    pub fn infer(&self, op: &Op) -> Type {
        use Binary::{Add, And, Eq, Lt, Mul, Or, Shl, Shr, Sub, Xor};
        let (width, lanes) = match *op {
            Op::Constant(constant) => (width_of(constant), 1),
            Op::Register(id) => (self[id].width, self[id].lanes),
            Op::Read(id, address) => (self[id].width, self[id].lanes.max(self[address].lanes)),
            Op::Gather(ref sources) => (
                sources.iter().map(|&(source, _)| self[source].width).fold(0, u32::max),
                sources.len(),
            ),
            Op::Unary(Unary::Copy, a) => (self[a].width, self[a].lanes),
            Op::Unary(Unary::LeadingZeros | Unary::CountOnes, a) => (width_of(64), self[a].lanes),
            Op::Binary(op, a, b) => {
                let (left, right) = (self[a].width, self[b].width);
                let amount = self.as_constant(b).map(|amount| amount.min(64) as u32);
                let width = match op {
                    And => left.min(right),
                    Or | Xor => left.max(right),
                    Add => left.max(right) + 1,
                    Sub => 64,
                    Mul => left + right,
                    Shl | Shr if left == 0 => 0,
                    Shl => left + amount.unwrap_or(mask(right.min(7)) as u32),
                    Shr => left.saturating_sub(amount.unwrap_or(0)),
                    Eq | Lt => 1,
                };
                (width.min(64), self[a].lanes.max(self[b].lanes))
            }
            Op::Select(condition, yes, no) => {
                let lanes = self[condition].lanes.max(self[yes].lanes).max(self[no].lanes);
                (self[yes].width.max(self[no].width), lanes)
            }
        };
        Type { width, lanes }
    }

    /// Whether `op` is a shift by a constant that leaves nothing in the low `width` bits.
    pub(super) fn shifts_all_out(&self, op: &Op, width: u32) -> bool {
        matches!(*op, Op::Binary(Binary::Shl, _, by) if self.as_constant(by) >= Some(width.into()))
    }

    /// The low `width` bits of `op`, as the simplest and narrowest node that is found for them.
    pub fn build(&mut self, mut op: Op, width: u32) -> Value {
        // One order of operands lets `a + b` and `b + a` share a node, and puts constants right.
        let rank = |value| (self.as_constant(value).is_some(), value);
        match op {
            Op::Gather(sources) => return self.gather(sources.iter().copied()),
            Op::Binary(kind, a, b) if kind.commutes() && rank(a) > rank(b) => {
                op = Op::Binary(kind, b, a)
            }
            _ => {}
        }
        let inferred = self.infer(&op);
        let width = width.min(inferred.width);
        if width == 0 || self.shifts_all_out(&op, width) {
            return Value::ZERO;
        }
        let folded = if self.folds { self.fold(&op, width) } else { None };
        folded.unwrap_or_else(|| self.insert(op, width, inferred.lanes))
    }

    /// For each lane, a lane of another value. Wiring that changes nothing leaves no node.
    pub fn gather(&mut self, sources: impl IntoIterator<Item = (Value, usize)>) -> Value {
        let resolve = |(value, lane): (Value, usize)| {
            let lane = if self[value].lanes == 1 { 0 } else { lane };
            match &self[value].op {
                Op::Gather(inner) => inner[lane],
                _ => (value, lane),
            }
        };
        let mut sources: Vec<(Value, usize)> = sources.into_iter().map(resolve).collect();
        if sources.iter().all(|source| *source == sources[0]) {
            sources.truncate(1);
        }
        let (first, _) = sources[0];
        if sources.iter().copied().eq((0..self[first].lanes).map(|lane| (first, lane))) {
            return first;
        }
        let op = Op::Gather(sources.into());
        let Type { width, lanes } = self.infer(&op);
        self.insert(op, width, lanes)
    }

    pub fn constant(&mut self, value: u64) -> Value {
        self.insert(Op::Constant(value), width_of(value), 1)
    }

    /// A constant in each lane.
    pub fn lane_constants(&mut self, constants: impl IntoIterator<Item = u64>) -> Value {
        let sources = Vec::from_iter(constants.into_iter().map(|own| (self.constant(own), 0)));
        self.gather(sources)
    }

    /// What a register holds.
    pub fn load(&mut self, id: RegisterId) -> Value {
        self.build(Op::Register(id), 64)
    }

    pub fn read(&mut self, id: MemoryId, address: Value) -> Value {
        self.build(Op::Read(id, address), 64)
    }

    pub fn truncate(&mut self, a: Value, width: u32) -> Value {
        self.build(Op::Unary(Unary::Copy, a), width)
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value, width: u32) -> Value {
        self.build(Op::Binary(op, a, b), width)
    }

    /// `op` with a constant on its right.
    pub fn binary_imm(&mut self, op: Binary, a: Value, constant: u64, width: u32) -> Value {
        let constant = self.constant(constant);
        self.binary(op, a, constant, width)
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.build(Op::Select(condition, yes, no), 64)
    }

    pub fn and(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::And, a, b, 64)
    }

    pub fn or(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::Or, a, b, 64)
    }

    pub fn not(&mut self, a: Value, width: u32) -> Value {
        self.binary_imm(Binary::Xor, a, mask(width), width)
    }
}
