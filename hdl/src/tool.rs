//! Running outside programs, such as Yosys and Verilator.

#[doc(hidden)]
pub mod cache;
#[doc(hidden)]
pub mod scratch;

use std::io;
use std::process::{Child, Command, Output};

/// Why an outside program gave no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ToolError {
    /// It is not installed.
    #[error("`{program}` does not start ({cause}); install it, and put it on the PATH")]
    Missing {
        /// The program.
        program: String,
        /// What the system said.
        cause: io::Error,
    },
    /// It failed.
    #[error("`{program}` failed:\n{output}")]
    Failed {
        /// The program.
        program: String,
        /// The start of what it printed.
        output: String,
    },
    /// The design cannot be put into a form for it.
    #[error("{0}")]
    Unsuitable(String),
    /// Its scratch files could not be written or read.
    #[error("cannot use a scratch file: {0}")]
    Io(#[from] io::Error),
}

/// Runs `command` to its end, whether or not it succeeds.
pub fn attempt(command: &mut Command) -> Result<Output, ToolError> {
    command.output().map_err(|cause| ToolError::Missing { program: program(command), cause })
}

/// Runs `command` to its end, and returns its standard output.
pub fn run(command: &mut Command) -> Result<String, ToolError> {
    let output = attempt(command)?;
    printed(command, output)
}

/// Starts `command`.
#[doc(hidden)]
pub fn start(command: &mut Command) -> Result<Child, ToolError> {
    command.spawn().map_err(|cause| ToolError::Missing { program: program(command), cause })
}

/// The standard output of a `command` that has ended, if it has succeeded.
#[doc(hidden)]
pub fn printed(command: &Command, output: Output) -> Result<String, ToolError> {
    let Output { status, stdout, stderr } = output;
    let [stdout, stderr] = [&stdout, &stderr].map(|bytes| String::from_utf8_lossy(bytes));
    if status.success() {
        return Ok(stdout.into_owned());
    }
    let mut lines = Vec::from_iter(stderr.lines().chain(stdout.lines()).take(40));
    // A program that a signal ends, as one does when memory runs out, has not said why.
    let ending = status.to_string();
    lines.extend((lines.is_empty() || status.code().is_none()).then_some(&*ending));
    Err(ToolError::Failed { program: program(command), output: lines.join("\n") })
}

fn program(command: &Command) -> String {
    command.get_program().to_string_lossy().into_owned()
}
