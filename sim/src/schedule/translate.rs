//! From scheduled work to kernels: gives a place to each value that outlives its kernel.

use std::collections::{HashMap, HashSet};

use crate::ir::{Ir, Op, RegisterId, Value};
use crate::lower::lanes::padded;
use crate::schedule::layout::{Layout, Slot, size_of_lane};
use crate::schedule::program::{Access, Action, Body, Kernel, Move, Program, Step};
use crate::schedule::sinks::Change;
use crate::schedule::wake::Sleep;
use crate::schedule::{Draft, Work};

/// The last use of a value that is observed after the program.
const FOREVER: usize = usize::MAX;

struct Translator<'a> {
    ir: &'a Ir,
    layout: &'a mut Layout,
    /// For each value, the last kernel that uses it.
    last_uses: HashMap<Value, usize>,
    slots: HashMap<Value, Slot>,
    /// Temporaries that are no longer needed, by the size and number of their lanes. Using them
    /// again keeps a tick's data in the cache.
    free: HashMap<(usize, usize), Vec<Slot>>,
    /// For each kernel, the temporaries that it is the last to use.
    expiring: Vec<Vec<Value>>,
    temporaries: Temporaries,
    /// The registers that earlier kernels have changed.
    changed: HashSet<RegisterId>,
}

/// What becomes of the place of a value after its last use.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Temporaries {
    Recycled,
    /// It holds the value while the kernel that makes it sleeps.
    Kept,
}

pub(crate) fn translate(
    ir: &Ir,
    layout: &mut Layout,
    drafts: &[Draft],
    observed: &[Value],
    temporaries: Temporaries,
) -> (Program, Vec<Slot>) {
    let mut last_uses = HashMap::new();
    for (index, draft) in drafts.iter().enumerate() {
        let operands = draft.work.iter().flat_map(|work| work.operands(ir));
        last_uses.extend(operands.chain([draft.kind.guard.enable]).map(|value| (value, index)));
    }
    last_uses.extend(observed.iter().map(|&value| (value, FOREVER)));
    let (slots, free, expiring) = (HashMap::new(), HashMap::new(), vec![Vec::new(); drafts.len()]);
    let mut translator = Translator {
        ir,
        layout,
        last_uses,
        slots,
        free,
        expiring,
        temporaries,
        changed: HashSet::new(),
    };
    let kernels = drafts
        .iter()
        .enumerate()
        .flat_map(|(index, draft)| translator.kernels(index, draft))
        .collect();
    translator.changed.clear();
    (
        Program { kernels, audit: None },
        observed.iter().map(|&value| translator.slot(value)).collect(),
    )
}

/// The steps of one loop so far.
#[derive(Default)]
struct Steps {
    steps: Vec<Step>,
    of_value: HashMap<Value, usize>,
}

impl Steps {
    fn push(&mut self, action: Action, width: u32) -> usize {
        self.steps.push(Step { action, width });
        self.steps.len() - 1
    }
}

impl Translator<'_> {
    fn kernels(&mut self, index: usize, draft: &Draft) -> Vec<Kernel> {
        let guards = [draft.kind.guard.edge, draft.kind.guard.enable];
        let guards: Vec<Slot> = guards
            .into_iter()
            .filter(|&guard| guard != Value::ONE)
            .map(|guard| self.slot(guard))
            .collect();
        let bodies = match draft.kind.shape {
            None => {
                let all = draft.work.iter().map(|work| self.moves(work));
                all.filter(|moves| !moves.is_empty()).map(Body::Moves).collect()
            }
            Some((lanes, access)) => {
                let mut steps = Steps::default();
                draft.work.iter().for_each(|&work| self.add_steps(index, work, &mut steps));
                let lanes = if access == Access::Rows { padded(lanes) } else { lanes };
                vec![Body::Loop { lanes, access, steps: steps.steps }]
            }
        };
        self.changed.extend(draft.work.iter().filter_map(|work| match *work {
            Work::Change(Change::Store(register, _)) => Some(register),
            _ => None,
        }));
        for value in std::mem::take(&mut self.expiring[index]) {
            let slot = self.slots[&value];
            self.free.entry((slot.size, padded(self.ir[value].lanes))).or_default().push(slot);
        }
        bodies
            .into_iter()
            .map(|body| Kernel { guards: guards.clone(), body, sleep: Sleep::default() })
            .collect()
    }

    /// The place of a register, of a constant, or of a value from an earlier kernel.
    fn slot(&mut self, value: Value) -> Slot {
        let node = &self.ir[value];
        match node.op {
            Op::Register(register) if !self.changed.contains(&register) => {
                self.layout.register(self.ir, register)
            }
            Op::Constant(constant) => *self.slots.entry(value).or_insert_with(|| {
                let slot = self.layout.allocate(node.width, 1);
                self.layout.preset(slot, constant);
                slot
            }),
            _ => self.slots[&value],
        }
    }

    /// A place for `value` until its last use, or for good if it `is_preset`.
    fn temporary(&mut self, value: Value, is_preset: bool) -> Slot {
        let (node, last_use) = (&self.ir[value], self.last_uses[&value]);
        let mut recycled = None;
        if last_use != FOREVER && !is_preset && self.temporaries == Temporaries::Recycled {
            self.expiring[last_use].push(value);
            recycled = self
                .free
                .get_mut(&(size_of_lane(node.width), padded(node.lanes)))
                .and_then(Vec::pop);
        }
        let slot = recycled.unwrap_or_else(|| self.layout.allocate(node.width, node.lanes));
        self.slots.insert(value, slot);
        slot
    }

    fn moves(&mut self, work: &Work) -> Vec<Move> {
        let Work::Compute(value) = *work else { unreachable!("state changes in loops") };
        let Op::Gather(sources) = &self.ir[value].op else { unreachable!("only gathers move") };
        let has_constants =
            sources.iter().any(|&(source, _)| self.ir.as_constant(source).is_some());
        let (target, mut moves) = (self.temporary(value, has_constants), Vec::<Move>::new());
        for (lane, &(source, source_lane)) in sources.iter().enumerate() {
            let to = target.lane(lane);
            if let Some(constant) = self.ir.as_constant(source) {
                self.layout.preset(to, constant);
                continue;
            }
            let from = self.slot(source).lane(source_lane);
            match moves.last_mut() {
                Some(run) if run.from.lane(run.count) == from && run.to.lane(run.count) == to => {
                    run.count += 1
                }
                _ => moves.push(Move { from, to, count: 1 }),
            }
        }
        moves
    }

    fn add_steps(&mut self, kernel: usize, work: Work, steps: &mut Steps) {
        let ir = self.ir;
        let value = match work {
            Work::Compute(value) => value,
            Work::Change(Change::Store(register, value)) => {
                let value = self.operand(value, steps);
                steps.push(Action::Store(self.layout.register(ir, register), value), 0);
                return;
            }
            Work::Change(Change::Write { memory, enable, address, data, mask }) => {
                let [enable, address, data] =
                    [enable, address, data].map(|value| self.operand(value, steps));
                let mask = mask.map(|mask| self.operand(mask, steps));
                steps.push(
                    Action::Write {
                        table: self.layout.memory(ir, memory),
                        enable,
                        address,
                        data,
                        mask,
                    },
                    0,
                );
                return;
            }
        };
        let action = match ir[value].op {
            Op::Gather(ref sources) => {
                Action::Broadcast(self.slot(sources[0].0).lane(sources[0].1))
            }
            Op::Read(memory, address) => {
                Action::Read(self.layout.memory(ir, memory), self.operand(address, steps))
            }
            Op::Unary(op, a) => Action::Unary(op, self.operand(a, steps)),
            Op::Binary(op, a, b) => {
                Action::Binary(op, self.operand(a, steps), self.operand(b, steps))
            }
            Op::Select(select, a, b) => Action::Select(
                self.operand(select, steps),
                self.operand(a, steps),
                self.operand(b, steps),
            ),
            Op::Register(_) => Action::Broadcast(self.slot(value)),
            Op::Constant(_) => unreachable!("it is written where it is used"),
        };
        let step = steps.push(action, ir[value].width);
        steps.of_value.insert(value, step);
        if self.last_uses.get(&value).is_some_and(|&last| last > kernel) {
            steps.push(Action::Store(self.temporary(value, false), step), 0);
        }
    }

    fn operand(&mut self, value: Value, steps: &mut Steps) -> usize {
        if let Some(&step) = steps.of_value.get(&value) {
            return step;
        }
        let node = &self.ir[value];
        let action = match node.op {
            Op::Constant(constant) => Action::Constant(constant),
            _ if node.lanes == 1 => Action::Broadcast(self.slot(value)),
            _ => Action::Load(self.slot(value)),
        };
        let step = steps.push(action, node.width);
        steps.of_value.insert(value, step);
        step
    }
}
