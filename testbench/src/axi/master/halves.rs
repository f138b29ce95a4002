//! A master's channels.

use std::collections::VecDeque;

use cyclane_sim::Simulator;

use super::access::{Piece, Reach};
use super::{Access, Job, Jobs, Ticket};
use crate::axi::ChannelStalls;
use crate::axi::channel::{Place, Receiver, Sender};
use crate::axi::payload::{Request, Word};
use crate::axi::rules::{Broken, ReadRules, WriteRules};
use crate::{Error, Interface};

/// AW or AR, with the bursts that have not been answered.
#[derive(Clone)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
struct Requests {
    channel: Sender<Request>,
    reach: Reach,
    unsent: VecDeque<Request>,
    open: VecDeque<Piece>,
}

impl Requests {
    fn new(sim: &Simulator, place: Place<'_>, name: &str) -> Result<Self, Error> {
        let channel = Sender::new(sim, place, name)?;
        let reach = Reach::of(sim, &channel, place.bytes);
        Ok(Self { channel, reach, unsent: VecDeque::new(), open: VecDeque::new() })
    }

    fn start(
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

    /// Notes an `answer` that has passed the rules, and lets `take` have its burst and its access.
    fn answer(&mut self, answer: &Word, jobs: &mut Jobs, take: impl FnOnce(&mut Piece, &mut Job)) {
        const KNOWN: &str = "the rules allow only answers to open bursts";
        let index = self.open.iter().position(|piece| piece.request.id == answer.id).expect(KNOWN);
        let job = jobs.get_mut(&self.open[index].ticket).expect(KNOWN);
        take(&mut self.open[index], job);
        job.worst = job.worst.max(answer.resp());
        if answer.last != 0 {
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
    fn reset(&mut self, sim: &mut Simulator, kept: Ticket) {
        self.channel.reset(sim);
        let dropped = self.open.partition_point(|piece| piece.ticket < kept);
        self.open.drain(..dropped);
        self.unsent.drain(..self.unsent.len() - self.open.len());
    }
}

#[derive(Clone)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Writes {
    aw: Requests,
    w: Sender<Word>,
    b: Receiver<Word>,
    rules: WriteRules,
    /// The bursts whose data has not all been offered.
    unsent: VecDeque<Piece>,
}

impl Writes {
    pub fn new(sim: &Simulator, place: Place<'_>) -> Result<Self, Error> {
        Ok(Self {
            aw: Requests::new(sim, place, "aw")?,
            w: Sender::new(sim, place, "w")?,
            b: Receiver::new(sim, place, "b")?,
            rules: WriteRules::new(place.bytes),
            unsent: VecDeque::new(),
        })
    }

    pub fn set_stalls(&mut self, stalls: ChannelStalls) {
        self.aw.channel.pattern.set(stalls.aw);
        self.w.pattern.set(stalls.w);
        self.b.pattern.set(stalls.b);
    }

    /// Queues an access, and returns the number of its bursts.
    pub fn start(
        &mut self,
        access: Access,
        length: usize,
        ticket: Ticket,
    ) -> Result<usize, String> {
        let pieces = self.aw.start(access, length, ticket)?;
        self.unsent.extend(pieces.iter().cloned());
        Ok(pieces.len())
    }

    #[inline]
    pub fn sample(&mut self, sim: &mut Simulator, jobs: &mut Jobs) -> Result<(), Broken> {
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
    pub fn drive(&mut self, sim: &mut Simulator, jobs: &Jobs) {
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
    }

    pub fn interfaces(&self, sim: &Simulator, bus: &str) -> [Interface; 3] {
        [
            self.aw.channel.interface(sim, bus),
            self.w.interface(sim, bus),
            self.b.interface(sim, bus),
        ]
    }

    pub fn reset(&mut self, sim: &mut Simulator, kept: Ticket) {
        self.aw.reset(sim, kept);
        self.w.reset(sim);
        self.b.reset(sim);
        self.rules.reset();
        self.unsent.retain(|piece| piece.ticket >= kept);
    }
}

#[derive(Clone)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Reads {
    ar: Requests,
    r: Receiver<Word>,
    rules: ReadRules,
}

impl Reads {
    pub fn new(sim: &Simulator, place: Place<'_>) -> Result<Self, Error> {
        Ok(Self {
            ar: Requests::new(sim, place, "ar")?,
            r: Receiver::new(sim, place, "r")?,
            rules: ReadRules::new(place.bytes),
        })
    }

    pub fn set_stalls(&mut self, stalls: ChannelStalls) {
        self.ar.channel.pattern.set(stalls.ar);
        self.r.pattern.set(stalls.r);
    }

    /// Queues an access, and returns the number of its bursts.
    pub fn start(
        &mut self,
        access: Access,
        length: usize,
        ticket: Ticket,
    ) -> Result<usize, String> {
        Ok(self.ar.start(access, length, ticket)?.len())
    }

    #[inline]
    pub fn sample(&mut self, sim: &mut Simulator, jobs: &mut Jobs) -> Result<(), Broken> {
        let (beat, word) = (self.r.sample(sim)?, &self.r.item);
        if beat.is_new {
            self.rules.data(word)?;
        }
        if beat.is_taken {
            let bus_bytes = self.ar.reach.bytes;
            self.ar.answer(word, jobs, |piece, job| {
                let (first, bytes) = piece.next_beat(bus_bytes);
                (first..)
                    .zip(&mut job.bytes[bytes])
                    .for_each(|(lane, byte)| *byte = word.byte(lane));
            });
        }
        if self.ar.channel.sample(sim) { self.rules.address(&self.ar.channel.item) } else { Ok(()) }
    }

    #[inline]
    pub fn drive(&mut self, sim: &mut Simulator) {
        self.ar.drive(sim);
        self.r.drive(sim, true);
    }

    pub fn interfaces(&self, sim: &Simulator, bus: &str) -> [Interface; 2] {
        [self.ar.channel.interface(sim, bus), self.r.interface(sim, bus)]
    }

    pub fn reset(&mut self, sim: &mut Simulator, kept: Ticket) {
        self.ar.reset(sim, kept);
        self.r.reset(sim);
        self.rules.reset();
    }
}
