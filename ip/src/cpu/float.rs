//! The F extension, from the library's floating-point units.
//!
//! No floating-point operation traps once it is decoded. So a long one starts when it leaves the execute
//! stage, and writes its register whenever it ends, while later instructions go on.

use cyclane_hdl::prelude::*;

use super::decode::REGISTER_BITS;
use super::registers::Write;
use crate::float::{Depth, Division, Flags, Settings, WithFlags};
use crate::{Float, Format, Fpu};

/// A floating-point instruction in the execute stage.
#[derive(Bundle, Clone, Copy)]
pub(super) struct FloatOp {
    pub word: Signal,
    pub rounding: Signal,
    pub operands: [Signal; 3],
}

impl FloatOp {
    fn floats(self) -> [Float; 3] {
        self.operands.map(|bits| Float::from_bits(Format::F32, bits))
    }

    /// What tells apart the instructions that are not fused.
    fn funct5(self) -> Signal {
        self.word.bits(27..)
    }

    fn destination(self) -> Signal {
        cat([true.into(), self.word.bits(7..12)])
    }

    /// For a conversion, whether the integer is unsigned.
    fn is_unsigned(self) -> Signal {
        self.word.bit(20)
    }

    fn fpu(self, depth: Depth) -> Fpu<WithFlags> {
        let settings = Settings { depth, flush_to_zero: false, ..Settings::current() };
        Fpu::new(settings).rounding_by(self.rounding).with_flags()
    }
}

/// The result of `fsgnj`, `fsgnjn` or `fsgnjx`.
#[track_caller]
pub(super) fn inject_sign(funct3: Signal, a: Signal, b: Signal) -> Signal {
    cat([b.msb() ^ mux(funct3.bit(1), a.msb(), funct3.bit(0)), a.low(31)])
}

/// The result and the flags of a short operation, from the cycle after it `starts` until the next does.
#[module]
pub(super) fn short_float_unit(starts: Signal, operation: FloatOp) -> (Signal, Signal) {
    let (fpu, [a, b, _]) = (operation.fpu(Depth::Stages(0)), operation.floats());
    let (funct3, funct5) = (operation.word.bits(12..15), operation.funct5());

    let (extreme, extreme_flags) = mux(funct3.bit(0), fpu.max(a, b), fpu.min(a, b));
    let (order, quiet) = fpu.compare(a, b);
    let holds = order.less & !funct3.bit(1) | order.equal & !funct3.bit(0);
    let invalid = quiet.invalid | order.unordered & !funct3.bit(1);
    let [to_signed, to_unsigned] = [signed(32), unsigned(32)].map(|like| {
        let (integer, flags) = fpu.to_integer(a, like);
        (integer.as_unsigned(), flags)
    });
    let (value, flags) = funct5.bits(3..).choose(&[
        (extreme.bits(), extreme_flags),
        (extreme.bits(), extreme_flags),
        (holds.widen(32), Flags { invalid, ..Flags::none() }),
        mux(
            funct5.bit(2),
            (a.classify().widen(32), Flags::none()),
            mux(operation.is_unsigned(), to_unsigned, to_signed),
        ),
    ]);
    let result = Reg::new((unsigned(32), unsigned(5)));
    when(starts, || result.set((value, flags.pack())));
    *result
}

/// What the long operations give back.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Deferred {
    /// The result that ends in this cycle, if any.
    pub write: Write,
    /// Its flags, or zeros.
    pub flags: Signal,
    /// The scoreboard: a bit for each register that waits for a result, that one included.
    pub pending: Signal,
    pub is_dividing: Signal,
}

/// Sums, products and conversions from integers, one a cycle, and one quotient or root at a time.
#[module]
pub(super) fn long_float_unit(
    stages: usize,
    starts: Signal,
    starts_division: Signal,
    operation: FloatOp,
) -> Deferred {
    let pending = Reg::with_reset(unsigned(32));
    let pipeline = Pipeline::new(starts, starts | pending.any());
    let entered = pipeline.enter(operation);
    let (has_result, result) =
        pipeline.leave((entered.destination(), arithmetic(entered, Depth::Stages(stages))));

    let ([a, b, _], divided) = (operation.floats(), Reg::with_reset(unsigned(REGISTER_BITS)));
    let jobs = Stream::new(starts_division, Division { is_root: operation.funct5().bit(3), a, b });
    let quotients = operation.fpu(Depth::Standard).serial_div_sqrt(jobs);
    assert(!jobs.valid | jobs.ready, "a division starts only when the last has ended");
    quotients.ready.set(!has_result);
    when(starts_division, || divided.set(operation.destination()))
        .else_when(quotients.fire(), || divided.set(0));

    let (register, (value, flags)) = mux(has_result, result, (*divided, quotients.data));
    let ends = has_result | quotients.valid;
    let mark = |register: Signal, is_set: Signal| is_set.widen(32) << register.low(5);
    let started = mark(operation.destination(), starts | starts_division);
    pending.set(pending & !mark(register, ends) | started);
    Deferred {
        write: Write { register: mux(ends, register, 0), value: value.bits() },
        flags: mux(ends, flags.pack(), 0),
        pending: *pending,
        is_dividing: divided.msb(),
    }
}

/// A sum is `a * 1 + b`, and a product adds a zero of its own sign, which changes it in no mode.
#[hardware]
fn arithmetic(operation: FloatOp, depth: Depth) -> (Float, Flags) {
    let (fpu, [a, b, c]) = (operation.fpu(depth), operation.floats());
    let (word, funct5) = (operation.word, operation.funct5());
    let negated_if = |negates: Signal, x: Float| mux(negates, -x, x);

    let fused = [negated_if(word.bit(3), a), b, negated_if(word.bit(2), c)];
    let sum = [a, Float::constant(Format::F32, 1.0), negated_if(funct5.bit(0), b)];
    let zero = Float::from_bits(Format::F32, cat([a.sign() ^ b.sign(), unsigned(31)]));
    let is_fused = !word.bit(4);
    let [x, y, z] = mux(is_fused, fused, mux(funct5.bit(1), [a, b, zero], sum));

    let integer = cat([!operation.is_unsigned() & a.sign(), a.bits()]).as_signed();
    let converts = !is_fused & funct5.msb();
    mux(converts, fpu.from_integer(Format::F32, integer), fpu.mul_add(x, y, z))
}
