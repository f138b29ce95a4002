//! From the parts of a scalar kernel to kernels of their own.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::merge::Part;
use super::needs::Logic;
use crate::ir::Unary;
use crate::schedule::kernel::{Action, Body, Condition, Kernel, Mode, Step, Write};
use crate::schedule::layout::{Layout, StateId, Storage, Variable};
use crate::schedule::profile::Samples;

pub(super) fn kernels(
    whole: &Kernel,
    logic: &Logic,
    parts: &[Part],
    scratch: &mut Layout,
) -> Vec<Kernel> {
    let mut owners = vec![None; logic.steps.len()];
    for (index, part) in parts.iter().enumerate() {
        part.steps.iter().for_each(|&step| owners[step as usize] = Some(index));
    }
    let mut is_output = vec![false; logic.steps.len()];
    for (index, part) in parts.iter().enumerate() {
        let operands =
            part.steps.iter().flat_map(|&step| logic.steps[step as usize].action.operands());
        let read = operands.chain(part.summary.scope.rarest().map(|literal| literal.step as usize));
        read.for_each(|step| is_output[step] |= owners[step].is_some_and(|owner| owner != index));
    }
    let mut splitter = Splitter { logic, is_output, passed: FxHashMap::default(), scratch };
    parts.iter().map(|part| splitter.kernel(whole, part)).collect()
}

struct Splitter<'a> {
    logic: &'a Logic,
    /// For each step, whether other parts read it.
    is_output: Vec<bool>,
    /// Where those of the parts so far are.
    passed: FxHashMap<usize, Variable>,
    scratch: &'a mut Layout,
}

impl Splitter<'_> {
    /// Where a load or the step of an earlier part is, unless it is a constant.
    fn variable(&self, step: usize) -> Option<Variable> {
        self.passed.get(&step).copied().or_else(|| self.logic.variable(step))
    }

    fn kernel(&mut self, whole: &Kernel, Part { steps: members, summary, .. }: &Part) -> Kernel {
        let (logic, mut members) =
            (self.logic, Vec::from_iter(members.iter().map(|&own| own as usize)));
        members.sort_unstable();
        let (mut awake, (open, opened)) = (summary.cost(logic).awake, summary.openings(logic));
        let runs = if awake.is_some() { open & summary.awake | opened } else { open };
        let changes = |step: usize| logic.profile[step].changed.odds(runs);

        let (mut reads, mut writes) = (IndexSet::new(), IndexSet::new());
        let (mut steps, mut indices) = (Vec::new(), FxHashMap::default());
        for member in members {
            let Step { action, width, .. } = logic.steps[member];
            let odds = match action {
                Action::Select(bit, ..) | Action::Write(_, Write { enable: bit, .. }) => {
                    // Of a part that was never seen to run, the other samples still tell something.
                    let needed = logic.needed[member];
                    let given =
                        [runs & needed, needed].into_iter().find(|&own| own != Samples::default());
                    logic.profile[bit].is_set.odds(given.unwrap_or(logic.all))
                }
                Action::Store(_, value) => changes(value),
                _ => 0.5,
            };
            let action = action.map(|operand| {
                *indices.entry(operand).or_insert_with(|| {
                    let mut step = logic.steps[operand];
                    reads.extend(self.variable(operand));
                    if let Some(passed) = self.passed.get(&operand) {
                        step.action = Action::Broadcast(passed.slot);
                    }
                    steps.push(step);
                    steps.len() - 1
                })
            });
            // A copy within a part is for nothing.
            if let Action::Unary(Unary::Copy, source) = action
                && steps[source].width <= width
                && !self.is_output[member]
            {
                indices.insert(member, source);
                continue;
            }
            if let Some((_, is_write)) = action.access() {
                if is_write { &mut writes } else { &mut reads }.extend(logic.variable(member));
            }
            indices.insert(member, steps.len());
            steps.push(Step { action, width, odds });
            if self.is_output[member] {
                let slot = self.scratch.allocate(width, 1);
                let variable = Variable { storage: Storage::Scratch, slot, words: 1 };
                let action = Action::Store(slot, steps.len() - 1);
                steps.push(Step { action, width: 0, odds: changes(member) });
                writes.insert(variable);
                self.passed.insert(member, variable);
            }
        }
        // The profile does not show when loops sleep.
        if reads.iter().any(|read| {
            read.words > 1 && !matches!(read.storage, Storage::State(StateId::Memory(_)))
        }) {
            awake.get_or_insert(1.0);
        }
        let needed_if = summary.scope.rarest().map(|literal| {
            let bit = self.variable(literal.step as usize).expect("a condition is no constant");
            // It may be one lane of many.
            let lane = logic.steps[literal.step as usize].action.access().filter(|_| bit.words > 1);
            let slot = lane.map_or(bit.slot, |(slot, _)| slot);
            Condition { bit, slot, level: literal.level, odds: open.odds(logic.all) }
        });
        let body = Body::Loop { lanes: 1, mode: Mode::Scalar, steps };
        Kernel { needed_if, awake, ..Kernel::new(whole.guards.clone(), reads, writes, body) }
    }
}
