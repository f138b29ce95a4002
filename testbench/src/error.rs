//! Why a check failed, or could not run.

use std::io;

/// Why a check failed, or could not run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A model found the design at fault.
    #[error("{message}")]
    Check {
        /// The signal, or the prefix of the signals, that a failure should show.
        subject: String,
        /// The rule that was broken.
        message: String,
    },
    /// The simulator refused something.
    #[error(transparent)]
    Simulator(#[from] cyclane_sim::Error),
    /// A batch of this design cannot be made.
    #[error(transparent)]
    Batch(#[from] cyclane_hdl::Error),
    /// A checkpoint was refused, or the run has paused at one.
    #[cfg(feature = "checkpoints")]
    #[error(transparent)]
    Checkpoint(#[from] crate::CheckpointError),
    /// A cable cannot be laid as it is described.
    #[error("a cable's {0}")]
    Cable(String),
    /// What [steps](crate::axi::Stepper) a board would go no further.
    #[error(transparent)]
    Stopped(Box<dyn std::error::Error + Send + Sync>),
    /// A variable of the environment makes no sense.
    #[error("{name} is {value:?}: {cause}")]
    Variable {
        /// The variable.
        name: &'static str,
        /// Its value.
        value: String,
        /// What is wrong with that.
        cause: String,
    },
    /// An outside program is missing, or failed.
    #[error(transparent)]
    Tool(#[from] cyclane_hdl::tool::ToolError),
    /// The other simulator gave another value.
    #[error(
        "`{port}` differs in cycle {cycle}, at {time} fs: Cyclane has {ours}, and the Verilog {theirs}"
    )]
    Mismatch {
        /// The output.
        port: String,
        /// The cycle of the main clock.
        cycle: u64,
        /// The time in femtoseconds.
        time: u128,
        /// Cyclane's value, as a Verilog number.
        ours: String,
        /// The other simulator's.
        theirs: String,
    },
    /// [`Verilated::build`](crate::Verilated::build) is for designs with one clock.
    #[error("timing an export needs a design with one clock, and this has {0}")]
    Clocks(usize),
    /// A [`Stimulus`](crate::Stimulus) cannot drive bidirectional pins.
    #[error("a stimulus needs a design without tristate pins")]
    Tristates,
    /// Scratch files or a folder for traces could not be written.
    #[error("cannot write a file: {0}")]
    Io(#[from] io::Error),
}

impl Error {
    pub(crate) fn check(subject: &str, message: String) -> Self {
        Self::Check { subject: subject.to_owned(), message }
    }
}
