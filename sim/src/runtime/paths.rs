//! Finding instances and signals by their dotted paths.

use cyclane_hdl::netlist::{Module, NodeId};

use crate::Error;
use crate::lower::lanes::InstanceId;
use crate::plan::Plan;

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

/// Follows `path` down through instances, from the top or its `part`. Returns the last, and the rest
/// of the path.
pub(crate) fn descend<'p>(
    plan: &Plan,
    part: Option<usize>,
    mut path: &'p str,
) -> (InstanceId, &'p str) {
    let mut instance = part.map_or(InstanceId::TOP, |i| plan.placement[InstanceId::TOP].child(i));
    loop {
        let mut children = plan.module(instance).instances.iter().enumerate();
        let below = |name: &str| path.strip_prefix(name)?.strip_prefix('.');
        let Some((slot, rest)) = children.find_map(|(slot, own)| Some((slot, below(&own.name)?)))
        else {
            return (instance, path);
        };
        (instance, path) = (plan.placement[instance].child(slot), rest);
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
    match rest.split_once('.') {
        Some((_, below)) => {
            let instance = &path[..path.len() - below.len() - 1];
            Error::not_found("instance", instance, module.instances.iter().map(|child| &child.name))
        }
        None => Error::not_found(kind, path, known),
    }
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
