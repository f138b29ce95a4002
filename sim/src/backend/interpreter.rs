//! The interpreter: one step at a time, over a batch of lanes. No kernel sleeps here.

use crate::backend::Backend;
use crate::backend::state::State;
use crate::ir::{Binary, mask};
use crate::schedule::graph::{Graph, Phase};
use crate::schedule::kernel::{Action, Body, Kernel, Move, Step, Write};
use crate::schedule::profile::Profile;

/// The most lanes in a batch, so that a loop's values stay in the cache.
const BATCH: usize = 64;

#[derive(Default)]
pub(crate) struct Interpreter {
    /// For each step of the running loop, its value in each lane of the batch.
    values: Vec<u64>,
}

impl Backend for Interpreter {
    fn run(&mut self, graph: &Graph, phase: Phase, state: &mut State) {
        self.run_kernels(&graph.kernels[graph.phase(phase)], state);
    }
}

impl Interpreter {
    pub fn run_kernels(&mut self, kernels: &[Kernel], state: &mut State) {
        kernels.iter().for_each(|kernel| _ = self.run_kernel(kernel, state));
    }

    /// As [`run`](Self::run), and adds what its scalar kernels do to `profile`.
    pub fn sample(
        &mut self,
        graph: &Graph,
        phase: Phase,
        state: &mut State,
        profile: &mut Profile,
    ) {
        for index in graph.phase(phase) {
            let kernel = &graph.kernels[index];
            if let (true, Some(steps)) = (self.run_kernel(kernel, state), kernel.scalar_steps()) {
                profile.record(index, &self.values[..steps.len()]);
            }
        }
    }

    /// Returns whether its guards let it run.
    fn run_kernel(&mut self, kernel: &Kernel, state: &mut State) -> bool {
        if kernel.guards.iter().any(|guard| state.get(guard.slot) == 0) {
            return false;
        }
        match kernel.body {
            Body::Moves(ref moves) => {
                moves
                    .iter()
                    .flat_map(Move::lanes)
                    .for_each(|(from, to)| state.set(to, state.get(from)));
            }
            // With a constant count, the loops over lanes vanish.
            Body::Loop { lanes: 1, ref steps, .. } => self.run_batch(steps, state, 0, 1),
            Body::Loop { lanes, ref steps, .. } => {
                for first in (0..lanes).step_by(BATCH) {
                    self.run_batch(steps, state, first, BATCH.min(lanes - first));
                }
            }
        }
        true
    }

    #[inline(always)]
    fn run_batch(&mut self, steps: &[Step], state: &mut State, first: usize, count: usize) {
        if self.values.len() < steps.len() * count {
            self.values.resize(steps.len() * count, 0);
        }
        for (index, step) in steps.iter().enumerate() {
            let (earlier, rest) = self.values.split_at_mut(index * count);
            let (out, keep) = (&mut rest[..count], mask(step.width));
            let of = |step: usize| &earlier[step * count..][..count];
            match step.action {
                Action::Constant(constant) => out.fill(constant),
                Action::Load(slot) => state.load(slot.lane(first), out),
                Action::Broadcast(slot) => out.fill(state.get(slot)),
                Action::Store(slot, value) => state.store(slot.lane(first), of(value)),
                Action::Unary(op, a) => {
                    out.iter_mut().zip(of(a)).for_each(|(out, &a)| *out = op.apply(a) & keep)
                }
                Action::Binary(op, a, b) => binary(op, of(a), of(b), keep, out),
                Action::Select(select, yes, no) => {
                    let (select, yes, no) = (of(select), of(yes), of(no));
                    for lane in 0..count {
                        out[lane] =
                            no[lane] ^ ((no[lane] ^ yes[lane]) & select[lane].wrapping_neg());
                    }
                }
                Action::Read(memory, address) => {
                    for (lane, &address) in of(address).iter().enumerate() {
                        let row = address.min(memory.zero_row() as u64) as usize;
                        out[lane] = state.get(memory.word(row, first + lane));
                    }
                }
                Action::Write(memory, Write { enable, address, data, mask }) => {
                    for lane in (0..count).filter(|&lane| {
                        of(enable)[lane] != 0 && of(address)[lane] < memory.depth as u64
                    }) {
                        let word = memory.word(of(address)[lane] as usize, first + lane);
                        let mask = mask.map_or(u64::MAX, |mask| of(mask)[lane]);
                        state.set(word, state.get(word) & !mask | of(data)[lane] & mask);
                    }
                }
            }
        }
    }
}

/// Chooses the operation once, outside the loop over lanes.
#[inline(always)]
fn binary(op: Binary, a: &[u64], b: &[u64], keep: u64, out: &mut [u64]) {
    macro_rules! each {
        ($($op:ident)*) => {
            match op {
                $(Binary::$op => {
                    out.iter_mut().zip(a).zip(b).for_each(|((out, &a), &b)| *out = Binary::$op.apply(a, b) & keep);
                })*
            }
        };
    }
    each!(And Or Xor Add Sub Mul Shl Shr Eq Lt);
}
