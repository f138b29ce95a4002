//! Which inputs are clocks. In Verilog they are wires like any other.

use std::collections::{HashMap, HashSet};

use super::json::{Bit, Design, Direction, Module};

/// For each module that has been looked at, its ports that clock something.
#[derive(Default)]
pub(super) struct ClockPorts<'a>(HashMap<&'a str, Vec<&'a str>>);

impl<'a> ClockPorts<'a> {
    pub fn of(&mut self, design: &'a Design, name: &'a str) -> Vec<&'a str> {
        if let Some(known) = self.0.get(name) {
            return known.clone();
        }
        let module: &Module = &design.modules[name];
        let mut clocks: HashSet<&Bit> = HashSet::new();
        for cell in module.cells.values() {
            let ports = match design.modules.get_key_value(&cell.kind) {
                Some((child, _)) => self.of(design, child),
                None if matches!(&*cell.kind, "$dff" | "$adff" | "$dffsr" | "$memwr_v2") => {
                    vec!["CLK"]
                }
                None if cell.kind == "$print" && cell.port("TRG").len() == 1 => vec!["TRG"],
                None => Vec::new(),
            };
            clocks.extend(ports.into_iter().flat_map(|port| cell.port(port)));
        }
        let ports = module.ports.iter().filter(|(_, port)| {
            port.direction == Direction::Input
                && matches!(&port.bits[..], [bit] if clocks.contains(bit))
        });
        self.0.entry(name).or_insert(ports.map(|(name, _)| name.as_str()).collect()).clone()
    }
}
