//! Constructors of IR nodes, which fold constants and narrow each result to the bits that can
//! be set.

use crate::ir::{Binary, Ir, MemoryId, Op, Unary, Value, mask, width_of};

impl Ir {
    pub fn read(&mut self, id: MemoryId, address: Value) -> Value {
        let memory = &self.memories[id.0];
        self.insert(Op::Read(id, address), memory.width, memory.lanes.max(self[address].lanes))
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
        let (width, lanes) =
            (sources.iter().map(|&(value, _)| self[value].width).max(), sources.len());
        self.insert(Op::Gather(sources.into()), width.unwrap_or(0), lanes)
    }

    /// A constant in each lane.
    pub fn lane_constants(&mut self, constants: impl IntoIterator<Item = u64>) -> Value {
        let sources: Vec<_> =
            constants.into_iter().map(|constant| (self.constant(constant), 0)).collect();
        self.gather(sources)
    }

    pub fn unary(&mut self, op: Unary, a: Value, width: u32) -> Value {
        match (op, self.as_constant(a)) {
            (_, Some(a)) => self.constant(op.apply(a) & mask(width)),
            (Unary::Copy, ..) if self[a].width <= width => a,
            (Unary::Copy, ..) => self.field(a, 0, width),
            _ => self.insert(Op::Unary(op, a), width, self[a].lanes),
        }
    }

    pub fn truncate(&mut self, a: Value, width: u32) -> Value {
        self.unary(Unary::Copy, a, width)
    }

    /// `width` bits of `a` from bit `low` on, taken from what was packed there if that is one value.
    fn field(&mut self, mut a: Value, mut low: u32, mut width: u32) -> Value {
        loop {
            width = width.min(self[a].width.saturating_sub(low));
            let misses =
                |part: Value| self[part].width <= low || self.low_zeros(part) >= low + width;
            (a, low) = match self[a].op {
                _ if width == 0 => return Value::ZERO,
                Op::Constant(constant) => return self.constant(constant >> low & mask(width)),
                Op::Unary(Unary::Copy, inner) => (inner, low),
                Op::Binary(Binary::Or, part, other) if misses(other) => (part, low),
                Op::Binary(Binary::Or, other, part) if misses(other) => (part, low),
                Op::Binary(op, inner, amount) => match (op, self.as_constant(amount)) {
                    (Binary::Shr, Some(amount)) => (inner, low + amount as u32),
                    (Binary::Shl, Some(amount)) if amount as u32 <= low => {
                        (inner, low - amount as u32)
                    }
                    _ => break,
                },
                _ => break,
            };
        }
        let op = match low {
            0 if self[a].width <= width => return a,
            0 => Op::Unary(Unary::Copy, a),
            _ => Op::Binary(Binary::Shr, a, self.constant(low.into())),
        };
        self.insert(op, width, self[a].lanes)
    }

    /// Some number of low bits that are zero in `a`.
    fn low_zeros(&self, a: Value) -> u32 {
        match self[a].op {
            Op::Constant(constant) => constant.trailing_zeros(),
            Op::Binary(Binary::Shl, _, amount) => self.as_constant(amount).unwrap_or(0) as u32,
            _ => 0,
        }
    }

    /// The value that `a` is the inverse of, if it is made so.
    fn inverse(&self, a: Value) -> Option<Value> {
        let Op::Binary(Binary::Xor, inner, ones) = self[a].op else { return None };
        let width = self[a].width;
        (self.as_constant(ones) == Some(mask(width)) && self[inner].width <= width).then_some(inner)
    }

    pub fn binary(&mut self, op: Binary, mut a: Value, mut b: Value, width: u32) -> Value {
        use Binary::{Add, And, Eq, Lt, Mul, Or, Shl, Shr, Sub, Xor};
        let order = |value| (self.as_constant(value).is_some(), value);
        if op.commutes() && order(a) > order(b) {
            (a, b) = (b, a);
        }
        let (left, right) = (self[a].width, self[b].width);
        let amount = self.as_constant(b).map(|amount| amount.min(64) as u32);
        let width = width.min(match op {
            And => left.min(right),
            Or | Xor => left.max(right),
            Add => left.max(right) + 1,
            Sub => 64,
            Mul => left + right,
            Shl | Shr if left == 0 => 0,
            Shl => left + amount.unwrap_or(mask(right.min(7)) as u32),
            Shr => left.saturating_sub(amount.unwrap_or(0)),
            Eq | Lt => 1,
        });
        match (op, self.as_constant(a), self.as_constant(b)) {
            _ if width == 0 => Value::ZERO,
            (_, Some(a), Some(b)) => self.constant(op.apply(a, b) & mask(width)),
            (Or | Xor | Add | Sub | Shl | Shr, _, Some(0)) | (Mul, _, Some(1)) => {
                self.truncate(a, width)
            }
            (Mul | Lt, _, Some(0)) => Value::ZERO,
            (Shl, _, Some(amount)) if amount >= u64::from(width) => Value::ZERO,
            (And, _, Some(ones)) if ones & mask(width) == mask(width) => self.truncate(a, width),
            (Or, _, Some(ones)) if ones & mask(width) == mask(width) => self.constant(mask(width)),
            (Eq, _, Some(constant)) if width_of(constant) > left => Value::ZERO,
            (Lt, _, Some(constant)) if width_of(constant) > left => Value::ONE,
            (Eq, _, Some(1)) if left == 1 => a,
            (Eq, _, Some(0)) if left == 1 => self.not(a, 1),
            (Shr, _, Some(amount)) => self.field(a, amount as u32, width),
            (And | Or, ..) if a == b => self.truncate(a, width),
            (Xor, _, Some(ones)) if ones == mask(left) && width == left => match self.inverse(a) {
                Some(inner) => inner,
                None => self.insert(Op::Binary(op, a, b), width, self[a].lanes),
            },
            _ => self.insert(Op::Binary(op, a, b), width, self[a].lanes.max(self[b].lanes)),
        }
    }

    pub fn select(&mut self, select: Value, yes: Value, no: Value) -> Value {
        if let Some(inverse) = self.inverse(select) {
            return self.select(inverse, no, yes);
        }
        match (select, yes, no) {
            (Value::ZERO, ..) => no,
            (Value::ONE, ..) => yes,
            (_, Value::ONE, Value::ZERO) => select,
            (_, Value::ZERO, Value::ONE) => self.not(select, 1),
            _ if yes == no => yes,
            _ => {
                let lanes = self[select].lanes.max(self[yes].lanes).max(self[no].lanes);
                self.insert(Op::Select(select, yes, no), self[yes].width.max(self[no].width), lanes)
            }
        }
    }

    /// `op` with a constant on its right.
    pub fn binary_imm(&mut self, op: Binary, a: Value, constant: u64, width: u32) -> Value {
        let constant = self.constant(constant);
        self.binary(op, a, constant, width)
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
