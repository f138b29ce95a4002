//! The files that hold state dicts.

use std::collections::{BTreeMap, HashMap};
use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use cyclane_accel::data::npy::{self, Dtype};
use ndarray::{ArrayD, Dimension, IxDyn};
use safetensors::Dtype::{BF16, F16, F32, F64};
use safetensors::SafeTensors;
use zip::ZipArchive;

use crate::mlp::import::reserve;

/// Named tensors, and no graph.
#[derive(Default)]
pub struct StateDict {
    pub tensors: BTreeMap<String, ArrayD<f64>>,
    pub metadata: HashMap<String, String>,
    /// Whether its weights are f64.
    pub has_doubles: bool,
    numbers: usize,
}

impl StateDict {
    /// Makes room for a tensor of `shape`, whose elements have this many `bytes`.
    fn reserve(&mut self, shape: &[usize], bytes: usize) -> Result<()> {
        self.has_doubles |= shape.len() == 2 && bytes == 8;
        reserve(&mut self.numbers, shape.iter().product())
    }
}

/// PyTorch counts the batches that a normalisation has seen, which inference does not need.
fn is_needed(name: &str) -> bool {
    !name.ends_with("num_batches_tracked")
}

pub fn safetensors(bytes: &[u8]) -> Result<StateDict> {
    let (Ok(file), Ok((_, header))) =
        (SafeTensors::deserialize(bytes), SafeTensors::read_metadata(bytes))
    else {
        bail!("the file is cut off or damaged, or is no safetensors; save or copy it again");
    };
    let metadata = header.metadata().clone().unwrap_or_default();
    let mut dict = StateDict { metadata, ..StateDict::default() };
    for (name, tensor) in BTreeMap::from_iter(file.iter().filter(|(name, _)| is_needed(name))) {
        let dtype = match tensor.dtype() {
            BF16 => Some(Dtype::BF16),
            float @ (F16 | F32 | F64) => Dtype::parse(&format!("<f{}", float.bitsize() / 8)),
            _ => None,
        };
        let Some(dtype) = dtype else {
            bail!("the tensor {name:?} holds {:?}; save it as floats", tensor.dtype());
        };
        dict.reserve(tensor.shape(), dtype.size())?;
        let numbers = dtype.decode(tensor.data()).map(|number| number.re).collect();
        let array = ArrayD::from_shape_vec(tensor.shape(), numbers).ok();
        let absurd = || format!("the tensor {name:?} has the shape {:?}", tensor.shape());
        dict.tensors.insert(name.to_owned(), array.with_context(absurd)?);
    }
    Ok(dict)
}

pub fn npz(bytes: &[u8]) -> Result<StateDict> {
    let damaged = |error| anyhow!("the file is cut off or damaged, or is no .npz ({error})");
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut dict = StateDict::default();
    for index in 0..archive.len() {
        let member = archive.by_index(index).map_err(damaged)?;
        let name = member.name().trim_end_matches(".npy").to_owned();
        if is_needed(&name) {
            let array = npy::Reader::<IxDyn, _>::new(member, Path::new(&name))?;
            dict.reserve(array.dim().slice(), array.element_bytes())?;
            dict.tensors.insert(name, array.floats()?);
        }
    }
    Ok(dict)
}
