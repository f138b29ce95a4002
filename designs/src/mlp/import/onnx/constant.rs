//! The tensors that an ONNX model holds.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};
use cyclane_accel::data::npy::Dtype;
use ndarray::{ArcArray, ArrayD, IxDyn};

use super::proto::{self, element};
use crate::mlp::import::reserve;

pub type Numbers = ArcArray<f64, IxDyn>;

#[derive(Clone)]
pub enum Constant {
    Numbers(Numbers),
    Strings(Vec<String>),
}

/// Decodes tensors, and counts their numbers.
pub struct Store<'a> {
    /// The model's file, beside which its external data lies.
    model: &'a Path,
    /// The files of external data that were read.
    pub files: BTreeSet<PathBuf>,
    pub numbers: usize,
}

impl<'a> Store<'a> {
    pub fn new(model: &'a Path) -> Self {
        Self { model, files: BTreeSet::new(), numbers: 0 }
    }

    pub fn tensor(&mut self, tensor: &proto::Tensor) -> Result<Constant> {
        let proto::Tensor { name, dims, .. } = tensor;
        let dtype = match tensor.data_type {
            element::STRING => return Ok(strings(&tensor.strings)),
            element::BF16 => Some(Dtype::BF16),
            element::F16 => Dtype::parse("<f2"),
            element::F32 => Dtype::parse("<f4"),
            element::F64 => Dtype::parse("<f8"),
            element::I32 => Dtype::parse("<i4"),
            element::I64 => Dtype::parse("<i8"),
            element::BOOL => Dtype::parse("|u1"),
            _ => None,
        };
        let Some(dtype) = dtype else {
            let code = tensor.data_type;
            bail!("the tensor {name:?} has ONNX's type {code}; export it without quantizing");
        };
        let shape: Option<Vec<usize>> = dims.iter().map(|&size| size.try_into().ok()).collect();
        let shape = shape.with_context(|| format!("the tensor {name:?} has the shape {dims:?}"))?;
        let count = shape.iter().fold(1, |count: usize, &size| count.saturating_mul(size));
        reserve(&mut self.numbers, count)?;

        let decode = |bytes: &[u8]| dtype.decode(bytes).map(|number| number.re).collect();
        let numbers: Vec<f64> = match tensor.data_type {
            _ if !tensor.external.is_empty() => {
                decode(&self.external(tensor, count * dtype.size())?)
            }
            _ if !tensor.raw.is_empty() => decode(&tensor.raw),
            element::F32 => tensor.floats.iter().map(|&number| number.into()).collect(),
            element::F64 => tensor.doubles.clone(),
            element::I64 => tensor.int64s.iter().map(|&number| number as f64).collect(),
            _ => tensor.int32s.iter().map(|&bits| dtype.number(bits as u64)).collect(),
        };
        let found = numbers.len();
        let Ok(array) = ArrayD::from_shape_vec(shape, numbers) else {
            bail!(
                "the tensor {name:?} of shape {dims:?} has {found} of its {count} values; its file \
                 is cut off or damaged"
            );
        };
        Ok(Constant::Numbers(array.into_shared()))
    }

    /// The value of a Constant node.
    pub fn attribute(&mut self, attribute: &proto::Attribute) -> Result<Constant> {
        let list = |numbers: Vec<f64>| ndarray::Array::from(numbers).into_dyn();
        let numbers = match (attribute.name.as_str(), &attribute.tensor) {
            ("value", Some(tensor)) => return self.tensor(tensor),
            ("value_strings", _) => return Ok(strings(&attribute.strings)),
            ("value_float", _) => ndarray::arr0(attribute.float.into()).into_dyn(),
            ("value_int", _) => ndarray::arr0(attribute.integer as f64).into_dyn(),
            ("value_floats", _) => list(attribute.floats.iter().map(|&x| x.into()).collect()),
            ("value_ints", _) => list(attribute.integers.iter().map(|&x| x as f64).collect()),
            (name, _) => bail!("its attribute {name:?} is not supported"),
        };
        Ok(Constant::Numbers(numbers.into_shared()))
    }

    /// Up to `length` bytes from the file that `tensor` names.
    fn external(&mut self, tensor: &proto::Tensor, length: usize) -> Result<Vec<u8>> {
        let entry = |key| tensor.external.iter().find(|entry| entry.key == key);
        let location = Path::new(entry("location").map_or("", |entry| &entry.value));
        let Ok(offset) = entry("offset").map_or(Ok(0), |entry| entry.value.parse()) else {
            bail!("the tensor {:?} has an offset that is no number", tensor.name);
        };
        let stays = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if !location.components().all(stays) {
            bail!("its weights are in {location:?}, which is outside the model's folder");
        }
        let (path, mut bytes) = (self.model.with_file_name(location), Vec::new());
        if !path.is_file() {
            bail!("its weights are in the file {path:?}, which is missing; keep the two together");
        }
        let mut file = File::open(&path)?;
        file.seek(SeekFrom::Start(offset))?;
        file.take(length as u64).read_to_end(&mut bytes)?;
        self.files.insert(path);
        Ok(bytes)
    }
}

fn strings(list: &[Vec<u8>]) -> Constant {
    Constant::Strings(list.iter().map(|text| String::from_utf8_lossy(text).into_owned()).collect())
}
