//! Which unnamed nodes get a wire, and which are written inline.

use crate::netlist::{Binary, CheckKind, Meaning, Module, NodeId, Op, Reader, Unary};

/// The most operators in one inline expression.
const LARGEST_INLINE: usize = 10;

fn exported_sinks(module: &Module) -> impl Iterator<Item = NodeId> {
    // What only serves the simulator's reports is left out.
    module.sinks().into_iter().filter_map(|(node, reader)| match reader {
        Reader::Report(check) if !module.checks[check].is_system_task() => None,
        Reader::Check(check)
            if matches!(
                module.checks[check].kind,
                CheckKind::Collision | CheckKind::Contention
            ) =>
        {
            None
        }
        _ => Some(node),
    })
}

/// For each node, whether the Verilog has it.
pub(super) fn exported(module: &Module) -> Vec<bool> {
    let mut pending = Vec::from_iter(exported_sinks(module));
    for (id, node) in module.indexed_nodes() {
        let is_input = matches!(node.op, Op::Input(_));
        pending.extend(
            (node.name.is_some() && !is_input || !node.attributes.is_empty()).then_some(id),
        );
    }
    // The level of a bidirectional pin is read from the pin.
    let mut is_exported = vec![false; module.nodes.len()];
    module.tristates.iter().for_each(|pin| is_exported[pin.level.index()] = true);
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_exported[id.index()], true) {
            pending.extend(module[id].op.references());
        }
    }
    is_exported
}

/// The unnamed nodes that need a wire, each with a name after the signal that it helps to compute.
pub(super) fn temporaries(module: &Module) -> Vec<(usize, String)> {
    let count = module.nodes.len();
    let (mut uses, mut required) = (vec![0usize; count], vec![false; count]);
    exported_sinks(module).for_each(|sink| uses[sink.index()] += 1);
    let is_exported = exported(module);

    // Verilog allows some uses only of an identifier, such as a part-select or an event.
    for (index, node) in module.nodes.iter().enumerate().filter(|&(index, _)| is_exported[index]) {
        let mut references = node.op.references();
        references.dedup();
        references.iter().for_each(|reference| uses[reference.index()] += 1);
        match node.op {
            Op::Slice(operand, _) => required[operand.index()] = true,
            Op::Unary(Unary::Extend, operand) if node.shape.signed => {
                required[operand.index()] = true
            }
            Op::Binary(Binary::Mul, a, b) => {
                for operand in [a, b].into_iter().filter(|&id| module[id].shape != node.shape) {
                    required[index] = true;
                    required[operand.index()] |= matches!(
                        module[operand].op,
                        Op::Binary(..) | Op::Mux(..) | Op::Unary(Unary::Not | Unary::Negate, _)
                    );
                }
            }
            Op::Read { address, .. } => {
                required[address.index()] |= !matches!(module[address].op, Op::Constant(_));
                required[index] = true;
            }
            Op::Crossing(..) => required[index] = true,
            Op::Register(ref register) => {
                register.reset.iter().for_each(|(signal, _)| required[signal.index()] = true);
                register.loads.iter().for_each(|load| required[load.signal.index()] = true);
            }
            _ => {}
        }
        required[index] |= !node.attributes.is_empty();
    }
    module.generated_clocks.iter().for_each(|clock| required[clock.index()] = true);
    for port in module.memories.iter().flat_map(|memory| &memory.ports) {
        required[port.address.index()] |= !matches!(module[port.address].op, Op::Constant(_));
        if let Some(write) = port.write {
            uses[write.data.index()] += 1;
            uses[write.mask.index()] += 1;
            if module[write.mask].shape.width > 1 {
                required[write.data.index()] = true;
                required[write.mask.index()] = true;
            }
        }
    }

    // A shared or large expression gets a wire too.
    let mut sizes = vec![0; count];
    for (index, node) in module.nodes.iter().enumerate() {
        let is_short = match node.op {
            Op::Binary(Binary::Eq, state, value) if matches!(module[value].op, Op::Constant(_)) => {
                matches!(
                    (&module[state].op, &module[state].meaning),
                    (Op::Register(_), Meaning::States(_))
                )
            }
            ref op => matches!(op, Op::Constant(_) | Op::Clock(_) | Op::Slice(..)),
        };
        let size = usize::from(!is_short)
            + node.op.operands().iter().map(|o| sizes[o.index()]).sum::<usize>();
        required[index] |= !is_short && (uses[index] > 1 || size > LARGEST_INLINE);
        sizes[index] = if required[index] || node.name.is_some() { 0 } else { size };
    }

    // The named signal in whose fan-in each unnamed node lies, or `shared` if there are several.
    let mut serves: Vec<Option<&str>> =
        module.nodes.iter().map(|node| node.name.as_deref()).collect();
    let is_register =
        |index: &usize| matches!(module.nodes[*index].op, Op::Register(_) | Op::Latch(_));
    for index in (0..count).filter(is_register).chain((0..count).rev()) {
        for reference in module.nodes[index].op.references() {
            let (owner, served) = (serves[index], &mut serves[reference.index()]);
            if module[reference].name.is_none() && *served != owner {
                *served = if served.is_none() { owner } else { Some("shared") };
            }
        }
    }
    (0..count)
        .filter(|&index| {
            required[index] && is_exported[index] && module.nodes[index].name.is_none()
        })
        .map(|index| (index, format!("{}_t", serves[index].unwrap_or("shared"))))
        .collect()
}
