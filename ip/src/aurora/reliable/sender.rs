//! The sender, whose replay buffer keeps each beat until the partner has acknowledged it.

use cyclane_hdl::prelude::*;

use super::super::Reliable;
use super::super::lane::reaches;
use super::super::pair::delayed;
use super::session::Session;
use super::{Receipt, Trailer, read_out, words_of};
use crate::Beat;

/// The idle cycles after which a packet goes out without beats.
const HEARTBEAT: usize = 16;

#[derive(Bundle, Clone, Copy)]
pub struct TxStatus {
    pub is_settled: Signal,
    pub replays: Signal,
    /// A pulse: the partner has kept more beats, or has said again that it has all.
    pub progresses: Signal,
}

/// The words of the packets up to their CRCs, each with whether it is the last. They carry our
/// `receipt`, and `answer` is the partner's, with whether there is one now.
#[module(name = "aurora_sender")]
pub fn sender(
    settings: Reliable,
    send: Stream<Beat>,
    session: Session,
    receipt: Receipt,
    answer: (Signal, Receipt),
) -> (Stream<(Signal, Signal)>, TxStatus) {
    let Reliable { window, packet, .. } = settings;
    let theirs = Reg::with_reset(receipt.zeroed());
    when(answer.0, || theirs.set(answer.1));

    // A beat is taken only if the partner's buffer, which is as large, will have room for it.
    let store = Memory::new(send.data, window);
    let [written, fetched, sent, start] = [(); 4].map(|()| Reg::with_reset(receipt.kept.zeroed()));
    let has_room = Reg::with_reset(bit());
    has_room.set(session.is_open & (written - theirs.consumed).lt(window - 1));
    send.ready.set(has_room);
    store.write(written.low(store.address().width()), send.data, send.fire());
    when(send.fire(), || written.set(written + 1));

    let replays = Wire::new(bit());
    let beats = read_out(&store, fetched, *written, *replays);

    let epoch = Reg::with_reset(bit());
    let must_replay = theirs.wish ^ epoch;
    let closes = Reg::with_reset(bit());
    let length = Reg::with_reset(unsigned(width_for(packet)));
    let (keep, last) = (Reg::new(send.data.keep.zeroed()), Reg::new(bit()));
    let told = Reg::new((session.state, receipt).zeroed());
    when(!closes, || told.set((session.state, receipt)));
    let trailer = Trailer {
        session: told.0,
        epoch: *epoch,
        last: *last,
        keep: *keep,
        receipt: told.1,
        start: *start,
    };
    let trailer_words = words_of(trailer.pack(), send.data.data.width());
    let place = Reg::with_reset(unsigned(width_for(trailer_words.len() - 1)));
    let is_end = closes & place.eq(trailer_words.len() - 1);

    let word = mux(closes, place.choose(&trailer_words), beats.data.data);
    let packets = Stream::new(closes | beats.valid, (word, is_end));
    beats.ready.set(packets.ready & !closes);
    let ends = is_end & packets.ready;
    replays.set(ends & must_replay);

    let is_due = reaches(HEARTBEAT, true.into(), *closes) | length.ne(0);
    when(!closes & (must_replay | !beats.valid & is_due), || closes.set(true));
    when(beats.fire(), || {
        sent.set(sent + 1);
        length.set(length + 1);
        keep.set(beats.data.keep);
        last.set(beats.data.last);
        let is_final = beats.data.last | !beats.data.keep.all() | length.eq(packet - 1);
        when(is_final, || closes.set(true));
    });
    when(closes & packets.ready, || place.set(mux(is_end, 0, place + 1)));
    when(ends, || {
        closes.set(false);
        length.set(0);
        start.set(sent);
    });
    when(replays, || {
        epoch.set(theirs.wish);
        [fetched, sent, start].iter().for_each(|count| count.set(theirs.kept));
    });

    let is_settled = theirs.kept.eq(written);
    let progresses = delayed(answer.0 & (answer.1.kept.ne(theirs.kept) | is_settled));
    (packets, TxStatus { is_settled, replays: delayed(*replays), progresses })
}
