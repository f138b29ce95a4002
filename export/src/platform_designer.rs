//! The design as a component of Platform Designer.

use super::interfaces::{Interface, Protocol};
use super::{Direction, Project};

/// The component's own constraints, which find it anywhere in a system.
pub(super) fn constraints_path(project: &Project<'_>) -> String {
    format!("{}_component.sdc", project.top)
}

pub(super) fn component(project: &Project<'_>) -> String {
    let top = project.top;
    let mut text = "package require -exact qsys 16.1\n\n".to_owned();
    for (name, value) in [
        ("NAME", top),
        ("DISPLAY_NAME", top),
        ("VERSION", "1.0"),
        ("GROUP", "Cyclane"),
        ("EDITABLE", "false"),
    ] {
        text += &format!("set_module_property {name} {value}\n");
    }
    for fileset in ["QUARTUS_SYNTH", "SIM_VERILOG"] {
        text += &format!(
            "\nadd_fileset {fileset} {fileset} \"\" \"\"\nset_fileset_property {fileset} TOP_LEVEL {top}\n"
        );
        for file in project.verilog.files() {
            let mark = if file.module == top { " TOP_LEVEL_FILE" } else { "" };
            text +=
                &format!("add_fileset_file {0} VERILOG PATH ../../rtl/{0}{mark}\n", file.name());
        }
        if fileset == "QUARTUS_SYNTH" && !project.crossings.is_empty() {
            text += &format!("add_fileset_file {0} SDC PATH {0}\n", constraints_path(project));
        }
    }
    text.extend(project.interfaces.iter().map(interface));
    text
}

fn interface(interface: &Interface) -> String {
    let Interface { name, protocol, is_master, signals, clock, reset, .. } = interface;
    let side = if *is_master { "start" } else { "end" };
    let mut properties =
        vec![("associatedClock", clock.as_deref()), ("associatedReset", reset.as_deref())];
    let (kind, side, role) = match protocol {
        Protocol::Clock => ("clock", "end", Some("clk")),
        Protocol::Reset { is_active_low } => {
            ("reset", "end", Some(if *is_active_low { "reset_n" } else { "reset" }))
        }
        Protocol::Axi4 => ("axi4", side, None),
        Protocol::Lite => ("axi4lite", side, None),
        Protocol::Stream => ("axi4stream", side, None),
        Protocol::Interrupt => ("interrupt", "end", Some("irq")),
        Protocol::Plain => ("conduit", "end", None),
    };
    match protocol {
        Protocol::Clock | Protocol::Plain => properties.clear(),
        Protocol::Reset { .. } => {
            properties[1] =
                ("synchronousEdges", Some(if clock.is_some() { "BOTH" } else { "NONE" }));
        }
        // The interconnect would otherwise let one burst be in flight.
        Protocol::Axi4 if *is_master => properties.extend([
            ("readIssuingCapability", Some("16")),
            ("writeIssuingCapability", Some("16")),
            ("combinedIssuingCapability", Some("16")),
        ]),
        _ => {}
    }

    let mut text = format!("\nadd_interface {name} {kind} {side}\n");
    for (property, value) in properties {
        text.extend(
            value.map(|value| format!("set_interface_property {name} {property} {value}\n")),
        );
    }
    for (signal, pin) in signals {
        let direction = match pin.direction {
            Direction::Clock | Direction::Input => "Input",
            Direction::Output => "Output",
            Direction::Inout => "Bidir",
        };
        text += &format!(
            "add_interface_port {name} {} {} {direction} {}\n",
            pin.name,
            role.unwrap_or(signal),
            pin.width
        );
    }
    text
}
