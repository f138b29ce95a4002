//! One memory port, with its blocks. Its cells go to them in turn, and come back in the same order.

use cyclane_hdl::prelude::*;
use cyclane_ip::axi::dma::memory_to_stream;
use cyclane_ip::axi::{Axi4, Bursts, join_halves, share_reads};
use cyclane_ip::{Arbitration, StreamExt, merge};

use super::control::{Arrays, DescriptorList};
use super::descriptors::{BURSTS, Work, descriptors};
use super::store::store;
use crate::matvec::block::{BlockMode, block};
use crate::matvec::counters::{Counter, level};
use crate::matvec::settings::Settings;
use crate::matvec::shape::Form;

/// A bit for each stage of a cell's way through a block.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Stages {
    pub load: Signal,
    pub compute: Signal,
    pub store: Signal,
}

impl Stages {
    fn none() -> Self {
        Self { load: bit(), compute: bit(), store: bit() }
    }
}

/// The state of one port, or of all.
#[derive(Bundle, Clone, Copy)]
pub(super) struct PortStatus {
    /// Whether a cell is in that stage.
    pub is_busy: Stages,
    /// Whether that stage can do no more until another has run, which ends its phase.
    pub has_done: Stages,
    pub completed: Signal,
    pub is_finished: Signal,
}

impl PortStatus {
    pub fn zero() -> Self {
        let (is_busy, has_done) = (Stages::none(), Stages::none());
        Self { is_busy, has_done, completed: unsigned(32), is_finished: bit() }
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            is_busy: self.is_busy.unpack(self.is_busy.pack() | other.is_busy.pack()),
            has_done: self.has_done.unpack(self.has_done.pack() & other.has_done.pack()),
            completed: self.completed + other.completed,
            is_finished: self.is_finished & other.is_finished,
        }
    }
}

/// Works through `table`, in the stages that `may` run. All ports together have `completed` cells.
#[module(name = "matvec_port")]
pub(super) fn port(
    settings: Settings,
    blocks: usize,
    arrays: Arrays,
    table: DescriptorList,
    may: Stages,
    completed: Signal,
) -> (Axi4, PortStatus) {
    let capacity = blocks * settings.block.cells;
    let has_room = Wire::new(bit());
    let (table_port, work) = descriptors(settings, arrays, table, may.load & has_room);
    let Work { operands, rows, begins_cell } = work;

    // A deep buffer hides a long latency, but a scatter's reads would queue behind all of it.
    let buffer = if settings.form == Form::Dense { 512 } else { BURSTS.buffer };
    let (operand_port, beats, responses) = memory_to_stream(Bursts { buffer, ..BURSTS }, operands);
    responses.ready.set(true);
    let chunk_bits = settings.block.chunk() * settings.block.arithmetic.format.width();
    let chunks = beats.convert_width(chunk_bits).register();
    let is_delivered = chunks.fire() & chunks.data.last;
    let receiver = Counter::to(blocks, is_delivered).value;

    let mode = BlockMode { reuses_matrices: arrays.reuses_matrices, may_compute: may.compute };
    let feeds = chunks.map(|beat| beat.data).route(blocks, |_| receiver);
    let (products, have_work): (Vec<_>, Vec<_>) =
        feeds.into_iter().map(|feed| block(settings.block, mode, feed)).unzip();

    let is_collected = Wire::new(bit());
    let sender = Counter::to(blocks, *is_collected).value;
    let turns = products.into_iter().enumerate().map(|(index, own)| own.gate(sender.eq(index)));
    let products = merge(Arbitration::Priority, turns);
    is_collected.set(products.fire() & products.data.last);

    let rows = rows.fifo(capacity * settings.runs().1).gate(may.store);
    let values = products.map(|product| product.value).register_slice();
    let (write, old_port, is_stored) = store(settings, arrays.output, completed, rows, values);

    let [requested, stored] = [begins_cell, is_stored].map(|counts| {
        let cells = Reg::with_reset(table.cells.zeroed());
        when(counts, || cells.set(cells + 1));
        *cells
    });
    let open = level(capacity, begins_cell, is_stored);
    has_room.set(open.ne(capacity));
    let is_busy = Stages {
        load: level(capacity, begins_cell, is_delivered).any(),
        compute: cat(have_work).any(),
        store: products.valid | level(capacity, *is_collected, is_stored).any(),
    };
    let has_done = Stages {
        load: !is_busy.load & (!has_room | requested.eq(table.cells)),
        compute: !is_busy.compute,
        store: open.eq(0),
    };
    let read = share_reads([table_port, operand_port].into_iter().chain(old_port));
    let is_finished = stored.eq(table.cells);
    (join_halves(write, read), PortStatus { is_busy, has_done, completed: stored, is_finished })
}
