//! From a stream to memory.

use cyclane_hdl::Beat;
use cyclane_hdl::axi::{WritePort, WriteWord};
use cyclane_hdl::prelude::*;

use super::Transfer;
use super::align::{Chunk, aligner, below, up_to};
use crate::axi::Bursts;
use crate::axi::bursts::Piece;
use crate::axi::order::noted;
use crate::axi::write_master::burst_writer;
use crate::{StreamExt, require};

/// What became of a buffer of [`stream_to_memory`].
#[derive(Bundle, Clone, Copy, Debug)]
pub struct Written {
    /// The bytes that went into it.
    pub bytes: Signal,
    /// Whether the last of them ended a packet.
    pub ends_packet: Signal,
    /// The worst [`Resp`](crate::axi::Resp) of its bursts.
    pub resp: Signal,
}

/// Writes `packets` into the buffers that `transfers` name, and touches no other byte.
///
/// A buffer ends when it is full or when a packet ends, and the rest of a packet goes into the next. Only
/// a packet's last beat may be partial, and that keeps its lowest lanes. It takes a beat in every cycle,
/// with 2 idle cycles between buffers. Each buffer's [`Written`] comes once memory has answered it, and an
/// error stops nothing. A burst starts when all its data is there, so `buffer` counts as at least `longest`.
#[module]
pub fn stream_to_memory(
    settings: Bursts,
    transfers: Stream<Transfer>,
    packets: Stream<Beat>,
) -> (WritePort, Stream<Written>) {
    let settings = settings.checked();
    let (widths, Beat { data, keep, last }) = (settings.widths, packets.data);
    if (data.width(), keep.width()) != (widths.data, widths.bytes()) {
        let (bits, lanes) = (data.width(), keep.width());
        refuse(format!(
            "beats of {bits} bits in {lanes} lanes do not fit a bus of {} bytes; use `convert_width`",
            widths.bytes()
        ));
    }
    require::width("the address of a transfer on this bus", transfers.data.address, widths.address);
    when(packets.valid, || {
        let is_packed = mux(last, (keep & (keep + 1)).eq(0), keep.all());
        assert(is_packed, "only a packet's last beat has gaps, and only at its end")
            .showing("keep", keep);
    });

    let (transfers, starts) =
        noted(transfers, 4, |transfer| transfer.address.bits(widths.size()..));
    let (chunks, counts) = packet_cutter(transfers.register(), packets.register_slice());
    let (pieces, words) = burst_former(settings, starts, aligner(chunks));
    let words = words.fifo(settings.buffer.max(settings.longest)).register_slice();
    let (port, responses) = burst_writer(settings, pieces.fifo(8).register_slice(), words);
    let results = counts.fifo(settings.outstanding).zip(responses);
    (
        port,
        results
            .map(|((bytes, ends_packet), resp)| Written { bytes, ends_packet, resp })
            .register_slice(),
    )
}

#[derive(State)]
enum Cutter {
    Idle,
    Prepare,
    Run,
}

/// Splits the bytes of `beats` among the buffers, and tells for each how many it got and if a packet ended.
#[module]
fn packet_cutter(
    transfers: Stream<Transfer>,
    beats: Stream<Beat>,
) -> (Stream<Chunk>, Stream<(Signal, Signal)>) {
    let (Transfer { address, bytes, .. }, beat) = (transfers.data, beats.data);
    let (lanes, size) = (beat.keep.width(), width_for(beat.keep.width() - 1));
    let count_width = bytes.width().max(size) + 1;
    let state = Fsm::new(Cutter::Idle);
    // The lanes of the present beat that earlier buffers have taken.
    let offset = Reg::with_reset(unsigned(size));
    let [first_offset, start, turn, last_lane] = [(); 4].map(|()| Reg::new(unsigned(size)));
    let [beats_left, beats_done] = [(); 2].map(|()| Reg::new(unsigned(count_width - size)));
    let [is_empty, is_final] = [(); 2].map(|()| Reg::new(bit()));
    let [taken, room] = [(); 2].map(|()| Reg::new(unsigned(lanes)));

    transfers.ready.set(state.is(Cutter::Idle));
    state.on(Cutter::Idle, || {
        let reach = bytes.widen(count_width) + (offset.widen(count_width) - 1);
        beats_left.set(reach.bits(size..));
        last_lane.set(reach.low(size));
        start.set(address.low(size));
        is_empty.set(bytes.eq(0));
        state.go_if(transfers.valid, Cutter::Prepare);
    });
    state.on(Cutter::Prepare, || {
        is_final.set(beats_left.eq(0));
        taken.set(below(*offset, lanes));
        room.set(up_to(*last_lane, lanes));
        turn.set(start - offset);
        first_offset.set(mux(is_empty, 0, offset));
        beats_done.set(0);
        state.go(Cutter::Run);
    });

    let reached: Signal = mux(is_empty, 0, beat.keep & mux(is_final, room, !room.zeroed()));
    let is_cut = is_final & (beat.keep & !room).any();
    let ends = is_empty | is_final | beat.last;
    let part = Beat { data: beat.data, keep: reached & !taken, last: ends };
    let summary = (*beats_done, reached, *first_offset, !is_empty & beat.last & !is_cut);
    let step = (Chunk { beat: part, turn: *turn, start: *start }, summary);
    let steps = Stream::new(state.is(Cutter::Run) & (is_empty | beats.valid), step);
    beats.ready.set(state.is(Cutter::Run) & steps.ready & !is_empty & !is_cut);
    when(steps.fire(), || {
        when(!is_empty, || offset.set(mux(is_cut, last_lane + 1, 0)));
        beats_left.set(beats_left - 1);
        beats_done.set(beats_done + 1);
        is_final.set(beats_left.eq(1));
        taken.set(0);
        start.set(turn);
        state.go_if(ends, Cutter::Idle);
    });

    let [chunks, summaries] = steps.register_slice().fork();
    let summaries = summaries.filter(|(chunk, _)| chunk.beat.last);
    let tails = summaries.map(|(_, (whole, reached, skipped, ends_packet))| {
        (whole, reached.leading_zeros(), skipped, ends_packet)
    });
    let counts = tails.register_slice().map(|(whole, unused, skipped, ends_packet)| {
        let missing = unused.widening_add(skipped).resize(count_width);
        let total = cat([whole + 1, unsigned(size)]) - missing;
        (total.low(bytes.width()), ends_packet)
    });
    (chunks.map(|(chunk, _)| chunk), counts.register())
}

/// Counts the words of each buffer, which begins at one of `starts`, into bursts.
#[module]
fn burst_former(
    settings: Bursts,
    starts: Stream<Signal>,
    beats: Stream<Beat>,
) -> (Stream<Piece>, Stream<WriteWord>) {
    let within = settings.longest - 1;
    let is_open = Reg::with_reset(bit());
    let word = Reg::new(starts.data.zeroed());
    let [count, room] = [(); 2].map(|()| Reg::new(unsigned(8)));
    starts.ready.set(!is_open);

    let beats = beats.map(|beat| (beat, beat.keep.any())).register().gate(*is_open);
    let (Beat { data, keep, last }, has_data) = beats.data;
    let closes = last | room.eq(0);
    let len = mux(has_data, count, count - 1);
    let piece = Piece { word: *word, len, is_last: last, is_empty: !has_data & count.eq(0) };
    when(!is_open, || {
        is_open.set(starts.valid);
        word.set(starts.data);
        count.set(0);
        room.set((!starts.data & within).resize(8));
    })
    .else_when(beats.fire(), || {
        is_open.set(!last);
        when(closes, || word.set((word | within) + 1));
        count.set(mux(closes, 0, count + 1));
        room.set((room - 1) & within);
    });
    let [pieces, words] = beats.map(|_| ()).fork();
    (
        pieces.filter(|()| closes).map(|()| piece),
        words.filter(|()| has_data).map(|()| WriteWord { data, strb: keep }),
    )
}
