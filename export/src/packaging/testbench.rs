//! A Verilog testbench that repeats a run, and checks every output before every edge.
//!
//! The vectors are in its text, so it runs from any folder in any simulator. Its own names hold a
//! `$`, which no port's does.

use cyclane_hdl::netlist::{Module, Op, Port};
use cyclane_hdl::verilog::{literal, outside_driver};
use cyclane_hdl::{Bits, VectorStep, Vectors, Verilog};

use crate::error::Error;
use crate::platform::{Direction, Pin};
use crate::project::Project;

pub fn text(project: &Project<'_>, vectors: &Vectors) -> Result<String, Error> {
    let (top, name, (plls, forces)) = (project.netlist.top(), project.top, pll_clocks(project));
    let clocks = [project.verilog.clocks(), &plls].concat();
    let timescale = if plls.is_empty() { "" } else { "`timescale 1ps / 1ps\n" };
    let limbs = |ports: &[Port]| top.limb_ranges(ports).last().map_or(0, |limbs| limbs.end);
    let sizes: [usize; 3] = [limbs(&top.inputs), limbs(&top.outputs), clocks.len()];
    let fits = |(step, _): &(VectorStep, u32)| {
        [step.inputs.len(), step.outputs.len(), step.toggles.len()] == sizes
    };
    if vectors.steps().is_empty() || !vectors.steps().iter().all(fits) {
        return Err(Error::Vectors);
    }

    let Signals { declarations, checks, driven, expected } = signals(project);
    let connection = |pin: &Pin| format!("\n        .{0}({0})", pin.name);
    let connections = Vec::from_iter(project.pins.iter().map(connection)).join(",");
    let toggles: String = (clocks.iter().enumerate())
        .map(|(bit, clock)| format!("        if (toggles$[{bit}]) {clock} = {clock} !== 1'b1;\n"))
        .collect();
    let count = |main| format!("        if (toggles$[0] && {main}) cycle$ = cycle$ + 1;\n");
    let (top_bit, cycle) = (clocks.len().max(1) - 1, clocks.first().map(count).unwrap_or_default());

    let mut run = String::new();
    let (mut inputs, mut outputs) = (&vec![0; sizes[0]], &vec![0; sizes[1]]);
    for (step, count) in vectors.steps() {
        run += &changes(top, &top.inputs, &driven, [inputs, &step.inputs]);
        run += &changes(top, &top.outputs, &expected, [outputs, &step.outputs]);
        (inputs, outputs) = (&step.inputs, &step.outputs);
        let mask: String =
            step.toggles.iter().rev().map(|&bit| if bit { '1' } else { '0' }).collect();
        run += &format!("        steps$({}'b{mask:0>1}, {count});\n", top_bit + 1);
    }

    Ok(format!(
        r#"{header}
// Repeats a run of Cyclane's simulator, and compares every output before every clock edge.
// It prints PASS, or FAIL and ends with an error.

{timescale}module {name}_tb;
{declarations}{forces}
    {name} design$ ({connections}
    );

    reg [{top_bit}:0] toggles$;
    integer cycle$ = 0, errors$ = 0;
    event step$;

    always @(step$) begin
{checks}        if (errors$ != 0) $fatal(1, "FAIL: {name} differs from its simulation");
{toggles}{cycle}    end

    // Checks the outputs and then toggles some clocks, so many times.
    task steps$(input [{top_bit}:0] clocks$, input integer count$);
        repeat (count$) begin
            toggles$ = clocks$;
            #1000 -> step$;
            #1000;
        end
    endtask

    initial begin
{run}        $display("PASS: {name} matches its simulation for %0d cycles", cycle$);
        $finish;
    end
endmodule
"#,
        header = Verilog::HEADER
    ))
}

/// A variable for each clock of a PLL, and the items that put those in place of the models' own.
/// The run has the order of its edges, but not their times.
fn pll_clocks(project: &Project<'_>) -> (Vec<String>, String) {
    let (modules, mut variables, mut items) =
        (project.netlist.modules(), Vec::new(), String::new());
    for (index, root) in project.plls.iter().enumerate() {
        variables.push(format!("pll${index}"));
        items += &format!("    reg pll${index} = 1'b0;\n");
        for source in &root.sources {
            let (mut path, mut module) = ("design$".to_owned(), modules.len() - 1);
            for &instance in &source.instances {
                path += &format!(".{}", project.verilog.names(module).instances[instance]);
                module = modules[module].instances[instance].module;
            }
            let name = project.verilog.names(module).nodes[source.node.index()].as_deref();
            items += &format!(
                "    initial force {path}.{} = pll${index};\n",
                name.expect("it is named")
            );
        }
    }
    (variables, items)
}

struct Signals {
    declarations: String,
    checks: String,
    /// The variable that holds each input's value, and each output's.
    driven: Vec<String>,
    expected: Vec<String>,
}

fn signals(project: &Project<'_>) -> Signals {
    let (top, verilog) = (project.netlist.top(), project.verilog);
    let pads = &verilog.names(project.netlist.modules().len() - 1).pads;
    let mut driven = verilog.inputs().to_vec();
    let expected: Vec<String> =
        verilog.outputs().iter().map(|name| format!("{name}$expected")).collect();
    let range =
        |width: usize| if width == 1 { String::new() } else { format!("[{}:0] ", width - 1) };
    let width = |port: &Port| top[port.node].shape.width;
    let variable = |name: &str, width| format!("    reg {}{name} = 0;\n", range(width));
    let check = |name: &str, expected: &str| {
        format!(
            r#"        if ({name} !== {expected}) begin
            $display("FAIL: in cycle %0d, {name} is %h and should be %h", cycle$, {name}, {expected});
            errors$ = errors$ + 1;
        end
"#
        )
    };

    // Going from X to 0 is a falling edge, so where those count a clock stays X until it rises.
    // Logic that makes clocks needs known levels, though.
    let (modules, mut declarations, mut checks) =
        (project.netlist.modules(), String::new(), String::new());
    let has_clock_values = modules.iter().any(Module::has_clock_values);
    let start =
        if modules.iter().any(has_falling_edge) && !has_clock_values { "" } else { " = 1'b0" };
    for pin in &project.pins {
        declarations += &match pin.direction {
            Direction::Clock => format!("    reg {}{start};\n", pin.name),
            Direction::Input => variable(&pin.name, pin.width),
            Direction::Output | Direction::Inout => {
                format!("    wire {}{};\n", range(pin.width), pin.name)
            }
        };
    }
    for (index, (port, name)) in top.outputs.iter().zip(verilog.outputs()).enumerate() {
        declarations += &variable(&expected[index], width(port));
        if !pads.halves.contains(&index) {
            checks += &check(name, &expected[index]);
        }
    }
    for pin in &top.tristates {
        let (pad, width) = (&verilog.inputs()[pin.input], width(&top.inputs[pin.input]));
        let (outside, enable, value) =
            (format!("{pad}$outside"), &expected[pin.enable], &expected[pin.output]);
        declarations += &variable(&outside, width);
        if let Some(own) = &pin.outside {
            driven[own.enable] = format!("{pad}$drives");
            declarations += &variable(&driven[own.enable], width);
            declarations += &outside_driver([pad, &outside, &driven[own.enable]], own);
            checks += &check(pad, &expected[own.level]);
        } else {
            declarations += &format!("    assign {pad} = {enable} ? {width}'bz : {outside};\n");
            checks += &check(pad, &format!("({enable} ? {value} : {outside})"));
        }
        driven[pin.input] = outside;
    }
    if has_clock_values {
        checks += POWER_UP_ADVICE;
    }
    Signals { declarations, checks, driven, expected }
}

/// Initial values may make edges in Verilog, and do not in SystemVerilog.
const POWER_UP_ADVICE: &str = r#"        if (errors$ != 0)
            $display("If power-up has made clock edges, run this as SystemVerilog: iverilog -g2012");
"#;

fn has_falling_edge(module: &Module) -> bool {
    let falls = |op: &Op| matches!(op, Op::Register(register) if register.edge.falling);
    let mut ports = module.memories.iter().flat_map(|memory| &memory.ports);
    module.nodes.iter().any(|node| falls(&node.op)) || ports.any(|port| port.edge.falling)
}

/// Assigns the `variables` of those `ports` whose limbs differ from before.
fn changes(top: &Module, ports: &[Port], variables: &[String], [old, new]: [&[u64]; 2]) -> String {
    let mut text = String::new();
    for ((port, variable), limbs) in ports.iter().zip(variables).zip(top.limb_ranges(ports)) {
        if old[limbs.clone()] != new[limbs.clone()] {
            let value = Bits::new(top[port.node].shape.width, new[limbs].iter().copied());
            text += &format!("        {variable} = {};\n", literal(&value, false));
        }
    }
    text
}
