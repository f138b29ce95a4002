//! Why a file was refused.

use std::io;
use std::path::{Path, PathBuf};

/// The most elements that a file may hold: 2 GiB of complex numbers.
pub const MAX_ELEMENTS: usize = 1 << 27;

/// A file that cannot be read. The message names the file, the cause and the mend.
#[derive(Debug, thiserror::Error)]
#[error("{path}: {cause}")]
pub struct Error {
    path: PathBuf,
    cause: Cause,
}

impl Error {
    pub(super) fn new(path: &Path, cause: Cause) -> Self {
        Self { path: path.into(), cause }
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Cause {
    #[error("{0}; check the path and its permissions")]
    Io(#[from] io::Error),
    #[error("this is not a .npy file; write one with numpy.save")]
    NotNpy,
    #[error("this is a .npz archive; write each array to its own file with numpy.save")]
    Npz,
    #[error("the header is damaged or cut short; write the file again with numpy.save")]
    DamagedHeader,
    #[error("the array holds records; save one field of it, as a plain array")]
    Records,
    #[error("the dtype '{0}' is not supported; convert it with astype(float) or astype(complex)")]
    Dtype(String),
    #[error("the shape {shape:?} has rank {}; reshape the array to rank {expected}", shape.len())]
    Rank { shape: Vec<usize>, expected: usize },
    #[error("the shape {0:?} is past the limit of {MAX_ELEMENTS} elements; save a smaller array")]
    TooLarge(Vec<usize>),
    #[error("the file ends after {found} of its {expected} elements; copy or save it again")]
    Truncated { found: usize, expected: usize },
    #[error("more data follows the array; save one array to a file")]
    TrailingData,
    #[error("the value {0} is not a whole number; round the array with numpy.rint")]
    NotWhole(String),
    #[error("the value {0} is not real; save the array's real part")]
    NotReal(String),
    #[error("the value {0:e} is too large; keep integers below 2^53")]
    HugeInteger(f64),
}
