//! Record and replay: a copy of the state, and a log of the events since.
//!
//! Running those events again shows any signal of any of those cycles, though none was traced.

use crate::runtime::clock::Clocks;
use crate::runtime::machine::{Event, Machine};

/// A copy is taken no more often than once for each this many bytes of state, in cycles. That keeps
/// the copying to a few nanoseconds a cycle.
const BYTES_A_CYCLE: u64 = 64;
/// But at least this often, which bounds the events of a very large design.
const LONGEST_INTERVAL: u64 = 1 << 18;
/// The most events after one copy, for when the main clock hardly moves.
const MOST_EVENTS: usize = 1 << 24;

pub(crate) struct History {
    /// The cycles that are to be kept.
    pub cycles: u64,
    older: Option<Segment>,
    newer: Segment,
    /// The cycle in which the next segment begins.
    next_copy: u64,
}

/// The machine at one moment, and the events after it.
struct Segment {
    state: Vec<u8>,
    clocks: Clocks,
    inputs: Vec<u64>,
    events: Vec<Event>,
}

impl Segment {
    /// A segment that begins now, in the buffers of `recycled`.
    fn begin(machine: &mut Machine, recycled: Option<Self>) -> Self {
        let (mut state, mut events) =
            recycled.map(|old| (old.state, old.events)).unwrap_or_default();
        machine.state.fit(&mut machine.plan.layout);
        machine.state.bytes()[..machine.plan.layout.size].clone_into(&mut state);
        events.clear();
        Self { state, clocks: machine.clocks.clone(), inputs: machine.inputs.clone(), events }
    }

    fn end(&self, cycles: u64) -> u64 {
        let affordable = (self.state.len() as u64 / BYTES_A_CYCLE).min(LONGEST_INTERVAL);
        self.clocks.cycles.saturating_add(cycles.max(affordable)).saturating_add(1)
    }
}

impl History {
    pub fn new(machine: &mut Machine, cycles: u64) -> Self {
        let newer = Segment::begin(machine, None);
        Self { cycles, older: None, next_copy: newer.end(cycles), newer }
    }

    /// Keeps at least `cycles` from now on.
    pub fn lengthen(&mut self, cycles: u64) {
        self.cycles = self.cycles.max(cycles);
        self.next_copy = self.newer.end(self.cycles);
    }

    /// Notes `event`, which `machine` has just applied.
    #[inline(always)]
    pub fn record(&mut self, event: Event, machine: &mut Machine) {
        self.newer.events.push(event);
        if machine.clocks.cycles >= self.next_copy || self.newer.events.len() >= MOST_EVENTS {
            self.begin_segment(machine);
        }
    }

    #[cold]
    fn begin_segment(&mut self, machine: &mut Machine) {
        let segment = Segment::begin(machine, self.older.take());
        self.next_copy = segment.end(self.cycles);
        self.older = Some(std::mem::replace(&mut self.newer, segment));
    }

    /// Takes `machine` back, to the cycle `from` if that is kept, and forward to the present again.
    /// `visit` sees it before each event that ends a moment.
    pub fn replay(
        &self,
        machine: &mut Machine,
        from: u64,
        mut visit: impl FnMut(&mut Machine, &Event),
    ) {
        let older = self.older.as_ref().filter(|_| from <= self.newer.clocks.cycles);
        let first = older.unwrap_or(&self.newer);
        machine.state.bytes_mut()[..first.state.len()].copy_from_slice(&first.state);
        (machine.clocks, machine.inputs) = (first.clocks.clone(), first.inputs.clone());
        machine.wake_all();
        for event in older.into_iter().chain([&self.newer]).flat_map(|segment| &segment.events) {
            if matches!(event, Event::Advance | Event::Wait(_)) {
                visit(machine, event);
            }
            machine.apply(event);
        }
    }
}
