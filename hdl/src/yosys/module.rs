//! Modules, their instances and their registers.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::clocks::ClockPorts;
use super::json::{Cell, Design, Direction, Port, known};
use super::nets::{Nets, path_part, warn};
use super::{cells, memory};
use crate::builder::context::with;
use crate::builder::hierarchy::argument;
use crate::builder::link::listed;
use crate::{Domain, Reg, Reset, Signal, Wire, constant, input, output, refuse, signed, unsigned};

struct Importer<'a> {
    design: &'a Design,
    clock_ports: ClockPorts<'a>,
}

pub(super) fn describe_top(design: &Design, declared: &[String]) {
    let top = design.modules.iter().find(|(_, module)| module.attributes.flag("top"));
    let (name, module) = top.unwrap_or_else(|| refuse("Yosys found no such module"));
    let mut importer = Importer { design, clock_ports: ClockPorts::default() };
    let mut nets = Nets::new(module);
    let single = ports(&nets, Direction::Input).filter(|(_, port)| port.bits.len() == 1);
    let single: Vec<String> = single.map(|(name, _)| name.to_owned()).collect();
    if let Some(clock) = declared.iter().find(|clock| !single.contains(clock)) {
        refuse(format!(
            "there is no one-bit input `{clock}` for a clock; there are {}",
            listed(&single)
        ));
    }
    let found = importer.clock_ports.of(design, name, 0);
    let clocks: IndexSet<&str> = declared.iter().map(String::as_str).chain(found).collect();
    let domains: Vec<Domain> = clocks.iter().map(|name| Domain::new(name)).collect();
    for (&name, &domain) in clocks.iter().zip(&domains) {
        with(|context, _| context.scope().kept_clocks.push(domain.edge().clock));
        nets.clocks.insert(module.ports[name].bits[0], domain);
    }
    domains.first().copied().unwrap_or_else(Domain::current).run(|| {
        for (name, port) in
            ports(&nets, Direction::Input).filter(|(name, _)| !clocks.contains(name))
        {
            nets.drive(&port.bits, input(name, like(port)));
        }
        importer.inside(&mut nets);
        ports(&nets, Direction::Output).for_each(|(name, port)| output(name, value(&nets, port)));
    });
}

fn ports<'a>(
    nets: &Nets<'a>,
    direction: Direction,
) -> impl Iterator<Item = (&'a str, &'a Port)> + use<'a> {
    let all = nets.module.ports.iter().map(|(name, port)| (name.as_str(), port));
    all.filter(move |(_, port)| port.direction == direction)
}

fn like(port: &Port) -> Signal {
    if port.signed == 1 { signed(port.bits.len()) } else { unsigned(port.bits.len()) }
}

fn value(nets: &Nets<'_>, port: &Port) -> Signal {
    let bits = nets.read(&port.bits);
    if port.signed == 1 { bits.as_signed() } else { bits }
}

impl<'a> Importer<'a> {
    /// Describes the cells of a module whose inputs are in `nets`.
    fn inside(&mut self, nets: &mut Nets<'a>) {
        with(|context, _| context.scope().is_imported = true);
        if let Some((name, _)) = ports(nets, Direction::Inout).next() {
            refuse(format!(
                "the port `{name}` is an `inout`; use an input, an output and an enable"
            ));
        }
        let cells = &nets.module.cells;
        let mut results: Vec<Vec<Wire>> = Vec::new();
        for cell in cells.values() {
            let outputs = cell.port_directions.iter().filter(|(_, way)| **way == Direction::Output);
            let mut wires = Vec::new();
            for bits in outputs.map(|(port, _)| cell.port(port)).filter(|bits| !bits.is_empty()) {
                // Each read port has a wire of its own, as one may address another.
                let is_memory = cell.kind == "$mem_v2";
                for part in bits.chunks(if is_memory {
                    cell.parameters.number("WIDTH")
                } else {
                    bits.len()
                }) {
                    wires.push(Wire::new(unsigned(part.len())));
                    nets.drive(part, *wires[wires.len() - 1]);
                }
            }
            results.push(wires);
        }
        for ((name, cell), wires) in cells.iter().zip(results) {
            let values = match &*cell.kind {
                kind if self.design.modules.contains_key(kind) => self.instance(nets, name, cell),
                "$dff" | "$adff" => vec![register(nets, cell)],
                "$mem_v2" => memory::describe(nets, &path_part(name), cell),
                "$print" | "$check" => {
                    warn(format!("a system task or an assertion is left out{}", cell.place()));
                    Vec::new()
                }
                _ => vec![cells::evaluate(nets, cell)],
            };
            wires.iter().zip(values).for_each(|(wire, value)| wire.set(value.as_unsigned()));
        }
        nets.name_all();
    }

    /// Describes a child, and returns those of its outputs that are connected.
    fn instance(&mut self, outer: &Nets<'a>, name: &str, cell: &'a Cell) -> Vec<Signal> {
        let (module, name) = (&self.design.modules[&cell.kind], path_part(name));
        let (mut nets, clocks) =
            (Nets::new(module), self.clock_ports.of(self.design, &cell.kind, 0));
        for &clock in &clocks {
            let domain = outer.domain(cell, cell.port(clock).first(), true);
            nets.clocks.insert(module.ports[clock].bits[0], domain);
        }
        let used: HashSet<_> = (module.cells.values().flat_map(|cell| cell.connections.values()))
            .chain(ports(&nets, Direction::Output).map(|(_, port)| &port.bits))
            .flatten()
            .collect();
        let mut inputs = Vec::new();
        for (name, port) in
            ports(&nets, Direction::Input).filter(|(name, _)| !clocks.contains(name))
        {
            let connected = cell.port(name);
            // A clock may well lead to a port that this setting of the child has no use for.
            if port.bits.iter().any(|bit| used.contains(bit)) || outer.are_driven(connected) {
                let bits = outer.read(connected).resize(port.bits.len());
                inputs.push((name, port, if port.signed == 1 { bits.as_signed() } else { bits }));
            }
        }

        let definition = module.attributes.text("hdlname").unwrap_or(&cell.kind);
        let own = clocks
            .first()
            .map_or_else(Domain::current, |&clock| nets.clocks[&module.ports[clock].bits[0]]);
        let (outputs, _) = own.run(|| {
            with(|context, site| context.open_module(path_part(definition), site));
            for (name, port, signal) in inputs {
                let plain = Wire::new(signal);
                plain.set(argument(name, &signal));
                nets.drive(&port.bits, *plain);
            }
            self.inside(&mut nets);
            for (name, port) in ports(&nets, Direction::Output) {
                let signal = Wire::with_default(value(&nets, port));
                with(|context, site| context.add_output(name, *signal, None, site));
            }
            with(|context, site| context.close_module(site))
        });
        with(|context, _| {
            context.scope().children.last_mut().expect("it was just added").instance.name = name
        });

        let names: Vec<&str> = ports(&nets, Direction::Output).map(|(name, _)| name).collect();
        let connected = cell.port_directions.keys().filter(|port| !cell.port(port).is_empty());
        connected
            .filter_map(|port| Some(outputs[names.iter().position(|name| name == port)?]))
            .collect()
    }
}

fn register(nets: &Nets<'_>, cell: &Cell) -> Signal {
    let (bits, settings) = (cell.port("Q"), &cell.parameters);
    let mut domain = nets.domain(cell, cell.port("CLK").first(), settings.flag("CLK_POLARITY"));
    let cleared = settings.digits("ARST_VALUE");
    let digit = |(index, bit)| match (nets.initial(bit), cleared.get(index).filter(|&&d| d != b'x'))
    {
        (Some(first), Some(&reset)) if first != reset => refuse(format!(
            "{} starts at one value and is reset asynchronously to another{}; make them equal",
            nets.module.name_of(Some(bit)),
            cell.place()
        )),
        (first, reset) => first.or(reset.copied()).unwrap_or(b'0'),
    };
    let initial = constant(known(&Vec::from_iter(bits.iter().enumerate().map(digit))));
    if cell.kind == "$adff" {
        let kind = if settings.flag("ARST_POLARITY") { Reset::AsyncHigh } else { Reset::AsyncLow };
        domain = domain.reset_by(nets.read(cell.port("ARST")), kind);
    }
    let register = domain
        .run(|| if cell.kind == "$adff" { Reg::with_reset(initial) } else { Reg::new(initial) });
    register.set(nets.read(cell.port("D")));
    *register
}
