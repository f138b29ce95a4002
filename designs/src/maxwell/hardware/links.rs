//! The way through the fabric, which is never reset, so that its links stay up from job to job.
//!
//! A job that is stopped leaves packets behind. One that it has begun to send is closed early, as it would
//! otherwise hold its route for ever. And each header carries the count of `JOBS` as a sequence number,
//! by which a receiver tells a stale packet, which it drops, from an early one, which waits for its start.

use cyclane_hdl::prelude::*;
use cyclane_ip::axi::RegisterFile;
use cyclane_ip::fabric::{self, Fabric, Flit, PORT_BITS, Routing};
use cyclane_ip::job::JobControl;
use cyclane_ip::{Beat, StreamExt};

use crate::maxwell::layout::BEAT_BYTES;
use crate::maxwell::registers as reg;

/// The bits of a header below the job's number.
const NUMBER_SHIFT: usize = 8 * BEAT_BYTES - reg::JOBS.width;

/// Sends the running job's `packets`, and returns those that the other boards send to it.
#[hardware]
pub(super) fn through_links(
    settings: Fabric,
    file: &RegisterFile,
    job: &JobControl,
    packets: Stream<Flit>,
) -> Stream<Beat> {
    let number = Reg::with_reset(unsigned(reg::JOBS.width));
    when(job.ends, || number.set(number + 1));
    file.set(reg::JOBS, number);
    // The core is still in reset as the job begins to run.
    let was_running = Reg::with_reset(bit());
    was_running.set(job.is_running);
    let is_open = job.is_running & was_running;

    let route = |board: usize| {
        let low = board * PORT_BITS;
        file.get(reg::ROUTES.at(low / 32)).bits(low % 32..low % 32 + PORT_BITS)
    };
    let routing =
        Routing { own: file.get(reg::BOARD), ports: (0..settings.boards).map(route).collect() };
    // Narrowing by a whole factor has no latency, so the board's number stays beside its beats.
    let packets = egress_fence(*number, is_open, packets).register();
    let narrow = packets.map(|flit| flit.beat).convert_width(settings.flit().beat.data.width());
    let flits = narrow.map(|beat| Flit { board: packets.data.board, beat });
    let node = fabric::node("link", settings, routing, flits);

    let layers = node.links.iter().rev().filter_map(|status| status.reliable);
    let links_up = cat(layers.map(|layer| layer.open & !layer.partner_reset & !layer.timed_out));
    file.set(reg::LINKS_UP, links_up.widen(reg::LINKS_UP.width));
    let arrivals = node.received.map(|flit| flit.beat).convert_width(8 * BEAT_BYTES);
    ingress_fence(*number, is_open, arrivals)
}

/// Puts `number` into each header, and closes a packet that is cut off when `is_open` falls.
#[module(name = "maxwell_egress_fence")]
fn egress_fence(number: Signal, is_open: Signal, packets: Stream<Flit>) -> Stream<Flit> {
    let [is_inside, is_cut] = [(); 2].map(|()| Reg::with_reset(bit()));
    let Flit { board, beat } = packets.data;
    let data = mux(is_inside, beat.data, cat([number, beat.data.low(NUMBER_SHIFT)]));
    let beat = Beat { data, last: beat.last | is_cut, ..beat };
    let sent = Stream::new(is_cut | is_open & packets.valid, Flit { board, beat });
    packets.ready.set(sent.ready & is_open & !is_cut);
    when(sent.fire(), || is_inside.set(!beat.last));
    is_cut.set((is_cut | is_inside & !is_open) & !sent.fire());
    sent
}

/// Passes the packets of job `number` while it `is_open`, and holds them at other times. It drops
/// all others, and the rest of one that is cut off.
#[module(name = "maxwell_ingress_fence")]
fn ingress_fence(number: Signal, is_open: Signal, packets: Stream<Beat>) -> Stream<Beat> {
    let [is_inside, was_passing] = [(); 2].map(|()| Reg::with_reset(bit()));
    let is_own_header = !is_inside & packets.data.data.bits(NUMBER_SHIFT..).eq(number);
    let passes = is_open & (is_own_header | is_inside & was_passing);
    was_passing.set(passes);
    when(packets.fire(), || is_inside.set(!packets.data.last));
    packets.gate(is_open | !is_own_header).filter(|_| passes)
}
