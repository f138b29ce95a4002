//! Vivado's batch script and constraints.
//!
//! The script changes to its own folder and names files from there, so no path needs quoting.

mod clocks;
mod ip_xact;
mod memory_map;
mod xml;

use crate::folder::{Files, HEADER};
use crate::platform::{Placement, Target};
use crate::project::Project;
use crate::timing::{CellKind, Crossing, Dialect, Object, Start, StateCell};

pub fn add(project: &Project<'_>, files: &mut Files) {
    let Target { part, placements } = &project.amd;
    let is_set = |bit: &&Placement| bit.location.is_some() && bit.standard.is_some();
    let bits: usize = project.pins.iter().map(|pin| pin.width).sum();
    let is_chip = bits > 0 && placements.iter().filter(is_set).count() == bits;

    let mut add = |name: &str, text| files.add(format!("vivado/{}/{name}", project.top), text);
    add("build.tcl", script(project, &part.number, is_chip));
    add("clocks.xdc", format!("{HEADER}\n{}", project.pin_clocks()));
    add("crossings.xdc", crossings(project));
    if !placements.is_empty() {
        let lines = String::from_iter(placements.iter().map(Placement::xdc));
        add("pins.xdc", format!("{HEADER}\n{lines}"));
    }
    add("component.xml", ip_xact::component(project));
    add(&ip_xact::gui_path(project), format!("{HEADER}\n{GUI}"));
}

/// The dialog that customizes the component, which has no parameters.
const GUI: &str = r#"proc init_gui { IPINST } {
    ipgui::add_param $IPINST -name "Component_Name"
}
"#;

fn script(project: &Project<'_>, part: &str, is_chip: bool) -> String {
    let top = project.top;
    let sources: String =
        project.sources().map(|path| format!("read_verilog ../../{path}\n")).collect();
    let (about, pins, mode, bitstream) = if is_chip {
        let write = format!("write_bitstream -force output/{top}.bit\n");
        ("Builds a bitstream.", "read_xdc pins.xdc\n", "", write)
    } else {
        let about =
            "Builds out of context. A bitstream needs a pin and an I/O standard for every port.";
        (about, "", " -mode out_of_context", String::new())
    };
    format!(
        r#"{HEADER}
# vivado -mode batch -source build.tcl [-tclargs PART]
# {about}

cd [file dirname [file normalize [info script]]]
set part {part}
if {{[info exists argv] && [llength $argv] > 0}} {{
    set part [lindex $argv 0]
}}
file mkdir output

{sources}read_xdc clocks.xdc
{pins}synth_design -top {top} -part $part{mode}
# These name cells, which exist from here on.
read_xdc crossings.xdc

opt_design
place_design
phys_opt_design
route_design
write_checkpoint -force output/{top}.dcp
report_utilization -hierarchical -file output/utilization.rpt
report_timing_summary -file output/timing.rpt
report_cdc -file output/crossings.rpt

foreach check {{-setup -hold}} {{
    foreach path [get_timing_paths $check -max_paths 1 -slack_lesser_than 0] {{
        error "timing is not met, by [get_property SLACK $path] ns; see output/timing.rpt"
    }}
}}
{bitstream}"#
    )
}

/// The generated clocks, and then the crossings. Clocks are found by their ports and pins, so the same file serves the component inside a larger design.
fn crossings(project: &Project<'_>) -> String {
    let (dialect, objects) = (clocks::Xdc(project), &project.clocks.objects);
    let generated = project.clocks.constraints(&dialect);
    let gap = if generated.is_empty() { "" } else { "\n" };
    let mut text = format!(
        "{HEADER}\n{generated}{gap}# Each path between clocks may take one period of the faster. That bounds the skew of a bus too.\n"
    );
    for Crossing { reason, start, to } in &project.crossings {
        let quiet = if to.iter().all(StateCell::is_register) { "" } else { " -quiet" };
        let names = Vec::from_iter(to.iter().flat_map(patterns)).join(" ");
        let to = format!("[get_cells{quiet} {{{names}}}]");
        let false_path =
            |pins| format!("set_false_path -to [get_pins -of_objects {to} -filter {{{pins}}}]");
        let constraint = match start {
            Start::Cells(_, clocks) => {
                let [from, own] = clocks.map(|net| &objects[net]);
                let both = match [from, own] {
                    [Object::Port(from), Object::Port(own)] => {
                        format!("[get_ports {{{from} {own}}}]")
                    }
                    _ => format!("[list {} {}]", dialect.object(from), dialect.object(own)),
                };
                format!(
                    "set_max_delay{quiet} -datapath_only -from {} -to {to} \
                     [get_property -min PERIOD [get_clocks -of_objects {both}]]",
                    dialect.clock_at(from)
                )
            }
            Start::Pins => false_path("REF_PIN_NAME == D"),
            Start::Reset => false_path("REF_PIN_NAME == PRE || REF_PIN_NAME == CLR"),
        };
        text += &format!("\n# {reason}\n{constraint}\n");
    }
    text
}

fn patterns(cell: &StateCell) -> Vec<String> {
    let endings: &[&str] = match cell.form {
        CellKind::Bit => &["_reg"],
        CellKind::Vector => &["_reg[*]"],
        CellKind::ReadWord => &["_reg*", "$word_reg*"],
        CellKind::Memory => &["_reg*"],
        CellKind::Primitive => &[""],
    };
    cell.patterns("/", endings)
}
