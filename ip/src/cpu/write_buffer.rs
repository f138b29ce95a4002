//! The write buffer, for posted stores.

use cyclane_hdl::axi::{Reply, Response, WriteData, WritePort, WriteWord};
use cyclane_hdl::prelude::*;

use super::WIDTHS;
use super::cache::single_beat;
use crate::StreamExt;

/// The stores that may wait for the bus.
const DEPTH: usize = 8;
/// The bits of a count of the stores that have no answer yet.
pub(super) const COUNT_BITS: usize = 5;

#[derive(Bundle, Clone, Copy)]
pub(super) struct Store {
    pub address: Signal,
    pub size: Signal,
    pub is_device: Signal,
    pub word: WriteWord,
}

/// Sends each store as one beat. Returns the bus, the responses in order, and whether none is owed.
#[module]
pub(super) fn write_buffer(stores: Stream<Store>) -> (WritePort, Stream<Signal>, Signal) {
    let owed = Reg::with_reset(unsigned(COUNT_BITS));
    let stores = stores.gate(!owed.all());
    let [addresses, words] = stores.fifo(DEPTH).fork();
    let aw = addresses.map(|store| single_beat(store.address, store.size, store.is_device));
    let w = words.map(|Store { word: WriteWord { data, strb }, .. }| WriteData {
        data,
        strb,
        last: true.into(),
    });
    let (b, responses) = Reply::open(Response::of(WIDTHS));
    owed.set(owed + stores.fire().widen(COUNT_BITS) - responses.fire().widen(COUNT_BITS));
    (WritePort { aw, w, b }, responses.map(|response| response.resp), !owed.any())
}
