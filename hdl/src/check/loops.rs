//! Combinational loops, found by a depth-first topological sort.

use super::summary::{PathKind, PortSummary};
use crate::netlist::{Module, NodeId};

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    New,
    Open,
    Done,
}

/// Every node of `module` after those that it follows within a cycle, and otherwise in its present
/// order. The error lists the nodes of a loop, in the direction in which values flow.
pub(crate) fn topological_order(
    module: &Module,
    children: &[PortSummary],
) -> Result<Vec<NodeId>, Vec<NodeId>> {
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
                Some((node, Visit::Open)) => {
                    let path = stack.iter().map(|&(open, _)| open).skip_while(|&open| open != node);
                    return Err(Vec::from_iter(path).into_iter().rev().collect());
                }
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
    Ok(order)
}
