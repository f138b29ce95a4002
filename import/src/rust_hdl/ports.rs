//! The ports of modules: the top's pins, the ports of children, and linked netlists.

use std::collections::HashMap;

use cyclane_hdl::{Domain, Signal, Wire, bit, frontend, inout, input, output, output_clock};
use rust_hdl_core::atom::AtomKind::*;

use super::binding::{Binding, BoundPin};
use super::lower::{Mapping, ModuleWriter};
use super::tree::{FieldId, LogicBlock, flat_name};

impl ModuleWriter<'_, '_> {
    /// The block's ports, each with its name in the module.
    fn ports(&mut self, part: &LogicBlock, with_clocks: bool) -> Vec<(FieldId, String)> {
        let fields = &self.design.fields;
        let is_port = |id: &FieldId| {
            fields[*id].kind.is_parameter() && (with_clocks || !fields[*id].is_clock())
        };
        let ports = part.fields.iter().copied().filter(is_port);
        ports.map(|id| (id, self.names.claim(&flat_name(&fields[id].name)))).collect()
    }

    /// Describes the top, and returns its ports with the names of their pins.
    pub fn top(&mut self) -> Vec<(FieldId, String)> {
        let design = self.design;
        let ports = self.ports(&design.parts[0], true);
        let mut levels = HashMap::new();
        for (id, name) in ports.iter().cloned() {
            let field = &design.fields[id];
            self.importer.mappings[id] = match field.kind {
                InputParameter if field.is_clock() => {
                    self.importer.clocks.pins.insert(id, frontend::clock_pin(&name));
                    Mapping::Clock(name)
                }
                InputParameter => {
                    self.values.insert(id, input(&name, field.zero()).meaning(field.meaning()));
                    Mapping::Input(name)
                }
                InOutParameter => {
                    let level = Wire::new(field.zero());
                    self.values.insert(id, *level);
                    levels.insert(id, level);
                    for half in ["out", "oe"] {
                        self.names.claim(&format!("{name}_{half}"));
                    }
                    Mapping::Tristate(name)
                }
                _ => continue,
            };
        }
        self.inside(0);
        for (id, name) in ports.iter().cloned() {
            match design.fields[id].kind {
                InputParameter => {}
                InOutParameter => {
                    let (value, enable) = self.drivers[&id];
                    levels[&id].set(inout(&name, value, enable));
                }
                _ if design.fields[id].is_clock() => {
                    output_clock(&name, self.importer.clocks.domain(id))
                }
                _ => output(&name, self.result(id, &name)),
            }
        }
        ports
    }

    /// The value of the output `id`, whose port is `name`.
    fn result(&mut self, id: FieldId, name: &str) -> Signal {
        self.map(id, name);
        self.values[&id].meaning(self.design.fields[id].meaning())
    }

    /// Describes a child as a module, and instantiates it.
    pub fn instance(&mut self, index: usize) {
        let design = self.design;
        let part = &design.parts[index];
        let name = self.names.claim(&flat_name(&part.name));
        let steps = part.name.split('$').filter(|step| step.parse::<usize>().is_err());
        let definition = flat_name(&steps.collect::<Vec<_>>().join("$"));
        let domain = part.fields.iter().find_map(|&id| self.importer.clocks.trace(id));
        domain.unwrap_or_else(Domain::current).run(|| frontend::open_module(definition));

        let mut child = ModuleWriter::new(self.importer, format!("{}{name}.", self.prefix));
        for clock in frontend::clock_names() {
            child.names.claim(&clock);
        }
        let ports = child.ports(part, false);
        for (id, port) in &ports {
            let field = &design.fields[*id];
            if field.kind != OutputParameter {
                let signal = frontend::add_input(port, self.values[id]);
                child.values.insert(*id, signal.meaning(field.meaning()));
            }
            if field.kind == InputParameter {
                child.map(*id, port);
            }
        }
        child.inside(index);
        for (id, port) in &ports {
            match design.fields[*id].kind {
                InputParameter => {}
                InOutParameter => {
                    let (value, enable) = child.drivers[id];
                    frontend::add_output(&child.names.claim(&format!("{port}_out")), value);
                    frontend::add_output(&child.names.claim(&format!("{port}_oe")), enable);
                }
                _ => frontend::add_output(port, child.result(*id, port)),
            }
        }

        let mut results = self.importer.definitions.close_module(&name).into_iter();
        let mut next = |module: &mut Self, port: &str| {
            let result = results.next().expect("a result for each output");
            module.name(result, &format!("{name}_{port}")).0
        };
        for (id, port) in ports {
            match design.fields[id].kind {
                InputParameter => {}
                InOutParameter => {
                    let driver = ["out", "oe"].map(|half| next(self, &format!("{port}_{half}")));
                    self.drivers.insert(id, driver.into());
                }
                _ => {
                    let value = next(self, &port).meaning(design.fields[id].meaning());
                    self.values.insert(id, value);
                }
            }
        }
    }

    /// Instantiates the netlist behind one of our own blocks.
    pub fn link(&mut self, part: &LogicBlock, binding: &Binding) {
        let (design, top) = (self.design, binding.netlist().top());
        let name = self.names.claim(&flat_name(&part.name));
        let mut clocks = vec![Domain::current(); top.clocks.len()];
        let mut inputs = vec![bit(); top.inputs.len()];
        let ports: Vec<(FieldId, BoundPin)> =
            binding.ports().map(|(port, pin)| (design.field(part, port), pin)).collect();
        for &(id, pin) in &ports {
            match pin {
                BoundPin::Clock(index) => clocks[index] = self.importer.clocks.domain(id),
                BoundPin::Input(index) => {
                    inputs[index] = self.input(id).cast(top[top.inputs[index].node].shape.signed)
                }
                BoundPin::Output(_) | BoundPin::Unused => {}
            }
        }
        let outputs = frontend::link(binding.netlist(), &name, &clocks, &inputs);
        let outputs: Vec<(Signal, String)> = (outputs.into_iter().zip(&top.outputs))
            .map(|(signal, port)| self.name(signal, &format!("{name}_{}", port.name)))
            .collect();
        for (id, pin) in ports {
            if let BoundPin::Output(index) = pin {
                let (signal, name) = &outputs[index];
                self.values.insert(id, signal.cast(design.fields[id].shape.signed));
                self.map(id, name);
            }
        }
    }
}
