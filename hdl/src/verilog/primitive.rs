//! A black box: a module that holds one primitive, under the ports of its model.

use super::identifiers::Identifiers;
use super::printer::{range, source_file};
use crate::netlist::{Module, Port, Primitive};

pub(super) fn wrapper(module: &Module, names: &Identifiers, primitive: &Primitive) -> String {
    let (mut ports, mut connections) = (Vec::new(), Vec::new());
    for ((pin, name), &inverts) in module.clocks.iter().zip(&names.clocks).zip(&primitive.inverts) {
        ports.push(format!("    input wire {name}"));
        connections.push(format!("\n        .{pin}({}{name})", if inverts { "!" } else { "" }));
    }
    let mut connect = |direction: &str, pins: &[Port], names: &[String]| {
        for (pin, name) in pins.iter().zip(names) {
            ports.push(format!("    {direction} wire {}{name}", range(module[pin.node].shape)));
            connections.push(format!("\n        .{}({name})", pin.name));
        }
    };
    connect("input", &module.inputs, &names.inputs);
    connect("output", &module.outputs, &names.outputs);

    let setting = |(name, value): &(String, String)| format!("\n        .{name}({value})");
    let parameters = match Vec::from_iter(primitive.parameters.iter().map(setting)).join(",") {
        none if none.is_empty() => none,
        list => format!("#({list}\n    ) "),
    };
    source_file(&format!(
        "module {} (\n{}\n);\n    {} {parameters}{} ({}\n    );\n",
        names.module,
        ports.join(",\n"),
        primitive.name,
        names.helper("u_primitive"),
        connections.join(","),
    ))
}
