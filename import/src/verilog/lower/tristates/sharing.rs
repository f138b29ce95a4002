//! Gives each shared net one driver: a cell that resolves those that it had.
//!
//! An `inout` port `p` becomes the input `p`, with the level of the net, and the output `p$out`,
//! with what the module drives. So a net is resolved at each level, and read from the highest.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};

use super::cells::{FreshBits, NET, PAD, connect, is_buffer, resolver};
use super::{DRIVER, PULLED, PULLS, SHARED_NET};
use crate::verilog::lower::nets::in_module;
use crate::yosys::Direction::{Inout, Input, Output};
use crate::yosys::{Bit, Cell, Design, Module, Port};

/// The ports of a module that were `inout`s, each with the pull of each bit.
type Inouts = IndexMap<String, Vec<Option<bool>>>;

pub fn resolve_nets(design: &mut Design, order: &IndexSet<String>) -> Result<(), String> {
    let mut children = HashMap::new();
    for key in order {
        let (name, module) = (design.source_name(key).to_owned(), &mut design.modules[key]);
        module.cells.values_mut().filter(|cell| is_buffer(cell)).for_each(buffer_to_multiplexer);
        let inouts =
            Sharing::new(module).resolve(&children).map_err(|own| in_module(&name, &own))?;
        children.insert(key.clone(), inouts);
    }
    Ok(())
}

fn buffer_to_multiplexer(cell: &mut Cell) {
    let [value, enable, result] = [&["A"][..], &["EN", "E"], &["Y"]]
        .map(|ports| Vec::from_iter(ports.iter().flat_map(|port| cell.port(port)).copied()));
    cell.kind = "$mux".to_owned();
    cell.connections.clear();
    cell.port_directions.clear();
    connect(cell, "A", Input, vec![Bit::FLOATING; value.len()]);
    connect(cell, "B", Input, value);
    connect(cell, "S", Input, enable);
    connect(cell, "Y", Output, result);
}

struct Sharing<'a> {
    module: &'a mut Module,
    fresh: FreshBits,
    /// For each shared bit its drivers: an index into `names`, and the bit that it drives with.
    drivers: IndexMap<Bit, Vec<(usize, Bit)>>,
    /// How the report of a fight calls each driver.
    names: Vec<String>,
    pulls: HashMap<Bit, bool>,
}

impl<'a> Sharing<'a> {
    fn new(module: &'a mut Module) -> Self {
        let shared = module.netnames.values().filter(|net| net.attributes.flag(SHARED_NET));
        let bits = shared.flat_map(|net| &net.bits).filter(|bit| bit.net().is_some());
        let drivers = bits.map(|&bit| (bit, Vec::new())).collect();
        Self {
            fresh: FreshBits::of(module),
            module,
            drivers,
            names: Vec::new(),
            pulls: HashMap::new(),
        }
    }

    fn resolve(mut self, children: &HashMap<String, Inouts>) -> Result<Inouts, String> {
        let mut pulls = self.split_childrens_ports(children);
        for (name, net) in &self.module.netnames {
            let way = PULLS.iter().position(|end| name.ends_with(end));
            pulls.extend(
                way.into_iter().flat_map(|way| net.bits.iter().map(move |&bit| (bit, way == 1))),
            );
        }
        for (bit, is_up) in pulls.into_iter().filter(|(bit, _)| self.drivers.contains_key(bit)) {
            if self.pulls.insert(bit, is_up) == Some(!is_up) {
                let net = self.module.declaration_of(Some(&bit));
                return Err(format!("{net} is pulled both up and down"));
            }
        }
        self.detach_drivers();

        let mut inouts = Inouts::new();
        for (name, bits) in self.inouts() {
            let own = Vec::from_iter(bits.iter().map(|_| self.fresh.take()));
            let names = self.add_resolvers(&name, &bits, &own, false);
            let pulls = bits.iter().map(|bit| self.pulls.get(bit).copied());
            if self.module.attributes.flag("top") {
                let pad = resolver(PAD, &name, bits.clone(), pulls, vec![(names, own)]);
                self.module.cells.insert(format!("{PAD}${name}"), pad);
                self.module.ports[&name].direction = Inout;
            } else {
                self.module.ports[&name].direction = Input;
                let port = Port { direction: Output, bits: own, signed: 0 };
                self.module.ports.insert(format!("{name}$out"), port);
                inouts.insert(name, pulls.collect());
            }
        }
        let shared = self.module.netnames.iter().filter(|(_, net)| net.attributes.flag(SHARED_NET));
        let mut nets = Vec::from_iter(
            shared.map(|(name, net)| (net.hide_name, name.clone(), net.bits.clone())),
        );
        nets.sort_by_key(|&(is_hidden, ..)| is_hidden);
        nets.push((1, String::new(), self.drivers.keys().copied().collect()));
        for (_, name, bits) in nets {
            self.add_resolvers(&name, &bits, &bits, true);
        }
        Ok(inouts)
    }

    /// The `inout`s, and the outputs that are pulled, as a pull yields to drivers outside too.
    fn inouts(&self) -> Vec<(String, Vec<Bit>)> {
        let is_pulled =
            |name| self.module.netnames.get(name).is_some_and(|net| net.attributes.flag(PULLED));
        let ports = self.module.ports.iter().filter(|&(name, port)| {
            port.direction == Inout || port.direction == Output && is_pulled(name)
        });
        ports.map(|(name, port)| (name.clone(), port.bits.clone())).collect()
    }

    /// Makes an input and an output of each `inout` of an instance. Returns the pulls behind them.
    fn split_childrens_ports(&mut self, children: &HashMap<String, Inouts>) -> Vec<(Bit, bool)> {
        let mut pulls = Vec::new();
        for cell in self.module.cells.values_mut() {
            for (port, inner) in children.get(&cell.kind).into_iter().flatten() {
                let mut bits = cell.port(port).to_vec();
                bits.resize(inner.len(), Bit::FLOATING);
                // A bit that is left open or tied is still a net, which the child reads.
                self.names.push("a constant".to_owned());
                for bit in bits
                    .iter_mut()
                    .filter(|bit| !self.drivers.contains_key(*bit))
                    .collect::<Vec<_>>()
                {
                    let given = std::mem::replace(bit, self.fresh.take());
                    let tie = (given != Bit::FLOATING).then_some((self.names.len() - 1, given));
                    self.drivers.insert(*bit, Vec::from_iter(tie));
                }
                pulls.extend(bits.iter().zip(inner).filter_map(|(&bit, &pull)| Some((bit, pull?))));
                connect(cell, port, Input, bits.clone());
                connect(cell, &format!("{port}$out"), Output, bits);
            }
        }
        pulls
    }

    /// Gives whatever drives a shared bit a bit of its own.
    fn detach_drivers(&mut self) {
        let Self { module, fresh, drivers, names, .. } = self;
        if drivers.is_empty() {
            return;
        }
        let assignments =
            Vec::from_iter(module.cells.values().filter(|cell| cell.kind == DRIVER).cloned());
        module.cells.retain(|_, cell| cell.kind != DRIVER);
        let values = HashSet::<&Bit>::from_iter(assignments.iter().flat_map(|cell| cell.port("A")));
        let mut sources = HashMap::new();
        for (name, net) in module.named_nets() {
            let bits = net.bits.iter().filter(|bit| bit.net().is_some() && values.contains(bit));
            sources.extend(bits.map(|&bit| (bit, format!("`{name}`{}", module.place_of(name)))));
        }
        let mut detach = |bits: &mut Vec<Bit>, name: &dyn Fn() -> String| {
            let mut is_driver = false;
            for bit in bits {
                if let Some(own) = drivers.get_mut(bit) {
                    (*bit, is_driver) = (fresh.take(), true);
                    own.push((names.len(), *bit));
                } else if values.contains(bit) {
                    sources.entry(*bit).or_insert_with(name);
                }
            }
            names.extend(is_driver.then(name));
        };
        for (name, port) in module.ports.iter_mut().filter(|(_, port)| port.direction == Input) {
            detach(&mut port.bits, &|| format!("the input `{name}`"));
        }
        for (name, cell) in &mut module.cells {
            let (place, is_logic) =
                (cell.place(), cell.kind.starts_with('$') && name.starts_with('$'));
            for (port, bits) in &mut cell.connections {
                if cell.port_directions.get(port) == Some(&Output) {
                    detach(bits, &|| match is_logic {
                        true => format!("the assignment{place}"),
                        false => format!("`{name}.{}`{place}", port.trim_end_matches("$out")),
                    });
                }
            }
        }
        for cell in &assignments {
            for (&value, target) in cell.port("A").iter().zip(cell.port("Y")) {
                drivers.entry(*target).or_default().push((names.len(), value));
            }
            let source = cell.port("A").iter().find_map(|bit| sources.get(bit));
            names.push(source.map_or("a constant", String::as_str).to_owned());
        }
    }

    /// Lets cells drive `results` with what the drivers of the `bits` of the net `name` give, one for
    /// each run of bits with the same drivers. Returns the names of all those drivers.
    fn add_resolvers(
        &mut self,
        name: &str,
        bits: &[Bit],
        results: &[Bit],
        is_pulled: bool,
    ) -> String {
        let columns = bits.iter().zip(results).filter_map(|(&bit, &result)| {
            let mut drivers = self.drivers.swap_remove(&bit)?;
            drivers.retain(|&(_, value)| value != Bit::FLOATING);
            Some((bit, result, drivers))
        });
        let (columns, mut all) = (Vec::from_iter(columns), IndexSet::new());
        let names =
            |drivers: &[(usize, Bit)]| Vec::from_iter(drivers.iter().map(|&(name, _)| name));
        for run in columns.chunk_by(|a, b| names(&a.2) == names(&b.2)) {
            let driver = |(index, own): (usize, usize)| {
                (
                    self.names[own].clone(),
                    run.iter().map(|(.., drivers)| drivers[index].1).collect(),
                )
            };
            let drivers = Vec::from_iter(names(&run[0].2).into_iter().enumerate().map(driver));
            all.extend(names(&run[0].2).into_iter().map(|own| self.names[own].as_str()));
            let ends = [0, run.len() - 1].map(|end| run[end].0);
            let described = match run.len() {
                _ if name.is_empty() => "a tied port".to_owned(),
                count if count == bits.len() => format!("`{name}`"),
                _ => format!("`{}`", self.module.part_name(name, ends)),
            } + &self.module.place_of(name);
            let pulls =
                run.iter().map(|(bit, ..)| self.pulls.get(bit).copied().filter(|_| is_pulled));
            let cell =
                resolver(NET, &described, run.iter().map(|own| own.1).collect(), pulls, drivers);
            self.module.cells.insert(format!("{NET}${}", self.module.cells.len()), cell);
        }
        Vec::from_iter(all).join(" or ")
    }
}
