//! Blocks that compute.

use cyclane_accel::flags::within;
use cyclane_accel::prelude::*;
use cyclane_ip::fixed::{Mac, Narrowing};

#[derive(clap::Args)]
#[group(skip)]
pub struct FixedPoint {
    /// The operation
    #[arg(long, value_enum, default_value = "mac", ignore_case = true)]
    op: Op,
    /// The bits of a signed operand, half of them fraction
    #[arg(long, value_name = "BITS", default_value_t = 16, value_parser = within::<usize>(2..=64))]
    width: usize,
    /// The products that the MAC can sum exactly
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = within::<usize>(1..=1 << 30))]
    terms: usize,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Op {
    /// a + b, saturated to the operands' format
    Add,
    /// a × b, rounded and saturated to the operands' format
    Mul,
    /// The exact sum of a × b, up to each item that is marked as the last
    Mac,
}

#[derive(Bundle, Clone, Copy)]
struct Operands {
    a: Fixed,
    b: Fixed,
    last: Option<Signal>,
}

impl Block for FixedPoint {
    const NAME: &str = "fixed";
    const ABOUT: &str = "A fixed-point MAC, multiplier or adder (ip::Fixed, ip::fixed::Mac)";

    fn describe(&self) {
        let (width, fraction) = (self.width as i32, self.width as i32 / 2);
        let format = Q::signed(width - 1 - fraction, fraction);
        let (zero, last) = (Fixed::zero(format), matches!(self.op, Op::Mac).then(bit));
        let x = input("x", Stream::of(Operands { a: zero, b: zero, last }));
        let narrowed = |exact: Fixed| exact.convert(format, Narrowing::NEAREST);
        match self.op {
            Op::Add => output("y", x.pipeline(|x| narrowed(x.a + x.b))),
            Op::Mul => output("y", x.pipeline(|x| narrowed(x.a * x.b))),
            Op::Mac => {
                let sums = x.pipeline(|Operands { a, b, last }| {
                    let last = last.expect("a MAC has it");
                    (Mac::exact(format, format, self.terms).accumulate(a, b, last).value, last)
                });
                output("y", sums.filter(|&(_, last)| last).map(|(sum, _)| sum));
            }
        }
    }
}

#[derive(clap::Args)]
#[group(skip)]
pub struct ComplexProduct {
    /// f16, bf16, f32, f64, or eEmF for E bits of exponent and F of fraction
    #[arg(long, default_value_t = Format::F32)]
    format: Format,
}

impl Block for ComplexProduct {
    const NAME: &str = "complex";
    const ABOUT: &str = "The product of two complex floating-point numbers (ip::Complex)";

    fn describe(&self) {
        let x = input("x", Stream::of([Complex::splat(Float::zero(self.format)); 2]));
        output("y", x.pipeline(|[a, b]| a * b));
    }
}
