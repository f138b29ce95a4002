//! Why an export was refused.

use std::io;
use std::path::PathBuf;

use cyclane_hdl::verilog::LONGEST_PREFIX;

/// Why an export was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The part is none that Vivado or Quartus builds for.
    #[error(
        "{0:?} is no part of AMD or Intel; write vu9p, ku115, zu9eg, 7z045 or cyclone-v, or a full \
         number such as xc7a35tcpg236-1 or 5CSEBA6U23I7"
    )]
    Part(String),
    /// The prefix cannot start a name in Verilog.
    #[error(
        "{0:?} is no prefix: it may have up to {LONGEST_PREFIX} letters, digits and underscores, \
         and not start with a digit"
    )]
    Prefix(String),
    /// Another design in the folder has a different file of the same name.
    #[error("{0} belongs to `{1}`, which is in this folder too; choose another prefix or folder")]
    Shared(PathBuf, String),
    /// A setting names something that the design lacks.
    #[error("the design has no {kind} `{name}`; it has {known}")]
    Unknown {
        /// What was looked for: a clock, a port or an AXI slave.
        kind: &'static str,
        /// The name.
        name: String,
        /// Those that there are.
        known: String,
    },
    /// A clock's rate is out of range.
    #[error("a clock's rate must be from 0.001 to 10000 MHz, not {0}")]
    Rate(f64),
    /// The part has no PLL for the design's, or a PLL's reference is given another rate.
    #[error("{0}")]
    Pll(String),
    /// The design's multiplexers and dividers make more clocks than can be declared.
    #[error("the design makes over {0} clocks, counting each choice of its multiplexers")]
    TooManyClocks(usize),
    /// A pin's location or standard cannot be.
    #[error("{0}")]
    Pin(String),
    /// Pins are set, and the part is not.
    #[error("pins belong to a part; name that too")]
    PinsWithoutPart,
    /// The vectors do not fit the design's pins.
    #[error("the vectors are empty, or were recorded from another design")]
    Vectors,
    /// A file's name leads out of the folder, or is not plain.
    #[error("{0:?} is no plain path inside the folder of an export")]
    Path(String),
    /// Two exports that are joined have different files of one name.
    #[error("two of the designs have a different {0}; give each its own top and prefix")]
    Clash(String),
    /// A file is in the way.
    #[error("Cyclane did not write {0}; move it, or choose another folder")]
    Foreign(PathBuf),
    /// A file of an earlier export has been edited.
    #[error("{0} has been changed since Cyclane wrote it; move it, or choose another folder")]
    Edited(PathBuf),
    /// A file could not be read or written.
    #[error("cannot write {path}: {cause}")]
    Io {
        /// The file, or its folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}

impl Error {
    pub(crate) fn unknown(kind: &'static str, name: &str, known: String) -> Self {
        Self::Unknown { kind, name: name.to_owned(), known }
    }
}
