//! What a channel carries, as plain data.

use std::ops::Range;
use std::slice;

use cyclane_hdl::axi::{Burst, Resp};

/// The widest bus.
pub(super) const MOST_BYTES: usize = 128;

/// A signal of a channel, other than its handshake.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Pin {
    Id,
    Addr,
    Len,
    Size,
    Burst,
    Lock,
    Cache,
    Prot,
    Qos,
    Data,
    Strb,
    Keep,
    Resp,
    Last,
}

impl Pin {
    pub fn of(channel: &str) -> &'static [Self] {
        use Pin::*;
        match channel {
            "aw" | "ar" => &[Addr, Id, Len, Size, Burst, Lock, Cache, Prot, Qos],
            "w" => &[Data, Strb, Last],
            "b" => &[Id, Resp],
            "r" => &[Data, Id, Resp, Last],
            _ => &[Data, Keep, Last],
        }
    }

    pub fn is_optional(self) -> bool {
        !matches!(self, Self::Addr | Self::Data)
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

pub(super) trait Payload: Copy {
    /// The standard's default values, for the optional signals that a bus of `bytes` lacks.
    fn default_for(bytes: usize) -> Self;

    fn limbs(&mut self, pin: Pin) -> &mut [u64];
}

/// A transfer on AW or AR.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Request {
    pub id: u64,
    pub addr: u64,
    pub len: u64,
    pub size: u64,
    pub burst: u64,
    pub lock: u64,
    attributes: [u64; 3],
}

impl Request {
    pub fn is(&self, burst: Burst) -> bool {
        self.burst == burst as u64
    }

    pub fn beats(&self) -> usize {
        self.len as usize + 1
    }

    /// The first and the last address that the burst covers.
    pub fn span(&self) -> (u64, u64) {
        let (beat, total) = (1 << self.size, (self.len + 1) << self.size);
        if self.is(Burst::Wrap) {
            (self.addr & !(total - 1), self.addr | (total - 1))
        } else if self.is(Burst::Fixed) {
            (self.addr, self.addr | (beat - 1))
        } else {
            (self.addr, (self.addr | (beat - 1)).wrapping_add(total - beat))
        }
    }

    #[inline]
    pub fn address_of(&self, beat: usize) -> u64 {
        if beat == 0 || self.is(Burst::Fixed) {
            return self.addr;
        }
        let counted = ((self.addr >> self.size).wrapping_add(beat as u64)) << self.size;
        let moving = if self.is(Burst::Wrap) { ((self.len + 1) << self.size) - 1 } else { !0 };
        self.addr & !moving | counted & moving
    }

    /// The byte lanes of `beat`, on a bus of `bytes`.
    #[inline]
    pub fn lanes(&self, beat: usize, bytes: usize) -> Range<usize> {
        let first = self.address_of(beat) as usize & (bytes - 1);
        first..(first | ((1 << self.size) - 1)) + 1
    }
}

impl Payload for Request {
    fn default_for(bytes: usize) -> Self {
        let size = bytes.trailing_zeros().into();
        Self { size, burst: Burst::Incr as u64, attributes: [0b0011, 0, 0], ..Self::default() }
    }

    #[inline]
    fn limbs(&mut self, pin: Pin) -> &mut [u64] {
        slice::from_mut(match pin {
            Pin::Id => &mut self.id,
            Pin::Addr => &mut self.addr,
            Pin::Len => &mut self.len,
            Pin::Size => &mut self.size,
            Pin::Burst => &mut self.burst,
            Pin::Lock => &mut self.lock,
            Pin::Cache => &mut self.attributes[0],
            Pin::Prot => &mut self.attributes[1],
            _ => &mut self.attributes[2],
        })
    }
}

/// A transfer on W, B, R or a stream.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Word {
    pub data: [u64; MOST_BYTES / 8],
    strb: [u64; 2],
    pub id: u64,
    pub resp: u64,
    pub last: u64,
}

impl Word {
    pub fn strobes(&self) -> u128 {
        u128::from(self.strb[1]) << 64 | u128::from(self.strb[0])
    }

    pub fn resp(&self) -> Resp {
        Resp::from_bits(self.resp)
    }

    #[inline]
    pub fn byte(&self, lane: usize) -> u8 {
        (self.data[lane / 8] >> (8 * (lane % 8))) as u8
    }

    /// Puts `bytes` in the lanes from `first` on, and strobes those alone. The other lanes get a
    /// pattern, which shows in the result if a design uses them.
    pub fn place(&mut self, first: usize, bytes: &[u8]) {
        let mut lanes = [0xa5; MOST_BYTES];
        lanes[first..][..bytes.len()].copy_from_slice(bytes);
        self.load(&lanes);
        let strobes = lane_mask(first..first + bytes.len());
        self.strb = [strobes as u64, (strobes >> 64) as u64];
    }

    /// Takes the data of a whole word.
    #[inline]
    pub fn load(&mut self, bytes: &[u8]) {
        let (limbs, rest) = bytes.as_chunks();
        for (limb, &chunk) in self.data.iter_mut().zip(limbs) {
            *limb = u64::from_le_bytes(chunk);
        }
        if !rest.is_empty() {
            self.data[limbs.len()] =
                rest.iter().rfold(0, |limb, &byte| limb << 8 | u64::from(byte));
        }
    }

    /// Copies the strobed lanes into a whole word.
    #[inline]
    pub fn store(&self, bytes: &mut [u8]) {
        let strobes = self.strobes();
        for (index, chunk) in bytes.chunks_mut(8).enumerate() {
            let (mask, limb) = ((strobes >> (8 * index)) as u8, self.data[index].to_le_bytes());
            match <&mut [u8; 8]>::try_from(&mut *chunk) {
                Ok(whole) if mask == 0xff => *whole = limb,
                _ => {
                    (0..chunk.len()).filter(|n| mask >> n & 1 == 1).for_each(|n| chunk[n] = limb[n])
                }
            }
        }
    }
}

impl Payload for Word {
    fn default_for(bytes: usize) -> Self {
        let mut word = Self { last: 1, ..Self::default() };
        word.place(0, &[0; MOST_BYTES][..bytes]);
        word
    }

    #[inline]
    fn limbs(&mut self, pin: Pin) -> &mut [u64] {
        match pin {
            Pin::Data => &mut self.data,
            Pin::Strb | Pin::Keep => &mut self.strb,
            Pin::Id => slice::from_mut(&mut self.id),
            Pin::Resp => slice::from_mut(&mut self.resp),
            _ => slice::from_mut(&mut self.last),
        }
    }
}

/// One bit for each of `lanes`.
#[inline]
pub(super) fn lane_mask(lanes: Range<usize>) -> u128 {
    if lanes.is_empty() { 0 } else { u128::MAX >> (128 - lanes.len()) << lanes.start }
}
