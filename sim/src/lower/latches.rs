//! Lowers latches: to registers that take their data in each round in which they are open.
//!
//! The latch of a clock gate would make a design work at both edges, and after each change of its
//! inputs. But the gate's edge reads the latch's data instead. If no other state reads the latch, it
//! needs only to keep that data from the edge on, and those who observe it get a multiplexer.

use cyclane_hdl::netlist::{Edge, Op};
use indexmap::IndexMap;

use crate::ir::{Binary, Load, RegisterId, Rounds, Substitution, Update, Value, When, WritePort};
use crate::lower::{GroupNode, Lowering};

/// One limb of a latch.
#[derive(Clone, Copy)]
struct Limb {
    owner: GroupNode,
    enable: Value,
    data: Value,
}

impl Lowering<'_> {
    fn latches(&self) -> IndexMap<RegisterId, Limb> {
        let mut latches = IndexMap::new();
        for group in 0..self.placement.groups.len() {
            for (id, node) in self.module(group).indexed_nodes() {
                let Op::Latch(latch) = &node.op else { continue };
                let (owner, enable) = ((group, id), self.bit(group, Some(latch.enable)));
                let limbs = self.value(group, latch.data).limbs.into_iter();
                let limbs = limbs.map(|data| Limb { owner, enable, data });
                latches.extend(self.registers[&owner].iter().copied().zip(limbs));
            }
        }
        latches
    }

    /// Finds the latches of one bit that are open while a pin is low, and steady while it is high.
    /// Unless it `simplifies` them, they stay latches like any other.
    pub(super) fn find_gates(&mut self, simplifies: bool) {
        if self.symbols.levels.is_empty() {
            return;
        }
        let limbs =
            self.registers.iter().flat_map(|(&node, all)| all.iter().map(move |&id| (id, node)));
        self.clocking.owners = limbs.collect();
        let mut replacements = Vec::new();
        for (id, Limb { enable, data, .. }) in self.latches() {
            let &[pin] = self.pins(enable) else { continue };
            let [low, high] = [false, true].map(|level| self.cofactor(enable, pin, level));
            let is_gate = self.ir[id].width == 1 && low == Value::ONE && self.pins(data).is_empty();
            if simplifies && is_gate && self.is_steady(high, pin, true, 0) {
                self.clocking.gates.insert(id, pin);
                replacements.push((self.ir.load(id), data));
            }
        }
        self.clocking.open_gates = replacements.into_iter().collect();
    }

    /// To be called once all other state is connected.
    pub(super) fn connect_latches(&mut self) {
        let latches = self.latches();
        let (is_read, mut observed) = (self.read_by_state(&latches), Vec::new());
        for (&id, &Limb { owner, enable, data }) in &latches {
            let held = self.ir.load(id);
            let Some(&pin) = self.clocking.gates.get(&id).filter(|_| !is_read[held.index()]) else {
                let follows_pin = !self.symbols.levels.is_empty()
                    && [enable, data].iter().any(|&own| !self.pins(own).is_empty());
                let rounds = if follows_pin { Rounds::All } else { Rounds::Later };
                let when = When { edge: enable, enable: Value::ONE, rounds };
                self.ir[id].update = Some(Update { when, next: data, load: Load::NONE });
                let is_same = self.ir.binary(Binary::Eq, held, data, 1);
                let changes = self.ir.select(is_same, Value::ZERO, enable);
                self.ir.changes.push(changes);
                continue;
            };
            let when =
                When { edge: self.flag(Edge { clock: pin, falling: false }), ..When::ALWAYS };
            self.ir[id].update = Some(Update { when, next: data, load: Load::NONE });
            let twin = self.ir.add_register(self.ir[id]);
            let stored = self.ir.load(twin);
            let shown = self.ir.select(enable, data, stored);
            self.follow(stored, held, false);
            let place = self.expose(vec![stored]);
            self.symbols.stored.insert(owner, place);
            observed.push((held, shown));
        }
        // The enable of one gate's latch may read that of another.
        let mut is_changing = !observed.is_empty();
        while std::mem::take(&mut is_changing) {
            let mut substitution = Substitution::from_iter(observed.iter().copied());
            for index in 0..self.ir.signals.len() {
                let old = self.ir.signals[index];
                self.ir.signals[index] = substitution.apply(&mut self.ir, old);
                is_changing |= self.ir.signals[index] != old;
            }
        }
    }

    /// For each value, whether state depends on it. The enable of a gate's latch counts only if that is read.
    fn read_by_state(&self, latches: &IndexMap<RegisterId, Limb>) -> Vec<bool> {
        if self.clocking.gates.is_empty() {
            return Vec::new();
        }
        let mut roots = Vec::from_iter(self.ir.registers.iter().flat_map(|own| own.inputs()));
        roots.extend(
            self.ir.memories.iter().flat_map(|own| &own.writes).flat_map(WritePort::inputs),
        );
        for (id, latch) in latches {
            roots.push(latch.data);
            roots.extend((!self.clocking.gates.contains_key(id)).then_some(latch.enable));
        }
        self.ir.cone(roots, |id| Vec::from_iter(latches.get(&id).map(|latch| latch.enable)))
    }
}
