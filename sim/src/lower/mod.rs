//! From the netlist's groups to one graph.

pub(crate) mod checks;
pub(crate) mod combinational;
pub(crate) mod lanes;
pub(crate) mod limbs;

use std::collections::HashMap;
use std::ops::Range;

use cyclane_hdl::netlist::{
    Edge, MemoryPort, Module, NodeId, Op, ReadDuringWrite, Register, Statement,
};
use cyclane_hdl::{Bits, Netlist};
use indexmap::IndexSet;

use crate::ir::{Array, ArrayId, Binary, Cell, CellId, Graph, Update, Value, When, Write};
use crate::lower::checks::CheckState;
use crate::lower::combinational::combinational;
use crate::lower::lanes::{InstanceId, Placement};
use crate::lower::limbs::Wide;

/// Where the netlist's parts went. Its cells come first in the graph, and no pass moves them.
#[derive(Default)]
pub(crate) struct Directory {
    /// For each input of the top, its limbs.
    pub inputs: Vec<Vec<CellId>>,
    /// The edges in use, each with the cell that flags it, unless it is the only one.
    pub edges: Vec<(Edge, Option<CellId>)>,
    /// For a group's node that is named or an output, its place in [`Graph::signals`].
    pub signals: HashMap<(usize, NodeId), Range<usize>>,
    /// For a group's memory, its limbs.
    pub memories: HashMap<(usize, usize), Vec<ArrayId>>,
    /// Each group's checks.
    pub checks: Vec<CheckState>,
    /// In [`Graph::signals`], bits of which one is set after an edge at which a check failed.
    pub alarms: Range<usize>,
}

pub(crate) struct Lowering<'a> {
    modules: &'a [Module],
    pub placement: &'a Placement,
    pub graph: Graph,
    pub directory: Directory,
    /// For each group, the nodes lowered so far.
    values: Vec<Vec<Option<Wide>>>,
    /// The limbs of each group's registers and read ports.
    cells: HashMap<(usize, NodeId), Vec<CellId>>,
}

pub(crate) fn lower(netlist: &Netlist, placement: &Placement) -> (Graph, Directory) {
    let (graph, directory, values, cells) =
        (Graph::new(), Directory::default(), Vec::new(), HashMap::new());
    let mut lowering =
        Lowering { modules: netlist.modules(), placement, graph, directory, values, cells };
    let groups = 0..placement.groups.len();
    lowering.declare_host_cells();
    groups.clone().for_each(|group| lowering.declare_state(group));
    for group in groups.clone() {
        (0..lowering.module(group).nodes.len())
            .for_each(|node| lowering.require(group, NodeId::new(node)));
    }
    for group in groups {
        lowering.connect_state(group);
        lowering.list_signals(group);
    }
    lowering.connect_checks();
    (lowering.graph, lowering.directory)
}

impl<'a> Lowering<'a> {
    /// The definitions of a group's lanes.
    fn lane_modules(&self, group: usize) -> impl Iterator<Item = &'a Module> + Clone + use<'a> {
        let (modules, placement) = (self.modules, self.placement);
        placement.groups[group].lanes.iter().map(move |&lane| &modules[placement[lane].module])
    }

    pub fn module(&self, group: usize) -> &'a Module {
        self.lane_modules(group).next().expect("a group has a lane")
    }

    pub fn value(&self, group: usize, node: NodeId) -> Wide {
        self.values[group][node.index()].clone().expect("operands are lowered first")
    }

    /// A one-bit node, or 1 in its absence.
    pub fn bit(&self, group: usize, node: Option<NodeId>) -> Value {
        node.map_or(Value::ONE, |node| self.value(group, node).limbs[0])
    }

    fn top_edge(&self, group: usize, edge: Edge) -> Edge {
        Edge { clock: self.placement.groups[group].clocks[edge.clock], ..edge }
    }

    pub fn when(&mut self, group: usize, edge: Edge, enable: Value) -> When {
        let edge = self.top_edge(group, edge);
        let flag =
            self.directory.edges.iter().find(|(used, _)| *used == edge).and_then(|&(_, flag)| flag);
        When { edge: flag.map_or(Value::ONE, |flag| self.graph.load(flag)), enable }
    }

    /// Each lane's constant or initial value of `node`.
    fn constants(&mut self, group: usize, node: NodeId) -> Wide {
        let bits = |module: &'a Module| match &module[node].op {
            Op::Constant(value) => Some(value),
            Op::Register(register) => Some(&register.initial),
            _ => None,
        };
        let lanes: Vec<Option<&Bits>> = self.lane_modules(group).map(bits).collect();
        Wide::from_fn(self.module(group)[node].shape.width, |limb, _| {
            self.graph.table(lanes.iter().map(|bits| bits.map_or(0, |bits| bits.limbs()[limb])))
        })
    }

    /// Cells with the lanes of `group`, or else with one.
    pub fn add_cells(&mut self, initial: &Wide, group: Option<usize>) -> Vec<CellId> {
        let lanes = group.map_or(1, |group| self.placement.groups[group].lanes.len());
        let limbs = Wide::limb_widths(initial.width).zip(&initial.limbs);
        limbs
            .map(|(width, &initial)| {
                self.graph.add_cell(Cell { width, lanes, initial, update: None, group })
            })
            .collect()
    }

    fn declare_host_cells(&mut self) {
        let top = self.module(0);
        for port in &top.inputs {
            let cells = self.add_cells(&Wide::word(top[port.node].shape.width, Value::ZERO), None);
            self.cells.insert((0, port.node), cells.clone());
            self.directory.inputs.push(cells);
        }
        let mut edges = IndexSet::new();
        for group in 0..self.placement.groups.len() {
            let module = self.module(group);
            let ports =
                module.memories.iter().flat_map(|memory| &memory.ports).map(|port| port.edge);
            let registers = registers(module).map(|(_, register)| register.edge);
            let checks = module.checks.iter().flat_map(|check| check.edges.iter().copied());
            edges.extend(
                registers.chain(ports).chain(checks).map(|edge| self.top_edge(group, edge)),
            );
        }
        for &edge in &edges {
            let flag =
                (edges.len() > 1).then(|| self.add_cells(&Wide::word(1, Value::ZERO), None)[0]);
            self.directory.edges.push((edge, flag));
        }
    }

    fn declare_state(&mut self, group: usize) {
        let (module, lanes) = (self.module(group), self.placement.groups[group].lanes.len());
        self.values.push(vec![None; module.nodes.len()]);
        for (index, node) in module.nodes.iter().enumerate() {
            if matches!(node.op, Op::Register(_) | Op::PortData { .. }) {
                let initial = self.constants(group, NodeId::new(index));
                let cells = self.add_cells(&initial, Some(group));
                self.cells.insert((group, NodeId::new(index)), cells);
            }
        }
        for (index, memory) in module.memories.iter().enumerate() {
            let all = self.lane_modules(group).map(|module| &module.memories[index].contents);
            let agree = all
                .clone()
                .all(|own| std::ptr::eq(own, &memory.contents) || *own == memory.contents);
            let distinct = all.take(if agree { 1 } else { lanes });
            let limb = |(limb, width)| {
                let words =
                    |words: &Vec<Bits>| words.iter().map(|word| word.limbs()[limb]).collect();
                let contents = distinct.clone().map(words).collect();
                self.graph.arrays.push(Array {
                    width,
                    lanes,
                    depth: memory.depth,
                    contents,
                    is_loaded: false,
                    group: Some(group),
                    writes: Vec::new(),
                });
                ArrayId(self.graph.arrays.len() - 1)
            };
            let arrays = Wide::limb_widths(memory.width).enumerate().map(limb).collect();
            self.directory.memories.insert((group, index), arrays);
        }
    }

    /// Lowers a node, after all that it follows in any group.
    fn require(&mut self, group: usize, node: NodeId) {
        let mut pending = vec![(group, node)];
        while let Some(&(group, node)) = pending.last() {
            if self.values[group][node.index()].is_some() {
                pending.pop();
                continue;
            }
            let op = &self.module(group)[node].op;
            let source = |&lane: &InstanceId| self.placement.source(self.modules, lane, op);
            let wired: Vec<_> =
                self.placement.groups[group].lanes.iter().map_while(source).collect();
            let operands = op.operands().into_iter().map(|operand| (group, operand));
            let needed = wired
                .iter()
                .map(|&(instance, node)| (self.placement[instance].group, node))
                .chain(operands);
            let waiting = pending.len();
            pending
                .extend(needed.filter(|&(group, node)| self.values[group][node.index()].is_none()));
            if pending.len() == waiting {
                self.values[group][node.index()] = Some(self.lower(group, node, &wired));
            }
        }
    }

    /// `wired` holds each lane's other side, if the node is a port.
    fn lower(&mut self, group: usize, node: NodeId, wired: &[(InstanceId, NodeId)]) -> Wide {
        let module = self.module(group);
        let width = module[node].shape.width;
        if let Some(cells) = self.cells.get(&(group, node)) {
            return Wide::from_fn(width, |limb, _| self.graph.load(cells[limb]));
        }
        let operands: Vec<Wide> =
            module[node].op.operands().iter().map(|&o| self.value(group, o)).collect();
        match module[node].op {
            Op::Constant(_) => self.constants(group, node),
            Op::Read { memory, .. } => self.read(group, memory, operands[0].limbs[0]),
            Op::Input(_) | Op::InstanceOutput { .. } => Wide::from_fn(width, |limb, _| {
                self.graph.gather(wired.iter().map(|&(instance, node)| {
                    let place = &self.placement[instance];
                    let source =
                        self.values[place.group][node.index()].as_ref().expect("lowered first");
                    (source.limbs[limb], place.lane)
                }))
            }),
            _ => combinational(&mut self.graph, module, node, &operands),
        }
    }

    fn read(&mut self, group: usize, memory: usize, address: Value) -> Wide {
        let (arrays, width) =
            (&self.directory.memories[&(group, memory)], self.module(group).memories[memory].width);
        Wide::from_fn(width, |limb, _| self.graph.read(arrays[limb], address))
    }

    fn connect_state(&mut self, group: usize) {
        let module = self.module(group);
        for (node, register) in registers(module) {
            let assigned =
                |(lowering, group): &mut (&mut Self, usize), node| lowering.value(*group, node);
            let choose =
                |(lowering, group): &mut (&mut Self, usize), condition, yes: Wide, no: Wide| {
                    lowering.graph.choose(lowering.bit(*group, Some(condition)), &yes, &no)
                };
            let present = self.value(group, node);
            let mut next = Statement::fold(
                &register.next,
                present,
                &mut (&mut *self, group),
                assigned,
                &choose,
            );
            let mut enable = self.bit(group, register.enable);
            let mut clear = Value::ZERO;
            if let Some((signal, kind)) = register.reset {
                let level = self.bit(group, Some(signal));
                let reset = if kind.is_active_low() { self.graph.not(level, 1) } else { level };
                let initial = self.constants(group, node);
                next = self.graph.choose(reset, &initial, &next);
                enable = self.graph.or(enable, reset);
                clear = if kind.is_async() { reset } else { Value::ZERO };
            }
            let when = self.when(group, register.edge, enable);
            self.update(group, node, when, &next, clear);
        }
        for (index, memory) in module.memories.iter().enumerate() {
            // The first port wins, so it writes last.
            memory.ports.iter().rev().for_each(|port| self.connect_port(group, index, port));
        }
    }

    fn update(&mut self, group: usize, node: NodeId, when: When, next: &Wide, clear: Value) {
        for (cell, &next) in self.cells[&(group, node)].iter().zip(&next.limbs) {
            self.graph.cells[cell.0].update = Some(Update { when, next, clear });
        }
    }

    fn connect_port(&mut self, group: usize, index: usize, port: &MemoryPort) {
        let memory = &self.module(group).memories[index];
        let (address, enable) = (self.bit(group, Some(port.address)), self.bit(group, port.enable));
        let mut word = self.read(group, index, address);
        let mut reads = enable;
        if let Some(write) = port.write {
            let (data, parts) = (self.value(group, write.data), self.value(group, write.mask));
            let writes = self.graph.any(&parts);
            let mask = self.graph.spread(&parts, memory.width);
            let both = self.graph.and(enable, writes);
            let when = self.when(group, port.edge, both);
            for (limb, array) in self.directory.memories[&(group, index)].iter().enumerate() {
                let array = &mut self.graph.arrays[array.0];
                array.writes.push(Write {
                    when,
                    address,
                    data: data.limbs[limb],
                    mask: mask.limbs[limb],
                });
            }
            match port.read {
                Some((_, ReadDuringWrite::NoChange)) => {
                    reads = self.graph.select(writes, Value::ZERO, enable)
                }
                Some((_, ReadDuringWrite::WriteFirst)) => {
                    let changes = self.graph.bitwise(Binary::Xor, &word, &data);
                    let changes = self.graph.bitwise(Binary::And, &changes, &mask);
                    let written = self.graph.bitwise(Binary::Xor, &word, &changes);
                    let inside = self.graph.with(Binary::Lt, address, memory.depth as u64, 1);
                    let lands = self.graph.and(inside, writes);
                    word = self.graph.choose(lands, &written, &word);
                }
                _ => {}
            }
        }
        if let Some((node, _)) = port.read {
            let when = self.when(group, port.edge, reads);
            self.update(group, node, when, &word, Value::ZERO);
        }
    }

    fn list_signals(&mut self, group: usize) {
        let mut visible = IndexSet::new();
        let definitions: IndexSet<usize> = self.placement.groups[group]
            .lanes
            .iter()
            .map(|&lane| self.placement[lane].module)
            .collect();
        for module in definitions.into_iter().map(|index| &self.modules[index]) {
            let named = (0..module.nodes.len())
                .map(NodeId::new)
                .filter(|&node| module[node].name.is_some());
            visible.extend(named.chain(module.outputs.iter().map(|port| port.node)));
        }
        for node in visible {
            let place = self.expose(self.value(group, node).limbs);
            self.directory.signals.insert((group, node), place);
        }
    }

    /// Keeps `values` through all passes, and returns their place in [`Graph::signals`].
    pub fn expose(&mut self, values: Vec<Value>) -> Range<usize> {
        let start = self.graph.signals.len();
        self.graph.signals.extend(values);
        start..self.graph.signals.len()
    }
}

fn registers(module: &Module) -> impl Iterator<Item = (NodeId, &Register)> {
    module.nodes.iter().enumerate().filter_map(|(index, node)| match &node.op {
        Op::Register(register) => Some((NodeId::new(index), &**register)),
        _ => None,
    })
}
