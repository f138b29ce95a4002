//! The back end of native code.
//!
//! Loops become Rust, which the user's `rustc` vectorises for this CPU, once. Scalar code and the tests
//! around all kernels are built again for each profile: by the [assembler](x86) where that has the
//! CPU, and else as [Rust](rust) too.

#![allow(unsafe_code)]

mod branches;
mod dispatch;
mod program;
mod running;
mod rust;
mod statements;
mod trials;
mod worker;
mod x86;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use self::dispatch::Entry;
pub(crate) use self::running::Native;
use self::running::Parts;
use self::rust::{Compiler, Loops};
use crate::passes::{Pass, Passes};
use crate::plan::Plan;
use crate::schedule::graph::Graph;
use crate::schedule::kernel::Kernel;
use crate::schedule::layout::{Layout, SCRATCH, Slot};
use crate::schedule::profile::Profile;
use crate::schedule::sleep::Wakes;
use crate::schedule::{partition, sleep};
use crate::{Error, Options};

/// A phase, given the state and the scratch.
type EntryPoint = unsafe extern "C" fn(*mut u8, *mut u8);
/// A kernel that is not scalar, given the state, room for a copy of its results if an audit is due, and
/// the table of its offsets. Its bits say what it has changed.
type Loop = unsafe extern "C" fn(*mut u8, *mut u8, *const usize) -> u32;

/// The code of the phases.
struct Code {
    /// For each of [`Graph::phases`].
    entries: Vec<EntryPoint>,
    /// Keeps them in memory.
    _owner: Box<dyn Send + Sync>,
}

/// What the calls of loops in one phase use in the scratch.
struct LoopSlots {
    /// For each, the address of its function and then that of its table.
    addresses: Slot,
    audit: Slot,
    result: Slot,
    called: usize,
}

impl LoopSlots {
    fn new(kernels: &[Kernel], scratch: &mut Layout) -> Self {
        let count = kernels.iter().filter(|own| own.scalar_steps().is_none()).count();
        scratch.end_line();
        let (audit, result) = (scratch.allocate(u64::BITS, 1), scratch.allocate(u32::BITS, 1));
        Self { addresses: scratch.allocate(u64::BITS, 2 * count + 1), audit, result, called: 0 }
    }

    fn next_addresses(&mut self) -> Slot {
        self.called += 1;
        self.addresses.lane(2 * (self.called - 1))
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
        let goes_on = || !self.is_cancelled.load(Ordering::Relaxed);
        let splits = || passes.is_enabled(Pass::Partition) && goes_on();
        let mut graph = partition::run(&self.graph, profile, &splits, &mut scratch);
        if !goes_on() {
            return Err(Error::Compiler("the build is cancelled".into()));
        }
        passes.verify("graph", Pass::Partition, || graph.verify(self.state_size));
        passes.dump(Pass::Partition, &graph);
        let mut wakes = Wakes { inputs: vec![Vec::new(); self.inputs.len()], ..Wakes::default() };
        scratch.end_line();
        let flags_start = scratch.size;
        if passes.is_enabled(Pass::Sleep) {
            wakes = sleep::run(&mut graph, &self.inputs, &self.edge_flags, &mut scratch);
            passes.dump(Pass::Sleep, &graph);
        }
        let flags = flags_start - SCRATCH..scratch.size - SCRATCH;

        let (branches, mut phases, mut calls) =
            (passes.is_enabled(Pass::Branches), Vec::new(), Vec::new());
        for kernels in graph.phases.iter().map(|phase| &graph.kernels[phase.clone()]) {
            let mut slots = LoopSlots::new(kernels, &mut scratch);
            let entries = kernels.iter().map(|own| Entry::new(own, &mut slots, branches));
            phases.push(dispatch::phase(&mut Vec::from_iter(entries)));
            calls.push(slots);
        }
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

        let parts =
            Parts { code, state_size: self.state_size, scratch, flags, wakes, calls, loops };
        let native = Native::new(parts)
            .map_err(|cause| Error::Compiler(format!("no thread starts: {cause}")))?;
        #[cfg(test)]
        let native = native.with_graph(graph);
        Ok(native)
    }
}
