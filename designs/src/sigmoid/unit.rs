//! The hardware, its reference, and the bits on its pins.

use cyclane_hdl::prelude::*;
use cyclane_ip::sigmoid::{Function, Table};
use cyclane_ip::{Fixed, Float, Format, Sigmoid, StreamExt};

/// A table in one kind of number.
#[derive(Clone, Debug, PartialEq)]
pub enum Unit {
    /// In fixed point.
    Fixed(Sigmoid),
    /// In IEEE 754 binary32.
    F32(Table),
    /// In IEEE 754 binary64.
    F64(Table),
}

impl Unit {
    /// The function that it stands for.
    pub fn function(&self) -> Function {
        match self {
            Self::Fixed(sigmoid) => sigmoid.function(),
            Self::F32(table) | Self::F64(table) => table.function(),
        }
    }

    /// The nearest input to `x` that the hardware can take.
    pub fn round(&self, x: f64) -> f64 {
        match self {
            Self::Fixed(sigmoid) => {
                let input = sigmoid.formats().input;
                input.number(input.quantize(x))
            }
            Self::F32(_) => (x as f32).into(),
            Self::F64(_) => x,
        }
    }

    /// The software reference: what the hardware must give for `x`.
    pub fn reference(&self, x: f64) -> f64 {
        match self {
            Self::Fixed(sigmoid) => {
                let formats = sigmoid.formats();
                formats.output.number(sigmoid.evaluate(formats.input.quantize(x) as i64).into())
            }
            Self::F32(table) => table.evaluate_f32(x as f32).into(),
            Self::F64(table) => table.evaluate(x),
        }
    }

    /// The bits of `x_data` for `x`, which is [rounded](Self::round).
    pub fn encode(&self, x: f64) -> u64 {
        match self {
            Self::Fixed(sigmoid) => sigmoid.formats().input.quantize(x) as u64,
            Self::F32(_) => (x as f32).to_bits().into(),
            Self::F64(_) => x.to_bits(),
        }
    }

    /// The number that the bits of `y_data` stand for.
    pub fn decode(&self, word: u64) -> f64 {
        match self {
            Self::Fixed(sigmoid) => {
                let (format, word) = (sigmoid.formats().output, i128::from(word));
                let is_negative = !format.steps().contains(&word);
                format.number(word - (i128::from(is_negative) << format.width()))
            }
            Self::F32(_) => f32::from_bits(word as u32).into(),
            Self::F64(_) => f64::from_bits(word),
        }
    }

    /// The hardware, whose pins are `aclk`, `aresetn` and the streams `x` and `y`.
    pub fn netlist(&self, name: &str) -> Result<Netlist, cyclane_hdl::Error> {
        fn between_streams<T: Bundle>(like: T, block: impl FnOnce(T) -> T) {
            output("y", input("x", Stream::of(like)).pipeline(block).skid());
        }
        Netlist::build(name, || {
            Domain::new("aclk").reset_pin("aresetn", Reset::SyncLow).run(|| match self {
                Self::Fixed(sigmoid) => {
                    between_streams(Fixed::zero(sigmoid.formats().input), |x| sigmoid.apply(x));
                }
                Self::F32(table) => between_streams(Float::zero(Format::F32), |x| table.apply(x)),
                Self::F64(table) => between_streams(Float::zero(Format::F64), |x| table.apply(x)),
            });
        })
    }
}
