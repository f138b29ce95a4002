//! Finding instances and signals by their dotted paths.

use cyclane_hdl::Netlist;
use cyclane_hdl::netlist::{Module, NodeId};

use crate::Error;
use crate::lower::lanes::{InstanceId, Placement};

/// A module's signals: its ports, and then its other named nodes.
pub(crate) fn signals(module: &Module) -> impl Iterator<Item = (&String, NodeId)> {
    let ports = module.inputs.iter().chain(&module.outputs);
    let port_names: std::collections::HashSet<&String> =
        ports.clone().map(|port| &port.name).collect();
    let nodes = module.nodes.iter().enumerate();
    let named = nodes.filter_map(|(index, node)| Some((node.name.as_ref()?, NodeId::new(index))));
    ports
        .map(|port| (&port.name, port.node))
        .chain(named.filter(move |(name, _)| !port_names.contains(name)))
}

/// Follows `path` down through instances, from the top or its `part`. Returns the last, its
/// definition, and the rest of the path.
pub(crate) fn descend<'a, 'p>(
    netlist: &'a Netlist,
    placement: &Placement,
    part: Option<usize>,
    mut path: &'p str,
) -> (InstanceId, &'a Module, &'p str) {
    let mut instance = part.map_or(InstanceId::TOP, |part| placement[InstanceId::TOP].child(part));
    let mut module = &netlist.modules()[placement[instance].module];
    loop {
        let step = |(slot, child): (usize, &'a cyclane_hdl::netlist::Instance)| {
            Some((slot, child.module, path.strip_prefix(&child.name)?.strip_prefix('.')?))
        };
        let Some((slot, definition, rest)) = module.instances.iter().enumerate().find_map(step)
        else {
            return (instance, module, path);
        };
        (instance, module, path) =
            (placement[instance].child(slot), &netlist.modules()[definition], rest);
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
pub(crate) fn of(netlist: &Netlist, placement: &Placement, mut instance: InstanceId) -> String {
    let mut names = Vec::new();
    while let Some((parent, slot)) = placement[instance].parent {
        names.push(netlist.modules()[placement[parent].module].instances[slot].name.as_str());
        instance = parent;
    }
    names.reverse();
    names.join(".")
}
