//! Stores the results: as they are, or added to the words that are in the memory.
//!
//! An addition is a read-modify-write of a run. Two things keep it atomic. On this
//! port, a run waits while one that it overlaps is unanswered. Between ports, a cell waits until all
//! cells of earlier colours are complete.

use cyclane_hdl::prelude::*;
use cyclane_ip::axi::{ReadPort, WritePort};
use cyclane_ip::{Float, StreamExt};

use super::descriptors::{BURSTS, Row, address};
use crate::matvec::counters::Counter;
use crate::matvec::settings::Settings;
use crate::matvec::shape::Form;
use crate::parts::elements::{Run, read_elements, write_elements};

/// The most runs that are being added to at once.
const OPEN_RUNS: usize = 8;

/// Stores `values` in `rows` of the array at `base`. Also returns a pulse for each cell, once the
/// memory has answered all its writes.
#[module(name = "matvec_store")]
pub(super) fn store(
    settings: Settings,
    base: Signal,
    completed: Signal,
    rows: Stream<Row>,
    values: Stream<Float>,
) -> (WritePort, Option<ReadPort>, Signal) {
    let (arithmetic, runs_per_cell) = (settings.block.arithmetic, settings.runs().1);
    let length = settings.block.shape.outputs() / runs_per_cell;
    let count = unsigned(width_for(length)).literal(length);
    let run = |offset| Run { address: address(settings, base, offset), count };
    let rows = rows.register();
    let offsets = rows.gate(completed.ge(rows.data.after)).map(|row| row.offset);

    let is_answered = Wire::new(bit());
    let (read, runs, values) = match settings.form {
        Form::Dense => (None, offsets.map(run).register(), values),
        Form::Mapped => {
            let runs = keep_apart(length, offsets, *is_answered).map(run).register_slice();
            let [to_read, to_write] = runs.fork();
            let (read, old) = read_elements(BURSTS, arithmetic.bytes(), to_read);
            let terms = old.map(|bits| Float::from_bits(arithmetic.format, bits)).zip(values);
            let sums = terms.pipeline(|(old, lhs)| arithmetic.units().run(|| old + lhs));
            (Some(read), to_write.fifo(OPEN_RUNS), sums.register_slice())
        }
    };
    let runs = runs.map(|run| (run, Signal::from(true)));
    let (write, answers) = write_elements(BURSTS, runs, values.map(Float::bits));
    is_answered.set(answers);
    (write, read, Counter::to(runs_per_cell, answers).wraps)
}

/// A scoreboard. It holds back a run of `length` numbers while it overlaps one that is open. The oldest of those ends
/// in each cycle in which one `closes`.
#[module(name = "matvec_scoreboard")]
fn keep_apart(length: usize, starts: Stream<Signal>, closes: Signal) -> Stream<Signal> {
    let newest = Counter::to(OPEN_RUNS, starts.fire()).value;
    let oldest = Counter::to(OPEN_RUNS, closes).value;
    let start = starts.data.widen(starts.data.width() + 1);
    let objections = (0..OPEN_RUNS).map(|index| {
        let is_open = Reg::with_reset(bit());
        let lowest_overlap = Reg::new(start.zeroed());
        when(starts.fire() & newest.eq(index), || {
            is_open.set(true);
            lowest_overlap.set(start - (length - 1));
        })
        .else_when(closes & oldest.eq(index), || is_open.set(false));
        is_open & (newest.eq(index) | (start - lowest_overlap).lt(2 * length - 1))
    });
    starts.gate(!cat(objections).any())
}
