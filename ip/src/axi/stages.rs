//! Register slices and clock converters.

use cyclane_hdl::axi::{AxiBus, ReadPort, WritePort};
use cyclane_hdl::prelude::*;

use super::order::relay;
use crate::StreamExt;

/// What can be done with an AXI4 or AXI4-Lite bus, or with one half of it.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// use cyclane_ip::axi::{Axi4, PortExt, Widths};
///
/// # Netlist::build("example", || {
/// let memory = Domain::new("mclk").reset_pin("mresetn", Reset::SyncLow);
/// let bus = input("s_axi", Axi4::of(Widths::new(256))).register_slice().cross_to(memory, 16);
/// memory.run(|| output("m_axi", bus));
/// # }).unwrap();
/// ```
pub trait PortExt {
    /// Cuts every path of every channel, for one cycle of latency each way and at full rate.
    #[must_use]
    fn register_slice(self) -> Self;

    /// Carries the bus to a slave in the domain `to`, through a
    /// [`two_clock_fifo`](crate::two_clock_fifo) of `depth` items on each channel. Both domains must be
    /// reset together, as a reset drops the bursts under way.
    #[must_use]
    fn cross_to(self, to: Domain, depth: usize) -> Self;
}

impl<A: Bundle, W: Bundle, B: Bundle> PortExt for WritePort<A, W, B> {
    #[track_caller]
    fn register_slice(self) -> Self {
        let like = self.b.data.zeroed();
        let b = relay(self.b, like, |responses| responses.register_slice());
        Self { aw: self.aw.register_slice(), w: self.w.register_slice(), b }
    }

    #[track_caller]
    fn cross_to(self, to: Domain, depth: usize) -> Self {
        let (like, from) = (self.b.data.zeroed(), Domain::current());
        let b = relay(self.b, like, |responses| to.run(|| responses.cross_to(from, depth)));
        Self { aw: self.aw.cross_to(to, depth), w: self.w.cross_to(to, depth), b }
    }
}

impl<A: Bundle, R: Bundle> PortExt for ReadPort<A, R> {
    #[track_caller]
    fn register_slice(self) -> Self {
        let like = self.r.data.zeroed();
        Self {
            ar: self.ar.register_slice(),
            r: relay(self.r, like, |beats| beats.register_slice()),
        }
    }

    #[track_caller]
    fn cross_to(self, to: Domain, depth: usize) -> Self {
        let (like, from) = (self.r.data.zeroed(), Domain::current());
        let r = relay(self.r, like, |beats| to.run(|| beats.cross_to(from, depth)));
        Self { ar: self.ar.cross_to(to, depth), r }
    }
}

impl<A: Bundle, W: Bundle, B: Bundle, R: Bundle> PortExt for AxiBus<A, W, B, R> {
    #[track_caller]
    fn register_slice(self) -> Self {
        Self { write: self.write.register_slice(), read: self.read.register_slice() }
    }

    #[track_caller]
    fn cross_to(self, to: Domain, depth: usize) -> Self {
        Self { write: self.write.cross_to(to, depth), read: self.read.cross_to(to, depth) }
    }
}
