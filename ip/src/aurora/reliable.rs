//! The reliable layer: each beat arrives once and in order, whatever the line does.
//!
//! Beats are numbered, and go out in packets of one Aurora frame each: the beats, a [`Trailer`] and
//! a CRC. An end with nothing to send sends packets without beats, so each always hears the other's
//! whole state, and no packet needs a timer to make up for its loss.
//!
//! The protocol is go-back-N. A receiver keeps a packet only if it is whole and is the next. When it
//! has missed one, it flips its *wish*, a toggle that stands for a negative acknowledgement.
//! The sender then goes back to the first beat that is missing, and flips its *epoch* to match.
//! Until that shows, the receiver neither keeps a packet nor flips again.

mod crc;
mod receiver;
mod sender;
mod session;

use cyclane_hdl::prelude::*;

use super::lane::reaches;
use super::{Delivery, Reliable};
use crate::Beat;

/// How the reliable layer is doing.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct ReliableStatus {
    /// Whether the two ends have greeted each other. Beats are taken only then.
    pub open: Signal,
    /// Whether the partner has every beat that was taken.
    pub settled: Signal,
    /// A pulse: the sender goes back to repeat beats.
    pub replay: Signal,
    /// A pulse: a damaged packet was dropped.
    pub rejected: Signal,
    /// Whether nothing has got through for [`Reliable::patience`] cycles. Nothing is lost, and it
    /// falls again if the link returns.
    pub timed_out: Signal,
    /// Whether the partner was reset, and so has forgotten what it had. Nothing passes any more
    /// until this end is reset too.
    pub partner_reset: Signal,
}

/// The acknowledgement, with the credits. The counts wrap at twice the window.
#[derive(Bundle, Clone, Copy)]
struct Receipt {
    /// The beats that it has kept.
    kept: Signal,
    /// Those that have left its buffer.
    consumed: Signal,
    wish: Signal,
}

/// The end of a packet, before its CRC.
#[derive(Bundle, Clone, Copy)]
struct Trailer {
    session: Signal,
    epoch: Signal,
    /// The `last` and `keep` of the packet's final beat. Those before it are whole, and end no frame.
    last: Signal,
    keep: Signal,
    receipt: Receipt,
    /// The number of its first beat.
    start: Signal,
}

impl Trailer {
    fn zero(window: usize, beat: Beat) -> Self {
        let count = unsigned(width_for(window));
        Self {
            session: unsigned(2),
            epoch: bit(),
            last: bit(),
            keep: beat.keep.zeroed(),
            receipt: Receipt { kept: count, consumed: count, wish: bit() },
            start: count,
        }
    }
}

/// `bits` in words of `width`, the lowest first, and filled up with zeros.
#[track_caller]
fn words_of(bits: Signal, width: usize) -> Vec<Signal> {
    let filled = bits.widen(bits.width().next_multiple_of(width));
    (0..filled.width()).step_by(width).map(|low| filled.bits(low..low + width)).collect()
}

/// The beats of `store` from the count `next`, which this advances, to `end`. They pass a register
/// after the RAM, whose own output is slow. `drops` forgets those that were read ahead.
#[hardware]
fn read_out(store: &Memory<Beat>, next: Reg, end: Signal, drops: Signal) -> Stream<Beat> {
    let [is_read, is_held] = [(); 2].map(|()| Reg::with_reset(bit()));
    let (passes, is_stored) = (Wire::new(bit()), next.ne(end));
    let reads = !is_read | passes;
    let read = store.read_if(next.low(store.address().width()), reads);
    let held = Reg::new(read.zeroed());
    let beats = Stream::new(is_held, held);
    passes.set(!is_held | beats.ready);
    when(reads & is_stored, || next.set(next + 1));
    when(passes, || held.set(read));
    is_read.set(!drops & mux(reads, is_stored, is_read));
    is_held.set(!drops & mux(passes, is_read, is_held));
    beats
}

/// Gives the frames for the core, and the beats for the user. What the core delivers is always taken.
#[module(name = "aurora_reliable")]
pub fn reliable(
    settings: Reliable,
    send: Stream<Beat>,
    arrives: Signal,
    arrived: Delivery,
) -> (Stream<Beat>, Stream<Beat>, ReliableStatus) {
    let is_trusted = Wire::new(bit());
    let (received, packet, receipt) =
        receiver::receiver(settings.window, arrives, arrived, *is_trusted);
    let session = session::session(packet.is_whole, packet.trailer.session);
    is_trusted.set(session.trusts);

    let answer = (session.trusts, packet.trailer.receipt);
    let (packets, report) = sender::sender(settings, send, session, receipt, answer);
    let status = ReliableStatus {
        open: session.is_open,
        settled: report.is_settled,
        replay: report.replays,
        rejected: packet.is_damaged,
        timed_out: reaches(settings.patience as usize, true.into(), report.progresses),
        partner_reset: session.is_broken,
    };
    (crc::append(packets), received, status)
}
