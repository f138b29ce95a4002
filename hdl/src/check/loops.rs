//! The order of a module's words, by a depth-first topological sort.

use super::summary::{PathKind, PortSummary};
use crate::netlist::{Module, NodeId};

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    New,
    Open,
    Done,
}

/// Every node of `module` after those that it follows within a cycle, and otherwise in its present
/// order. There is none if words form a loop, which its [bits](crate::loops) may yet not do.
pub(crate) fn topological_order(module: &Module, children: &[PortSummary]) -> Option<Vec<NodeId>> {
    let mut visits = vec![Visit::New; module.nodes.len()];
    let mut order = Vec::with_capacity(visits.len());
    let mut stack: Vec<(NodeId, Vec<NodeId>)> = Vec::new();
    for root in module.node_ids() {
        let mut next = Some(root);
        loop {
            match next.map(|node| (node, visits[node.index()])) {
                Some((node, Visit::New)) => {
                    visits[node.index()] = Visit::Open;
                    stack.push((node, PathKind::Any.operands(module, children, node)));
                }
                Some((_, Visit::Open)) => return None,
                Some((_, Visit::Done)) => {}
                None => {
                    let (node, _) = stack.pop().expect("a node was open");
                    visits[node.index()] = Visit::Done;
                    order.push(node);
                }
            }
            let Some((_, pending)) = stack.last_mut() else { break };
            next = pending.pop();
        }
    }
    Some(order)
}
