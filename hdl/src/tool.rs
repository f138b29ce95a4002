//! Running outside programs, such as Yosys and Verilator.

use std::io;
use std::process::Command;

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
    /// Its scratch files could not be written or read.
    #[error("cannot use a scratch file: {0}")]
    Io(#[from] io::Error),
}

/// Runs `command` to its end, and returns its standard output.
pub fn run(command: &mut Command) -> Result<String, ToolError> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output =
        command.output().map_err(|cause| ToolError::Missing { program: program.clone(), cause })?;
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if !output.status.success() {
        let lines: Vec<&str> = stderr.lines().chain(stdout.lines()).take(40).collect();
        return Err(ToolError::Failed { program, output: lines.join("\n") });
    }
    Ok(stdout)
}
