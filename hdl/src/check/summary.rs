//! What a parent needs to know about the ports of a child.

use std::rc::Rc;

use crate::error::Site;
use crate::netlist::{Module, NodeId, Op};

/// The ports of one instance.
#[derive(Clone, Default)]
pub(crate) struct PortSummary {
    /// For each [`PathKind`] and each output, the inputs from which such a path leads to it.
    pub(super) paths: [Vec<Vec<usize>>; 2],
    /// For each input, what samples it.
    pub(super) samplers: Vec<Endpoints>,
    /// For each output, what launches it.
    pub(super) launchers: Vec<Endpoints>,
}

impl PortSummary {
    /// The summary of `module` with its paths alone, which do not depend on its clocks.
    pub fn of_paths(module: &Module, children: &[Self]) -> Self {
        let paths = |kind: PathKind| kind.inputs_of_outputs(module, children);
        Self { paths: [PathKind::Any, PathKind::WithinDomain].map(paths), ..Self::default() }
    }

    /// Follows a split of its ports. The new module has the paths of `new`, and its `inputs` and
    /// `outputs` are parts of the old ones with these indices.
    pub fn split(&mut self, new: Self, inputs: &[usize], outputs: &[usize]) {
        fn of_parts<T: Clone>(old: &[T], ports: &[usize]) -> Vec<T> {
            ports.iter().map(|&port| old[port].clone()).collect()
        }
        *self = Self {
            paths: new.paths,
            samplers: of_parts(&self.samplers, inputs),
            launchers: of_parts(&self.launchers, outputs),
        };
    }
}

/// Which combinational paths to follow.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PathKind {
    Any,
    /// Those that pass no marked crossing.
    WithinDomain,
}

impl PathKind {
    /// The nodes that `node` follows within a cycle, also through the instances, which `children` summarize.
    pub fn operands(self, module: &Module, children: &[PortSummary], node: NodeId) -> Vec<NodeId> {
        match module[node].op {
            Op::Crossing(..) if self == Self::WithinDomain => Vec::new(),
            Op::InstanceOutput { instance, port } => {
                let inputs = children[instance].paths[self as usize][port].iter();
                inputs.map(|&input| module.instances[instance].inputs[input]).collect()
            }
            ref op => op.operands(),
        }
    }

    /// For each output, the inputs from which such a path leads to it.
    pub fn inputs_of_outputs(self, module: &Module, children: &[PortSummary]) -> Vec<Vec<usize>> {
        let operands =
            Vec::from_iter(module.node_ids().map(|id| self.operands(module, children, id)));
        let mut paths = vec![Vec::new(); module.outputs.len()];
        // One pass follows 128 inputs, as the bits of a word.
        for (pass, inputs) in module.inputs.chunks(128).enumerate() {
            let mut reached = vec![0u128; module.nodes.len()];
            for (bit, input) in inputs.iter().enumerate() {
                reached[input.node.index()] = 1 << bit;
            }
            for (index, operands) in operands.iter().enumerate() {
                reached[index] |= operands.iter().fold(0, |all, node| all | reached[node.index()]);
            }
            for (output, paths) in module.outputs.iter().zip(&mut paths) {
                let mut bits = reached[output.node.index()];
                while bits != 0 {
                    paths.push(128 * pass + bits.trailing_zeros() as usize);
                    bits &= bits - 1;
                }
            }
        }
        paths
    }
}

/// A register, a memory port or a pin, which launches or samples a value.
pub(super) struct Endpoint {
    /// An index into the design's clocks.
    pub clock: usize,
    pub name: String,
    pub site: Site,
}

/// Endpoints on up to two different clocks. For any clock, that is enough to find a different one.
#[derive(Clone, Default)]
pub(super) struct Endpoints([Option<Rc<Endpoint>>; 2]);

impl Endpoints {
    pub fn one(clock: usize, name: String, site: Site) -> Self {
        Self([Some(Rc::new(Endpoint { clock, name, site })), None])
    }

    pub fn iter(&self) -> impl Iterator<Item = &Rc<Endpoint>> {
        self.0.iter().flatten()
    }

    pub fn merge(&mut self, other: &Self) {
        for end in other.iter() {
            if self.iter().all(|own| own.clock != end.clock)
                && let Some(free) = self.0.iter_mut().find(|slot| slot.is_none())
            {
                *free = Some(end.clone());
            }
        }
    }
}
