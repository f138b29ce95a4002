//! Rows of inputs.

use std::path::Path;

use anyhow::bail;
use cyclane_accel::data::{npy, table};
use ndarray::Array2;

use super::{contents, extension};
use crate::mlp::network::check_rows;
use crate::mlp::{Error, Model};

/// Reads rows × `inputs` from an `.npy` file, whose further axes are flattened, or from a [`table`] in
/// a `.csv`, `.tsv` or `.txt` file.
pub fn read_rows(path: impl AsRef<Path>, inputs: usize) -> Result<Array2<f32>, Error> {
    Ok(read(path.as_ref(), inputs, &[])?.mapv(|value| value as f32))
}

impl Model {
    /// Reads rows of inputs as [`read_rows`] does, in the model's own precision.
    /// If the model names its inputs and a table's header has those names, they choose the columns.
    pub fn read_rows(&self, path: impl AsRef<Path>) -> Result<Array2<f64>, Error> {
        let rows = read(path.as_ref(), self.network.shape().inputs(), &self.names)?;
        Ok(if self.takes_doubles { rows } else { rows.mapv_into(|value| (value as f32).into()) })
    }
}

fn read(path: &Path, inputs: usize, names: &[String]) -> Result<Array2<f64>, Error> {
    let read = || {
        let array = match extension(path).as_str() {
            "npy" => npy::Reader::open(path).and_then(npy::Reader::floats).map_err(Error::Array)?,
            "csv" | "tsv" | "txt" => table::matrix(&contents(path)?, inputs, names)?.into_dyn(),
            _ => bail!("the name of a file of inputs ends in .npy or .csv"),
        };
        let given = match *array.shape() {
            _ if array.is_empty() => bail!("it has no row of numbers"),
            // NumPy and pandas write a single row as a column.
            [length, 1] if length == inputs => inputs,
            [length] if inputs > 1 => length,
            ref shape => shape.iter().skip(1).product(),
        };
        let rows = array.to_shape((array.len() / given, given)).expect("each row is whole");
        Ok(check_rows(inputs, rows.view()).map(|()| rows.into_owned())?)
    };
    read().map_err(|error| Error::in_file(error, path))
}
