//! A Verilog module around the export, with three buses for ports whatever the design.
//!
//! `in` and `out` hold the design's ports, each from a multiple of 64 bits. After the inputs come a
//! limb for each tristate, set while the design should be driving it, and then a memory's number, an
//! address and a word to load. `clocks` holds the clocks, and then the strobe for that load.

use std::ops::Range;

use cyclane_hdl::netlist::{Check, Module, Op, Port};
use cyclane_hdl::verilog::{Pads, literal, outside_driver};
use cyclane_hdl::{Bits, Netlist, Verilog};
use cyclane_sim::Simulator;

pub(super) const NAME: &str = "cyclane$harness";

pub(super) struct Harness {
    pub verilog: Verilog,
    pub text: String,
    /// The limbs of `in`, `out` and `clocks`: at least two, so that Verilator gives all one type.
    pub limbs: [usize; 3],
    /// Whether some clock is a value, or some value a clock.
    pub has_clock_values: bool,
    /// Whether the design prints, or ends its simulation.
    pub has_system_tasks: bool,
    /// Statements that take a moment, in which no edge moves a register on a generated clock.
    pub power_up: String,
    /// The paths of the memories, by number.
    memories: Vec<String>,
    /// For each tristate, the limbs of its input, of its output and of its enable, and whether
    /// another output has its level.
    tristates: Vec<([Range<usize>; 3], bool)>,
}

impl Harness {
    pub fn new(netlist: &Netlist) -> Self {
        let (top, verilog) = (netlist.top(), Verilog::with_models(netlist));
        let [inputs, outputs] = [&top.inputs, &top.outputs].map(|ports| top.limb_ranges(ports));
        let part = |bus: &str, limbs: &Range<usize>, port: &Port| {
            format!("{bus}[{} +: {}]", 64 * limbs.start, top[port.node].shape.width)
        };
        let first_enable = inputs.last().map_or(0, |limbs| limbs.end);

        let pads = Pads::of(top);
        let (mut body, mut connections) = (String::new(), Vec::new());
        for (index, name) in verilog.clocks().iter().enumerate() {
            connections.push(format!(".{name}(clocks[{index}])"));
        }
        for (index, (port, name)) in top.inputs.iter().zip(verilog.inputs()).enumerate() {
            let value = part("in", &inputs[index], port);
            let Some(number) = top.tristates.iter().position(|pin| pin.input == index) else {
                if !pads.outside_enables.contains(&index) {
                    connections.push(format!(".{name}({value})"));
                }
                continue;
            };
            let (pin, width) = (&top.tristates[number], top[port.node].shape.width);
            connections.push(format!(".{name}(pad{number})"));
            if let Some(outside) = &pin.outside {
                let enable = part("in", &inputs[outside.enable], &top.inputs[outside.enable]);
                let [pad, given, drives] =
                    ["pad", "given", "drives"].map(|own| format!("{own}{number}"));
                let out = |index: usize| part("out", &outputs[index], &top.outputs[index]);
                body += &format!(
                    "wire [{width} - 1:0] {pad};\nwire [{width} - 1:0] {given} = {value}, {drives} = {enable};\n\
                     {}assign {} = {pad}, {} = 0, {} = 0;\n",
                    outside_driver([&pad, &given, &drives], outside),
                    out(outside.level),
                    out(pin.output),
                    out(pin.enable),
                );
                continue;
            }
            body += &format!(
                "wire [{width} - 1:0] pad{number} = in[{}] ? {width}'bz : {value};\n\
                 assign {} = pad{number};\nassign out[{}] = 1'b0;\n",
                64 * (first_enable + number),
                part("out", &outputs[pin.output], port),
                64 * outputs[pin.enable].start,
            );
        }
        for (index, (port, name)) in top.outputs.iter().zip(verilog.outputs()).enumerate() {
            let (limbs, width) = (&outputs[index], top[port.node].shape.width);
            if !pads.halves.contains(&index) {
                connections.push(format!(".{name}({})", part("out", limbs, port)));
            }
            if !width.is_multiple_of(64) {
                body += &format!(
                    "assign out[{}:{}] = 0;\n",
                    64 * limbs.end - 1,
                    64 * limbs.start + width
                );
            }
        }
        body += &format!("{} dut({});\n", verilog.top(), connections.join(", "));

        let (load, memories) =
            (64 * (first_enable + top.tristates.len()), memories(netlist, &verilog));
        body +=
            &format!("always @(posedge clocks[{}]) case (in[{load} +: 32])\n", top.clocks.len());
        for (number, (_, path, width)) in memories.iter().enumerate() {
            body += &format!(
                "{number}: {path}[in[{} +: 32]] <= in[{} +: {width}];\n",
                load + 64,
                load + 128
            );
        }
        let widest = memories.iter().map(|&(.., width)| width).max().unwrap_or(0);
        let limbs = [
            (load + 128 + widest).div_ceil(64),
            outputs.last().map_or(0, |limbs| limbs.end).max(2),
            (top.clocks.len() + 1).div_ceil(64).max(2),
        ];
        let [i, o, c] = limbs.map(|limbs| 64 * limbs - 1);
        let text = format!(
            "module {NAME}(input wire [{i}:0] in, output wire [{o}:0] out, input wire [{c}:0] clocks);\n\
             {body}default: ;\nendcase\nendmodule\n"
        );
        let tristates = (top.tristates.iter())
            .map(|pin| {
                let limbs = [&inputs[pin.input], &outputs[pin.output], &outputs[pin.enable]];
                (limbs.map(Range::clone), pin.outside.is_some())
            })
            .collect();
        Self {
            has_system_tasks: netlist
                .modules()
                .iter()
                .flat_map(|own| &own.checks)
                .any(Check::is_system_task),
            power_up: power_up(netlist, &verilog),
            verilog,
            text,
            limbs,
            has_clock_values: netlist.modules().iter().any(Module::has_clock_values),
            memories: memories.into_iter().map(|(path, ..)| path).collect(),
            tristates,
        }
    }

    pub fn memory(&self, path: &str) -> Option<usize> {
        self.memories.iter().position(|own| own == path)
    }

    /// What `in` should be now, up to the load.
    pub fn inputs(&self, sim: &mut Simulator) -> Vec<u64> {
        let mut limbs = sim.input_limbs().to_vec();
        let outputs = sim.output_limbs();
        limbs.extend(self.tristates.iter().map(|([.., enable], _)| outputs[enable.start]));
        limbs
    }

    /// What `out` should be now. A tristate shows as the level of its pin.
    pub fn outputs(&self, sim: &mut Simulator) -> Vec<u64> {
        let mut limbs = sim.output_limbs().to_vec();
        for ([input, output, enable], has_level) in &self.tristates {
            if *has_level {
                [output, enable].into_iter().for_each(|half| limbs[half.clone()].fill(0));
            } else if std::mem::take(&mut limbs[enable.start]) == 0 {
                limbs[output.clone()].copy_from_slice(&sim.input_limbs()[input.clone()]);
            }
        }
        limbs
    }
}

/// Every instance: its module, and what goes before its names for users and in the Verilog.
fn instances(netlist: &Netlist, verilog: &Verilog) -> Vec<(usize, String, String)> {
    let mut found = vec![(netlist.modules().len() - 1, String::new(), "dut.".to_owned())];
    let mut visited = 0;
    while let Some((index, ours, theirs)) = found.get(visited).cloned() {
        let children =
            netlist.modules()[index].instances.iter().zip(&verilog.names(index).instances);
        for (child, name) in children {
            found.push((
                child.module,
                format!("{ours}{}.", child.name),
                format!("{theirs}{name}."),
            ));
        }
        visited += 1;
    }
    found
}

/// Every memory of every instance: its path for users, its path in the Verilog, and its width.
fn memories(netlist: &Netlist, verilog: &Verilog) -> Vec<(String, String, usize)> {
    let mut found = Vec::new();
    for (index, ours, theirs) in instances(netlist, verilog) {
        for (memory, name) in
            netlist.modules()[index].memories.iter().zip(&verilog.names(index).memories)
        {
            found.push((format!("{ours}{}", memory.name), format!("{theirs}{name}"), memory.width));
        }
    }
    found
}

/// To Icarus the output of a gate starts unknown, and so may have an edge as it settles.
fn power_up(netlist: &Netlist, verilog: &Verilog) -> String {
    let (mut forces, mut releases) = (String::new(), String::new());
    for (index, _, path) in instances(netlist, verilog) {
        let module = &netlist.modules()[index];
        for ((id, node), name) in module.indexed_nodes().zip(&verilog.names(index).nodes) {
            let edge = module.launching_edge(id);
            let (Some(name), Some(_)) =
                (name, edge.and_then(|edge| module.generated_clock(edge.clock)))
            else {
                continue;
            };
            let initial = match &node.op {
                Op::Register(register) if !register.loads.is_empty() => continue,
                Op::Register(register) => register.initial.clone(),
                _ => Bits::zero(node.shape.width),
            };
            forces += &format!("    force harness.{path}{name} = {};\n", literal(&initial, false));
            releases += &format!("    release harness.{path}{name};\n");
        }
    }
    format!("{forces}    #1;\n{releases}")
}
