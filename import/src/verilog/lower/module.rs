//! Modules, their instances and their registers.

use std::collections::{HashMap, HashSet};

use cyclane_hdl::frontend;
use cyclane_hdl::names::listed;
use cyclane_hdl::prelude::*;
use indexmap::IndexSet;

use super::names::{name_all, spelled};
use super::nets::{Nets, report_undriven};
use super::{cells, memory, tasks, tristates};
use crate::yosys::Direction::{Input, Output};
use crate::yosys::{Bit, Cell, Design, Port, Role};

struct Lowering<'a> {
    design: &'a Design,
    /// For each module, the inputs that clock something. In Verilog they are wires like any other.
    clock_ports: HashMap<&'a str, Vec<&'a str>>,
    /// The instances around the present module, each with a dot after it.
    path: String,
    first_addresses: HashMap<String, usize>,
}

/// Describes the design. Returns the paths of the memories that do not start at zero, with their starts.
pub fn describe_top(
    design: &Design,
    children_first: &IndexSet<String>,
    name: &str,
    declared: &[String],
) -> HashMap<String, usize> {
    let module = &design.modules[name];
    let (clock_ports, path, first_addresses) = Default::default();
    let mut importer = Lowering { design, clock_ports, path, first_addresses };
    children_first.iter().for_each(|name| importer.find_clocks(name));
    let mut nets = Nets::new(module);
    let single = module.ports(Input).filter(|(_, port)| port.bits.len() == 1);
    let single: Vec<String> = single.map(|(name, _)| name.to_owned()).collect();
    if let Some(clock) = declared.iter().find(|clock| !single.contains(clock)) {
        let known = listed(&single);
        refuse(format!("there is no one-bit input `{clock}` for a clock; there are {known}"));
    }
    let found = importer.clock_ports[name].clone();
    let clocks: IndexSet<&str> = declared.iter().map(String::as_str).chain(found).collect();
    let domains: Vec<Domain> = clocks.iter().map(|name| frontend::clock_pin(name)).collect();
    for (&name, &domain) in clocks.iter().zip(&domains) {
        nets.clocks.insert(module.ports[name].bits[0], domain);
    }
    domains.first().copied().unwrap_or_else(Domain::current).run(|| {
        for (name, port) in module.ports(Input).filter(|(name, _)| !clocks.contains(name)) {
            nets.drive(&port.bits, input(name, unsigned(port.bits.len()).cast(port.signed == 1)));
        }
        importer.inside(&mut nets);
        module.ports(Output).for_each(|(name, port)| output(name, value(&nets, port)));
    });
    importer.first_addresses
}

fn value(nets: &Nets<'_>, port: &Port) -> Signal {
    nets.read(&port.bits).cast(port.signed == 1)
}

impl<'a> Lowering<'a> {
    /// Notes the clocks of the module `name`, given those of its children.
    fn find_clocks(&mut self, name: &'a str) {
        let (module, mut clocks) = (&self.design.modules[name], HashSet::<&Bit>::new());
        for cell in module.cells.values() {
            let ports: &[&str] = match &*cell.kind {
                "$dff" | "$adff" | "$dffsr" | "$memwr_v2" => &["CLK"],
                kind => self.clock_ports.get(kind).map_or(&[], Vec::as_slice),
            };
            clocks.extend(ports.iter().flat_map(|port| cell.port(port)));
            clocks.extend(tasks::clock(cell));
        }
        let is_clock = |port: &Port| matches!(&port.bits[..], [bit] if clocks.contains(bit));
        let ports = module.ports(Input).filter(|(_, port)| is_clock(port));
        self.clock_ports.insert(name, ports.map(|(name, _)| name).collect());
    }

    /// Describes the cells of a module whose inputs are in `nets`.
    fn inside(&mut self, nets: &mut Nets<'a>) {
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
        let connect = |name: &str, values: &[Signal]| {
            let wires = results.get(name).into_iter().flatten();
            wires.zip(values).for_each(|(wire, value)| wire.set(value.as_unsigned()));
        };
        for (name, cell) in cells.iter().filter(|(_, cell)| memory::of(cell).is_none()) {
            match (&*cell.kind, cell.role()) {
                (kind, _) if self.design.modules.contains_key(kind) => {
                    connect(name, &self.instance(nets, name, cell))
                }
                ("$dff" | "$adff", _) => connect(name, &[register(nets, cell)]),
                ("$dffsr", _) => connect(name, &[set_and_reset(nets, cell)]),
                ("$dlatch" | "$adlatch" | "$dlatchsr", Role::MayHold) => {
                    connect(name, &[held(nets, cell)])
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

    /// Describes a child, and returns those of its outputs that are connected.
    fn instance(&mut self, outer: &Nets<'a>, name: &str, cell: &'a Cell) -> Vec<Signal> {
        let (module, name) = (&self.design.modules[&cell.kind], spelled(name));
        let (mut nets, clocks) = (Nets::new(module), self.clock_ports[&*cell.kind].clone());
        for &clock in &clocks {
            let domain = outer.domain(cell, cell.port(clock).first(), true);
            nets.clocks.insert(module.ports[clock].bits[0], domain);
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
            // A clock may well lead to a port that this setting of the child has no use for.
            if is_used || outer.are_driven(connected) {
                let bits = outer.read(connected).resize(port.bits.len());
                inputs.push((name, port, bits.cast(port.signed == 1)));
            }
        }

        let (definition, outer_path) = (self.design.source_name(&cell.kind), self.path.len());
        self.path += &format!("{name}.");
        let main = clocks.first().map(|&clock| nets.clocks[&module.ports[clock].bits[0]]);
        let outputs = main.unwrap_or_else(Domain::current).run(|| {
            frontend::open_module(definition.to_owned());
            for (name, port, signal) in inputs {
                let plain = Wire::new(signal);
                plain.set(frontend::add_input(spelled(name), signal));
                nets.drive(&port.bits, *plain);
            }
            self.inside(&mut nets);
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

/// What a `full_case` gives: where none of its branches applies after all, a simulator keeps the value.
fn held(nets: &Nets<'_>, cell: &Cell) -> Signal {
    let active = |port: &str| nets.active(cell, port, cell.port(port));
    let forced = |value: Signal| match &*cell.kind {
        "$adlatch" => mux(active("ARST"), known(&cell.parameters.digits("ARST_VALUE")), value),
        "$dlatchsr" => (value | active("SET")) & !active("CLR"),
        _ => value,
    };
    let (is_open, given) = (active("EN"), nets.read(cell.port("D")));
    if is_open.value().is_some_and(|level| level.bit(0)) {
        return forced(given);
    }
    let before = Reg::new(nets.initial_value(cell.port("Q")));
    let value = forced(mux(is_open, given, *before));
    before.set(value);
    value
}

/// A register with an asynchronous set and reset, made of plain ones and a flag for each of the two.
///
/// Where one follows the other within a cycle, a simulator's value depends on the order of their
/// edges, which the flags do not show. That is made an assertion.
fn set_and_reset(nets: &Nets<'_>, cell: &Cell) -> Signal {
    let (bits, domain) = (cell.port("Q"), nets.clock_of(cell));
    let [stored, has_started] =
        domain.run(|| [nets.initial_value(bits), false.into()].map(Reg::new));
    stored.set(nets.read(cell.port("D")));
    has_started.set(true);
    // For each bit, whether `port` has been active since the last edge.
    let [is_set, is_cleared] = ["SET", "CLR"].map(|port| {
        let flag = |bit: &Bit| {
            let active = nets.active(cell, port, &[*bit]);
            let forced = domain.reset_by(active, Reset::AsyncHigh);
            let flag = forced.run(|| Reg::with_reset(Signal::from(true)));
            flag.set(false);
            mux(*has_started, *flag, active)
        };
        cat(Vec::from_iter(cell.port(port).iter().rev().map(flag)))
    });
    let (name, place) = (nets.module.name_of(bits.first()), cell.place());
    let message = format!("{name}{place} is both set and reset asynchronously");
    domain.run(|| assert(!(is_set & is_cleared).any(), &message));
    (*stored | is_set) & !is_cleared
}

fn register(nets: &Nets<'_>, cell: &Cell) -> Signal {
    let (domain, cleared) = (nets.clock_of(cell), cell.parameters.digits("ARST_VALUE"));
    let digit = |(index, bit)| match (nets.initial(bit), cleared.get(index).filter(|&&d| d != b'x'))
    {
        (Some(first), Some(&reset)) if first != reset => refuse(format!(
            "{} starts at one value and is reset asynchronously to another{}; make them equal",
            nets.module.name_of(Some(bit)),
            cell.place()
        )),
        (first, reset) => first.or(reset.copied()).unwrap_or(b'0'),
    };
    let initial = known(&Vec::from_iter(cell.port("Q").iter().enumerate().map(digit)));
    let register = if let [reset] = cell.port("ARST") {
        let is_high = cell.is_active_high("ARST");
        if !is_high && nets.floats(reset) {
            let name = nets.module.name_of(Some(reset));
            refuse(format!("nothing drives the reset {name}{}; tie it to 1", cell.place()));
        }
        let kind = if is_high { Reset::AsyncHigh } else { Reset::AsyncLow };
        domain.reset_by(nets.read(&[*reset]), kind).run(|| Reg::with_reset(initial))
    } else {
        domain.run(|| Reg::new(initial))
    };
    register.set(nets.read(cell.port("D")));
    *register
}

/// `digits` as a constant, in which an unknown one is zero.
fn known(digits: &[u8]) -> Signal {
    constant(Bits::from_fn(digits.len(), |index| digits[index] == b'1'))
}
