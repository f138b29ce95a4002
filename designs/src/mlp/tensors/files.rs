//! The files that hold state dicts.

use std::collections::{BTreeMap, HashMap};
use std::io::Cursor;
use std::path::Path;

use ndarray::{ArrayD, Dimension, IxDyn};
use safetensors::{Dtype, SafeTensors};
use zip::ZipArchive;

use crate::mlp::element::Element;
use crate::mlp::error::reject;
use crate::mlp::{Error, MAX_PARAMETERS};
use cyclane_accel::data::npy;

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
    fn claim(&mut self, shape: &[usize], bytes: usize) -> Result<(), Error> {
        self.numbers += shape.iter().product::<usize>();
        if self.numbers > MAX_PARAMETERS {
            reject!(
                "the network is too large for any memory: it has over {MAX_PARAMETERS} numbers"
            );
        }
        self.has_doubles |= shape.len() == 2 && bytes == 8;
        Ok(())
    }
}

/// PyTorch counts the batches that a normalisation has seen, which inference does not need.
fn is_needed(name: &str) -> bool {
    !name.ends_with("num_batches_tracked")
}

pub fn safetensors(bytes: &[u8]) -> Result<StateDict, Error> {
    let (Ok(file), Ok((_, header))) =
        (SafeTensors::deserialize(bytes), SafeTensors::read_metadata(bytes))
    else {
        reject!("the file is cut off or damaged, or is no safetensors; save or copy it again");
    };
    let metadata = header.metadata().clone().unwrap_or_default();
    let mut dict = StateDict { metadata, ..StateDict::default() };
    for (name, tensor) in BTreeMap::from_iter(file.iter().filter(|(name, _)| is_needed(name))) {
        let element = match tensor.dtype() {
            Dtype::F16 => Element::F16,
            Dtype::BF16 => Element::Bf16,
            Dtype::F32 => Element::F32,
            Dtype::F64 => Element::F64,
            other => {
                reject!("the tensor {name:?} holds {other:?}; save it as floats of 16 to 64 bits")
            }
        };
        dict.claim(tensor.shape(), element.bytes())?;
        match ArrayD::from_shape_vec(tensor.shape(), element.numbers(tensor.data()).collect()) {
            Ok(array) => dict.tensors.insert(name.to_owned(), array),
            Err(_) => reject!("the tensor {name:?} has the shape {:?}", tensor.shape()),
        };
    }
    Ok(dict)
}

pub fn npz(bytes: &[u8]) -> Result<StateDict, Error> {
    let damaged =
        |error| Error::Content(format!("the file is cut off or damaged, or is no .npz ({error})"));
    let unreadable = |error: npy::Error| Error::Content(error.to_string());
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut dict = StateDict::default();
    for index in 0..archive.len() {
        let member = archive.by_index(index).map_err(damaged)?;
        let name = member.name().trim_end_matches(".npy").to_owned();
        if is_needed(&name) {
            let array =
                npy::Reader::<IxDyn, _>::new(member, Path::new(&name)).map_err(unreadable)?;
            dict.claim(array.dim().slice(), array.element_bytes())?;
            dict.tensors.insert(name, array.floats().map_err(unreadable)?);
        }
    }
    Ok(dict)
}
