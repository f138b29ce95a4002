//! The top's `inout`s, which a simulation has as several inputs and outputs.

use cyclane_accel::prelude::*;
use cyclane_hdl::netlist::{Module, Outside, Port, Tristate};
use cyclane_hdl::verilog::outside_driver;

fn all(top: &Module) -> impl Iterator<Item = (&Tristate, &Outside)> {
    top.tristates.iter().filter_map(|pin| Some((pin, pin.outside.as_ref()?)))
}

/// The input through which the port `name` is set. If that is an `inout`, the outside now drives it.
pub fn take_over(sim: &mut Simulator, name: &str) -> Result<String> {
    let top = sim.netlist().top();
    let Some((pin, outside)) = all(top).find(|(_, own)| top.outputs[own.level].name == name) else {
        return Ok(name.to_owned());
    };
    let [value, enable] = [pin.input, outside.enable].map(|at| top.inputs[at].name.clone());
    let ones = Bits::ones(outside.pulls.len());
    sim.defer(sim.input::<Bits>(&enable)?, &ones, 0)?;
    Ok(value)
}

/// The outputs that the source has, and the levels of its `inout`s.
pub fn shown_outputs(top: &Module) -> impl Iterator<Item = &Port> {
    let is_half = |index| all(top).any(|(pin, _)| pin.output == index || pin.enable == index);
    top.outputs.iter().enumerate().filter(move |&(index, _)| !is_half(index)).map(|(_, port)| port)
}

/// Whether `port` is one of those that stand for an `inout`.
pub fn has(top: &Module, port: &Port) -> bool {
    all(top).any(|(pin, outside)| {
        let outputs = [pin.output, pin.enable, outside.level].map(|at| &top.outputs[at]);
        outputs.contains(&port)
            || [pin.input, outside.enable].iter().any(|&at| top.inputs[at] == *port)
    })
}

/// The nets of the `inout`s inside a wrapper that has the ports of `flat`, and their connections.
pub fn nets(top: &Module, flat: &Verilog) -> (String, Vec<String>) {
    let (mut text, mut connections) = (String::new(), Vec::new());
    for (pin, outside) in all(top) {
        let [level, value, enable] =
            [outside.level, pin.output, pin.enable].map(|at| &flat.outputs()[at]);
        let (net, inputs) = (format!("{level}$net"), flat.inputs());
        text += &format!("  wire [{}:0] {net};\n", outside.pulls.len() - 1);
        text += &outside_driver([&net, &inputs[pin.input], &inputs[outside.enable]], outside);
        text += &format!("  assign {level} = {net}, {value} = 0, {enable} = 0;\n");
        connections.push(format!(".\\{} ({net})", top.outputs[outside.level].name));
    }
    (text, connections)
}
