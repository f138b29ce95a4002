//! Which ports and nodes of a module belong to its bidirectional pins.

use std::collections::{HashMap, HashSet};

use crate::netlist::{Module, NodeId};

/// The tristate pads of [`Module::tristates`], as lookup tables.
pub struct Pads {
    /// The inputs that are `inout` in the Verilog.
    pub inputs: HashSet<usize>,
    /// The outputs that hold a pin's value or its enable, and are not ports of the Verilog.
    pub halves: HashSet<usize>,
    /// For each node that is the level of a pin, the input of that pin.
    pub levels: HashMap<NodeId, usize>,
}

impl Pads {
    pub(super) fn of(module: &Module) -> Self {
        let pins = || module.tristates.iter();
        Self {
            inputs: pins().map(|pin| pin.input).collect(),
            halves: pins().flat_map(|pin| [pin.output, pin.enable]).collect(),
            levels: pins().map(|pin| (pin.level, pin.input)).collect(),
        }
    }
}
