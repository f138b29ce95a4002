//! Modules, their instances and their registers.

use std::collections::{HashMap, HashSet};

use cyclane_hdl::frontend;
use cyclane_hdl::names::listed;
use cyclane_hdl::{
    Domain, Reg, Reset, Signal, Wire, assert, cat, constant, input, mux, output, refuse, signed,
    unsigned,
};
use indexmap::IndexSet;

use super::clocks::ClockPorts;
use super::json::{Bit, Cell, Design, Direction, Port, known};
use super::nets::{Nets, path_part, report_undriven, warn};
use super::source::Role;
use super::{cells, memory};

struct Importer<'a> {
    design: &'a Design,
    clock_ports: ClockPorts<'a>,
    /// The instances around the present module, each with a dot after it.
    path: String,
    first_addresses: HashMap<String, usize>,
}

/// Describes the design. Returns the paths of the memories that do not start at zero, with their starts.
pub(super) fn describe_top(design: &Design, declared: &[String]) -> HashMap<String, usize> {
    let top = design.modules.iter().find(|(_, module)| module.attributes.flag("top"));
    let (name, module) = top.unwrap_or_else(|| refuse("Yosys found no such module"));
    let (clock_ports, path, first_addresses) = Default::default();
    let mut importer = Importer { design, clock_ports, path, first_addresses };
    let mut nets = Nets::new(module);
    let single = ports(&nets, Direction::Input).filter(|(_, port)| port.bits.len() == 1);
    let single: Vec<String> = single.map(|(name, _)| name.to_owned()).collect();
    if let Some(clock) = declared.iter().find(|clock| !single.contains(clock)) {
        refuse(format!(
            "there is no one-bit input `{clock}` for a clock; there are {}",
            listed(&single)
        ));
    }
    let found = importer.clock_ports.of(design, name);
    let clocks: IndexSet<&str> = declared.iter().map(String::as_str).chain(found).collect();
    let domains: Vec<Domain> = clocks.iter().map(|name| frontend::clock_pin(name)).collect();
    for (&name, &domain) in clocks.iter().zip(&domains) {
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
    importer.first_addresses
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
        frontend::mark_imported();
        self.refuse_tristates(nets);
        let cells = &nets.module.cells;
        let mut results: HashMap<&str, Vec<Wire>> = HashMap::new();
        for (name, cell) in cells {
            for (_, bits) in cell.ports(Direction::Output).filter(|(_, bits)| !bits.is_empty()) {
                let wire = Wire::new(unsigned(bits.len()));
                nets.drive(bits, *wire);
                results.entry(name).or_default().push(wire);
            }
        }
        let connect = |name: &str, values: Vec<Signal>| {
            let wires = results.get(name).into_iter().flatten();
            wires.zip(values).for_each(|(wire, value)| wire.set(value.as_unsigned()));
        };
        for (name, cell) in cells.iter().filter(|(_, cell)| memory::of(cell).is_none()) {
            let values = match (&*cell.kind, cell.role()) {
                (kind, _) if self.design.modules.contains_key(kind) => {
                    self.instance(nets, name, cell)
                }
                ("$dff" | "$adff", _) => vec![register(nets, cell)],
                ("$dffsr", _) => vec![set_and_reset(nets, cell)],
                ("$dlatch" | "$adlatch" | "$dlatchsr", Role::MayHold) => vec![held(nets, cell)],
                ("$print", Role::End(task)) => {
                    check_unreached(nets, cell, task);
                    Vec::new()
                }
                ("$print" | "$check", _) => {
                    warn(format!("a system task or an assertion is left out{}", cell.place()));
                    Vec::new()
                }
                _ => vec![cells::evaluate(nets, cell)],
            };
            connect(name, values);
        }
        for array in memory::all(nets.module) {
            if array.first_address != 0 {
                self.first_addresses.insert(self.path.clone() + &array.name, array.first_address);
            }
            array.describe(nets).into_iter().for_each(|(name, word)| connect(name, vec![word]));
        }
        nets.name_all();
    }

    fn refuse_tristates(&self, nets: &Nets<'a>) {
        let (module, floating) = (nets.module, Bit::Constant('z'));
        let place =
            |port: &str| module.netnames.get(port).map(|net| net.place()).unwrap_or_default();
        if let Some((name, _)) = ports(nets, Direction::Inout).next() {
            let place = place(name);
            refuse(format!(
                "the port `{name}`{place} is an `inout`; use an input, an output and an enable"
            ));
        }
        // A `z` may be compared with, and may stand for an input that is left open.
        let passes_it_on = |cell: &&Cell| {
            !matches!(&*cell.kind, "$eq" | "$ne" | "$eqx" | "$nex" | "$meminit_v2")
                && !self.design.modules.contains_key(&cell.kind)
                && cell.connections.values().flatten().any(|&bit| bit == floating)
        };
        let output = ports(nets, Direction::Output).find(|(_, port)| port.bits.contains(&floating));
        let cell = module.cells.values().find(passes_it_on);
        if let Some(place) = output.map(|(name, _)| place(name)).or(cell.map(Cell::place)) {
            refuse(format!(
                "it drives `z`{place}, and tristates cannot be imported; use an output and an enable"
            ));
        }
    }

    /// Describes a child, and returns those of its outputs that are connected.
    fn instance(&mut self, outer: &Nets<'a>, name: &str, cell: &'a Cell) -> Vec<Signal> {
        let (module, name) = (&self.design.modules[&cell.kind], path_part(name));
        let (mut nets, clocks) = (Nets::new(module), self.clock_ports.of(self.design, &cell.kind));
        for &clock in &clocks {
            let domain = outer.domain(cell, cell.port(clock).first(), true);
            nets.clocks.insert(module.ports[clock].bits[0], domain);
        }
        let used: HashSet<_> = (module.cells.values().flat_map(|cell| cell.connections.values()))
            .chain(ports(&nets, Direction::Output).map(|(_, port)| &port.bits))
            .flatten()
            .collect();
        let mut inputs = Vec::new();
        let instance = &name;
        for (name, port) in
            ports(&nets, Direction::Input).filter(|(name, _)| !clocks.contains(name))
        {
            let connected = cell.port(name);
            let is_used = port.bits.iter().any(|bit| used.contains(bit));
            if is_used && connected.iter().all(|&bit| bit == Bit::Constant('z')) {
                report_undriven(name, &format!("`{name}` of `{instance}`{}", cell.place()));
            }
            let open = (0..)
                .zip(&port.bits)
                .filter(|&(at, _)| connected.get(at).is_none_or(|bit| outer.floats(bit)));
            nets.unconnected.extend(open.map(|(_, bit)| bit));
            // A clock may well lead to a port that this setting of the child has no use for.
            if is_used || outer.are_driven(connected) {
                let bits = outer.read(connected).resize(port.bits.len());
                inputs.push((name, port, if port.signed == 1 { bits.as_signed() } else { bits }));
            }
        }

        let (definition, outer_path) = (self.design.source_name(&cell.kind), self.path.len());
        self.path += &format!("{name}.");
        let own = clocks
            .first()
            .map_or_else(Domain::current, |&clock| nets.clocks[&module.ports[clock].bits[0]]);
        let outputs = own.run(|| {
            frontend::open_module(path_part(definition));
            for (name, port, signal) in inputs {
                let plain = Wire::new(signal);
                plain.set(frontend::add_input(&path_part(name), signal));
                nets.drive(&port.bits, *plain);
            }
            self.inside(&mut nets);
            for (name, port) in ports(&nets, Direction::Output) {
                let signal = Wire::with_default(value(&nets, port));
                frontend::add_output(&path_part(name), *signal);
            }
            frontend::close_module(&name)
        });
        self.path.truncate(outer_path);

        let names: Vec<&str> = ports(&nets, Direction::Output).map(|(name, _)| name).collect();
        let connected = cell.port_directions.keys().filter(|port| !cell.port(port).is_empty());
        connected
            .filter_map(|port| Some(outputs[names.iter().position(|name| name == port)?]))
            .collect()
    }
}

/// What a `full_case` gives: where none of its branches applies after all, a simulator keeps the value.
fn held(nets: &Nets<'_>, cell: &Cell) -> Signal {
    let active = |port: &str| {
        let level = nets.read(cell.port(port));
        if cell.parameters.flag(&format!("{port}_POLARITY")) { level } else { !level }
    };
    let forced = |value: Signal| match &*cell.kind {
        "$adlatch" => {
            mux(active("ARST"), constant(known(&cell.parameters.digits("ARST_VALUE"))), value)
        }
        "$dlatchsr" => (value | active("SET")) & !active("CLR"),
        _ => value,
    };
    let (is_open, given) = (active("EN"), nets.read(cell.port("D")));
    if is_open.value().is_some_and(|level| level.bit(0)) {
        return forced(given);
    }
    let initial = cell.port("Q").iter().map(|bit| nets.initial(bit).unwrap_or(b'0'));
    let before = Reg::new(constant(known(&Vec::from_iter(initial))));
    let value = forced(mux(is_open, given, *before));
    before.set(value);
    value
}

/// Makes an assertion of a system task that would end the simulation.
fn check_unreached(nets: &Nets<'_>, cell: &Cell, task: &str) {
    let mut triggers = cell.port("TRG").iter().zip(cell.parameters.digits("TRG_POLARITY"));
    let domain = match triggers.find(|(bit, _)| nets.clocks.contains_key(bit)) {
        Some((clock, rises)) => nets.domain(cell, Some(clock), rises == b'1'),
        None => Domain::current(),
    };
    let message = format!("`{task}`{} ends the simulation", cell.place());
    domain.run(|| assert(!nets.read(cell.port("EN")), &message));
}

/// A register with an asynchronous set and reset, made of plain ones and a flag for each of the two.
///
/// Where one follows the other within a cycle, a simulator's value depends on the order of their
/// edges, which the flags do not show. That is made an assertion.
fn set_and_reset(nets: &Nets<'_>, cell: &Cell) -> Signal {
    let (bits, settings) = (cell.port("Q"), &cell.parameters);
    let domain = nets.domain(cell, cell.port("CLK").first(), settings.flag("CLK_POLARITY"));
    let initial = Vec::from_iter(bits.iter().map(|bit| nets.initial(bit).unwrap_or(b'0')));
    let [stored, has_started] =
        domain.run(|| [constant(known(&initial)), false.into()].map(Reg::new));
    stored.set(nets.read(cell.port("D")));
    has_started.set(true);
    // For each bit, whether `port` has been active since the last edge.
    let [is_set, is_cleared] = ["SET", "CLR"].map(|port| {
        let flag = |bit: &Bit| {
            let level = nets.read(&[*bit]);
            let active = if settings.flag(&format!("{port}_POLARITY")) { level } else { !level };
            let flag = domain
                .reset_by(active, Reset::AsyncHigh)
                .run(|| Reg::with_reset(Signal::from(true)));
            flag.set(false);
            mux(*has_started, *flag, active)
        };
        cat(Vec::from_iter(cell.port(port).iter().rev().map(flag)))
    });
    let message = format!(
        "{}{} is both set and reset asynchronously",
        nets.module.name_of(bits.first()),
        cell.place()
    );
    domain.run(|| assert(!(is_set & is_cleared).any(), &message));
    (*stored | is_set) & !is_cleared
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
        let reset = cell.port("ARST").first();
        if !settings.flag("ARST_POLARITY") && reset.is_some_and(|bit| nets.floats(bit)) {
            refuse(format!(
                "nothing drives the reset {}{}; tie it to 1",
                nets.module.name_of(reset),
                cell.place()
            ));
        }
        let kind = if settings.flag("ARST_POLARITY") { Reset::AsyncHigh } else { Reset::AsyncLow };
        domain = domain.reset_by(nets.read(cell.port("ARST")), kind);
    }
    let register = domain
        .run(|| if cell.kind == "$adff" { Reg::with_reset(initial) } else { Reg::new(initial) });
    register.set(nets.read(cell.port("D")));
    *register
}
