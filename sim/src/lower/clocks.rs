//! Lowers clocks, so that the engines stay cycle-based and a design with plain clocks pays nothing.
//!
//! | The clock | Its edge |
//! |---|---|
//! | A pin | An input that the host sets |
//! | Logic of one pin, and of state that stands still while it matters: wires, inverters and gates | The pin's edge, and what the logic gives with the pin high and with it low |
//! | Any other logic | Its value, against the value that an *edge detector* keeps from the round before |

use cyclane_hdl::netlist::{Edge, Module, Op as NetlistOp};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Binary, Ir, Load, Op, RegisterId, Rounds, Substitution, Update, Value, When};
use crate::lower::{Follower, GroupNode, Lowering};

/// The gates in a row that are still seen as gates. A clock behind more gets an edge detector.
const MOST_GATES: usize = 8;

#[derive(Default)]
pub(super) struct Clocking {
    /// The node behind each limb of state.
    pub owners: FxHashMap<RegisterId, GroupNode>,
    /// The latches of clock gates, each with the pin that opens it.
    pub gates: FxHashMap<RegisterId, usize>,
    /// Gives those latches the values that they have at the pin's rising edge.
    pub open_gates: Substitution,
    /// For each value so far, the pins whose levels it follows.
    pins: Vec<Vec<usize>>,
    /// For each pin at each level, the values under that level.
    cofactors: FxHashMap<(usize, bool), Substitution>,
    /// For each generated clock so far, when it rises.
    rising: FxHashMap<Value, When>,
    /// For the signal of each load so far, the bit that says that it has risen.
    detectors: FxHashMap<Value, Value>,
    /// The edges of pins that something acts on.
    used: FxHashSet<Edge>,
}

impl Lowering<'_> {
    /// Declares a flag for each edge of the top's clocks, if several may be in use. Where clocks are
    /// values, it declares their levels too.
    pub(super) fn declare_clocks(&mut self) {
        let mut edges = IndexSet::new();
        if self.modules.iter().any(Module::has_clock_values) {
            for clock in 0..self.module(0).clocks.len() {
                edges.extend([false, true].map(|falling| Edge { clock, falling }));
                let level = self.add_register(1, Value::ZERO, None);
                self.symbols.levels.push(level);
            }
        } else {
            for group in 0..self.placement.groups.len() {
                let module = self.module(group);
                let ports = module.memories.iter().flat_map(|memory| &memory.ports);
                let checks = module.checks.iter().flat_map(|check| check.edges.iter().copied());
                let own = module.registers().map(|(_, register)| register.edge);
                let own = own.chain(ports.map(|port| port.edge)).chain(checks);
                edges.extend(own.map(|edge| self.placement.top_edge(group, edge)));
            }
        }
        for &edge in &edges {
            let flag = (edges.len() > 1).then(|| self.add_register(1, Value::ZERO, None));
            self.symbols.edges.push((edge, flag));
        }
    }

    /// Forgets the edges that nothing acts on. If one remains, it needs no flag.
    pub(super) fn drop_unused_edges(&mut self) {
        self.symbols.edges.retain(|(edge, _)| self.clocking.used.contains(edge));
        if let [(_, flag)] = &mut self.symbols.edges[..] {
            let flags = Vec::from_iter(flag.take().map(|flag| (flag, ())));
            self.ir.replace_registers(flags, |_, ()| Value::ONE);
        }
    }

    /// The level of the top's clock `pin`.
    pub(super) fn level(&mut self, pin: usize) -> Value {
        self.ir.load(self.symbols.levels[pin])
    }

    /// The bit that is 1 at an `edge` of the top's clocks.
    pub(super) fn flag(&mut self, edge: Edge) -> Value {
        self.clocking.used.insert(edge);
        let flag = self.symbols.edges.iter().find_map(|&(own, flag)| flag.filter(|_| own == edge));
        flag.map_or(Value::ONE, |flag| self.ir.load(flag))
    }

    /// At `edge` of the module of `group`, if `enable` is 1.
    pub(super) fn when(&mut self, group: usize, edge: Edge, enable: Value) -> When {
        let Some(node) = self.module(group).generated_clock(edge.clock) else {
            let edge = self.flag(self.placement.top_edge(group, edge));
            return When { edge, enable, rounds: Rounds::First };
        };
        let level = self.bit(group, Some(node));
        let clock = if edge.falling { self.ir.not(level, 1) } else { level };
        if !self.clocking.rising.contains_key(&clock) {
            let when = self.through_gates(clock).unwrap_or_else(|| self.detected(group, clock));
            self.clocking.rising.insert(clock, when);
        }
        When { enable, ..self.clocking.rising[&clock] }
    }

    /// At `when`, and in any first round in which an asynchronous reset that follows a pin is `active`.
    /// The commits of that round may end its pulse, so that no later one would see it.
    pub(super) fn or_in_reset(&mut self, when: When, active: Value) -> When {
        if self.symbols.levels.is_empty() || self.pins(active).is_empty() {
            return when;
        }
        let rounds = if when.rounds == Rounds::Later { Rounds::All } else { when.rounds };
        When { edge: self.ir.or(when.edge, active), rounds, ..when }
    }

    /// When `clock` rises, if only the edges of one pin can change it.
    fn through_gates(&mut self, clock: Value) -> Option<When> {
        let &[pin] = self.pins(clock) else { return None };
        let levels = [false, true].map(|level| self.cofactor(clock, pin, level));
        if !(self.is_steady(levels[0], pin, false, 0) && self.is_steady(levels[1], pin, true, 0)) {
            return None;
        }
        let mut edge = Value::ZERO;
        for (falling, [before, after]) in [(false, levels), (true, [levels[1], levels[0]])] {
            let was_low = self.ir.not(before, 1);
            let mut rises = self.ir.and(after, was_low);
            if !falling {
                rises = self.clocking.open_gates.apply(&mut self.ir, rises);
            }
            if rises != Value::ZERO {
                let flag = self.flag(Edge { clock: pin, falling });
                let term = self.ir.and(flag, rises);
                edge = self.ir.or(edge, term);
            }
        }
        Some(When { edge, ..When::ALWAYS })
    }

    /// When `clock` rises, whatever makes it. Only the level of a pin can change in the first round.
    fn detected(&mut self, group: usize, clock: Value) -> When {
        let pins = self.pins(clock).to_vec();
        let rounds = if pins.is_empty() { Rounds::Later } else { Rounds::All };
        for clock in pins {
            self.clocking.used.extend([false, true].map(|falling| Edge { clock, falling }));
        }
        When { edge: self.detect(group, clock, rounds, false), enable: Value::ONE, rounds }
    }

    /// The bit that is 1 in the later round after `signal` has risen, or if it is 1 at power-up.
    pub(super) fn rises(&mut self, group: usize, signal: Value) -> Value {
        if !self.clocking.detectors.contains_key(&signal) {
            let rises = self.detect(group, signal, Rounds::Later, true);
            self.clocking.detectors.insert(signal, rises);
        }
        self.clocking.detectors[&signal]
    }

    /// Adds an edge detector, and returns the bit that is 1 in a round in which `value` has risen.
    fn detect(&mut self, group: usize, value: Value, rounds: Rounds, at_power_up: bool) -> Value {
        let register = self.add_register(1, Value::ZERO, Some(group));
        self.ir[register].lanes = self.ir[value].lanes;
        let when = When { rounds, ..When::ALWAYS };
        self.ir[register].update = Some(Update { when, next: value, load: Load::NONE });
        let before = self.ir.load(register);
        let changes = self.ir.binary(Binary::Xor, value, before, 1);
        self.ir.changes.push(changes);
        self.follow(before, value, at_power_up);
        self.ir.and(changes, value)
    }

    /// Tells the host that `register` follows `value`.
    pub(super) fn follow(&mut self, register: Value, value: Value, rises_at_power_up: bool) {
        let register = self.expose(vec![register, value]).start;
        self.symbols.followers.push(Follower { register, value: register + 1, rises_at_power_up });
    }

    /// The clock pins whose levels `value` follows within a round.
    pub(super) fn pins(&mut self, value: Value) -> &[usize] {
        let known = &mut self.clocking.pins;
        for node in (known.len()..=value.index()).map(|index| &self.ir.nodes[index]) {
            let is_own = |level: &RegisterId| node.op == Op::Register(*level);
            let mut pins = Vec::from_iter(self.symbols.levels.iter().position(is_own));
            pins.extend(node.op.operands().flat_map(|own| &known[own.index()]));
            pins.sort_unstable();
            pins.dedup();
            known.push(pins);
        }
        &known[value.index()]
    }

    /// What `value` is while `pin` is at `level`.
    pub(super) fn cofactor(&mut self, value: Value, pin: usize, level: bool) -> Value {
        let replacement = (self.level(pin), if level { Value::ONE } else { Value::ZERO });
        let known = self.clocking.cofactors.entry((pin, level));
        known.or_insert_with(|| [replacement].into_iter().collect()).apply(&mut self.ir, value)
    }

    /// Whether `value`, which lies behind `gates` gates, stands still while `pin` is at `level`.
    pub(super) fn is_steady(
        &mut self,
        value: Value,
        pin: usize,
        level: bool,
        gates: usize,
    ) -> bool {
        let (mut pending, mut seen) = (vec![value], FxHashSet::default());
        while let Some(next) = pending.pop() {
            let holds = match self.ir[next].op {
                _ if !seen.insert(next) => continue,
                Op::Read(..) => false,
                Op::Register(id) => self.holds(id, value, pin, level, gates),
                _ => true,
            };
            if !holds {
                return false;
            }
            pending.extend(self.ir[next].op.operands());
        }
        true
    }

    /// Whether the state `id` cannot change `reader` while `pin` is at `level`.
    fn holds(
        &mut self,
        id: RegisterId,
        reader: Value,
        pin: usize,
        level: bool,
        gates: usize,
    ) -> bool {
        let Some(&(group, node)) = self.clocking.owners.get(&id) else { return false };
        let module = self.module(group);
        match &module[node].op {
            NetlistOp::Register(register) => {
                let is_clocked = register.loads.is_empty()
                    && register.reset.is_none_or(|(_, kind)| !kind.is_async());
                is_clocked
                    && module.generated_clock(register.edge.clock).is_none()
                    && self.placement.top_edge(group, register.edge)
                        == Edge { clock: pin, falling: level }
            }
            // Behind another gate a latch is open while that one is closed, but then it is masked.
            NetlistOp::Latch(latch) => {
                let is_open = self.cofactor(self.bit(group, Some(latch.enable)), pin, level);
                let is_closed = self.ir.not(is_open, 1);
                gates < MOST_GATES
                    && conjuncts(&self.ir, is_closed).is_subset(&conjuncts(&self.ir, reader))
                    && self.is_steady(is_closed, pin, level, gates + 1)
            }
            _ => false,
        }
    }
}

/// The bits of which `value` is the AND.
fn conjuncts(ir: &Ir, value: Value) -> FxHashSet<Value> {
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    let is_and = |value: Value| matches!(ir[value].op, Op::Binary(Binary::And, ..));
    while let Some(value) = pending.pop() {
        if seen.insert(value) && is_and(value) {
            pending.extend(ir[value].op.operands());
        }
    }
    seen.retain(|&value| !is_and(value) && value != Value::ONE);
    seen
}
