//! The block: it loads one cell, multiplies another and hands out a third, all at once.
//!
//! ```text
//!           ┌─ matrix banks ─┐
//! operands ─┤                ├─ lanes: sum += entry · x ─ result banks ─ products
//!           └─ copies of x ──┘
//! ```

mod addresses;

use cyclane_hdl::prelude::*;
use cyclane_ip::{Float, Fpu, ReadPort, StreamExt, WritePort, simple_dual_port_ram};

use self::addresses::{Fetch, Step, arrivals, fetches, steps, vector_index};
use super::counters::level;
use super::layout::Layout;
use super::settings::BlockSettings;

/// How a [`block`] works.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct BlockMode {
    /// Whether cells come without matrices, and use those that their places held before. It may
    /// change only between cells.
    pub reuses_matrices: Signal,
    /// While it is 0 the multipliers wait.
    pub may_compute: Signal,
}

/// One number of a cell's `lhs`.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct Product {
    /// The number.
    pub value: Float,
    /// Whether the cell ends with it.
    pub last: Signal,
}

/// `lhs[i][k] = Σ over j of matrix[k][j][i] · x[j][k]`, for cell after cell.
///
/// Each item of `operands` has [`chunk`](BlockSettings::chunk) numbers, the first lowest. A cell is its
/// `matrix` and then its `x`, both in C order, and filled up to a whole item. Its `lhs` comes out in C
/// order, a number in every cycle. Also returns whether any cell is loaded but not yet multiplied.
///
/// A cell takes [`cycles_per_cell`](BlockSettings::cycles_per_cell), with no gap before the next. Cells
/// take the block's places in turn. A reset starts again at the first, and keeps the matrices.
///
/// ```
/// use cyclane_designs::matvec::{BlockMode, BlockSettings, block};
/// use cyclane_hdl::prelude::*;
///
/// Netlist::build("columns", || {
///     let settings = BlockSettings { multipliers: 4, cells: 2, ..BlockSettings::default() };
///     let mode = BlockMode { reuses_matrices: false.into(), may_compute: true.into() };
///     let operands = input("operands", Stream::of(unsigned(64 * settings.chunk())));
///     output("lhs", block(settings, mode, operands).0);
/// })?;
/// # Ok::<(), cyclane_hdl::Error>(())
/// ```
#[module(name = "matvec_block")]
pub fn block(
    settings: BlockSettings,
    mode: BlockMode,
    operands: Stream<Signal>,
) -> (Stream<Product>, Signal) {
    settings.check(1).unwrap_or_else(|error| refuse(error.to_string()));
    let (layout, format) = (settings.layout(), settings.arithmetic.format);
    let (given, bits) = (operands.data.width(), format.width());
    if given != layout.chunk * bits {
        refuse(format!(
            "the block takes {} numbers of {bits} bits, not {given} bits",
            layout.chunk
        ));
    }
    let [is_multiplied, is_fetched] = [(); 2].map(|()| Wire::new(bit()));

    let (arrival, is_taken) = arrivals(layout, operands.fire(), mode.reuses_matrices);
    let held = level(layout.cells, is_taken, *is_fetched);
    operands.ready.set(held.ne(layout.cells));
    let loading = Pipeline::new(operands.fire(), Signal::from(true));
    let number = |index| Float::from_bits(format, operands.data.bits(index * bits..).low(bits));
    let (arrival, chunk) =
        loading.enter((arrival, Vec::from_iter((0..layout.chunk).map(number)))).reg();

    // The last operand is in its memory a cycle after it was taken, and is read later than that.
    let waiting = level(layout.cells, is_taken, *is_multiplied);
    let multiplies = waiting.any() & mode.may_compute;
    let (step, ends_cell) = steps(layout, multiplies);
    is_multiplied.set(ends_cell);
    let step = Pipeline::new(multiplies, Signal::from(true)).enter(step).reg();

    let vector_write =
        WritePort { enable: !arrival.is_matrix, address: arrival.vector_word, data: chunk.clone() };
    let x = (0..layout.lanes).step_by(layout.lanes_per_copy);
    let x = Vec::from_iter(x.map(|first| vector(layout, first, vector_write.clone(), step)));
    let sums = Vec::from_iter((0..layout.lanes).map(|index| {
        let writes = (index..layout.banks()).step_by(layout.lanes).map(|bank| WritePort {
            enable: arrival.is_matrix & arrival.banks.eq(bank / layout.chunk),
            address: arrival.matrix_word,
            data: chunk[bank % layout.chunk],
        });
        let x = x[index / layout.lanes_per_copy];
        settings.arithmetic.units().run(|| lane(layout, writes.collect(), step, x))
    }));

    let (sums, step) = (sums, step).aligned();
    let is_summed = step.fire() & step.ends_cell.plain();
    let finished = level(layout.cells, is_summed, *is_fetched);
    let (fetches, ends_cell) = fetches(layout, finished.any());
    is_fetched.set(ends_cell);
    let products = fetches.pipeline(|Fetch { word, lane, last }| {
        let bank = |&data: &Float| {
            let write = WritePort { enable: step.is_last_term, address: step.result_word, data };
            simple_dual_port_ram(layout.result_ram(), write, ReadPort::at(word))
        };
        Product { value: lane.choose(&Vec::from_iter(sums.iter().map(bank))), last }
    });
    (products.register_slice(), level(layout.cells, is_taken, is_summed).any())
}

/// A multiplier and an adder, with the banks of their matrix entries. Gives each step's sum so far.
#[module(name = "matvec_lane")]
fn lane(layout: Layout, writes: Vec<WritePort<Float>>, step: Step, x: Float) -> Float {
    let (ram, read) = (layout.matrix_ram(), ReadPort::at(step.matrix_word));
    let banks = Vec::from_iter(writes.iter().map(|&write| simple_dual_port_ram(ram, write, read)));
    let product = step.bank.choose(&banks).reg() * x;
    if layout.shape.columns == 1 {
        return product;
    }
    Fpu::current().accumulate_in_turn(product, step.is_first_term, layout.turns)
}

/// A copy of `x`, for the lanes from `first_lane` on.
#[module(name = "matvec_vector")]
fn vector(layout: Layout, first_lane: usize, write: WritePort<Vec<Float>>, step: Step) -> Float {
    let index = vector_index(layout, first_lane, step);
    let within = layout.chunk.ilog2() as usize;
    let read = ReadPort::at(index.bits(within..));
    let chunk = simple_dual_port_ram(layout.vector_ram(), write, read);
    if within == 0 { chunk[0] } else { index.low(within).choose(&chunk) }.reg()
}
