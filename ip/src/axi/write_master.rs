//! The master that writes.

use cyclane_hdl::axi::{Reply, Resp, Response, WriteData, WritePort, WriteWord};
use cyclane_hdl::prelude::*;

use super::bursts::{Bursts, Command, Piece, burst_splitter};
use super::order::{annotated, noted, worst_response};
use crate::{StreamExt, require};

/// The bursts whose addresses may run ahead of their data.
const LEAD: usize = 4;

/// Writes `words` to the places that `commands` name, in order, with ID 0.
///
/// It takes a command, starts a burst and writes a word in every cycle. The returned stream has one
/// item for each command, once all its bursts are answered: their worst [`Resp`]. An error stops
/// nothing. A command of no beats is answered without the bus.
#[module]
pub fn write_master(
    settings: Bursts,
    commands: Stream<Command>,
    words: Stream<WriteWord>,
) -> (WritePort, Stream<Signal>) {
    let settings = settings.checked();
    require::width("the `data` of a word for this bus", words.data.data, settings.widths.data);
    require::width("the `strb` of a word for this bus", words.data.strb, settings.widths.bytes());
    let pieces = burst_splitter(settings, commands);
    if settings.buffer == 0 {
        return burst_writer(settings, pieces, words);
    }
    let unclaimed = Reg::with_reset(settings.counter());
    let len = pieces.data.len.widen(unclaimed.width());
    let pieces = pieces.gate(pieces.data.is_empty | unclaimed.gt(len));
    let stored = unclaimed + words.fire().widen(unclaimed.width());
    unclaimed.set(mux(pieces.fire() & !pieces.data.is_empty, stored + !len, stored));
    burst_writer(settings, pieces, words.fifo(settings.buffer))
}

/// Writes each piece as a burst, and answers each run of pieces.
#[module]
pub(super) fn burst_writer(
    settings: Bursts,
    pieces: Stream<Piece>,
    words: Stream<WriteWord>,
) -> (WritePort, Stream<Signal>) {
    let (pieces, open) =
        noted(pieces, settings.outstanding, |piece| (piece.is_last, piece.is_empty));
    let (bursts, lens) = noted(pieces.filter(|piece| !piece.is_empty), LEAD, |piece| piece.len);

    let beat = Reg::with_reset(unsigned(8));
    let lens = lens.register();
    let last = beat.eq(lens.data);
    let w = annotated(words, lens, |_, _| last).map(|(WriteWord { data, strb }, _)| WriteData {
        data,
        strb,
        last,
    });
    when(w.fire(), || beat.set(mux(last, 0, beat + 1)));

    let (b, responses) = Reply::open(Response::of(settings.widths));
    let (is_last, is_empty) = open.data;
    let resp = mux(is_empty, Signal::from(Resp::Okay), responses.data.resp);
    let answers = Stream::new(open.valid & (is_empty | responses.valid), (resp, is_last, ()));
    open.ready.set(answers.fire());
    responses.ready.set(answers.ready & open.valid & !is_empty);
    (
        WritePort { aw: settings.requests(bursts), w, b },
        worst_response(answers).map(|(resp, ())| resp),
    )
}
