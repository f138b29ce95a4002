//! Gives scalar code a copy of each register of which it reads many lanes.
//!
//! Scalar state changes last, after the loops. So its logic would have to fetch each such lane early and
//! in every cycle, needed or not. One loop copies them all far faster, and the lanes can then wait.

use rustc_hash::FxHashMap;

use crate::ir::{Ir, Op, Unary, Value};

/// The fewest lanes that repay a copy, and the largest number of unread ones for each of them.
const FEWEST_READ: usize = 8;
const MOST_UNREAD: usize = 8;

pub(super) fn run(ir: &mut Ir, outputs: &[usize]) -> bool {
    let mut uses = ir.uses(outputs);
    outputs.iter().for_each(|&output| uses[ir.signals[output].index()] -= 1);
    let lane_of = |ir: &Ir, op: &Op| match op {
        Op::Gather(sources) if sources.len() == 1 => {
            Some((ir.as_register(sources[0].0)?, sources[0]))
        }
        _ => None,
    };
    let mut read = FxHashMap::<_, usize>::default();
    for value in ir.values().filter(|value| uses[value.index()] > 0) {
        lane_of(ir, &ir[value].op)
            .into_iter()
            .for_each(|(id, _)| *read.entry(id).or_default() += 1);
    }
    read.retain(|&id, &mut count| {
        count >= FEWEST_READ && ir[id].lanes <= count * (1 + MOST_UNREAD)
    });
    !read.is_empty()
        && ir.rebuild(|ir, _, value: Value, op| {
            let (id, (register, lane)) = lane_of(ir, op).filter(|_| uses[value.index()] > 0)?;
            read.get(&id)?;
            let copy = ir.insert(Op::Unary(Unary::Copy, register), ir[id].width, ir[id].lanes);
            Some(ir.gather([(copy, lane)]))
        })
}
