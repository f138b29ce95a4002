//! The FIFO in one clock, and the settings of all FIFOs.

use cyclane_hdl::limits;
use cyclane_hdl::prelude::*;

use crate::require;

/// The settings of a [`fifo`] or a [`two_clock_fifo`](crate::two_clock_fifo).
#[derive(Clone, Copy, Debug)]
pub struct Fifo {
    /// The number of items that it holds.
    pub depth: usize,
    /// Where it holds them.
    pub storage: Storage,
    /// It is almost full with this many free places, or fewer.
    pub almost_full: usize,
    /// It is almost empty with this many items, or fewer.
    pub almost_empty: usize,
    /// Between two clocks, the registers in each synchronizer.
    pub synchronizer_stages: usize,
}

/// What a FIFO keeps its items in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Storage {
    /// Flip-flops.
    Registers,
    /// RAM made of look-up tables.
    Distributed,
    /// Block RAM.
    Block,
}

/// How full a FIFO is. It follows from registers alone.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct FifoStatus {
    /// The number of items.
    pub level: Signal,
    /// Whether at most [`Fifo::almost_full`] places are free.
    pub almost_full: Signal,
    /// Whether it has at most [`Fifo::almost_empty`] items.
    pub almost_empty: Signal,
}

impl Fifo {
    /// `depth` items: in registers up to 2, in distributed RAM up to 64, and else in block RAM. Both
    /// margins are 1, and synchronizers have 2 stages.
    pub fn new(depth: usize) -> Self {
        let storage = match depth {
            0..=2 => Storage::Registers,
            3..=64 => Storage::Distributed,
            _ => Storage::Block,
        };
        Self { depth, storage, almost_full: 1, almost_empty: 1, synchronizer_stages: 2 }
    }

    /// The memory for items such as `like`, once the settings are found sound.
    #[track_caller]
    pub(crate) fn memory<T: Bundle>(self, like: &T) -> Memory<T> {
        let Self { depth, almost_full, almost_empty, .. } = self;
        require::within("a FIFO's `depth`", depth, 1..=limits::MEMORY_WORDS);
        require::within("this FIFO's `almost_full`", almost_full, 0..=depth);
        require::within("this FIFO's `almost_empty`", almost_empty, 0..=depth);
        // RAM comes in powers of two, and then an address needs no logic to wrap.
        let (style, words) = match self.storage {
            Storage::Registers => ("registers", depth),
            Storage::Distributed => ("distributed", depth.next_power_of_two()),
            Storage::Block => ("block", depth.next_power_of_two()),
        };
        Memory::new(like.clone(), words).attribute("ram_style", style)
    }

    #[track_caller]
    pub(crate) fn status(self, level: Signal) -> FifoStatus {
        FifoStatus {
            level,
            almost_full: level.ge(self.depth - self.almost_full),
            almost_empty: level.le(self.almost_empty),
        }
    }
}

/// A queue of exactly `depth` items, for any depth. A reset empties it.
///
/// No combinational path crosses it. The latency is 1 cycle, or 2 from block RAM. From a depth of 2 it
/// passes an item in every cycle; block RAM cannot do that below 3, so there registers stand in.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// use cyclane_ip::{Fifo, fifo};
///
/// # Netlist::build("example", || {
/// let settings = Fifo { almost_full: 16, ..Fifo::new(500) };
/// let (queued, status) = fifo(settings, input("x", Stream::of(unsigned(32))));
/// output("y", queued);
/// output("pause", status.almost_full);
/// # }).unwrap();
/// ```
#[module]
pub fn fifo<T: Bundle>(settings: Fifo, source: Stream<T>) -> (Stream<T>, FifoStatus) {
    let depth = settings.depth;
    let storage = match settings.storage {
        Storage::Block if depth < 3 => Storage::Registers,
        storage => storage,
    };
    let items = Fifo { storage, ..settings }.memory(&source.data);
    let level = Reg::with_reset(unsigned(width_for(depth)));
    let [full, offers] = [(); 2].map(|()| Reg::with_reset(bit()));
    let ready = Wire::new(bit());
    source.ready.set(!full);

    let (push, pop) = (source.fire(), offers & ready);
    when(push ^ pop, || {
        level.set(level + mux(pop, !level.zeroed(), 1));
        full.set(push & level.eq(depth - 1));
    });
    let write_address = pointer(&items, push);
    items.write(write_address, source.data, push);

    let fetch = Wire::new(bit());
    let read_address = pointer(&items, *fetch);
    let (head, unfetched) = if storage == Storage::Block {
        // The RAM's read register holds the head, so the RAM is never full, and equal addresses
        // mean that it is empty.
        let is_stored = read_address.ne(write_address);
        fetch.set(is_stored & (!offers | ready));
        when(!offers | ready, || offers.set(is_stored));
        assert(offers | level.le(1), "a FIFO's head is filled at once").showing("level", level);
        (items.read_if(read_address, fetch), level - offers.widen(level.width()))
    } else {
        fetch.set(pop);
        when(push ^ pop, || offers.set(push | level.ne(1)));
        assert(offers.eq(level.ne(0)), "a FIFO offers what it holds").showing("level", level);
        (items.read_async(read_address), *level)
    };
    let sink = Stream::new(offers, head);
    ready.set(sink.ready);

    let is_bounded = level.le(depth) & unfetched.le(level) & full.eq(level.eq(depth));
    assert(is_bounded, "a FIFO is full at its depth").showing("level", level);
    let words = items.depth();
    let end = read_address.widening_add(unfetched);
    let wrapped = mux(end.ge(words), end - words, end);
    let agree = read_address.le(words - 1) & wrapped.eq(write_address.widen(end.width()));
    assert(agree & write_address.le(words - 1), "a FIFO's addresses lie its level apart");
    (sink, settings.status(*level))
}

/// An address that goes round `items`, one word on in each cycle in which `advance` is 1.
#[track_caller]
fn pointer<T: Bundle>(items: &Memory<T>, advance: Signal) -> Signal {
    let address = Reg::with_reset(items.address());
    let wraps_itself = items.depth() == 1 << address.width();
    let next = address + 1;
    when(advance, || {
        address.set(if wraps_itself { next } else { mux(address.eq(items.depth() - 1), 0, next) });
    });
    *address
}
