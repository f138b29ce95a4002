//! Source locations, which messages need and a netlist does not hold.

use std::collections::{BTreeMap, HashMap};

use crate::error::Site;
use crate::netlist::NodeId;

/// The origin of each definition that a build described itself, and did not import or link.
pub(crate) type Origins = BTreeMap<usize, Origin>;

/// Where the parts of one module were written.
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
}

impl Default for Origin {
    fn default() -> Self {
        let (nodes, ports, is_anonymous, is_shipped) = Default::default();
        Self { call: std::panic::Location::caller(), nodes, ports, is_anonymous, is_shipped }
    }
}

impl Origin {
    /// The line that made `node`.
    pub fn site(&self, node: NodeId) -> Site {
        self.nodes.get(node.index()).unwrap_or(&self.call)
    }
}
