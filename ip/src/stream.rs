//! Stream combinators. Each keeps the handshake, and passes one item a cycle.

mod arbiter;
mod buffer;
mod route;
mod width;

use cyclane_hdl::prelude::*;

pub use arbiter::{Arbitration, Grant, arbiter, merge, merge_packets};
use buffer::{register_slice, skid_buffer, stream_register};
pub use cyclane_hdl::Beat;

use crate::{Fifo, fifo, two_clock_fifo};

/// What can be done with a [`Stream`].
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// use cyclane_ip::{Beat, StreamExt};
///
/// # Netlist::build("example", || {
/// let bus = Domain::new("aclk").reset_pin("aresetn", Reset::SyncLow);
/// let words = input("bytes", Stream::of(Beat::bytes(1))).convert_width(64).cross_to(bus, 16);
/// bus.run(|| output("words", words.fifo(512).register_slice()));
/// # }).unwrap();
/// ```
pub trait StreamExt<T: Bundle> {
    /// Registers `valid` and `data`, for one cycle of latency. `ready` passes through.
    fn register(self) -> Stream<T>;

    /// Registers `ready`, with no latency, by keeping the one item that arrives as the stream stalls.
    fn skid(self) -> Stream<T>;

    /// Registers `valid`, `data` and `ready`, for one cycle of latency. It holds two items.
    fn register_slice(self) -> Stream<T>;

    /// Queues up to `depth` items, in a [`fifo`] with default settings.
    fn fifo(self, depth: usize) -> Stream<T>;

    /// Carries the items into the domain `to`, through a [`two_clock_fifo`] of `depth` words.
    fn cross_to(self, to: Domain, depth: usize) -> Stream<T>;

    /// Passes each item through the [`Pipeline`] that `body` describes. The whole pipeline stalls
    /// while its result waits.
    fn pipeline<U: Bundle>(self, body: impl FnOnce(T) -> U) -> Stream<U>;

    /// Drops the items for which `keep` gives 0.
    fn filter(self, keep: impl FnOnce(&T) -> Signal) -> Stream<T>;

    /// Holds items back while `open` is 0. It must not fall while an item is offered.
    fn gate(self, open: Signal) -> Stream<T>;

    /// Pairs each item with one of `other`.
    fn zip<U: Bundle>(self, other: Stream<U>) -> Stream<(T, U)>;

    /// Gives each item to `N` consumers, who need not take it in the same cycle.
    fn fork<const N: usize>(self) -> [Stream<T>; N];

    /// Gives each item to the one of `count` consumers whose index `destination` gives, with no
    /// latency. An item for an index past the last is dropped, which the simulator reports.
    fn route(self, count: usize, destination: impl FnOnce(&T) -> Signal) -> Vec<Stream<T>>;

    /// As [`route`](Self::route), but a packet goes where its first item does. It ends with the item
    /// for which `is_last` gives 1.
    fn route_packets(
        self,
        count: usize,
        destination: impl FnOnce(&T) -> Signal,
        is_last: impl FnOnce(&T) -> Signal,
    ) -> Vec<Stream<T>>;

    /// Regroups the lanes of [`Beat`]s into beats of `width` bits, the first lane lowest.
    ///
    /// No beat holds lanes of two packets. Lanes keep their places, so gaps are not closed, but
    /// narrowing leaves out the empty beats at the end of a word. Within a packet the narrower side
    /// passes a beat in every cycle. Narrowing by a whole factor has no latency, and widening by
    /// one gives a word one cycle after its last lane. Other ratios gather the least common multiple
    /// of the two widths, which starts to come out two cycles after its last lane.
    fn convert_width(self, width: usize) -> Stream<Beat>
    where
        Self: Into<Stream<Beat>>;
}

impl<T: Bundle> StreamExt<T> for Stream<T> {
    #[track_caller]
    fn register(self) -> Self {
        stream_register(self)
    }

    #[track_caller]
    fn skid(self) -> Self {
        skid_buffer(self)
    }

    #[track_caller]
    fn register_slice(self) -> Self {
        register_slice(self)
    }

    #[track_caller]
    fn fifo(self, depth: usize) -> Self {
        fifo(Fifo::new(depth), self).0
    }

    #[track_caller]
    fn cross_to(self, to: Domain, depth: usize) -> Self {
        two_clock_fifo(Fifo::new(depth), self, to).0
    }

    #[hardware]
    #[track_caller]
    fn pipeline<U: Bundle>(self, body: impl FnOnce(T) -> U) -> Stream<U> {
        let advance = Wire::new(bit());
        let pipeline = Pipeline::new(self.valid, advance);
        let result = pipeline.leave(body(pipeline.enter(self.data)));
        let result = Stream::new(result.0, result.1);
        advance.set(!result.valid | result.ready);
        self.ready.set(advance);
        result
    }

    #[track_caller]
    fn filter(self, keep: impl FnOnce(&T) -> Signal) -> Self {
        let keep = keep(&self.data);
        let kept = Stream::new(self.valid & keep, self.data);
        self.ready.set(kept.ready | !keep);
        kept
    }

    #[track_caller]
    fn gate(self, open: Signal) -> Self {
        let gated = Stream::new(self.valid & open, self.data);
        self.ready.set(gated.ready & open);
        gated
    }

    #[track_caller]
    fn zip<U: Bundle>(self, other: Stream<U>) -> Stream<(T, U)> {
        let both = Stream::new(self.valid & other.valid, (self.data, other.data));
        self.ready.set(both.ready & other.valid);
        other.ready.set(both.ready & self.valid);
        both
    }

    #[track_caller]
    fn fork<const N: usize>(self) -> [Self; N] {
        stream_fork(self)
    }

    #[track_caller]
    fn route(self, count: usize, destination: impl FnOnce(&T) -> Signal) -> Vec<Self> {
        let destination = destination(&self.data);
        route::stream_route(self, destination, count)
    }

    #[track_caller]
    fn route_packets(
        self,
        count: usize,
        destination: impl FnOnce(&T) -> Signal,
        is_last: impl FnOnce(&T) -> Signal,
    ) -> Vec<Self> {
        let (destination, is_last) = (destination(&self.data), is_last(&self.data));
        route::packet_route(self, destination, is_last, count)
    }

    #[track_caller]
    fn convert_width(self, width: usize) -> Stream<Beat>
    where
        Self: Into<Stream<Beat>>,
    {
        width::convert(self.into(), width)
    }
}

#[module]
fn stream_fork<T: Bundle, const N: usize>(source: Stream<T>) -> [Stream<T>; N] {
    let served = Reg::with_reset([bit(); N]);
    let sinks = served.map(|served| Stream::new(source.valid & !served, source.data.clone()));
    let done: [Signal; N] = std::array::from_fn(|index| served[index] | sinks[index].ready);
    source.ready.set(cat(done).all());
    when(source.valid, || served.set(mux(source.ready, [bit(); N], done)));
    sinks
}

/// A stream that offers `item` once after each reset, as the command of a job.
#[track_caller]
#[hardware]
pub fn once<T: Bundle>(item: T) -> Stream<T> {
    let is_sent = Reg::with_reset(bit());
    let stream = Stream::new(!is_sent, item);
    when(stream.fire(), || is_sent.set(true));
    stream
}
