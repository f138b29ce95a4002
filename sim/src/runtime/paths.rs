//! Finding instances, signals and their parts by dotted paths.

use std::sync::Arc;

use cyclane_hdl::Shape;
use cyclane_hdl::netlist::{DataType, IndexRange, Member, Module, NodeId};

use crate::Error;
use crate::lower::lanes::InstanceId;
use crate::plan::Plan;

/// What has a name and bits in a module.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Holder {
    Node(NodeId),
    Memory(usize),
}

/// Bits that can be observed: some of a node's, or of one word of a memory.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Tap {
    pub instance: InstanceId,
    pub holder: Holder,
    /// The first bit. Those of a memory are counted through its words.
    pub low: usize,
    pub width: usize,
}

impl Tap {
    /// All of a node.
    pub fn of(plan: &Plan, (instance, node): (InstanceId, NodeId)) -> Self {
        let width = plan.module(instance)[node].shape.width;
        Self { instance, holder: Holder::Node(node), low: 0, width }
    }

    /// The `member` of these bits.
    pub fn part(self, member: &Member) -> Self {
        Self { low: self.low + member.low, width: member.data_type.shape.width, ..self }
    }

    /// The node that has these bits.
    pub fn node(&self) -> Option<(InstanceId, NodeId)> {
        if let Holder::Node(node) = self.holder { Some((self.instance, node)) } else { None }
    }
}

/// A module's signals: its ports, and then its other named nodes.
pub(crate) fn signals(module: &Module) -> impl Iterator<Item = (&String, NodeId)> {
    let ports = module.inputs.iter().chain(&module.outputs);
    let port_names: std::collections::HashSet<&String> =
        ports.clone().map(|port| &port.name).collect();
    let named = module.indexed_nodes().filter_map(|(id, node)| Some((node.name.as_ref()?, id)));
    ports
        .map(|port| (&port.name, port.node))
        .chain(named.filter(move |(name, _)| !port_names.contains(name)))
}

/// A module's signals, and then its memories.
pub(crate) fn holders(module: &Module) -> impl Iterator<Item = (&String, Holder)> {
    let memories = module.memories.iter().map(|memory| &memory.name).zip((0..).map(Holder::Memory));
    signals(module).map(|(name, node)| (name, Holder::Node(node))).chain(memories)
}

/// The type of `holder` under its `name`.
pub(crate) fn data_type(module: &Module, name: &str, holder: Holder) -> Arc<DataType> {
    let plain = match holder {
        Holder::Node(node) => DataType::plain(module[node].shape),
        Holder::Memory(index) => {
            let memory = &module.memories[index];
            let word = DataType::plain(Shape::unsigned(memory.width));
            DataType::array(IndexRange::upwards(0, memory.depth), word.into(), false)
        }
    };
    let declared = module.declarations.get(name).and_then(|own| own.data_type.clone());
    declared.filter(|own| own.shape.width == plain.shape.width).unwrap_or_else(|| plain.into())
}

/// The signal, field, element or word that `path` names in `instance`, with its shape.
pub(crate) fn find(plan: &Plan, instance: InstanceId, path: &str) -> Option<(Tap, Shape)> {
    let module = plan.module(instance);
    module.lookup(path, holders(module), |name, holder, selectors| {
        let Member { low, data_type, .. } = data_type(module, name, holder).select(selectors)?;
        let is_readable = match holder {
            Holder::Node(_) => true,
            Holder::Memory(index) => data_type.shape.width <= module.memories[index].width,
        };
        let tap = Tap { instance, holder, low, width: data_type.shape.width };
        is_readable.then_some((tap, data_type.shape))
    })
}

/// Follows `path` down through instances, from the top or its `part`. Returns the last, and the rest
/// of the path.
pub(crate) fn descend<'p>(
    plan: &Plan,
    part: Option<usize>,
    mut path: &'p str,
) -> (InstanceId, &'p str) {
    let mut instance = part.map_or(InstanceId::TOP, |i| plan.placement[InstanceId::TOP].child(i));
    while let Some((slot, rest)) = plan.module(instance).child_at(path) {
        (instance, path) = (plan.placement[instance].child(slot), rest);
    }
    (instance, path)
}

/// The error for a `path` of which `rest` names no signal of `module`.
pub(crate) fn missing_signal(path: &str, rest: &str, module: &Module) -> Error {
    let members = module.lookup(rest, holders(module), |name, holder, selectors| {
        let whole = data_type(module, name, holder);
        let mut starts = selectors.rmatch_indices(['.', '[']).map(|(start, _)| start);
        let last = starts.find_map(|start| whole.select(&selectors[..start]))?;
        let first = last.data_type.members().next();
        let selectors = match (first, last.data_type.member_at(0)) {
            (Some(left), Some(right)) if left.selector.starts_with('[') => {
                vec![format!("{} to {}", left.selector, right.selector)]
            }
            (Some(_), _) => last.data_type.members().map(|member| member.selector).collect(),
            _ => vec![last.data_type.bits(0, last.data_type.shape.width).selector],
        };
        Some(Vec::from_iter(selectors.iter().map(|own| format!("{name}{}{own}", last.selector))))
    });
    let is_shown = |name: &&String| module.shows(name);
    match members {
        Some(known) => Error::not_found("signal", path, known),
        None => {
            missing("signal", path, rest, module, signals(module).map(|it| it.0).filter(is_shown))
        }
    }
}

/// The error for a `path` of which `rest` was not among the `known` names of `module`.
pub(crate) fn missing<'a>(
    kind: &'static str,
    path: &str,
    rest: &str,
    module: &Module,
    known: impl Iterator<Item = &'a String>,
) -> Error {
    let Some((_, below)) = rest.split_once('.') else { return Error::not_found(kind, path, known) };
    let block = &rest[..rest.len() - below.len()];
    let in_block = Vec::from_iter(known.filter(|name| name.starts_with(block)));
    if !in_block.is_empty() {
        return Error::not_found(kind, path, in_block);
    }
    let children = module.instances.iter().map(|child| &child.name);
    let blocks = module.declarations.values().filter_map(|declaration| declaration.blocks.first());
    let known = indexmap::IndexSet::<_>::from_iter(children.chain(blocks));
    Error::not_found("instance", &path[..path.len() - below.len() - 1], known)
}

/// The dotted path of `instance`, which is empty for the top.
pub(crate) fn of(plan: &Plan, mut instance: InstanceId) -> String {
    let mut names = Vec::new();
    while let Some((parent, slot)) = plan.placement[instance].parent {
        names.push(plan.module(parent).instances[slot].name.as_str());
        instance = parent;
    }
    names.reverse();
    names.join(".")
}
