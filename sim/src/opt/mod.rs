//! The optimiser: passes from IR to IR.
//!
//! A pass replaces a register only by what equals it in every reachable state: a constant, another
//! register or a word of a ring buffer. So traces, probes and snapshots can recover all of them.

mod constant_registers;
mod dead_code;
mod decoders;
mod merge_registers;
mod narrow_registers;
mod ring_buffers;
#[cfg(test)]
mod tests;
mod uniform_state;

use crate::ir::Ir;
use crate::passes::{Pass, Passes};

/// A pass, and the function that runs it and returns whether it changed the IR.
type Stage = (Pass, fn(&mut Ir) -> bool);

const FIRST: &[Stage] = &[(Pass::DeadCode, dead_code::run)];
/// Each of these uncovers work for the others, so they repeat until none finds any.
const REPEATED: &[Stage] = &[
    (Pass::UniformState, uniform_state::run),
    (Pass::NarrowRegisters, narrow_registers::run),
    (Pass::ConstantRegisters, constant_registers::run),
    (Pass::MergeRegisters, merge_registers::run),
    (Pass::Decoders, decoders::run),
];
/// The passes above cannot see into a ring buffer, so those are made last.
const LAST: &[Stage] = &[(Pass::RingBuffers, ring_buffers::run), (Pass::DeadCode, dead_code::run)];

/// A round gets one stage further along a pipeline. This bounds the time that the longest takes.
const MOST_ROUNDS: usize = 24;

pub(crate) fn optimize(ir: &mut Ir, passes: &Passes) {
    run_stages(ir, passes, FIRST);
    for _ in 0..MOST_ROUNDS {
        if !run_stages(ir, passes, REPEATED) {
            break;
        }
    }
    run_stages(ir, passes, LAST);
}

fn run_stages(ir: &mut Ir, passes: &Passes, stages: &[Stage]) -> bool {
    let mut changed = false;
    for &(pass, run) in stages {
        if passes.is_enabled(pass) && run(ir) {
            passes.dump_and_verify(pass, ir);
            changed = true;
        }
    }
    changed
}
