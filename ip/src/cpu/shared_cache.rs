//! A second level of cache, between AXI4 masters and their memory.

use cyclane_hdl::axi::{Address, Axi4, ReadData, Resp, Response, WriteWord};
use cyclane_hdl::prelude::*;

use super::WIDTHS;
use super::cache::{Request, cache};
use super::settings::Cache;
use super::write_buffer::{COUNT_BITS, Store, write_buffer};
use crate::axi::{beats, worst_response};
use crate::{Arbitration, StreamExt, merge, require};

/// A miss of a [`shared_cache`].
#[derive(Bundle, Clone, Copy, Debug)]
pub struct Miss {
    /// Whether one begins in this cycle.
    pub begins: Signal,
    /// The ID of the read that caused it.
    pub id: Signal,
}

/// One beat of a burst.
#[derive(Bundle, Clone, Copy)]
struct Access {
    id: Signal,
    last: Signal,
    is_write: Signal,
    store: Store,
}

/// Caches the reads of `bus`, which has 64 bits of data and 32 of address, and returns the bus to memory.
///
/// It serves a beat in every cycle, and a miss holds up all that follows. Writes go through, and are
/// answered when memory has answered. Reads that are not modifiable, by their `arcache`, bypass it. A
/// pulse on `invalidates` makes it forget every line, as a reset does.
#[module]
pub fn shared_cache(shape: Cache, bus: Axi4, invalidates: Signal) -> (Axi4, Miss) {
    let widths = bus.widths();
    require::width("the data of a cache's bus", bus.write.w.data.data, WIDTHS.data);
    require::width("an address on a cache's bus", bus.write.aw.data.addr, WIDTHS.address);
    let nothing = WriteWord { data: unsigned(WIDTHS.data), strb: unsigned(WIDTHS.bytes()) };
    let accesses = |requests: Stream<Address>, is_write: bool| {
        let steps = beats(requests, |burst| (burst.id.widen(widths.id), burst.size, burst.cache));
        steps.map(|step| {
            let (id, size, memory_type) = step.tag;
            let is_device = !memory_type.bit(1);
            let store = Store { address: step.addr, size, is_device, word: nothing };
            Access { id, last: step.last, is_write: is_write.into(), store }
        })
    };
    let writes = accesses(bus.write.aw, true).zip(bus.write.w).map(|(access, beat)| {
        let word = WriteWord { data: beat.data, strb: beat.strb };
        Access { store: Store { word, ..access.store }, ..access }
    });
    let next = merge(Arbitration::RoundRobin, [accesses(bus.read.ar, false), writes]);
    let present = next.register();
    let Access { id, last, is_write, store } = present.data;

    let [may_store, has_data] = [(); 2].map(|()| Wire::new(bit()));
    let (reads, writes) = (present.valid & !is_write, present.valid & is_write);
    // A note is made exactly when its store is taken, so there is room for the note of each.
    let stores = Stream::new(writes & may_store, store);
    let notes = Stream::new(stores.fire(), (id, last));
    let (write, responses, is_drained) = write_buffer(stores);
    let answers = responses.zip(notes.fifo(1 << COUNT_BITS));
    let answers = worst_response(answers.map(|(resp, (id, last))| (resp, last, id)));
    bus.write
        .b
        .send(answers.map(|(resp, id)| Response { id: id.low(bus.write.widths().id), resp }));

    let request = Request {
        looks_up: next.fire(),
        next_address: next.data.store.address,
        reads,
        bypasses: store.is_device,
        size: store.size,
        store: Some(WriteWord { strb: mux(stores.fire(), store.word.strb, 0), ..store.word }),
        may_fill: is_drained,
        invalidates,
    };
    let (answer, read) = cache(shape, request);
    may_store.set(answer.is_ready);

    let resp = mux(answer.fails, Signal::from(Resp::SlvErr), Signal::from(Resp::Okay));
    let read_id = id.low(bus.read.widths().id);
    let replies = Stream::new(has_data, ReadData { id: read_id, data: answer.data, resp, last });
    has_data.set(reads & answer.has_data & replies.ready);
    bus.read.r.send(replies.register_slice());
    present.ready.set(stores.fire() | has_data);
    (Axi4 { write, read }, Miss { begins: answer.misses, id: read_id })
}
