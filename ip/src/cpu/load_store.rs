//! Loads, stores and fences: the address map, the local memory and the data cache.

use cyclane_hdl::axi::{Axi4, WriteWord};
use cyclane_hdl::prelude::*;

use super::cache::{Request, cache};
use super::csr::Window;
use super::settings::{Settings, holds};
use super::trap::{Cause, Trap};
use super::write_buffer::{Store, write_buffer};

/// The access that enters the commit stage in this cycle, and the one that is there.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Accesses {
    pub has_next: Signal,
    pub next_address: Signal,
    pub loads: Signal,
    pub stores: Signal,
    pub fences: Signal,
    pub funct3: Signal,
    pub address: Signal,
    pub data: Signal,
}

#[derive(Bundle, Clone, Copy)]
pub(super) struct Accessed {
    pub stalls: Signal,
    /// What a load gives, once it does not stall.
    pub value: Signal,
    pub trap: Trap,
    pub misses: Signal,
}

/// A store happens in the cycle in which it does not stall, so nothing else may hold it up. `starts` is
/// the start of a program, and `invalidates` empties the cache.
#[module]
pub(super) fn load_store_unit(
    settings: Settings,
    accesses: Accesses,
    window: Window,
    starts: Signal,
    invalidates: Signal,
) -> (Accessed, Axi4) {
    let Accesses { has_next, next_address, loads, stores, fences, funct3, address, data } =
        accesses;
    let (size, offset) = (funct3.low(2), address.low(2));
    let is_local = holds(settings.local, address);
    let is_device = holds(settings.uncached, address);
    let is_cached = holds(settings.cached, address);
    let is_in_window = address.ge(window.first) & address.lt(window.end);
    let is_misaligned = size.bit(1) & offset.any() | size.bit(0) & offset.bit(0);
    let loads_from_bus = loads & !is_misaligned & (is_cached | is_device);
    let stores_to_bus = stores & !is_misaligned & (is_cached & is_in_window | is_device);

    let bytes = size.choose(&[data.low(8).repeat(4), data.low(16).repeat(2), data]);
    let strobes = size.choose(&[1, 3, 15].map(|mask| unsigned(4).literal(mask))) << offset;
    let local_store =
        WriteWord { data: bytes, strb: mux(stores & is_local & !is_misaligned, strobes, 0) };
    let local = local_memory(settings.local.size as usize, has_next, next_address, local_store);

    let may_store = Wire::new(bit());
    let strb = mux(address.bit(2), cat([strobes, unsigned(4)]), strobes.widen(8));
    let word = WriteWord { data: bytes.repeat(2), strb };
    let store = Store { address, size: size.widen(3), is_device, word };
    let posted = Stream::new(stores_to_bus & may_store, store);
    let (write, responses, is_drained) = write_buffer(posted);
    responses.ready.set(true);
    let was_refused = Reg::with_reset(bit());
    let is_refused = responses.valid & responses.data.msb();
    was_refused.set(!starts & (is_refused | was_refused & !(fences & is_drained)));

    let request = Request {
        looks_up: has_next,
        next_address,
        reads: loads_from_bus,
        bypasses: is_device,
        size: store.size,
        store: Some(WriteWord { strb: mux(posted.fire(), strb, 0), ..word }),
        may_fill: is_drained,
        invalidates,
    };
    let (answer, read) = cache(settings.data_cache, request);
    may_store.set(answer.is_ready);

    let from_bus = mux(address.bit(2), answer.data.high(32), answer.data.low(32));
    let loaded = mux(is_local, local, from_bus) >> cat([offset, unsigned(3)]);
    let extended = |width: usize| {
        let sign = !funct3.msb() & loaded.bit(width - 1);
        cat([sign.repeat(32 - width), loaded.low(width)])
    };
    let trap = Trap::on(loads & is_misaligned, Cause::MisalignedLoad, address)
        .or(stores & is_misaligned, Cause::MisalignedStore, address)
        .or(loads & !is_local & (!loads_from_bus | answer.fails), Cause::LoadFault, address)
        .or(stores & !is_local & !stores_to_bus, Cause::StoreFault, address)
        .or(fences & was_refused, Cause::StoreFault, 0);
    let outcome = Accessed {
        stalls: loads_from_bus & !answer.has_data
            | stores_to_bus & !posted.fire()
            | fences & !is_drained,
        value: size.choose(&[extended(8), extended(16), loaded]),
        trap,
        misses: answer.misses,
    };
    (outcome, Axi4 { write, read })
}

/// The word at the address that was last looked up, to which `store` also goes.
#[module]
fn local_memory(bytes: usize, looks_up: Signal, next_address: Signal, store: WriteWord) -> Signal {
    let words = Memory::new(unsigned(32), bytes / 4);
    let next = next_address.bits(2..).low(words.address().width());
    let (index, overlay) = (Reg::new(next.zeroed()), Reg::new(store.zeroed()));
    words.write(*index, store.data, store.strb);
    let word = words.read_if(next, looks_up);
    // The RAM is read-first, so a store in the same cycle is forwarded through `overlay`.
    when(looks_up, || {
        index.set(next);
        overlay.set(WriteWord { strb: mux(next.eq(*index), store.strb, 0), ..store });
    });
    cat((0..4).rev().map(|byte| {
        let bits = 8 * byte..8 * byte + 8;
        mux(overlay.strb.bit(byte), overlay.data.bits(bits.clone()), word.bits(bits))
    }))
}
