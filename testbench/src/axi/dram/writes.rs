//! The half of a DRAM's port that writes.

use std::collections::VecDeque;

use cyclane_hdl::axi::Resp;
use cyclane_sim::Simulator;

use super::{Backing, Direction};
use crate::Error;
use crate::axi::channel::{BusHalf, Receiver, Sender, for_channels};
use crate::axi::memory::offset;
use crate::axi::payload::{Request, Word};
use crate::axi::rules::{Breach, WriteRules};

/// The beats that are taken before their address.
const MOST_EARLY: usize = 16;

#[derive(Clone)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct WriteSlave {
    aw: Receiver<Request>,
    w: Receiver<Word>,
    b: Sender<Word>,
    rules: WriteRules,
    bytes: usize,
    /// The addresses and the beats that do not yet make a whole burst.
    open: VecDeque<Request>,
    beats: VecDeque<Word>,
    bursts: VecDeque<Write>,
    /// The buffers of past bursts, so that a cycle allocates nothing.
    #[cfg_attr(feature = "checkpoints", serde(skip))]
    spare: Vec<Vec<Word>>,
    #[cfg_attr(feature = "checkpoints", serde(skip))]
    is_asleep: bool,
}

#[derive(Clone)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
struct Write {
    request: Request,
    due: u64,
    beats: Vec<Word>,
}

impl WriteSlave {
    pub fn new(sim: &mut Simulator, half: BusHalf<'_>) -> Result<Self, Error> {
        Ok(Self {
            aw: Receiver::new(sim, half, "aw")?,
            w: Receiver::new(sim, half, "w")?,
            b: Sender::new(sim, half, "b")?,
            rules: WriteRules::new(half.bytes),
            bytes: half.bytes,
            open: VecDeque::new(),
            beats: VecDeque::new(),
            bursts: VecDeque::new(),
            spare: Vec::new(),
            is_asleep: false,
        })
    }

    for_channels!(aw, w, b);

    #[inline(always)]
    pub fn sample(&mut self, sim: &mut Simulator, core: &mut Backing) -> Result<(), Breach> {
        self.is_asleep = self.is_asleep && !self.aw.is_offered(sim) && !self.w.is_offered(sim);
        if self.is_asleep { Ok(()) } else { self.sample_awake(sim, core) }
    }

    fn sample_awake(&mut self, sim: &mut Simulator, core: &mut Backing) -> Result<(), Breach> {
        if self.b.sample(sim) {
            self.rules.response(&self.b.item)?;
        }
        if self.aw.sample(sim)?.is_taken {
            self.rules.address(&self.aw.item)?;
            self.open.push_back(self.aw.item);
            core.traffic.write_bursts += 1;
        }
        if self.w.sample(sim)?.is_taken {
            self.rules.data(&self.w.item)?;
            self.beats.push_back(self.w.item);
            core.spend(Direction::Write, self.bytes);
            core.traffic.write_beats += 1;
            core.traffic.write_bytes += self.bytes as u64;
        }
        if let Some(&request) = self.open.front()
            && request.beats() <= self.beats.len()
        {
            let mut beats = self.spare.pop().unwrap_or_default();
            beats.extend(self.beats.drain(..request.beats()));
            self.open.pop_front();
            self.bursts.push_back(Write { request, due: core.due(), beats });
        }
        Ok(())
    }

    #[inline]
    pub fn drive(&mut self, sim: &mut Simulator, core: &mut Backing, has_bandwidth: bool) {
        if self.is_asleep && has_bandwidth {
            return;
        }
        let Self { b, bursts, spare, bytes, .. } = self;
        b.drive(sim, !bursts.is_empty(), |response| {
            let key = |index: usize| (bursts[index].request.id, bursts[index].due);
            let chosen = core.choose(bursts.len(), key).and_then(|index| bursts.remove(index));
            let Some(mut write) = chosen else { return false };
            (response.id, response.resp) = (write.request.id, write.commit(core, *bytes) as u64);
            write.beats.clear();
            spare.push(write.beats);
            true
        });
        let has_data = self.open.is_empty() && (self.w.is_waiting || !self.beats.is_empty());
        let is_room = self.open.len() + self.bursts.len() < core.settings.outstanding;
        self.aw.drive(sim, is_room && (has_data || !core.settings.address_waits_for_data));
        let takes_data = !self.open.is_empty() || self.beats.len() < MOST_EARLY;
        self.w.drive(sim, has_bandwidth && takes_data);
        self.sleep_if(self.open.is_empty() && self.beats.is_empty() && self.bursts.is_empty());
    }

    pub fn reset(&mut self, sim: &mut Simulator) {
        self.reset_channels(sim);
        self.open.clear();
        self.beats.clear();
        self.bursts.clear();
    }
}

impl Write {
    /// Stores the beats that do not fail, and returns the worst answer.
    fn commit(&self, core: &mut Backing, bytes: usize) -> Resp {
        let mut worst = Resp::Okay;
        for (index, beat) in self.beats.iter().enumerate() {
            let resp = core.resp(Direction::Write, &self.request, index);
            if !resp.is_error() {
                let address = self.request.address_of(index);
                let word = offset(address) & !(bytes - 1);
                beat.store(&mut core.memory.page(address)[word..][..bytes]);
            }
            worst = worst.max(resp);
        }
        worst
    }
}
