//! How passes change the IR. Nodes are immutable, so a pass builds them all anew, in their order.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::ir::{Ir, Node, Op, Register, RegisterId, Update, Value, When, WritePort};

/// The nodes as they were before a [rebuild](Ir::rebuild).
pub(crate) struct Before {
    nodes: IndexSet<Node, FxBuildHasher>,
    /// What has become of those so far.
    values: Vec<Value>,
}

impl Before {
    /// The new value of an `old` one that has been rebuilt.
    pub fn renewed(&self, old: Value) -> Value {
        self.values[old.index()]
    }
}

impl std::ops::Index<Value> for Before {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value.index()]
    }
}

impl Ir {
    /// Builds each node again, from its new operands and the present types of the state, unless
    /// `replace` builds something else for it. That is given the old value and the new operation.
    pub fn rewrite(&mut self, mut replace: impl FnMut(&mut Self, Value, &Op) -> Option<Value>) {
        self.rebuild(|ir, _, value, op| replace(ir, value, op));
    }

    /// As [`rewrite`](Self::rewrite), for a pass that looks at the old nodes. Returns whether any differs.
    pub fn rebuild(
        &mut self,
        mut replace: impl FnMut(&mut Self, &Before, Value, &Op) -> Option<Value>,
    ) -> bool {
        let nodes = std::mem::replace(&mut self.nodes, Self::new().nodes);
        self.nodes.reserve(nodes.len());
        let mut before = Before { values: Vec::with_capacity(nodes.len()), nodes };
        for value in (0..before.nodes.len() as u32).map(Value) {
            let op = before[value].op.clone().map(|operand| before.renewed(operand));
            let new = replace(self, &before, value, &op);
            before.values.push(new.unwrap_or_else(|| self.build(op, before[value].width)));
        }

        let renew = |value: &mut Value| *value = before.renewed(*value);
        for Register { initial, update, .. } in &mut self.registers {
            renew(initial);
            if let Some(Update { when: When { edge, enable, .. }, next, load }) = update {
                [edge, enable, next, &mut load.enable, &mut load.value].into_iter().for_each(renew);
            }
        }
        for port in self.memories.iter_mut().flat_map(|memory| &mut memory.writes) {
            let WritePort { when: When { edge, enable, .. }, address, data, mask } = port;
            [edge, enable, address, data, mask].into_iter().for_each(renew);
        }
        self.signals.iter_mut().chain(&mut self.alarms).chain(&mut self.changes).for_each(renew);
        !self.nodes.iter().eq(&before.nodes)
            || self.values().any(|value| before.renewed(value) != value)
    }

    /// What every cycle needs: the inputs of all state, and the signals with the indices `outputs`.
    /// The other signals are computed only when somebody looks at them.
    pub fn roots(&self, outputs: &[usize]) -> Vec<Value> {
        let registers = self.registers_in_use().into_iter().flat_map(|(_, own, _)| own.inputs());
        let writes = self.memories.iter().flat_map(|own| &own.writes).flat_map(WritePort::inputs);
        let outputs = outputs.iter().map(|&signal| self.signals[signal]);
        registers.chain(writes).chain(outputs).chain(self.changes.iter().copied()).collect()
    }

    /// How often each value is used, as one of the [`roots`](Self::roots) or in their fan-in.
    pub fn uses(&self, outputs: &[usize]) -> Vec<u32> {
        let mut uses = vec![0; self.nodes.len()];
        self.roots(outputs).into_iter().for_each(|root| uses[root.index()] += 1);
        for value in self.values().rev() {
            if uses[value.index()] > 0 {
                self[value].op.operands().for_each(|operand| uses[operand.index()] += 1);
            }
        }
        uses
    }

    /// Gives the readers of each of `registers` what `build` makes of its entry, and returns whether
    /// there are any. The registers themselves are left to dead-code elimination.
    pub fn replace_registers<T>(
        &mut self,
        registers: Vec<(RegisterId, T)>,
        build: impl Fn(&mut Self, T) -> Value,
    ) -> bool {
        let (changes, mut registers) = (!registers.is_empty(), FxHashMap::from_iter(registers));
        if changes {
            self.rewrite(|ir, _, op| match op {
                Op::Register(id) => Some(build(ir, registers.remove(id)?)),
                _ => None,
            });
        }
        changes
    }

    /// The registers, in their order, that are no inputs and have not been replaced.
    pub fn registers_in_use(&self) -> Vec<(RegisterId, Register, Update)> {
        let mut ids = Vec::from_iter(self.values().filter_map(|value| self.as_register(value)));
        ids.sort_unstable_by_key(|id| id.0);
        ids.into_iter().filter_map(|id| Some((id, self[id], self[id].update?))).collect()
    }
}
