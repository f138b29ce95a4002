//! Prunes trees of multiplexers by what the choices above them imply.
//!
//! Nested `if` and `case` statements test one condition at several levels of a tree. Within an arm
//! its outcome is known, so the inner tests are decided.

use rustc_hash::FxHashMap;

use crate::ir::{Before, Binary, Ir, Op, Value, width_of};

/// How deep a condition is taken apart, and put together.
const DEEPEST: usize = 4;

pub(super) fn run(ir: &mut Ir, outputs: &[usize]) -> bool {
    let uses = ir.uses(outputs);
    let mut is_inner = vec![false; uses.len()];
    for value in ir.values().filter(|value| uses[value.index()] > 0) {
        if let Op::Select(_, yes, no) = ir[value].op {
            [yes, no].iter().for_each(|arm| is_inner[arm.index()] = uses[arm.index()] == 1);
        }
    }
    let mut facts = Facts::default();
    ir.rebuild(|ir, old, value, _| {
        let is_root = uses[value.index()] > 0 && !is_inner[value.index()];
        (is_root && matches!(old[value].op, Op::Select(..)))
            .then(|| prune(ir, old, value, &is_inner, &mut facts))
    })
}

/// What is left to do for a tree, which may be too deep for recursion.
enum Task {
    /// Gives a value, which may be rebuilt if it is the tree's own.
    Visit {
        value: Value,
        is_own: bool,
    },
    Assume(Value, bool),
    /// Goes back to this many facts.
    Forget(usize),
    /// Joins the last two values by this condition, and is told whether its second arm is the tree's own.
    Select(Value, bool),
}

fn prune(ir: &mut Ir, old: &Before, root: Value, is_inner: &[bool], facts: &mut Facts) -> Value {
    let (mut tasks, mut values) = (vec![Task::Visit { value: root, is_own: true }], Vec::new());
    while let Some(task) = tasks.pop() {
        match task {
            Task::Visit { value, is_own } => {
                let visit =
                    |value: Value| Task::Visit { value, is_own: is_own && is_inner[value.index()] };
                if let Some(&known) = facts.known.get(&value) {
                    values.push(ir.constant(known));
                } else if let Op::Select(condition, yes, no) = old[value].op {
                    let forget = || Task::Forget(facts.learnt.len());
                    match facts.decide(old, condition, DEEPEST) {
                        Some(holds) => tasks.push(visit(if holds { yes } else { no })),
                        None if is_own => {
                            tasks.push(Task::Select(condition, is_inner[no.index()]));
                            tasks.extend([forget(), visit(no), Task::Assume(condition, false)]);
                            tasks.extend([forget(), visit(yes), Task::Assume(condition, true)]);
                        }
                        None => values.push(old.renewed(value)),
                    }
                } else {
                    values.push(old.renewed(value));
                }
            }
            Task::Assume(condition, holds) => facts.assume(old, condition, holds.into(), DEEPEST),
            Task::Forget(count) => facts.forget(count),
            Task::Select(condition, owns_no) => {
                let [no, yes] = [(); 2].map(|()| values.pop().expect("both arms are done"));
                let condition = old.renewed(condition);
                values.push(match ir[no].op {
                    // Neighbouring cases with one result are one case.
                    Op::Select(other, same, rest) if owns_no && same == yes => {
                        let either = ir.or(condition, other);
                        ir.select(either, yes, rest)
                    }
                    _ => ir.select(condition, yes, no),
                });
            }
        }
    }
    values[0]
}

/// What old values are known to be, at one place in a tree.
#[derive(Default)]
struct Facts {
    known: FxHashMap<Value, u64>,
    /// In the order in which they became known.
    learnt: Vec<Value>,
}

impl Facts {
    fn assume(&mut self, old: &Before, value: Value, known: u64, depth: usize) {
        if self.known.contains_key(&value) {
            return;
        }
        self.known.insert(value, known);
        self.learnt.push(value);
        let (Op::Binary(op, a, b), 1, 1..) = (&old[value].op, old[value].width, depth) else {
            return;
        };
        let are_bits = old[*a].width <= 1 && old[*b].width <= 1;
        match (op, known, &old[*b].op) {
            (Binary::Eq, 1, &Op::Constant(constant)) if width_of(constant) <= old[*a].width => {
                self.assume(old, *a, constant, depth - 1)
            }
            (Binary::Xor, _, Op::Constant(1)) if are_bits => {
                self.assume(old, *a, known ^ 1, depth - 1)
            }
            (Binary::And, 1, _) | (Binary::Or, 0, _) if are_bits => {
                [*a, *b].into_iter().for_each(|own| self.assume(old, own, known, depth - 1))
            }
            _ => {}
        }
    }

    fn forget(&mut self, count: usize) {
        self.learnt.drain(count..).for_each(|value| _ = self.known.remove(&value));
    }

    /// The level of `bit`, if the facts give it.
    fn decide(&self, old: &Before, bit: Value, depth: usize) -> Option<bool> {
        if let Some(&known) = self.known.get(&bit) {
            return Some(known == 1);
        }
        let (&Op::Binary(op, a, b), 1..) = (&old[bit].op, depth) else { return None };
        let are_bits = old[a].width <= 1 && old[b].width <= 1;
        let of = |bit| self.decide(old, bit, depth - 1);
        match (op, &old[b].op) {
            (Binary::Eq, &Op::Constant(constant)) => Some(*self.known.get(&a)? == constant),
            (Binary::Xor, Op::Constant(1)) if are_bits => Some(!of(a)?),
            (Binary::And | Binary::Or, _) if are_bits => {
                let (ruling, levels) = (op == Binary::Or, [of(a), of(b)]);
                let is_ruled = levels.contains(&Some(ruling));
                (is_ruled || !levels.contains(&None)).then_some(is_ruled == ruling)
            }
            _ => None,
        }
    }
}
