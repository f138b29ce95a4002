//! The back end of native code.
//!
//! Loops become Rust, which the user's `rustc` vectorises for this CPU, once. Scalar code and the tests
//! around all kernels are built again for each profile: by the [assembler](x86) where that has the
//! CPU, and else as [Rust](rust) too.

#![allow(unsafe_code)]

mod branches;
mod dispatch;
mod program;
mod rust;
mod statements;
mod x86;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use self::dispatch::Entry;
use self::rust::{Compiler, Loops};
use crate::backend::Backend;
use crate::backend::state::State;
use crate::passes::{Pass, Passes};
use crate::plan::Plan;
use crate::schedule::graph::{Graph, Phase};
use crate::schedule::kernel::Flags;
use crate::schedule::layout::{Layout, SCRATCH, Slot};
use crate::schedule::profile::Profile;
use crate::schedule::sleep::AUDIT_PERIOD;
use crate::schedule::{partition, sleep};
use crate::{Error, Options};

/// A phase, given the state and the scratch.
type EntryPoint = unsafe extern "C" fn(*mut u8, *mut u8);
/// A kernel that is not scalar, given the state and, if an audit is due, room for a copy of its results.
/// Its bits say what it has changed.
type Loop = unsafe extern "C" fn(*mut u8, *mut u8) -> u32;

/// The code of the phases.
struct Code {
    /// In the order of [`Phase`].
    entries: Vec<EntryPoint>,
    /// Keeps them in memory.
    _owner: Box<dyn Send + Sync>,
}

/// What calls of loops use in the scratch.
struct LoopSlots {
    /// The address of each, in the order of the graph.
    functions: Slot,
    audit: Slot,
    result: Slot,
    called: usize,
}

impl LoopSlots {
    fn next_function(&mut self) -> Slot {
        self.called += 1;
        self.functions.lane(self.called - 1)
    }
}

/// All that a build needs of a plan, so that another thread can make it.
pub(crate) struct Builder {
    graph: Arc<Graph>,
    state_size: usize,
    /// The host's inputs, the limbs of the pins and then the levels of the clocks.
    inputs: Vec<Slot>,
    edge_flags: Vec<Slot>,
    passes: Passes,
    /// Whether the assembler builds the scalar code.
    assembles: bool,
    is_cancelled: Arc<AtomicBool>,
    compiler: Compiler,
    loops: Option<Arc<Loops>>,
}

impl Builder {
    /// A build gives up once `is_cancelled` is set.
    pub fn new(plan: &Plan, options: &Options, is_cancelled: Arc<AtomicBool>) -> Self {
        Self {
            graph: plan.graph.clone(),
            state_size: plan.layout.size,
            inputs: plan.host.inputs.iter().chain(&plan.host.levels).map(|own| own.slot).collect(),
            edge_flags: plan.host.edges.iter().filter_map(|&(_, flag)| flag).collect(),
            passes: plan.passes.clone(),
            assembles: plan.passes.is_enabled(Pass::Assembler) && x86::can_run(plan.layout.size),
            compiler: Compiler::new(options, is_cancelled.clone()),
            is_cancelled,
            loops: None,
        }
    }

    /// Whether the first build takes `rustc`, and so seconds.
    pub fn needs_rustc(&self) -> bool {
        !self.assembles || self.graph.kernels.iter().any(|own| own.scalar_steps().is_none())
    }

    pub fn build(&mut self, profile: &Profile) -> Result<Native, Error> {
        let (passes, mut scratch) = (&self.passes, Layout::of_scratch());
        let audit = scratch.allocate(u64::BITS, 1);
        let result = scratch.allocate(u32::BITS, 1);
        let goes_on = || !self.is_cancelled.load(Ordering::Relaxed);
        let splits = || passes.is_enabled(Pass::Partition) && goes_on();
        let mut graph = partition::run(&self.graph, profile, &splits, &mut scratch);
        if !goes_on() {
            return Err(Error::Compiler("the build is cancelled".into()));
        }
        passes.verify("graph", Pass::Partition, || graph.verify(self.state_size));
        passes.dump(Pass::Partition, &graph);
        let mut wakes = vec![Vec::new(); self.inputs.len()];
        let flags_start = scratch.size;
        if passes.is_enabled(Pass::Sleep) {
            wakes = sleep::run(&mut graph, &self.inputs, &self.edge_flags, &mut scratch);
            passes.dump(Pass::Sleep, &graph);
        }
        let flags = flags_start - SCRATCH..scratch.size - SCRATCH;

        let count = graph.kernels.iter().filter(|own| own.scalar_steps().is_none()).count();
        let functions = scratch.allocate(u64::BITS, count.max(1));
        let mut slots = LoopSlots { functions, audit, result, called: 0 };
        let branches = passes.is_enabled(Pass::Branches);
        let phases = Vec::from_iter(graph.phases.iter().map(|phase| {
            let entries = graph.kernels[phase.clone()]
                .iter()
                .map(|own| Entry::new(own, &mut slots, branches));
            dispatch::phase(&mut Vec::from_iter(entries))
        }));
        for pass in [Pass::Branches, Pass::Assembler, Pass::Codegen] {
            passes.dump(pass, &rust::Control(&phases));
        }
        let loops = match &self.loops {
            Some(loops) => loops.clone(),
            None => Arc::new(Loops::build(&self.graph, &self.compiler, passes)?),
        };
        self.loops = Some(loops.clone());
        // A system may refuse to run memory that a program has written.
        let code = self
            .assembles
            .then(|| x86::assemble(&phases, &mut scratch, flags.start).ok())
            .flatten();
        let code = code.map_or_else(|| rust::Control(&phases).build(&self.compiler), Ok)?;

        let mut native = Native {
            code,
            state_size: self.state_size,
            scratch: vec![0; (scratch.size - SCRATCH).div_ceil(8)],
            flags,
            wakes,
            audit,
            audits: [0; 4],
            room: vec![0; loops.audited_bytes],
            _loops: loops.clone(),
            #[cfg(test)]
            graph,
        };
        for (index, &function) in loops.functions.iter().enumerate() {
            native.scratch[(functions.lane(index).offset - SCRATCH) / 8] = function as usize as u64;
        }
        native.wake_all();
        Ok(native)
    }
}

pub(crate) struct Native {
    code: Code,
    /// The bytes of state that the code touches.
    state_size: usize,
    scratch: Vec<u64>,
    /// The bytes there that are flags.
    flags: std::ops::Range<usize>,
    /// For each of the host's inputs, the flags of its readers.
    wakes: Vec<Vec<Flags>>,
    audit: Slot,
    /// For each phase, the runs since its last audit.
    audits: [u32; 4],
    /// What an audit compares with. Empty if no loop has results.
    room: Vec<u8>,
    _loops: Arc<Loops>,
    #[cfg(test)]
    pub graph: Graph,
}

#[cfg(test)]
impl Native {
    pub fn is_set(&self, Flags { word, bits }: Flags) -> bool {
        bytemuck::cast_slice::<_, u32>(&self.scratch)[(word.offset - SCRATCH) / 4] & bits != 0
    }

    /// The runs of `phase` since its last audit.
    pub fn since_audit(&self, phase: Phase) -> u32 {
        self.audits[phase as usize]
    }
}

impl Backend for Native {
    #[inline]
    fn run(&mut self, _: &Graph, phase: Phase, state: &mut State) {
        if !self.room.is_empty() {
            let runs = &mut self.audits[phase as usize];
            *runs = if *runs + 1 == AUDIT_PERIOD { 0 } else { *runs + 1 };
            let room = if *runs == 0 { self.room.as_mut_ptr().expose_provenance() } else { 0 };
            self.scratch[(self.audit.offset - SCRATCH) / 8] = room as u64;
        }
        let bytes = &mut state.bytes_mut()[..self.state_size];
        // SAFETY: the code has no globals. It touches only the slots of the two layouts, which lie within
        // `bytes` and `scratch`, and the `room` that was sized for its loops. All are exclusive and
        // aligned. It clamps every address that it computes, so no contents of the state lead outside.
        // A slot only ever holds a value of its width, as a plan for this back end reuses none. The
        // references of one loop are distinct slots, or rows of a memory that it only reads or touches
        // once (`Mode::Vector`).
        unsafe {
            self.code.entries[phase as usize](bytes.as_mut_ptr(), self.scratch.as_mut_ptr().cast())
        }
    }

    #[inline]
    fn wake(&mut self, input: usize) {
        let words: &mut [u32] = bytemuck::cast_slice_mut(&mut self.scratch);
        for &Flags { word, bits } in &self.wakes[input] {
            words[(word.offset - SCRATCH) / 4] |= bits;
        }
    }

    fn wake_all(&mut self) {
        bytemuck::cast_slice_mut(&mut self.scratch)[self.flags.clone()].fill(u8::MAX);
    }
}
