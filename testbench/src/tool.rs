//! Running outside programs on an export.

use std::fs;
use std::path::Path;

use cyclane_hdl::Verilog;
pub(crate) use cyclane_hdl::tool::run;

use crate::Error;

/// Writes the export under `folder`, and returns the files' paths relative to it.
pub(crate) fn write_sources(verilog: &Verilog, folder: &Path) -> Result<Vec<String>, Error> {
    fs::create_dir(folder.join("rtl"))?;
    let write = |file: &cyclane_hdl::VerilogFile| {
        let path = format!("rtl/{}", file.name());
        fs::write(folder.join(&path), &file.text)?;
        Ok(path)
    };
    verilog.files().iter().map(write).collect()
}
