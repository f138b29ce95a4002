//! Gives each bit whose `z` matters a second bit, which says that it is driven.
//!
//! A `z` passes through assignments, multiplexers, registers and ports. It matters where it reaches
//! a driver of a shared net, an output of the top, or a `===`. Everywhere it has the value zero.

use std::collections::{HashMap, HashSet};

use super::cells::{self, DRIVEN, FreshBits, PAD, connect, initial_net, resolver};
use super::flow::{Flow, Place, data_ports, drivers_of};
use super::refusals::{refuse_floating_ands, refuse_steady_drivers};
use crate::verilog::lower::nets::Nets;
use crate::yosys::Direction::{Inout, Input, Output};
use crate::yosys::{Bit, Cell, Design, Module, Port};

pub fn add_enables(design: &mut Design) -> Result<(), String> {
    let flow = Flow::of(design);
    make_pads_of_outputs(design, &flow.deliberate());
    let floating = flow.floating();
    refuse_steady_drivers(design, &floating)?;
    refuse_floating_ands(design, &floating)?;
    let mut sinks = Vec::new();
    for (index, module) in design.modules.values().enumerate() {
        let cells =
            module.cells.values().filter(|&cell| cells::is_resolver(cell) || is_identity(cell));
        sinks.extend(
            cells
                .flat_map(|cell| cell.ports(Input))
                .flat_map(|(_, bits)| bits)
                .map(|&bit| (index, bit)),
        );
    }
    let needed = flow.leading_to(sinks, &floating);

    // The ports that get an enable beside them, for each module.
    let mut ports: HashMap<String, HashSet<String>> = HashMap::new();
    for (index, (key, module)) in design.modules.iter().enumerate() {
        let is_needed = |bits: &[Bit]| bits.iter().any(|&bit| needed.contains(&(index, bit)));
        let inputs = module.ports(Input).filter(|(_, port)| is_needed(&port.bits));
        ports.entry(key.clone()).or_default().extend(inputs.map(|(name, _)| name.to_owned()));
        for cell in module.cells.values().filter(|cell| design.modules.contains_key(&cell.kind)) {
            let outputs = cell.ports(Output).filter(|(_, bits)| is_needed(bits));
            ports
                .entry(cell.kind.clone())
                .or_default()
                .extend(outputs.map(|(name, _)| name.to_owned()));
        }
    }
    let widened = |(key, module): (&String, &Module)| {
        let own = module.ports.iter().filter(|(name, _)| ports[key].contains(*name));
        let own = own.map(|(name, port)| (name.clone(), port.direction == Input, port.bits.len()));
        (key.clone(), own.collect())
    };
    let ports: Widened = design.modules.iter().map(widened).collect();
    let mut bits = vec![Vec::new(); design.modules.len()];
    needed.iter().for_each(|&(index, bit)| bits[index].extend(bit.net()));
    for ((key, module), bits) in design.modules.iter_mut().zip(bits) {
        Enables::new(module, bits).add(module, key, &ports);
    }
    Ok(())
}

/// For each module, the ports with an enable beside them: the name, whether it is an input, and the width.
type Widened = HashMap<String, Vec<(String, bool, usize)>>;

fn is_identity(cell: &Cell) -> bool {
    matches!(&*cell.kind, "$eqx" | "$nex")
}

/// Makes a bidirectional pin of each output of the top that is meant to float.
fn make_pads_of_outputs(design: &mut Design, deliberate: &HashSet<Place>) {
    let modules = design.modules.values_mut().enumerate();
    for (index, top) in modules.filter(|(_, module)| module.attributes.flag("top")) {
        let mut fresh = FreshBits::of(top);
        for (name, port) in top.ports.iter_mut().filter(|(_, port)| port.direction == Output) {
            if port.bits.iter().any(|&bit| deliberate.contains(&(index, bit))) {
                let level = Vec::from_iter(port.bits.iter().map(|_| fresh.take()));
                let driver =
                    ("the design".to_owned(), std::mem::replace(&mut port.bits, level.clone()));
                let pulls = port.bits.iter().map(|_| None);
                top.cells.insert(
                    format!("{PAD}${name}"),
                    resolver(PAD, name, level, pulls, vec![driver]),
                );
                port.direction = Inout;
            }
        }
    }
}

/// The enables of one module's bits.
struct Enables {
    /// Those of the bits that may float, where that matters.
    known: HashMap<Bit, Bit>,
    fresh: FreshBits,
}

impl Enables {
    fn new(module: &Module, mut needed: Vec<usize>) -> Self {
        let (mut fresh, driven) = (FreshBits::of(module), drivers_of(module));
        needed.sort_unstable();
        let enable = |bit| (bit, if driven.contains(&bit) { fresh.take() } else { Bit::ZERO });
        let mut known: HashMap<Bit, Bit> = needed.into_iter().map(Bit::Net).map(enable).collect();
        known.insert(Bit::FLOATING, Bit::ZERO);
        Self { known, fresh }
    }

    fn of(&self, bits: &[Bit]) -> Vec<Bit> {
        bits.iter().map(|bit| self.known.get(bit).copied().unwrap_or(Bit::ONE)).collect()
    }

    /// The bits that the driver of `bits` is to drive with their enables.
    fn targets(&mut self, bits: &[Bit]) -> Vec<Bit> {
        let known = |bit: &Bit| self.known.get(bit).copied().filter(|own| own.net().is_some());
        let known = Vec::from_iter(bits.iter().map(known));
        known.into_iter().map(|own| own.unwrap_or_else(|| self.fresh.take())).collect()
    }

    fn are_needed(&self, bits: &[Bit]) -> bool {
        bits.iter().any(|bit| bit.net().is_some() && self.known.contains_key(bit))
    }

    fn add(mut self, module: &mut Module, key: &str, widened: &Widened) {
        for (name, is_input, _) in &widened[key] {
            let Port { direction, ref bits, .. } = module.ports[name];
            let bits = if *is_input { self.targets(bits) } else { self.of(bits) };
            module.ports.insert(format!("{name}{DRIVEN}"), Port { direction, bits, signed: 0 });
        }
        let (nets, mut twins) = (Nets::new(module), Vec::new());
        for (name, cell) in &module.cells {
            let Some((inputs, output)) =
                data_ports(cell).filter(|own| self.are_needed(cell.port(own.1)))
            else {
                continue;
            };
            // A twin of the cell does to the enables what the cell does to the values.
            let mut twin = cell.clone();
            for port in inputs {
                twin.connections.insert((*port).to_owned(), self.of(cell.port(port)));
            }
            twin.connections.insert(output.to_owned(), self.targets(cell.port(output)));
            if let Some(digits) = cell.parameters.text("ARST_VALUE") {
                let digits = digits.chars().map(|digit| if digit == 'z' { '0' } else { '1' });
                twin.parameters.set("ARST_VALUE", digits.collect());
            }
            let digit =
                |bit| nets.initial(bit).map_or('x', |own| if own == b'z' { '0' } else { '1' });
            let initial = cell.port("Q").iter().rev().map(digit).collect();
            twins.push((
                format!("{name}{DRIVEN}"),
                initial_net(twin.port("Q").to_vec(), initial),
                twin,
            ));
        }
        for cell in module.cells.values_mut() {
            match widened.get(&cell.kind) {
                Some(ports) => self.extend_instance(cell, ports),
                None if cells::is_resolver(cell) => self.extend_resolver(cell),
                None if is_identity(cell) => self.extend_identity(cell),
                None => {}
            }
        }
        for (name, initial, twin) in twins {
            module.netnames.insert(name.clone(), initial);
            module.cells.insert(name, twin);
        }
    }

    fn extend_instance(&mut self, cell: &mut Cell, ports: &[(String, bool, usize)]) {
        for (name, is_input, width) in ports {
            let (mut bits, enable) = (cell.port(name).to_vec(), format!("{name}{DRIVEN}"));
            if *is_input {
                // The child sees that a bit is open, so that is no cause for a warning.
                bits.resize(*width, Bit::FLOATING);
                let enables = self.of(&bits);
                let value = |(&bit, &enable)| if enable == Bit::ZERO { enable } else { bit };
                connect(cell, name, Input, bits.iter().zip(&enables).map(value).collect());
                connect(cell, &enable, Input, enables);
            } else if self.are_needed(&bits) {
                connect(cell, &enable, Output, self.targets(&bits));
            }
        }
    }

    fn extend_resolver(&mut self, cell: &mut Cell) {
        let enables = Vec::from_iter(
            cells::drivers(cell).map(|(port, bits)| (port.to_owned(), self.of(bits))),
        );
        for (port, enables) in enables {
            connect(cell, &format!("{port}{DRIVEN}"), Input, enables);
        }
        let enables = self.targets(cell.port("Y"));
        connect(cell, &format!("Y{DRIVEN}"), Output, enables);
    }

    /// Lets a `===` compare the enables too.
    fn extend_identity(&self, cell: &mut Cell) {
        if !self.are_needed(cell.port("A")) && !self.are_needed(cell.port("B")) {
            return;
        }
        let width = cell.port("A").len().max(cell.port("B").len());
        let is_signed = cell.is_signed("A") && cell.is_signed("B");
        for port in ["A", "B"] {
            let mut bits = cell.port(port).to_vec();
            bits.resize(width, bits.last().copied().filter(|_| is_signed).unwrap_or(Bit::ZERO));
            let enables = self.of(&bits);
            let value = |(&bit, &enable)| if enable == Bit::ZERO { enable } else { bit };
            let values = Vec::from_iter(bits.iter().zip(&enables).map(value));
            connect(cell, port, Input, [values, enables].concat());
        }
    }
}
