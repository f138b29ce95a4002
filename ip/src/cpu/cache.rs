//! A set-associative, write-through cache that allocates only on reads.
//!
//! A store changes a line that is here, and its owner also sends it to memory with its strobes. So no
//! line is ever written back, and cores that store to different bytes of a line cannot undo each other.

use cyclane_hdl::axi::{Address, ReadData, ReadPort, Reply, WriteWord};
use cyclane_hdl::prelude::*;

use super::WIDTHS;
use super::settings::Cache;

/// An access takes two steps: its address is looked up, and from the next cycle on it is served.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Request {
    /// Starts an access, and abandons the one before.
    pub looks_up: Signal,
    pub next_address: Signal,
    /// Whether the present access wants data.
    pub reads: Signal,
    /// Whether that must come from the bus, in one beat of `size`, and not be kept.
    pub bypasses: Signal,
    pub size: Signal,
    /// The bytes that the present access stores. Its strobes are 0 unless the cache is ready.
    pub store: Option<WriteWord>,
    /// Whether memory has every store so far, so that a line read from it is current.
    pub may_fill: Signal,
    /// Forgets every line, in a cycle for each set.
    pub invalidates: Signal,
}

#[derive(Bundle, Clone, Copy)]
pub(super) struct Lookup {
    /// Whether the present access may store.
    pub is_ready: Signal,
    /// Whether its read has ended. The data then holds until the next access.
    pub has_data: Signal,
    /// A whole word of the bus.
    pub data: Signal,
    /// Whether the bus refused the read.
    pub fails: Signal,
    /// Whether a miss begins.
    pub misses: Signal,
}

#[derive(State)]
enum Phase {
    Serving,
    Asking,
    Filling,
    Clearing,
}

/// The parts of an address.
#[derive(Clone, Copy)]
struct AddressParts {
    tag: Signal,
    set: Signal,
    word: Signal,
}

impl AddressParts {
    #[track_caller]
    fn of(address: Signal, shape: Cache) -> Self {
        let set = width_for(shape.line_bytes - 1);
        let tag = set + width_for(shape.sets() - 1);
        let word = address.bits(WIDTHS.size()..set);
        Self { tag: address.bits(tag..), set: address.bits(set..tag), word }
    }

    #[track_caller]
    fn index(self) -> Signal {
        cat([self.set, self.word])
    }
}

/// The read that is on the bus.
#[derive(Bundle, Clone, Copy)]
struct Fill {
    address: Signal,
    bypasses: Signal,
    size: Signal,
    /// One bit for each way; none if it bypasses.
    victim: Signal,
}

#[module]
pub(super) fn cache(shape: Cache, request: Request) -> (Lookup, ReadPort) {
    shape.check();
    let Request { looks_up, next_address, bypasses, size, .. } = request;
    let phase = Fsm::new(Phase::Serving);
    let must_clear = Reg::with_reset(Signal::from(true));
    let cleared = Reg::with_reset(unsigned(width_for(shape.sets() - 1)));
    let address = Reg::new(unsigned(32));
    let fill =
        Reg::new(Fill { address: *address, bypasses, size, victim: unsigned(shape.ways) }.zeroed());
    let filled = Reg::new(unsigned(width_for(shape.line_words() - 1)));
    let has_failed = Reg::new(bit());
    // The arrays changed while they were read, so they are read again.
    let is_stale = Reg::new(bit());

    let looked_up = mux(looks_up, next_address, address);
    address.set(looked_up);
    let [next, present, filling] =
        [looked_up, *address, fill.address].map(|at| AddressParts::of(at, shape));
    let (r, beats) = Reply::open(ReadData::of(WIDTHS));
    beats.ready.set(true);
    let (beat, is_clearing) = (beats.data, phase.is(Phase::Clearing));
    let (ends_fill, fails) = (beats.valid & beat.last, has_failed | beat.resp.msb());

    let (mut hits, mut empties, mut found) = (Vec::new(), Vec::new(), unsigned(WIDTHS.data));
    for way in 0..shape.ways {
        let tags = Memory::new((bit(), present.tag), shape.sets());
        let words = Memory::new(unsigned(WIDTHS.data), shape.sets() * shape.line_words());
        let (is_valid, tag) = tags.read_if(next.set, looks_up | is_stale);
        let word = words.read_if(next.index(), looks_up | is_stale);
        let is_hit = is_valid & tag.eq(present.tag);
        let is_victim = fill.victim.bit(way);
        tags.write(
            mux(is_clearing, cleared, filling.set),
            (!is_clearing & !fails, filling.tag),
            is_clearing | ends_fill & is_victim,
        );
        let arrival = (cat([filling.set, *filled]), beat.data);
        match request.store {
            None => words.write(arrival.0, arrival.1, beats.valid & is_victim),
            Some(WriteWord { data, strb }) => {
                let (index, data) = mux(beats.valid, arrival, (present.index(), data));
                let strobes =
                    mux(beats.valid, is_victim.repeat(strb.width()), mux(is_hit, strb, 0));
                words.write(index, data, strobes);
            }
        }
        found |= mux(is_hit, word, 0);
        hits.push(is_hit);
        empties.insert(0, !is_valid);
    }
    let stores = request.store.map_or(bit(), |store| store.strb.any());
    is_stale.set(!phase.is(Phase::Serving) | stores & next.index().eq(present.index()));

    // What the bus gave for the present access, which may have been abandoned meanwhile.
    let (is_awaited, has_fetched) = (Reg::with_reset(bit()), Reg::with_reset(bit()));
    let fetched = Reg::new(unsigned(WIDTHS.data));
    let is_ready = phase.is(Phase::Serving) & !must_clear & !is_stale;
    let has_data = has_fetched | is_ready & !bypasses & cat(hits).any();
    let asks = request.reads & is_ready & !has_data & !looks_up;
    is_awaited.set(!looks_up & (asks | is_awaited & !ends_fill));
    has_fetched.set(!looks_up & (has_fetched | is_awaited & ends_fill));

    // An empty way is filled first, and otherwise replacement is round-robin.
    let (empty, turn) = (cat(empties), Reg::new(unsigned(shape.ways).literal(1)));
    let victim = mux(bypasses, 0, mux(empty.any(), empty & -empty, turn));
    when(asks, || {
        fill.set(Fill { address: *address, bypasses, size, victim });
        turn.set(turn << 1 | turn >> (shape.ways - 1));
        filled.set(0);
        has_failed.set(false);
    })
    .else_when(beats.valid, || {
        when(fill.bypasses | filled.eq(filling.word), || fetched.set(beat.data));
        filled.set(filled + 1);
        has_failed.set(fails);
    });
    let ar = Stream::new(phase.is(Phase::Asking) & request.may_fill, burst(shape, *fill));

    must_clear.set(request.invalidates | must_clear & !phase.is(Phase::Serving));
    phase.on(Phase::Serving, || {
        phase.go_if(must_clear, Phase::Clearing);
        phase.go_if(asks, Phase::Asking);
    });
    phase.on(Phase::Asking, || phase.go_if(ar.fire(), Phase::Filling));
    phase.on(Phase::Filling, || phase.go_if(ends_fill, Phase::Serving));
    phase.on(Phase::Clearing, || {
        cleared.set(cleared + 1);
        phase.go_if(cleared.all(), Phase::Serving);
    });

    let data = mux(has_fetched, fetched, found);
    let (fails, misses) = (has_fetched & has_failed, asks & !bypasses);
    (Lookup { is_ready, has_data, data, fails, misses }, ReadPort { ar, r })
}

/// One beat of `size` at `address`. `AxCACHE` marks a device's access, so that the next level bypasses it.
#[track_caller]
pub(super) fn single_beat(address: Signal, size: Signal, is_device: Signal) -> Address {
    let normal = Address::of(WIDTHS);
    Address { addr: address, size, cache: mux(is_device, 0, normal.cache), ..normal }
}

#[track_caller]
fn burst(shape: Cache, fill: Fill) -> Address {
    let line = Address {
        addr: fill.address & !(shape.line_bytes as u32 - 1),
        len: unsigned(8).literal(shape.line_words() - 1),
        ..Address::of(WIDTHS)
    };
    mux(fill.bypasses, single_beat(fill.address, fill.size, true.into()), line)
}
