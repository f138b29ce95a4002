//! An assembler of scalar code for x86-64 with BMI2.
//!
//! It takes milliseconds where `rustc` takes many seconds, so code can follow the profile of a run.
//! `rbx` points to the state, and `rbp` into the scratch, where short offsets reach the flags.

mod encoder;
mod executable;
mod registers;
mod values;

use self::encoder::{Encoder, NOT_EQUAL, Place, RAX, RBP, RBX, RCX, RDI, RDX, RSI};
pub(super) use self::executable::can_run;
use self::registers::Home;
use self::values::{AND, CMP, OR, Value, XOR, immediate, register};
use super::Code;
use super::program::{Operand, Source, Statement, Test};
use crate::schedule::kernel::Flags;
use crate::schedule::layout::{Layout, SCRATCH, Slot};

/// Pushes the registers that the caller keeps, and one more to align the stack.
const PROLOGUE: &[u8] = &[0x53, 0x55, 0x41, 0x54, 0x41, 0x55, 0x41, 0x56, 0x41, 0x57, 0x50];
const EPILOGUE: &[u8] = &[0x58, 0x41, 0x5f, 0x41, 0x5e, 0x41, 0x5d, 0x41, 0x5c, 0x5d, 0x5b, 0xc3];
/// An arm that runs more seldom than this leaves the line. It then takes two jumps, and room of its own in the cache.
const OUT_OF_LINE: f32 = 0.18;
/// Such arms lie together by their odds: below 1/16, below 1/256, and the others.
const COLDNESS: [f32; 2] = [1.0 / 16.0, 1.0 / 256.0];

/// The code of `phases`. Locals without a register get slots in `scratch`, whose flags start at the byte `flags`.
pub(super) fn assemble(
    phases: &[Vec<Statement>],
    scratch: &mut Layout,
    flags: usize,
) -> std::io::Result<Code> {
    let (out, homes, spills) = Default::default();
    let mut assembler = Assembler { out, centre: flags + 128, scratch, homes, spills };
    let entries = Vec::from_iter(phases.iter().map(|phase| assembler.phase(phase)));
    let (code, entries) = assembler.out.finish(&entries);
    executable::load(&code, &entries)
}

struct Assembler<'a> {
    out: Encoder,
    /// The byte of the scratch that `rbp` points to.
    centre: usize,
    scratch: &'a mut Layout,
    /// Of the locals of the present kernel.
    homes: Vec<Home>,
    spills: Vec<Slot>,
}

impl Assembler<'_> {
    fn phase(&mut self, body: &[Statement]) -> encoder::Label {
        // Phases may run side by side.
        self.spills.clear();
        self.scratch.end_line();
        let entry = self.out.label();
        self.out.place(entry);
        self.out.bytes(PROLOGUE);
        self.load(8, RBX, register(RDI));
        let centre = Place::Memory { base: RSI, index: None, offset: self.centre as i32 };
        self.out.instruction(8, &[0x8d], RBP, centre);
        self.block(body, 1.0);
        self.out.bytes(EPILOGUE);
        entry
    }

    fn place(&self, slot: Slot) -> Place {
        let (base, offset) = match slot.offset.checked_sub(SCRATCH) {
            Some(offset) => (RBP, offset as i32 - self.centre as i32),
            None => (RBX, slot.offset as i32),
        };
        Place::Memory { base, index: None, offset }
    }

    fn value(&self, operand: Operand) -> Value {
        let slot = match operand.source {
            Source::Constant(constant) => return Value::Constant(constant),
            Source::Slot(slot) => slot,
            Source::Local(local) => match self.homes[local] {
                Home::Register(own) => return register(own),
                Home::Spill(index) => self.spills[index],
            },
        };
        Value::At(self.place(slot), slot.size)
    }

    /// Statements that run with these `odds`.
    fn block(&mut self, body: &[Statement], odds: f32) {
        for statement in body {
            match *statement {
                Statement::Assign { local, width, value } => match self.homes[local] {
                    Home::Register(home) => {
                        let result = self.compute(home, width, value);
                        self.load(8, home, register(result));
                    }
                    Home::Spill(index) => {
                        let result = self.compute(RAX, width, value);
                        self.store(8, self.place(self.spills[index]), register(result));
                    }
                },
                Statement::Store { slot, value, ref wakes } => {
                    let (place, mut value) = (self.place(slot), self.value(value));
                    if !wakes.is_empty() {
                        if let Value::At(..) = value {
                            value = register(self.in_register(value, RCX));
                        }
                        self.arithmetic(CMP, slot.size, place, value);
                    }
                    self.store(slot.size, place, value);
                    self.wake_if(NOT_EQUAL, wakes);
                }
                Statement::Write { memory, enable, address, data, mask, ref wakes } => {
                    match enable {
                        Some(enable) if !wakes.is_empty() => {
                            let holds = self.test(enable);
                            self.wake_if(holds, wakes);
                        }
                        _ => wakes.iter().for_each(|&flags| self.set(flags)),
                    }
                    let is_off = enable.map(|enable| self.test(enable) ^ 1);
                    let word = self.word(memory, address, memory.spare_row(), is_off);
                    self.write(memory.first.size, word, data, mask);
                }
                Statement::If { test, odds: own, ref arms } => self.branch(test, own, arms, odds),
                Statement::Set(flags) => self.set(flags),
                Statement::Clear(Flags { word, bits }) => {
                    self.arithmetic(AND, 4, self.place(word), Value::Constant((!bits).into()))
                }
                Statement::Kernel { locals, ref body } => {
                    self.homes = registers::allocate(locals, body);
                    let spills =
                        self.homes.iter().filter(|home| matches!(home, Home::Spill(_))).count();
                    let more = self.spills.len()..spills;
                    self.spills.extend(more.map(|_| self.scratch.allocate(u64::BITS, 1)));
                    self.block(body, odds);
                }
                Statement::Call { addresses, audit, result } => {
                    self.load(8, RDI, register(RBX));
                    self.load(8, RSI, Value::At(self.place(audit), 8));
                    self.load(8, RDX, Value::At(self.place(addresses.lane(1)), 8));
                    self.out.instruction(4, &[0xff], 2, self.place(addresses));
                    self.store(result.size, self.place(result), register(RAX));
                }
            }
        }
    }

    /// Leaves the flags alone.
    fn store(&mut self, size: usize, place: Place, value: Value) {
        let wide = u8::from(size > 1);
        if let Value::Constant(constant) = value
            && let Some(constant) = immediate(constant, size)
        {
            self.out.instruction(size, &[0xc6 | wide], 0, place);
            self.out.bytes(&constant.to_le_bytes()[..size.min(4)]);
        } else {
            let from = self.in_register(value, RCX);
            self.out.instruction(size, &[0x88 | wide], from, place);
        }
    }

    fn write(&mut self, size: usize, word: Place, data: Operand, mask: Option<Operand>) {
        let Some(mask) = mask else { return self.store(size, word, self.value(data)) };
        // The word may be indexed by `rax`, so `rbp` is saved and holds the mask. No memory lies in the scratch.
        const PUSH_RBP: u8 = 0x55;
        const POP_RBP: u8 = 0x5d;
        self.load(8, RCX, self.value(data));
        self.arithmetic(XOR, size, Place::Register(RCX), Value::At(word, size));
        self.out.bytes(&[PUSH_RBP]);
        let mask = self.in_register(self.value(mask), RBP);
        self.arithmetic(AND, 8, Place::Register(RCX), register(mask));
        self.out.bytes(&[POP_RBP]);
        self.arithmetic(XOR, size, word, register(RCX));
    }

    fn set(&mut self, Flags { word, bits }: Flags) {
        self.arithmetic(OR, 4, self.place(word), Value::Constant(bits.into()));
    }

    /// Without a branch.
    fn wake_if(&mut self, condition: encoder::Condition, wakes: &[Flags]) {
        if !wakes.is_empty() {
            self.set_if(condition, RAX);
        }
        for &Flags { word, bits } in wakes {
            self.out.instruction(4, &[0x69], RCX, Place::Register(RAX));
            self.out.bytes(&bits.to_le_bytes());
            self.arithmetic(OR, 4, self.place(word), register(RCX));
        }
    }

    fn branch(&mut self, test: Test, odds: f32, [yes, no]: &[Vec<Statement>; 2], outer: f32) {
        let swaps = yes.is_empty() || !no.is_empty() && odds > 0.5;
        let (rare, usual, odds) = if swaps { (no, yes, 1.0 - odds) } else { (yes, no, odds) };
        let (is_rare, [other, end]) =
            (self.test(test.inverted_if(swaps)), [(); 2].map(|()| self.out.label()));
        if odds < OUT_OF_LINE {
            self.out.jump(Some(is_rare), other);
            let coldness = COLDNESS.iter().filter(|&&limit| outer * odds < limit).count();
            let line = self.out.leave_line(1 + coldness as u32, other);
            self.block(rare, outer * odds);
            self.out.jump(None, end);
            self.out.resume(line);
        } else {
            self.out.jump(Some(is_rare ^ 1), other);
            self.block(rare, outer * odds);
            if !usual.is_empty() {
                self.out.jump(None, end);
            }
            self.out.place(other);
        }
        self.block(usual, outer * (1.0 - odds));
        self.out.place(end);
    }
}
