//! Source locations, which messages need and a netlist does not hold.

use std::collections::{BTreeMap, HashMap};

use crate::error::Site;
use crate::netlist::NodeId;

/// The origin of each definition that a build described, and did not link.
pub(crate) type Origins = BTreeMap<usize, Origin>;

/// Where the parts of one module were written.
#[derive(Clone)]
pub(crate) struct Origin {
    /// The call that made the module. It stands for each part that has no line of its own.
    pub call: Site,
    pub nodes: Vec<Site>,
    /// The lines of memory ports, by memory and port.
    pub ports: HashMap<(usize, usize), Site>,
    /// For each node, whether its author gave it no name.
    pub is_anonymous: Vec<bool>,
    /// Whether it is one of Cyclane's own blocks.
    pub is_shipped: bool,
    /// Whether a front end described it, so that its lines are not the author's.
    pub is_imported: bool,
    /// Where the author declared each register and memory, by its name, as a message gives that.
    pub places: HashMap<String, String>,
    /// What that front end knows some nodes by.
    pub marks: HashMap<NodeId, [usize; 2]>,
}

impl Default for Origin {
    fn default() -> Self {
        let (nodes, ports, is_anonymous, is_shipped, is_imported, marks) = Default::default();
        let call = std::panic::Location::caller();
        Self {
            call,
            nodes,
            ports,
            is_anonymous,
            is_shipped,
            is_imported,
            places: HashMap::new(),
            marks,
        }
    }
}

impl Origin {
    /// The line that made `node`.
    pub fn site(&self, node: NodeId) -> Site {
        self.nodes.get(node.index()).unwrap_or(&self.call)
    }

    /// The origin of a module in which each node stands for the one of `sources` in its place.
    pub fn of_nodes(&self, sources: &[NodeId]) -> Self {
        let ids = (0..).map(NodeId::new).zip(sources);
        Self {
            nodes: sources.iter().map(|&old| self.site(old)).collect(),
            is_anonymous: sources.iter().map(|old| self.is_anonymous[old.index()]).collect(),
            marks: ids.filter_map(|(new, old)| Some((new, *self.marks.get(old)?))).collect(),
            ..self.clone()
        }
    }
}
