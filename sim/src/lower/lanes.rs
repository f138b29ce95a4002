//! Lane grouping: which instances are evaluated together, each in one lane of a vector.
//!
//! Instances with the same logic and clocks compute the same function, so one copy of it serves
//! them all. A child whose parent already fills vectors takes the parent's lanes, so that the wiring
//! between them costs nothing. Other instances are pooled across the whole hierarchy.

use std::collections::HashMap;

use cyclane_hdl::netlist::{Module, NodeId, Op};
use cyclane_hdl::{Bits, Netlist};
use indexmap::{IndexMap, IndexSet};

use crate::passes::{Pass, Passes};

/// Lanes are allocated and computed in multiples of this.
pub(crate) const VECTOR: usize = 8;
/// Fewer instances than this are faster one by one.
const FEWEST_LANES: usize = 4;
/// Past this many nodes of repeated code, children are pooled even where they could take their
/// parents' lanes. It bounds the time to compile.
const INLINE_BUDGET: usize = 4_000;
/// A child with this many nodes for each port is pooled too: one long loop outweighs the copies.
const NODES_PER_PORT: usize = 16;

/// The lanes that a value takes in memory.
pub(crate) fn padded(lanes: usize) -> usize {
    if lanes == 1 { 1 } else { lanes.next_multiple_of(VECTOR) }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct InstanceId(usize);

impl InstanceId {
    pub const TOP: Self = Self(0);
}

/// One instance of the flattened hierarchy.
pub(crate) struct Instance {
    pub module: usize,
    /// The parent, and this instance's index within it.
    pub parent: Option<(InstanceId, usize)>,
    first_child: usize,
    pub group: usize,
    pub lane: usize,
}

impl Instance {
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
    instances: Vec<Instance>,
    /// Parents before children.
    pub groups: Vec<Group>,
}

impl std::ops::Index<InstanceId> for Placement {
    type Output = Instance;

    fn index(&self, id: InstanceId) -> &Instance {
        &self.instances[id.0]
    }
}

impl Placement {
    pub fn new(netlist: &Netlist, passes: &Passes) -> Self {
        let modules = netlist.modules();
        let mut placement = Self { instances: flatten(modules), groups: Vec::new() };
        let (classes, sizes, feedthrough) =
            (classes(modules), flat_sizes(modules), feedthrough_inputs(modules));
        let mut levels = Levels::default();

        // For each class, the groups that would form if none were pooled.
        let mut sites: Vec<Vec<Group>> = modules.iter().map(|_| Vec::new()).collect();
        let clocks = (0..netlist.top().clocks.len()).collect();
        sites[classes[modules.len() - 1]].push(Group { lanes: vec![InstanceId::TOP], clocks });

        for class in (0..sites.len()).rev() {
            let mut compatible: IndexMap<_, Vec<Group>> = IndexMap::new();
            for site in std::mem::take(&mut sites[class]) {
                let first = site.lanes[0];
                let inputs = feedthrough[placement[first].module].iter();
                let level = |&input: &NodeId| levels.of(modules, &placement, first, input);
                let key = (site.clocks.clone(), inputs.map(level).collect::<Vec<_>>());
                compatible.entry(key).or_default().push(site);
            }
            for alike in compatible.into_values() {
                let index = placement[alike[0].lanes[0]].module;
                let pools = passes.is_enabled(Pass::GroupLanes);
                for group in if pools { pool(alike, &modules[index], sizes[index]) } else { alike }
                {
                    for (slot, child) in modules[index].instances.iter().enumerate() {
                        sites[classes[child.module]].push(Group {
                            lanes: group
                                .lanes
                                .iter()
                                .map(|&parent| placement[parent].child(slot))
                                .collect(),
                            clocks: child.clocks.iter().map(|&clock| group.clocks[clock]).collect(),
                        });
                    }
                    for (lane, id) in group.lanes.iter().enumerate() {
                        let instance = &mut placement.instances[id.0];
                        (instance.group, instance.lane) = (placement.groups.len(), lane);
                    }
                    placement.groups.push(group);
                }
            }
        }
        let describe = |(index, group): (usize, &Group)| {
            let module = &modules[placement[group.lanes[0]].module];
            format!("group {index}: {} x {:?}\n", group.lanes.len(), module.name)
        };
        passes.dump(
            Pass::GroupLanes,
            &String::from_iter(placement.groups.iter().enumerate().map(describe)),
        );
        placement
    }

    pub fn instances(&self) -> impl Iterator<Item = InstanceId> + use<> {
        (0..self.instances.len()).map(InstanceId)
    }

    /// If `op` of instance `id` is a port, the node on its other side.
    pub fn source(
        &self,
        modules: &[Module],
        id: InstanceId,
        op: &Op,
    ) -> Option<(InstanceId, NodeId)> {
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
}

/// Joins those of `sites` that gain by it. `size` counts the nodes of `module` and all below it.
fn pool(sites: Vec<Group>, module: &Module, size: usize) -> Vec<Group> {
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
    if lanes.len() >= FEWEST_LANES && (outweighs_wiring || joined.len() * size > INLINE_BUDGET) {
        joined = vec![Group { lanes, clocks: joined[0].clocks.clone() }];
    }
    apart.append(&mut joined);
    apart
}

/// All instances in breadth-first order, so that siblings are neighbours.
fn flatten(modules: &[Module]) -> Vec<Instance> {
    let instance = |module, parent| Instance { module, parent, first_child: 0, group: 0, lane: 0 };
    let mut instances = vec![instance(modules.len() - 1, None)];
    let mut next = 0;
    while next < instances.len() {
        instances[next].first_child = instances.len();
        let children = modules[instances[next].module].instances.iter().enumerate();
        instances.extend(
            children.map(|(slot, child)| instance(child.module, Some((InstanceId(next), slot)))),
        );
        next += 1;
    }
    instances
}

/// Equivalence classes: modules of the same structure get the same number. Children have lower
/// numbers than their parents.
fn classes(modules: &[Module]) -> Vec<usize> {
    let mut skeletons = IndexSet::new();
    let mut classes: Vec<usize> = Vec::new();
    for module in modules {
        let mut nodes: Vec<_> =
            module.nodes.iter().map(|node| (node.op.clone(), node.shape)).collect();
        for (op, _) in &mut nodes {
            match op {
                Op::Constant(value) => *value = Bits::zero(0),
                Op::Register(register) => register.initial = Bits::zero(0),
                _ => {}
            }
        }
        let memories: Vec<_> =
            module.memories.iter().map(|m| (m.width, m.depth, &m.ports)).collect();
        let children: Vec<_> =
            module.instances.iter().map(|i| (classes[i.module], &i.clocks, &i.inputs)).collect();
        let outputs: Vec<_> = module.outputs.iter().map(|port| port.node).collect();
        let checks: Vec<_> = (module.checks.iter())
            .map(|c| (c.kind, &c.edges, c.enable, c.condition, &c.shown))
            .collect();
        classes.push(skeletons.insert_full((nodes, memories, children, outputs, checks)).0);
    }
    classes
}

/// For each module, its nodes and those of all instances below it.
fn flat_sizes(modules: &[Module]) -> Vec<usize> {
    let mut sizes: Vec<usize> = Vec::new();
    for module in modules {
        let below: usize = module.instances.iter().map(|child| sizes[child.module]).sum();
        sizes.push(module.nodes.len() + below);
    }
    sizes
}

/// For each module, the inputs that reach an output within a cycle: its own, or a descendant's.
fn feedthrough_inputs(modules: &[Module]) -> Vec<Vec<NodeId>> {
    let mut all: Vec<Vec<NodeId>> = Vec::new();
    for module in modules {
        let mut reaches = vec![false; module.nodes.len()];
        module.outputs.iter().for_each(|port| reaches[port.node.index()] = true);
        for child in &module.instances {
            for &input in &all[child.module] {
                let Op::Input(port) = modules[child.module][input].op else {
                    unreachable!("an input")
                };
                reaches[child.inputs[port].index()] = true;
            }
        }
        for (index, node) in module.nodes.iter().enumerate().rev() {
            if reaches[index] {
                node.op.operands().iter().for_each(|operand| reaches[operand.index()] = true);
            }
        }
        all.push(
            module
                .inputs
                .iter()
                .map(|port| port.node)
                .filter(|node| reaches[node.index()])
                .collect(),
        );
    }
    all
}

/// The most input ports on any combinational path to a node.
///
/// Instances share a group only if each of their [`feedthrough_inputs`] has the same level. Along any
/// path between groups the level then rises, so grouping makes no combinational loop.
#[derive(Default)]
struct Levels(HashMap<(InstanceId, NodeId), usize>);

impl Levels {
    fn of(
        &mut self,
        modules: &[Module],
        placement: &Placement,
        instance: InstanceId,
        node: NodeId,
    ) -> usize {
        let mut pending = vec![(instance, node)];
        while let Some(&(id, node)) = pending.last() {
            let place = &placement[id];
            let op = &modules[place.module][node].op;
            let sources = match placement.source(modules, id, op) {
                Some(source) => vec![source],
                None => op.operands().into_iter().map(|operand| (id, operand)).collect(),
            };
            let waiting = pending.len();
            pending.extend(sources.iter().filter(|source| !self.0.contains_key(source)));
            if pending.len() == waiting {
                let step = usize::from(matches!(op, Op::Input(_)));
                let level = sources.iter().map(|source| self.0[source] + step).max();
                self.0.insert((id, node), level.unwrap_or(0));
                pending.pop();
            }
        }
        self.0[&(instance, node)]
    }
}
