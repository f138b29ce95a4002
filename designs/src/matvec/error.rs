//! What can be wrong with a workload, with settings or with a job.

use cyclane_accel::OutOfRange;
use cyclane_accel::data::table::TableError;

/// The most numbers in all the matrices, and in a field: 2 GiB of `f64`.
pub const MAX_ELEMENTS: usize = 1 << 28;

/// Why there is no workload, or no hardware. The last two are causes of a
/// [`Failure::Input`](cyclane_accel::job::Failure::Input).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    /// A size or a setting is out of range.
    #[error("{0}")]
    OutOfRange(#[from] OutOfRange),

    /// An array would be too large.
    #[error("{what} would hold {count} numbers, past the limit of {MAX_ELEMENTS}")]
    TooLarge { what: &'static str, count: u128 },

    /// The blocks' memories would be too large.
    #[error(
        "the blocks would hold {count} numbers, past the limit of {limit}; use fewer blocks, or fewer cells a block"
    )]
    Capacity { count: u128, limit: usize },

    /// Two arrays do not belong together.
    #[error("{what} has the shape {given:?}, but must be {axes}, which is {expected:?}")]
    Mismatch { what: &'static str, axes: &'static str, given: Vec<usize>, expected: Vec<usize> },

    /// A dofmap reaches past the end of its field.
    #[error("the {field} field has {given} words, but its dofmap reaches over {needed}")]
    ShortField { field: &'static str, given: usize, needed: usize },

    /// A dofmap points before the start of its field.
    #[error("cell {cell} has {word} in the {field} dofmap, but words count from {first}")]
    BeforeField { field: &'static str, cell: usize, word: i64, first: usize },

    /// Two cells that may run at once add to one word.
    #[error(
        "cells {} and {} both have colour {colour}, but both add to word {word}; give one another colour",
        .cells[0], .cells[1]
    )]
    Conflict { cells: [usize; 2], colour: i64, word: usize },

    /// A mesh has no dofmap of that length.
    #[error(
        "no function space has {0} words in a level of a cell; W0 has 8, W1 12, W2 6, W3 1 and Wtheta 2"
    )]
    Space(usize),

    /// A table of dofmaps cannot be read.
    #[error(transparent)]
    Table(#[from] TableError),

    /// The numbers of a dofmap's columns have a gap.
    #[error("its header has no column {0}")]
    NoColumn(String),

    /// A table has only a header.
    #[error("it has no line of numbers below its header")]
    EmptyTable,

    /// A table leaves out a cell, or has one twice.
    #[error(
        "it has cell {found} where cell {due} is due; number the cells from {first}, each once"
    )]
    CellNumber { found: i64, due: i64, first: usize },

    /// The builder refused the hardware.
    #[error(transparent)]
    Build(#[from] cyclane_hdl::Error),

    /// New vectors do not fit the place of a job's old ones.
    #[error("the vectors have other lengths than those of the job; load the whole workload")]
    OtherVectors,

    /// Matrices were to be reused that are not on the chip.
    #[error("the blocks do not hold the job's matrices; first run one that loads them, and fits")]
    NotResident,
}

pub(super) fn check_size(what: &'static str, count: u128) -> Result<(), Error> {
    if count <= MAX_ELEMENTS as u128 { Ok(()) } else { Err(Error::TooLarge { what, count }) }
}

pub(super) fn check_axes(
    what: &'static str,
    axes: &'static str,
    given: &[usize],
    expected: &[usize],
) -> Result<(), Error> {
    if given == expected {
        return Ok(());
    }
    Err(Error::Mismatch { what, axes, given: given.into(), expected: expected.into() })
}
