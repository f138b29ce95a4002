//! The latches among the variables that Yosys has not searched, as they have too many paths.
//!
//! Such a bit holds its value where multiplexers lead it back to itself. Two copies of those give
//! the latch its enable and its data, and each multiplexer is looked at once.

use std::collections::HashMap;
use std::sync::Arc;

use super::rtlil::MAY_HOLD;
use crate::yosys::Direction::{Input, Output};
use crate::yosys::{Bit, Cell, Module, Origin};

/// A choice of one bit: its cell, its value where nothing is selected, and each select with its value.
struct Choice {
    cell: usize,
    otherwise: Bit,
    options: Vec<(Bit, Bit)>,
}

pub fn make_latches(module: &mut Module) {
    let nets = module.netnames.values().filter(|net| net.attributes.flag(MAY_HOLD));
    let bits = nets.flat_map(|net| net.bits.iter().map(|&bit| (bit, net.origin.clone())));
    let bits = Vec::from_iter(bits);
    if bits.is_empty() {
        return;
    }
    let mut choices = choices(module);
    let mut added = Added { next_net: module.first_free_net(), ..Added::default() };
    for (bit, origin) in bits {
        added.origin = origin;
        let Some([holds, data]) = added.cut(bit, &choices) else { continue };
        let (unused, choice) = (added.net(), choices.remove(&bit).expect("it was on a loop"));
        let results = module.cells[choice.cell].connections["Y"].iter_mut();
        results.filter(|result| **result == bit).for_each(|result| *result = unused);
        let ports =
            [("EN", Input, vec![holds]), ("D", Input, vec![data]), ("Q", Output, vec![bit])];
        let mut latch = Cell::new("$dlatch", ports, added.origin.clone());
        latch.parameters.set("EN_POLARITY", "0".to_owned());
        added.cells.push(latch);
    }
    let numbered = added.cells.into_iter().enumerate();
    module.cells.extend(numbered.map(|(index, cell)| (format!("$cyclane$hold${index}"), cell)));
}

fn choices(module: &Module) -> HashMap<Bit, Choice> {
    let mut choices = HashMap::new();
    for (index, cell) in module.cells.values().enumerate() {
        let results = if matches!(&*cell.kind, "$mux" | "$pmux") { cell.port("Y") } else { &[] };
        for (at, &result) in results.iter().enumerate() {
            let values = cell.port("B").iter().skip(at).step_by(results.len());
            let options = cell.port("S").iter().copied().zip(values.copied()).collect();
            choices.insert(result, Choice { cell: index, otherwise: cell.port("A")[at], options });
        }
    }
    choices
}

#[derive(Default)]
struct Added {
    cells: Vec<Cell>,
    /// The result of each multiplexer, by its inputs. The bits of a word share those of their enable.
    results: HashMap<[Bit; 3], Bit>,
    next_net: usize,
    origin: Option<Arc<Origin>>,
}

impl Added {
    fn net(&mut self) -> Bit {
        self.next_net += 1;
        Bit::Net(self.next_net - 1)
    }

    fn mux(&mut self, select: Bit, chosen: Bit, otherwise: Bit) -> Bit {
        if chosen == otherwise {
            return chosen;
        } else if let Some(&known) = self.results.get(&[select, chosen, otherwise]) {
            return known;
        }
        let result = self.net();
        let ports = [
            ("S", Input, select),
            ("B", Input, chosen),
            ("A", Input, otherwise),
            ("Y", Output, result),
        ];
        let ports = ports.map(|(name, direction, bit)| (name, direction, vec![bit]));
        self.cells.push(Cell::new("$mux", ports, self.origin.clone()));
        self.results.insert([select, chosen, otherwise], result);
        result
    }

    /// If `own` may be chosen for itself: when it is, and what it is given otherwise.
    fn cut(&mut self, own: Bit, choices: &HashMap<Bit, Choice>) -> Option<[Bit; 2]> {
        // The same two for each bit that has been met.
        let mut known = HashMap::new();
        let mut pending = vec![(own, false)];
        while let Some((bit, is_ready)) = pending.pop() {
            let Some(Choice { otherwise, options, .. }) = choices.get(&bit) else { continue };
            let values = options.iter().map(|&(_, value)| value).chain([*otherwise]);
            let of = |value: Bit| known.get(&value).copied().unwrap_or([Bit::ZERO, value]);
            if !is_ready && !known.contains_key(&bit) {
                known
                    .insert(bit, if bit == own { [Bit::ONE, Bit::ZERO] } else { [Bit::ZERO, bit] });
                pending.push((bit, true));
                pending.extend(values.map(|value| (value, false)));
            } else if is_ready && values.into_iter().any(|value| of(value)[0] != Bit::ZERO) {
                let both = options.iter().fold(of(*otherwise), |other, &(select, value)| {
                    [0, 1].map(|at| self.mux(select, of(value)[at], other[at]))
                });
                if bit == own {
                    return Some(both);
                }
                known.insert(bit, both);
            }
        }
        None
    }
}
