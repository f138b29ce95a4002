//! The banking of a block's memories: where it keeps each number.
//!
//! The results of a cell are numbered `level · rows + row`, and dealt to the lanes in turn. A lane
//! keeps the matrix entries of its own results. Those that arrive in one cycle belong to successive
//! results, so they go to different banks, and each bank is fed from one fixed place of the chunk.

use cyclane_ip::BlockRam;
use cyclane_ip::float::Operation;

use super::arithmetic::Arithmetic;
use super::shape::Shape;

/// The bytes in a word of a memory port.
pub const PORT_BYTES: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub shape: Shape,
    pub cells: usize,
    pub lanes: usize,
    /// The numbers that arrive at once.
    pub chunk: usize,
    /// The banks of a lane, which it reads in turn: a power of two.
    pub banks_per_lane: usize,
    /// The results of a lane in each cell, with those that are only padding.
    pub turns: usize,
    /// The neighbouring lanes that are always at one level, and so share a copy of `x`.
    pub lanes_per_copy: usize,
}

impl Layout {
    pub fn new(shape: Shape, arithmetic: Arithmetic, lanes: usize, cells: usize) -> Self {
        let chunk = gcd(shape.rows, PORT_BYTES / arithmetic.bytes());
        let banks_per_lane = chunk / gcd(chunk, lanes);
        // A sum must have left the adder, and been stored, before its next term comes.
        let spacing = arithmetic.units().latency(Operation::Add, arithmetic.format) + 2;
        let fewest = if shape.columns > 1 { spacing } else { 1 };
        let turns = shape.outputs().div_ceil(lanes).max(fewest).next_multiple_of(banks_per_lane);
        let lanes_per_copy = gcd(lanes, shape.rows);
        Self { shape, cells, lanes, chunk, banks_per_lane, turns, lanes_per_copy }
    }

    /// Result number n has its entries in bank n modulo this.
    pub fn banks(self) -> usize {
        self.lanes * self.banks_per_lane
    }

    /// The words of a bank for each column of a cell.
    pub fn column_words(self) -> usize {
        self.turns / self.banks_per_lane
    }

    /// The words of a bank for each cell.
    pub fn matrix_words(self) -> usize {
        self.shape.columns * self.column_words()
    }

    /// The chunks of a cell's `x`.
    pub fn vector_words(self) -> usize {
        self.shape.inputs().div_ceil(self.chunk)
    }

    pub fn numbers_per_cell(self) -> usize {
        let vectors = self.lanes / self.lanes_per_copy * self.vector_words() * self.chunk;
        self.banks() * self.matrix_words() + vectors + self.lanes * self.turns
    }

    pub fn matrix_ram(self) -> BlockRam<'static> {
        self.ram(self.matrix_words())
    }

    /// Turns that are padding read past their cell, where the next one may be arriving.
    pub fn vector_ram(self) -> BlockRam<'static> {
        BlockRam { report_collisions: false, ..self.ram(self.vector_words()) }
    }

    pub fn result_ram(self) -> BlockRam<'static> {
        self.ram(self.turns)
    }

    fn ram(self, words_per_cell: usize) -> BlockRam<'static> {
        BlockRam { output_register: true, ..BlockRam::new(self.cells * words_per_cell) }
    }
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}
