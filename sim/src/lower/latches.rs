//! Lowers latches: to registers that take their data in each round in which they are open.
//!
//! The latch of a clock gate would make a design work at both edges, and after each change of its
//! inputs. But the gate's edge reads the latch's data instead. If no other state reads the latch, it
//! needs only to keep that data from the edge on, and those who observe it get a multiplexer.

use cyclane_hdl::netlist::{Edge, Op};
use indexmap::IndexMap;

use crate::ir::{Binary, Load, RegisterId, Rounds, Substitution, Update, Value, When, WritePort};
use crate::lower::{GroupNode, Lowering};

/// The blocking latches in a row that a change passes within one round. Each further one takes a round.
const MOST_IN_A_ROW: usize = 4;

/// One limb of a latch.
#[derive(Clone, Copy)]
struct Limb {
    owner: GroupNode,
    enable: Value,
    data: Value,
    is_blocking: bool,
}

impl Lowering<'_> {
    fn latches(&self) -> IndexMap<RegisterId, Limb> {
        let mut latches = IndexMap::new();
        for group in 0..self.placement.groups.len() {
            for (id, node) in self.module(group).indexed_nodes() {
                let Op::Latch(latch) = &node.op else { continue };
                let (owner, enable) = ((group, id), self.bit(group, Some(latch.enable)));
                let limbs = self.value(group, latch.data).limbs.into_iter();
                let limbs =
                    limbs.map(|data| Limb { owner, enable, data, is_blocking: latch.is_blocking });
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
        for (&id, &Limb { owner, enable, data, .. }) in &latches {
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
        self.see_through(&latches);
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

    /// Lets what acts in later rounds read the data of an open blocking latch, which the latch itself
    /// takes only as that round ends. In the first round the two are equal.
    fn see_through(&mut self, latches: &IndexMap<RegisterId, Limb>) {
        let mut clear = Vec::new();
        for (&id, &Limb { enable, data, is_blocking, .. }) in latches {
            if is_blocking && [enable, data].iter().all(|&own| self.pins(own).is_empty()) {
                clear.push([self.ir.load(id), enable, data]);
            }
        }
        if clear.is_empty() {
            return;
        }
        let (ir, mut through) = (&mut self.ir, Substitution::default());
        for _ in 0..MOST_IN_A_ROW {
            let shown = |&[held, enable, data]: &[Value; 3]| {
                let [enable, data] = [enable, data].map(|own| through.apply(ir, own));
                (held, ir.select(enable, data, held))
            };
            through = clear.iter().map(shown).collect();
        }
        for id in (0..ir.registers.len()).map(RegisterId) {
            let Some(mut update) = ir[id].update else { continue };
            let Update { when, next, load } = &mut update;
            let mut read = vec![&mut load.enable, &mut load.value];
            if when.rounds != Rounds::First {
                read.extend([&mut when.edge, &mut when.enable, next]);
            }
            read.into_iter().for_each(|own| *own = through.apply(ir, *own));
            ir[id].update = Some(update);
        }
        for index in 0..ir.memories.len() {
            let mut writes = std::mem::take(&mut ir.memories[index].writes);
            for port in writes.iter_mut().filter(|port| port.when.rounds != Rounds::First) {
                let WritePort { when, address, data, mask } = port;
                for own in [&mut when.edge, &mut when.enable, address, data, mask] {
                    *own = through.apply(ir, *own);
                }
            }
            ir.memories[index].writes = writes;
        }
        // The old tests stay too, as a loop that oscillates may come full circle within a round.
        for old in ir.changes.clone() {
            let new = through.apply(ir, old);
            ir.changes.extend((new != old).then_some(new));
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
