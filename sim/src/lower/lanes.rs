//! Lane grouping: which instances are evaluated together, each in one lane of a vector.
//!
//! Instances with the same logic and clocks compute the same function, so one copy of it serves
//! them all. A child whose parent already fills vectors takes the parent's lanes, so that the wiring
//! between them costs nothing. Other instances are pooled across the whole hierarchy.

use std::hash::Hash;

use cyclane_hdl::netlist::{Edge, Module, NodeId, Op};
use cyclane_hdl::{Bits, Netlist};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use crate::ir::reachable;
use crate::passes::{Pass, Passes};

/// Lanes are allocated and computed in multiples of this.
pub(crate) const VECTOR: usize = 8;
/// Fewer instances than this are faster one by one. In a large design, more of their logic would sleep.
const FEWEST_LANES: usize = 4;
const FEWEST_LANES_IF_LARGE: usize = 7;
/// Past this many nodes of repeated code, children are pooled even where they could take their
/// parents' lanes. It bounds the time to compile.
const INLINE_BUDGET: usize = 4_000;
/// A child with this many nodes for each port is pooled too: one long loop outweighs the copies.
const NODES_PER_PORT: usize = 16;

/// An operation on one vector costs as much as this many scalar ones, most of which sleep.
const COST_OF_VECTOR: usize = 5;
/// The nodes from which on a design may do better without vectors.
const LARGE_DESIGN: usize = 8_000;

/// The lanes that a value takes in memory.
pub(crate) fn padded(lanes: usize) -> usize {
    if lanes == 1 { 1 } else { lanes.next_multiple_of(VECTOR) }
}

/// Bytes in the narrowest integer of at least `width` bits.
pub(crate) fn size_of_lane(width: u32) -> usize {
    width.div_ceil(8).next_power_of_two() as usize
}

/// The vectors of 64 bytes that a value takes, which is the usual measure of its cost.
pub(crate) fn vectors(width: u32, lanes: usize) -> f32 {
    (size_of_lane(width) * padded(lanes)).div_ceil(64) as f32
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct InstanceId(usize);

impl InstanceId {
    pub const TOP: Self = Self(0);
}

/// A node within an instance.
pub(crate) type NodeRef = (InstanceId, NodeId);

/// One instance of the flattened hierarchy.
pub(crate) struct FlatInstance {
    pub module: usize,
    /// The parent, and this instance's index within it.
    pub parent: Option<(InstanceId, usize)>,
    first_child: usize,
    pub group: usize,
    pub lane: usize,
}

impl FlatInstance {
    pub fn child(&self, index: usize) -> InstanceId {
        InstanceId(self.first_child + index)
    }
}

/// Instances whose definitions differ at most in names, constants and initial values.
pub(crate) struct Group {
    pub lanes: Vec<InstanceId>,
    /// For each of their clocks, the index of the top's clock that drives it.
    pub clocks: Vec<usize>,
}

/// The flattened hierarchy, with the group and lane of each instance.
pub(crate) struct Placement {
    instances: Vec<FlatInstance>,
    /// Parents before children.
    pub groups: Vec<Group>,
}

impl std::ops::Index<InstanceId> for Placement {
    type Output = FlatInstance;

    fn index(&self, id: InstanceId) -> &FlatInstance {
        &self.instances[id.0]
    }
}

impl Placement {
    /// No group reaches over what will be the shares of two of the `threads`.
    pub fn new(netlist: &Netlist, threads: usize, passes: &Passes) -> Self {
        let modules = netlist.modules();
        let top = summarise(modules).pop().expect("there is a top");
        let is_large = passes.is_enabled(Pass::Flatten) && top.size >= LARGE_DESIGN;
        let fewest = if is_large { FEWEST_LANES_IF_LARGE } else { FEWEST_LANES };
        let pooled =
            passes.is_enabled(Pass::GroupLanes).then(|| Self::with(modules, Some(fewest), threads));
        let pooled = pooled.filter(|own| !is_large || own.gains_by_vectors(modules));
        let placement = pooled.unwrap_or_else(|| Self::with(modules, None, 1));
        let line = |(number, Group { lanes, .. }): (usize, &Group)| {
            format!(
                "group {number}: {} x {:?}\n",
                lanes.len(),
                modules[placement[lanes[0]].module].name
            )
        };
        let groups = String::from_iter(placement.groups.iter().enumerate().map(line));
        [Pass::GroupLanes, Pass::Flatten].into_iter().for_each(|pass| passes.dump(pass, &groups));
        placement
    }

    /// Vectors compute everything in every cycle, and cut the scalar code around them into pieces. So a
    /// large design has them only if they save a fifth of its logic, or hold a quarter of its registers' bits.
    fn gains_by_vectors(&self, modules: &[Module]) -> bool {
        let (mut flat, mut grouped, mut bits, mut bits_in_lanes) = (0, 0, 0, 0);
        for Group { lanes, .. } in &self.groups {
            let (module, count) = (&modules[self[lanes[0]].module], lanes.len());
            let state = module.node_ids().filter(|&node| module.is_state(node));
            let own_bits = count * state.map(|node| module[node].shape.width).sum::<usize>();
            let cost = if count == 1 { 1 } else { COST_OF_VECTOR * padded(count) / VECTOR };
            flat += module.nodes.len() * count;
            grouped += module.nodes.len() * cost;
            bits += own_bits;
            bits_in_lanes += if cost < count { own_bits } else { 0 };
        }
        5 * grouped < 4 * flat || 4 * bits_in_lanes > bits
    }

    /// It pools instances into groups of at least the `fewest` lanes. Without that, each is a group.
    fn with(modules: &[Module], fewest: Option<usize>, threads: usize) -> Self {
        let mut placement = Self { instances: flatten(modules), groups: Vec::new() };
        let (summaries, mut levels) = (summarise(modules), FxHashMap::default());

        let stretches = placement.stretches(modules, threads);

        // For each class, the groups that would form if none were pooled.
        let mut sites: Vec<Vec<Group>> = modules.iter().map(|_| Vec::new()).collect();
        let (lanes, clocks) =
            (vec![InstanceId::TOP], (0..modules[modules.len() - 1].clocks.len()).collect());
        sites[summaries[modules.len() - 1].class].push(Group { lanes, clocks });

        for class in (0..sites.len()).rev() {
            let mut compatible: IndexMap<_, Vec<Group>> = IndexMap::new();
            for site in std::mem::take(&mut sites[class]) {
                let (first, index) = (site.lanes[0], placement[site.lanes[0]].module);
                let inputs = summaries[index].feedthrough.iter();
                let inputs = inputs.map(|&port| (first, modules[index].inputs[port].node));
                let own = inputs.map(|input| placement.level(modules, input, &mut levels));
                let key = (site.clocks.clone(), Vec::from_iter(own), stretches[first.0]);
                compatible.entry(key).or_default().push(site);
            }
            for alike in compatible.into_values() {
                let index = placement[alike[0].lanes[0]].module;
                let (module, size) = (&modules[index], summaries[index].size);
                let groups = match fewest {
                    Some(fewest) => pool(alike, module, size, fewest),
                    None => alike,
                };
                for group in groups {
                    for (slot, child) in module.instances.iter().enumerate() {
                        let lanes = group.lanes.iter().map(|&own| placement[own].child(slot));
                        let clocks = child.clocks.iter().map(|&own| group.clocks[own]).collect();
                        let site = Group { lanes: lanes.collect(), clocks };
                        sites[summaries[child.module].class].push(site);
                    }
                    let number = placement.groups.len();
                    for (lane, id) in group.lanes.iter().enumerate() {
                        let instance = &mut placement.instances[id.0];
                        (instance.group, instance.lane) = (number, lane);
                    }
                    placement.groups.push(group);
                }
            }
        }
        placement
    }

    pub fn instances(&self) -> impl Iterator<Item = InstanceId> + use<> {
        (0..self.instances.len()).map(InstanceId)
    }

    /// Each instance, followed by all that lie below it.
    pub fn depth_first(&self, modules: &[Module]) -> impl Iterator<Item = InstanceId> {
        let mut pending = vec![InstanceId::TOP];
        std::iter::from_fn(move || {
            let id = pending.pop()?;
            let children = 0..modules[self[id].module].instances.len();
            pending.extend(children.rev().map(|index| self[id].child(index)));
            Some(id)
        })
    }

    /// For each instance, which of `count` stretches of the hierarchy it lies in. They are of about one
    /// size, and end as high up as that allows, where few wires pass.
    fn stretches(&self, modules: &[Module], count: usize) -> Vec<usize> {
        let (order, mut nodes) = (Vec::from_iter(self.depth_first(modules)), 0);
        let mut start = |&id: &InstanceId| {
            nodes += modules[self[id].module].nodes.len();
            nodes - modules[self[id].module].nodes.len()
        };
        let starts = Vec::from_iter(order.iter().map(&mut start));
        let depth = |id| std::iter::successors(Some(id), |&id| Some(self[id].parent?.0)).count();
        let mut stretches = vec![0; order.len()];
        for ideal in (1..count).map(|index| index * nodes / count) {
            let miss = |place: usize| starts[place].abs_diff(ideal);
            let near = (0..order.len()).filter(|&place| miss(place) <= nodes / count / 4);
            let end = near.min_by_key(|&place| (depth(order[place]), miss(place)));
            order[end.unwrap_or(order.len())..].iter().for_each(|id| stretches[id.0] += 1);
        }
        stretches
    }

    /// If `op` of instance `id` is a port, the node on its other side.
    pub fn source(&self, modules: &[Module], id: InstanceId, op: &Op) -> Option<NodeRef> {
        match *op {
            Op::Input(port) => {
                let (parent, slot) = self[id].parent?;
                Some((parent, modules[self[parent].module].instances[slot].inputs[port]))
            }
            Op::InstanceOutput { instance, port } => {
                let child = self[id].child(instance);
                Some((child, modules[self[child].module].outputs[port].node))
            }
            _ => None,
        }
    }

    /// What a node follows within a cycle, across ports too.
    pub fn operands(&self, modules: &[Module], (id, node): NodeRef) -> Vec<NodeRef> {
        let op = &modules[self[id].module][node].op;
        let own = op.operands().into_iter().map(|operand| (id, operand));
        own.chain(self.source(modules, id, op)).collect()
    }

    /// An `edge` of a clock input of `group`, by the top's clocks.
    pub fn top_edge(&self, group: usize, edge: Edge) -> Edge {
        Edge { clock: self.groups[group].clocks[edge.clock], ..edge }
    }

    /// The most input ports on any combinational path to `net`, memoised in `known`.
    ///
    /// Instances share a group only if each of their feedthrough inputs has the same level. Along any
    /// path between groups the level then rises, so grouping makes no combinational loop.
    fn level(
        &self,
        modules: &[Module],
        net: NodeRef,
        known: &mut FxHashMap<NodeRef, usize>,
    ) -> usize {
        let mut pending = vec![net];
        while let Some(&(id, node)) = pending.last() {
            let (sources, waiting) = (self.operands(modules, (id, node)), pending.len());
            pending.extend(sources.iter().filter(|source| !known.contains_key(source)));
            if pending.len() == waiting {
                let step = usize::from(matches!(modules[self[id].module][node].op, Op::Input(_)));
                let level = sources.iter().map(|source| known[source] + step).max();
                known.insert((id, node), level.unwrap_or(0));
                pending.pop();
            }
        }
        known[&net]
    }
}

/// Joins those of `sites` that gain by it. `size` counts the nodes of `module` and all below it.
fn pool(sites: Vec<Group>, module: &Module, size: usize, fewest: usize) -> Vec<Group> {
    let fills_vectors =
        |site: &Group| site.lanes.len() > 1 && 4 * site.lanes.len() >= 3 * padded(site.lanes.len());
    let (mut apart, mut joined): (Vec<_>, Vec<_>) = sites.into_iter().partition(fills_vectors);
    let ports = module.inputs.len() + module.outputs.len();
    if apart.len() * size > INLINE_BUDGET || size >= NODES_PER_PORT * ports {
        joined.append(&mut apart);
    }
    let lanes: Vec<InstanceId> = joined.iter().flat_map(|site| &site.lanes).copied().collect();
    // Each port of a pooled instance is a copy, so its body has to outweigh them.
    let outweighs_wiring = size >= 2 * ports;
    if lanes.len() >= fewest && (outweighs_wiring || joined.len() * size > INLINE_BUDGET) {
        joined = vec![Group { lanes, clocks: joined[0].clocks.clone() }];
    }
    apart.append(&mut joined);
    apart
}

/// All instances in breadth-first order, so that siblings are neighbours.
fn flatten(modules: &[Module]) -> Vec<FlatInstance> {
    let instance =
        |module, parent| FlatInstance { module, parent, first_child: 0, group: 0, lane: 0 };
    let mut instances = vec![instance(modules.len() - 1, None)];
    let mut next = 0;
    while next < instances.len() {
        instances[next].first_child = instances.len();
        for (slot, child) in modules[instances[next].module].instances.iter().enumerate() {
            instances.push(instance(child.module, Some((InstanceId(next), slot))));
        }
        next += 1;
    }
    instances
}

/// What grouping needs to know of a module.
struct Summary {
    /// Modules with equal [`structure`] share it. Children have lower classes than their parents.
    class: usize,
    /// Its nodes, and those of all instances below it.
    size: usize,
    /// The inputs that reach an output within a cycle: its own, or a descendant's.
    feedthrough: Vec<usize>,
}

fn summarise(modules: &[Module]) -> Vec<Summary> {
    let (mut classes, mut all) = (IndexSet::new(), Vec::<Summary>::new());
    for module in modules {
        let (class, _) = classes.insert_full(structure(module, &all));
        let mut size = module.nodes.len();
        let mut ends = Vec::from_iter(module.outputs.iter().map(|port| port.node.index()));
        for child in &module.instances {
            size += all[child.module].size;
            ends.extend(all[child.module].feedthrough.iter().map(|&own| child.inputs[own].index()));
        }
        let operands = |own: usize| module.nodes[own].op.operands().into_iter().map(NodeId::index);
        let reaches = reachable(module.nodes.len(), ends, operands);
        let inputs = 0..module.inputs.len();
        let feedthrough = inputs.filter(|&own| reaches[module.inputs[own].node.index()]).collect();
        all.push(Summary { class, size, feedthrough });
    }
    all
}

/// A module without its names, constants and initial values, and with classes for its children.
fn structure<'a>(module: &'a Module, below: &[Summary]) -> impl Hash + Eq + use<'a> {
    let mut nodes = Vec::from_iter(module.nodes.iter().map(|node| (node.op.clone(), node.shape)));
    for (op, _) in &mut nodes {
        match op {
            Op::Constant(value) => *value = Bits::zero(0),
            Op::Register(register) => register.initial = Bits::zero(0),
            Op::Latch(latch) => latch.initial = Bits::zero(0),
            _ => {}
        }
    }
    let Module { generated_clocks, memories, instances, outputs, checks, .. } = module;
    (
        (nodes, generated_clocks),
        Vec::from_iter(memories.iter().map(|m| (m.width, m.depth, &m.ports))),
        Vec::from_iter(instances.iter().map(|i| (below[i.module].class, &i.clocks, &i.inputs))),
        Vec::from_iter(outputs.iter().map(|port| port.node)),
        Vec::from_iter(checks.iter().map(|c| (c.kind, &c.edges, c.enable, c.condition, &c.shown))),
    )
}
