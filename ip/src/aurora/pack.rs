//! Packs the pairs of a frame into whole beats, on whichever lanes and in whichever cycles they came.

use cyclane_hdl::prelude::*;

use super::Delivery;
use crate::StreamExt;

/// What one lane gave to the frames in one cycle.
#[derive(Bundle, Clone, Copy)]
pub struct Slot {
    pub bytes: Signal,
    pub is_odd: Signal,
    pub is_data: Signal,
    pub ends: Signal,
}

/// The slots of one cycle.
#[derive(Bundle, Clone)]
pub struct Word {
    pub slots: Vec<Slot>,
    /// Whether a frame that ends here is not to be trusted.
    pub is_damaged: Signal,
}

/// Two bytes, and whether the second is only a pad.
type Piece = (Signal, Signal);

/// The part of a word that belongs to one frame, with its gaps closed.
#[derive(Bundle, Clone)]
struct FramePart {
    pieces: Vec<Piece>,
    count: Signal,
    ends: Signal,
    is_damaged: Signal,
}

/// A beat is held until the next pair or the end of its frame shows whether it is the last.
#[module(name = "aurora_pack")]
pub fn pack(words: Stream<Word>) -> Stream<Delivery> {
    let lanes = words.data.slots.len();
    let runs = if lanes > 1 { split(words).register() } else { split(words) };
    let FramePart { pieces, count, ends, is_damaged } = runs.data.clone();
    let held = Reg::new(pieces.zeroed());
    let fill = Reg::with_reset(count.zeroed());
    // Whether the held pieces are the end of their frame, and whether that is damaged.
    let (flushes, was_damaged) = (Reg::with_reset(bit()), Reg::new(bit()));

    let total = fill.widening_add(mux(flushes, 0, count));
    let spills = total.gt(lanes);
    let rotate = |place: usize| {
        let by = |fill: usize| pieces[(place + lanes - fill) % lanes];
        fill.choose(&(0..=lanes).map(by).collect::<Vec<_>>())
    };
    let rotated: Vec<Piece> = (0..lanes).map(rotate).collect();
    let merge = |place: usize| mux(fill.gt(place), held[place], rotated[place]);
    let merged: Vec<Piece> = (0..lanes).map(merge).collect();

    let keep = merged.iter().enumerate().rev().flat_map(|(place, &(_, is_odd))| {
        let is_there = total.gt(place);
        [is_there & !is_odd, is_there]
    });
    let last = !spills;
    let beat = Delivery {
        data: cat(merged.iter().rev().map(|piece| piece.0)),
        keep: cat(keep),
        last,
        user: last & mux(flushes, was_damaged, is_damaged),
    };
    let is_whole = spills | ends & total.ne(0);
    let beats = Stream::new(flushes | runs.valid & is_whole, beat);

    runs.ready.set(!flushes & (beats.ready | !is_whole));
    when(flushes & beats.ready, || {
        flushes.set(false);
        fill.set(0);
    });
    when(runs.fire(), || {
        held.set(mux(spills, rotated, merged));
        fill.set(mux(spills, total - lanes, mux(ends, 0, total)).low(count.width()));
        flushes.set(spills & ends);
        was_damaged.set(is_damaged);
    });
    beats.register()
}

/// One run for each frame that has a part in a word.
#[hardware]
fn split(words: Stream<Word>) -> Stream<FramePart> {
    let Word { slots, is_damaged } = words.data;
    let served = Reg::with_reset(vec![bit(); slots.len()]);
    let mut run = FramePart {
        pieces: vec![(slots[0].bytes, slots[0].is_odd); slots.len()],
        count: unsigned(width_for(slots.len())),
        ends: bit(),
        is_damaged,
    };
    // One bit for each count of pieces, of which the present one's is set.
    let mut place = unsigned(slots.len() + 1).literal(1);
    let (mut passed, mut has_more) = (Vec::new(), bit());
    for (lane, slot) in slots.iter().enumerate() {
        passed.push(!run.ends);
        has_more |= run.ends & (slot.is_data | slot.ends);
        let takes = !served[lane] & !run.ends & slot.is_data;
        for (index, piece) in run.pieces.iter_mut().enumerate().take(lane + 1) {
            *piece = mux(place.bit(index) & !run.ends, (slot.bytes, slot.is_odd), *piece);
        }
        place = mux(takes, place << 1, place);
        run.ends |= !served[lane] & slot.ends;
    }
    for count in 1..=slots.len() {
        run.count |= mux(place.bit(count), count, run.count.zeroed());
    }
    let runs = Stream::new(words.valid, run);
    words.ready.set(runs.ready & !has_more);
    when(runs.fire(), || served.set(mux(has_more, passed.clone(), passed.zeroed())));
    runs
}
