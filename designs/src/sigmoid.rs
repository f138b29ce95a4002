//! The sigmoid block between two streams, with its host side.
//!
//! ```
//! use cyclane_designs::sigmoid::{Driver, Unit};
//! use cyclane_ip::Sigmoid;
//! use cyclane_sim::{Engine, Simulator};
//!
//! let unit = Unit::Fixed(Sigmoid::published());
//! let mut sim = Simulator::new(&unit.netlist("sigmoid_top")?, Engine::Interpreted)?;
//! let mut driver = Driver::new(&mut sim, &unit, &[0.0, 9.0])?;
//! while !driver.is_done() {
//!     driver.drive(&mut sim)?;
//!     sim.step();
//! }
//! assert_eq!(driver.finish(), [0.5, 1.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod accelerator;
mod driver;
#[cfg(feature = "rust-hdl")]
pub mod rust_hdl;

use cyclane_hdl::prelude::*;
use cyclane_ip::sigmoid::{Function, Table};
use cyclane_ip::{Fixed, Float, Format, Sigmoid, StreamExt};
pub use driver::{Driver, Stalled};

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
