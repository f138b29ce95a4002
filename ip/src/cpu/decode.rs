//! The instruction decoder.

use cyclane_hdl::prelude::*;

use super::trap::{Cause, Trap};

/// Registers are named by six bits, of which the highest is 1 for a floating-point one. So 0 is `x0`,
/// which also stands for no register.
pub(super) const REGISTER_BITS: usize = 6;

/// An instruction. Its *sum* is the immediate plus the first source, or plus its own address: that is
/// the address of a load, a store or a jump, and the result if no unit makes another.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Instruction {
    pub word: Signal,
    pub sources: [Signal; 3],
    pub destination: Signal,
    pub immediate: Signal,
    pub adds_to_pc: Signal,
    pub is: Opcode,
}

/// The unit that an instruction is for. At most one bit is 1.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Opcode {
    pub alu: Signal,
    pub branch: Signal,
    pub jump: Signal,
    pub load: Signal,
    pub store: Signal,
    pub multiply: Signal,
    pub divide: Signal,
    pub csr: Signal,
    /// `fence` or `fence.i`.
    pub fence: Signal,
    pub mret: Signal,
    pub wfi: Signal,
    pub sign_injection: Signal,
    /// A comparison, a minimum, a maximum, a class or a conversion to an integer.
    pub short_float: Signal,
    /// A sum, a product, both, or a conversion from an integer.
    pub long_float: Signal,
    /// A quotient or a root.
    pub float_divide: Signal,
}

impl Instruction {
    pub fn funct3(&self) -> Signal {
        self.word.bits(12..15)
    }

    /// Whether its result reaches the registers after it has left the pipeline.
    pub fn is_deferred(&self) -> Signal {
        self.is.long_float | self.is.float_divide
    }

    /// Whether its result is unknown in the execute stage.
    pub fn is_late(&self) -> Signal {
        let is = self.is;
        is.load | is.multiply | is.divide | is.csr | is.short_float | self.is_deferred()
    }
}

/// Decodes `word`, which lies at `pc`. `rounding` is the dynamic rounding mode.
#[module]
pub(super) fn decode(word: Signal, pc: Signal, rounding: Signal) -> (Instruction, Trap) {
    let (opcode, funct3, funct7) = (word.low(7), word.bits(12..15), word.bits(25..));
    let [rd, rs1, rs2, rs3] = [7, 15, 20, 27].map(|low| word.bits(low..low + 5));

    let [lui, auipc, jal] = [0b011_0111, 0b001_0111, 0b110_1111].map(|code| opcode.eq(code));
    let jalr = opcode.eq(0b110_0111) & funct3.eq(0);
    let branch = opcode.eq(0b110_0011) & funct3.bits(1..).ne(1);
    let load = opcode.eq(0b000_0011) & funct3.ne(3) & funct3.lt(6);
    let store = opcode.eq(0b010_0011) & funct3.lt(3);
    let fence = opcode.eq(0b000_1111) & funct3.lt(2);
    let is_plain_or_sra = funct7.eq(0) | funct7.eq(0x20) & funct3.eq(5);
    let alu_immediate = opcode.eq(0b001_0011) & (funct3.low(2).ne(1) | is_plain_or_sra);
    let alu = opcode.eq(0b011_0011) & (is_plain_or_sra | funct7.eq(0x20) & funct3.eq(0));
    let multiply_or_divide = opcode.eq(0b011_0011) & funct7.eq(1);
    let csr = opcode.eq(0b111_0011) & funct3.low(2).any();
    let [ecall, ebreak, mret, wfi] =
        [0x73u32, 0x0010_0073, 0x3020_0073, 0x1050_0073].map(|code| word.eq(code));

    let has_mode = mux(funct3.all(), rounding, funct3).lt(5);
    let float = |code: u8| opcode.eq(0b101_0011) & funct7.eq(code);
    let [flw, fsw] = [0b000_0111, 0b010_0111].map(|code| opcode.eq(code) & funct3.eq(2));
    let fused = (opcode & 0b111_0011).eq(0b100_0011) & funct7.low(2).eq(0) & has_mode;
    let sum_or_product = (float(0x00) | float(0x04) | float(0x08)) & has_mode;
    let quotient = float(0x0c) & has_mode;
    let root = float(0x2c) & rs2.eq(0) & has_mode;
    let sign_injection = float(0x10) & funct3.lt(3);
    let extreme = float(0x14) & funct3.lt(2);
    let comparison = float(0x50) & funct3.lt(3);
    let [to_integer, from_integer] = [0x60, 0x68].map(|code| float(code) & rs2.lt(2) & has_mode);
    let [move_out, move_in] = [0x70, 0x78].map(|code| float(code) & rs2.eq(0) & funct3.eq(0));
    let class = float(0x70) & rs2.eq(0) & funct3.eq(1);

    let is_binary = fused | sum_or_product | quotient | sign_injection | extreme;
    let is_from_float = comparison | to_integer | move_out | class;
    let is_two_integers = alu | multiply_or_divide | branch | store;
    let has_offset = jalr | load | flw | alu_immediate;
    let reads_integer =
        is_two_integers | has_offset | fsw | from_integer | move_in | csr & !funct3.msb();
    let writes_float = is_binary | root | flw | from_integer | move_in;
    let writes_integer = lui
        | auipc
        | jal
        | jalr
        | load
        | alu_immediate
        | alu
        | multiply_or_divide
        | csr
        | is_from_float;
    let register = |index: Signal, is_integer: Signal, is_float: Signal| {
        cat([is_float, mux(is_integer | is_float, index, 0)])
    };
    let sources = [
        register(rs1, reads_integer, is_binary | root | is_from_float),
        register(rs2, is_two_integers, is_binary | comparison | fsw),
        register(rs3, bit(), fused),
    ];

    let extended = |parts: &[Signal]| cat(parts.to_vec()).as_signed().widen(32).as_unsigned();
    let (sign, zero) = (word.msb(), bit());
    let immediates = [
        (has_offset, extended(&[word.bits(20..)])),
        (store | fsw, extended(&[funct7, rd])),
        (branch, extended(&[sign, word.bit(7), word.bits(25..31), word.bits(8..12), zero])),
        (jal, extended(&[sign, word.bits(12..20), word.bit(20), word.bits(21..31), zero])),
        (lui | auipc, cat([word.bits(12..), unsigned(12)])),
        (csr & funct3.msb(), rs1.widen(32)),
    ];
    let immediate =
        immediates.into_iter().fold(unsigned(32), |other, (is, value)| mux(is, value, other));

    let is = Opcode {
        alu: alu | alu_immediate,
        branch,
        jump: jal | jalr,
        load: load | flw,
        store: store | fsw,
        multiply: multiply_or_divide & !funct3.msb(),
        divide: multiply_or_divide & funct3.msb(),
        csr,
        fence,
        mret,
        wfi,
        sign_injection,
        short_float: extreme | comparison | to_integer | class,
        long_float: fused | sum_or_product | from_integer,
        float_divide: quotient | root,
    };
    let is_legal = writes_integer | writes_float | is.store | branch | fence | mret | wfi;
    let trap = Trap::on(ecall, Cause::EnvironmentCall, 0).or(ebreak, Cause::Breakpoint, pc).or(
        !is_legal,
        Cause::IllegalInstruction,
        word,
    );
    let destination = register(rd, writes_integer, writes_float);
    let adds_to_pc = auipc | jal | branch;
    (Instruction { word, sources, destination, immediate, adds_to_pc, is }, trap)
}
