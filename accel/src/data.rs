//! The readers and writers of users' data files.

pub mod npy;
pub mod table;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use indicatif::HumanBytes;

/// All of a file or a pipe, unless it has more than `most` bytes.
pub fn read_file(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    read_all(file.metadata()?.len(), file, most)
}

/// All of `input`, which must have at least the `size` that it claims, and at `most` so many bytes.
pub fn read_all(size: u64, input: impl Read, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if size > most || input.take(most + 1).read_to_end(&mut bytes)? as u64 > most {
        return Err(io::Error::other(format!("it is over the limit of {}", HumanBytes(most))));
    }
    if (bytes.len() as u64) < size {
        return Err(io::Error::other(format!("it ends after {} of {size} bytes", bytes.len())));
    }
    Ok(bytes)
}
