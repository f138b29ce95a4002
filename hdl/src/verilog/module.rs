//! One module: its ports, declarations, wires and instances.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use super::attributes::attribute_prefix;
use super::literal::{literal, number, quoted};
use super::pads::{bitwise_driver, pulls};
use super::printer::{Printer, driven_ports, range, source_file};
use super::temporaries::exported;
use crate::netlist::{Bits, NodeId, Op, Unary};

impl Printer<'_> {
    /// `reg [7:0] count = 8'd0` or `wire [7:0] sum`, after the attributes and `direction`.
    fn declaration(&self, direction: &str, id: NodeId, name: &str) -> String {
        let node = &self.module[id];
        let (attributes, range) = (attribute_prefix(&node.attributes), range(node.shape));
        let initial = match &node.op {
            Op::Register(register) => register.initial.clone(),
            Op::Latch(latch) => latch.initial.clone(),
            Op::PortData { .. } | Op::Pll(_) => Bits::zero(node.shape.width),
            _ => return format!("{attributes}{direction}wire {range}{name}"),
        };
        let initial = literal(&initial, node.shape.signed);
        let text = format!("{attributes}{direction}reg {range}{name} = {initial}");
        match node.op {
            // To Verilator's lint, a latch that holds its value is a loop.
            Op::Latch(_) => {
                format!(
                    "/* verilator lint_off UNOPTFLAT */ {text} /* verilator lint_on UNOPTFLAT */"
                )
            }
            _ => text,
        }
    }

    fn header(&self) -> String {
        let mut ports: Vec<(String, Option<usize>)> =
            self.names.clocks.iter().map(|clock| (format!("input wire {clock}"), None)).collect();
        for (index, (port, name)) in self.module.inputs.iter().zip(&self.names.inputs).enumerate() {
            if self.names.pads.outside_enables.contains(&index) {
                continue;
            }
            let direction =
                if self.names.pads.inputs.contains(&index) { "inout " } else { "input " };
            ports.push((self.declaration(direction, port.node, name), port.stage));
        }
        for (port, name) in driven_ports(self.module, self.names) {
            let text = if self.module.is_own_node(port) {
                self.declaration("output ", port.node, name)
            } else {
                format!("output wire {}{name}", range(self.module[port.node].shape))
            };
            ports.push((text, port.stage));
        }
        ports.extend(
            self.names.clock_outputs.iter().map(|name| (format!("output wire {name}"), None)),
        );
        let mut header = format!("module {} (\n", self.names.module);
        for (index, (text, stage)) in ports.iter().enumerate() {
            let comma = if index + 1 < ports.len() { "," } else { "" };
            let comment = stage.map(|stage| format!(" // stage {stage}")).unwrap_or_default();
            header += &format!("    {text}{comma}{comment}\n");
        }
        header + ");\n"
    }

    fn constants_and_functions(&self) -> String {
        let mut text = String::new();
        for (id, _) in self.declared() {
            let shape = self.module[id].shape;
            for (code, state) in self.names.states.get(&id).into_iter().flatten().enumerate() {
                let value = number(shape.width, code);
                text += &format!("    localparam {}{state} = {value};\n", range(shape));
            }
        }
        let counted = self.module.nodes.iter().filter_map(|node| match node.op {
            Op::Unary(Unary::LeadingZeros, operand) => Some(self.module[operand].shape.width),
            _ => None,
        });
        let widths = BTreeSet::from_iter(counted);
        text.extend(widths.into_iter().map(|width| self.leading_zeros_function(width)));
        text
    }

    /// The declarations of what processes and instances drive, and then the wires, in an order in
    /// which each is declared before its use.
    fn declarations_and_wires(&self) -> (String, String) {
        let (mut declarations, mut wires) = (self.outside_enables(), String::new());
        for (id, name) in self.declared() {
            let is_port = self.ports.contains(&id);
            let declaration = self.declaration("", id, name);
            match &self.module[id].op {
                Op::Input(_)
                | Op::InstanceOutput { .. }
                | Op::Register(_)
                | Op::Latch(_)
                | Op::Pll(_)
                | Op::PortData { .. } => {
                    if !is_port {
                        declarations += &format!("    {declaration};\n");
                    }
                }
                op => {
                    if let Op::Crossing(_, reason) = op {
                        wires += &format!("    // Clock crossing: {}\n", quoted(reason));
                    }
                    let target = if is_port { format!("assign {name}") } else { declaration };
                    wires += &format!("    {target} = {};\n", self.definition(id));
                }
            }
        }
        for (port, name) in driven_ports(self.module, self.names) {
            if !self.module.is_own_node(port) {
                wires += &format!("    assign {name} = {};\n", self.value(port.node));
            }
        }
        for ((_, edge), name) in self.module.clock_outputs.iter().zip(&self.names.clock_outputs) {
            let not = if edge.falling { "!" } else { "" };
            wires += &format!("    assign {name} = {not}{};\n", self.clock(edge.clock));
        }
        for tristate in &self.module.tristates {
            let [value, enable] =
                [tristate.output, tristate.enable].map(|index| self.module.outputs[index].node);
            let (pad, width) = (&self.names.inputs[tristate.input], self.module[value].shape.width);
            let (value, is_whole) = (self.operand(value), self.module[enable].shape.width == 1);
            wires += &match self.operand(enable) {
                enable if is_whole => {
                    format!("    assign {pad} = {enable} ? {value} : {width}'bz;\n")
                }
                enable => bitwise_driver([pad, &value, &enable], width),
            };
            wires.extend(tristate.outside.iter().map(|outside| pulls(pad, outside)));
        }
        (declarations, wires)
    }

    /// Where a loop has cut a pin's level into pieces, those choose between the outside and the
    /// design. In Verilog the pin has made that choice already.
    fn outside_enables(&self) -> String {
        let outsides = self.module.tristates.iter().flat_map(|pin| &pin.outside);
        let mut enables = Vec::from_iter(outsides.map(|own| self.module.inputs[own.enable].node));
        if !enables.is_empty() {
            let is_exported = exported(self.module);
            enables.retain(|node| is_exported[node.index()]);
        }
        let tie = |node: NodeId| {
            let ones = literal(&Bits::ones(self.module[node].shape.width), false);
            format!("    {} = {ones};\n", self.declaration("", node, &self.value(node)))
        };
        enables.into_iter().map(tie).collect()
    }

    fn instances(&self) -> impl Iterator<Item = String> {
        self.module.instances.iter().zip(&self.names.instances).map(|(instance, name)| {
            let child = &self.all[instance.module];
            let clocks = instance.clocks.iter().map(|&clock| self.names.clocks[clock].clone());
            let values =
                instance.inputs.iter().chain(&instance.outputs).map(|&node| self.connection(node));
            let ports = child.clocks.iter().chain(&child.inputs).chain(&child.outputs);
            let connections: Vec<String> = ports
                .zip(clocks.chain(values))
                .map(|(port, value)| format!("\n        .{port}({value})"))
                .collect();
            format!("    {} {name} ({}\n    );\n", child.module, connections.join(","))
        })
    }

    /// The value without casts. A port has its width and so needs none, and Yosys 0.69 fails on them.
    fn connection(&self, mut id: NodeId) -> String {
        while let Some(&(Op::Alias(inner) | Op::Crossing(inner, _))) = self.inline(id) {
            id = inner;
        }
        self.value(id)
    }
}

impl Display for Printer<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let constants = self.constants_and_functions();
        let (declarations, wires) = self.declarations_and_wires();
        let mut sections = vec![constants, self.memory_declarations(), declarations, wires];
        sections.extend(self.register_processes());
        sections.extend(self.latch_processes());
        sections.push(self.power_up_process());
        sections.extend(self.pll_processes());
        sections.extend(self.memory_processes());
        sections.extend(self.instances());
        sections.retain(|section| !section.is_empty());
        if sections.is_empty() {
            let name = self.names.helper("value");
            sections.push(format!("    // Vivado takes a module without items for a black box.\n    wire {name} = 1'b0;\n"));
        }
        sections.extend(
            [self.system_tasks(), self.assertions()].into_iter().filter(|it| !it.is_empty()),
        );
        f.write_str(&source_file(&(self.header() + &sections.join("\n"))))
    }
}
