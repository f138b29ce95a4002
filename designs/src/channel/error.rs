//! Why a workload was refused, or did not run.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use num_complex::Complex64;

use super::{MAX_DELAY, MAX_ELEMENTS, Model, Size};
use cyclane_accel::data::npy;

/// Data or settings that make no workload, or a run that failed. Each message gives the cause and the mend.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    /// A file could not be read.
    #[error(transparent)]
    File(#[from] npy::Error),

    /// A file could not be opened as the array that it stands for.
    #[error("{cause} (it is to hold {contents})")]
    Open { cause: npy::Error, contents: &'static str },

    /// A SigMF recording could not be read.
    #[error("{}: {fault}", path.display())]
    Recording { path: PathBuf, fault: String },

    /// The files could be read, but what they hold is at fault.
    #[error("{cause} (input: {input}, delays: {delays}, coefficients: {coefficients})")]
    InFiles { cause: Box<Error>, input: PathBuf, delays: PathBuf, coefficients: PathBuf },

    /// The input and the coefficients disagree.
    #[error(
        "the number of transmit antennas is {input} in the input (tx × samples) but \
         {coefficients} in the coefficients (rx × tx × taps × knots); make them equal"
    )]
    TxMismatch { input: usize, coefficients: usize },

    /// The delays and the coefficients disagree.
    #[error(
        "the number of taps is {delays} in the delays but {coefficients} in the coefficients \
         (rx × tx × taps × knots); make them equal"
    )]
    TapMismatch { delays: usize, coefficients: usize },

    /// The input is not a whole number of slots.
    #[error("the input's {samples} samples do not make {slots} equal slots; pad or trim the input")]
    UnevenSamples { samples: usize, slots: usize },

    /// The knots are not a whole number of slots.
    #[error(
        "the coefficients' {knots} knots do not make {slots} equal slots; neighbouring slots \
         share a knot, so give {slots} × (K − 1) + 1 for some K of 2 or more"
    )]
    UnevenKnots { knots: usize, slots: usize },

    /// A count is too small or too large.
    #[error("the number of {what} is {count}; it must be from {} to {}", range.start(), range.end())]
    Count { what: &'static str, count: usize, range: RangeInclusive<usize> },

    /// An array would be too large, though none of its axes is.
    #[error(
        "the {array} would hold {elements} elements, past the limit of {MAX_ELEMENTS}; \
         use fewer {axes}"
    )]
    TooLarge { array: &'static str, elements: u128, axes: &'static str },

    /// A delay is negative or too long.
    #[error("delays[{index}] is {value}; a delay must be from 0 to {MAX_DELAY} samples")]
    Delay { index: usize, value: i64 },

    /// A sample or a coefficient is infinite or NaN.
    #[error("{array}{index:?} is {value}; every value must be finite")]
    NotFinite { array: &'static str, index: Vec<usize>, value: Complex64 },

    /// A physical quantity of a scenario is out of range.
    #[error(
        "the {what} is {value:?} {unit}; it must be from {} to {:e} {unit}",
        range.start(),
        range.end()
    )]
    Quantity { what: &'static str, value: f64, unit: &'static str, range: RangeInclusive<f64> },

    /// No model has this name.
    #[error("there is no channel model {0:?}; choose cdl-a to cdl-e, or tdl-a to tdl-e")]
    UnknownModel(String),

    /// A correlation cannot be that of its antennas.
    #[error("the correlation of the {end} antennas {fault}")]
    Correlation { end: &'static str, fault: String },

    /// A CDL model was given a correlation.
    #[error("{0} takes no correlation, as that follows from its arrays; choose a TDL model")]
    NeedsTdl(Model),

    /// A TDL model was given a geometry.
    #[error(
        "{0} has no directions, so it takes no array or heading; give it a correlation, or choose a CDL model"
    )]
    NeedsCdl(Model),

    /// AXI4 has no such burst, on a bus of 512 bits.
    #[error("a burst cannot have {0} beats; choose 1, 2, 4, 8, 16, 32 or 64")]
    Burst(usize),

    /// The kernel has no such arithmetic.
    #[error("the kernel cannot work in {0}; choose f64 or f32")]
    Format(cyclane_ip::Format),

    /// The builder refused the hardware.
    #[error(transparent)]
    Build(#[from] cyclane_hdl::Error),

    /// The workload needs other hardware than the simulator runs.
    #[error("the hardware is built for {built:?}, but the workload needs {needed:?}")]
    DoesNotFit { built: Size, needed: Size },

    /// The simulator runs some other design.
    #[error(transparent)]
    Ports(#[from] cyclane_sim::Error),

    /// The hardware stopped taking and giving data.
    #[error("the hardware stalled in cycle {cycle}, after {outputs} output samples")]
    Stalled { cycle: u64, outputs: usize },
}

pub(super) fn check_count(
    what: &'static str,
    count: usize,
    range: RangeInclusive<usize>,
) -> Result<(), Error> {
    if range.contains(&count) { Ok(()) } else { Err(Error::Count { what, count, range }) }
}

pub(super) fn check_quantity(
    what: &'static str,
    value: f64,
    unit: &'static str,
    range: RangeInclusive<f64>,
) -> Result<f64, Error> {
    if range.contains(&value) {
        Ok(value)
    } else {
        Err(Error::Quantity { what, value, unit, range })
    }
}
