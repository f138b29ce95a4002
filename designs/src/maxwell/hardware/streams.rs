//! The types that flow between the kernels, and adapters for their streams.

use cyclane_hdl::prelude::*;
use cyclane_ip::axi::{Bursts, ReadWord, Widths};
use cyclane_ip::{Beat, Float, Format, StreamExt};

use crate::maxwell::layout::{Record, WORD_BYTES, WORD_ITEMS};

/// H and E.
pub(super) type FieldPair = [[Float; 3]; 2];

pub(super) const FORMAT: Format = Format::F32;
pub(super) const BURSTS: Bursts = Bursts::new(Widths { data: 8 * WORD_BYTES, address: 64, id: 1 });

/// The records in `words`, `count` at a time.
pub(super) fn records<R: Record<Float> + Bundle>(
    words: Stream<ReadWord>,
    count: usize,
) -> Stream<Vec<R>> {
    let width = 32 * R::ITEMS;
    let keep = !unsigned(WORD_ITEMS.div_ceil(R::ITEMS));
    let beats = words.map(|word| Beat { data: word.data, keep, last: bit() });
    beats.convert_width(count * width).map(|beat| {
        let record = |index: usize| R::unpacked(items_of(beat.data.bits(index * width..)));
        (0..count).map(record).collect()
    })
}

/// The items in `bits`, from the lowest.
fn items_of(bits: Signal) -> impl Iterator<Item = Float> {
    (0..bits.width()).step_by(32).map(move |low| Float::from_bits(FORMAT, bits.bits(low..low + 32)))
}

/// The bits of `items`, with the first in the lowest.
pub(super) fn bits_of(items: &[Float]) -> Signal {
    cat(items.iter().rev().map(|item| item.bits()))
}

/// The word of the memory that holds `record`.
pub(super) fn word_of(record: impl Record<Float>) -> Signal {
    bits_of(&record.items()).widen(8 * WORD_BYTES)
}

/// Each item `count` times, with the index of the repeat.
#[module(name = "maxwell_repeat")]
pub(super) fn repeat<T: Bundle>(items: Stream<T>, count: usize) -> Stream<(T, Signal)> {
    let time = Reg::with_reset(unsigned(width_for(count - 1)));
    let repeated = Stream::new(items.valid, (items.data.clone(), *time));
    items.ready.set(repeated.ready & count_modulo(time, count, repeated.fire()));
    repeated
}

/// Counts modulo `count` in each cycle in which `advances` is 1. Returns whether it is at `count` − 1.
#[track_caller]
pub(super) fn count_modulo(counter: Reg, count: usize, advances: Signal) -> Signal {
    let is_last = counter.eq(count - 1);
    when(advances, || counter.set(mux(is_last, 0, counter + 1)));
    is_last
}

/// `items` if a kernel `is_on`, and else any number of zeros.
#[track_caller]
pub(super) fn optional<T: Bundle>(is_on: Signal, items: Stream<T>) -> Stream<T> {
    let either =
        Stream::new(items.valid | !is_on, mux(is_on, items.data.clone(), items.data.zeroed()));
    items.ready.set(either.ready);
    either
}
