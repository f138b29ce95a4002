//! The bits of multiplexers that are the same whatever is selected.
//!
//! Where each branch of an `if` gives a field of a struct one value, that field does not follow the
//! condition, which may then follow the field.

use std::collections::HashMap;

use super::tristates::FreshBits;
use crate::yosys::{Bit, Cell, Module};

/// Leads such bits past their multiplexers, and says whether there are any.
pub fn bypass_multiplexers(module: &mut Module) -> bool {
    let (mut fresh, mut sources) = (FreshBits::of(module), HashMap::new());
    let mut wires = Vec::new();
    // Each round gets past at least one more level of branches.
    loop {
        let known = sources.len();
        for cell in module.cells.values_mut().filter(|cell| matches!(&*cell.kind, "$mux" | "$pmux"))
        {
            let columns =
                (0..cell.port("Y").len()).filter_map(|at| Some((at, common(cell, at, &sources)?)));
            let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
            for (at, (source, is_complete)) in Vec::from_iter(columns) {
                let result = &mut cell.connections["Y"][at];
                if sources.contains_key(result) || source_of(source, &sources) == *result {
                    continue;
                }
                sources.insert(*result, source);
                if is_complete {
                    inputs.push(source);
                    outputs.push(std::mem::replace(result, fresh.take()));
                    sources.insert(*result, source);
                }
            }
            if !outputs.is_empty() {
                let connections = [("A".to_owned(), inputs), ("Y".to_owned(), outputs)].into();
                wires.push(Cell { kind: "$pos".to_owned(), connections, ..cell.clone() });
            }
        }
        if sources.len() == known {
            break;
        }
    }
    let has_changed = !wires.is_empty();
    module
        .cells
        .extend(wires.into_iter().zip(0..).map(|(cell, n)| (format!("$cyclane$bypass${n}"), cell)));
    has_changed
}

/// The bit that the branches of `cell` have at the place `at`, if they agree, and whether all have
/// it. An inner `if` has an `x` for the case that the outer one is not taken.
fn common(cell: &Cell, at: usize, sources: &HashMap<Bit, Bit>) -> Option<(Bit, bool)> {
    let others = cell.port("B").iter().skip(at).step_by(cell.port("Y").len());
    let branches = others.chain([&cell.port("A")[at]]).map(|&bit| source_of(bit, sources));
    let (unknown, known): (Vec<_>, Vec<_>) = branches.partition(|&bit| bit == Bit::Constant('x'));
    let first = *known.first()?;
    known.iter().all(|&bit| bit == first).then_some((first, unknown.is_empty()))
}

fn source_of(mut bit: Bit, sources: &HashMap<Bit, Bit>) -> Bit {
    while let Some(&source) = sources.get(&bit) {
        bit = source;
    }
    bit
}
