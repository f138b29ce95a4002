//! Stops a master between bursts, so that it can be reset without breaking the rules of the bus.

use cyclane_hdl::prelude::*;

use crate::StreamExt;
use crate::axi::{Address, Axi4, ReadPort, WritePort};

/// A fence counts up to 1,023 bursts in flight in each direction.
const COUNT_BITS: usize = 10;

/// What a fence sees of one direction.
#[derive(Bundle, Clone, Copy)]
pub struct Traffic {
    /// The response that arrives in this cycle, or else OKAY.
    pub resp: Signal,
    /// Whether a burst that was offered is still to be answered.
    pub is_busy: Signal,
}

/// An AXI4 master that [`JobControl::fence`](super::JobControl::fence) can stop: both halves, or one.
pub trait Master: Sized {
    /// The master behind a fence, and the traffic of its reads and of its writes.
    #[doc(hidden)]
    fn fenced(self, is_open: Signal) -> (Self, [Option<Traffic>; 2]);
}

impl Master for ReadPort {
    fn fenced(self, is_open: Signal) -> (Self, [Option<Traffic>; 2]) {
        let (port, reads) = read_fence(self, is_open);
        (port, [Some(reads), None])
    }
}

impl Master for WritePort {
    fn fenced(self, is_open: Signal) -> (Self, [Option<Traffic>; 2]) {
        let (port, writes) = write_fence(self, is_open);
        (port, [None, Some(writes)])
    }
}

impl Master for Axi4 {
    fn fenced(self, is_open: Signal) -> (Self, [Option<Traffic>; 2]) {
        let (read, reads) = read_fence(self.read, is_open);
        let (write, writes) = write_fence(self.write, is_open);
        (Self { write, read }, [Some(reads), Some(writes)])
    }
}

#[module]
fn read_fence(master: ReadPort, is_open: Signal) -> (ReadPort, Traffic) {
    let ((ar, is_new), r) = (hold_back(master.ar, is_open), master.r);
    let is_busy = outstanding(is_new, r.fire() & r.data.last);
    (ReadPort { ar, r }, Traffic { resp: mux(r.fire(), r.data.resp, 0), is_busy })
}

#[module]
fn write_fence(master: WritePort, is_open: Signal) -> (WritePort, Traffic) {
    let ((aw, is_new), b) = (hold_back(master.aw, is_open), master.b);
    // Data follows the offer of its address, so that none goes out for a burst that never will.
    let sends_last = Wire::new(bit());
    let w = master.w.gate(outstanding(is_new, *sends_last));
    sends_last.set(w.fire() & w.data.last);
    let is_busy = outstanding(is_new, b.fire());
    (WritePort { aw, w, b }, Traffic { resp: mux(b.fire(), b.data.resp, 0), is_busy })
}

/// Makes no new offer unless it `is_open`; AXI forbids taking one back. Also returns whether an offer
/// is new in this cycle.
#[hardware]
fn hold_back(requests: Stream<Address>, is_open: Signal) -> (Stream<Address>, Signal) {
    let is_offered = Reg::with_reset(bit());
    let requests = requests.gate(is_open | is_offered);
    is_offered.set(requests.valid & !requests.ready);
    (requests, requests.valid & !is_offered)
}

/// Whether more bursts have begun than ended.
#[hardware]
fn outstanding(begins: Signal, ends: Signal) -> Signal {
    let in_flight = Reg::with_reset(unsigned(COUNT_BITS));
    in_flight.set(in_flight + begins.widen(COUNT_BITS) - ends.widen(COUNT_BITS));
    in_flight.any()
}
