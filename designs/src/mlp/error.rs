//! Why a model, its data or its settings were refused, or a run failed.

use std::path::{Path, PathBuf};

use cyclane_accel::OutOfRange;
use cyclane_accel::data::npy;
use cyclane_accel::job::Failure;

pub(super) const MIB: f64 = (1 << 20) as f64;

/// What makes no accelerator, or a run that failed. Each message gives the cause and the mend.
/// Layers count from 1, and all else from 0.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains it")]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    InFile { path: PathBuf, cause: Box<Error> },
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Array(#[from] npy::Error),
    /// A file is damaged, or holds something else than is needed.
    #[error("{0}")]
    Content(String),
    #[error(
        "the operator {operator:?} is not supported; a model may have Gemm, or MatMul and Add, \
         then Sigmoid, Tanh or Relu; anywhere, BatchNormalization, Scaler, and Mul, Add, Sub or \
         Div by constants; and at its end Softmax or LogSoftmax, ArgMax and a label look-up"
    )]
    Operator { operator: String },
    #[error("the file does not say which activation follows each layer; name them, such as relu")]
    NoActivations,
    #[error("there is no activation {0:?}; choose sigmoid, tanh, relu or linear")]
    UnknownActivation(String),
    #[error("{given} activations are given for {layers} layers; give one, or one for each layer")]
    Activations { given: usize, layers: usize },
    #[error(
        "the file does not show whether the batch normalisation {name:?} comes before or after \
         its activation; say which"
    )]
    BatchNormPlace { name: String },
    #[error("layer {layer} takes {takes} inputs, but is given {given}")]
    Chain { layer: usize, takes: usize, given: usize },
    #[error("layer {layer} has {neurons} neurons, but {biases} biases")]
    Biases { layer: usize, neurons: usize, biases: usize },
    #[error("in layer {layer}, {parameter} is {value}; see whether the training diverged")]
    NotFinite { layer: usize, parameter: String, value: f32 },
    #[error("its rows have {given} values, but the network takes {takes} inputs")]
    Width { given: usize, takes: usize },
    #[error("input {input} of row {row} is {value:?}; every input must be finite in f32")]
    Input { row: usize, input: usize, value: f64 },

    #[error("{0}")]
    OutOfRange(#[from] OutOfRange),
    #[error("layer {layer} does not fit in 16-bit fixed point, as its {what} too large; use f32")]
    FixedPoint { layer: usize, what: &'static str },
    #[error("the model needs f32 to keep its answers, but {0}")]
    NeedsFloat(#[source] Box<Error>),
    #[error(
        "the network is too large: board {board} needs {:.2} MiB of memory for its weights, and \
         has {:.2} MiB; use more memory or more boards",
        *needed as f64 / MIB,
        *available as f64 / MIB
    )]
    Memory { board: usize, needed: u64, available: u64 },
    #[error("the hardware was planned for another shape or format than these parameters have")]
    OtherPlan,
    #[error(transparent)]
    Build(#[from] cyclane_hdl::Error),

    /// The simulator runs some other design.
    #[error(transparent)]
    Ports(#[from] cyclane_sim::Error),
    /// A load or an inference has failed.
    #[error("{0}")]
    Failure(#[from] Failure),
    #[error("{source}; the cables inverted {bit_errors} bits, which only the reliable layer mends")]
    BitErrors { source: Failure, bit_errors: u64 },
}

impl From<cyclane_testbench::Error> for Error {
    fn from(error: cyclane_testbench::Error) -> Self {
        Self::Failure(error.into())
    }
}

impl Error {
    /// What a reader has found wrong with the file at `path`. A mere message becomes
    /// [`Content`](Self::Content), after the places that its contexts name.
    pub(super) fn in_file(error: anyhow::Error, path: &Path) -> Self {
        let cause = error.downcast().unwrap_or_else(|error| {
            Self::Content(Vec::from_iter(error.chain().map(ToString::to_string)).join(", "))
        });
        match cause {
            Self::Array(_) => cause,
            _ => Self::InFile { path: path.to_owned(), cause: Box::new(cause) },
        }
    }
}
