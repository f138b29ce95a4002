//! From drafts to kernels. Each value that outlives its kernel becomes a temporary with a slot.

use std::mem::take;

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Ir, Op, RegisterId, Value};
use crate::lower::lanes::{padded, size_of_lane};
use crate::schedule::Given;
use crate::schedule::kernel::{Action, Body, Kernel, Mode, Move, Step};
use crate::schedule::layout::{Layout, Slot, StateId, Storage, Variable};
use crate::schedule::work::{Change, Draft, Work};

/// The last use of a value that the host reads after the phase.
const FOREVER: usize = usize::MAX;

struct Translator<'a> {
    ir: &'a Ir,
    layout: &'a mut Layout,
    reuses: bool,
    /// For each value, the last draft that uses it.
    last_uses: FxHashMap<Value, usize>,
    /// The values that are in temporaries, and the constants that have slots.
    variables: FxHashMap<Value, Variable>,
    /// Slots to reuse, by the size and number of their lanes, and for each draft those that it frees.
    free: FxHashMap<(usize, usize), Vec<Slot>>,
    expiring: Vec<Vec<Variable>>,
    /// The registers that earlier kernels have changed, or that other threads do.
    changed: FxHashSet<RegisterId>,
    open: OpenKernel,
}

/// The kernel that is being written.
#[derive(Default)]
struct OpenKernel {
    reads: IndexSet<Variable>,
    writes: IndexSet<Variable>,
    steps: Vec<Step>,
    step_of: FxHashMap<Value, usize>,
}

/// The kernels of one phase, and where they leave `observed`.
pub(super) fn translate(
    ir: &Ir,
    layout: &mut Layout,
    drafts: &[Draft],
    observed: &[Value],
    given: Given,
    reuses: bool,
) -> (Vec<Kernel>, Vec<Variable>) {
    let mut last_uses = FxHashMap::default();
    for (index, draft) in drafts.iter().enumerate() {
        let operands = draft.work.iter().flat_map(|work| work.operands(ir));
        let guards = [draft.kind.guard.edge, draft.kind.guard.enable];
        last_uses.extend(operands.chain(guards).map(|value| (value, index)));
    }
    last_uses.extend(observed.iter().map(|&value| (value, FOREVER)));
    let expiring = vec![Vec::new(); drafts.len()];
    let changed = given.keys().filter_map(|&value| ir.as_register(value)).collect();
    let (variables, (free, open)) = (given, Default::default());
    let mut own =
        Translator { ir, layout, reuses, last_uses, variables, free, expiring, changed, open };
    let kernels = drafts.iter().enumerate().flat_map(|(i, draft)| own.kernels(i, draft)).collect();
    own.changed.clear();
    (kernels, observed.iter().map(|&value| own.variable(value)).collect())
}

impl Translator<'_> {
    /// The temporary of `value`, if that outlives its `draft`.
    fn result(&mut self, value: Value, draft: usize) -> Option<Variable> {
        self.last_uses.get(&value).filter(|&&last| last > draft)?;
        self.variables.get(&value).copied().or_else(|| Some(self.temporary(value, false)))
    }

    fn kernels(&mut self, index: usize, Draft { kind, work, .. }: &Draft) -> Vec<Kernel> {
        let guards = [kind.guard.edge, kind.guard.enable].into_iter().filter(|&g| g != Value::ONE);
        let guards = Vec::from_iter(guards.map(|guard| self.variable(guard)));
        let mut kernels = Vec::new();
        let mut close = |OpenKernel { reads, writes, step_of, .. }, body| {
            let values = step_of.into_iter().collect();
            kernels.push(Kernel { values, ..Kernel::new(guards.clone(), reads, writes, body) });
        };
        if let Some((lanes, mode)) = kind.shape {
            // The distances between its new slots then stay the same after an edit, and its code stays cached.
            if lanes > 1 {
                self.layout.end_line();
            }
            work.iter().for_each(|&work| self.add_steps(index, work));
            let lanes = if mode == Mode::Vector { padded(lanes) } else { lanes };
            let steps = take(&mut self.open.steps);
            close(take(&mut self.open), Body::Loop { lanes, mode, steps });
        } else {
            for &gather in work {
                let moves = self.moves(gather);
                if !moves.is_empty() {
                    close(take(&mut self.open), Body::Moves(moves));
                }
            }
        }
        for &work in work {
            if let Work::Change(Change::Store(register, _)) = work {
                self.changed.insert(register);
            }
        }
        for Variable { slot, words, .. } in take(&mut self.expiring[index]) {
            self.free.entry((slot.size, words)).or_default().push(slot);
        }
        kernels
    }

    /// Where a register, a constant, or a value from an earlier kernel is.
    fn variable(&mut self, value: Value) -> Variable {
        match self.ir[value].op {
            Op::Register(register) if !self.changed.contains(&register) => {
                self.layout.place(self.ir, StateId::Register(register))
            }
            Op::Constant(constant) => *self.variables.entry(value).or_insert_with(|| {
                let slot = self.layout.allocate(self.ir[value].width, 1);
                self.layout.preset(slot, constant);
                Variable { storage: Storage::Constant, slot, words: 1 }
            }),
            _ => self.variables[&value],
        }
    }

    /// A temporary for `value` until its last use, or for good if some lanes are `preset`.
    fn temporary(&mut self, value: Value, is_preset: bool) -> Variable {
        let (node, last_use) = (&self.ir[value], self.last_uses[&value]);
        let (is_reused, words) =
            (self.reuses && last_use != FOREVER && !is_preset, padded(node.lanes));
        let free = self.free.get_mut(&(size_of_lane(node.width), words)).filter(|_| is_reused);
        let slot =
            free.and_then(Vec::pop).unwrap_or_else(|| self.layout.allocate(node.width, words));
        let variable = Variable { storage: Storage::Temporary(value), slot, words };
        if is_reused {
            self.expiring[last_use].push(variable);
        }
        self.variables.insert(value, variable);
        variable
    }

    fn load(&mut self, value: Value) -> Slot {
        let variable = self.variable(value);
        self.open.reads.insert(variable);
        variable.slot
    }

    fn moves(&mut self, work: Work) -> Vec<Move> {
        let Work::Compute(value) = work else { unreachable!("state changes in loops") };
        let Op::Gather(sources) = &self.ir[value].op else { unreachable!("only gathers move") };
        let has_constants = sources.iter().any(|&(own, _)| self.ir.as_constant(own).is_some());
        let (target, mut moves) = (self.temporary(value, has_constants), Vec::<Move>::new());
        for (lane, &(source, source_lane)) in sources.iter().enumerate() {
            let to = target.slot.lane(lane);
            if let Some(constant) = self.ir.as_constant(source) {
                self.layout.preset(to, constant);
                continue;
            }
            let from = self.load(source).lane(source_lane);
            match moves.last_mut() {
                Some(run) if run.from.lane(run.count) == from && run.to.lane(run.count) == to => {
                    run.count += 1
                }
                _ => moves.push(Move { from, to, count: 1 }),
            }
        }
        if moves.is_empty() {
            self.variables.insert(value, Variable { storage: Storage::Constant, ..target });
        } else {
            self.open.writes.insert(target);
        }
        moves
    }

    fn add_steps(&mut self, draft: usize, work: Work) {
        let value = match work {
            Work::Compute(value) => value,
            Work::Change(change) => return self.add_change(change),
        };
        let action = match self.ir[value].op {
            Op::Gather(ref sources) => {
                Action::Broadcast(self.load(sources[0].0).lane(sources[0].1))
            }
            Op::Read(memory, address) => {
                self.open.reads.insert(self.layout.place(self.ir, StateId::Memory(memory)));
                Action::Read(self.layout.memory(self.ir, memory), self.operand(address))
            }
            Op::Unary(op, a) => Action::Unary(op, self.operand(a)),
            Op::Binary(op, a, b) => Action::Binary(op, self.operand(a), self.operand(b)),
            Op::Select(c, a, b) => {
                Action::Select(self.operand(c), self.operand(a), self.operand(b))
            }
            Op::Register(_) => Action::Broadcast(self.load(value)),
            Op::Constant(_) => unreachable!("it is written where it is used"),
        };
        let step = self.define(value, action);
        if let Some(temporary) = self.result(value, draft) {
            self.write(temporary, Action::Store(temporary.slot, step));
        }
    }

    fn add_change(&mut self, change: Change) {
        let operands = Vec::from_iter(change.operands().into_iter().map(|own| self.operand(own)));
        let target = self.layout.place(self.ir, change.target());
        let action = match change {
            Change::Store(..) => Action::Store(target.slot, operands[0]),
            Change::Write(memory, write) => {
                Action::Write(self.layout.memory(self.ir, memory), write.map(|v| self.operand(v)))
            }
        };
        self.write(target, action);
    }

    fn write(&mut self, target: Variable, action: Action) {
        self.open.writes.insert(target);
        self.open.steps.push(Step::new(action, 0));
    }

    fn define(&mut self, value: Value, action: Action) -> usize {
        self.open.step_of.insert(value, self.open.steps.len());
        self.open.steps.push(Step::new(action, self.ir[value].width));
        self.open.steps.len() - 1
    }

    /// The step that has `value`, which is loaded at its first use.
    fn operand(&mut self, value: Value) -> usize {
        if let Some(&step) = self.open.step_of.get(&value) {
            return step;
        }
        let action = match self.ir[value].op {
            Op::Constant(constant) => Action::Constant(constant),
            _ if self.ir[value].lanes == 1 => Action::Broadcast(self.load(value)),
            _ => Action::Load(self.load(value)),
        };
        self.define(value, action)
    }
}
