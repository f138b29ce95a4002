//! A black box: a module that holds one primitive, under the ports of its model.

use super::identifiers::Identifiers;
use super::printer::{range, source_file};
use crate::netlist::{Module, Primitive};

pub(super) fn wrapper(module: &Module, names: &Identifiers, primitive: &Primitive) -> String {
    let mut connections = Vec::new();
    for ((pin, name), &inverts) in module.clocks.iter().zip(&names.clocks).zip(&primitive.inverts) {
        connections.push(format!("\n        .{pin}({}{name})", if inverts { "!" } else { "" }));
    }
    let pins = module.inputs.iter().chain(&module.outputs);
    for (pin, name) in pins.zip(names.inputs.iter().chain(&names.outputs)) {
        connections.push(format!("\n        .{}({name})", pin.name));
    }

    let setting = |(name, value): &(String, String)| format!("\n        .{name}({value})");
    let parameters = match Vec::from_iter(primitive.parameters.iter().map(setting)).join(",") {
        none if none.is_empty() => none,
        list => format!("#({list}\n    ) "),
    };
    let (name, connections) = (names.helper("u_primitive"), connections.join(","));
    let instance = format!("    {} {parameters}{name} ({connections}\n    );\n", primitive.name);
    around(module, names, &instance)
}

/// The file of a module with the ports of `module`, and with `body` inside.
pub(super) fn around(module: &Module, names: &Identifiers, body: &str) -> String {
    let mut ports =
        Vec::from_iter(names.clocks.iter().map(|name| format!("    input wire {name}")));
    for (direction, pins, names) in
        [("input", &module.inputs, &names.inputs), ("output", &module.outputs, &names.outputs)]
    {
        for (pin, name) in pins.iter().zip(names) {
            ports.push(format!("    {direction} wire {}{name}", range(module[pin.node].shape)));
        }
    }
    source_file(&format!("module {} (\n{}\n);\n{body}", names.module, ports.join(",\n")))
}
