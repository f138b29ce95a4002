//! When each step of a scalar kernel is needed.
//!
//! An arm of a multiplexer is needed only while the condition has one level, and so is all that only
//! this arm reads. At other times such a step may keep an old value, which nothing looks at.

use crate::schedule::kernel::{Action, Kernel, Step, Write, without_inverters};
use crate::schedule::layout::{Variable, Variables};
use crate::schedule::profile::{KernelProfile, SAMPLES, Samples, StepProfile};

/// A literal that holds more often than this is not worth a test.
const HIGHEST_ODDS: f32 = 0.6;
/// Nor is one on which fewer steps than this hang.
const FEWEST_STEPS: u32 = 8;
/// The literals that are kept for a step, the rarest first.
const MOST_LITERALS: usize = 4;
/// How deep a condition is taken apart.
const DEEPEST: usize = 3;

/// That a step of one bit has a level.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Literal {
    pub step: u32,
    pub level: bool,
}

/// Literals that all hold whenever something is needed.
#[derive(Clone, Copy, Default)]
pub(super) struct Scope([Option<Literal>; MOST_LITERALS]);

impl Scope {
    fn new(literals: impl IntoIterator<Item = Literal>) -> Self {
        let mut literals = literals.into_iter().fuse();
        Self(std::array::from_fn(|_| literals.next()))
    }

    pub fn literals(self) -> impl Iterator<Item = Literal> {
        self.0.into_iter().flatten()
    }

    pub fn rarest(self) -> Option<Literal> {
        self.0[0]
    }

    pub fn has(self, literal: Literal) -> bool {
        self.0.contains(&Some(literal))
    }

    /// The scope of what is needed in either.
    pub fn or(self, other: Self) -> Self {
        Self::new(self.literals().filter(|&literal| other.has(literal)))
    }
}

/// A scalar kernel, with what is known of each step.
pub(super) struct Logic {
    /// An AND or an OR of bits is a select here, on the operand that decides more often.
    pub steps: Vec<Step>,
    pub profile: Vec<StepProfile>,
    /// All samples that there are.
    pub all: Samples,
    pub needed: Vec<Samples>,
    pub scopes: Vec<Scope>,
    variables: Variables,
}

impl Logic {
    pub fn new(kernel: &Kernel, steps: &[Step], profile: &KernelProfile) -> Self {
        let all = Samples::first(profile.count.min(SAMPLES));
        let variables = Variables::new(kernel.reads.iter().chain(&kernel.writes));
        let (steps, mut profile) = (steps.to_vec(), profile.steps.clone());
        profile.resize(steps.len(), StepProfile::default());
        let mut logic =
            Self { steps, profile, all, needed: Vec::new(), scopes: Vec::new(), variables };
        logic.make_selects();
        logic.split_enables();
        logic.find_needs();
        logic.isolate_operands();
        logic.find_needs();
        logic
    }

    /// The variable that a step accesses.
    pub fn variable(&self, step: usize) -> Option<Variable> {
        self.variables.holding(self.steps[step].action.access()?.0)
    }

    /// For each step, whether it is a select that feeds only a store, and has an arm that keeps the old value.
    pub fn holders(&self) -> Vec<bool> {
        let (users, mut slots) = (self.users(), vec![None; self.steps.len()]);
        for (index, step) in self.steps.iter().enumerate().rev() {
            match step.action {
                Action::Store(slot, value) => slots[value] = Some(slot),
                Action::Select(_, yes, no) if users[index] == 1 => {
                    [slots[yes], slots[no]] = [slots[index]; 2]
                }
                _ => {}
            }
        }
        let mut holds = vec![false; self.steps.len()];
        for (index, step) in self.steps.iter().enumerate().filter(|&(index, _)| users[index] == 1) {
            if let Action::Select(_, yes, no) = step.action {
                let is_own = |arm: usize| matches!(self.steps[arm].action, Action::Broadcast(own) if Some(own) == slots[index]);
                holds[index] = [yes, no].into_iter().any(|arm| holds[arm] || is_own(arm));
            }
        }
        holds
    }

    pub fn users(&self) -> Vec<u32> {
        let mut users = vec![0; self.steps.len()];
        self.steps.iter().flat_map(|step| step.action.operands()).for_each(|step| users[step] += 1);
        users
    }

    pub fn holds(&self, Literal { step, level }: Literal) -> Samples {
        let is_set = self.profile[step as usize].is_set;
        self.all & if level { is_set } else { !is_set }
    }

    fn find_needs(&mut self) {
        self.needed = vec![Samples::default(); self.steps.len()];
        let mut scopes: Vec<Option<Scope>> = vec![None; self.steps.len()];
        for index in (0..self.steps.len()).rev() {
            let action = self.steps[index].action;
            if let Action::Store(..) | Action::Write(..) = action {
                self.needed[index] = self.all;
            }
            let (needed, scope) = (self.needed[index], scopes[index].unwrap_or_default());
            for (position, operand) in action.operands().enumerate() {
                let (bit, level) = match action {
                    Action::Select(bit, ..) if position > 0 => (Some(bit), position == 1),
                    Action::Write(_, Write { enable, .. }) if position > 0 => (Some(enable), true),
                    _ => (None, true),
                };
                let literal = bit.map(|bit| Literal { step: bit as u32, level });
                let needed = literal.map_or(needed, |literal| needed & self.holds(literal));
                let scope = literal.map_or(scope, |literal| self.within(scope, literal));
                self.needed[operand] = self.needed[operand] | needed;
                scopes[operand] = Some(scopes[operand].map_or(scope, |other| other.or(scope)));
            }
        }

        let mut sizes = vec![[0; 2]; self.steps.len()];
        for (scope, _) in scopes.iter().zip(&self.steps).filter(|(_, step)| !step.action.is_leaf())
        {
            for Literal { step, level } in scope.unwrap_or_default().literals() {
                sizes[step as usize][usize::from(level)] += 1;
            }
        }
        let is_large =
            |own: &Literal| sizes[own.step as usize][usize::from(own.level)] >= FEWEST_STEPS;
        let kept = |scope: Option<Scope>| {
            Scope::new(scope.unwrap_or_default().literals().filter(is_large))
        };
        self.scopes = scopes.into_iter().map(kept).collect();
    }

    /// `scope`, with `literal` and what that implies.
    fn within(&self, scope: Scope, literal: Literal) -> Scope {
        let count = |literal| self.holds(literal).count();
        let is_rare = |literal| (count(literal) as f32) < HIGHEST_ODDS * self.all.count() as f32;
        if !is_rare(literal) {
            return scope;
        }
        let (mut literals, mut pending) = (Vec::from_iter(scope.literals()), vec![(literal, 0)]);
        while let Some((Literal { step, level }, depth)) = pending.pop() {
            let (step, is_inverted) = without_inverters(&self.steps, step as usize);
            let literal = Literal { step: step as u32, level: level != is_inverted };
            if matches!(self.steps[step].action, Action::Constant(_)) || !is_rare(literal) {
                continue;
            }
            literals.push(literal);
            // If one arm is a constant of the other level, the other arm was chosen.
            if let (Action::Select(bit, yes, no), ..DEEPEST) = (self.steps[step].action, depth) {
                for (level, chosen, other) in [(true, yes, no), (false, no, yes)] {
                    if matches!(self.steps[other].action, Action::Constant(own) if (own == 1) != literal.level)
                    {
                        let implied = [(bit, level), (chosen, literal.level)];
                        pending.extend(implied.map(|(step, level)| {
                            (Literal { step: step as u32, level }, depth + 1)
                        }));
                    }
                }
            }
        }
        // Of two that are equally rare, the earlier is likely to be shared more widely.
        literals.sort_unstable_by_key(|&literal| (count(literal), literal));
        literals.dedup();
        Scope::new(literals)
    }
}
