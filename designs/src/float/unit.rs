//! One operation between two streams: its hardware, its driver and its reference.

use anyhow::{Result, ensure};
use cyclane_accel::prelude::*;
use cyclane_ip::Fpu;
use cyclane_ip::float::model::{Answer, Model};
use cyclane_ip::float::{Operation, Settings};

use super::cases::Case;
use cyclane_accel::{Fault, Step};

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
pub struct Unit {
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
struct Outcome {
    result: Float,
    flags: Signal,
}

impl Unit {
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
    fn compute(self, Operands { a, b, c }: Operands) -> Outcome {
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
        Outcome { result, flags: flags.pack() }
    }

    /// Offers a case in every cycle, and takes every answer at once.
    pub fn drive(self, sim: &mut Simulator, cases: &[Case], step: Step<'_>) -> Result<Vec<Answer>> {
        let ports = ["x_data_a", "x_data_b", "x_data_c"].into_iter().take(self.op.operands());
        let ports = ports.map(|name| sim.input::<u128>(name)).collect::<Result<Vec<_>, _>>()?;
        let (offers, takes) = (sim.input("x_valid")?, sim.output::<bool>("x_ready")?);
        let (has_answer, answer) = (sim.output("y_valid")?, sim.output::<Answer>("y_data")?);
        sim.set(sim.input("y_ready")?, true);
        sim.set(sim.input("aresetn")?, true);

        let (mut sent, mut answers) = (0, Vec::with_capacity(cases.len()));
        for _ in 0..cases.len() + self.latency() {
            sim.set(offers, sent < cases.len());
            if let Some(case) = cases.get(sent) {
                ports.iter().zip(case.operands).for_each(|(&port, bits)| sim.set(port, bits));
                sent += usize::from(sim.get(takes));
            }
            if sim.get(has_answer) {
                answers.push(sim.get(answer));
            }
            step(sim, answers.len() as f64 / cases.len() as f64)?;
        }
        let (got, due) = (answers.len(), cases.len());
        ensure!(got == due, Fault(format!("the unit gave {got} results in the time for {due}")));
        Ok(answers)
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
