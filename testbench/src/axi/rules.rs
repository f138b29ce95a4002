//! The rules of the protocol, on transfers as plain data.

use std::collections::VecDeque;

use cyclane_hdl::axi::{Burst, PAGE_BYTES, Resp};
use cyclane_sim::Simulator;

use super::payload::{Request, Word, lane_mask};
use crate::Error;

/// A rule of AXI4. An error names the one that was broken, with the bus and the cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    /// `valid` stays high until the transfer.
    ValidHolds,
    /// So do the other signals of the channel.
    PayloadHolds,
    /// The burst type is not the reserved one.
    BurstType,
    /// A beat is no wider than the bus.
    BeatSize,
    /// A FIXED burst has at most 16 beats, and a WRAP burst 2, 4, 8 or 16.
    BurstLength,
    /// A WRAP burst starts at a multiple of its beat's size.
    WrapAlignment,
    /// No burst crosses a multiple of 4 KiB.
    PageBoundary,
    /// `wlast` and `rlast` mark the last beat of a burst, and no other.
    LastBeat,
    /// Strobes lie within the lanes that the address and the size give a beat.
    Strobes,
    /// A response follows a request with its ID, and for a write the last beat too.
    ResponseOrder,
    /// Only an exclusive access is answered with EXOKAY.
    Exclusive,
    /// When a test ends, every request has had its data and its response.
    Completion,
    /// `valid` does not wait for `ready`.
    ValidLeads,
}

impl Rule {
    #[cold]
    pub(super) fn broken(self, detail: String) -> Breach {
        Breach(Box::new((self, detail)))
    }

    #[inline]
    fn require(self, holds: bool, detail: impl FnOnce() -> String) -> Result<(), Breach> {
        if holds { Ok(()) } else { Err(self.broken(detail())) }
    }
}

/// A broken rule, with the details. It is boxed, to keep the results of the cycle loop small.
pub(super) struct Breach(Box<(Rule, String)>);

impl Breach {
    #[cold]
    pub fn on(self, bus: &str, sim: &Simulator) -> Error {
        self.in_cycle(bus, sim.cycles())
    }

    #[cold]
    pub fn in_cycle(self, bus: &str, cycle: u64) -> Error {
        let (rule, detail) = *self.0;
        let message = format!("`{bus}` breaks the AXI rule {rule:?} in cycle {cycle}: {detail}");
        Error::check(bus, message)
    }
}

fn check_request(request: &Request, bytes: usize) -> Result<(), Breach> {
    let (address, beats, size) = (request.addr, request.beats(), 1u64 << request.size.min(63));
    Rule::BurstType
        .require(request.burst < 3, || format!("the burst at {address:#x} has type 3"))?;
    Rule::BeatSize.require(size <= bytes as u64, || {
        format!("the burst at {address:#x} has beats of {size} bytes, on a bus of {bytes}")
    })?;
    let (kind, is_legal) = match request.burst {
        0 => ("FIXED", beats <= 16),
        1 => ("INCR", beats <= 256),
        _ => ("WRAP", matches!(beats, 2 | 4 | 8 | 16)),
    };
    Rule::BurstLength
        .require(is_legal, || format!("the {kind} burst at {address:#x} has {beats} beats"))?;
    Rule::WrapAlignment.require(!request.is(Burst::Wrap) || address % size == 0, || {
        format!("a WRAP burst with beats of {size} bytes starts at {address:#x}")
    })?;
    let (first, last) = request.span();
    Rule::PageBoundary.require(first ^ last < PAGE_BYTES as u64, || {
        format!("a burst runs from {first:#x} to {last:#x}")
    })
}

fn check_last(request: &Request, beat: usize, last: u64, name: &str) -> Result<(), Breach> {
    let (beats, address) = (request.beats(), request.addr);
    Rule::LastBeat.require((last != 0) == (beat + 1 == beats), || {
        format!("`{name}` is {last} on beat {} of the {beats} at {address:#x}", beat + 1)
    })
}

fn check_exclusive(request: &Request, answer: &Word) -> Result<(), Breach> {
    Rule::Exclusive.require(answer.resp() != Resp::ExOkay || request.lock != 0, || {
        format!("the normal access at {:#x} is answered with EXOKAY", request.addr)
    })
}

/// Follows the writes of one bus. Within a cycle, responses come first.
#[derive(Clone, Default)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct WriteRules {
    bytes: usize,
    /// The bursts that lack data, and the beats that the first has.
    open: VecDeque<Request>,
    beat: usize,
    /// The strobes and `wlast` of beats that came before their address.
    early: VecDeque<(u128, u64)>,
    unanswered: VecDeque<Request>,
}

impl WriteRules {
    pub fn new(bytes: usize) -> Self {
        Self { bytes, ..Self::default() }
    }

    pub fn address(&mut self, request: &Request) -> Result<(), Breach> {
        check_request(request, self.bytes)?;
        self.open.push_back(*request);
        self.pair()
    }

    pub fn data(&mut self, word: &Word) -> Result<(), Breach> {
        self.early.push_back((word.strobes(), word.last));
        self.pair()
    }

    fn pair(&mut self) -> Result<(), Breach> {
        while let Some(request) = self.open.front()
            && let Some((strobes, last)) = self.early.pop_front()
        {
            check_last(request, self.beat, last, "wlast")?;
            let allowed = lane_mask(request.lanes(self.beat, self.bytes));
            Rule::Strobes.require(strobes & !allowed == 0, || {
                let address = request.address_of(self.beat);
                format!(
                    "`wstrb` is {strobes:#x} for the beat at {address:#x}, outside {allowed:#x}"
                )
            })?;
            self.beat += 1;
            if last != 0 {
                self.beat = 0;
                self.unanswered.extend(self.open.pop_front());
            }
        }
        Ok(())
    }

    pub fn response(&mut self, answer: &Word) -> Result<(), Breach> {
        let index = self.unanswered.iter().position(|request| request.id == answer.id);
        match index.and_then(|index| self.unanswered.remove(index)) {
            Some(request) => check_exclusive(&request, answer),
            None => Err(Rule::ResponseOrder.broken(format!(
                "`bvalid` is high with ID {}, and no such burst has sent its address and its last beat",
                answer.id
            ))),
        }
    }

    pub fn finish(&self) -> Result<(), Breach> {
        let fault = match (self.unanswered.front(), self.open.front()) {
            (Some(request), _) => format!("the write at {:#x} has no response", request.addr),
            (_, Some(request)) => format!("the write at {:#x} lacks data", request.addr),
            _ if self.early.is_empty() => return Ok(()),
            _ => format!("{} beats of data have no address", self.early.len()),
        };
        Err(Rule::Completion.broken(fault))
    }

    pub fn reset(&mut self) {
        *self = Self::new(self.bytes);
    }
}

/// Follows the reads of one bus. Within a cycle, data comes first.
#[derive(Clone, Default)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct ReadRules {
    bytes: usize,
    /// Each burst, with the beats that it has had.
    open: VecDeque<(Request, usize)>,
}

impl ReadRules {
    pub fn new(bytes: usize) -> Self {
        Self { bytes, ..Self::default() }
    }

    pub fn address(&mut self, request: &Request) -> Result<(), Breach> {
        self.open.push_back((*request, 0));
        check_request(request, self.bytes)
    }

    pub fn data(&mut self, word: &Word) -> Result<(), Breach> {
        let Some(index) = self.open.iter().position(|(request, _)| request.id == word.id) else {
            let fault = format!("`rvalid` is high with ID {}, and no such read is open", word.id);
            return Err(Rule::ResponseOrder.broken(fault));
        };
        let (request, beat) = &mut self.open[index];
        check_last(request, *beat, word.last, "rlast")?;
        check_exclusive(request, word)?;
        *beat += 1;
        if word.last != 0 {
            self.open.remove(index);
        }
        Ok(())
    }

    pub fn finish(&self) -> Result<(), Breach> {
        Rule::Completion.require(self.open.is_empty(), || {
            let (request, beat) = self.open[0];
            format!("the read at {:#x} has {beat} of its {} beats", request.addr, request.beats())
        })
    }

    pub fn reset(&mut self) {
        self.open.clear();
    }
}
