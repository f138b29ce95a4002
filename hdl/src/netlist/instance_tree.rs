//! The hierarchy as a tree of instances, for walks that cross the ports of modules.

use indexmap::IndexSet;

use super::{Edge, Instance, Module, Netlist, NodeId, Op};

/// One instance at one path from the top: a vertex of an [`InstanceTree`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Occurrence(usize);

impl Occurrence {
    /// The top itself.
    pub const TOP: Self = Self(0);
}

/// The instances of a netlist. Only those that a walk enters are listed, so nothing is flattened.
pub struct InstanceTree<'a> {
    modules: &'a [Module],
    /// The definition and the [parent](Self::parent) of each occurrence.
    occurrences: IndexSet<(usize, Option<(Occurrence, usize)>)>,
}

impl<'a> InstanceTree<'a> {
    /// The tree of `netlist`.
    pub fn new(netlist: &'a Netlist) -> Self {
        let modules = netlist.modules();
        Self { modules, occurrences: IndexSet::from([(modules.len() - 1, None)]) }
    }

    /// The index of the module of `at` in [`Netlist::modules`].
    pub fn definition(&self, at: Occurrence) -> usize {
        self.occurrences[at.0].0
    }

    /// The module of `at`.
    pub fn module(&self, at: Occurrence) -> &'a Module {
        &self.modules[self.definition(at)]
    }

    /// The instance of this index inside `at`.
    pub fn child(&mut self, at: Occurrence, instance: usize) -> Occurrence {
        let definition = self.module(at).instances[instance].module;
        Occurrence(self.occurrences.insert_full((definition, Some((at, instance)))).0)
    }

    /// The occurrence around `at`, and the index of `at` among its instances.
    pub fn parent(&self, at: Occurrence) -> Option<(Occurrence, usize)> {
        self.occurrences[at.0].1
    }

    /// Each occurrence around `at`, innermost first, with its instance that leads to `at`.
    pub fn ancestors(&self, at: Occurrence) -> impl Iterator<Item = (Occurrence, &'a Instance)> {
        std::iter::successors(self.parent(at), |&(parent, _)| self.parent(parent))
            .map(|(parent, instance)| (parent, &self.module(parent).instances[instance]))
    }

    /// The top's clock that drives `clock` of `at`, or from which that is
    /// [generated](Module::source_edge).
    pub fn top_clock(&self, at: Occurrence, clock: usize) -> Option<usize> {
        let upwards = std::iter::successors(self.parent(at), |&(parent, _)| self.parent(parent));
        let mut path = Vec::from_iter(upwards.map(|(_, instance)| instance));
        path.reverse();
        let edge = Edge { clock, falling: false };
        Some(self.module(Occurrence::TOP).source_edge(self.modules, &path, edge)?.clock)
    }

    /// The node on the other side of a port, if `node` is a child's output or an inner input.
    pub fn port_driver(&mut self, at: Occurrence, node: NodeId) -> Option<(Occurrence, NodeId)> {
        match self.module(at)[node].op {
            Op::Input(port) => {
                self.ancestors(at).next().map(|(parent, instance)| (parent, instance.inputs[port]))
            }
            Op::InstanceOutput { instance, port } => {
                let child = self.child(at, instance);
                Some((child, self.module(child).outputs[port].node))
            }
            _ => None,
        }
    }
}
