//! Why a model, its data or its settings were refused, or a run failed.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use cyclane_hdl::BusError;

use cyclane_accel::data::npy;

const MIB: f64 = (1 << 20) as f64;

/// What makes no accelerator, or a run that failed. Each message gives the cause and the mend.
/// Layers count from 1, and all else from 0.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    /// A file is at fault.
    #[error("{}: {cause}", path.display())]
    InFile { path: PathBuf, cause: Box<Error> },

    /// A file could not be read.
    #[error(transparent)]
    Io(#[from] std::io::Error),

    /// An array could not be read.
    #[error(transparent)]
    Array(#[from] npy::Error),

    /// A file is damaged, or holds something else than is needed.
    #[error("{0}")]
    Content(String),

    /// A model has an operator that a dense network has not.
    #[error(
        "the operator {operator:?} is not supported; a model may have Gemm, or MatMul and Add, \
         then Sigmoid, Tanh or Relu; anywhere, BatchNormalization, Scaler, and Mul, Add, Sub or \
         Div by constants; and at its end Softmax or LogSoftmax, ArgMax and a label look-up"
    )]
    Operator { operator: String },

    /// A state dict does not name its activations.
    #[error("the file does not say which activation follows each layer; name them, such as relu")]
    NoActivations,

    /// A state dict does not show the place of a batch normalisation.
    #[error(
        "the file does not show whether the batch normalisation {name:?} comes before or after \
         its activation; say which"
    )]
    BatchNormPlace { name: String },

    /// No activation has this name.
    #[error("there is no activation {0:?}; choose sigmoid, tanh, relu or linear")]
    UnknownActivation(String),

    /// A list has neither one entry nor one for each layer.
    #[error("{given} {what} are given for {layers} layers; give one, or one for each layer")]
    List { what: &'static str, given: usize, layers: usize },

    /// A count is too small or too large.
    #[error("the number of {what} is {count}; it must be from {} to {}", range.start(), range.end())]
    Count { what: &'static str, count: usize, range: RangeInclusive<usize> },

    /// A stream's width is no power of two.
    #[error("the number of {what} is {count}; it must be a power of two")]
    Uneven { what: &'static str, count: usize },

    /// A layer does not fit the one before it.
    #[error("layer {layer} takes {takes} inputs, but is given {given}")]
    Chain { layer: usize, takes: usize, given: usize },

    /// A layer's weights and biases disagree.
    #[error("layer {layer} has {neurons} neurons, but {biases} biases")]
    Biases { layer: usize, neurons: usize, biases: usize },

    /// A weight is NaN or infinite.
    #[error(
        "in layer {layer}, the weight of neuron {neuron} for input {input} is {value}; every \
         weight must be finite, so see whether the training diverged"
    )]
    Weight { layer: usize, neuron: usize, input: usize, value: f32 },

    /// A bias is NaN or infinite.
    #[error(
        "in layer {layer}, the bias of neuron {neuron} is {value}; every bias must be finite, so \
         see whether the training diverged"
    )]
    Bias { layer: usize, neuron: usize, value: f32 },

    /// The inputs have another width than the network.
    #[error(
        "its rows have {given} values, but the network takes {takes} inputs; give rows × {takes}"
    )]
    Width { given: usize, takes: usize },

    /// An input is NaN or infinite.
    #[error("input {input} of row {row} is {value:?}; every input must be finite in f32")]
    Input { row: usize, input: usize, value: f64 },

    /// No 16-bit formats suit a layer.
    #[error("layer {layer} does not fit in 16-bit fixed point, as its {what} too large; use f32")]
    Range { layer: usize, what: &'static str },

    /// Fixed point changes a model's answers, and the hardware cannot be planned in f32.
    #[error("the model needs f32 to keep its answers, but {0}")]
    NeedsFloat(Box<Error>),

    /// The output layer cannot be dealt to the boards as asked.
    #[error("{0}")]
    Split(String),

    /// A board's weights do not fit.
    #[error(
        "the network is too large: board {board} needs {:.2} MiB of memory for its weights, and \
         has {:.2} MiB; use more memory or more boards",
        *needed as f64 / MIB,
        *available as f64 / MIB
    )]
    Memory { board: usize, needed: u64, available: u64 },

    /// The parameters are for other hardware.
    #[error("the hardware was planned for another shape or format than these parameters have")]
    OtherPlan,

    /// The hardware could not be described.
    #[error(transparent)]
    Build(#[from] cyclane_hdl::Error),

    /// The simulator runs some other design.
    #[error(transparent)]
    Ports(#[from] cyclane_sim::Error),

    /// A model of the boards' surroundings failed.
    #[error(transparent)]
    Bench(#[from] cyclane_testbench::Error),

    /// A register access failed.
    #[error(transparent)]
    Bus(#[from] BusError),

    /// The hardware did not do its job.
    #[error("{0}")]
    Fault(String),
}

impl Error {
    pub(super) fn within(
        what: &'static str,
        count: usize,
        range: RangeInclusive<usize>,
    ) -> Result<usize, Self> {
        if range.contains(&count) { Ok(count) } else { Err(Self::Count { what, count, range }) }
    }

    pub(super) fn in_file(self, path: &Path) -> Self {
        match self {
            Self::Array(_) => self,
            _ => Self::InFile { path: path.to_owned(), cause: Box::new(self) },
        }
    }
}

/// Returns an [`Error::Content`] with this message.
macro_rules! reject {
    ($($message:tt)*) => {
        return Err($crate::mlp::Error::Content(format!($($message)*)))
    };
}

pub(super) use reject;
