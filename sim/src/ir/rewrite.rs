//! How passes change the IR. Nodes are immutable, so a pass builds them all anew, in their order.

use rustc_hash::FxHashMap;

use crate::ir::{Ir, Node, Op, Register, RegisterId, Update, Value, When, WritePort};

impl Ir {
    /// Builds each node again, from its new operands and the present types of the state, unless
    /// `replace` builds something else for it. That is given the old value and the new operation.
    pub fn rewrite(&mut self, mut replace: impl FnMut(&mut Self, Value, &Op) -> Option<Value>) {
        let old = std::mem::replace(&mut self.nodes, Self::new().nodes);
        self.nodes.reserve(old.len());
        let mut values: Vec<Value> = Vec::with_capacity(old.len());
        for (value, Node { op, width, .. }) in (0..).map(Value).zip(old) {
            let op = op.map(|operand| values[operand.index()]);
            values.push(replace(self, value, &op).unwrap_or_else(|| self.build(op, width)));
        }

        let renew = |value: &mut Value| *value = values[value.index()];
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
