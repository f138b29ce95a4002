//! Lowering: from the netlist to the IR.
//!
//! Each group of instances is lowered once, with a lane for each. Ports become gathers between
//! groups, which mostly vanish, so the passes see through the boundaries of modules.

pub(crate) mod checks;
mod clocks;
mod combinational;
pub(crate) mod lanes;
mod latches;
mod limbs;
#[cfg(test)]
mod tests;

use std::ops::Range;

use cyclane_hdl::netlist::{
    self, Edge, MemoryPort, Module, NodeId, Op, ReadDuringWrite, Statement,
};
use cyclane_hdl::{Bits, Netlist};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::Binary::{And, Lt, Xor};
use crate::ir::{Ir, Load, Memory, MemoryId, Register, RegisterId, Update, Value, When, WritePort};
use crate::lower::checks::CheckState;
use crate::lower::clocks::Clocking;
use crate::lower::combinational::combinational;
use crate::lower::lanes::{InstanceId, Placement};
use crate::lower::limbs::Wide;
use crate::passes::{Pass, Passes};

/// Where the netlist's parts are in the IR. No pass renumbers inputs, memories or signals.
#[derive(Default)]
pub(crate) struct Symbols {
    /// For each input of the top, its limbs.
    pub inputs: Vec<Vec<RegisterId>>,
    /// The edges in use, each with the register that flags it, unless it is the only one.
    pub edges: Vec<(Edge, Option<RegisterId>)>,
    /// For each clock of the top, the input that has its level, if any clock is used as a value.
    pub levels: Vec<RegisterId>,
    /// The registers that the host sets from other values.
    pub followers: Vec<Follower>,
    /// For a group's latch whose signal is computed, the place of what it stores in [`Ir::signals`].
    pub stored: FxHashMap<GroupNode, Range<usize>>,
    /// For a group's node that is named or an output, its place in [`Ir::signals`].
    pub signals: FxHashMap<GroupNode, Range<usize>>,
    /// For a group's memory, its limbs.
    pub memories: FxHashMap<(usize, usize), Vec<MemoryId>>,
    /// Each group's checks.
    pub checks: Vec<CheckState>,
    /// For each of [`Ir::alarms`], the checks that set it.
    pub alarmed: Vec<Vec<usize>>,
}

impl Symbols {
    /// The place in [`Ir::signals`] of what a register, a latch or a read port stores.
    pub fn stored_signals(&self, node: GroupNode) -> Range<usize> {
        self.stored.get(&node).unwrap_or(&self.signals[&node]).clone()
    }
}

/// A register that equals a value, once an instant is over: an edge detector, or what a gate's latch
/// stores. No snapshot need hold the first, and the second is not kept up while its latch is open.
pub(crate) struct Follower {
    /// The places of the two in [`Ir::signals`].
    pub register: usize,
    pub value: usize,
    /// Whether a value of 1 at power-up counts as a rising edge, as it does for a load.
    pub rises_at_power_up: bool,
}

/// A node of the module that a group evaluates.
type GroupNode = (usize, NodeId);

struct Lowering<'a> {
    modules: &'a [Module],
    placement: &'a Placement,
    ir: Ir,
    symbols: Symbols,
    /// The nodes lowered so far.
    values: FxHashMap<GroupNode, Wide>,
    /// The limbs of each group's registers, latches and read ports.
    registers: FxHashMap<GroupNode, Vec<RegisterId>>,
    clocking: Clocking,
}

/// Each lane of the memories `loaded`, given by group and index, keeps words of its own.
pub(crate) fn lower(
    netlist: &Netlist,
    loaded: &[(usize, usize)],
    threads: usize,
    passes: &Passes,
) -> (Ir, Placement, Symbols) {
    let (modules, placement) = (netlist.modules(), Placement::new(netlist, threads, passes));
    let ir = Ir { folds: passes.is_enabled(Pass::ConstantFolding), ..Ir::new() };
    let (symbols, values, registers, clocking) = Default::default();
    let mut lowering =
        Lowering { modules, placement: &placement, ir, symbols, values, registers, clocking };
    let groups = 0..placement.groups.len();
    lowering.declare_inputs();
    lowering.declare_clocks();
    groups.clone().for_each(|group| lowering.declare_state(group, loaded));
    for group in groups.clone() {
        lowering.module(group).node_ids().for_each(|node| lowering.require((group, node)));
    }
    lowering.find_gates(passes.is_enabled(Pass::ClockGates));
    for group in groups {
        lowering.connect_state(group);
        lowering.list_signals(group);
    }
    lowering.connect_checks();
    lowering.connect_latches();
    lowering.drop_unused_edges();
    let Lowering { ir, symbols, .. } = lowering;
    passes.dump(Pass::ConstantFolding, &ir);
    passes.dump(Pass::ClockGates, &ir);
    passes.dump_and_verify(Pass::Lower, &ir);
    (ir, placement, symbols)
}

impl<'a> Lowering<'a> {
    fn lanes(&self, group: usize) -> &'a [InstanceId] {
        &self.placement.groups[group].lanes
    }

    /// The definitions of a group's lanes.
    fn lane_modules(&self, group: usize) -> impl Iterator<Item = &'a Module> + Clone + use<'a> {
        let (modules, placement) = (self.modules, self.placement);
        self.lanes(group).iter().map(move |&lane| &modules[placement[lane].module])
    }

    fn module(&self, group: usize) -> &'a Module {
        self.lane_modules(group).next().expect("a group has a lane")
    }

    fn value(&self, group: usize, node: NodeId) -> Wide {
        self.values[&(group, node)].clone()
    }

    /// A one-bit node, or 1 in its absence.
    fn bit(&self, group: usize, node: Option<NodeId>) -> Value {
        node.map_or(Value::ONE, |node| self.values[&(group, node)].limbs[0])
    }

    /// Each lane's constant or initial value of `node`.
    fn constants(&mut self, group: usize, node: NodeId) -> Wide {
        let bits = |module: &'a Module| match &module[node].op {
            Op::Constant(value) => Some(value),
            Op::Register(register) => Some(&register.initial),
            Op::Latch(latch) => Some(&latch.initial),
            _ => None,
        };
        let lanes = self.lane_modules(group).map(bits);
        Wide::from_fn(self.module(group)[node].shape.width, |limb, _| {
            self.ir.lane_constants(lanes.clone().map(|own| own.map_or(0, |own| own.limbs()[limb])))
        })
    }

    /// A register with the lanes of `group`, or else with one.
    fn add_register(&mut self, width: u32, initial: Value, group: Option<usize>) -> RegisterId {
        let lanes = group.map_or(1, |group| self.lanes(group).len());
        self.ir.add_register(Register { width, lanes, initial, update: None })
    }

    /// Declares the limbs of a register, a latch, a read port, or an input of the top, which has no `owner`.
    fn declare(&mut self, (group, node): GroupNode, owner: Option<usize>) -> &Vec<RegisterId> {
        let initial = self.constants(group, node);
        let limbs = Wide::limb_widths(initial.width).zip(initial.limbs);
        let limbs = limbs.map(|(width, limb)| self.add_register(width, limb, owner)).collect();
        self.registers.entry((group, node)).or_insert(limbs)
    }

    /// Declares the inputs of the top.
    fn declare_inputs(&mut self) {
        for port in &self.module(0).inputs {
            let limbs = self.declare((0, port.node), None).clone();
            self.symbols.inputs.push(limbs);
        }
    }

    fn declare_state(&mut self, group: usize, loaded: &[(usize, usize)]) {
        let (module, lanes) = (self.module(group), self.lanes(group).len());
        for node in module.node_ids() {
            if module.is_state(node) {
                self.declare((group, node), Some(group));
            }
        }
        for (index, memory) in module.memories.iter().enumerate() {
            let all = self.lane_modules(group).map(|module| &module.memories[index].contents);
            let first = &memory.contents;
            let agree = all.clone().all(|own| std::ptr::eq(own, first) || own == first);
            let distinct = all.take(if agree { 1 } else { lanes });
            let (depth, is_loaded) = (memory.depth, loaded.contains(&(group, index)));
            let limb = |(limb, width)| {
                let words = |all: &Vec<Bits>| all.iter().map(|word| word.limbs()[limb]).collect();
                let contents = distinct.clone().map(words).collect();
                let writes = Vec::new();
                self.ir.add_memory(Memory { width, lanes, depth, contents, is_loaded, writes })
            };
            let memories = Wide::limb_widths(memory.width).enumerate().map(limb).collect();
            self.symbols.memories.insert((group, index), memories);
        }
    }

    /// Lowers a node after its combinational fan-in, which may lie in other groups.
    fn require(&mut self, node: GroupNode) {
        let mut pending = vec![node];
        while let Some(&(group, node)) = pending.last() {
            if self.values.contains_key(&(group, node)) {
                pending.pop();
                continue;
            }
            let (placement, op) = (self.placement, &self.module(group)[node].op);
            let wired = Vec::from_iter(self.lanes(group).iter().map_while(|&lane| {
                let (other, node) = placement.source(self.modules, lane, op)?;
                Some(((placement[other].group, node), placement[other].lane))
            }));
            let operands = op.operands().into_iter().map(|operand| (group, operand));
            let needed = wired.iter().map(|&(source, _)| source).chain(operands);
            let waiting = pending.len();
            pending.extend(needed.filter(|source| !self.values.contains_key(source)));
            if pending.len() == waiting {
                let value = self.lower(group, node, &wired);
                self.values.insert((group, node), value);
            }
        }
    }

    /// If the node is a port, `wired` holds the node and the lane that drive each of its lanes.
    fn lower(&mut self, group: usize, node: NodeId, wired: &[(GroupNode, usize)]) -> Wide {
        let module = self.module(group);
        let (op, width) = (&module[node].op, module[node].shape.width);
        if let Some(registers) = self.registers.get(&(group, node)) {
            return Wide::from_fn(width, |limb, _| self.ir.load(registers[limb]));
        }
        let operands = Vec::from_iter(op.operands().iter().map(|&own| self.value(group, own)));
        match *op {
            Op::Constant(_) => self.constants(group, node),
            Op::Clock(clock) => {
                Wide::word(1, self.level(self.placement.groups[group].clocks[clock]))
            }
            Op::Read { memory, .. } => self.read(group, memory, operands[0].limbs[0]),
            Op::Input(_) | Op::InstanceOutput { .. } => Wide::from_fn(width, |limb, _| {
                let source = |&(source, lane)| (self.values[&source].limbs[limb], lane);
                self.ir.gather(wired.iter().map(source))
            }),
            _ => combinational(&mut self.ir, module, node, &operands),
        }
    }

    fn read(&mut self, group: usize, memory: usize, address: Value) -> Wide {
        let width = self.module(group).memories[memory].width;
        let memories = &self.symbols.memories[&(group, memory)];
        Wide::from_fn(width, |limb, _| self.ir.read(memories[limb], address))
    }

    /// Gives the registers their next values and the memories their ports.
    fn connect_state(&mut self, group: usize) {
        let module = self.module(group);
        module
            .registers()
            .for_each(|(node, register)| self.connect_register(group, node, register));
        for (index, memory) in module.memories.iter().enumerate() {
            // The first port wins, so it writes last.
            memory.ports.iter().rev().for_each(|port| self.connect_port(group, index, port));
        }
    }

    fn connect_register(&mut self, group: usize, node: NodeId, register: &netlist::Register) {
        let of = |node| self.values[&(group, node)].clone();
        let mut choose = |select, yes, no| self.ir.choose(of(select).limbs[0], &yes, &no);
        let mut next = Statement::fold(&register.next, of(node), &of, &mut choose);
        let mut enable = self.bit(group, register.enable);

        // What overrides that, the weakest first: whether it is active, its value, and the bit that
        // lets it act without a clock edge.
        let (mut overrides, mut async_reset) = (Vec::new(), None);
        for load in register.loads.iter().rev() {
            let active = self.bit(group, Some(load.signal));
            overrides.push((
                active,
                self.value(group, load.value),
                Some(self.rises(group, active)),
            ));
        }
        if let Some((signal, kind)) = register.reset {
            let level = self.bit(group, Some(signal));
            let active = if kind.is_active_low() { self.ir.not(level, 1) } else { level };
            let place = if kind.is_async() { overrides.len() } else { 0 };
            async_reset = kind.is_async().then_some(active);
            overrides.insert(place, (active, self.constants(group, node), async_reset));
        }
        let mut load = None;
        for (active, value, acts) in overrides {
            next = self.ir.choose(active, &value, &next);
            enable = self.ir.or(enable, active);
            load = acts.map(|acts| match load {
                Some((weaker, other)) => {
                    (self.ir.or(acts, weaker), self.ir.choose(active, &value, &other))
                }
                None => (acts, value),
            });
        }
        let when = self.when(group, register.edge, enable);
        let when = async_reset.map_or(when, |active| self.or_in_reset(when, active));
        self.update(group, node, when, &next, load);
    }

    /// `load` has the enable and the value of an asynchronous load.
    fn update(
        &mut self,
        group: usize,
        node: NodeId,
        when: When,
        next: &Wide,
        load: Option<(Value, Wide)>,
    ) {
        for (limb, &register) in self.registers[&(group, node)].iter().enumerate() {
            let own = |(enable, value): &(Value, Wide)| Load {
                enable: *enable,
                value: value.limbs[limb],
            };
            let (next, load) = (next.limbs[limb], load.as_ref().map_or(Load::NONE, own));
            self.ir[register].update = Some(Update { when, next, load });
        }
    }

    fn connect_port(&mut self, group: usize, index: usize, port: &MemoryPort) {
        let memory = &self.module(group).memories[index];
        let (address, enable) = (self.bit(group, Some(port.address)), self.bit(group, port.enable));
        let mut word = self.read(group, index, address);
        let mut reads = enable;
        if let Some(write) = port.write {
            let (data, parts) = (self.value(group, write.data), self.value(group, write.mask));
            let writes = self.ir.any(&parts);
            let mask = self.ir.spread(&parts, memory.width);
            let both = self.ir.and(enable, writes);
            let when = self.when(group, port.edge, both);
            for (limb, &id) in self.symbols.memories[&(group, index)].iter().enumerate() {
                let (data, mask) = (data.limbs[limb], mask.limbs[limb]);
                self.ir[id].writes.push(WritePort { when, address, data, mask });
            }
            match port.read {
                Some((_, ReadDuringWrite::NoChange)) => {
                    reads = self.ir.select(writes, Value::ZERO, enable)
                }
                Some((_, ReadDuringWrite::WriteFirst)) => {
                    let changes = self.ir.limbwise(Xor, &word, &data);
                    let changes = self.ir.limbwise(And, &changes, &mask);
                    let written = self.ir.limbwise(Xor, &word, &changes);
                    let inside = self.ir.binary_imm(Lt, address, memory.depth as u64, 1);
                    let lands = self.ir.and(inside, writes);
                    word = self.ir.choose(lands, &written, &word);
                }
                _ => {}
            }
        }
        if let Some((node, _)) = port.read {
            let when = self.when(group, port.edge, reads);
            self.update(group, node, when, &word, None);
        }
    }

    /// Lets the host read each node that is an output, or has a name in some lane.
    fn list_signals(&mut self, group: usize) {
        let (mut visible, mut seen) = (IndexSet::new(), FxHashSet::default());
        for module in self.lane_modules(group).filter(|&own| seen.insert(std::ptr::from_ref(own))) {
            visible.extend(module.node_ids().filter(|&node| module[node].name.is_some()));
            visible.extend(module.outputs.iter().map(|port| port.node));
        }
        for node in visible {
            let place = self.expose(self.value(group, node).limbs);
            self.symbols.signals.insert((group, node), place);
        }
    }

    /// Keeps `values` through all passes, and returns their place in [`Ir::signals`].
    fn expose(&mut self, values: Vec<Value>) -> Range<usize> {
        let start = self.ir.signals.len();
        self.ir.signals.extend(values);
        start..self.ir.signals.len()
    }
}
