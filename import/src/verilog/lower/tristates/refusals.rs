//! The nets whose drivers cannot be resolved.

use std::collections::{HashMap, HashSet};

use super::WIRED_AND;
use super::cells::{self, NET};
use super::flow::Place;
use crate::verilog::lower::nets::{in_module, two_drivers};
use crate::yosys::Direction::Input;
use crate::yosys::{Bit, Cell, Design};

/// Refuses a bit with two drivers that never let go of it.
pub fn refuse_steady_drivers(design: &Design, floating: &HashSet<Place>) -> Result<(), String> {
    for (index, (key, module)) in design.modules.iter().enumerate() {
        for cell in module.cells.values().filter(|cell| cell.kind == NET) {
            let is_steady = |bits: &[Bit], at: usize| !floating.contains(&(index, bits[at]));
            let steady = |at| cells::drivers(cell).filter(|(_, bits)| is_steady(bits, at)).count();
            if (0..cell.port("Y").len()).any(|at| steady(at) > 1) {
                let net = cell.parameters.text("NAME").unwrap_or_default();
                return Err(in_module(design.source_name(key), &two_drivers(net)));
            }
        }
    }
    Ok(())
}

/// Refuses a `wand` whose drivers may release it. Yosys has made an AND of them, to which `z` is zero.
pub fn refuse_floating_ands(design: &Design, floating: &HashSet<Place>) -> Result<(), String> {
    for (index, (key, module)) in design.modules.iter().enumerate() {
        for (_, net) in module.netnames.iter().filter(|(name, _)| name.ends_with(WIRED_AND)) {
            let gates =
                module.cells.values().filter(|cell| matches!(&*cell.kind, "$and" | "$reduce_and"));
            let mut gates: HashMap<&Bit, &Cell> =
                gates.flat_map(|cell| cell.port("Y").iter().map(move |bit| (bit, cell))).collect();
            let mut pending = Vec::from_iter(net.bits.iter().filter(|bit| gates.contains_key(bit)));
            while let Some(bit) = pending.pop() {
                if floating.contains(&(index, *bit)) {
                    let name = module.declaration_of(net.bits.first());
                    let fault = format!("{name} is a `wand` that is driven with `z`; use a `tri1`");
                    return Err(in_module(design.source_name(key), &fault));
                }
                let inputs = gates.remove(bit).into_iter().flat_map(|cell| cell.ports(Input));
                pending.extend(inputs.flat_map(|(_, bits)| bits));
            }
        }
    }
    Ok(())
}
