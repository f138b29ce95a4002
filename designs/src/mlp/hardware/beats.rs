//! Packets of values. The lanes that a beat keeps are always its lowest.

use cyclane_hdl::Beat;
use cyclane_hdl::prelude::*;
use cyclane_ip::{StreamExt, tree};

/// Each lane of `beat`, with whether it is kept.
#[track_caller]
pub fn lanes(beat: Beat) -> impl DoubleEndedIterator<Item = (Signal, Signal)> {
    let bits = beat.data.width() / beat.keep.width();
    let lane =
        move |lane: usize| (beat.data.bits(lane * bits..(lane + 1) * bits), beat.keep.bit(lane));
    (0..beat.keep.width()).map(lane)
}

/// The data of `beat`, with zeros in the lanes that it does not keep.
#[track_caller]
pub fn kept(beat: Beat) -> Signal {
    cat(lanes(beat).rev().map(|(value, is_kept)| mux(is_kept, value, 0)))
}

/// The same data, in lanes of `bits`.
#[track_caller]
pub fn in_lanes(beats: Stream<Beat>, bits: usize) -> Stream<Beat> {
    beats.map(|beat| {
        let own = beat.data.width() / beat.keep.width();
        let keep = (0..beat.data.width()).step_by(bits).rev().map(|low| beat.keep.bit(low / own));
        Beat { keep: cat(keep), ..beat }
    })
}

/// How many of `flags` are 1.
#[track_caller]
pub fn count_ones(flags: impl IntoIterator<Item = Signal>) -> Signal {
    let flags = Vec::from_iter(flags);
    let width = width_for(flags.len());
    tree(flags.into_iter().map(|flag| flag.widen(width)), |a, b| a + b)
}

/// A counter that goes from 0 to `last` and round again, one on whenever `advances` is 1. Also
/// gives whether it is at `last`.
#[track_caller]
pub fn counter(last: Signal, advances: Signal) -> (Signal, Signal) {
    clearable_counter(last, advances, bit())
}

/// A [`counter`] that goes back to 0 when it `is_cleared`.
#[track_caller]
pub fn clearable_counter(last: Signal, advances: Signal, is_cleared: Signal) -> (Signal, Signal) {
    let count = Reg::with_reset(last.zeroed());
    let is_last = count.eq(last);
    when(advances | is_cleared, || count.set(mux(is_last | is_cleared, 0, count + 1)));
    (*count, is_last)
}

/// `value` one cycle later, and 0 after a reset.
#[track_caller]
pub fn next_cycle(value: Signal) -> Signal {
    let register = Reg::with_reset(value.zeroed());
    register.set(value);
    *register
}

/// The one of `numbers` at `index`, in just enough bits.
#[track_caller]
pub fn look_up(index: Signal, numbers: impl IntoIterator<Item = usize>) -> Signal {
    let numbers = Vec::from_iter(numbers);
    let like = unsigned(width_for(numbers.iter().copied().fold(0, usize::max)));
    match numbers[..] {
        [only] => like.literal(only),
        _ => index.choose(&Vec::from_iter(numbers.into_iter().map(|number| like.literal(number)))),
    }
}

/// The constant `number`, in just enough bits.
#[track_caller]
pub fn number(number: usize) -> Signal {
    unsigned(width_for(number)).literal(number)
}

/// Gives each beat to `count` consumers.
#[track_caller]
pub fn broadcast(beats: Stream<Beat>, count: usize) -> Vec<Stream<Beat>> {
    let mut copies = vec![beats];
    while copies.len() < count {
        let both: [_; 2] = copies.remove(0).fork();
        copies.extend(both);
    }
    copies
}

/// One packet from each of `parts` in turn, as a single packet.
#[module(name = "mlp_concatenate")]
pub fn concatenate(parts: Vec<Stream<Beat>>) -> Stream<Beat> {
    let ends = Wire::new(bit());
    let (turn, is_final) = counter(number(parts.len() - 1), *ends);
    let (valid, beat) =
        turn.choose(&Vec::from_iter(parts.iter().map(|part| (part.valid, part.data))));
    let whole = Stream::new(valid, Beat { last: beat.last & is_final, ..beat });
    ends.set(whole.fire() & beat.last);
    for (index, part) in parts.iter().enumerate() {
        part.ready.set(whole.ready & turn.eq(index));
    }
    whole
}

/// Moves values down, so that only the last beat of a packet lacks any. Lanes have a power of two
/// of bits.
#[module(name = "mlp_close_gaps")]
pub fn close_gaps(source: Stream<Beat>) -> Stream<Beat> {
    let Beat { data, keep, last } = source.data;
    let (bits, width) = (data.width(), keep.width());
    // Too few for a beat, or else the end of a packet whose last beat overflowed.
    let held = Reg::with_reset(source.data.zeroed());
    let count = Reg::with_reset(unsigned(width_for(width - 1)));

    let place = cat([*count, unsigned((bits / width).ilog2() as usize)]);
    let joined = held.data.widen(2 * bits) | kept(source.data).widen(2 * bits) << place;
    let joined_keep = held.keep.widen(2 * width) | keep.widen(2 * width) << *count;
    let overflows = joined_keep.bit(width);
    let low =
        Beat { data: joined.low(bits), keep: joined_keep.low(width), last: last & !overflows };
    let high =
        Beat { data: joined.high(bits), keep: joined_keep.high(width), last: last & overflows };

    let is_complete = low.keep.msb() | last;
    let packed = Stream::new(held.last | source.valid & is_complete, mux(held.last, *held, low));
    source.ready.set(packed.ready & !held.last);
    when(held.last & packed.ready, || held.set(held.zeroed()));
    when(source.fire(), || {
        held.set(mux(is_complete, high, low));
        let added = count_ones(lanes(source.data).map(|(_, is_kept)| is_kept));
        count.set(mux(last, 0, count + added.low(count.width())));
    });
    packed.register_slice()
}
