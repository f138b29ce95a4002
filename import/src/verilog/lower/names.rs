//! The author's names and types, for the signals, registers, memories and instances of a module.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use cyclane_hdl::netlist::{DataType, Declaration, IndexRange, Member};
use cyclane_hdl::{Shape, Wire, frontend, limits};

use super::nets::Nets;
use crate::yosys::{Bit, Design, Net};

/// A name of Yosys's as the source has it. Yosys escapes one that starts with a digit or a `$`.
pub fn spelled(name: &str) -> &str {
    name.strip_prefix('\\').unwrap_or(name)
}

/// Gives each net of the source its name, and keeps it even if nothing reads it.
pub fn name_all(design: &Design, nets: &Nets<'_>) {
    let module = nets.module;
    let mut namer = Namer { design, nets, state: HashMap::new(), stored: HashSet::new() };
    namer.name_state();
    for (key, net) in module.source_nets() {
        let whole =
            Member { selector: String::new(), low: 0, data_type: module.data_type(key, net) };
        let blocks = design.blocks_of(spelled(key));
        if module.ports.contains_key(key) {
            declare(spelled(key), blocks, Some(&whole.data_type));
        } else {
            namer.name_net(spelled(key), blocks, net, &whole);
        }
    }
    let ports = module.ports.iter().map(|(key, port)| (key, &port.bits));
    let others = module.source_nets().filter(|(key, _)| !module.ports.contains_key(*key));
    for (key, bits) in ports.chain(others.map(|(key, net)| (key, &net.bits))) {
        if let [bit] = &bits[..]
            && let Some(&domain) = nets.clocks.get(bit)
        {
            declare(spelled(key), design.blocks_of(spelled(key)), None);
            frontend::name_clock(domain, spelled(key));
        }
    }
    // Yosys makes memories of its own for tables.
    for (key, memory) in module.memories.iter().filter(|(key, _)| !key.starts_with('$')) {
        let (name, range) = (spelled(key), IndexRange::upwards(memory.start_offset, memory.size));
        let words =
            DataType::array(range, DataType::plain(Shape::unsigned(memory.width)).into(), false);
        let declared = module.types.get(key).filter(|own| own.shape.width == words.shape.width);
        declare(name, design.blocks_of(name), Some(declared.unwrap_or(&words.into())));
    }
    for (key, _) in module.cells.iter().filter(|(_, cell)| design.modules.contains_key(&cell.kind))
    {
        declare(spelled(key), design.blocks_of(spelled(key)), None);
    }
}

fn declare(name: &str, blocks: Vec<String>, data_type: Option<&Arc<DataType>>) {
    let data_type = data_type.filter(|own| ***own != DataType::plain(own.shape)).cloned();
    frontend::declare(name, Declaration { blocks, data_type, clock: None });
}

struct Namer<'a> {
    design: &'a Design,
    nets: &'a Nets<'a>,
    /// The bits of each register and latch, by the name that it has been given.
    state: HashMap<String, &'a [Bit]>,
    stored: HashSet<&'a [Bit]>,
}

impl<'a> Namer<'a> {
    /// Calls each register and latch after the variable that it holds, or after its part of that.
    fn name_state(&mut self) {
        let cells = self.nets.module.cells.values();
        let cells = cells.filter(|cell| !self.design.modules.contains_key(&cell.kind));
        let outputs = cells.map(|cell| cell.port("Q"));
        let mut unnamed: HashMap<Bit, &[Bit]> =
            outputs.filter_map(|bits| Some((*bits.first()?, bits))).collect();
        let mut holders = Vec::from_iter(self.nets.module.source_nets());
        holders.sort_by_key(|(_, net)| !net.attributes.flag("cyclane_state"));
        for (key, net) in holders {
            for (low, first) in net.bits.iter().enumerate() {
                let Some(&bits) = unnamed.get(first) else { continue };
                if net.bits[low..].starts_with(bits) && self.nets.are_driven(bits) {
                    let part =
                        self.nets.module.data_type(key, net).selectors(low..low + bits.len());
                    let name = spelled(key).to_owned() + &part;
                    if frontend::name_state(self.nets.read(bits), &name) {
                        frontend::locate(&name, self.nets.module.place_of(key));
                        self.state.insert(name, bits);
                        self.stored.insert(bits);
                    }
                    unnamed.remove(first);
                }
            }
        }
    }

    /// Names a `part` of `net`. Where only some of that is left in the design, it names what is left.
    fn name_net(&self, name: &str, blocks: Vec<String>, net: &Net, part: &Member) {
        let (bits, data_type) = (&net.bits[part.low..part.end()], &part.data_type);
        let is_left = |bit: &Bit| self.nets.are_driven(&[*bit]);
        if !bits.iter().any(is_left) {
            return;
        }
        // An array of registers may be one net that is wider than any signal.
        if self.nets.are_driven(bits) && bits.len() <= limits::WIDTH {
            if self.state.get(name) != Some(&bits) {
                let signal = self.nets.read(bits).cast(data_type.shape.signed);
                // What reads a register does so by the register's own name.
                let own =
                    if self.stored.contains(bits) { *Wire::with_default(signal) } else { signal };
                let _ = frontend::keep_as(own, name);
            }
            return declare(name, blocks, Some(data_type));
        }
        let mut members = Vec::from_iter(data_type.members());
        if members.is_empty() {
            let mut low = 0;
            for run in bits.chunk_by(|a, b| is_left(a) == is_left(b)) {
                members.extend(
                    (is_left(&run[0]) && run.len() <= limits::WIDTH)
                        .then(|| data_type.bits(low, run.len())),
                );
                low += run.len();
            }
        }
        for member in members {
            let mut blocks = blocks.clone();
            if member.selector.starts_with('.') {
                let whole = Declaration { blocks: blocks.clone(), ..Declaration::default() };
                blocks.push(whole.last_part(name).to_owned());
            }
            let name = name.to_owned() + &member.selector;
            self.name_net(&name, blocks, net, &Member { low: part.low + member.low, ..member });
        }
    }
}
