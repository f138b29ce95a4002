//! Where each cell's vectors lie in the fields.

mod colouring;
mod csv;

use ndarray::{Array2, ArrayView2};

use super::error::{Error, check_axes, check_size};
use super::shape::Shape;

/// The two dofmaps of a product, and a colouring that is safe for them.
///
/// Level `k` of `cell` adds its row `i` to word `output[cell][i] + k` of one field, and takes its
/// column `j` from word `input[cell][j] + k` of another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dofmaps {
    output: Array2<u32>,
    input: Array2<u32>,
    colours: Vec<i64>,
    levels: usize,
}

impl Dofmaps {
    /// `output` is cells × rows, and `input` cells × columns. Their words count from `first`, which is 1
    /// for Fortran's, and so do the cells that an error names. Any numbers serve as `colours`; without
    /// them the cells are coloured greedily.
    ///
    /// # Errors
    ///
    /// Shapes that disagree, words out of range, or two cells of one colour that add to one word.
    pub fn new(
        output: Array2<i64>,
        input: Array2<i64>,
        colours: Option<Vec<i64>>,
        levels: usize,
        first: usize,
    ) -> Result<Self, Error> {
        let ((cells, rows), columns) = (output.dim(), input.ncols());
        Shape { rows, columns, levels }.check(cells)?;
        check_axes("the input dofmap", "cells × columns", input.shape(), &[cells, columns])?;
        let output = from_zero("output", &output, levels, first)?;
        let input = from_zero("input", &input, levels, first)?;

        let colours = colours.unwrap_or_else(|| colouring::greedy(output.view(), levels as u32));
        check_axes("the colouring", "one colour for each cell", &[colours.len()], &[cells])?;
        if let Some((pair, word)) = colouring::conflict(output.view(), &colours, levels as u32) {
            let (cells, word) = (pair.map(|cell| cell + first), word as usize + first);
            return Err(Error::Conflict { cells, colour: colours[pair[0]], word });
        }
        Ok(Self { output, input, colours, levels })
    }

    /// The shape of the matrices.
    pub fn shape(&self) -> Shape {
        Shape { rows: self.output.ncols(), columns: self.input.ncols(), levels: self.levels }
    }

    /// The number of cells.
    pub fn cells(&self) -> usize {
        self.colours.len()
    }

    /// Cells × rows, counted from 0.
    pub fn output(&self) -> ArrayView2<'_, u32> {
        self.output.view()
    }

    /// Cells × columns, counted from 0.
    pub fn input(&self) -> ArrayView2<'_, u32> {
        self.input.view()
    }

    /// Each cell's colour. Colours run in rising order.
    pub fn colours(&self) -> &[i64] {
        &self.colours
    }

    /// The number of different colours.
    pub fn colour_count(&self) -> usize {
        std::collections::BTreeSet::from_iter(&self.colours).len()
    }

    /// The least length of the field that is added to.
    pub fn output_words(&self) -> usize {
        self.reach(&self.output)
    }

    /// The least length of the field that is gathered from.
    pub fn input_words(&self) -> usize {
        self.reach(&self.input)
    }

    fn reach(&self, map: &Array2<u32>) -> usize {
        map.fold(0, |most, &start| start.max(most)) as usize + self.levels
    }
}

fn from_zero(
    field: &'static str,
    map: &Array2<i64>,
    levels: usize,
    first: usize,
) -> Result<Array2<u32>, Error> {
    for ((cell, _), &word) in map.indexed_iter() {
        let Ok(start) = u128::try_from(i128::from(word) - first as i128) else {
            return Err(Error::BeforeField {
                field,
                cell: cell.saturating_add(first),
                word,
                first,
            });
        };
        check_size("the field under a dofmap", start + levels as u128)?;
    }
    Ok(map.mapv(|word| (word - first as i64) as u32))
}
