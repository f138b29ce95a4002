//! The FIFO between two clocks.

use cyclane_hdl::limits::MEMORY_WORDS;
use cyclane_hdl::prelude::*;

use super::flush::flush;
use super::gray::{GrayCounter, decode};
use crate::{Fifo, FifoStatus, require};

/// How full a [`two_clock_fifo`] is, in each of its domains. Each side hears late of the other.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct TwoClockStatus {
    /// For the writer: at least `depth - level` more items fit. In a flush, the level is the depth.
    pub write: FifoStatus,
    /// For the reader: at least `level` items can be read, the one on offer included.
    pub read: FifoStatus,
}

/// A queue from the present domain to the domain `to`, whose clocks may have any ratio and phase.
///
/// The depth is a power of two, from 2, and an output register holds one more item. With synchronizers
/// of 2 stages, an item is offered 3 edges of `to` after it was written, and from a depth of 8 the
/// slower side passes an item in every cycle.
///
/// # Resets
///
/// A reset of either side, of any length and at any time, flushes both. So does power-up.
///
/// - No item is repeated, reordered or made up. A flush drops one unbroken run of items.
/// - After a reset of the reader, no item from before it comes out. The writer hears of it within 2
///   edges of `to` and 2 of its own, and what it writes until then is dropped too.
/// - After a reset of the writer, earlier items may come out until the reader hears of it, and the
///   offer that stands then is never withdrawn. Nothing that is written after it is dropped.
/// - `ready` is 0 until both resets have ended and the flush is done, which needs both clocks.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// use cyclane_ip::{Fifo, two_clock_fifo};
///
/// # Netlist::build("example", || {
/// let bus = Domain::new("aclk").reset_pin("aresetn", Reset::SyncLow);
/// let (crossed, status) = two_clock_fifo(Fifo::new(16), input("x", Stream::of(unsigned(32))), bus);
/// output("pause", status.write.almost_full);
/// bus.run(|| output("y", crossed));
/// # }).unwrap();
/// ```
#[module]
pub fn two_clock_fifo<T: Bundle>(
    settings: Fifo,
    source: Stream<T>,
    to: Domain,
) -> (Stream<T>, TwoClockStatus) {
    let Fifo { depth, synchronizer_stages: stages, .. } = settings;
    require::power_of_two("a two-clock FIFO's depth", depth, 2..=MEMORY_WORDS);
    let items = settings.memory(&source.data);
    let (writer, reader) = flush(to, stages);

    // The counters go round twice, which tells a full memory from an empty one.
    let width = width_for(depth);
    let written = GrayCounter::new(width, source.fire(), Some(writer.clear));
    items.write(written.count.low(width - 1), source.data, source.valid & source.ready);

    let (sink, fetched, read_level) = to.reset_optional().run(|| {
        let fetch = Wire::new(bit());
        let fetched = GrayCounter::new(width, *fetch, Some(reader.clear));
        let seen_written = written.synchronized(stages);
        let offers = Reg::with_reset(bit());
        let sink = Stream::new(offers, items.read_if(fetched.count.low(width - 1), fetch));
        let is_stored = !reader.stop & seen_written.ne(fetched.code);
        fetch.set(is_stored & (!offers | sink.ready));
        when(!offers | sink.ready, || offers.set(is_stored));

        let stored = mux(!reader.stop, decode(seen_written) - fetched.count, 0);
        assert(stored.le(depth), "the reader never passes the writer").showing("stored", stored);
        (sink, fetched, stored + offers.widen(width))
    });

    let seen_fetched = fetched.synchronized(stages);
    let full = (written.code ^ seen_fetched).eq(0b11usize << (width - 2));
    source.ready.set(!writer.stop & !full);
    let write_level = mux(writer.stop, depth, written.count - decode(seen_fetched));
    assert(write_level.le(depth), "the writer never laps the reader").showing("level", write_level);
    (
        sink,
        TwoClockStatus { write: settings.status(write_level), read: settings.status(read_level) },
    )
}
