//! Dofmaps and colours as a table of text.

use cyclane_accel::data::table::{TableError, TextTable};
use ndarray::{Array2, Axis};

use super::Dofmaps;
use crate::matvec::error::Error;

impl Dofmaps {
    /// Reads a [table](cyclane_accel::data::table) with a line for each cell. Its words and cells count
    /// from `first`.
    ///
    /// The header names the columns: `map1_1`, `map1_2`, … for the output, `map2_1`, … for the input,
    /// and optionally `colour`, and `cell` if the lines are in any order. Other columns, and lines above
    /// the header, are passed over.
    pub fn from_csv(bytes: &[u8], levels: usize, first: usize) -> Result<Self, Error> {
        let table = TextTable::with_header(bytes, &["map1_", "map2_"])?;
        let cell = table.column(&["cell", "cells"])?;
        let colour = table.column(&["colour", "colours", "color", "colors"])?;
        let (output, input) = (numbered(&table, "map1_")?, numbered(&table, "map2_")?);

        let wanted = Vec::from_iter(output.iter().chain(&input).chain(&colour).chain(&cell));
        let mut lines = Vec::new();
        for row in table.rows() {
            let row = row?;
            let numbers = wanted.iter().map(|&&column| table.integer(&row, column));
            lines.push(numbers.collect::<Result<Vec<_>, TableError>>()?);
        }
        if lines.is_empty() {
            return Err(Error::EmptyTable);
        }
        if cell.is_some() {
            let number = |line: &Vec<i64>| line[wanted.len() - 1];
            lines.sort_by_key(number);
            let mut numbers = (first as i64..).zip(lines.iter().map(number));
            if let Some((due, found)) = numbers.find(|(due, found)| due != found) {
                return Err(Error::CellNumber { found, due, first });
            }
        }

        let all = Array2::from_shape_fn((lines.len(), wanted.len()), |(line, at)| lines[line][at]);
        let (output, rest) = all.view().split_at(Axis(1), output.len());
        let (input, rest) = rest.split_at(Axis(1), input.len());
        let colours = colour.map(|_| rest.column(0).to_vec());
        Self::new(output.to_owned(), input.to_owned(), colours, levels, first)
    }
}

/// The columns `prefix1`, `prefix2` and so on, which must be all that start with `prefix`.
fn numbered(table: &TextTable, prefix: &str) -> Result<Vec<usize>, Error> {
    let count =
        table.header().iter().filter(|name| name.to_lowercase().starts_with(prefix)).count();
    let names = (1..=count.max(1)).map(|index| format!("{prefix}{index}"));
    names.map(|name| table.column(&[&name])?.ok_or(Error::NoColumn(name))).collect()
}
