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
pub trait StreamExt<T: Bundle>: Into<Stream<T>> {
    /// Registers `valid` and `data`, for one cycle of latency. `ready` passes through.
    #[track_caller]
    fn register(self) -> Stream<T> {
        stream_register(self.into())
    }

    /// Registers `ready`, with no latency, by keeping the one item that arrives as the stream stalls.
    #[track_caller]
    fn skid(self) -> Stream<T> {
        skid_buffer(self.into())
    }

    /// Registers `valid`, `data` and `ready`, for one cycle of latency. It holds two items.
    #[track_caller]
    fn register_slice(self) -> Stream<T> {
        register_slice(self.into())
    }

    /// Queues up to `depth` items, in a [`fifo`] with default settings.
    #[track_caller]
    fn fifo(self, depth: usize) -> Stream<T> {
        fifo(Fifo::new(depth), self.into()).0
    }

    /// Carries the items into the domain `to`, through a [`two_clock_fifo`] of `depth` words.
    #[track_caller]
    fn cross_to(self, to: Domain, depth: usize) -> Stream<T> {
        two_clock_fifo(Fifo::new(depth), self.into(), to).0
    }

    /// Passes each item through the [`Pipeline`] that `body` describes. The whole pipeline stalls
    /// while its result waits.
    #[track_caller]
    fn pipeline<U: Bundle>(self, body: impl FnOnce(T) -> U) -> Stream<U> {
        pipelined(self.into(), body)
    }

    /// Drops the items for which `keep` gives 0.
    #[track_caller]
    fn filter(self, keep: impl FnOnce(&T) -> Signal) -> Stream<T> {
        let source: Stream<T> = self.into();
        let keep = keep(&source.data);
        let kept = Stream::new(source.valid & keep, source.data);
        source.ready.set(kept.ready | !keep);
        kept
    }

    /// Holds items back while `open` is 0. It must not fall while an item is offered.
    #[track_caller]
    fn gate(self, open: Signal) -> Stream<T> {
        let source: Stream<T> = self.into();
        let gated = Stream::new(source.valid & open, source.data);
        source.ready.set(gated.ready & open);
        gated
    }

    /// Pairs each item with one of `other`.
    #[track_caller]
    fn zip<U: Bundle>(self, other: Stream<U>) -> Stream<(T, U)> {
        let source: Stream<T> = self.into();
        let both = Stream::new(source.valid & other.valid, (source.data, other.data));
        source.ready.set(both.ready & other.valid);
        other.ready.set(both.ready & source.valid);
        both
    }

    /// Gives each item to `N` consumers, who need not take it in the same cycle.
    #[track_caller]
    fn fork<const N: usize>(self) -> [Stream<T>; N] {
        stream_fork(self.into())
    }

    /// Gives each item to the one of `count` consumers whose index `destination` gives, with no
    /// latency. An item for an index past the last is dropped, which the simulator reports.
    #[track_caller]
    fn route(self, count: usize, destination: impl FnOnce(&T) -> Signal) -> Vec<Stream<T>> {
        let source: Stream<T> = self.into();
        let destination = destination(&source.data);
        route::stream_route(source, destination, count)
    }

    /// As [`route`](Self::route), but a packet goes where its first item does. It ends with the item
    /// for which `is_last` gives 1.
    #[track_caller]
    fn route_packets(
        self,
        count: usize,
        destination: impl FnOnce(&T) -> Signal,
        is_last: impl FnOnce(&T) -> Signal,
    ) -> Vec<Stream<T>> {
        let source: Stream<T> = self.into();
        let (destination, is_last) = (destination(&source.data), is_last(&source.data));
        route::packet_route(source, destination, is_last, count)
    }

    /// Regroups the lanes of [`Beat`]s into beats of `width` bits, the first lane lowest.
    ///
    /// No beat holds lanes of two packets. Lanes keep their places, so gaps are not closed, but
    /// narrowing leaves out the empty beats at the end of a word. Within a packet the narrower side
    /// passes a beat in every cycle. Narrowing by a whole factor has no latency, and widening by
    /// one gives a word one cycle after its last lane. Other ratios gather the least common multiple
    /// of the two widths, which starts to come out two cycles after its last lane.
    #[track_caller]
    fn convert_width(self, width: usize) -> Stream<Beat>
    where
        Self: Into<Stream<Beat>>,
    {
        width::convert(self.into(), width)
    }
}

impl<T: Bundle> StreamExt<T> for Stream<T> {}

#[hardware]
#[track_caller]
fn pipelined<T: Bundle, U: Bundle>(source: Stream<T>, body: impl FnOnce(T) -> U) -> Stream<U> {
    let advance = Wire::new(bit());
    let pipeline = Pipeline::new(source.valid, advance);
    let result = pipeline.leave(body(pipeline.enter(source.data)));
    let result = Stream::new(result.0, result.1);
    advance.set(!result.valid | result.ready);
    source.ready.set(advance);
    result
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
