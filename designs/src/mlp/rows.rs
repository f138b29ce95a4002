//! Rows of inputs.

mod table;

use std::path::Path;

use ndarray::{Array2, IxDyn};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Error;
use super::error::reject;
use super::model::{contents, extension};
use cyclane_accel::data::npy;

/// `rows` × `inputs` numbers from −1 to 1.
pub fn seeded_rows(rows: usize, inputs: usize, seed: u64) -> Result<Array2<f32>, Error> {
    Error::within("rows", rows, 1..=npy::MAX_ELEMENTS / inputs.max(1))?;
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(1);
    Ok(Array2::from_shape_simple_fn((rows, inputs), || rng.random_range(-1.0..1.0)))
}

/// Reads rows × `inputs` from an `.npy` file, or from a table in a `.csv`, `.tsv` or `.txt` file.
///
/// An array's further axes are flattened. A table's cells are parted by commas, semicolons, tabs or
/// spaces. Empty lines, a title, a header and pandas's index are passed over.
pub fn read_rows(path: impl AsRef<Path>, inputs: usize) -> Result<Array2<f32>, Error> {
    Ok(read(path.as_ref(), inputs, &[])?.mapv(|value| value as f32))
}

/// As [`read_rows`], in f64. If a table's header has all of `names`, they choose the columns.
pub(super) fn read(path: &Path, inputs: usize, names: &[String]) -> Result<Array2<f64>, Error> {
    let read = || {
        let values = match extension(path).as_str() {
            "npy" => array(path, inputs)?,
            "csv" | "tsv" | "txt" => table::read(&contents(path)?, inputs, names)?,
            _ => reject!("the name of a file of inputs ends in .npy or .csv"),
        };
        if values.is_empty() {
            reject!("it has no row of numbers");
        }
        if let Some(at) = values.iter().position(|&value| !(value as f32).is_finite()) {
            return Err(Error::Input { row: at / inputs, input: at % inputs, value: values[at] });
        }
        let rows = Array2::from_shape_vec((values.len() / inputs, inputs), values);
        Ok(rows.expect("each row was found to be whole"))
    };
    read().map_err(|error| error.in_file(path))
}

fn array(path: &Path, inputs: usize) -> Result<Vec<f64>, Error> {
    let array = npy::Reader::<IxDyn>::open(path)?.floats()?;
    let given = match array.shape() {
        [_] if inputs == 1 => 1,
        [length] => *length,
        shape => shape.iter().skip(1).product(),
    };
    if given != inputs {
        return Err(Error::Width { given, takes: inputs });
    }
    Ok(array.iter().copied().collect())
}
