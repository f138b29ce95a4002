//! The half of a DRAM's port that reads.

use std::collections::VecDeque;

use cyclane_sim::Simulator;

use super::{Backing, Direction};
use crate::Error;
use crate::axi::channel::{BusHalf, Receiver, Sender, for_channels};
use crate::axi::payload::{Request, Word};
use crate::axi::rules::{Breach, ReadRules};

/// What a beat holds when it fails.
const POISON: u64 = 0xdead_beef_dead_beef;

#[derive(Clone)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct ReadSlave {
    ar: Receiver<Request>,
    r: Sender<Word>,
    rules: ReadRules,
    bytes: usize,
    bursts: VecDeque<Read>,
    /// The buffers of past bursts, so that a cycle allocates nothing.
    #[cfg_attr(feature = "checkpoints", serde(skip))]
    spare: Vec<Vec<u8>>,
    #[cfg_attr(feature = "checkpoints", serde(skip))]
    is_asleep: bool,
}

#[derive(Clone)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
struct Read {
    request: Request,
    due: u64,
    beat: usize,
    /// The whole words that the burst touches, and the address of the first.
    words: Vec<u8>,
    start: u64,
}

impl ReadSlave {
    pub fn new(sim: &mut Simulator, half: BusHalf<'_>) -> Result<Self, Error> {
        Ok(Self {
            ar: Receiver::new(sim, half, "ar")?,
            r: Sender::new(sim, half, "r")?,
            rules: ReadRules::new(half.bytes),
            bytes: half.bytes,
            bursts: VecDeque::new(),
            spare: Vec::new(),
            is_asleep: false,
        })
    }

    for_channels!(ar, r);

    #[inline(always)]
    pub fn sample(&mut self, sim: &mut Simulator, core: &mut Backing) -> Result<(), Breach> {
        self.is_asleep = self.is_asleep && !self.ar.is_offered(sim);
        if self.is_asleep { Ok(()) } else { self.sample_awake(sim, core) }
    }

    fn sample_awake(&mut self, sim: &mut Simulator, core: &mut Backing) -> Result<(), Breach> {
        if self.r.sample(sim) {
            self.rules.data(&self.r.item)?;
            core.traffic.read_beats += 1;
            core.traffic.read_bytes += self.bytes as u64;
        }
        if self.ar.sample(sim)?.is_taken { self.begin(self.ar.item, core) } else { Ok(()) }
    }

    fn begin(&mut self, request: Request, core: &mut Backing) -> Result<(), Breach> {
        self.rules.address(&request)?;
        let ((first, last), within) = (request.span(), self.bytes as u64 - 1);
        let (start, mut words) = (first & !within, self.spare.pop().unwrap_or_default());
        words.resize(((last | within) - start) as usize + 1, 0);
        core.memory.read_into(start, &mut words);
        core.traffic.read_bursts += 1;
        self.bursts.push_back(Read { request, due: core.due(), beat: 0, words, start });
        Ok(())
    }

    #[inline]
    pub fn drive(&mut self, sim: &mut Simulator, core: &mut Backing, has_bandwidth: bool) {
        if self.is_asleep {
            return;
        }
        let Self { r, bursts, spare, bytes, .. } = self;
        r.drive(sim, has_bandwidth && !bursts.is_empty(), |word| {
            let key = |index: usize| (bursts[index].request.id, bursts[index].due);
            let Some(index) = core.choose(bursts.len(), key) else { return false };
            let Read { request, beat, words, start, .. } = &mut bursts[index];
            let place = (request.address_of(*beat) - *start) as usize & !(*bytes - 1);
            let resp = core.resp(Direction::Read, request, *beat);
            if resp.is_error() {
                word.data.fill(POISON);
            } else {
                word.load(&words[place..][..*bytes]);
            }
            *beat += 1;
            (word.id, word.resp) = (request.id, resp as u64);
            word.last = (*beat == request.beats()).into();
            if word.last != 0 {
                spare.extend(bursts.remove(index).map(|read| read.words));
            }
            core.spend(Direction::Read, *bytes);
            true
        });
        self.ar.drive(sim, self.bursts.len() < core.settings.outstanding);
        self.sleep_if(self.bursts.is_empty());
    }

    pub fn reset(&mut self, sim: &mut Simulator) {
        self.reset_channels(sim);
        self.bursts.clear();
    }
}
