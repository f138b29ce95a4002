//! What the user hands to an import, whichever front end reads it.

use std::fs;
use std::path::{Path, PathBuf};

use cyclane_hdl::limits::VERILOG_BYTES;

#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// The module at the top.
    pub top: String,
    pub sources: Vec<PathBuf>,
    pub includes: Vec<PathBuf>,
    pub defines: Vec<(String, String)>,
    /// Each with a constant in Verilog's syntax.
    pub parameters: Vec<(String, String)>,
    /// Why earlier attempts have failed at system tasks or assertions. Less is asked of those now.
    pub(super) faults: Vec<String>,
}

/// `value` as a signed constant of 32 bits, or of 64 if it needs more.
pub fn integer(value: i64) -> String {
    match i32::try_from(value) {
        Ok(i32::MIN) => "32'sh80000000".to_owned(),
        Ok(small) => small.to_string(),
        Err(_) => format!("64'sh{value:x}"),
    }
}

/// One of Yosys's two readers.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Reader {
    /// `read_verilog`
    #[default]
    Verilog,
    /// `read_slang`
    Slang,
}

impl Reader {
    pub fn other(self) -> Self {
        if self == Self::Slang { Self::Verilog } else { Self::Slang }
    }
}

/// A source or a memory file, with LF for each line end.
///
/// Comments are often in Latin-1, so a malformed byte becomes U+FFFD, which the caller must refuse
/// in any token that counts.
pub fn read_text(path: &Path) -> Result<String, String> {
    let unreadable = |error| format!("cannot read {}: {error}", path.display());
    if fs::metadata(path).map_err(unreadable)?.len() > VERILOG_BYTES as u64 {
        return Err(format!("{} has more than {VERILOG_BYTES} bytes", path.display()));
    }
    let bytes = fs::read(path).map_err(unreadable)?;
    let text = crate::text::decode(&bytes).unwrap_or_else(|error| error.into_lossy().into());
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}
