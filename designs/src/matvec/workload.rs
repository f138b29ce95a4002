//! The data of one product over a whole mesh.

use ndarray::{Array, Array1, Array3, Array4, Dimension};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::dofmaps::Dofmaps;
use super::error::{Error, check_axes, check_size};
use super::shape::{Form, Shape};

/// Matrices and vectors that belong together.
#[derive(Clone, Debug)]
pub struct Workload {
    shape: Shape,
    cells: usize,
    /// Cells × levels × columns × rows.
    pub(super) matrix: Vec<f64>,
    /// The field to gather from, or cells × columns × levels.
    pub(super) input: Vec<f64>,
    /// The field to add to. The dense form has none.
    pub(super) initial: Vec<f64>,
    dofmaps: Option<Dofmaps>,
}

impl Workload {
    /// The dense form. `matrix` is cells × levels × columns × rows, and `x` cells × columns × levels.
    pub fn dense(matrix: Array4<f64>, x: Array3<f64>) -> Result<Self, Error> {
        let (cells, levels, columns, rows) = matrix.dim();
        let shape = Shape { rows, columns, levels };
        shape.check(cells)?;
        check_axes("x", "cells × columns × levels", x.shape(), &[cells, columns, levels])?;
        let (matrix, input) = (flattened(matrix), flattened(x));
        Ok(Self { shape, cells, matrix, input, initial: Vec::new(), dofmaps: None })
    }

    /// The mapped form, which gathers from the field `input` and adds to the field `output`.
    pub fn mapped(
        dofmaps: Dofmaps,
        matrix: Array4<f64>,
        input: Array1<f64>,
        output: Array1<f64>,
    ) -> Result<Self, Error> {
        let (shape, cells) = (dofmaps.shape(), dofmaps.cells());
        let expected = [cells, shape.levels, shape.columns, shape.rows];
        check_axes("the matrix", "cells × levels × columns × rows", matrix.shape(), &expected)?;
        for (field, given, needed) in [
            ("input", input.len(), dofmaps.input_words()),
            ("output", output.len(), dofmaps.output_words()),
        ] {
            check_size("a field", given as u128)?;
            if given < needed {
                return Err(Error::ShortField { field, given, needed });
            }
        }
        let (matrix, input, initial) = (flattened(matrix), flattened(input), flattened(output));
        Ok(Self { shape, cells, matrix, input, initial, dofmaps: Some(dofmaps) })
    }

    /// The dense form, with numbers from −1 to 1.
    pub fn seeded(shape: Shape, cells: usize, seed: u64) -> Result<Self, Error> {
        shape.check(cells)?;
        let [matrix, input] = random([cells * shape.terms(), cells * shape.inputs()], seed);
        Ok(Self { shape, cells, matrix, input, initial: Vec::new(), dofmaps: None })
    }

    /// The mapped form, with numbers from −1 to 1 in the matrices and in both fields.
    pub fn seeded_fields(dofmaps: Dofmaps, seed: u64) -> Self {
        let (shape, cells) = (dofmaps.shape(), dofmaps.cells());
        let lengths = [cells * shape.terms(), dofmaps.input_words(), dofmaps.output_words()];
        let [matrix, input, initial] = random(lengths, seed);
        Self { shape, cells, matrix, input, initial, dofmaps: Some(dofmaps) }
    }

    /// The shape of each cell.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The cells, each of which is a column of the atmosphere.
    pub fn cells(&self) -> usize {
        self.cells
    }

    /// The dofmaps, in the mapped form.
    pub fn dofmaps(&self) -> Option<&Dofmaps> {
        self.dofmaps.as_ref()
    }

    /// Mapped if it has dofmaps, and otherwise dense.
    pub fn form(&self) -> Form {
        if self.dofmaps.is_some() { Form::Mapped } else { Form::Dense }
    }

    /// A multiplication and an addition for each number of the matrices.
    pub fn operations(&self) -> u64 {
        2 * self.matrix.len() as u64
    }

    /// The axes of the output: cells × rows × levels, or the one of a field.
    pub(super) fn output_axes(&self) -> Vec<usize> {
        match self.form() {
            Form::Dense => vec![self.cells, self.shape.rows, self.shape.levels],
            Form::Mapped => vec![self.initial.len()],
        }
    }
}

/// The elements in C order. An array that has that order is not copied.
fn flattened<D: Dimension>(array: Array<f64, D>) -> Vec<f64> {
    if !array.is_standard_layout() {
        return array.iter().copied().collect();
    }
    let length = array.len();
    let (mut elements, offset) = array.into_raw_vec_and_offset();
    elements.drain(..offset.unwrap_or(0));
    elements.truncate(length);
    elements
}

fn random<const N: usize>(lengths: [usize; N], seed: u64) -> [Vec<f64>; N] {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    lengths.map(|length| (0..length).map(|_| rng.random_range(-1.0..1.0)).collect())
}
