//! The size of a cell, and the two forms of the product.

use std::fmt;

use cyclane_accel::check_range;

use super::error::{Error, MAX_ELEMENTS, check_size};

/// The most rows, and the most columns.
const MAX_SIDE: usize = 1 << 10;
const MAX_LEVELS: usize = 1 << 16;

/// What one cell of the mesh holds: a matrix for each level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The results of a level, from 1 to 1,024.
    pub rows: usize,
    /// The terms of a result, from 1 to 1,024.
    pub columns: usize,
    /// From 1 to 65,536.
    pub levels: usize,
}

impl Shape {
    /// 8 × 6 × 40.
    pub const PUBLISHED: Self = Self { rows: 8, columns: 6, levels: 40 };

    /// The numbers in a cell's matrices, each of which is multiplied once and added once.
    pub fn terms(self) -> usize {
        self.rows * self.columns * self.levels
    }

    /// The numbers in a cell's `x`.
    pub fn inputs(self) -> usize {
        self.columns * self.levels
    }

    /// The numbers in a cell's `lhs`.
    pub fn outputs(self) -> usize {
        self.rows * self.levels
    }

    /// Refuses a shape that is out of range, or of which so many `cells` are too large.
    pub fn check(self, cells: usize) -> Result<(), Error> {
        check_range("rows", self.rows, 1..=MAX_SIDE)?;
        check_range("columns", self.columns, 1..=MAX_SIDE)?;
        check_range("levels", self.levels, 1..=MAX_LEVELS)?;
        check_range("cells", cells, 1..=MAX_ELEMENTS)?;
        check_size("the matrices", cells as u128 * self.terms() as u128)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} × {} × {}", self.rows, self.columns, self.levels)
    }
}

/// Where the vectors lie in the memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Form {
    /// Each cell has its own `x` and `lhs`, as published.
    Dense,
    /// Cells gather from one field and add into another, through dofmaps.
    Mapped,
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Dense { "dense" } else { "mapped" })
    }
}
