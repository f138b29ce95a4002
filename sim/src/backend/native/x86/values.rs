//! Instruction selection for expressions and tests.
//!
//! A register holds its value with all higher bits zero. `rax` takes a result whose home is in
//! memory, and `rcx` an operand that an instruction cannot take as it is.

use super::Assembler;
use super::encoder::{BELOW, Condition, EQUAL, NOT_EQUAL, Place, RAX, RBX, RCX, Register};
use crate::backend::native::program::{Expression, Operand, Relation, Source, Test};
use crate::ir::{Binary, Unary, mask};
use crate::schedule::layout::MemoryLayout;

/// Where an operand is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Value {
    Constant(u64),
    /// With the bytes that may be read there.
    At(Place, usize),
}

pub(super) const fn register(register: Register) -> Value {
    Value::At(Place::Register(register), 8)
}

/// The arithmetic instructions, by the numbers that their opcodes contain.
pub(super) const ADD: u8 = 0;
pub(super) const OR: u8 = 1;
pub(super) const AND: u8 = 4;
pub(super) const SUB: u8 = 5;
pub(super) const XOR: u8 = 6;
pub(super) const CMP: u8 = 7;

const ANDN: [u8; 3] = [0, 2, 0xf2];
const BZHI: [u8; 3] = [0, 2, 0xf5];
const SHLX: [u8; 3] = [1, 2, 0xf7];
const SHRX: [u8; 3] = [3, 2, 0xf7];
const RORX: [u8; 3] = [3, 3, 0xf0];

/// The bytes in which `width` bits are computed.
fn size_of(width: u32) -> usize {
    if width > 32 { 8 } else { 4 }
}

/// `constant` as the immediate of an instruction on `size` bytes, if it can be one.
pub(super) fn immediate(constant: u64, size: usize) -> Option<i32> {
    if size == 8 { i32::try_from(constant as i64).ok() } else { Some(constant as i32) }
}

impl Assembler<'_> {
    /// Leaves the flags alone. With a `size` of 4 it may drop the upper half.
    pub(super) fn load(&mut self, size: usize, to: Register, value: Value) {
        match value {
            _ if value == register(to) => {}
            Value::Constant(constant) => self.out.constant(to, constant & mask(8 * size as u32)),
            Value::At(place, 1) => self.extend_byte(to, place),
            Value::At(place, 2) => self.out.instruction(4, &[0x0f, 0xb7], to, place),
            Value::At(place, bytes) => self.out.instruction(size.min(bytes), &[0x8b], to, place),
        }
    }

    fn extend_byte(&mut self, to: Register, place: Place) {
        self.out.instruction(
            if matches!(place, Place::Register(_)) { 1 } else { 4 },
            &[0x0f, 0xb6],
            to,
            place,
        );
    }

    /// Where `size` bytes of `value` can be read, which is `spare` if need be.
    pub(super) fn readable(&mut self, size: usize, value: Value, spare: Register) -> Place {
        match value {
            Value::At(place, bytes) if bytes >= size => place,
            _ => Place::Register(self.in_register(value, spare)),
        }
    }

    pub(super) fn in_register(&mut self, value: Value, spare: Register) -> Register {
        if let Value::At(Place::Register(own), _) = value {
            return own;
        }
        self.load(8, spare, value);
        spare
    }

    /// `left = left op right`, or for [`CMP`] only the flags.
    pub(super) fn arithmetic(&mut self, op: u8, size: usize, left: Place, right: Value) {
        let wide = u8::from(size > 1);
        if let Value::Constant(constant) = right
            && let Some(constant) = immediate(constant, size)
        {
            let is_short = size > 1 && i8::try_from(constant).is_ok();
            self.out.instruction(size, &[0x80 | u8::from(is_short) << 1 | wide], op, left);
            self.out.bytes(&constant.to_le_bytes()[..if is_short { 1 } else { size.min(4) }]);
        } else if let Place::Register(left) = left {
            let right = self.readable(size, right, RCX);
            self.out.instruction(size, &[op << 3 | 2 | wide], left, right);
        } else {
            let right = self.in_register(right, RCX);
            self.out.instruction(size, &[op << 3 | wide], right, left);
        }
    }

    pub(super) fn move_if(
        &mut self,
        condition: Condition,
        size: usize,
        to: Register,
        value: Value,
    ) {
        let from = self.readable(size, value, RCX);
        self.out.instruction(size, &[0x0f, 0x40 | condition], to, from);
    }

    pub(super) fn set_if(&mut self, condition: Condition, to: Register) {
        self.out.instruction(1, &[0x0f, 0x90 | condition], 0, Place::Register(to));
        self.extend_byte(to, Place::Register(to));
    }

    /// `to` takes the low `width` bits of `value`.
    fn truncate(&mut self, to: Register, value: Value, width: u32) {
        match (value, width) {
            (_, 64) => self.load(8, to, value),
            (Value::At(place, bytes), 32) => self.load(4, to, Value::At(place, bytes.min(4))),
            (Value::At(place @ Place::Register(_), _), 8 | 16) => {
                self.load(4, to, Value::At(place, width as usize / 8))
            }
            (_, ..=32) => {
                self.load(4, to, value);
                self.arithmetic(AND, 4, Place::Register(to), Value::Constant(mask(width)));
            }
            _ => {
                let from = self.readable(8, value, to);
                self.out.constant(RCX, width.into());
                self.out.vex(8, BZHI, to, RCX, from);
            }
        }
    }

    /// Sets the flags, and returns the condition that then says that `test` holds.
    pub(super) fn test(&mut self, Test { relation, operands, is_inverted }: Test) -> Condition {
        let ([a, b], width) =
            (operands.map(|own| self.value(own)), operands[0].width.max(operands[1].width));
        let holds = match (relation, a, b) {
            (Relation::Overlap, _, Value::Constant(bits)) if bits == mask(operands[0].width) => {
                let operands = [operands[0], Operand::constant(0)];
                self.test(Test { relation: Relation::Equal, operands, is_inverted: true })
            }
            (Relation::Overlap, _, Value::Constant(bits)) => {
                self.test_bits(a, bits);
                NOT_EQUAL
            }
            (Relation::Overlap, ..) => unreachable!("a mask is a constant"),
            (Relation::Equal, Value::At(Place::Register(own), _), Value::Constant(0)) => {
                self.out.instruction(size_of(width), &[0x85], own, Place::Register(own));
                EQUAL
            }
            _ => {
                let left = self.readable(size_of(width), a, RAX);
                self.arithmetic(CMP, size_of(width), left, b);
                if relation == Relation::Equal { EQUAL } else { BELOW }
            }
        };
        holds ^ u8::from(is_inverted)
    }

    fn test_bits(&mut self, word: Value, bits: u64) {
        let size = size_of(crate::ir::width_of(bits));
        let place = self.readable(size, word, RAX);
        if size == 8 {
            self.out.constant(RCX, bits);
            self.out.instruction(8, &[0x85], RCX, place);
        } else {
            self.out.instruction(4, &[0xf7], 0, place);
            self.out.bytes(&bits.to_le_bytes()[..4]);
        }
    }

    /// Computes `value`, which may overwrite an operand in `to`. Returns the register that has it.
    pub(super) fn compute(&mut self, to: Register, width: u32, value: Expression) -> Register {
        let size = size_of(width);
        match value {
            Expression::Unary(Unary::Copy, a) if a.width <= width => {
                self.load(size, to, self.value(a))
            }
            Expression::Unary(Unary::Copy, a) => self.truncate(to, self.value(a), width),
            Expression::Unary(op, a) => {
                let from = self.readable(8, self.value(a), RCX);
                self.out.bytes(&[0xf3]);
                self.out.instruction(
                    8,
                    &[0x0f, if op == Unary::CountOnes { 0xb8 } else { 0xbd }],
                    to,
                    from,
                );
                self.keep(to, width, 7);
            }
            Expression::Binary(op @ (Binary::Shl | Binary::Shr), a, by) => match by.source {
                Source::Constant(by) => self.shift(op, to, width, a, by.min(64) as u32),
                _ => self.shift_by(op, to, width, a, by),
            },
            Expression::Binary(op, a, b) => return self.binary(op, to, width, a, b),
            Expression::Test(test) => {
                let holds = self.test(test);
                self.set_if(holds, to);
            }
            Expression::Select(test, yes, no) => return self.select(to, width, test, yes, no),
            Expression::Read(memory, address) => {
                let word = self.word(memory, address, memory.zero_row(), None);
                self.load(size, to, Value::At(word, memory.first.size));
            }
        }
        to
    }

    /// Keeps `width` bits of a register that may have `present` ones.
    fn keep(&mut self, own: Register, width: u32, present: u32) {
        if width < present {
            self.truncate(own, register(own), width);
        }
    }

    fn binary(
        &mut self,
        op: Binary,
        mut to: Register,
        width: u32,
        mut a: Operand,
        mut b: Operand,
    ) -> Register {
        if op.commutes() && self.value(b) == register(to) {
            (a, b) = (b, a);
        }
        let (size, [left, right]) = (size_of(width), [a, b].map(|own| self.value(own)));
        if right == register(to) && left != right {
            to = RAX;
        }
        self.load(size, to, left);
        let (opcode, present) = match op {
            Binary::And => (Some(AND), a.width.min(b.width)),
            Binary::Or => (Some(OR), a.width.max(b.width)),
            Binary::Xor => (Some(XOR), a.width.max(b.width)),
            Binary::Add => (Some(ADD), a.width.max(b.width) + 1),
            Binary::Sub => (Some(SUB), 64),
            _ => (None, a.width + b.width),
        };
        match opcode {
            Some(opcode) => self.arithmetic(opcode, size, Place::Register(to), right),
            None => {
                let factor = self.readable(size, right, RCX);
                self.out.instruction(size, &[0x0f, 0xaf], to, factor);
            }
        }
        self.keep(to, width, present.min(8 * size as u32));
        to
    }

    fn shift(&mut self, op: Binary, to: Register, width: u32, a: Operand, by: u32) {
        let (value, is_left) = (self.value(a), op == Binary::Shl);
        if by >= if is_left { width } else { a.width } {
            return self.out.constant(to, 0);
        }
        let size = size_of(if is_left { width } else { a.width.min(by + width) });
        let present = if is_left { a.width + by } else { a.width - by };
        // A rotation needs no move, and is as good if what comes round is zero or is cut off.
        let rotates = if is_left { present <= 8 * size as u32 } else { width < present };
        if let Value::At(place, bytes) = value
            && rotates
            && by > 0
            && bytes >= size
            && value != register(to)
        {
            self.out.vex(size, RORX, to, 0, place);
            self.out.bytes(&[if is_left { 8 * size as u32 - by } else { by } as u8]);
            return self.keep(to, width, if is_left { present } else { 8 * size as u32 });
        }
        self.load(size, to, value);
        if by > 0 {
            self.out.instruction(size, &[0xc1], if is_left { 4 } else { 5 }, Place::Register(to));
            self.out.bytes(&[by as u8]);
        }
        self.keep(to, width, if by == 0 { present } else { present.min(8 * size as u32) });
    }

    fn shift_by(&mut self, op: Binary, to: Register, width: u32, a: Operand, by: Operand) {
        let amount = self.in_register(self.value(by), RCX);
        let may_pass_all = by.width > 6;
        if may_pass_all {
            self.arithmetic(CMP, size_of(by.width), Place::Register(amount), Value::Constant(64));
        }
        let from = self.readable(8, self.value(a), RAX);
        self.out.vex(8, if op == Binary::Shl { SHLX } else { SHRX }, to, amount, from);
        if may_pass_all {
            self.move_if(BELOW ^ 1, 8, to, Value::Constant(0));
        }
        let farthest = if op == Binary::Shl { mask(by.width.min(7)) as u32 } else { 0 };
        self.keep(to, width, (a.width + farthest).min(64));
    }

    fn select(
        &mut self,
        to: Register,
        width: u32,
        test: Test,
        yes: Operand,
        no: Operand,
    ) -> Register {
        let [bit, bits] = test.operands;
        if width == 1 && test.relation == Relation::Overlap && bit.width == 1 && bits.width == 1 {
            let [yes, no] = if test.is_inverted { [no, yes] } else { [yes, no] };
            match (yes.source, no.source) {
                (_, Source::Constant(0)) => return self.binary(Binary::And, to, 1, bit, yes),
                (Source::Constant(1), _) => return self.binary(Binary::Or, to, 1, bit, no),
                (Source::Constant(0), _) => {
                    let inverted = self.in_register(self.value(bit), RAX);
                    let other = self.readable(4, self.value(no), RCX);
                    self.out.vex(4, ANDN, to, inverted, other);
                    return to;
                }
                _ => {}
            }
        }
        let (mut holds, [mut yes, mut no]) =
            (self.test(test), [yes, no].map(|own| self.value(own)));
        let is_direct = |value| matches!(value, Value::At(_, bytes) if bytes >= size_of(width));
        if yes == register(to) || no != register(to) && is_direct(no) && !is_direct(yes) {
            (holds, yes, no) = (holds ^ 1, no, yes);
        }
        self.load(size_of(width), to, no);
        self.move_if(holds, size_of(width), to, yes);
        to
    }

    /// The word at `address`, or that of the row `instead` if that is past the end or the condition
    /// `is_off` holds now. It may use `rax` as its index.
    pub(super) fn word(
        &mut self,
        memory: MemoryLayout,
        address: Operand,
        instead: usize,
        is_off: Option<Condition>,
    ) -> Place {
        let (value, instead) = (self.value(address), Value::Constant(instead as u64));
        let may_miss = mask(address.width) >= memory.depth as u64;
        let row = match value {
            Value::Constant(row) if is_off.is_none() && row < memory.depth as u64 => {
                return self.place(memory.word(row as usize, 0));
            }
            _ if may_miss || is_off.is_some() => {
                self.load(8, RAX, value);
                is_off.into_iter().for_each(|is_off| self.move_if(is_off, 8, RAX, instead));
                if may_miss {
                    self.arithmetic(
                        CMP,
                        8,
                        Place::Register(RAX),
                        Value::Constant(memory.depth as u64),
                    );
                    self.move_if(BELOW ^ 1, 8, RAX, instead);
                }
                RAX
            }
            _ => self.in_register(value, RAX),
        };
        Place::Memory {
            base: RBX,
            index: Some((row, memory.first.size)),
            offset: memory.first.offset as i32,
        }
    }
}
