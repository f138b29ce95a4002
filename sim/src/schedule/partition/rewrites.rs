//! Equal forms of a scalar kernel's steps, in which more can be skipped.

use rustc_hash::FxHashMap;

use super::needs::{Literal, Logic};
use crate::ir::{Binary, Unary};
use crate::schedule::kernel::{Action, Step, without_inverters};
use crate::schedule::profile::StepProfile;

/// An arm is isolated if it is chosen more seldom than this,
const SELDOM_CHOSEN: f32 = 0.1;
/// and would else wake its select in vain more often than this.
const OFTEN_IN_VAIN: f32 = 0.1;

/// The new steps of a rewrite.
#[derive(Default)]
struct Steps {
    steps: Vec<Step>,
    profile: Vec<StepProfile>,
}

impl Steps {
    fn add(&mut self, action: Action, width: u32, profile: StepProfile) -> usize {
        self.steps.push(Step::new(action, width));
        self.profile.push(profile);
        self.steps.len() - 1
    }
}

impl Logic {
    /// Gives each step the action that `change` returns. That is given its old index and its action on
    /// the new operands, and may add steps before it. What is left without users goes.
    fn rewrite(&mut self, mut change: impl FnMut(&Self, &mut Steps, usize, Action) -> Action) {
        let (mut new, mut indices) = (Steps::default(), Vec::with_capacity(self.steps.len()));
        for (index, step) in self.steps.iter().enumerate() {
            let action = change(self, &mut new, index, step.action.map(|operand| indices[operand]));
            indices.push(new.add(action, step.width, self.profile[index]));
        }
        let mut is_used = vec![false; new.steps.len()];
        for (index, Step { action, .. }) in new.steps.iter().enumerate().rev() {
            if is_used[index] || matches!(action, Action::Store(..) | Action::Write(..)) {
                action.operands().chain([index]).for_each(|step| is_used[step] = true);
            }
        }
        let (mut used, mut indices) = (Steps::default(), vec![0; new.steps.len()]);
        for (index, step) in new.steps.iter().enumerate().filter(|&(index, _)| is_used[index]) {
            indices[index] =
                used.add(step.action.map(|own| indices[own]), step.width, new.profile[index]);
        }
        (self.steps, self.profile) = (used.steps, used.profile);
    }

    /// Makes each AND and OR of bits a select, on the operand that decides more often.
    pub(super) fn make_selects(&mut self) {
        self.rewrite(|logic, new, _, action| {
            let Action::Binary(op @ (Binary::And | Binary::Or), a, b) = action else {
                return action;
            };
            if (new.steps[a].width, new.steps[b].width) != (1, 1) {
                return action;
            }
            let [of_a, of_b] = [a, b].map(|bit| (new.profile[bit].is_set & logic.all).count());
            let is_b_first = if op == Binary::And { of_b < of_a } else { of_b > of_a };
            let is_b_inverse = of_a == of_b && without_inverters(&new.steps, b).1;
            let (first, second) = if is_b_first || is_b_inverse { (b, a) } else { (a, b) };
            let ruling = u32::from(op == Binary::Or);
            let ruling = new.add(Action::Constant(ruling.into()), ruling, StepProfile::default());
            if op == Binary::And {
                Action::Select(first, second, ruling)
            } else {
                Action::Select(first, ruling, second)
            }
        });
    }

    /// Makes `if a && b` around a store two tests, of which many stores may share the first.
    pub(super) fn split_enables(&mut self) {
        let (holders, users, mut shares) = (self.holders(), self.users(), Vec::new());
        self.rewrite(|logic, new, index, action| {
            shares.resize(new.steps.len(), 0);
            let mut changed = action;
            if let (true, Action::Select(old, ..), Action::Select(both, yes, no)) =
                (holders[index], logic.steps[index].action, action)
                && let Action::Select(a, b, zero) = new.steps[both].action
                && matches!(new.steps[zero].action, Action::Constant(0))
                && new.steps[no].action.is_leaf()
                && users[old] == 1
            {
                let [first, second] = if shares[b] > shares[a] { [b, a] } else { [a, b] };
                let inner = new.add(
                    Action::Select(second, yes, no),
                    logic.steps[index].width,
                    logic.profile[index],
                );
                changed = Action::Select(first, inner, no);
            }
            shares.resize(new.steps.len(), 0);
            shares.push(users[index]);
            changed
        });
    }

    /// Operand isolation: puts a copy before an arm that is busy but seldom chosen. In a part of its own
    /// the copy runs only while it is chosen, and lets the select sleep at other times.
    pub(super) fn isolate_operands(&mut self) {
        let mut copies = FxHashMap::default();
        self.rewrite(|logic, new, index, action| {
            let (Action::Select(bit, yes, no), Action::Select(new_bit, new_yes, new_no)) =
                (logic.steps[index].action, action)
            else {
                return action;
            };
            let changed = |step: usize| logic.profile[step].changed;
            let mut arm = |level: bool, arm: usize, other: usize, new_arm: usize| {
                let literal = Literal { step: bit as u32, level };
                let chosen = logic.holds(literal);
                let in_vain = changed(arm) & !(chosen | changed(bit) | changed(other));
                let is_skipped = |own| logic.holds(own).odds(logic.all) < SELDOM_CHOSEN;
                let is_skipped = !logic.steps[arm].action.is_leaf()
                    && logic.scopes[arm].rarest().is_some_and(is_skipped);
                if is_skipped
                    || chosen.odds(logic.all) >= SELDOM_CHOSEN
                    || in_vain.odds(logic.all) < OFTEN_IN_VAIN
                {
                    return new_arm;
                }
                let copy = || {
                    new.add(
                        Action::Unary(Unary::Copy, new_arm),
                        logic.steps[arm].width,
                        logic.profile[arm],
                    )
                };
                *copies.entry((arm, literal)).or_insert_with(copy)
            };
            Action::Select(new_bit, arm(true, yes, no, new_yes), arm(false, no, yes, new_no))
        });
    }
}
