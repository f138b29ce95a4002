//! An access, and the bursts that it takes.

use std::ops::Range;

use cyclane_hdl::axi::{Burst, PAGE_BYTES};
use cyclane_sim::Simulator;

use super::Ticket;
use crate::axi::channel::Sender;
use crate::axi::memory::offset;
use crate::axi::payload::{Payload, Pin, Request};

/// Where and how a [`Master`](super::Master) moves its bytes. An address converts to full-width INCR
/// bursts with ID 0.
///
/// The bytes fill each beat's lanes in turn, and the last beat may be left partly empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// The address of the first byte.
    pub address: u64,
    /// The ID of its bursts.
    pub id: u32,
    /// Their type. A WRAP access is one burst, so its bytes must make 2, 4, 8 or 16 beats.
    pub burst: Burst,
    /// The bytes in a beat, if fewer than the bus has.
    pub beat_bytes: Option<usize>,
    /// The most beats in a burst.
    pub longest: usize,
}

impl From<u64> for Access {
    fn from(address: u64) -> Self {
        Self { address, id: 0, burst: Burst::Incr, beat_bytes: None, longest: 256 }
    }
}

/// One burst of an access.
#[derive(Clone)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Piece {
    pub request: Request,
    pub ticket: Ticket,
    beat: usize,
    /// The bytes of the access that it has yet to move.
    left: Range<usize>,
}

impl Piece {
    /// Moves on by a beat, and returns its first lane and its bytes of the access.
    pub fn next_beat(&mut self, bus_bytes: usize) -> (usize, Range<usize>) {
        let (lanes, start) = (self.request.lanes(self.beat, bus_bytes), self.left.start);
        self.beat += 1;
        self.left.start = self.left.end.min(start + lanes.len());
        (lanes.start, start..self.left.start)
    }

    pub fn is_done(&self) -> bool {
        self.beat == self.request.beats()
    }
}

/// What a bus can carry.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct BusLimits {
    pub bytes: usize,
    address_bits: usize,
    id_bits: usize,
    has_bursts: bool,
}

impl BusLimits {
    pub fn of(sim: &Simulator, channel: &Sender<Request>, bytes: usize) -> Self {
        let [address_bits, id_bits, len_bits] =
            [Pin::Addr, Pin::Id, Pin::Len].map(|pin| channel.width(sim, pin));
        Self { bytes, address_bits, id_bits, has_bursts: len_bits > 0 }
    }

    /// The bursts of an access of `length` bytes.
    pub fn cut(self, access: Access, length: usize, ticket: Ticket) -> Result<Vec<Piece>, String> {
        let beat_bytes = self.check(access, length)?;
        let template = Request::default_for(beat_bytes);
        let (mut pieces, mut done) = (Vec::new(), 0);
        while done < length {
            let mut request = template;
            (request.id, request.burst) = (access.id.into(), access.burst as u64);
            request.addr =
                access.address + if access.burst == Burst::Fixed { 0 } else { done as u64 };
            let (skipped, left) = (offset(request.addr) % beat_bytes, length - done);
            let longest = if self.has_bursts { access.longest.min(256) } else { 1 };
            let (beats, bytes) = match access.burst {
                Burst::Incr => {
                    let in_page = (PAGE_BYTES - offset(request.addr)).min(left);
                    let bytes = in_page.min(longest * beat_bytes - skipped);
                    ((skipped + bytes).div_ceil(beat_bytes), bytes)
                }
                Burst::Fixed => {
                    let bytes = left.min(longest.min(16) * (beat_bytes - skipped));
                    (bytes.div_ceil(beat_bytes - skipped), bytes)
                }
                Burst::Wrap => (left.div_ceil(beat_bytes), left),
            };
            request.len = beats as u64 - 1;
            pieces.push(Piece { request, ticket, beat: 0, left: done..done + bytes });
            done += bytes;
        }
        Ok(pieces)
    }

    /// The bytes in a beat of `access`, if the bus can make it.
    fn check(self, access: Access, length: usize) -> Result<usize, String> {
        let Access { address, id, burst, longest, .. } = access;
        let beat_bytes = access.beat_bytes.unwrap_or(self.bytes);
        let end = u128::from(address) + if burst == Burst::Incr { length as u128 } else { 1 };
        if end > 1 << self.address_bits.min(64) {
            Err(format!(
                "{length} bytes at {address:#x} lie past its {} address bits",
                self.address_bits
            ))
        } else if u64::from(id) >> self.id_bits.min(32) != 0 {
            Err(format!("ID {id} does not fit in its {} bits", self.id_bits))
        } else if !beat_bytes.is_power_of_two() || beat_bytes > self.bytes || longest == 0 {
            Err(format!("it has no bursts of {longest} beats of {beat_bytes} bytes"))
        } else if !self.has_bursts && (burst == Burst::Wrap || beat_bytes != self.bytes) {
            Err("AXI4-Lite has neither WRAP bursts nor narrow beats".to_owned())
        } else if burst == Burst::Wrap
            && (!offset(address).is_multiple_of(beat_bytes)
                || !matches!(length.div_ceil(beat_bytes), 2 | 4 | 8 | 16))
        {
            Err(format!(
                "{length} bytes at {address:#x} are not 2, 4, 8 or 16 aligned beats to WRAP"
            ))
        } else {
            Ok(beat_bytes)
        }
    }
}
