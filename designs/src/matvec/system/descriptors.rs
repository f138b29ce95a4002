//! Reads a port's table, and turns each descriptor into the reads and the writes of its cell.
//!
//! A descriptor is a list of 32-bit words. The first is the number of the job's cells that must be
//! complete before this one is stored. Then come the offsets, in numbers, of the matrix, of each run
//! of `x`, and of each run of `lhs`.

use cyclane_hdl::prelude::*;
use cyclane_ip::axi::dma::Transfer;
use cyclane_ip::axi::{Bursts, ReadPort, Widths};
use cyclane_ip::{StreamExt, once};

use super::control::{Arrays, DescriptorList};
use crate::matvec::counters::Counter;
use crate::matvec::layout::PORT_BYTES;
use crate::matvec::settings::Settings;
use crate::parts::elements::{Run, read_elements};

/// Every master has a buffer, so none can block the port that they share, or its fence.
pub(super) const BURSTS: Bursts =
    Bursts::new(Widths { address: 64, ..Widths::new(8 * PORT_BYTES) });

/// A run of the output.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Row {
    /// In numbers.
    pub offset: Signal,
    /// The cells that must be complete first.
    pub after: Signal,
}

#[derive(Bundle, Clone, Copy)]
pub(super) struct Work {
    /// A packet for each cell, as a block takes it.
    pub operands: Stream<Transfer>,
    pub rows: Stream<Row>,
    pub begins_cell: Signal,
}

/// The byte address of the number that lies `offset` past `base`.
pub(super) fn address(settings: Settings, base: Signal, offset: Signal) -> Signal {
    base + (offset.widen(base.width()) << settings.block.arithmetic.bytes().ilog2())
}

#[module(name = "matvec_descriptors")]
pub(super) fn descriptors(
    settings: Settings,
    arrays: Arrays,
    table: DescriptorList,
    may_begin: Signal,
) -> (ReadPort, Work) {
    let (input_runs, output_runs) = settings.runs();
    let (last_operand, length) = (1 + input_runs, 2 + input_runs + output_runs);

    let count = table.cells.widening_mul(unsigned(width_for(length)).literal(length));
    let whole = once(Run { address: table.address, count }).gate(table.cells.any());
    let bursts = Bursts { longest: 8, outstanding: 4, buffer: 32, ..BURSTS };
    let (port, words) = read_elements(bursts, 4, whole.register());

    let place = Counter::to(length, words.fire()).value;
    let (is_first, is_matrix) = (place.eq(0), place.eq(1));
    let begins_cell = words.fire() & is_first;
    let after = Reg::new(words.data.zeroed());
    when(begins_cell, || after.set(words.data));
    let is_wanted = !(is_first | is_matrix & arrays.reuses_matrices);
    let offsets = words.gate(may_begin | !is_first).filter(|_| is_wanted);
    let offsets = offsets.route(2, |_| place.gt(last_operand));

    let (shape, bytes) = (settings.block.shape, settings.block.arithmetic.bytes());
    let matrix_bytes = unsigned(width_for(shape.terms() * bytes)).literal(shape.terms() * bytes);
    let operands = offsets[0].map(|offset| Transfer {
        address: address(settings, mux(is_matrix, arrays.matrix, arrays.input), offset),
        bytes: mux(is_matrix, matrix_bytes, shape.inputs() / input_runs * bytes),
        last: place.eq(last_operand),
    });
    let rows = offsets[1].map(|offset| Row { offset, after: *after });
    (port, Work { operands: operands.register(), rows, begins_cell })
}
