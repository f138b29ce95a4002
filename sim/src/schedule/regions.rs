//! Partitioning: the regions of scalar logic that sleep and wake together.
//!
//! What a designer puts into one module is mostly busy at the same times, so a region is a module, with
//! those below it that are too small to repay being watched. What follows a running counter is kept apart,
//! so that the count of cycles in a register file does not keep all of that awake.

use std::collections::HashMap;

use crate::ir::{Binary, Ir, MemoryId, Op, RegisterId, Value};
use crate::lower::lanes::Placement;
use crate::schedule::layout::StateId;

/// A module with fewer words of state than this joins its parent.
const SMALLEST: usize = 12;
/// One with more is cut, in the order of its declarations.
const LARGEST: usize = 400;
/// A design without vectors and with fewer regions than this, such as a small processor, is one. It is
/// always busy, and branches skip more within one kernel than across several.
const FEWEST: usize = 6;

/// A counter of this many bits is taken to count cycles or transfers, and so to change all the time.
const WIDE_COUNTER: u32 = 32;

/// The region of each piece of state that has one.
#[derive(Default)]
pub(crate) struct Regions(HashMap<StateId, usize>);

impl Regions {
    pub fn new(ir: &Ir, placement: &Placement) -> Self {
        let (mut members, mut pointers) = (vec![Vec::new(); placement.groups.len()], Vec::new());
        for (index, register) in ir.registers.iter().enumerate().filter(|(_, own)| own.lanes == 1) {
            // Without a group it is an input or the pointer of a ring buffer.
            let state = StateId::Register(RegisterId(index));
            match register.group {
                Some(group) => members[group].push(state),
                None => pointers.extend(register.update.map(|_| state)),
            }
        }
        for (index, memory) in ir.memories.iter().enumerate().filter(|(_, own)| own.lanes == 1) {
            if let Some(group) = memory.group {
                members[group].push(StateId::Memory(MemoryId(index)));
            }
        }
        for group in (1..members.len()).rev() {
            if members[group].len() < SMALLEST {
                let (parent, _) =
                    placement[placement.groups[group].lanes[0]].parent.expect("it is no top");
                let own = std::mem::take(&mut members[group]);
                members[placement[parent].group].extend(own);
            }
        }
        members.retain(|own| !own.is_empty());
        let has_vectors = ir.registers.iter().any(|register| register.lanes > 1);
        if members.len() < FEWEST && !has_vectors {
            return Self::default();
        }
        let counts = follows_counters(ir);
        let is_busy = |state: &StateId| match *state {
            StateId::Register(register) => ir[register].inputs().any(|input| counts[input.index()]),
            StateId::Memory(_) => false,
        };
        let split =
            |own: Vec<StateId>| <[Vec<StateId>; 2]>::from(own.into_iter().partition(is_busy));
        let members =
            Vec::from_iter(members.into_iter().flat_map(split).filter(|own| !own.is_empty()));
        let parts = members
            .iter()
            .flat_map(|own| own.chunks(own.len().div_ceil(own.len().div_ceil(LARGEST))));
        let regions = parts.chain([&pointers[..]]).enumerate();
        Self(
            regions.flat_map(|(region, part)| part.iter().map(move |&own| (own, region))).collect(),
        )
    }

    pub fn of(&self, state: StateId) -> Option<usize> {
        self.0.get(&state).copied()
    }

    /// A region for the single lanes that are taken from a vector.
    pub fn of_lanes(&self, vector: usize) -> Option<usize> {
        (!self.0.is_empty()).then_some(usize::MAX - vector)
    }
}

/// For each value, whether it follows a wide counter within a cycle.
fn follows_counters(ir: &Ir) -> Vec<bool> {
    let mut follows = vec![false; ir.nodes.len()];
    for node in &ir.nodes {
        if let Op::Binary(Binary::Add, a, b) = node.op
            && node.width >= WIDE_COUNTER
        {
            for (count, step) in [(a, b), (b, a)] {
                let steps_by_one = step == Value::ONE || ir[step].width == 1;
                follows[count.index()] |= steps_by_one && matches!(ir[count].op, Op::Register(_));
            }
        }
    }
    for value in ir.values() {
        follows[value.index()] |=
            ir[value].op.operands().iter().any(|operand| follows[operand.index()]);
    }
    follows
}
