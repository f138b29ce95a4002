//! The cells with which slang selects from arrays and writes to them, as shifts and multiplexers.

use crate::yosys::Direction::{Input, Output};
use crate::yosys::{Bit, Cell, Module};

/// A shift of no more bits is one operation of the simulator's.
const WORD: usize = 64;
/// The fewest bits under one select that are worth a multiplexer of their own.
const RUN: usize = 4;

pub fn expand(module: &mut Module) {
    let is_own = |cell: &Cell| matches!(&*cell.kind, "$bmux" | "$demux" | "$bwmux");
    if !module.cells.values().any(is_own) {
        return;
    }
    let mut next_net = module.first_free_net();
    for (name, cell) in std::mem::take(&mut module.cells) {
        if !is_own(&cell) {
            module.cells.insert(name, cell);
            continue;
        }
        let mut parts = Parts { whole: &cell, cells: Vec::new(), next_net: &mut next_net };
        match &*cell.kind {
            "$bmux" => parts.read(),
            "$demux" => parts.spread(),
            _ => parts.merge(),
        }
        let numbered = parts.cells.into_iter().enumerate();
        module.cells.extend(numbered.map(|(index, part)| (format!("{name}${index}"), part)));
    }
}

/// The cells that stand for `whole`.
struct Parts<'a> {
    whole: &'a Cell,
    cells: Vec<Cell>,
    next_net: &'a mut usize,
}

impl Parts<'_> {
    fn nets(&mut self, count: usize) -> Vec<Bit> {
        *self.next_net += count;
        (*self.next_net - count..*self.next_net).map(Bit::Net).collect()
    }

    /// A cell with the inputs `A`, `B` and `S`, as far as it has them.
    fn add(&mut self, kind: &str, inputs: &[&[Bit]], result: &[Bit]) {
        let inputs = ["A", "B", "S"]
            .into_iter()
            .zip(inputs)
            .map(|(name, bits)| (name, Input, bits.to_vec()));
        let ports = inputs.chain([("Y", Output, result.to_vec())]);
        self.cells.push(Cell::new(kind, ports, self.whole.origin.clone()));
    }

    /// The place of the selected word, if one shift will do for `all` words of `width` bits.
    fn offset(&self, width: usize, all: usize) -> Option<Vec<Bit>> {
        let fits = width == 1 && all <= cyclane_hdl::limits::WIDTH
            || width.is_power_of_two() && all <= WORD;
        fits.then(|| [&vec![Bit::ZERO; width.ilog2() as usize], self.whole.port("S")].concat())
    }

    /// `Y` is word `S` of `A`.
    fn read(&mut self) {
        let [all, selects, result] = ["A", "S", "Y"].map(|port| self.whole.port(port));
        if let Some(offset) = self.offset(result.len(), all.len()) {
            return self.add("$shr", &[all, &offset], result);
        }
        let mut words = all.to_vec();
        for &select in selects {
            let halved = if words.len() == 2 * result.len() {
                result.to_vec()
            } else {
                self.nets(words.len() / 2)
            };
            for (pair, chosen) in words.chunks(2 * result.len()).zip(halved.chunks(result.len())) {
                let (even, odd) = pair.split_at(result.len());
                self.add("$mux", &[even, odd, &[select]], chosen);
            }
            words = halved;
        }
        if selects.is_empty() {
            self.add("$pos", &[all], result);
        }
    }

    /// Word `S` of `Y` is `A`, and the others are zero.
    fn spread(&mut self) {
        let [word, selects, results] = ["A", "S", "Y"].map(|port| self.whole.port(port));
        if let Some(offset) = self.offset(word.len(), results.len()) {
            return self.add("$shl", &[word, &offset], results);
        }
        let chosen = self.nets(results.len() / word.len());
        self.add("$shl", &[&[Bit::ONE], selects], &chosen);
        for (result, select) in results.chunks(word.len()).zip(chosen) {
            self.add("$mux", &[&vec![Bit::ZERO; word.len()], word, &[select]], result);
        }
    }

    /// Each bit of `Y` is that of `B` where `S` is high, and that of `A` elsewhere.
    fn merge(&mut self) {
        let [old, new, mask, result] = ["A", "B", "S", "Y"].map(|port| self.whole.port(port));
        let runs = Vec::from_iter(mask.chunk_by(PartialEq::eq));
        if runs.len() * RUN > mask.len() {
            let [changed, kept] = [(); 2].map(|()| self.nets(mask.len()));
            self.add("$xor", &[old, new], &changed);
            self.add("$and", &[&changed, mask], &kept);
            return self.add("$xor", &[old, &kept], result);
        }
        let mut start = 0;
        for run in runs {
            let part = start..start + run.len();
            self.add("$mux", &[&old[part.clone()], &new[part.clone()], &run[..1]], &result[part]);
            start += run.len();
        }
    }
}
