//! The design as a component of Platform Designer.

use crate::platform::{Direction, Interface, Pin, Protocol};
use crate::project::Project;

/// The component's own constraints, which find it anywhere in a system.
pub fn constraints_path(project: &Project<'_>) -> String {
    format!("{}_component.sdc", project.top)
}

pub fn component(project: &Project<'_>) -> String {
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
    let (kind, side, role) = match protocol {
        Protocol::Clock => ("clock", "end", Some("clk")),
        Protocol::Reset { is_active_low: true } => ("reset", "end", Some("reset_n")),
        Protocol::Reset { is_active_low: false } => ("reset", "end", Some("reset")),
        Protocol::Axi4 => ("axi4", side, None),
        Protocol::Lite => ("axi4lite", side, None),
        Protocol::Stream => ("axi4stream", side, None),
        Protocol::Interrupt => ("interrupt", "end", Some("irq")),
        Protocol::Plain => ("conduit", "end", None),
    };
    let mut text = format!("\nadd_interface {name} {kind} {side}\n");
    let mut set =
        |key: &str, value: &str| text += &format!("set_interface_property {name} {key} {value}\n");
    if !matches!(protocol, Protocol::Clock | Protocol::Plain) {
        clock.iter().for_each(|clock| set("associatedClock", clock));
        if let Protocol::Reset { .. } = protocol {
            set("synchronousEdges", if clock.is_some() { "BOTH" } else { "NONE" });
        } else if let Some(reset) = reset {
            set("associatedReset", reset);
        }
    }
    // The interconnect would otherwise let one burst be in flight.
    if *protocol == Protocol::Axi4 && *is_master {
        for way in ["read", "write", "combined"] {
            set(&format!("{way}IssuingCapability"), "16");
        }
    }
    for (signal, Pin { name: port, width, direction, .. }) in signals {
        let direction = match direction {
            Direction::Clock | Direction::Input => "Input",
            Direction::Output => "Output",
            Direction::Inout => "Bidir",
        };
        let role = role.unwrap_or(signal);
        text += &format!("add_interface_port {name} {port} {role} {direction} {width}\n");
    }
    text
}
