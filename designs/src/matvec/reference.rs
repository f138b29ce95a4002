//! What the hardware must compute.

use cyclane_ip::Format;
use ndarray::{ArrayD, indices};

use super::arithmetic::Arithmetic;
use super::shape::Shape;
use super::workload::Workload;

/// The product as the model writes it, in `f64`: cell by cell and level by level, with each term
/// added straight to its word.
pub fn plain_reference(workload: &Workload) -> ArrayD<f64> {
    let Shape { rows, columns, levels } = workload.shape();
    let mut output = initial_output(workload);
    let terms = indices((workload.cells(), levels, columns, rows));
    for ((cell, k, j, i), entry) in terms.into_iter().zip(&workload.matrix) {
        output[row_start(workload, cell, i) + k] +=
            entry * workload.input[column_start(workload, cell, j) + k];
    }
    shaped(workload, output)
}

/// The product in the hardware's order and `arithmetic`, so with the hardware's bits.
///
/// Each result is the sum of its rounded products from the first column to the last. In the mapped
/// form the results are then added to the field: colour by colour, and within a cell row by row.
pub fn reference(workload: &Workload, arithmetic: Arithmetic) -> ArrayD<f64> {
    let Shape { rows, columns, levels } = workload.shape();
    let mut output = initial_output(workload);
    output.iter_mut().for_each(|word| *word = arithmetic.round(*word));
    let mut cells = Vec::from_iter(0..workload.cells());
    if let Some(dofmaps) = workload.dofmaps() {
        cells.sort_by_key(|&cell| dofmaps.colours()[cell]);
    }
    for cell in cells {
        for (i, k) in indices((rows, levels)) {
            let products = (0..columns).map(|j| {
                let entry = workload.matrix[((cell * levels + k) * columns + j) * rows + i];
                arithmetic.multiply(entry, workload.input[column_start(workload, cell, j) + k])
            });
            let lhs = products.reduce(|a, b| arithmetic.add(a, b)).expect("there is a column");
            let word = &mut output[row_start(workload, cell, i) + k];
            *word = if workload.dofmaps().is_some() { arithmetic.add(*word, lhs) } else { lhs };
        }
    }
    shaped(workload, output)
}

/// Whether `a` and `b` have the same bits. All NaNs count as one.
pub fn is_bit_equal(a: &ArrayD<f64>, b: &ArrayD<f64>) -> bool {
    let is_same = |(a, b): (&f64, &f64)| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
    a.shape() == b.shape() && a.iter().zip(b).all(is_same)
}

/// The largest difference, as a share of the largest number in `expected`. Words that are not finite
/// there are left out.
pub fn relative_error(found: &ArrayD<f64>, expected: &ArrayD<f64>) -> f64 {
    let (mut error, mut largest) = (0.0, f64::MIN_POSITIVE);
    for (found, expected) in found.iter().zip(expected).filter(|(_, word)| word.is_finite()) {
        error =
            f64::max(error, if found.is_nan() { f64::INFINITY } else { found - expected }.abs());
        largest = largest.max(expected.abs());
    }
    error / largest
}

fn initial_output(workload: &Workload) -> Vec<f64> {
    match workload.dofmaps() {
        Some(_) => workload.initial.clone(),
        None => vec![0.0; workload.cells() * workload.shape().outputs()],
    }
}

fn row_start(workload: &Workload, cell: usize, row: usize) -> usize {
    let Shape { rows, levels, .. } = workload.shape();
    let dense = (cell * rows + row) * levels;
    workload.dofmaps().map_or(dense, |maps| maps.output()[[cell, row]] as usize)
}

fn column_start(workload: &Workload, cell: usize, column: usize) -> usize {
    let Shape { columns, levels, .. } = workload.shape();
    let dense = (cell * columns + column) * levels;
    workload.dofmaps().map_or(dense, |maps| maps.input()[[cell, column]] as usize)
}

fn shaped(workload: &Workload, output: Vec<f64>) -> ArrayD<f64> {
    ArrayD::from_shape_vec(workload.output_axes(), output).expect("it was made with these axes")
}

/// Double rounding is harmless here: an `f32` sum or product that is rounded to `f64` first still
/// rounds correctly.
impl Arithmetic {
    fn round(self, value: f64) -> f64 {
        if self.format == Format::F32 { f64::from(value as f32) } else { value }
    }

    /// The magnitude below which a number becomes zero.
    fn least(self) -> f64 {
        match (self.flush_to_zero, self.format == Format::F32) {
            (false, _) => 0.0,
            (true, true) => f32::MIN_POSITIVE.into(),
            (true, false) => f64::MIN_POSITIVE,
        }
    }

    fn number(self, value: f64) -> f64 {
        let value = self.round(value);
        if value.abs() < self.least() { 0.0_f64.copysign(value) } else { value }
    }

    fn add(self, a: f64, b: f64) -> f64 {
        self.number(self.number(a) + self.number(b))
    }

    fn multiply(self, a: f64, b: f64) -> f64 {
        let (a, b) = (self.number(a), self.number(b));
        // Tininess is detected after rounding to full precision. Twice the product is still normal there.
        let is_flushed = self.round(2.0 * a * b).abs() < 2.0 * self.least();
        if is_flushed { 0.0_f64.copysign(a * b) } else { self.round(a * b) }
    }
}
