//! A hash that tells designs apart, for snapshots.
//!
//! It covers the logic, and the names under which a snapshot keeps state. It does not depend on the
//! order of nodes, on other names or on attributes. Snapshots store it, so it must never change.

use std::fmt::Debug;

use blake3::{Hash, Hasher};
use cyclane_hdl::netlist::{Edge, Module, NodeId, Op, Statement};
use cyclane_hdl::{Bits, Netlist};

pub(crate) fn of(netlist: &Netlist) -> String {
    let mut hashes = Vec::new();
    for module in netlist.modules() {
        hashes.push(of_module(module, &hashes));
    }
    hashes[hashes.len() - 1].to_hex().to_string()
}

/// The hash of some numbers, texts and flags.
fn hash(parts: impl Debug) -> Hash {
    Hasher::new().update(format!("{parts:?}").as_bytes()).finalize()
}

fn short(hash: Hash) -> u128 {
    u128::from_le_bytes(*hash.as_bytes().first_chunk().expect("it has 32 bytes"))
}

/// The hash of each node, which covers its combinational fan-in.
fn of_nodes(module: &Module) -> Vec<u128> {
    let mut nodes: Vec<u128> = Vec::new();
    for node in &module.nodes {
        let own = match &node.op {
            Op::Constant(value) => format!("{:?}", value.limbs()),
            Op::Input(_) | Op::Register(_) | Op::Latch(_) | Op::PortData { .. } => {
                format!("{:?}", node.name)
            }
            Op::Pll(_) => unreachable!("a simulator makes these clock inputs"),
            Op::Clock(clock) => format!("clock {}", module.clocks[*clock]),
            Op::InstanceOutput { instance, port } => {
                format!("{}.{port}", module.instances[*instance].name)
            }
            Op::Read { memory, .. } => format!("{}[]", module.memories[*memory].name),
            Op::Alias(a) | Op::Crossing(a, _) if module[*a].shape == node.shape => {
                nodes.push(nodes[a.index()]);
                continue;
            }
            Op::Alias(_) | Op::Crossing(..) => "as".to_owned(),
            Op::Unary(op, _) => format!("{op:?}"),
            Op::Binary(op, ..) => op.symbol().to_owned(),
            Op::Mux(..) => "?".to_owned(),
            Op::Slice(_, low) => format!("[{low}]"),
            Op::Concat(_) => "{}".to_owned(),
        };
        let operands: Vec<u128> = node.op.operands().iter().map(|o| nodes[o.index()]).collect();
        nodes.push(short(hash((own, node.shape.to_string(), operands))));
    }
    nodes
}

/// `children` has the hashes of the modules before it.
fn of_module(module: &Module, children: &[Hash]) -> Hash {
    let (nodes, mut parts) = (of_nodes(module), Vec::new());
    let node = |id: NodeId| nodes[id.index()];
    let edge = |edge: Edge| match module.generated_clock(edge.clock) {
        Some(clock) => (node(clock).to_string(), edge.falling),
        None => (module.clocks[edge.clock].clone(), edge.falling),
    };
    for (id, register) in module.registers() {
        let mut choose = |condition, yes, no| short(hash((node(condition), yes, no)));
        let next = Statement::fold(&register.next, node(id), &node, &mut choose);
        let reset = register.reset.map(|(signal, kind)| (node(signal), kind));
        let (edge, enable) = (edge(register.edge), register.enable.map(node));
        parts.push(hash((node(id), next, edge, enable, reset, register.initial.limbs())));
        for (priority, load) in register.loads.iter().enumerate() {
            parts.push(hash((node(id), priority, node(load.signal), node(load.value))));
        }
    }
    for (id, own) in module.indexed_nodes() {
        if let Op::Latch(latch) = &own.op {
            parts.push(hash((
                node(id),
                node(latch.enable),
                node(latch.data),
                latch.initial.limbs(),
            )));
        }
    }
    for memory in &module.memories {
        let ports = memory.ports.iter().map(|port| {
            let write = port.write.map(|write| (node(write.data), node(write.mask)));
            let read = port.read.map(|(data, mode)| (node(data), mode));
            (edge(port.edge), node(port.address), port.enable.map(node), write, read)
        });
        let contents = Vec::from_iter(memory.contents.iter().map(Bits::limbs));
        let size = (memory.width, memory.depth);
        parts.push(hash((&memory.name, size, contents, Vec::from_iter(ports))));
    }
    for child in &module.instances {
        let clocks = Vec::from_iter(child.clocks.iter().map(|&clock| &module.clocks[clock]));
        let inputs = Vec::from_iter(child.inputs.iter().copied().map(node));
        parts.push(hash((&child.name, short(children[child.module]), clocks, inputs)));
    }
    let mut parts = Vec::from_iter(parts.into_iter().map(short));
    parts.sort_unstable();

    let pins = module.inputs.iter().chain(&module.outputs);
    let pins = Vec::from_iter(pins.map(|port| (&port.name, node(port.node))));
    let checks = module.checks.iter().map(|check| node(check.condition));
    hash((&module.clocks, pins, parts, Vec::from_iter(checks)))
}
