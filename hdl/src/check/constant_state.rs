//! State that can never change: a register that nothing sets, and a memory that nothing fills.
//!
//! A register that is set to a constant is left alone, as generators make those for some settings.

use indexmap::IndexMap;

use super::origin::Origin;
use crate::error::Site;
use crate::netlist::{Module, NodeId, Op, Reader, Statement};

/// A warning for each declaration of such state in `module`, if anything reads it.
pub(super) fn warnings(module: &Module, origin: &Origin) -> Vec<String> {
    let mut warnings = registers(module, origin);
    let mut is_empty = Vec::from_iter(module.memories.iter().map(|memory| {
        memory.contents.is_empty() && memory.ports.iter().all(|port| port.write.is_none())
    }));
    for (node, site) in module.nodes.iter().zip(&origin.nodes) {
        if let Op::Read { memory, .. } | Op::PortData { memory, .. } = node.op
            && std::mem::take(&mut is_empty[memory])
        {
            warnings.push(format!(
                "{site}: the memory `{}` in `{}` is never written and has no contents, so it reads \
                 as zero; add a write port, or give it contents",
                module.memories[memory].name, module.name
            ));
        }
    }
    warnings
}

fn registers(module: &Module, origin: &Origin) -> Vec<String> {
    let (originals, mut is_read) = (originals(module), vec![false; module.nodes.len()]);
    for (node, reader) in module.reads() {
        let is_own =
            matches!(reader, Reader::Register(id, _) | Reader::Reset(id, ..) if id == node);
        is_read[node.index()] |= !is_own;
    }
    let mut stuck: IndexMap<(Site, &str), Vec<&str>> = IndexMap::new();
    for (id, register) in module.registers() {
        let is_itself = |value: NodeId| originals[value.index()] == id;
        let holds = Statement::fold(&register.next, true, &is_itself, &mut |_, yes, no| yes && no);
        if holds && register.loads.is_empty() && is_read[id.index()] {
            let how = if register.next.is_empty() { "" } else { " to anything but itself" };
            stuck.entry((origin.site(id), how)).or_default().extend(module[id].name.as_deref());
        }
    }
    let warning = |((site, how), names): ((Site, &str), Vec<&str>)| {
        let others = match names.len() {
            1 => String::new(),
            count => format!(", like {} more of this line,", count - 1),
        };
        format!(
            "{site}: the register `{}` in `{}`{others} is never set{how}, so it is a constant; \
             `set` it to what it should take, or use a constant",
            names[0], module.name
        )
    };
    stuck.into_iter().map(warning).collect()
}

/// Copy propagation: for each node, the one that it equals through aliases and trivial multiplexers.
fn originals(module: &Module) -> Vec<NodeId> {
    let mut originals: Vec<NodeId> = Vec::with_capacity(module.nodes.len());
    for (id, node) in module.indexed_nodes() {
        let original = |node: NodeId| originals[node.index()];
        originals.push(match node.op {
            Op::Alias(source) => original(source),
            Op::Mux(_, yes, no) if original(yes) == original(no) => original(yes),
            _ => id,
        });
    }
    originals
}
