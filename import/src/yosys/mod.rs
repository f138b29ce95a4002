//! Running Yosys and reading its netlists, for the import of Verilog and for synthesis.

#[cfg(feature = "verilog")]
mod cache;
mod json;
mod origin;
mod task;

use std::path::Path;
use std::process::Command;

use cyclane_hdl::tool::ToolError;
use serde::de::DeserializeOwned;

#[cfg(feature = "verilog")]
pub use self::cache::attempt_cached;
pub use self::{json::*, origin::*, task::*};

/// Yosys, which prints only warnings and errors, and keeps all its files in `folder`.
pub fn command(folder: &Path) -> Command {
    let mut yosys = Command::new("yosys");
    // When a signal ends Yosys, it leaves ABC's scratch folder behind.
    yosys.arg("-q").current_dir(folder).env("TMPDIR", ".");
    yosys
}

/// Reads the report that `program` left at `path`.
pub fn read_json<T: DeserializeOwned>(program: &str, path: &Path) -> Result<T, ToolError> {
    serde_json::from_slice(&std::fs::read(path)?).map_err(|cause| ToolError::Failed {
        program: program.to_owned(),
        output: format!("its report is not as expected: {cause}"),
    })
}
