//! Bidirectional pins: which ports and nodes of a module belong to them, and their drivers and pulls.

use std::collections::{HashMap, HashSet};

use crate::netlist::{Module, NodeId, Outside};

/// The tristate pads of [`Module::tristates`], as lookup tables.
pub struct Pads {
    /// The inputs that are `inout` in the Verilog.
    pub inputs: HashSet<usize>,
    /// The inputs that say which bits the outside drives, and are not ports of the Verilog.
    pub outside_enables: HashSet<usize>,
    /// The outputs that hold a pin's value, its enable or its level, and are not ports of the Verilog.
    pub halves: HashSet<usize>,
    /// For each node that is the level of a pin, the input of that pin.
    pub levels: HashMap<NodeId, usize>,
}

impl Pads {
    /// Those of `module`.
    pub fn of(module: &Module) -> Self {
        let pins = || module.tristates.iter();
        let outsides = || pins().flat_map(|pin| &pin.outside);
        let halves = pins().flat_map(|pin| [pin.output, pin.enable]);
        Self {
            inputs: pins().map(|pin| pin.input).collect(),
            outside_enables: outsides().map(|outside| outside.enable).collect(),
            halves: halves.chain(outsides().map(|outside| outside.level)).collect(),
            levels: pins().map(|pin| (pin.level, pin.input)).collect(),
        }
    }
}

/// Bit `index` of the identifier `name`, which has `width` bits.
fn bit(name: &str, index: usize, width: usize) -> String {
    if width == 1 { name.to_owned() } else { format!("{name}[{index}]") }
}

/// The assignments that drive each bit of `pad` from that of `value`, while that of `enable` is 1.
/// All three are identifiers of `width` bits.
pub(super) fn bitwise_driver([pad, value, enable]: [&str; 3], width: usize) -> String {
    let assignment = |index| {
        let [pad, value, enable] = [pad, value, enable].map(|name| bit(name, index, width));
        format!("    assign {pad} = {enable} ? {value} : 1'bz;\n")
    };
    (0..width).map(assignment).collect()
}

/// The pulls of `pad`, which synthesis does not see.
pub(super) fn pulls(pad: &str, outside: &Outside) -> String {
    let pulls = outside.pulls.iter().enumerate().filter_map(|(index, pull)| {
        let gate = if (*pull)? { "pullup" } else { "pulldown" };
        Some(format!("    {gate} ({});\n", bit(pad, index, outside.pulls.len())))
    });
    match String::from_iter(pulls) {
        none if none.is_empty() => none,
        pulls => format!(
            "    // In hardware, a resistor or a constraint on the pin must do this.\n    \
             // synthesis translate_off\n{pulls}    // synthesis translate_on\n"
        ),
    }
}

/// What a testbench puts on the net `pad`: the bits of `value` that are set in `enable`, and a
/// pull to zero where the design has none, as a floating bit reads in Cyclane's simulator.
pub fn outside_driver(names @ [pad, ..]: [&str; 3], outside: &Outside) -> String {
    let width = outside.pulls.len();
    let floating = (0..width).filter(|&index| outside.pulls[index].is_none());
    let pulls = floating.map(|index| format!("    pulldown ({});\n", bit(pad, index, width)));
    bitwise_driver(names, width) + &String::from_iter(pulls)
}
