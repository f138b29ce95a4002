//! Design checks. They read modules and netlists, and return what they find.
//!
//! Combinational loops and clock crossings are looked for module by module, bottom up. Each module
//! leaves a [`PortSummary`], so that its parent follows paths through it without looking
//! inside. The checks behind [`warnings`] read the whole netlist.

mod asynchronous;
mod constant_state;
mod crossings;
mod hazards;
mod loops;
mod origin;
mod summary;

pub(crate) use crossings::{InstanceClocks, summarize};
pub(crate) use loops::topological_order;
pub(crate) use origin::{Origin, Origins};
pub(crate) use summary::{PathKind, PortSummary};

use crate::netlist::Netlist;

/// What is legal in `netlist` but most likely wrong. `top` is the summary of its top, and `clocks`
/// has the design's clock for each of the top's.
pub(crate) fn warnings(
    netlist: &Netlist,
    origins: &Origins,
    top: &PortSummary,
    clocks: &[usize],
) -> Vec<String> {
    let first_samplers = top.samplers.iter().map(|samplers| samplers.iter().next());
    let pin_clocks = first_samplers
        .map(|end| clocks.iter().position(|&own| Some(own) == end.map(|end| end.clock)));
    (origins.iter())
        .flat_map(|(&index, own)| constant_state::warnings(&netlist.modules()[index], own))
        .chain(asynchronous::warnings(netlist, origins, pin_clocks.collect()))
        .collect()
}
