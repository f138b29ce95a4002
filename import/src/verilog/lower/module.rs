//! Modules, their instances and their clocks.

use std::collections::{HashMap, HashSet};

use cyclane_hdl::frontend;
use cyclane_hdl::prelude::*;
use indexmap::IndexSet;

use super::clocks::{ClockTracer, Route, clock_of, is_latch};
use super::names::{name_all, spelled};
use super::nets::{Nets, report_undriven};
use super::{blocking, cells, memory, state, tasks, tristates};
use crate::verilog::vendor;
use crate::yosys::Direction::{Input, Output};
use crate::yosys::{Bit, Cell, Design, Port};

struct Lowering<'a> {
    design: &'a Design,
    clocks: ClockTracer<'a>,
    /// The instances around the present module, each with a dot after it.
    path: String,
    first_addresses: HashMap<String, usize>,
}

/// Describes the design. Returns the paths of the memories that do not start at zero, with their starts.
pub fn describe_top<'a>(
    design: &'a Design,
    key: &'a str,
    declared: &'a [String],
) -> HashMap<String, usize> {
    let module = &design.modules[key];
    let (clocks, (path, first_addresses)) = (ClockTracer::new(design), Default::default());
    let mut importer = Lowering { design, clocks, path, first_addresses };
    let (mut nets, clocks) = (Nets::new(module), importer.clocks.pins(key, declared));
    blocking::refuse_early_clocks(design, &mut importer.clocks, key);
    let domains: Vec<Domain> = clocks.iter().map(|name| frontend::clock_pin(name)).collect();
    for (&name, &domain) in clocks.iter().zip(&domains) {
        nets.clocks.insert(module.ports[name].bits[0], domain);
    }
    domains.first().copied().unwrap_or_else(|| tasks::own_clock(module)).run(|| {
        for (name, port) in module.ports(Input).filter(|(name, _)| !clocks.contains(name)) {
            nets.drive(&port.bits, input(name, unsigned(port.bits.len()).cast(port.signed == 1)));
        }
        importer.inside(key, &mut nets);
        module.ports(Output).for_each(|(name, port)| output(name, value(&nets, port)));
    });
    importer.first_addresses
}

fn value(nets: &Nets<'_>, port: &Port) -> Signal {
    nets.read(&port.bits).cast(port.signed == 1)
}

impl<'a> Lowering<'a> {
    /// The edge of a clock pin at which `bit` of the module `key` rises, if it is wired to one.
    fn pin_behind(&mut self, key: &'a str, nets: &Nets<'_>, bit: Bit) -> Option<Domain> {
        let (input, is_inverse) = self.clocks.wired_to(key, bit)?;
        nets.clocks.get(&input).map(|&domain| if is_inverse { domain.inverted() } else { domain })
    }

    /// The clock pin from which `bit` of the module `key` is made, by a route up to `farthest`.
    fn related_pin(
        &mut self,
        key: &'a str,
        nets: &Nets<'_>,
        bit: Bit,
        farthest: Route,
    ) -> Option<Domain> {
        let sources = self.clocks.sources(key, bit);
        let mut inputs = sources.iter().filter(|&&(_, route)| route <= farthest);
        inputs.find_map(|(input, _)| nets.clocks.get(input).or(nets.related.get(input)).copied())
    }

    /// Makes a domain of each bit that clocks a cell of the module `key`.
    fn make_domains(&mut self, key: &'a str, nets: &mut Nets<'a>) {
        for &bit in IndexSet::<&Bit>::from_iter(nets.module.cells.values().filter_map(clock_of)) {
            let domain = self.pin_behind(key, nets, bit).unwrap_or_else(|| {
                match self.related_pin(key, nets, bit, Route::Register) {
                    Some(pin) => pin.derive(nets.read(&[bit])),
                    None => {
                        let name = nets
                            .module
                            .net_of(Some(&bit))
                            .map_or("a clock", |(name, _)| spelled(name));
                        frontend::named_clock(nets.read(&[bit]), name)
                    }
                }
            });
            nets.domains.insert(bit, domain);
        }
    }

    /// Describes the cells of the module `key`, whose inputs are in `nets`.
    fn inside(&mut self, key: &'a str, nets: &mut Nets<'a>) {
        frontend::mark_imported();
        let cells = &nets.module.cells;
        let mut results: HashMap<&str, Vec<Wire>> = HashMap::new();
        for (name, cell) in cells {
            for (_, bits) in cell.ports(Output).filter(|(_, bits)| !bits.is_empty()) {
                let wire = Wire::new(unsigned(bits.len()));
                nets.drive(bits, *wire);
                results.entry(name).or_default().push(wire);
            }
        }
        self.make_domains(key, nets);
        let multiplexers = state::multiplexers(nets);
        let connect = |name: &str, values: &[Signal]| {
            let wires = results.get(name).into_iter().flatten();
            wires.zip(values).for_each(|(wire, value)| wire.set(value.as_unsigned()));
        };
        for (name, cell) in cells.iter().filter(|(_, cell)| memory::of(cell).is_none()) {
            match &*cell.kind {
                kind if self.design.modules.get(kind).is_some_and(vendor::is_primitive) => {
                    let (read, floats) =
                        (|bits: &[Bit]| nets.read(bits), |bit: &Bit| nets.floats(bit));
                    connect(name, &vendor::describe(self.design, nets.module, name, read, &floats))
                }
                kind if self.design.modules.contains_key(kind) => {
                    connect(name, &self.instance(key, nets, name, cell))
                }
                _ if state::is_register(cell) => {
                    connect(name, &[state::register(nets, cell, &multiplexers)])
                }
                _ if is_latch(cell) => {
                    let mut is_clock =
                        |&bit: &Bit| self.related_pin(key, nets, bit, Route::Logic).is_some();
                    let passes_clock = matches!(cell.port("D"), [bit] if is_clock(bit));
                    let is_blocking = blocking::is_blocking(cell);
                    connect(name, &[state::latch(nets, cell, passes_clock, is_blocking)])
                }
                _ if tasks::is_task(cell) => {}
                _ if tristates::is_resolver(cell) => {
                    connect(name, &tristates::describe(nets, cell))
                }
                _ => connect(name, &[cells::evaluate(nets, cell)]),
            }
        }
        for array in memory::all(nets.module) {
            if array.first_address != 0 {
                self.first_addresses.insert(self.path.clone() + &array.name, array.first_address);
            }
            array.describe(nets).into_iter().for_each(|(name, word)| connect(name, &[word]));
        }
        tasks::describe(nets);
        name_all(self.design, nets);
    }

    /// Describes a child of the module `key`, and returns those of its outputs that are connected.
    fn instance(
        &mut self,
        key: &'a str,
        outer: &Nets<'a>,
        name: &str,
        cell: &'a Cell,
    ) -> Vec<Signal> {
        let (module, name) = (&self.design.modules[&cell.kind], spelled(name));
        // A wire from a clock pin is a clock of the child. Any other clock is a value.
        let (mut nets, mut clocks) = (Nets::new(module), Vec::new());
        for (name, port) in module.ports(Input) {
            if let (&[inner], &[bit]) = (&port.bits[..], cell.port(name))
                && let Some(domain) = self.pin_behind(key, outer, bit)
            {
                nets.clocks.insert(inner, domain);
                clocks.push(name);
            }
        }
        let clock_inputs = self.clocks.clock_inputs(&cell.kind);
        for &(inner, route) in clock_inputs.iter().filter(|(_, route)| *route != Route::Latch) {
            let outside = self.clocks.connected(cell, &[(inner, route)]);
            let pin = outside
                .first()
                .and_then(|&(bit, _)| self.related_pin(key, outer, bit, Route::Register));
            nets.related.extend(pin.map(|pin| (inner, pin)));
        }
        let used: HashSet<_> = (module.cells.values().flat_map(|cell| cell.connections.values()))
            .chain(module.ports(Output).map(|(_, port)| &port.bits))
            .flatten()
            .collect();
        let mut inputs = Vec::new();
        let instance = &name;
        for (name, port) in module.ports(Input).filter(|(name, _)| !clocks.contains(name)) {
            let connected = cell.port(name);
            let is_used = port.bits.iter().any(|bit| used.contains(bit));
            if is_used && connected.iter().all(|&bit| bit == Bit::FLOATING) {
                report_undriven(name, &format!("`{name}` of `{instance}`{}", cell.place()));
            }
            let open = (0..)
                .zip(&port.bits)
                .filter(|&(at, _)| connected.get(at).is_none_or(|bit| outer.floats(bit)));
            nets.unconnected.extend(open.map(|(_, bit)| bit));
            if is_used || outer.are_driven(connected) {
                let bits = outer.read(connected).resize(port.bits.len());
                inputs.push((name, port, bits.cast(port.signed == 1)));
            }
        }

        let (definition, outer_path) = (self.design.source_name(&cell.kind), self.path.len());
        self.path += &format!("{name}.");
        let main = clock_inputs.iter().find_map(|(bit, _)| nets.clocks.get(bit).copied());
        let outputs = main.unwrap_or_else(Domain::current).run(|| {
            frontend::open_module(definition.to_owned());
            for (name, port, signal) in inputs {
                let plain = Wire::new(signal);
                plain.set(frontend::add_input(spelled(name), signal));
                nets.drive(&port.bits, *plain);
            }
            self.inside(&cell.kind, &mut nets);
            for (name, port) in module.ports(Output) {
                let signal = Wire::with_default(value(&nets, port));
                frontend::add_output(spelled(name), *signal);
            }
            frontend::close_module(name)
        });
        self.path.truncate(outer_path);

        let names: Vec<&str> = module.ports(Output).map(|(name, _)| name).collect();
        let connected = cell.port_directions.keys().filter(|port| !cell.port(port).is_empty());
        connected
            .filter_map(|port| Some(outputs[names.iter().position(|name| name == port)?]))
            .collect()
    }
}
