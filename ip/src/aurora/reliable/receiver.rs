//! The receiver, which stores each packet and forwards it once its CRC and its number are right.

use cyclane_hdl::prelude::*;

use super::super::Delivery;
use super::super::pair::delayed;
use super::{Receipt, Trailer, crc, read_out};
use crate::Beat;

/// A packet that has just ended.
#[derive(Bundle, Clone, Copy)]
pub struct Packet {
    /// Pulses, of which each packet gives one.
    pub is_whole: Signal,
    pub is_damaged: Signal,
    pub trailer: Trailer,
}

/// `is_trusted` says whether the packet that this reports as whole belongs to the session.
#[module(name = "aurora_receiver")]
pub fn receiver(
    window: usize,
    arrives: Signal,
    word: Delivery,
    is_trusted: Signal,
) -> (Stream<Beat>, Packet, Receipt) {
    let like = Trailer::zero(window, word.beat());
    let (width, trailer_bits) = (word.data.width(), like.pack().width());
    let [trailer_words, crc_words] = [trailer_bits, crc::WIDTH].map(|bits| bits.div_ceil(width));

    // Any word may turn out to be part of the trailer, so it is a beat only once it is shifted out.
    let row = Reg::new(vec![word.data.zeroed(); trailer_words + crc_words]);
    let filled = Reg::with_reset(unsigned(row.len()));
    let trailer_at = |first: usize| {
        like.unpack(cat(row[first..first + trailer_words].iter().rev().copied()).low(trailer_bits))
    };
    let (is_first, has_beat) = (!filled.bit(0), arrives & filled.msb());
    let is_last = arrives & word.last;
    let whole = Beat { data: row[0], keep: !word.keep.zeroed(), last: bit() };
    let Trailer { keep, last, .. } = trailer_at(1);

    let store = Memory::new(whole, window);
    let [written, kept, consumed] = [(); 3].map(|()| Reg::with_reset(like.start));
    // Only packets that have run together can be too long.
    let fits = written.ne(consumed ^ window);
    let beat = mux(word.last, Beat { keep, last, ..whole }, whole);
    store.write(written.low(store.address().width()), beat, has_beat & fits);
    when(has_beat & fits, || written.set(written + 1));

    let register = Reg::new(crc::initial());
    let is_spoiled = Reg::new(bit());
    when(arrives, || {
        row.set([&row[1..], &[word.data]].concat());
        filled.set(mux(word.last, 0, filled << 1 | 1));
        register.set(crc::step(mux(is_first, crc::initial(), register), word.data));
        let is_short = word.last & !filled.bit(row.len() - 2);
        let is_wrong = word.user | !word.keep.all() | is_short | has_beat & !fits;
        is_spoiled.set(!is_first & is_spoiled | is_wrong);
    });

    // The verdict takes two cycles, which is before the first beat of the next packet leaves the row.
    let [has_ended, is_whole, is_damaged] = [(); 3].map(|()| Reg::with_reset(bit()));
    let is_good = !is_spoiled & register.eq(crc::residue(width));
    has_ended.set(is_last);
    is_whole.set(has_ended & is_good);
    is_damaged.set(has_ended & !is_good);
    let trailer = delayed(trailer_at(0));
    let is_next = delayed(trailer_at(0).start.eq(kept));
    let had_beats = delayed(delayed(has_beat));

    let (wish, is_served) = (Reg::with_reset(bit()), Reg::with_reset(bit()));
    let is_current = is_trusted & trailer.epoch.eq(wish);
    let keeps = is_current & is_next;
    when(keeps, || {
        kept.set(written);
        is_served.set(true);
    });
    when((is_whole | is_damaged) & !keeps, || written.set(kept));
    when(is_current & !is_next | is_damaged & had_beats & is_served, || {
        wish.set(!wish);
        is_served.set(false);
    });

    (
        read_out(&store, consumed, *kept, bit()),
        Packet { is_whole: *is_whole, is_damaged: *is_damaged, trailer },
        Receipt { kept: *kept, consumed: *consumed, wish: *wish },
    )
}
