//! Type legalisation: operations of any width, in terms of 64-bit limbs.

use crate::ir::Binary::{self, Add, Eq, Lt, Mul, Shl, Shr, Sub, Xor};
use crate::ir::{Ir, Op, Unary, Value, mask};

/// A value of any width, least significant limb first. Bits past the width are zero.
#[derive(Clone, Debug)]
pub(crate) struct Wide {
    pub width: usize,
    pub limbs: Vec<Value>,
}

impl Wide {
    /// A value whose limbs `limb` makes from their indices and widths.
    pub fn from_fn(width: usize, mut limb: impl FnMut(usize, u32) -> Value) -> Self {
        let limbs = Self::limb_widths(width).enumerate().map(|(index, width)| limb(index, width));
        Self { width, limbs: limbs.collect() }
    }

    pub fn limb_widths(width: usize) -> impl Iterator<Item = u32> {
        (0..width).step_by(64).map(move |low| (width - low).min(64) as u32)
    }

    /// `value`, zero-extended.
    pub fn word(width: usize, value: Value) -> Self {
        Self::from_fn(width, |index, _| if index == 0 { value } else { Value::ZERO })
    }

    /// Limb `index`, or zero past the last.
    pub fn limb(&self, index: usize) -> Value {
        self.limbs.get(index).copied().unwrap_or(Value::ZERO)
    }
}

impl Ir {
    /// `width` bits of `a` from bit `low` upwards, with zeros past its end.
    pub(super) fn slice(&mut self, a: &Wide, low: usize, width: usize) -> Wide {
        let (first, shift) = (low / 64, (low % 64) as u64);
        Wide::from_fn(width, |index, width| {
            let lower = self.binary_imm(Shr, a.limb(first + index), shift, width);
            let upper = self.binary_imm(Shl, a.limb(first + index + 1), 64 - shift, width);
            self.or(lower, upper)
        })
    }

    /// The parts side by side, least significant first.
    pub(super) fn concat<'a>(&mut self, parts: impl IntoIterator<Item = &'a Wide>) -> Wide {
        let (parts, mut low) = (Vec::from_iter(parts), 0);
        let mut result = Wide::word(parts.iter().map(|part| part.width).sum(), Value::ZERO);
        // A run of copies of one bit, as in a sign extension, takes a single select.
        for run in parts.chunk_by(|a, b| a.width == 1 && b.width == 1 && a.limbs == b.limbs) {
            let part = match run {
                [part] => (*part).clone(),
                _ => self.fill(run[0].limbs[0], run.len()),
            };
            let (first, shift) = (low / 64, (low % 64) as u64);
            for (index, &limb) in part.limbs.iter().enumerate() {
                let pieces = [(Shl, shift), (Shr, 64 - shift)];
                let pieces = pieces.map(|(op, amount)| self.binary_imm(op, limb, amount, 64));
                for (target, piece) in result.limbs.iter_mut().skip(first + index).zip(pieces) {
                    *target = self.or(*target, piece);
                }
            }
            low += part.width;
        }
        result
    }

    fn bit(&mut self, a: &Wide, index: usize) -> Value {
        self.slice(a, index, 1).limbs[0]
    }

    /// `width` copies of `bit`.
    pub(super) fn fill(&mut self, bit: Value, width: usize) -> Wide {
        Wide::from_fn(width, |_, width| {
            let ones = self.constant(mask(width));
            self.select(bit, ones, Value::ZERO)
        })
    }

    /// The bit mask of a write to a word of `width` bits, from one enable for each part of it. A sole
    /// enable counts as set, since the port writes only then.
    pub(super) fn spread(&mut self, enables: &Wide, width: usize) -> Wide {
        let part = |index| {
            let enable = if enables.width == 1 { Value::ONE } else { self.bit(enables, index) };
            self.fill(enable, width / enables.width)
        };
        let parts: Vec<Wide> = (0..enables.width).map(part).collect();
        self.concat(&parts)
    }

    pub(super) fn extend(&mut self, a: &Wide, signed: bool, width: usize) -> Wide {
        if signed && (2..width).contains(&a.width) && width <= 64 {
            // LLVM recognises `(a ^ sign) - sign` as a sign extension.
            let sign = 1 << (a.width - 1);
            let biased = self.binary_imm(Xor, a.limbs[0], sign, 64);
            return Wide::word(width, self.binary_imm(Sub, biased, sign, width as u32));
        }
        let sign = if signed { self.bit(a, a.width - 1) } else { Value::ZERO };
        let fill = self.fill(sign, width - a.width);
        self.concat([a, &fill])
    }

    /// `op` on each pair of limbs, with nothing carried between them.
    pub(super) fn limbwise(&mut self, op: Binary, a: &Wide, b: &Wide) -> Wide {
        Wide::from_fn(a.width, |index, width| self.binary(op, a.limb(index), b.limb(index), width))
    }

    pub(super) fn choose(&mut self, select: Value, yes: &Wide, no: &Wide) -> Wide {
        Wide::from_fn(yes.width, |index, _| self.select(select, yes.limbs[index], no.limbs[index]))
    }

    /// A sum or a difference, with the carry or borrow passed from limb to limb.
    pub(super) fn add_or_sub(&mut self, op: Binary, a: &Wide, b: &Wide) -> Wide {
        let mut carry = Value::ZERO;
        Wide::from_fn(a.width, |index, width| {
            let (a, b) = (a.limbs[index], b.limbs[index]);
            let partial = self.binary(op, a, b, width);
            let total = self.binary(op, partial, carry, width);
            let tests =
                if op == Add { [(partial, a), (total, carry)] } else { [(a, b), (partial, carry)] };
            let [first, second] = tests.map(|(low, high)| self.binary(Lt, low, high, 1));
            carry = self.or(first, second);
            total
        })
    }

    /// A product, as wide as its operands. Wide ones are summed in columns of 32 bits,
    /// since vector units have no high half of a 64-bit product.
    pub(super) fn multiply(&mut self, a: &Wide, b: &Wide) -> Wide {
        if a.width <= 64 {
            return self.limbwise(Mul, a, b);
        }
        let (width, count) = (a.width, a.width.div_ceil(32));
        let [a, b] = [a, b].map(|operand| {
            Vec::from_iter((0..count).map(|index| self.slice(operand, 32 * index, 32).limbs[0]))
        });
        let mut columns = vec![Value::ZERO; count + 1];
        for (i, &a) in a.iter().enumerate() {
            for (j, &b) in b.iter().enumerate().take(count - i) {
                let product = self.binary(Mul, a, b, 64);
                let halves = [self.truncate(product, 32), self.binary_imm(Shr, product, 32, 32)];
                for (column, half) in columns[i + j..].iter_mut().zip(halves) {
                    *column = self.binary(Add, *column, half, 64);
                }
            }
        }
        let mut carry = Value::ZERO;
        let digits = Vec::from_iter((0..count).map(|index| {
            let total = self.binary(Add, columns[index], carry, 64);
            carry = self.binary_imm(Shr, total, 32, 32);
            let width = (width - 32 * index).min(32);
            Wide::word(width, self.truncate(total, width as u32))
        }));
        self.concat(&digits)
    }

    /// A logical shift: whole limbs by a barrel shifter, and then the bits within them.
    pub(super) fn shift(&mut self, op: Binary, a: &Wide, amount: &Wide) -> Wide {
        let count = a.limbs.len();
        if count == 1 && amount.limbs.len() == 1 {
            return self.limbwise(op, a, amount);
        }
        // The limb that `steps` whole limbs of shifting bring to `index`.
        let source = |a: &Wide, index: usize, steps: usize| match op {
            Shl => index.checked_sub(steps).map_or(Value::ZERO, |index| a.limb(index)),
            _ => a.limb(index + steps),
        };
        let levels = count.next_power_of_two().trailing_zeros() as usize;
        let mut moved = a.clone();
        for level in 0..levels {
            let select = self.bit(amount, 6 + level);
            moved = Wide::from_fn(64 * count, |index, _| {
                self.select(select, source(&moved, index, 1 << level), moved.limbs[index])
            });
        }
        let beyond = self.slice(amount, 6 + levels, amount.width);
        let beyond = self.any(&beyond);
        let bits = self.truncate(amount.limbs[0], 6);
        let limb_size = self.constant(64);
        let rest = self.binary(Sub, limb_size, bits, 7);
        let back = if op == Shl { Shr } else { Shl };
        Wide::from_fn(a.width, |index, width| {
            let own = self.binary(op, moved.limbs[index], bits, width);
            let spilled = self.binary(back, source(&moved, index, 1), rest, width);
            let shifted = self.or(own, spilled);
            self.select(beyond, Value::ZERO, shifted)
        })
    }

    /// For a negative value, `a >> n` is `!(!a >> n)` with a logical shift.
    pub(super) fn shift_arithmetic(&mut self, a: &Wide, amount: &Wide) -> Wide {
        let sign = self.bit(a, a.width - 1);
        let fill = self.fill(sign, a.width);
        let positive = self.limbwise(Xor, a, &fill);
        let shifted = self.shift(Shr, &positive, amount);
        self.limbwise(Xor, &shifted, &fill)
    }

    pub(super) fn equal(&mut self, a: &Wide, b: &Wide) -> Value {
        a.limbs.iter().zip(&b.limbs).fold(Value::ONE, |all, (&a, &b)| {
            let equal = self.binary(Eq, a, b, 1);
            self.and(all, equal)
        })
    }

    pub(super) fn less(&mut self, a: &Wide, b: &Wide, signed: bool) -> Value {
        let mut less = Value::ZERO;
        for index in 0..a.limbs.len() {
            // With its sign inverted, a two's complement number orders like an unsigned one.
            let is_top = index + 1 == a.limbs.len();
            let bias = if signed && is_top { 1 << ((a.width - 1) % 64) } else { 0 };
            let [a, b] = [a, b].map(|operand| self.binary_imm(Xor, operand.limbs[index], bias, 64));
            let (below, equal) = (self.binary(Lt, a, b, 1), self.binary(Eq, a, b, 1));
            let decided_lower = self.and(equal, less);
            less = self.or(below, decided_lower);
        }
        less
    }

    pub(super) fn any(&mut self, a: &Wide) -> Value {
        let all = a.limbs.iter().fold(Value::ZERO, |all, &limb| self.or(all, limb));
        let none = self.binary(Eq, all, Value::ZERO, 1);
        self.not(none, 1)
    }

    pub(super) fn parity(&mut self, a: &Wide) -> Value {
        let all = a.limbs.iter().fold(Value::ZERO, |all, &limb| self.binary(Xor, all, limb, 64));
        self.build(Op::Unary(Unary::CountOnes, all), 1)
    }

    pub(super) fn leading_zeros(&mut self, a: &Wide, width: u32) -> Value {
        let mut count = Value::ZERO;
        for (index, &limb) in a.limbs.iter().enumerate() {
            let above = a.width.wrapping_sub(64 * (index + 1)) as u64;
            let own = self.build(Op::Unary(Unary::LeadingZeros, limb), 7);
            let total = self.binary_imm(Add, own, above & mask(width), width);
            let is_zero =
                if index == 0 { Value::ZERO } else { self.binary(Eq, limb, Value::ZERO, 1) };
            count = self.select(is_zero, count, total);
        }
        count
    }
}
