//! The wormhole router. On a link, a packet starts with a header beat whose lowest byte is its
//! destination, and whose next byte is its source.

use cyclane_hdl::prelude::*;

use super::{BOARD_BITS, Flit, PORT_BITS, Routing};
use crate::{Arbitration, Beat, StreamExt, merge_packets};

/// Switches packets between a board and its ports, whatever carries them from there. It returns what
/// the board receives, and what leaves by each port.
///
/// A packet of any length is passed on as it arrives, and takes 2 cycles through. Each output passes a
/// beat in every cycle, and serves its inputs in turn, a packet at a time.
#[module(name = "fabric_router")]
pub fn router(
    routing: Routing,
    send: Stream<Flit>,
    arrivals: Vec<Stream<Beat>>,
) -> (Stream<Flit>, Vec<Stream<Beat>>) {
    let (ports, width) = (arrivals.len(), send.data.beat.data.width());
    if width < 2 * BOARD_BITS {
        refuse(format!("a fabric's beats have at least {} bits, not {width}", 2 * BOARD_BITS));
    }
    let exit = |header: &Beat| {
        let destination = header.data.low(BOARD_BITS);
        let port = destination.choose(&routing.ports).widen(PORT_BITS + 1);
        mux(destination.eq(routing.own), ports, port)
    };
    let fan_out = |beats: Stream<Beat>| {
        let routed = beats.map(|beat| (exit(&beat), beat)).register();
        routed.route_packets(ports + 1, |&(exit, _)| exit, |(_, beat)| beat.last)
    };
    let inputs = arrivals.into_iter().chain([add_header(routing.own, send)]);
    let crossings = Vec::from_iter(inputs.map(fan_out));
    let fan_in = |exit: usize| {
        let sources = crossings.iter().map(|exits| exits[exit].map(|(_, beat)| beat));
        merge_packets(Arbitration::RoundRobin, sources, |beat| beat.last).register_slice()
    };
    (strip_header(fan_in(ports)), (0..ports).map(fan_in).collect())
}

#[module(name = "fabric_add_header")]
fn add_header(own: Signal, flits: Stream<Flit>) -> Stream<Beat> {
    let Flit { board, beat } = flits.data;
    let is_inside = Reg::with_reset(bit());
    let data = cat([own, board]).widen(beat.data.width());
    let header = Beat { data, keep: !beat.keep.zeroed(), last: bit() };
    let beats = Stream::new(flits.valid, mux(is_inside, beat, header));
    flits.ready.set(is_inside & beats.ready);
    when(beats.fire(), || is_inside.set(!beats.data.last));
    beats
}

#[module(name = "fabric_strip_header")]
fn strip_header(beats: Stream<Beat>) -> Stream<Flit> {
    let is_inside = Reg::with_reset(bit());
    let source = Reg::new(unsigned(BOARD_BITS));
    when(beats.fire(), || {
        is_inside.set(!beats.data.last);
        when(!is_inside, || source.set(beats.data.data.bits(BOARD_BITS..2 * BOARD_BITS)));
    });
    beats.filter(|_| *is_inside).map(|beat| Flit { board: *source, beat })
}
