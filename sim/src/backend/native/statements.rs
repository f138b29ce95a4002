//! From the steps of a scalar kernel to statements.

use rustc_hash::FxHashSet;

use super::branches::{BranchTree, Effect};
use super::program::{Expression, Operand, Relation, Source, Statement, Test};
use crate::ir::{Binary, Unary};
use crate::schedule::kernel::{Action, Flags, Sleep, Step, without_inverters};
use crate::schedule::layout::Slot;
use crate::schedule::sleep::joined;

/// A store that changes its slot more seldom than this branches on that.
const RARE_CHANGE: f32 = 0.1;
/// One that does so more often than this wakes its readers without a look.
const SURE_CHANGE: f32 = 0.85;

/// The kernel with `steps`, which has `if` statements if it `branches`.
pub(super) fn of_kernel(steps: &[Step], sleep: &Sleep, branches: bool) -> Statement {
    let tree = BranchTree::new(steps, branches);
    let mut writer = Writer {
        steps,
        sleep,
        is_test: only_tested(steps, &tree),
        locals: vec![None; steps.len()],
        repeated: Vec::new(),
        count: 0,
        out: Vec::new(),
    };
    let body = writer.block(&tree, 0, 1.0, None);
    Statement::Kernel { locals: writer.count, body }
}

/// For each step, whether it is a comparison that needs no local, as each of its users can make it.
fn only_tested(steps: &[Step], tree: &BranchTree<'_>) -> Vec<bool> {
    let changes =
        steps.iter().filter_map(|step| step.action.access().filter(|&(_, is_write)| is_write));
    let changed = FxHashSet::<Slot>::from_iter(changes.map(|(slot, _)| slot));
    // Such a value may be different by the time of a later use.
    let mut is_fleeting = vec![false; steps.len()];
    for (index, Step { action, .. }) in steps.iter().enumerate() {
        let is_changed = action.access().is_some_and(|(slot, _)| changed.contains(&slot));
        let follows = action.operands().any(|operand| is_fleeting[operand]);
        is_fleeting[index] = tree.is_rematerialized[index] && (is_changed || follows);
    }
    let mut is_test = vec![true; steps.len()];
    for (index, &Step { action, .. }) in steps.iter().enumerate().rev() {
        let is_steady =
            tree.is_rematerialized[index] || !action.operands().any(|own| is_fleeting[own]);
        is_test[index] &= is_steady && as_test(steps, index).is_some();
        let tests_first = matches!(action, Action::Select(..) | Action::Write(..))
            || without_inverters(steps, index).0 != index;
        action.operands().skip(tests_first.into()).for_each(|operand| is_test[operand] = false);
    }
    is_test
}

/// A step that compares, as its relation and its operands, of which the second may be a mask instead.
fn as_test(steps: &[Step], index: usize) -> Option<(Relation, usize, Result<usize, u64>)> {
    match (steps[index].action, steps[index].width) {
        (Action::Binary(Binary::Eq, a, b), _) => Some((Relation::Equal, a, Ok(b))),
        (Action::Binary(Binary::Lt, a, b), _) => Some((Relation::Less, a, Ok(b))),
        (Action::Unary(Unary::Copy, a), 1) => Some((Relation::Overlap, a, Err(1))),
        (Action::Binary(op, a, b), 1) => match (op, steps[b].action) {
            (Binary::Shr, Action::Constant(bit @ ..64)) => {
                Some((Relation::Overlap, a, Err(1 << bit)))
            }
            (Binary::Xor, Action::Constant(1)) if steps[a].width == 1 => {
                Some((Relation::Equal, a, Err(0)))
            }
            _ => None,
        },
        _ => None,
    }
}

struct Writer<'a> {
    steps: &'a [Step],
    sleep: &'a Sleep,
    is_test: Vec<bool>,
    /// For each step, the local that has it at this place.
    locals: Vec<Option<usize>>,
    /// The rematerialized steps that have one, which they lose at the end of their block.
    repeated: Vec<usize>,
    count: usize,
    /// The open block.
    out: Vec<Statement>,
}

impl Writer<'_> {
    /// A block that runs with these `odds`. If it has a value, that goes to the local `result`.
    fn block(
        &mut self,
        tree: &BranchTree<'_>,
        block: usize,
        odds: f32,
        result: Option<usize>,
    ) -> Vec<Statement> {
        let (outer, repeated, mut wakes) =
            (std::mem::take(&mut self.out), self.repeated.len(), Vec::new());
        for statement in &tree.blocks[block].statements {
            let yielded =
                if let Effect::Yield(value) = statement.effect { Some(value) } else { None };
            for &index in statement.values.iter().rev() {
                if self.is_test[index] {
                    continue;
                }
                let local =
                    result.filter(|_| yielded == Some(index)).unwrap_or_else(|| self.new_local());
                match (self.steps[index].action, tree.arms.get(&index)) {
                    (Action::Select(bit, ..), Some(&arms)) => {
                        self.branch(tree, (bit, self.steps[index].odds), arms, odds, Some(local))
                    }
                    _ => self.assign(local, index),
                }
                self.locals[index] = Some(local);
            }
            match statement.effect {
                Effect::Store { store, value } => wakes.extend(self.store(store, value, odds)),
                Effect::Write(index) => self.write(index, block == 0),
                Effect::If { condition, odds: own, arms, .. } => {
                    self.branch(tree, (condition, own), arms, odds, None)
                }
                Effect::Yield(value) => {
                    let local = result.expect("it is an arm of a select");
                    if self.locals[value].is_none() {
                        self.assign(local, value);
                    } else if self.locals[value] != result {
                        let (width, value) = (self.steps[value].width, self.operand(value));
                        self.out.push(Statement::Assign {
                            local,
                            width,
                            value: Expression::Unary(Unary::Copy, value),
                        });
                    }
                }
            }
        }
        self.out.extend(joined(wakes).into_iter().map(Statement::Set));
        self.repeated.drain(repeated..).for_each(|step| self.locals[step] = None);
        std::mem::replace(&mut self.out, outer)
    }

    fn branch(
        &mut self,
        tree: &BranchTree<'_>,
        (bit, odds): (usize, f32),
        [yes, no]: [usize; 2],
        outer: f32,
        result: Option<usize>,
    ) {
        let test = self.test(bit);
        let arms = [(yes, odds), (no, 1.0 - odds)]
            .map(|(arm, odds)| self.block(tree, arm, outer * odds, result));
        self.out.push(Statement::If { test, odds, arms });
    }

    fn new_local(&mut self) -> usize {
        self.count += 1;
        self.count - 1
    }

    /// Returns the flags that are still to be set.
    fn store(&mut self, store: usize, value: usize, odds_of_block: f32) -> Vec<Flags> {
        let (slot, _) = self.steps[store].action.access().expect("it is a store");
        let (value, wakes) =
            (self.operand(value), self.sleep.watched.get(&slot).cloned().unwrap_or_default());
        let (plain, odds) =
            (Statement::Store { slot, value, wakes: Vec::new() }, self.steps[store].odds);
        if wakes.is_empty() || odds > SURE_CHANGE {
            self.out.push(plain);
            return wakes;
        } else if odds < RARE_CHANGE * odds_of_block {
            let old = Operand { source: Source::Slot(slot), width: 8 * slot.size as u32 };
            let test =
                Test { relation: Relation::Equal, operands: [old, value], is_inverted: true };
            let changes =
                [plain].into_iter().chain(wakes.into_iter().map(Statement::Set)).collect();
            self.out.push(Statement::If {
                test,
                odds: odds / odds_of_block,
                arms: [changes, Vec::new()],
            });
        } else {
            self.out.push(Statement::Store { slot, value, wakes });
        }
        Vec::new()
    }

    fn write(&mut self, index: usize, has_enable: bool) {
        let Action::Write(memory, write) = self.steps[index].action else {
            unreachable!("it is a write")
        };
        let is_always = matches!(self.steps[write.enable].action, Action::Constant(1));
        let enable = (has_enable && !is_always).then(|| self.test(write.enable));
        let [address, data] = [write.address, write.data].map(|step| self.operand(step));
        let (mask, wakes) =
            (write.mask.map(|mask| self.operand(mask)), self.sleep.watched.get(&memory.first));
        let wakes = wakes.cloned().unwrap_or_default();
        self.out.push(Statement::Write { memory, enable, address, data, mask, wakes });
    }

    fn operand(&mut self, step: usize) -> Operand {
        let source = match (self.locals[step], self.steps[step].action) {
            (Some(local), _) => Source::Local(local),
            (_, Action::Constant(constant)) => Source::Constant(constant),
            (_, Action::Broadcast(slot)) => Source::Slot(slot),
            _ => {
                let local = self.new_local();
                self.assign(local, step);
                self.locals[step] = Some(local);
                self.repeated.push(step);
                Source::Local(local)
            }
        };
        Operand { source, width: self.steps[step].width }
    }

    /// That `bit` is 1.
    fn test(&mut self, bit: usize) -> Test {
        let comparison = if self.locals[bit].is_none() { self.comparison(bit) } else { None };
        comparison.unwrap_or_else(|| Test::any(self.operand(bit), 1))
    }

    fn comparison(&mut self, step: usize) -> Option<Test> {
        Some(match as_test(self.steps, step)? {
            (Relation::Equal, bit, Err(_)) => self.test(bit).inverted_if(true),
            (_, bit, Err(1)) if self.steps[bit].width == 1 => self.test(bit),
            (relation, a, b) => {
                let operands =
                    [self.operand(a), b.map_or_else(Operand::constant, |b| self.operand(b))];
                Test { relation, operands, is_inverted: false }
            }
        })
    }

    fn assign(&mut self, local: usize, step: usize) {
        let Step { action, width, .. } = self.steps[step];
        let is_comparison = matches!(action, Action::Binary(Binary::Eq | Binary::Lt, ..));
        let inverts_test = without_inverters(self.steps, step).0 != step
            && action.operands().take(1).all(|bit| self.is_test[bit]);
        let value = match action {
            _ if is_comparison || inverts_test => {
                Expression::Test(self.comparison(step).expect("it compares"))
            }
            Action::Constant(_) | Action::Broadcast(_) => {
                Expression::Unary(Unary::Copy, self.operand(step))
            }
            Action::Read(memory, address) => Expression::Read(memory, self.operand(address)),
            Action::Unary(op, a) => Expression::Unary(op, self.operand(a)),
            Action::Binary(op, a, b) => Expression::Binary(op, self.operand(a), self.operand(b)),
            Action::Select(bit, yes, no) => {
                Expression::Select(self.test(bit), self.operand(yes), self.operand(no))
            }
            Action::Load(_) | Action::Store(..) | Action::Write(..) => {
                unreachable!("it is no scalar value")
            }
        };
        self.out.push(Statement::Assign { local, width, value });
    }
}
