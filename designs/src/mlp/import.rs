//! Users' files: models as ONNX graphs or state dicts, and rows of inputs.

mod fold;
mod onnx;
mod rows;
mod state_dict;

use std::path::Path;

use anyhow::{Result, bail, ensure};
use cyclane_accel::data;

pub use self::rows::read_rows;
pub use self::state_dict::{Architecture, BatchNorm};
use self::state_dict::{npz, safetensors};
use super::{Activation, Error, MAX_BOARDS, MAX_MEMORY, Model};

/// The most numbers in a model's file: as many as the most boards could hold.
const MAX_PARAMETERS: usize = MAX_BOARDS * MAX_MEMORY / 2;
/// The longest file of a model, or table of inputs.
const MAX_FILE_BYTES: u64 = 1 << 30;

impl Model {
    /// Reads an `.onnx` file, or a state dict in a `.safetensors` or `.npz` file.
    ///
    /// A state dict holds no graph, so `activations` gives them, as for
    /// [`Activation::for_layers`]. If that is empty they come from the file's metadata under the
    /// key `activations`.
    pub fn read(path: impl AsRef<Path>, activations: &[Activation]) -> Result<Self, Error> {
        Self::read_as(path, &Architecture { activations: activations.to_vec(), batch_norm: None })
    }

    /// As [`read`](Self::read), with all that a state dict may leave open.
    pub fn read_as(path: impl AsRef<Path>, architecture: &Architecture) -> Result<Self, Error> {
        let path = path.as_ref();
        let read = || match extension(path).as_str() {
            "onnx" if *architecture == Architecture::default() => {
                onnx::read(&contents(path)?, path)
            }
            "onnx" => bail!("an ONNX model has activations of its own; give none"),
            "safetensors" => state_dict::read(safetensors(&contents(path)?)?, architecture),
            "npz" => state_dict::read(npz(&contents(path)?)?, architecture),
            _ => bail!("a model's name ends in .npz, .onnx or .safetensors; export it as one"),
        };
        read().map_err(|error| Error::in_file(error, path))
    }
}

/// In lower case.
fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

fn contents(path: &Path) -> Result<Vec<u8>> {
    let bytes = data::read_file(path, MAX_FILE_BYTES).map_err(Error::Io)?;
    ensure!(!bytes.is_empty(), "the file is empty");
    Ok(bytes)
}

/// Adds `count` to the `total` of a model's numbers, so that a small file cannot ask for much memory.
fn reserve(total: &mut usize, count: usize) -> Result<()> {
    *total = total.saturating_add(count);
    if *total > MAX_PARAMETERS {
        bail!("the network is too large for any memory: it has over {MAX_PARAMETERS} numbers");
    }
    Ok(())
}
