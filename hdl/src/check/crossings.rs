//! Clock domain crossings: every register and memory port must sample only the values of its own
//! clock, or of a related one. Related clocks go by the name of the first of them.
//!
//! Launching clocks are propagated forwards through the logic, and sampling clocks backwards. A value
//! that is marked as a crossing belongs to no clock, and neither do a memory's words. Asynchronous
//! resets are not sampled, and have a [check of their own](super::asynchronous). A latch passes on
//! the clocks of its inputs.

use super::origin::Origin;
use super::summary::{Endpoints, PathKind, PortSummary};
use crate::error::Site;
use crate::netlist::{Edge, Module, NodeId, Op, Reader};

/// How one instance of a module is clocked. The indices are into `names`.
pub(crate) struct InstanceClocks<'a> {
    /// The design's clocks.
    pub names: &'a [String],
    /// What drives each clock of the module, the generated ones too, if that is known.
    pub clocks: &'a [Option<usize>],
    /// The clock of each input, if those are pins that belong to one.
    pub pins: &'a [usize],
    /// The top has no parent that would follow paths through it.
    pub is_top: bool,
}

/// The summary of an instance of `module`, and each unmarked crossing with the line of its sampler.
pub(crate) fn summarize(
    module: &Module,
    children: &[PortSummary],
    origin: &Origin,
    clocking: &InstanceClocks<'_>,
) -> (PortSummary, Vec<(Site, String)>) {
    let operands = |node| PathKind::WithinDomain.operands(module, children, node);
    let placed =
        |name: &str| format!("`{name}`{}", origin.places.get(name).map_or("", String::as_str));
    let named = |node: NodeId| {
        let name = module[node].name.as_deref().unwrap_or_default();
        match origin.is_anonymous.get(node.index()) {
            Some(true) => format!("`{name}` from line {}", origin.site(node).line()),
            _ => placed(name),
        }
    };
    let on = |edge: Edge, name, site| match clocking.clocks[edge.clock] {
        Some(clock) => Endpoints::one(clock, name, site),
        None => Endpoints::default(),
    };
    let port_of = |memory: usize, edge, site| {
        on(edge, format!("a port of {}", placed(&module.memories[memory].name)), site)
    };

    let mut launchers: Vec<Endpoints> = Vec::with_capacity(module.nodes.len());
    for (id, node) in module.indexed_nodes() {
        let site = origin.site(id);
        let mut own = match (&node.op, module.launching_edge(id)) {
            (&Op::PortData { memory, .. }, Some(edge)) => port_of(memory, edge, site),
            (_, Some(edge)) => on(edge, named(id), site),
            (&Op::Input(pin), _) if pin < clocking.pins.len() => {
                Endpoints::one(clocking.pins[pin], format!("the pin {}", named(id)), site)
            }
            (&Op::InstanceOutput { instance, port }, _) => {
                children[instance].launchers[port].clone()
            }
            _ => Endpoints::default(),
        };
        operands(id).iter().for_each(|operand| own.merge(&launchers[operand.index()]));
        launchers.push(own);
    }
    // A latch may come before its inputs. Each node's endpoints grow at most twice.
    let mut has_grown = module.nodes.iter().any(|node| matches!(node.op, Op::Latch(_)));
    while std::mem::take(&mut has_grown) {
        for (id, node) in module.indexed_nodes() {
            let is_latch = matches!(node.op, Op::Latch(_));
            let mut own = launchers[id.index()].clone();
            let sources = if is_latch { node.op.references() } else { operands(id) };
            sources.iter().for_each(|source| own.merge(&launchers[source.index()]));
            has_grown |= own.iter().count() > launchers[id.index()].iter().count();
            launchers[id.index()] = own;
        }
    }

    let mut samplers = vec![Endpoints::default(); module.nodes.len()];
    for (node, reader) in module.reads() {
        let own = &mut samplers[node.index()];
        match reader {
            Reader::Reset(.., kind) if kind.is_async() => {}
            Reader::Load(..) | Reader::Latch(_) | Reader::Clock(_) => {}
            Reader::Register(id, _) | Reader::Reset(id, ..) => own.merge(&launchers[id.index()]),
            Reader::MemoryPort(memory, port, edge) => {
                let site = origin.ports.get(&(memory, port)).unwrap_or(&origin.call);
                own.merge(&port_of(memory, edge, site));
            }
            Reader::Instance(instance, input) => own.merge(&children[instance].samplers[input]),
            Reader::Logic(_) | Reader::Output(_) | Reader::Check(_) | Reader::Report(_) => {}
        }
    }

    let mut crossings = Vec::new();
    for index in (0..module.nodes.len()).rev() {
        let own = samplers[index].clone();
        for to in own.iter() {
            if let Some(from) = launchers[index].iter().find(|from| from.clock != to.clock) {
                let [to_clock, from_clock] = [to, from].map(|end| &clocking.names[end.clock]);
                let sampled = format!("{} of clock `{from_clock}`", from.name);
                crossings.push((
                    to.site,
                    format!("{} on clock `{to_clock}` samples {sampled}", to.name),
                ));
            }
        }
        operands(NodeId::new(index))
            .iter()
            .for_each(|operand| samplers[operand.index()].merge(&own));
    }

    let paths = |path: PathKind| {
        if clocking.is_top { Vec::new() } else { path.inputs_of_outputs(module, children) }
    };
    let summary = PortSummary {
        paths: [PathKind::Any, PathKind::WithinDomain].map(paths),
        samplers: module.inputs.iter().map(|port| samplers[port.node.index()].clone()).collect(),
        launchers: module.outputs.iter().map(|port| launchers[port.node.index()].clone()).collect(),
    };
    (summary, crossings)
}
