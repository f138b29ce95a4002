//! One operation between two streams: its hardware and its reference.

use cyclane_accel::prelude::*;
use cyclane_ip::Fpu;
use cyclane_ip::float::model::{Answer, Model};
use cyclane_ip::float::{Operation, Settings};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Op {
    /// a + b
    Add,
    /// a − b
    Sub,
    /// a × b
    Mul,
    /// a × b + c, rounded once
    #[value(alias = "mulAdd")]
    Fma,
    /// a / b
    Div,
    /// √a
    Sqrt,
    /// minimumNumber(a, b)
    Min,
    /// maximumNumber(a, b)
    Max,
}

impl Op {
    pub fn operands(self) -> usize {
        match self {
            Self::Sqrt => 1,
            Self::Fma => 3,
            _ => 2,
        }
    }
}

#[derive(Clone, Copy)]
pub struct FloatUnit {
    pub op: Op,
    pub format: Format,
    pub settings: Settings,
}

/// What the stream `x` brings.
#[derive(Bundle, Clone, Copy)]
struct Operands {
    a: Float,
    b: Option<Float>,
    c: Option<Float>,
}

/// What the stream `y` takes away.
#[derive(Bundle, Clone, Copy)]
struct Flagged {
    result: Float,
    flags: Signal,
}

impl FloatUnit {
    pub fn latency(self) -> usize {
        let operation = match self.op {
            Op::Add | Op::Sub => Operation::Add,
            Op::Mul => Operation::Mul,
            Op::Fma => Operation::MulAdd,
            Op::Div => Operation::Div,
            Op::Sqrt => Operation::Sqrt,
            Op::Min | Op::Max => Operation::Compare,
        };
        self.settings.latency(operation, self.format)
    }

    pub fn netlist(self, top: &str) -> Result<Netlist> {
        Ok(Netlist::build(top, || {
            Domain::new("aclk").reset_pin("aresetn", Reset::SyncLow).run(|| {
                let a = Float::zero(self.format);
                let [b, c] = [2, 3].map(|place| (place <= self.op.operands()).then_some(a));
                let x = input("x", Stream::of(Operands { a, b, c }));
                output("y", x.pipeline(|operands| self.compute(operands)));
            });
        })?)
    }

    #[hardware]
    fn compute(self, Operands { a, b, c }: Operands) -> Flagged {
        let (fpu, b, c) = (Fpu::new(self.settings).with_flags(), b.unwrap_or(a), c.unwrap_or(a));
        let (result, flags) = match self.op {
            Op::Add => fpu.add(a, b),
            Op::Sub => fpu.sub(a, b),
            Op::Mul => fpu.mul(a, b),
            Op::Fma => fpu.mul_add(a, b, c),
            Op::Div => fpu.div(a, b),
            Op::Sqrt => fpu.sqrt(a),
            Op::Min => fpu.min(a, b),
            Op::Max => fpu.max(a, b),
        };
        Flagged { result, flags: flags.pack() }
    }

    pub fn reference(self, model: Model, [a, b, c]: [u128; 3]) -> Answer {
        match self.op {
            Op::Add => model.add(a, b),
            Op::Sub => model.sub(a, b),
            Op::Mul => model.mul(a, b),
            Op::Fma => model.mul_add(a, b, c),
            Op::Div => model.div(a, b),
            Op::Sqrt => model.sqrt(a),
            Op::Min => model.min(a, b),
            Op::Max => model.max(a, b),
        }
    }
}

/// The word for `value` on the command line.
pub fn name(value: impl clap::ValueEnum) -> String {
    value.to_possible_value().expect("no value is hidden").get_name().to_owned()
}
