//! Native code that is ready to run, with its scratch and its threads.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use super::rust::Loops;
use super::trials::Trials;
use super::worker::Worker;
use super::{Code, LoopSlots};
use crate::backend::Backend;
use crate::backend::state::State;
use crate::schedule::graph::{Graph, Phase};
use crate::schedule::kernel::Flags;
use crate::schedule::layout::{Layout, SCRATCH, Slot};
use crate::schedule::sleep::{AUDIT_PERIOD, Wakes};

/// What a build makes.
pub(super) struct Parts {
    pub code: Code,
    pub state_size: usize,
    pub scratch: Layout,
    pub flags: Range<usize>,
    pub wakes: Wakes,
    /// For each phase.
    pub calls: Vec<LoopSlots>,
    pub loops: Arc<Loops>,
}

#[inline(always)]
fn in_scratch(slot: Slot) -> Slot {
    Slot { offset: slot.offset - SCRATCH, ..slot }
}

/// The word of some flags.
#[inline(always)]
fn flag_word(scratch: &mut State, word: Slot) -> &mut u32 {
    &mut bytemuck::cast_slice_mut(scratch.bytes_mut())[in_scratch(word).offset / 4]
}

/// The [audits](crate::schedule::sleep) of one phase.
struct Audit {
    /// Holds the address of the `room` in a run that is audited, and else zero.
    slot: Slot,
    /// The runs since the last.
    runs: u32,
    /// For the copy that a loop compares its results with. Empty if no loop has any.
    room: Vec<u8>,
}

impl Audit {
    #[inline]
    fn count_run(&mut self, scratch: &mut State) {
        if self.room.is_empty() {
            return;
        }
        self.runs = if self.runs + 1 == AUDIT_PERIOD { 0 } else { self.runs + 1 };
        if self.runs <= 1 {
            let room = if self.runs == 0 { self.room.as_mut_ptr().expose_provenance() } else { 0 };
            scratch.set(in_scratch(self.slot), room as u64);
        }
    }
}

pub(crate) struct Native {
    /// They end before their code does.
    workers: Vec<Worker>,
    trials: Trials,
    code: Code,
    /// The bytes of state that the code touches.
    state_size: usize,
    scratch: State,
    /// The bytes there that are flags.
    flags: Range<usize>,
    wakes: Wakes,
    /// For each phase.
    audits: Vec<Audit>,
    _loops: Arc<Loops>,
    #[cfg(test)]
    pub graph: Graph,
}

#[cfg(test)]
impl Native {
    pub(super) fn with_graph(self, graph: Graph) -> Self {
        Self { graph, ..self }
    }

    pub fn is_set(&self, Flags { word, bits }: Flags) -> bool {
        self.scratch.get(in_scratch(word)) as u32 & bits != 0
    }

    /// The runs of `phase` since its last audit.
    pub fn since_audit(&self, phase: Phase) -> u32 {
        self.audits[phase.indices(self.audits.len()).start].runs
    }
}

impl Native {
    /// Starts the workers, with all kernels awake.
    pub(super) fn new(parts: Parts) -> io::Result<Self> {
        let Parts { code, state_size, flags, wakes, calls, loops, .. } = parts;
        let mut scratch = State::zeroed(parts.scratch.size - SCRATCH);
        let slots = calls.iter().flat_map(|own| (0..2 * own.called).map(|i| own.addresses.lane(i)));
        slots
            .zip(loops.addresses())
            .for_each(|(slot, own)| scratch.set(in_scratch(slot), own as u64));
        let workers =
            Phase::of_workers(calls.len()).map(|phase| Worker::start(code.entries[phase]));
        let audit = |slots: &LoopSlots| {
            let room = vec![0; if slots.called > 0 { loops.audited_bytes } else { 0 }];
            Audit { slot: slots.audit, runs: 0, room }
        };
        let mut native = Self {
            workers: workers.collect::<Result<_, _>>()?,
            trials: Trials::new(),
            audits: calls.iter().map(audit).collect(),
            code,
            state_size,
            scratch,
            flags,
            wakes,
            _loops: loops,
            #[cfg(test)]
            graph: Graph::default(),
        };
        native.wake_all();
        Ok(native)
    }

    /// Runs the phase `index`, and those of all workers too if it `is_shared`.
    #[inline(always)]
    fn call(&mut self, index: usize, is_shared: bool, state: &mut State) {
        self.audits[index].count_run(&mut self.scratch);
        let state = state.bytes_mut()[..self.state_size].as_mut_ptr();
        let (scratch, entry) = (self.scratch.bytes_mut().as_mut_ptr(), self.code.entries[index]);
        let workers = if is_shared { &self.workers[..] } else { &[] };
        // SAFETY: the code has no globals. It touches only the slots of the two layouts, which lie within
        // `state` and `scratch`, and the `room` that was sized for its loops. All are exclusive and
        // aligned. It clamps every address that it computes, so no contents of the state lead outside.
        // A slot only ever holds a value of its width, as a plan for this back end reuses none. The
        // references of one loop are distinct slots, or rows of a memory that it only reads or touches
        // once (`Mode::Vector`), or memories that it only reads (`Mode::Gather`). No thread touches a slot that another writes, and all are done before this returns.
        unsafe {
            workers.iter().for_each(|worker| worker.offer([state, scratch]));
            entry(state, scratch);
        }
        workers.iter().for_each(Worker::finish);
    }

    #[inline(never)]
    fn share_tick(&mut self, index: usize, state: &mut State) {
        let of_workers = Phase::of_workers(self.audits.len());
        if self.trials.count_tick(Instant::now) {
            self.audits[of_workers].iter_mut().for_each(|audit| audit.count_run(&mut self.scratch));
            self.call(index, true, state);
        } else {
            (index..of_workers.end).for_each(|index| self.call(index, false, state));
        }
        for &[outbox, word] in &self.wakes.outboxes {
            if *flag_word(&mut self.scratch, outbox) != 0 {
                let bits = std::mem::take(flag_word(&mut self.scratch, outbox));
                *flag_word(&mut self.scratch, word) |= bits;
            }
        }
    }
}

impl Backend for Native {
    #[inline]
    fn run(&mut self, _: &Graph, phase: Phase, state: &mut State) {
        let index = phase.indices(self.audits.len()).start;
        match phase {
            Phase::Tick if !self.workers.is_empty() => self.share_tick(index, state),
            _ => self.call(index, false, state),
        }
    }

    #[inline]
    fn wake(&mut self, input: usize) {
        for &Flags { word, bits } in &self.wakes.inputs[input] {
            *flag_word(&mut self.scratch, word) |= bits;
        }
    }

    fn wake_all(&mut self) {
        self.scratch.bytes_mut()[self.flags.clone()].fill(u8::MAX);
    }
}
