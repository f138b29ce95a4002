//! The byte realigner: a barrel rotator, and a register that packs its bytes into whole words.

use cyclane_hdl::Beat;
use cyclane_hdl::prelude::*;

use crate::StreamExt;

/// Some neighbouring bytes of one word, and where they go.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Chunk {
    /// The word. It may keep no byte at all, and `last` pushes out what is held.
    pub beat: Beat,
    /// The lanes by which the bytes rotate left.
    pub turn: Signal,
    /// The lane that the first byte lands in.
    pub start: Signal,
}

/// Of `count` lanes, those below `lane`.
#[track_caller]
pub(super) fn below(lane: Signal, count: usize) -> Signal {
    !(!unsigned(count) << lane)
}

/// Of `count` lanes, those up to and with `lane`.
#[track_caller]
pub(super) fn up_to(lane: Signal, count: usize) -> Signal {
    below(lane, count) << 1 | 1
}

/// Joins chunks, each of which starts where the one before ended, into whole words. It takes one in
/// every cycle, and one more cycle when a last chunk spills into a word of its own.
#[module]
pub(super) fn aligner(chunks: Stream<Chunk>) -> Stream<Beat> {
    let lanes = chunks.data.beat.keep.width();
    let turned = chunks.register().map(|Chunk { beat, turn, start }| {
        let (keep, wrapped) = (rotate(beat.keep, turn), below(start, lanes));
        (rotate(beat.data, turn), keep & !wrapped, keep & wrapped, beat.last)
    });
    let turned = turned.register();
    let (data, fresh, spill, last) = turned.data;
    let (is_full, spills) = (fresh.msb(), spill.bit(0));

    let held = Reg::new(data.zeroed());
    let held_keep = Reg::with_reset(fresh.zeroed());
    let is_flushing = Reg::with_reset(bit());
    let held_bits = cat((0..lanes).rev().map(|lane| held_keep.bit(lane).repeat(8)));
    let word = Beat {
        data: held_bits & held | !held_bits & data,
        keep: held_keep | mux(is_flushing, 0, fresh),
        last: is_flushing | last & !spills,
    };
    let words = Stream::new(is_flushing | turned.valid & (is_full | last), word);
    turned.ready.set(words.ready & !is_flushing);
    when(turned.fire(), || {
        held.set(mux(is_full, data, word.data));
        held_keep.set(mux(is_full | last, spill, word.keep));
        is_flushing.set(last & spills);
    })
    .else_when(is_flushing & words.ready, || {
        held_keep.set(0);
        is_flushing.set(false);
    });
    words.register_slice()
}

/// `word` rotated left by `turn` lanes. It has as many lanes as `turn` can count.
#[track_caller]
fn rotate(word: Signal, turn: Signal) -> Signal {
    let lane = word.width() >> turn.width();
    (0..turn.width()).fold(word, |word, place| {
        let cut = word.width() - (lane << place);
        mux(turn.bit(place), cat([word.bits(..cut), word.bits(cut..)]), word)
    })
}
