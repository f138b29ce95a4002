//! Why a workload was refused, or did not run.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use cyclane_accel::OutOfRange;
use cyclane_accel::data::npy;
use cyclane_accel::job::Failure;
use num_complex::Complex64;

use super::limits::{MAX_DELAY, MAX_ELEMENTS};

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

    /// A size, a physical quantity or a setting of the kernel is out of range.
    #[error("{0}")]
    OutOfRange(#[from] OutOfRange),

    /// An array would be too large, though none of its axes is.
    #[error(
        "the {array} would hold {elements} elements, past the limit of {MAX_ELEMENTS}; lower one of {axes}"
    )]
    TooLarge { array: &'static str, elements: u128, axes: &'static str },

    /// A delay is negative or too long.
    #[error("delays[{index}] is {value}; a delay must be from 0 to {MAX_DELAY} samples")]
    Delay { index: usize, value: i64 },

    /// A sample or a coefficient is infinite or NaN.
    #[error("{array}{index:?} is {value}; every value must be finite")]
    NotFinite { array: &'static str, index: Vec<usize>, value: Complex64 },

    /// No model has this name.
    #[error("there is no channel model {0:?}; choose cdl-a to cdl-e, or tdl-a to tdl-e")]
    UnknownModel(String),

    /// A correlation cannot be that of its antennas.
    #[error("the correlation of the {end} antennas {fault}")]
    Correlation { end: &'static str, fault: String },

    /// A CDL model was given a correlation.
    #[error("{0} takes no correlation, as that follows from its arrays; choose a TDL model")]
    NeedsTdl(String),

    /// A TDL model was given a geometry.
    #[error(
        "{0} has no directions, so it takes no array or heading; give it a correlation, or choose a CDL model"
    )]
    NeedsCdl(String),

    /// The builder refused the hardware.
    #[error(transparent)]
    Build(#[from] cyclane_hdl::Error),

    /// The simulator runs some other design.
    #[error(transparent)]
    Ports(#[from] cyclane_sim::Error),

    /// The datapath alone does not fit the workload, or has stopped.
    #[error("{0}")]
    Run(#[from] Failure),
}

/// As [`check_range`](cyclane_accel::check_range), with the `unit` in the message. Returns `value`.
pub(super) fn check_quantity(
    setting: &str,
    value: f64,
    unit: &str,
    range: RangeInclusive<f64>,
) -> Result<f64, OutOfRange> {
    let (least, most) = (range.start(), *range.end());
    let most = if (1.0..1e4).contains(&most) { most.to_string() } else { format!("{most:e}") };
    let allowed = format!("from {least} to {most} {unit}");
    let refusal = || OutOfRange::new(setting, format!("{value:?} {unit}"), allowed);
    range.contains(&value).then_some(value).ok_or_else(refusal)
}
