//! A combinational loop, which the builder has found, in the source's signals and lines.

use cyclane_hdl::frontend::{self, LoopStep};
use cyclane_hdl::names::listed_loop;
use cyclane_hdl::{Error, Signal};
use indexmap::IndexSet;

use crate::yosys::{Bit, Design, Direction, Module};

/// Lets a loop through `signal` be traced back to `bits` of `module`, which it drives.
pub fn mark(module: &Module, bits: &[Bit], signal: Signal) {
    if let Some(first) = bits.first().and_then(|bit| bit.net()) {
        frontend::mark(signal, [module.index, first]);
    }
}

/// The message for `error`, if that is a loop.
pub fn explain(error: &Error, design: &Design) -> Option<String> {
    // Each step searches its module, so of a long loop only the start is looked at.
    const SEARCHED: usize = 1_000;
    let (mut steps, mut nameless, mut place) = (IndexSet::new(), None, String::new());
    for LoopStep { path, mark: [module, first], bit } in error.loop_steps().iter().take(SEARCHED) {
        let module = &design.modules[*module];
        let is_marked = |bits: &[Bit]| bits.first() == Some(&Bit::Net(*first));
        let mut results = (module.cells.values())
            .flat_map(|cell| cell.ports(Direction::Output).map(move |(_, bits)| (cell, bits)));
        let (name, net) = if let Some((cell, bits)) = results.find(|(_, bits)| is_marked(bits)) {
            place = Some(cell.place()).filter(|own| !own.is_empty()).unwrap_or(place);
            (module.net_of(bits.get(*bit)).map(|(name, _)| name.as_str()), bits[*bit])
        } else {
            let (name, port) =
                module.ports(Direction::Input).find(|(_, own)| is_marked(&own.bits))?;
            place = module.place_of(name);
            (Some(name), port.bits[*bit])
        };
        match name {
            Some(name) => {
                steps.insert(format!("`{path}{}`{place}", module.part_name(name, [net; 2])));
            }
            None => nameless = Some(format!("an expression{place}")),
        }
    }
    if steps.is_empty() {
        steps.insert(nameless?);
    }
    Some(listed_loop(&Vec::from_iter(steps)))
}
