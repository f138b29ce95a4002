//! The five channels, and the buses made of them.

use super::payload::{
    Address, LiteAddress, LiteReadData, LiteResponse, ReadData, Resp, Response, Widths, WriteData,
    WriteWord,
};
use crate::{Bundle, Signal, Stream, Visitor, Wire, bit, refuse, unsigned};

/// A stream that runs against its bus, from the slave to the master.
#[derive(Clone, Copy, Debug)]
#[must_use = "a reply needs a slave to `send` on it"]
pub struct Reply<T> {
    /// Whether the slave offers an item.
    pub valid: Wire,
    /// Whether the master takes it.
    pub ready: Signal,
    /// The item.
    pub data: Wire<T>,
}

impl<T: Bundle> Reply<T> {
    /// For a master: a channel for items such as `like`, and the stream of those that arrive on it.
    #[track_caller]
    pub fn open(like: T) -> (Self, Stream<T>) {
        let (valid, data) = (Wire::new(bit()), Wire::new(like));
        let arrivals = Stream::new(valid, data.clone());
        (Self { valid, ready: *arrivals.ready, data }, arrivals)
    }

    /// For a slave: answers with the items of `stream`.
    #[track_caller]
    pub fn send(self, stream: Stream<T>) {
        self.valid.set(stream.valid);
        self.data.set(stream.data);
        stream.ready.set(self.ready);
    }

    /// Whether an item passes in this cycle.
    #[track_caller]
    pub fn fire(&self) -> Signal {
        self.valid & self.ready
    }

    fn of(like: T) -> Self {
        Self { valid: Wire(bit()), ready: bit(), data: Wire(like) }
    }

    fn visit(&self, channel: &str, visitor: &mut Visitor<'_>) -> Self {
        visitor.prefixed(channel, |visitor| Self {
            valid: visitor.flipped("valid", &self.valid),
            ready: visitor.field("ready", &self.ready),
            data: Wire(visitor.reversed(|visitor| self.data.0.map_signals(visitor))),
        })
    }
}

fn visit<T: Bundle>(stream: &Stream<T>, channel: &str, visitor: &mut Visitor<'_>) -> Stream<T> {
    visitor.prefixed(channel, |visitor| Stream {
        valid: visitor.field("valid", &stream.valid),
        ready: visitor.flipped("ready", &stream.ready),
        data: stream.data.map_signals(visitor),
    })
}

/// The channels that write, by default those of AXI4. Alone they are a write-only bus.
#[derive(Clone, Copy, Debug)]
#[must_use = "a bus needs a slave"]
pub struct WritePort<A = Address, W = WriteData, B = Response> {
    /// The addresses.
    pub aw: Stream<A>,
    /// The data, in the order of the addresses.
    pub w: Stream<W>,
    /// The responses.
    pub b: Reply<B>,
}

/// The channels that read, by default those of AXI4. Alone they are a read-only bus.
#[derive(Clone, Copy, Debug)]
#[must_use = "a bus needs a slave"]
pub struct ReadPort<A = Address, R = ReadData> {
    /// The addresses.
    pub ar: Stream<A>,
    /// The data.
    pub r: Reply<R>,
}

/// All five channels: an [`Axi4`] or an [`Axi4Lite`].
#[derive(Clone, Copy, Debug)]
#[must_use = "a bus needs a slave"]
pub struct AxiBus<A, W, B, R> {
    /// AW, W and B.
    pub write: WritePort<A, W, B>,
    /// AR and R.
    pub read: ReadPort<A, R>,
}

/// An AXI4 bus.
pub type Axi4 = AxiBus<Address, WriteData, Response, ReadData>;

/// An AXI4-Lite bus.
pub type Axi4Lite = AxiBus<LiteAddress, WriteWord, LiteResponse, LiteReadData>;

impl<A: Bundle, W: Bundle, B: Bundle> Bundle for WritePort<A, W, B> {
    fn map_signals(&self, visitor: &mut Visitor<'_>) -> Self {
        Self {
            aw: visit(&self.aw, "aw", visitor),
            w: visit(&self.w, "w", visitor),
            b: self.b.visit("b", visitor),
        }
    }
}

impl<A: Bundle, R: Bundle> Bundle for ReadPort<A, R> {
    fn map_signals(&self, visitor: &mut Visitor<'_>) -> Self {
        Self { ar: visit(&self.ar, "ar", visitor), r: self.r.visit("r", visitor) }
    }
}

impl<A: Bundle, W: Bundle, B: Bundle, R: Bundle> Bundle for AxiBus<A, W, B, R> {
    fn map_signals(&self, visitor: &mut Visitor<'_>) -> Self {
        Self { write: self.write.map_signals(visitor), read: self.read.map_signals(visitor) }
    }
}

impl WritePort {
    /// The type of such a bus, for [`input`](crate::input). It is not hardware itself.
    #[track_caller]
    pub fn of(widths: Widths) -> Self {
        Self {
            aw: Stream::of(Address::of(widths)),
            w: Stream::of(WriteData::of(widths)),
            b: Reply::of(Response::of(widths)),
        }
    }

    /// Its widths.
    pub fn widths(&self) -> Widths {
        widths(self.aw.data, self.w.data.data)
    }
}

impl ReadPort {
    /// The type of such a bus, for [`input`](crate::input). It is not hardware itself.
    #[track_caller]
    pub fn of(widths: Widths) -> Self {
        Self { ar: Stream::of(Address::of(widths)), r: Reply::of(ReadData::of(widths)) }
    }

    /// Its widths.
    pub fn widths(&self) -> Widths {
        widths(self.ar.data, self.r.data.data)
    }
}

fn widths(address: Address, data: Signal) -> Widths {
    Widths { data: data.width(), address: address.addr.width(), id: address.id.width() }
}

impl Axi4 {
    /// The type of such a bus, for [`input`](crate::input). It is not hardware itself.
    #[track_caller]
    pub fn of(widths: Widths) -> Self {
        Self { write: WritePort::of(widths), read: ReadPort::of(widths) }
    }

    /// Its widths. The ID's is that of the half which has more.
    pub fn widths(&self) -> Widths {
        let (write, read) = (self.write.widths(), self.read.widths());
        Widths { id: write.id.max(read.id), ..write }
    }
}

impl Axi4Lite {
    /// The type of a bus with 32 bits of data and `address` bits of address, for
    /// [`input`](crate::input). It is not hardware itself.
    #[track_caller]
    pub fn of(address: usize) -> Self {
        if !(3..=64).contains(&address) {
            refuse(format!("an AXI4-Lite address has 3 to 64 bits, not {address}"));
        }
        let request = Stream::of(LiteAddress { addr: unsigned(address), prot: unsigned(3) });
        let (data, resp) = (unsigned(32), Resp::Okay.into());
        let w = Stream::of(WriteWord { data, strb: unsigned(4) });
        Self {
            write: WritePort { aw: request, w, b: Reply::of(LiteResponse { resp }) },
            read: ReadPort { ar: request, r: Reply::of(LiteReadData { data, resp }) },
        }
    }
}
