//! A block's three address generators: for a cell as it arrives, as it is multiplied, and as it leaves.

use cyclane_hdl::prelude::*;
use cyclane_ip::BlockRam;

use crate::matvec::counters::{Counter, Divided};
use crate::matvec::layout::Layout;

/// Where a chunk of operands goes.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Arrival {
    pub is_matrix: Signal,
    /// Its first bank, in chunks.
    pub banks: Signal,
    pub matrix_word: Signal,
    pub vector_word: Signal,
}

/// Loops over the levels, columns and rows of the matrix, and then over `x`. Also returns whether a cell ends now.
#[hardware]
pub(super) fn arrivals(
    layout: Layout,
    advances: Signal,
    skips_matrix: Signal,
) -> (Arrival, Signal) {
    let (Layout { shape, chunk, cells, .. }, width) = (layout, address_bits(layout.matrix_ram()));
    let has_matrix = Reg::with_reset(bit());
    let is_matrix = !(has_matrix | skips_matrix);

    let rows = Counter::to(shape.rows / chunk, advances & is_matrix);
    let column = Counter::by(layout.column_words(), shape.columns, width, rows.wraps);
    let level = Counter::to(shape.levels, column.wraps);
    let origin = Divided::constant(0, layout.banks() / chunk, width);
    let [result, level_start] = [(); 2].map(|()| Reg::with_reset(origin));
    let next = mux(level.wraps, origin, result.plus(1));
    when(advances & is_matrix, || {
        result.set(mux(rows.is_last & !column.is_last, *level_start, next));
    });
    when(column.wraps, || level_start.set(next));

    let vector = Counter::to(layout.vector_words(), advances & !is_matrix);
    let vector_word = Counter::to(cells * layout.vector_words(), advances & !is_matrix).value;
    let cell = Counter::by(layout.matrix_words(), cells, width, vector.wraps);
    when(level.wraps | vector.wraps, || has_matrix.set(is_matrix));

    let matrix_word = cell.value + column.value + result.quotient;
    (Arrival { is_matrix, banks: result.remainder, matrix_word, vector_word }, vector.wraps)
}

/// One term for every lane.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Step {
    /// Which of a lane's banks has the entry.
    pub bank: Signal,
    pub matrix_word: Signal,
    /// The place of the column's first level in `x`, in numbers.
    pub column_start: Signal,
    pub result_word: Signal,
    pub is_first_term: Signal,
    pub is_last_term: Signal,
    pub ends_column: Signal,
    pub ends_cell: Signal,
}

/// Loops over the columns, and within each the turns of a lane, so that the terms of one sum lie far apart. Also
/// returns whether a cell ends now.
#[hardware]
pub(super) fn steps(layout: Layout, advances: Signal) -> (Step, Signal) {
    let Layout { shape, chunk, cells, turns, .. } = layout;
    let result_width = address_bits(layout.result_ram());
    let vector_width = address_bits(layout.vector_ram()) + chunk.ilog2() as usize;

    let bank = Counter::to(layout.banks_per_lane, advances);
    let matrix_word = Counter::to(cells * layout.matrix_words(), bank.wraps);
    let turn = Counter::by(1, turns, result_width, advances);
    let column = Counter::by(shape.levels, shape.columns, vector_width, turn.wraps);
    let vector = Counter::by(layout.vector_words() * chunk, cells, vector_width, column.wraps);
    let results = Counter::by(turns, cells, result_width, column.wraps);
    let step = Step {
        bank: bank.value,
        matrix_word: matrix_word.value,
        column_start: vector.value + column.value,
        result_word: results.value + turn.value,
        is_first_term: column.value.eq(0),
        is_last_term: column.is_last,
        ends_column: turn.is_last,
        ends_cell: turn.is_last & column.is_last,
    };
    (step, column.wraps)
}

/// The place in `x` of what `lane` multiplies in a pipelined `step`.
#[hardware]
pub(super) fn vector_index(layout: Layout, lane: usize, step: Step) -> Signal {
    let first = Divided::constant(lane, layout.shape.rows, step.column_start.width());
    let result = Reg::with_reset(first);
    when(step.ends_column.fire(), || {
        result.set(mux(step.ends_column.plain(), first, result.plus(layout.lanes)));
    });
    step.column_start + step.ends_column.alongside(result.quotient)
}

/// Where a result lies.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Fetch {
    pub word: Signal,
    pub lane: Signal,
    pub last: Signal,
}

/// Loops over the rows, and within each the levels, while a cell `is_ready`. Also returns whether one ends now.
#[hardware]
pub(super) fn fetches(layout: Layout, is_ready: Signal) -> (Stream<Fetch>, Signal) {
    let (Layout { shape, cells, turns, .. }, width) = (layout, address_bits(layout.result_ram()));
    let ticks = Stream::new(is_ready, ());
    let level = Counter::to(shape.levels, ticks.fire());
    let row = Counter::to(shape.rows, level.wraps);
    let cell = Counter::by(turns, cells, width, row.wraps);

    let origin = Divided::constant(0, layout.lanes, width);
    let [result, row_start] = [(); 2].map(|()| Reg::with_reset(origin));
    let next_row = mux(row.is_last, origin, row_start.plus(1));
    when(ticks.fire(), || result.set(mux(level.is_last, next_row, result.plus(shape.rows))));
    when(level.wraps, || row_start.set(next_row));

    let (word, last) = (cell.value + result.quotient, level.is_last & row.is_last);
    (ticks.map(|()| Fetch { word, lane: result.remainder, last }), row.wraps)
}

fn address_bits(ram: BlockRam) -> usize {
    ram.address().width()
}
