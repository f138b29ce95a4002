//! From memory to a stream.

use cyclane_hdl::Beat;
use cyclane_hdl::axi::ReadPort;
use cyclane_hdl::prelude::*;

use super::Transfer;
use super::align::{Chunk, aligner, below, up_to};
use crate::StreamExt;
use crate::axi::order::{noted, worst_response};
use crate::axi::{Bursts, Command, read_master};

/// Where the bytes of one transfer lie in the words that are read, and where they go.
#[derive(Bundle, Clone, Copy)]
struct Alignment {
    first_lane: Signal,
    last_lane: Signal,
    /// The lane of the packet that the first byte goes to.
    start: Signal,
    is_empty: Signal,
    ends_packet: Signal,
}

/// Reads `transfers`, and joins them into packets in which every beat but the last is full.
///
/// It reads a word in every cycle, from one transfer to the next too. The last stream has an item for
/// each transfer that has been read: its worst [`Resp`](crate::axi::Resp). An error stops nothing, and
/// the packet keeps its length. If an empty transfer ends a packet of whole beats, that takes a beat
/// which keeps nothing.
#[module]
pub fn memory_to_stream(
    settings: Bursts,
    transfers: Stream<Transfer>,
) -> (ReadPort, Stream<Beat>, Stream<Signal>) {
    let (size, lanes) = (settings.checked().widths.size(), settings.widths.bytes());
    let Transfer { address, bytes, last } = transfers.data;
    let position = Reg::with_reset(unsigned(size));
    when(transfers.fire(), || position.set(mux(last, 0, position + bytes.resize(size))));
    let first_lane = address.low(size);
    let reach = bytes.widening_add(first_lane.widening_add(lanes - 1));
    let (last_lane, is_empty) = (reach.low(size), bytes.eq(0));
    let plan = Alignment { first_lane, last_lane, start: *position, is_empty, ends_packet: last };
    let jobs = transfers.map(|_| (Command { address, beats: reach.bits(size..) }, plan));
    let (jobs, plans) = noted(jobs.register_slice(), settings.outstanding, |&(_, plan)| plan);
    let commands = jobs.filter(|(_, plan)| !plan.is_empty).map(|(command, _)| command);
    let (port, words) = read_master(settings, commands);

    let (words, plans) = (words.register_slice(), plans.register());
    let (word, plan) = (words.data, plans.data);
    let is_first = Reg::with_reset(Signal::from(true));
    let ends = plan.is_empty | word.last;
    let before = mux(is_first, below(plan.first_lane, lanes), 0);
    let after = mux(word.last, !up_to(plan.last_lane, lanes), 0);
    let keep = mux(plan.is_empty, 0, !(before | after));
    let turn = plan.start - plan.first_lane;
    let beat = Beat { data: word.data, keep, last: ends & plan.ends_packet };
    let chunk = Chunk { beat, turn, start: mux(is_first, plan.start, turn) };
    let answer = (mux(plan.is_empty, 0, word.resp), ends, ());
    let steps = Stream::new(plans.valid & (plan.is_empty | words.valid), (chunk, answer));
    words.ready.set(steps.ready & plans.valid & !plan.is_empty);
    plans.ready.set(steps.fire() & ends);
    when(steps.fire(), || is_first.set(ends));

    let [chunks, answers] = steps.register_slice().fork();
    let responses = worst_response(answers.map(|(_, answer)| answer));
    (port, aligner(chunks.map(|(chunk, _)| chunk)), responses.map(|(resp, ())| resp))
}
