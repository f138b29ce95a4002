//! The optimiser: passes from IR to IR.
//!
//! A pass replaces a register only by what equals it in every reachable state: a constant, another
//! register or a lane of one, or a word of a memory. So traces, probes and snapshots can recover all of them.

mod bit_fields;
mod constant_registers;
mod dead_code;
mod decoders;
mod merge_registers;
mod mux_trees;
mod narrow_registers;
mod pack_lanes;
mod register_files;
mod ring_buffers;
mod shadow_vectors;
mod tables;
#[cfg(test)]
mod tests;
mod uniform_state;

use crate::ir::Ir;
use crate::passes::{Pass, Passes};

/// A round gets one stage further along a pipeline. This bounds the time that the longest takes.
const MOST_ROUNDS: usize = 24;
/// Logic is simplified this often. What one round leaves without users, the next need not keep.
const ROUNDS_ON_LOGIC: usize = 2;

/// `outputs` are the indices of those signals that are read in every cycle.
pub(crate) fn optimize(ir: &mut Ir, outputs: &[usize], passes: &Passes) {
    // Each pass returns whether it changed the IR.
    let mut run = |pass, function: &dyn Fn(&mut Ir) -> bool| {
        let changed = passes.is_enabled(pass) && function(ir);
        if changed {
            passes.dump_and_verify(pass, ir);
        }
        changed
    };
    run(Pass::DeadCode, &dead_code::run);
    for _ in 0..ROUNDS_ON_LOGIC {
        // Each of these uncovers work for the others, so they repeat until none finds any.
        for _ in 0..MOST_ROUNDS {
            let changed = run(Pass::UniformState, &uniform_state::run)
                | run(Pass::NarrowRegisters, &narrow_registers::run)
                | run(Pass::ConstantRegisters, &constant_registers::run)
                | run(Pass::MergeRegisters, &merge_registers::run)
                | run(Pass::Decoders, &decoders::run);
            if !changed {
                break;
            }
        }
        run(Pass::MuxTrees, &|ir| mux_trees::run(ir, outputs));
        run(Pass::BitFields, &|ir| bit_fields::run(ir, outputs));
        run(Pass::DeadCode, &dead_code::run);
    }
    if run(Pass::PackLanes, &|ir| pack_lanes::run(ir, outputs)) {
        run(Pass::DeadCode, &dead_code::run);
    }
    // The passes above cannot see into a memory, so those are made last.
    run(Pass::RingBuffers, &ring_buffers::run);
    if run(Pass::RegisterFiles, &|ir| register_files::run(ir, outputs)) {
        run(Pass::DeadCode, &dead_code::run);
    }
    run(Pass::Tables, &|ir| tables::run(ir, outputs));
    run(Pass::DeadCode, &dead_code::run);
    // Any later pass would fold its copies away.
    run(Pass::ShadowVectors, &|ir| shadow_vectors::run(ir, outputs));
}
