//! Where a generated clock comes from: the search back to a clock input.

use std::collections::{HashSet, VecDeque};

use super::{Edge, Module, NodeId, Op, Unary};

/// A bit that the search has reached.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Point {
    /// The indices of the instances that lead to it.
    path: Vec<usize>,
    node: NodeId,
    /// Whether it falls when the edge that is looked for happens.
    falling: bool,
}

impl Module {
    /// The edge of one of this module's clock inputs that brings about `edge` of the instance at
    /// `path` below it. `modules` has the definitions of the instances.
    ///
    /// The search goes back through logic and ports. Only if it meets no clock there does it go on
    /// through the clocks of registers. A clock that comes from other inputs alone has no source.
    pub fn source_edge(&self, modules: &[Module], path: &[usize], edge: Edge) -> Option<Edge> {
        let chain = |path: &[usize]| {
            path.iter().fold(vec![self], |mut chain, &index| {
                chain.push(&modules[chain[chain.len() - 1].instances[index].module]);
                chain
            })
        };
        let (mut edges, mut seen) = (VecDeque::from([(path.to_vec(), edge)]), HashSet::new());
        while let Some((path, Edge { clock, falling })) = edges.pop_front() {
            let around = chain(&path);
            let Some(node) = around[path.len()].generated_clock(clock) else {
                let instances = path.iter().zip(around).map(|(&at, own)| &own.instances[at]);
                return Some(Edge {
                    clock: instances.rfold(clock, |at, own| own.clocks[at]),
                    falling,
                });
            };
            let mut pending = VecDeque::from([Point { path, node, falling }]);
            while let Some(point) = pending.pop_front() {
                if !seen.insert(point.clone()) {
                    continue;
                }
                let (around, Point { mut path, node, falling }) = (chain(&point.path), point);
                let module = around[path.len()];
                edges.extend(module.launching_edge(node).map(|edge| (path.clone(), edge)));
                let sources = match module[node].op {
                    Op::Clock(clock) => {
                        edges.push_front((path, Edge { clock, falling }));
                        break;
                    }
                    Op::Input(port) => {
                        let driver =
                            |at: usize| around[around.len() - 2].instances[at].inputs[port];
                        Vec::from_iter(path.pop().map(driver))
                    }
                    Op::InstanceOutput { instance, port } => {
                        path.push(instance);
                        vec![modules[module.instances[instance].module].outputs[port].node]
                    }
                    Op::Mux(_, yes, no) => vec![no, yes],
                    ref op => op.operands(),
                };
                let falling = falling ^ matches!(module[node].op, Op::Unary(Unary::Not, _));
                let point = |node| Point { path: path.clone(), node, falling };
                pending.extend(sources.into_iter().map(point));
            }
        }
        None
    }
}
