//! What the runs of outside simulators share.

use std::fs;
use std::path::Path;
use std::process::Command;

use cyclane_hdl::{Verilog, VerilogFile};
use tempfile::TempDir;

use crate::Error;

/// A scratch folder that holds the export, and the files' paths relative to it.
pub(super) fn write_sources(verilog: &Verilog) -> Result<(TempDir, Vec<String>), Error> {
    let folder = tempfile::tempdir()?;
    fs::create_dir(folder.path().join("rtl"))?;
    let write = |file: &VerilogFile| {
        let path = format!("rtl/{}", file.name());
        fs::write(folder.path().join(&path), &file.text).map(|()| path)
    };
    let sources = verilog.files().iter().map(write).collect::<Result<_, _>>()?;
    Ok((folder, sources))
}

/// Verilator in `folder`, set to make the program `obj_dir/Vtop` from `main.cpp` and further sources.
pub(super) fn verilator(folder: &Path) -> Command {
    let mut command = Command::new("verilator");
    // Cyclane's side does the design's printing and ending.
    command.arg("-DSYNTHESIS");
    command.args(["--cc", "--exe", "-j", "0", "--prefix", "Vtop", "main.cpp"]).current_dir(folder);
    command
}
