//! Reverse if-conversion and code sinking: scalar multiplexers become `if` statements.
//!
//! Vector code computes both sides of every multiplexer. Scalar code need not: a state machine uses
//! a small part of its logic in any one cycle. So stores that hang on one condition are gathered
//! under one `if`, a register that holds is not stored at all, and each value sinks into the
//! innermost branch that has all of its users.
//!
//! A kernel reads only what the state held before it, so any order is right in which each load
//! comes before the first change of what it reads.

use rustc_hash::FxHashMap;

use crate::ir::{Binary, Unary};
use crate::schedule::kernel::{Action, Step, Write, without_inverters};
use crate::schedule::layout::Slot;

/// The operations that a branch must skip to repay going its rarer way. Conditions that gate stores
/// are mostly control, and so easier to predict than those that choose between values.
const MISS_AROUND_STORES: f32 = 6.0;
const MISS_AROUND_VALUES: f32 = 12.0;
/// A choice between bits takes no more than one operation without a branch.
const BRANCH_AROUND_BITS: f32 = 1.5;
/// Deeper choices stay multiplexers, which bounds the recursion here and in the compiler.
const DEEPEST: usize = 48;

/// The statements of one kernel, as a tree of blocks. Steps are named by their indices.
pub(super) struct BranchTree<'a> {
    steps: &'a [Step],
    /// The first is the whole kernel.
    pub blocks: Vec<Block>,
    /// The multiplexers that are `if` expressions, each with its blocks for 1 and for 0.
    pub arms: FxHashMap<usize, [usize; 2]>,
    /// For each step, whether it is written out at each use, being cheaper to repeat than to keep.
    pub is_rematerialized: Vec<bool>,
    /// For each step, where it is needed.
    uses: Vec<Option<Uses>>,
    /// The first change of each slot or memory.
    changes: FxHashMap<Slot, Position>,
}

pub(super) struct Block {
    pub statements: Vec<Statement>,
    /// The statement that holds it.
    parent: Position,
    depth: usize,
    /// Its `if` statements, by their conditions.
    branches: FxHashMap<usize, usize>,
}

pub(super) struct Statement {
    /// The steps that are computed just before it, the last first.
    pub values: Vec<usize>,
    pub effect: Effect,
    /// Its rank in the text of the whole kernel.
    rank: usize,
}

#[derive(Clone)]
pub(super) enum Effect {
    /// A step that stores, with what it stores here.
    Store { store: usize, value: usize },
    /// This step, which writes to a memory.
    Write(usize),
    If {
        condition: usize,
        /// The odds that it is 1.
        odds: f32,
        arms: [usize; 2],
        /// The multiplexers and writes that it stands for.
        members: Vec<usize>,
    },
    /// The value of an arm of an `if` expression.
    Yield(usize),
}

#[derive(Clone, Copy, Default)]
struct Position {
    block: usize,
    statement: usize,
}

#[derive(Clone, Copy)]
struct Uses {
    /// The innermost and latest place that comes before every use.
    place: Position,
    /// The rank of the last use.
    last: usize,
}

impl<'a> BranchTree<'a> {
    /// Tries a branch for every choice, and keeps those that skip enough, if it `branches` at all.
    pub fn new(steps: &'a [Step], branches: bool) -> Self {
        let mut is_profitable = vec![false; steps.len()];
        if branches {
            Self::with(steps, &vec![true; steps.len()]).weigh(0, &mut is_profitable);
        }
        Self::with(steps, &is_profitable)
    }

    fn with(steps: &'a [Step], may_branch: &[bool]) -> Self {
        let (blocks, arms, changes) = Default::default();
        let (is_rematerialized, uses) = (vec![false; steps.len()], vec![None; steps.len()]);
        let mut tree = Self { steps, blocks, arms, is_rematerialized, uses, changes };
        tree.add_block(Position::default(), 0);

        let mut users = vec![0; steps.len()];
        steps.iter().flat_map(|step| step.action.operands()).for_each(|step| users[step] += 1);
        let splits: Vec<bool> = (0..steps.len()).map(|i| may_branch[i] && users[i] == 1).collect();
        for (index, step) in steps.iter().enumerate() {
            match step.action {
                Action::Store(_, value) => tree.add_store(0, index, value, &splits),
                Action::Write(_, Write { enable, .. }) => {
                    let branches =
                        may_branch[index] && !matches!(steps[enable].action, Action::Constant(_));
                    let block = if branches { tree.branch(0, enable, index)[0] } else { 0 };
                    tree.push(block, Effect::Write(index), 0);
                }
                _ => {}
            }
        }
        tree.rank(0, &mut 0);
        (0..steps.len()).rev().for_each(|index| tree.place(index, may_branch[index]));
        tree
    }

    fn add_block(&mut self, parent: Position, depth: usize) -> usize {
        self.blocks.push(Block {
            statements: Vec::new(),
            parent,
            depth,
            branches: FxHashMap::default(),
        });
        self.blocks.len() - 1
    }

    fn add_arms(&mut self, parent: Position) -> [usize; 2] {
        [(); 2].map(|()| self.add_block(parent, self.blocks[parent.block].depth + 1))
    }

    fn push(&mut self, block: usize, effect: Effect, rank: usize) {
        self.blocks[block].statements.push(Statement { values: Vec::new(), effect, rank });
    }

    fn add_store(&mut self, block: usize, store: usize, value: usize, splits: &[bool]) {
        match self.steps[value].action {
            Action::Broadcast(source)
                if self.steps[store].action.access() == Some((source, true)) => {}
            Action::Select(select, yes, no)
                if splits[value] && self.blocks[block].depth < DEEPEST =>
            {
                for (arm, value) in self.branch(block, select, value).into_iter().zip([yes, no]) {
                    self.add_store(arm, store, value, splits);
                }
            }
            _ => self.push(block, Effect::Store { store, value }, 0),
        }
    }

    /// The blocks within `block` that run when `condition` is 1, and when it is 0.
    fn branch(&mut self, block: usize, condition: usize, member: usize) -> [usize; 2] {
        let (condition, is_inverted) = without_inverters(self.steps, condition);
        let odds =
            if is_inverted { 1.0 - self.steps[member].odds } else { self.steps[member].odds };
        let end = self.blocks[block].statements.len();
        // Writes to a memory keep their order, so one can join only the last statement.
        let is_write = matches!(self.steps[member].action, Action::Write(..));
        let known = self.blocks[block].branches.get(&condition).copied();
        let statement = known.filter(|&known| !is_write || known + 1 == end).unwrap_or_else(|| {
            let arms = self.add_arms(Position { block, statement: end });
            self.push(block, Effect::If { condition, odds, arms, members: Vec::new() }, 0);
            self.blocks[block].branches.insert(condition, end);
            end
        });
        let Effect::If { arms: [yes, no], ref mut members, .. } =
            self.blocks[block].statements[statement].effect
        else {
            unreachable!("only `if` statements are listed as branches")
        };
        members.push(member);
        if is_inverted { [no, yes] } else { [yes, no] }
    }

    /// Numbers the statements from `next` on, and notes what each needs and changes.
    fn rank(&mut self, block: usize, next: &mut usize) {
        for statement in 0..self.blocks[block].statements.len() {
            let own = &mut self.blocks[block].statements[statement];
            (own.rank, *next) = (*next, *next + 1);
            let place = Position { block, statement };
            let (change, operands) = match own.effect {
                Effect::Store { store, value } => (Some(store), vec![value]),
                // Within a branch it has no enable.
                Effect::Write(step) => {
                    (Some(step), self.steps[step].action.operands().skip(block.min(1)).collect())
                }
                Effect::If { condition, arms, .. } => {
                    arms.into_iter().for_each(|arm| self.rank(arm, next));
                    (None, vec![condition])
                }
                Effect::Yield(value) => (None, vec![value]),
            };
            if let Some((slot, _)) = change.and_then(|step| self.steps[step].action.access()) {
                self.changes.entry(slot).or_insert(place);
            }
            operands.into_iter().for_each(|operand| self.need(operand, self.at(place)));
        }
    }

    fn at(&self, place: Position) -> Uses {
        Uses { place, last: self.blocks[place.block].statements[place.statement].rank }
    }

    fn need(&mut self, step: usize, used: Uses) {
        self.uses[step] = Some(self.uses[step].map_or(used, |other| Uses {
            place: self.dominator(used.place, other.place),
            last: used.last.max(other.last),
        }));
    }

    /// The latest position that comes before both on every path.
    fn dominator(&self, mut a: Position, mut b: Position) -> Position {
        while a.block != b.block {
            let deeper = if self.blocks[a.block].depth > self.blocks[b.block].depth {
                &mut a
            } else {
                &mut b
            };
            *deeper = self.blocks[deeper.block].parent;
        }
        Position { statement: a.statement.min(b.statement), ..a }
    }

    /// Places a step, once all of its users have their places.
    fn place(&mut self, index: usize, may_branch: bool) {
        let (Some(mut used), action) = (self.uses[index], self.steps[index].action) else {
            return;
        };
        let is_rematerialized = match action {
            Action::Constant(_) | Action::Broadcast(_) => true,
            Action::Unary(Unary::Copy, a) => self.is_leaf(a),
            Action::Binary(op, a, b) => {
                op != Binary::Mul
                    && self.is_leaf(a)
                    && matches!(self.steps[b].action, Action::Constant(_))
            }
            _ => false,
        };
        if !is_rematerialized {
            used = self.at(used.place);
        }
        let change = action.access().and_then(|(slot, _)| self.changes.get(&slot));
        match change.filter(|&&change| self.at(change).last < used.last) {
            Some(&change) => used = self.at(self.dominator(used.place, change)),
            None => self.is_rematerialized[index] = is_rematerialized,
        }

        let Uses { place, last } = used;
        if !self.is_rematerialized[index] {
            self.blocks[place.block].statements[place.statement].values.push(index);
        }
        match action {
            Action::Select(select, yes, no)
                if may_branch && self.blocks[place.block].depth < DEEPEST =>
            {
                let arms = self.add_arms(place);
                for (block, value) in arms.into_iter().zip([yes, no]) {
                    self.push(block, Effect::Yield(value), last);
                    self.need(value, Uses { place: Position { block, statement: 0 }, last });
                }
                self.need(select, used);
                self.arms.insert(index, arms);
            }
            _ => action.operands().for_each(|operand| self.need(operand, used)),
        }
    }

    fn is_leaf(&self, step: usize) -> bool {
        matches!(self.steps[step].action, Action::Broadcast(_))
    }

    /// The operations in an average run of `block`. Marks the branches there that are worth having.
    fn weigh(&self, block: usize, is_profitable: &mut [bool]) -> f32 {
        // The cost of a choice, and whether that is as a branch.
        let choose =
            |arms: [usize; 2], odds: f32, selects: f32, miss: f32, is_profitable: &mut [bool]| {
                let [yes, no] = arms.map(|arm| self.weigh(arm, is_profitable));
                let as_branch = odds * yes + (1.0 - odds) * no + miss * odds.min(1.0 - odds);
                (1.0 + as_branch.min(yes + no + selects), as_branch < yes + no + selects)
            };
        let mut total = 0.0;
        for Statement { values, effect, .. } in &self.blocks[block].statements {
            for &value in values {
                let (Step { width, odds, .. }, mut cost) = (self.steps[value], 1.0);
                if let Some(&arms) = self.arms.get(&value) {
                    let selects = if width == 1 { -BRANCH_AROUND_BITS } else { 0.5 };
                    (cost, is_profitable[value]) =
                        choose(arms, odds, selects, MISS_AROUND_VALUES, is_profitable);
                    cost = cost.max(1.0);
                }
                total += cost;
            }
            total += match *effect {
                Effect::Store { .. } => 2.0,
                Effect::Write(_) => 4.0,
                Effect::Yield(value) => {
                    f32::from(self.is_rematerialized[value] && !self.steps[value].action.is_leaf())
                }
                Effect::If { arms, odds, ref members, .. } => {
                    let selects = members.len() as f32;
                    let (cost, branches) =
                        choose(arms, odds, selects, MISS_AROUND_STORES, is_profitable);
                    members.iter().for_each(|&step| is_profitable[step] = branches);
                    cost
                }
            };
        }
        total
    }
}
