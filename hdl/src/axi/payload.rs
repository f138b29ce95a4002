//! What the five channels carry.

use std::fmt;

use crate::{Bundle, Like, Signal, bit, refuse, unsigned};

/// The widths of an AXI4 bus, in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Widths {
    /// A power of two from 32 to 1,024.
    pub data: usize,
    /// From 12 to 64. Addresses count bytes.
    pub address: usize,
    /// From 1 to 32.
    pub id: usize,
}

impl Widths {
    /// `data` bits of data, 32 of address and 1 of ID.
    pub const fn new(data: usize) -> Self {
        Self { data, address: 32, id: 1 }
    }

    /// The bytes in a word of the bus.
    pub const fn bytes(self) -> usize {
        self.data / 8
    }

    /// The address bits that choose a byte within a word. It is also the `size` of a full beat.
    pub const fn size(self) -> usize {
        self.bytes().trailing_zeros() as usize
    }

    /// These widths, or the end of the build if AXI4 does not have them.
    #[track_caller]
    pub fn checked(self) -> Self {
        let Self { data, address, id } = self;
        if !(32..=1024).contains(&data) || !data.is_power_of_two() {
            refuse(format!("AXI4 data has 32, 64, 128, 256, 512 or 1024 bits, not {data}"));
        }
        if !(12..=64).contains(&address) {
            refuse(format!("an AXI4 address has 12 to 64 bits, not {address}"));
        }
        if !(1..=32).contains(&id) {
            refuse(format!("an AXI4 ID has 1 to 32 bits, not {id}"));
        }
        self
    }
}

/// How the address moves from one beat of a burst to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Burst {
    /// It stays, for at most 16 beats.
    Fixed,
    /// It counts up, for at most 256 beats.
    #[default]
    Incr,
    /// It counts up and wraps within an aligned block of 2, 4, 8 or 16 beats.
    Wrap,
}

/// A slave's answer. Of two, the greater is the worse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Resp {
    /// Success.
    #[default]
    Okay,
    /// Success of an exclusive access.
    ExOkay,
    /// The slave reports an error.
    SlvErr,
    /// No slave has the address.
    DecErr,
}

impl Resp {
    /// The answer whose code is the low two bits of `bits`.
    pub const fn from_bits(bits: u64) -> Self {
        [Self::Okay, Self::ExOkay, Self::SlvErr, Self::DecErr][(bits & 3) as usize]
    }

    /// Whether the access failed. In hardware that is the upper bit of `resp`.
    pub const fn is_error(self) -> bool {
        matches!(self, Self::SlvErr | Self::DecErr)
    }
}

impl fmt::Display for Resp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["OKAY", "EXOKAY", "SLVERR", "DECERR"][*self as usize])
    }
}

macro_rules! codes {
    ($($type:ty),*) => {$(
        impl From<$type> for Signal {
            fn from(code: $type) -> Self {
                unsigned(2).literal(code as u8)
            }
        }

        impl Like<Signal> for $type {
            fn like(self, _: &Signal) -> Signal {
                self.into()
            }
        }
    )*};
}

codes!(Burst, Resp);

/// The request for a burst, on AW or AR.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct Address {
    /// Bursts with one ID are answered in order.
    pub id: Signal,
    /// The address of the first byte.
    pub addr: Signal,
    /// The number of beats, less one.
    pub len: Signal,
    /// Each beat has 2 to the power of this many bytes.
    pub size: Signal,
    /// A [`Burst`].
    pub burst: Signal,
    /// Whether the access is exclusive.
    pub lock: Signal,
    /// The memory type.
    pub cache: Signal,
    /// The privilege, the security and the kind of the access.
    pub prot: Signal,
    /// The priority.
    pub qos: Signal,
}

impl Address {
    /// One full beat of an INCR burst at address 0, to normal bufferable memory. It also stands for
    /// the type.
    #[track_caller]
    pub fn of(widths: Widths) -> Self {
        Self {
            id: unsigned(widths.checked().id),
            addr: unsigned(widths.address),
            len: unsigned(8),
            size: unsigned(3).literal(widths.size()),
            burst: Burst::Incr.into(),
            lock: bit(),
            cache: unsigned(4).literal(0b0011),
            prot: unsigned(3),
            qos: unsigned(4),
        }
    }
}

/// A beat on W.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct WriteData {
    /// The bytes, the lowest address in the lowest bits.
    pub data: Signal,
    /// One bit for each byte that is written.
    pub strb: Signal,
    /// Whether the burst ends here.
    pub last: Signal,
}

impl WriteData {
    /// Zeros, which also stand for the type.
    #[track_caller]
    pub fn of(widths: Widths) -> Self {
        Self { data: unsigned(widths.checked().data), strb: unsigned(widths.bytes()), last: bit() }
    }
}

/// The answer to a write burst, on B.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct Response {
    /// The burst's ID.
    pub id: Signal,
    /// A [`Resp`].
    pub resp: Signal,
}

impl Response {
    /// Zeros, which also stand for the type.
    #[track_caller]
    pub fn of(widths: Widths) -> Self {
        Self { id: unsigned(widths.checked().id), resp: Resp::Okay.into() }
    }
}

/// A beat on R.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct ReadData {
    /// The burst's ID.
    pub id: Signal,
    /// The bytes, the lowest address in the lowest bits.
    pub data: Signal,
    /// A [`Resp`].
    pub resp: Signal,
    /// Whether the burst ends here.
    pub last: Signal,
}

impl ReadData {
    /// Zeros, which also stand for the type.
    #[track_caller]
    pub fn of(widths: Widths) -> Self {
        let Response { id, resp } = Response::of(widths);
        Self { id, data: unsigned(widths.data), resp, last: bit() }
    }
}

/// A request on AXI4-Lite's AW or AR.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct LiteAddress {
    /// The address, in bytes.
    pub addr: Signal,
    /// As [`Address::prot`].
    pub prot: Signal,
}

/// A word to write: what AXI4-Lite's W carries.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct WriteWord {
    /// The bytes, the lowest address in the lowest bits.
    pub data: Signal,
    /// One bit for each byte that is written.
    pub strb: Signal,
}

impl WriteWord {
    /// Writes every byte of `data`.
    #[track_caller]
    pub fn whole(data: Signal) -> Self {
        Self { data: data.as_unsigned(), strb: !unsigned(data.width().div_ceil(8)) }
    }
}

/// What AXI4-Lite's B carries.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct LiteResponse {
    /// A [`Resp`].
    pub resp: Signal,
}

/// What AXI4-Lite's R carries.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct LiteReadData {
    /// The word.
    pub data: Signal,
    /// A [`Resp`].
    pub resp: Signal,
}
