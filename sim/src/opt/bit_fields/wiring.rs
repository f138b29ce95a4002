//! A word as the bits of other words, moved to their places.

use crate::ir::{Binary, Ir, Op, Unary, Value, mask, width_of};

/// Some bits of one value, all moved by the same distance.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub source: Value,
    /// The bits of `source` that can be set.
    pub source_bits: u64,
    /// To the left, or to the right if it is negative.
    pub shift: i32,
    /// Its bits, after the shift.
    pub bits: u64,
}

/// The OR of a constant and of fields, of which no two share a bit.
#[derive(Clone, Default)]
pub(super) struct Wiring {
    pub constant: u64,
    pub fields: Vec<Field>,
}

pub(super) fn shifted(bits: u64, shift: i32) -> u64 {
    let op = if shift < 0 { Binary::Shr } else { Binary::Shl };
    op.apply(bits, shift.unsigned_abs().into())
}

/// The bits of `value` that can be set, given those of the values before it.
pub(super) fn possible_bits(ir: &Ir, value: Value, earlier: &[u64]) -> u64 {
    let of = |operand: Value| earlier[operand.index()];
    let bits = match ir[value].op {
        Op::Constant(constant) => constant,
        Op::Unary(Unary::Copy, a) => of(a),
        Op::Binary(Binary::And, a, b) => of(a) & of(b),
        Op::Binary(Binary::Or | Binary::Xor, a, b) | Op::Select(_, a, b) => of(a) | of(b),
        Op::Binary(op @ (Binary::Shl | Binary::Shr), a, by) => {
            ir.as_constant(by).map_or(u64::MAX, |by| op.apply(of(a), by))
        }
        _ => u64::MAX,
    };
    bits & mask(ir[value].width)
}

impl Field {
    pub fn is_like(&self, other: &Self) -> bool {
        (self.source, self.shift) == (other.source, other.shift)
    }

    /// Whether the shift brings along other bits below its top one, among those that are `demanded`.
    fn needs_mask(&self, demanded: u64) -> bool {
        let strays = shifted(self.source_bits, self.shift) & !self.bits;
        strays & demanded & mask(width_of(self.bits)) != 0
    }

    /// The operations that put it into place.
    pub fn cost(&self, demanded: u64) -> u32 {
        let is_cut = self.shift == 0 && width_of(self.source_bits) > width_of(self.bits);
        u32::from(self.shift != 0) + u32::from(is_cut || self.needs_mask(demanded))
    }

    fn build(&self, ir: &mut Ir, demanded: u64) -> Value {
        let (op, top) =
            (if self.shift < 0 { Binary::Shr } else { Binary::Shl }, width_of(self.bits));
        let low = self.bits.trailing_zeros();
        if !self.needs_mask(demanded) {
            ir.binary_imm(op, self.source, self.shift.unsigned_abs().into(), top)
        } else if top - low == 1 {
            // Others are likely to read this one bit too.
            let bit = ir.binary_imm(Binary::Shr, self.source, (low as i32 - self.shift) as u64, 1);
            ir.binary_imm(Binary::Shl, bit, low.into(), top)
        } else {
            let moved = ir.binary_imm(op, self.source, self.shift.unsigned_abs().into(), 64);
            ir.binary_imm(Binary::And, moved, self.bits, top)
        }
    }
}

impl Wiring {
    /// The bits that can be set.
    pub fn bits(&self) -> u64 {
        self.fields.iter().fold(self.constant, |all, field| all | field.bits)
    }

    /// The `bits` of it after a shift.
    pub fn moved(&self, shift: i32, bits: u64) -> Self {
        let moved = |field: &Field| Field {
            shift: field.shift + shift,
            bits: shifted(field.bits, shift) & bits,
            ..*field
        };
        let fields = self.fields.iter().map(moved).filter(|field| field.bits != 0).collect();
        Self { constant: shifted(self.constant, shift) & bits, fields }
    }

    /// The OR of it and `other`, whose fields have none of its bits.
    pub fn joined(mut self, other: &Self) -> Self {
        self.constant |= other.constant;
        for field in &other.fields {
            match self.fields.iter_mut().find(|own| own.is_like(field)) {
                Some(own) => own.bits |= field.bits,
                None => self.fields.push(*field),
            }
        }
        self
    }

    /// The operations that [`build`](Self::build) takes.
    pub fn cost(&self, demanded: u64) -> u32 {
        let parts = self.fields.len() as u32 + u32::from(self.constant != 0);
        self.fields.iter().map(|field| field.cost(demanded)).sum::<u32>() + parts.saturating_sub(1)
    }

    /// A value that equals it in the bits that are `demanded`.
    pub fn build(&self, ir: &mut Ir, demanded: u64) -> Value {
        let mut fields = self.fields.clone();
        fields.sort_unstable_by_key(|field| field.bits);
        let whole = fields.iter().fold(Value::ZERO, |whole, field| {
            let placed = field.build(ir, demanded);
            if whole == Value::ZERO { placed } else { ir.or(whole, placed) }
        });
        ir.binary_imm(Binary::Or, whole, self.constant, 64)
    }
}
