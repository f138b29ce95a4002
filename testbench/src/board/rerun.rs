//! Resuming a design that has changed, by simulating it again up to the saved cycle.
//!
//! The result owes nothing to the checkpoint, so it is right in any case. What is left to decide is
//! whether the checkpoint is of this run at all. Its origin says so. One that has none is held against
//! the run: its parts, and its host's set-up or else the state that it has reached.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use cyclane_sim::Simulator;
use serde_bytes::ByteBuf;

use super::request::Request;
use crate::axi::Traffic;
use crate::checkpoint::require;
use crate::{Checkpoint, CheckpointError};

/// An entry of a journal: the hash of a request, its answer, and the counts of each FPGA after it.
pub(super) type Entry = (u64, ByteBuf, Vec<Counts>);
/// An FPGA's cycles, and the traffic of its DRAM.
pub(super) type Counts = (u64, Traffic);

const OTHER_HARDWARE: &str = "its design differs, or had other settings";
pub(super) const OTHER_HOST: &str = "its host did something else";

pub(super) struct Rerun {
    pub checkpoint: Checkpoint,
    has_origin: bool,
    /// The addresses of the registers that the saved run has set as this one does.
    settings: Range<u64>,
    /// Until this run's host has set its first job up.
    set_up: Option<SetUp>,
    /// Whether the run may end before the saved cycle, as hardware that has become faster does.
    pub may_end: bool,
}

/// What a saved journal tells of its host's set-up: the reading of the hardware's shape, the copying of
/// data, and the writing of settings. It ends with the first wait after data was copied.
///
/// A newer driver may access the registers in another order, so only the copies are held in theirs.
struct SetUp {
    /// The first answer to each request, by its hash.
    answers: HashMap<u64, Vec<u8>>,
    /// The hashes of the writes to memory that are still to come.
    copies: VecDeque<u64>,
    /// Whether the saved run has got past its set-up.
    is_whole: bool,
    /// Whether this run has written to no register, and whether it has copied nothing.
    is_identifying: bool,
    is_before_data: bool,
}

impl Rerun {
    pub fn new(
        checkpoint: Checkpoint,
        origin: Option<&str>,
        settings: Range<u64>,
    ) -> Result<Self, CheckpointError> {
        let saved = checkpoint.origin();
        require(saved.is_none() || saved.as_deref() == origin, OTHER_HARDWARE)?;
        let set_up = if saved.is_none() { Some(SetUp::of(checkpoint.get("host")?)) } else { None };
        Ok(Self { checkpoint, has_origin: saved.is_some(), settings, set_up, may_end: false })
    }

    /// For a board, whose registers do not tell its host of every setting.
    pub fn check_parts(&self, sim: &mut Simulator) -> Result<(), CheckpointError> {
        let saved = self.checkpoint.snapshot();
        require(self.has_origin || saved.has_parts_of(&sim.snapshot()), OTHER_HARDWARE)
    }

    pub fn has_arrived(&self, sim: &Simulator) -> bool {
        let is_checked = |set_up: &SetUp| !set_up.is_whole && set_up.copies.is_empty();
        self.set_up.as_ref().is_none_or(is_checked)
            && sim.cycles() >= self.checkpoint.snapshot().cycles()
    }

    /// Holds a request of the host, which has this `hash` and this `answer`, against the saved journal.
    pub fn follow(
        &mut self,
        request: [u64; 4],
        hash: u64,
        answer: &[u8],
    ) -> Result<(), CheckpointError> {
        self.may_end = true;
        let (Some(set_up), [kind, _, address, _]) = (&mut self.set_up, request) else {
            return Ok(());
        };
        let (is, saved) = (|request: Request| kind == request as u64, set_up.answers.get(&hash));
        if is(Request::ReadRegister) && set_up.is_identifying && address >= self.settings.start {
            require(saved.is_none_or(|saved| saved == answer), OTHER_HARDWARE)?;
        } else if is(Request::WriteRegister) {
            set_up.is_identifying = false;
            let is_old_setting = self.settings.contains(&address);
            require(!is_old_setting || saved.is_some() || !set_up.is_whole, OTHER_HOST)?;
        } else if is(Request::WriteMemory) {
            set_up.is_before_data = false;
            require(set_up.copies.pop_front().is_none_or(|saved| saved == hash), OTHER_HOST)?;
        } else if is(Request::Interrupt) || is(Request::Run) {
            set_up.is_identifying = false;
            self.set_up.take_if(|set_up| !set_up.is_before_data);
        }
        Ok(())
    }

    /// For a run without a host, whose state is all that tells of its design and its data.
    pub fn check_state(&self, sim: &mut Simulator) -> Result<(), CheckpointError> {
        let agrees = self.has_origin || sim.is_in_state_of(self.checkpoint.snapshot());
        require(agrees, "the design is in another state in the saved cycle")
    }
}

impl SetUp {
    fn of(journal: Vec<Entry>) -> Self {
        let (mut answers, mut copies, mut is_whole) = (HashMap::new(), VecDeque::new(), false);
        let mut before = 0;
        // A journal has only the hashes of the requests. But a copy to memory is the one that takes no
        // cycle and has no answer, and a wait is the one that takes cycles and has no word for an answer.
        for (hash, answer, counts) in journal {
            let cycles = counts.iter().map(|&(cycles, _)| cycles).sum();
            if std::mem::replace(&mut before, cycles) != cycles {
                is_whole |= answer.len() < 2 && !copies.is_empty();
            } else if answer.is_empty() {
                copies.push_back(hash);
            }
            answers.entry(hash).or_insert(answer.into_vec());
        }
        Self { answers, copies, is_whole, is_identifying: true, is_before_data: true }
    }
}
