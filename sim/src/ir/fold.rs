//! Constant folding and algebraic simplification, which apply whenever a node is built.
//!
//! Each rule is an identity on words, given that no operand has a bit set past its width. As every
//! pass builds its result anew, what one pass uncovers is folded before the next one starts.

use crate::ir::Binary::{self, Add, And, Eq, Lt, Mul, Or, Shl, Shr, Sub, Xor};
use crate::ir::{Ir, Op, Unary, Value, mask, width_of};

impl Ir {
    /// A simpler value for the low `width` bits of `op`, if a rule gives one.
    pub(super) fn fold(&mut self, op: &Op, width: u32) -> Option<Value> {
        match *op {
            Op::Unary(Unary::Copy, a) if self[a].width <= width => Some(a),
            Op::Unary(Unary::Copy, a) => Some(self.extract(a, 0, width)),
            Op::Unary(op, a) => Some(self.constant(op.apply(self.as_constant(a)?) & mask(width))),
            Op::Binary(op, a, b) => self.fold_binary(op, a, b, width),
            Op::Select(Value::ZERO, _, arm) | Op::Select(Value::ONE, arm, _) => Some(arm),
            Op::Select(condition, yes, no) => match (self.inverse(condition), yes, no) {
                (Some(inverse), ..) => Some(self.select(inverse, no, yes)),
                (_, Value::ONE, Value::ZERO) => Some(condition),
                (_, Value::ZERO, Value::ONE) => Some(self.not(condition, 1)),
                _ => (yes == no).then_some(yes),
            },
            Op::Constant(_) | Op::Register(_) | Op::Read(..) | Op::Gather(_) => None,
        }
    }

    fn fold_binary(&mut self, op: Binary, a: Value, b: Value, width: u32) -> Option<Value> {
        let (left, ones) = (self[a].width, mask(width));
        Some(match (op, self.as_constant(a), self.as_constant(b)) {
            (_, Some(a), Some(b)) => self.constant(op.apply(a, b) & ones),
            (Or | Xor | Add | Sub | Shl | Shr, _, Some(0)) | (Mul, _, Some(1)) => {
                self.truncate(a, width)
            }
            (Mul | Lt, _, Some(0)) => Value::ZERO,
            (And, _, Some(b)) if b & ones == ones => self.truncate(a, width),
            (Or, _, Some(b)) if b & ones == ones => self.constant(ones),
            (Eq, _, Some(b)) if width_of(b) > left => Value::ZERO,
            (Lt, _, Some(b)) if width_of(b) > left => Value::ONE,
            (Eq, _, Some(1)) if left == 1 => a,
            (Eq, _, Some(0)) if left == 1 => self.not(a, 1),
            (Shr, _, Some(amount)) => self.extract(a, amount as u32, width),
            (And | Or, ..) if a == b => self.truncate(a, width),
            // A mask of all bits or none is a choice, which can skip the other operand.
            (And, None, None)
                if width > 1 && [a, b].iter().any(|&own| self.fills(own, ones).is_some()) =>
            {
                let (condition, other) = self
                    .fills(a, ones)
                    .map(|own| (own, b))
                    .or(self.fills(b, ones).map(|own| (own, a)))?;
                let other = self.truncate(other, width);
                self.select(condition, other, Value::ZERO)
            }
            // What all lanes share is combined first, and so computed once.
            (And, None, None)
                if self[a].lanes != self[b].lanes && (left, self[b].width) == (1, 1) =>
            {
                let [(u, x), (v, y)] = [a, b].map(|bit| self.factors(bit));
                let shared = (u != Value::ONE && v != Value::ONE).then(|| self.and(u, v))?;
                self.and(shared, if x == Value::ONE { y } else { x })
            }
            (Xor, _, Some(b)) if b == ones && width == left => self.inverse(a)?,
            _ => return None,
        })
    }

    /// `width` bits of `a` from bit `low` on. It looks through the shifts and ORs of a
    /// concatenation, so a field that was packed into a word comes back as it went in.
    fn extract(&mut self, mut a: Value, mut low: u32, mut width: u32) -> Value {
        loop {
            width = width.min(self[a].width.saturating_sub(low));
            let misses =
                |part: Value| self[part].width <= low || self.trailing_zeros(part) >= low + width;
            (a, low) = match self[a].op {
                _ if width == 0 => return Value::ZERO,
                Op::Constant(constant) => return self.constant(constant >> low & mask(width)),
                Op::Unary(Unary::Copy, inner) => (inner, low),
                Op::Binary(Or, part, other) if misses(other) => (part, low),
                Op::Binary(Or, other, part) if misses(other) => (part, low),
                Op::Binary(op, inner, amount) => match (op, self.as_constant(amount)) {
                    (Shr, Some(amount)) => (inner, low + amount as u32),
                    (Shl, Some(amount)) if amount as u32 <= low => (inner, low - amount as u32),
                    _ => break,
                },
                _ => break,
            };
        }
        let op = match low {
            0 if self[a].width <= width => return a,
            0 => Op::Unary(Unary::Copy, a),
            _ => Op::Binary(Shr, a, self.constant(low.into())),
        };
        self.insert(op, width, self[a].lanes)
    }

    /// The bit that decides whether `a` has all of `ones` or is zero, if it is such a mask.
    fn fills(&self, a: Value, ones: u64) -> Option<Value> {
        let Op::Select(condition, yes, Value::ZERO) = self[a].op else { return None };
        (self.as_constant(yes)? & ones == ones).then_some(condition)
    }

    /// How many low bits of `a` are known to be zero.
    fn trailing_zeros(&self, a: Value) -> u32 {
        match self[a].op {
            Op::Constant(constant) => constant.trailing_zeros(),
            Op::Binary(Shl, _, amount) => self.as_constant(amount).unwrap_or(0) as u32,
            _ => 0,
        }
    }

    /// Two bits whose AND is `bit`: what all its lanes share, and the rest.
    pub fn factors(&self, bit: Value) -> (Value, Value) {
        let fit = |u: Value, x: Value| (self[u].lanes, self[u].width, self[x].width) == (1, 1, 1);
        match self[bit].op {
            _ if self[bit].lanes == 1 => (bit, Value::ONE),
            Op::Binary(And, u, x) | Op::Binary(And, x, u) if fit(u, x) => (u, x),
            _ => (Value::ONE, bit),
        }
    }

    /// `x`, if `a` is `!x`.
    fn inverse(&self, a: Value) -> Option<Value> {
        let Op::Binary(Xor, inner, ones) = self[a].op else { return None };
        let width = self[a].width;
        (self.as_constant(ones) == Some(mask(width)) && self[inner].width <= width).then_some(inner)
    }
}
