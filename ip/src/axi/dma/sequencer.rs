//! One side of the controller: it turns a job into transfers, and follows them to their end.

use cyclane_hdl::axi::{ReadPort, Resp, Widths};
use cyclane_hdl::prelude::*;

use super::map::Fault;
use super::table::{DESCRIPTOR_SIZE, descriptor_reader};
use super::{Side, Transfer};
use crate::StreamExt;

/// The most outstanding transfers of the write side. All their results fit in a FIFO, since backpressure
/// on those would block the write responses that drain it, and deadlock.
pub(super) const MOST_OPEN: usize = 64;

/// What the host has written.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Launch {
    pub starts: Signal,
    pub starts_table: Signal,
    pub address: Signal,
    pub length: Signal,
}

/// A response, in the cycle in which it `happens`.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Answer {
    pub happens: Signal,
    pub resp: Signal,
}

/// What the host can read.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Progress {
    pub is_busy: Signal,
    pub is_table: Signal,
    /// A pulse at the end of the job.
    pub ends: Signal,
    pub fault: Signal,
    pub resp: Signal,
    pub completed: Signal,
}

/// A transfer that has yet to be checked.
#[derive(Bundle, Clone, Copy)]
struct Candidate {
    transfer: Transfer,
    is_final: Signal,
    /// Whether it stands for a table that is not read.
    is_void: Signal,
    fault: Signal,
    resp: Signal,
}

fn code(fault: Fault) -> Signal {
    unsigned(2).literal(fault as u8)
}

/// `moved` answers the data of each transfer, and `retired` then ends it, with the response to its result.
///
/// After a descriptor that cannot be read or lies out of range, the rest of the table is dropped. On the
/// side that reads, an empty transfer then ends the packet that is open.
#[module]
pub(super) fn sequencer(
    widths: Widths,
    side: Side,
    order: Launch,
    moved: Answer,
    retired: Answer,
) -> (ReadPort, Stream<Transfer>, Progress) {
    let [is_busy, is_table, is_issuing, is_broken, in_packet, ends] =
        [(); 6].map(|()| Reg::with_reset(bit()));
    let begins = (order.starts | order.starts_table) & !is_busy;
    let (port, candidates) = job_reader(widths, order, begins, *is_broken);
    let candidates = in_range(candidates, widths.address);

    let candidate = candidates.data;
    let is_sound = !is_broken & !candidate.is_void & candidate.fault.eq(0);
    let (is_faulty, is_issued) =
        (candidates.fire() & candidate.fault.ne(0), candidates.fire() & is_sound);
    let closes_packet = in_packet & !is_sound & (side == Side::Read);
    let Transfer { address, bytes, last } = candidate.transfer;
    let transfer = Transfer {
        address: address.low(widths.address),
        bytes: mux(is_sound, bytes, 0),
        last: last | !is_sound,
    };
    let [open, issued, completed] = [20, 20, 32].map(|width| Reg::with_reset(unsigned(width)));
    let admitted = candidates.gate(open.lt(MOST_OPEN) | (side == Side::Read));
    let transfers = admitted.filter(|_| is_sound | closes_packet).map(|_| transfer);
    when(transfers.fire(), || in_packet.set(!transfer.last));

    let (fault, resp) = (Reg::with_reset(unsigned(2)), Reg::with_reset(unsigned(2)));
    let [moved, retired] = [moved, retired].map(|answer| {
        let late = Reg::with_reset(answer.zeroed());
        late.set(answer);
        *late
    });
    when(transfers.fire() ^ retired.happens, || open.set(mux(retired.happens, open - 1, open + 1)));
    // The transfer that only closes a packet retires last, and is no buffer of the table.
    let counts = retired.happens & issued.ne(0);
    when(is_issued ^ counts, || issued.set(mux(counts, issued - 1, issued + 1)));
    when(counts, || completed.set(completed + 1));
    when(candidates.fire() & candidate.is_final, || is_issuing.set(false));
    when(is_faulty, || is_broken.set(true));
    when(fault.eq(0), || {
        let note = |kind: Signal, answer: Signal| {
            fault.set(kind);
            resp.set(answer);
        };
        when(moved.happens & moved.resp.msb(), || note(code(Fault::Data), moved.resp))
            .else_when(retired.happens & retired.resp.msb(), || {
                note(code(Fault::Table), retired.resp)
            })
            .else_when(is_faulty, || note(candidate.fault, candidate.resp));
    });

    let is_over = is_busy & !is_issuing & open.eq(0);
    ends.set(is_over & !ends);
    when(ends, || is_busy.set(false));
    when(begins, || {
        [is_busy, is_issuing].iter().for_each(|flag| flag.set(true));
        [is_broken, in_packet].iter().for_each(|flag| flag.set(false));
        [fault, resp, completed].iter().for_each(|status| status.set(0));
        is_table.set(order.starts_table);
    });
    let [is_busy, is_table, ends, fault, resp, completed] =
        [is_busy, is_table, ends, fault, resp, completed].map(|register| *register);
    (port, transfers.register_slice(), Progress { is_busy, is_table, ends, fault, resp, completed })
}

/// The candidates of the job that `begins`: its one buffer, or its table up to the end or until it `stops`.
#[module]
fn job_reader(
    widths: Widths,
    order: Launch,
    begins: Signal,
    stops: Signal,
) -> (ReadPort, Stream<Candidate>) {
    let (address, left) = (Reg::new(order.address.zeroed()), Reg::new(order.length.zeroed()));
    let [is_new, is_single, is_fetching] = [(); 3].map(|()| Reg::with_reset(bit()));
    let [is_table, is_final] = [(); 2].map(|()| Reg::new(bit()));
    let end = address.low(widths.address).widening_add(cat([*left, unsigned(DESCRIPTOR_SIZE)]));
    let is_misplaced = address.low(DESCRIPTOR_SIZE).any()
        | (address >> widths.address).any()
        | (end >> widths.address).any() & end.ne(1u128 << widths.address);
    is_new.set(begins);
    when(begins, || {
        address.set(order.address);
        left.set(order.length);
        is_table.set(order.starts_table);
    });
    when(is_new, || {
        let fetches = is_table & !is_misplaced & left.ne(0);
        is_fetching.set(fetches);
        is_single.set(!fetches);
        is_final.set(left.eq(1));
    });

    let places = Stream::new(is_fetching, (address.low(widths.address), is_final | stops));
    when(places.fire(), || {
        address.set((address.low(widths.address) + (1 << DESCRIPTOR_SIZE)).widen(64));
        left.set(left - 1);
        is_final.set(left.eq(2));
        is_fetching.set(!places.data.1);
    });
    let (port, entries) = descriptor_reader(widths, places.register_slice());

    let single = Candidate {
        transfer: Transfer { address: *address, bytes: *left, last: true.into() },
        is_final: true.into(),
        is_void: *is_table,
        fault: mux(is_table & is_misplaced, code(Fault::Range), 0),
        resp: Resp::Okay.into(),
    };
    let entry = entries.data;
    let listed = Candidate {
        transfer: entry.transfer,
        is_final: entry.is_final,
        is_void: bit(),
        fault: mux(entry.resp.msb(), code(Fault::Table), 0),
        resp: entry.resp,
    };
    let candidates = Stream::new(is_single | entries.valid, mux(is_single, single, listed));
    entries.ready.set(candidates.ready);
    when(is_single & candidates.ready, || is_single.set(false));
    (port, candidates.register())
}

/// Marks the candidates that reach past `width` address bits.
#[hardware]
fn in_range(candidates: Stream<Candidate>, width: usize) -> Stream<Candidate> {
    let Transfer { address, bytes, .. } = candidates.data.transfer;
    let end = address.low(width).widening_add(bytes);
    let ends = candidates.map(|candidate| (candidate, end, (address >> width).any())).register();
    let checked = ends.map(|(candidate, end, starts_outside)| {
        let is_outside = starts_outside | (end >> width).any() & end.ne(1u128 << width);
        let is_first_fault = is_outside & !candidate.is_void & candidate.fault.eq(0);
        Candidate { fault: mux(is_first_fault, code(Fault::Range), candidate.fault), ..candidate }
    });
    checked.register_slice()
}
