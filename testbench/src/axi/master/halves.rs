//! The half of a master that writes, and the half that reads.

use std::collections::VecDeque;

use cyclane_sim::Simulator;

use super::access::{BusLimits, Piece};
use super::{Access, Pending, Ticket};
use crate::Error;
use crate::axi::channel::{BusHalf, Receiver, Sender, for_channels};
use crate::axi::payload::{Request, Word};
use crate::axi::rules::{Breach, ReadRules, WriteRules};

/// AW or AR, with the bursts that have not been answered.
#[derive(Clone)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Requests {
    channel: Sender<Request>,
    reach: BusLimits,
    unsent: VecDeque<Request>,
    open: VecDeque<Piece>,
}

impl Requests {
    fn new(sim: &Simulator, half: BusHalf<'_>, name: &str) -> Result<Self, Error> {
        let channel = Sender::new(sim, half, name)?;
        let reach = BusLimits::of(sim, &channel, half.bytes);
        Ok(Self { channel, reach, unsent: VecDeque::new(), open: VecDeque::new() })
    }

    /// Queues an access, and returns its bursts.
    pub fn start(
        &mut self,
        access: Access,
        length: usize,
        ticket: Ticket,
    ) -> Result<Vec<Piece>, String> {
        let pieces = self.reach.cut(access, length, ticket)?;
        self.unsent.extend(pieces.iter().map(|piece| piece.request));
        self.open.extend(pieces.iter().cloned());
        Ok(pieces)
    }

    /// Notes a `word` of B or R that has passed the rules, and lets `take` have its burst and its bytes.
    fn answer(
        &mut self,
        word: &Word,
        jobs: &mut Pending,
        take: impl FnOnce(&mut Piece, &mut [u8]),
    ) {
        const KNOWN: &str = "the rules allow only answers to open bursts";
        let index = self.open.iter().position(|piece| piece.request.id == word.id).expect(KNOWN);
        let job = jobs.get_mut(&self.open[index].ticket).expect(KNOWN);
        take(&mut self.open[index], &mut job.bytes);
        job.worst = job.worst.max(word.resp());
        if word.last != 0 {
            job.open -= 1;
            self.open.remove(index);
        }
    }

    #[inline]
    fn drive(&mut self, sim: &mut Simulator) {
        let has_more = !self.unsent.is_empty();
        self.channel.drive(sim, has_more, |item| {
            self.unsent.pop_front().map(|next| *item = next).is_some()
        });
    }

    /// Keeps the accesses from the ticket `kept` on, of which nothing has been offered yet.
    fn drop_before(&mut self, kept: Ticket) {
        let dropped = self.open.partition_point(|piece| piece.ticket < kept);
        self.open.drain(..dropped);
        self.unsent.drain(..self.unsent.len() - self.open.len());
    }
}

#[derive(Clone)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct WriteMaster {
    pub aw: Requests,
    w: Sender<Word>,
    b: Receiver<Word>,
    rules: WriteRules,
    /// The bursts whose data has not all been offered.
    pub unsent: VecDeque<Piece>,
    #[cfg_attr(feature = "checkpoints", serde(skip))]
    is_asleep: bool,
}

impl WriteMaster {
    pub fn new(sim: &mut Simulator, half: BusHalf<'_>) -> Result<Self, Error> {
        Ok(Self {
            aw: Requests::new(sim, half, "aw")?,
            w: Sender::new(sim, half, "w")?,
            b: Receiver::new(sim, half, "b")?,
            rules: WriteRules::new(half.bytes),
            unsent: VecDeque::new(),
            is_asleep: false,
        })
    }

    for_channels!(aw.channel, w, b);

    #[inline(always)]
    pub fn sample(&mut self, sim: &mut Simulator, jobs: &mut Pending) -> Result<(), Breach> {
        self.is_asleep = self.is_asleep && !self.b.is_offered(sim);
        if self.is_asleep { Ok(()) } else { self.sample_awake(sim, jobs) }
    }

    fn sample_awake(&mut self, sim: &mut Simulator, jobs: &mut Pending) -> Result<(), Breach> {
        let response = self.b.sample(sim)?;
        if response.is_new {
            self.rules.response(&self.b.item)?;
        }
        if response.is_taken {
            self.aw.answer(&self.b.item, jobs, |_, _| {});
        }
        if self.aw.channel.sample(sim) {
            self.rules.address(&self.aw.channel.item)?;
        }
        if self.w.sample(sim) { self.rules.data(&self.w.item) } else { Ok(()) }
    }

    #[inline]
    pub fn drive(&mut self, sim: &mut Simulator, jobs: &Pending) {
        if self.is_asleep && self.aw.open.is_empty() {
            return;
        }
        self.aw.drive(sim);
        self.w.drive(sim, !self.unsent.is_empty(), |word| {
            let piece = &mut self.unsent[0];
            let (lane, bytes) = piece.next_beat(self.aw.reach.bytes);
            word.place(lane, &jobs[&piece.ticket].bytes[bytes]);
            word.last = piece.is_done().into();
            if piece.is_done() {
                self.unsent.pop_front();
            }
            true
        });
        self.b.drive(sim, true);
        self.sleep_if(self.aw.open.is_empty());
    }

    pub fn reset(&mut self, sim: &mut Simulator, kept: Ticket) {
        self.reset_channels(sim);
        self.aw.drop_before(kept);
        self.unsent.retain(|piece| piece.ticket >= kept);
    }
}

#[derive(Clone)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct ReadMaster {
    pub ar: Requests,
    r: Receiver<Word>,
    rules: ReadRules,
    #[cfg_attr(feature = "checkpoints", serde(skip))]
    is_asleep: bool,
}

impl ReadMaster {
    pub fn new(sim: &mut Simulator, half: BusHalf<'_>) -> Result<Self, Error> {
        Ok(Self {
            ar: Requests::new(sim, half, "ar")?,
            r: Receiver::new(sim, half, "r")?,
            rules: ReadRules::new(half.bytes),
            is_asleep: false,
        })
    }

    for_channels!(ar.channel, r);

    #[inline(always)]
    pub fn sample(&mut self, sim: &mut Simulator, jobs: &mut Pending) -> Result<(), Breach> {
        self.is_asleep = self.is_asleep && !self.r.is_offered(sim);
        if self.is_asleep { Ok(()) } else { self.sample_awake(sim, jobs) }
    }

    fn sample_awake(&mut self, sim: &mut Simulator, jobs: &mut Pending) -> Result<(), Breach> {
        let (beat, word) = (self.r.sample(sim)?, &self.r.item);
        if beat.is_new {
            self.rules.data(word)?;
        }
        if beat.is_taken {
            let bus_bytes = self.ar.reach.bytes;
            self.ar.answer(word, jobs, |piece, all| {
                let (first, bytes) = piece.next_beat(bus_bytes);
                (first..).zip(&mut all[bytes]).for_each(|(lane, byte)| *byte = word.byte(lane));
            });
        }
        if self.ar.channel.sample(sim) { self.rules.address(&self.ar.channel.item) } else { Ok(()) }
    }

    #[inline]
    pub fn drive(&mut self, sim: &mut Simulator) {
        if self.is_asleep && self.ar.open.is_empty() {
            return;
        }
        self.ar.drive(sim);
        self.r.drive(sim, true);
        self.sleep_if(self.ar.open.is_empty());
    }

    pub fn reset(&mut self, sim: &mut Simulator, kept: Ticket) {
        self.reset_channels(sim);
        self.ar.drop_before(kept);
    }
}
