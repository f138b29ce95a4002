//! Quartus's project, batch script and constraints.

mod clocks;
mod platform_designer;

use std::collections::HashSet;

use cyclane_hdl::Netlist;
use cyclane_hdl::verilog::{QUARTUS_ATTRIBUTE, assigns};

use crate::folder::{Files, HEADER};
use crate::platform::{Direction, Pin, Target};
use crate::project::Project;
use crate::timing::{CellKind, Crossing, Start, StateCell};

pub fn add(project: &Project<'_>, files: &mut Files) {
    let top = project.top;
    let mut add = |name: String, text: String| {
        files.add(format!("quartus/{top}/{name}"), format!("{HEADER}\n{text}"));
    };
    add(format!("{top}.qpf"), format!("PROJECT_REVISION = \"{top}\"\n"));
    add(format!("{top}.qsf"), settings(project));
    add(format!("{top}.qip"), sources(project));
    add(format!("{top}.sdc"), clocks::constraints(project) + &crossings(project, None));
    add("build.tcl".to_owned(), script(top));
    add(format!("{top}_hw.tcl"), platform_designer::component(project));
    add(platform_designer::constraints_path(project), component_constraints(project));
}

/// The netlist with a mark on each register that launches a crossing, unless all have it. Quartus
/// would otherwise merge one with an equal register, and its constraint would match nothing.
pub fn with_launchers_kept(project: &Project<'_>) -> Option<Netlist> {
    const KEEP: &str = "DONT_MERGE_REGISTER";
    let launchers = project.crossings.iter().flat_map(|crossing| match &crossing.start {
        Start::Cells(from, _) => &from[..],
        Start::Pins | Start::Reset => &[],
    });
    let unmarked: HashSet<_> = (launchers.filter_map(|cell| cell.register))
        .filter(|&(module, id)| !assigns(&project.netlist.modules()[module][id].attributes, KEEP))
        .collect();
    let mut netlist = (!unmarked.is_empty()).then(|| project.netlist.clone())?;
    for (module, id) in unmarked {
        netlist.add_attribute(module, id, QUARTUS_ATTRIBUTE, &format!("-name {KEEP} ON"));
    }
    Some(netlist)
}

fn script(top: &str) -> String {
    format!(
        r#"# quartus_sh -t build.tcl

cd [file dirname [file normalize [info script]]]
load_package flow
project_open {top}
execute_flow -compile
project_close

# Quartus itself only warns when timing fails.
foreach ending {{summary rpt}} {{
    set report [open output/{top}.sta.$ending]
    set text [read $report]
    close $report
    if {{[regexp {{Slack *: *-[0-9]|Timing requirements not met}} $text]}} {{
        error "timing is not met; see output/{top}.sta.rpt"
    }}
}}
"#
    )
}

/// The list of files is apart from the settings, so that a change of the design leaves those as
/// Quartus last wrote them.
fn sources(project: &Project<'_>) -> String {
    let file = |path| format!("[file join $::quartus(qip_path) \"../../{path}\"]");
    project.sources().map(|path| global(("VERILOG_FILE", file(path)))).collect()
}

fn global((name, value): (&str, String)) -> String {
    format!("set_global_assignment -name {name} {value}\n")
}

fn settings(project: &Project<'_>) -> String {
    let (Target { part, placements }, top) = (&project.intel, project.top);
    let globals = [
        ("FAMILY", format!("\"{}\"", part.family)),
        ("DEVICE", part.number.clone()),
        ("TOP_LEVEL_ENTITY", top.to_owned()),
        ("PROJECT_OUTPUT_DIRECTORY", "output".to_owned()),
        ("VERILOG_INPUT_VERSION", "VERILOG_2001".to_owned()),
        // Otherwise a register whose initial value is zero may start at one.
        ("ALLOW_POWER_UP_DONT_CARE", "OFF".to_owned()),
        ("QIP_FILE", format!("{top}.qip")),
        ("SDC_FILE", format!("{top}.sdc")),
    ];
    let mut text = String::from_iter(globals.map(global));
    text.extend(placements.iter().map(|bit| bit.qsf(part.family)));

    // Clocks and bidirectional ports cannot be virtual.
    let placed: HashSet<&String> =
        placements.iter().filter(|bit| bit.location.is_some()).map(|bit| &bit.bit).collect();
    let is_data = |pin: &&Pin| matches!(pin.direction, Direction::Input | Direction::Output);
    for pin in project.pins.iter().filter(is_data) {
        let bits = (0..pin.width).map(|index| pin.bit(index));
        let loose = Vec::from_iter(bits.filter(|bit| !placed.contains(bit)));
        for name in if loose.len() == pin.width { vec![pin.name.clone()] } else { loose } {
            text += &format!("set_instance_assignment -name VIRTUAL_PIN ON -to {name}\n");
        }
    }
    text
}

/// The constraints of each instance of the top in a larger design. They reach no other module, and
/// their paths have the names of instances alone, as Quartus matches none that mixes in entities.
fn component_constraints(project: &Project<'_>) -> String {
    let indented = |line: &str| format!("{}{line}\n", if line.is_empty() { "" } else { "    " });
    let body = crossings(project, Some("$instance|"));
    let body = String::from_iter(body.lines().skip(1).map(indented));
    format!("foreach instance [get_entity_instances {}] {{\n{body}}}\n", project.top)
}

/// Quartus has no delay for the data path alone. So setup and hold are set loose, and the nets' delay
/// and skew are bounded instead. `scope` is Tcl that goes before each name.
fn crossings(project: &Project<'_>, scope: Option<&str>) -> String {
    let outputs: HashSet<&String> = project.verilog.outputs().iter().collect();
    let names = |cells: &[StateCell], pin: &str| {
        let pattern = |cell: &StateCell| {
            // Quartus renames a register that has the name of a pin.
            let is_pin =
                scope.is_none() && matches!(&cell.path[..], [name] if outputs.contains(name));
            let endings: &[&str] = match cell.form {
                CellKind::Bit if is_pin => &["~reg0"],
                CellKind::Vector if is_pin => &["[*]~reg0"],
                CellKind::ReadWord if is_pin => &["~reg0", "[*]~reg0", "$word*"],
                CellKind::Bit => &[""],
                CellKind::Vector => &["[*]"],
                CellKind::ReadWord => &["", "[*]", "$word*"],
                CellKind::Memory => &["~*", "[*]", "_rtl_*"],
                CellKind::Primitive => &["*"],
            };
            cell.patterns("|", endings).into_iter().map(|pattern| pattern + pin)
        };
        let patterns = cells.iter().flat_map(pattern);
        match scope {
            None => format!("{{{}}}", Vec::from_iter(patterns).join(" ")),
            Some(scope) => {
                let escaped = |own: String| own.replace("[*]", "\\[*\\]").replace('$', "\\$");
                let scoped = patterns.map(|own| format!("{scope}{}", escaped(own)));
                format!("\"{}\"", Vec::from_iter(scoped).join(" "))
            }
        }
    };
    let mut text = String::new();
    for Crossing { reason, start, to } in &project.crossings {
        text += &format!("\n# {reason}\n");
        text += &match start {
            Start::Pins => format!("set_false_path -to [get_keepers {}]\n", names(to, "")),
            Start::Reset => {
                let clears = names(to, "|clrn");
                format!("set_false_path -to [get_pins -compatibility_mode {clears}]\n")
            }
            Start::Cells(from, _) => {
                let mut bounds = vec![
                    "set_max_delay -from $from -to $to 100",
                    "set_min_delay -from $from -to $to -100",
                ];
                if from.iter().chain(to).all(StateCell::is_register) {
                    bounds.push("set_net_delay -from $from -to $to -max -get_value_from_clock_period min_clock_period -value_multiplier 0.8");
                }
                if from.iter().chain(to).all(|cell| cell.form == CellKind::Vector) {
                    bounds.push("set_max_skew -from $from -to $to -get_skew_value_from_clock_period min_clock_period -skew_value_multiplier 0.8");
                }
                let (from, to, bounds) = (names(from, ""), names(to, ""), bounds.join("\n"));
                format!("set from [get_keepers {from}]\nset to [get_keepers {to}]\n{bounds}\n")
            }
        };
    }
    text
}
