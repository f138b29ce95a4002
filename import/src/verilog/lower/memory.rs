//! Memories. Yosys is not asked to merge registers into them, so every read is asynchronous.

use std::cell::LazyCell;

use cyclane_hdl::{Bits, Memory, Signal, constant, frontend, mux, refuse, unsigned, width_for};
use indexmap::IndexMap;

use super::nets::Nets;
use super::writes::{Logic, Write};
use crate::yosys::{Bit, Cell, Module, Role};

/// A memory of the source, and the cells that read, write and fill it.
pub struct Array<'a> {
    pub name: String,
    pub first_address: usize,
    width: usize,
    depth: usize,
    cells: Vec<(&'a str, &'a Cell)>,
    writes: Vec<Write<'a>>,
}

/// The memory that `cell` belongs to.
pub fn of(cell: &Cell) -> Option<&str> {
    let name = cell.parameters.text("MEMID").filter(|_| cell.kind.starts_with("$mem"))?;
    Some(name.strip_prefix('\\').unwrap_or(name))
}

pub fn all(module: &Module) -> Vec<Array<'_>> {
    let mut grouped: IndexMap<&str, Vec<(&str, &Cell)>> = IndexMap::new();
    for (name, cell) in &module.cells {
        if let Some(memory) = of(cell) {
            grouped.entry(memory).or_default().push((name, cell));
        }
    }
    let logic = LazyCell::new(|| Logic::of(module));
    let arrays = grouped.into_iter().map(|(name, cells)| {
        let declared = &module.memories[name];
        let Ok(first_address) = usize::try_from(declared.start_offset) else {
            refuse(format!("`{name}`{} has a size below one", cells[0].1.place()))
        };
        let (name, width, depth) = (name.to_owned(), declared.width, declared.size);
        let writes = cells.iter().map(|&(_, cell)| cell).filter(|it| it.kind.starts_with("$memwr"));
        let writes = logic.writes(writes.collect());
        Array { name, first_address, width, depth, cells, writes }
    });
    arrays.collect()
}

impl<'a> Array<'a> {
    /// Returns what each reading cell reads.
    pub fn describe(&self, nets: &Nets<'_>) -> Vec<(&'a str, Signal)> {
        let memory = Memory::new(unsigned(self.width), self.depth).named(&self.name);
        let memory = memory.with_contents(self.contents().into_iter().map(constant));
        // The word's index, and whether that has lost no bits.
        let locate = |address: &[Bit]| {
            let (mut index, own) = (nets.read(address), memory.address().width());
            if self.first_address != 0 {
                let width = index.width().max(width_for(self.first_address + self.depth));
                index =
                    index.widen(width) - constant(Bits::new(width, [self.first_address as u64]));
            }
            let low = index.resize(own);
            (low, if index.width() > own { !index.bits(own..).any() } else { true.into() })
        };

        let agree = |write: &Write, size: usize| {
            write.enables.chunks(size).all(|part| part.iter().all(|bit| *bit == part[0]))
        };
        // The ports that write parts of a word share one size of part.
        let fits = |&size: &usize| {
            self.width.is_multiple_of(size) && self.writes.iter().all(|it| agree(it, size))
        };
        let part = (1..=self.width).rev().find(fits).unwrap_or(1);
        // In Yosys the last port wins, and here the first.
        for write @ Write { cell, address, data, enables } in self.writes.iter().rev() {
            if !cell.parameters.flag("CLK_ENABLE") {
                let (name, place) = (&self.name, cell.place());
                refuse(format!("`{name}` is written without a clock, as latches are{place}"));
            }
            let size = if agree(write, self.width) { self.width } else { part };
            let mask = nets.read(&Vec::from_iter(enables.iter().step_by(size).copied()));
            let (index, is_inside) = locate(address);
            frontend::locate(&self.name, cell.place());
            nets.clock_of(cell).run(|| {
                memory.write(index, nets.read(data), mux(is_inside, mask, 0));
            });
        }
        let read = |(name, cell): (_, &Cell)| {
            let (index, is_inside) = locate(cell.port("ADDR"));
            (name, mux(is_inside, memory.read_async(index), 0))
        };
        self.cells("$memrd").map(read).collect()
    }

    fn cells(&self, kind: &'static str) -> impl Iterator<Item = (&'a str, &'a Cell)> {
        self.cells.iter().copied().filter(move |(_, cell)| cell.kind.starts_with(kind))
    }

    /// The words at power-up, up to the last that is not zero.
    fn contents(&self) -> Vec<Bits> {
        // Yosys's own order puts every file first, whatever stands before it in the source.
        let step = |cell: &Cell| cell.origin.as_ref().map_or(0, |line| line.step);
        let mut fills = Vec::from_iter(self.cells("$meminit").map(|(_, cell)| cell));
        fills.sort_by_key(|cell| (step(cell), cell.parameters.number("PRIORITY")));
        let in_task = fills.iter().find(|cell| *cell.role() == Role::InTask);
        let is_file = |cell: &&Cell| {
            matches!(cell.role(), Role::ReadsFile | Role::ReadsLongFile { .. })
                || cell.parameters.number("WORDS") > 1
        };
        let is_mixed = fills.iter().any(is_file) && !fills.iter().all(is_file);
        if let Some(task) = in_task.filter(|_| is_mixed) {
            refuse(format!(
                "`{}` is filled both from a file and word by word, in part by a task{}; move that into the `initial` block",
                self.name,
                task.place()
            ));
        }

        let (mut words, mut range_start) = (Vec::<Bits>::new(), None);
        for cell in fills {
            let mut all = ["ADDR", "DATA", "EN"].into_iter().flat_map(|port| cell.port(port));
            if all.any(|bit| bit.net().is_some()) {
                refuse(format!(
                    "an initial value of `{}`{} is no constant",
                    self.name,
                    cell.place()
                ));
            }
            if let Role::ReadsLongFile { words: text, digit_bits } = cell.role() {
                self.read_file(text, *digit_bits, &mut words);
                continue;
            }
            let (address, enables) = (cell.port("ADDR"), cell.port("EN"));
            let start = Bits::from_fn(address.len(), |at| address[at] == Bit::ONE);
            let Some(start) = start.to_u64() else { continue };
            let given = cell.port("DATA").chunks(self.width);
            for (address, data) in (start as usize..usize::MAX).zip(given) {
                let index = address.checked_sub(self.first_address).filter(|&at| at < self.depth);
                let Some(index) = index else { continue };
                words.resize(words.len().max(index + 1), Bits::zero(self.width));
                words[index] = Bits::from_fn(self.width, |at| match enables.get(at) {
                    None | Some(&Bit::ONE) => data[at] == Bit::ONE,
                    Some(_) => words[index].bit(at),
                });
                if *cell.role() == Role::FillsRange {
                    let word = words[index].clone();
                    match range_start.take() {
                        Some(start) => words[index.min(start)..index.max(start)].fill(word),
                        None => range_start = Some(index),
                    }
                }
            }
        }
        words.truncate(words.iter().rposition(|word| !word.is_zero()).map_or(0, |last| last + 1));
        words
    }

    /// Puts into `words` those of `text`, which has a word or an address on each line.
    fn read_file(&self, text: &str, digit_bits: usize, words: &mut Vec<Bits>) {
        let (mut address, mut limbs) = (self.first_address, vec![0; self.width.div_ceil(64)]);
        for line in text.lines() {
            if let Some(digits) = line.strip_prefix('@') {
                address = usize::from_str_radix(&digits.replace('_', ""), 16).unwrap_or(usize::MAX);
                continue;
            }
            if let Some(index) =
                address.checked_sub(self.first_address).filter(|&at| at < self.depth)
            {
                let digits = line.chars().rev().filter(|&digit| digit != '_');
                for (at, digit) in (0..self.width).step_by(digit_bits).zip(digits) {
                    let value = digit.to_digit(1 << digit_bits).unwrap_or(0);
                    limbs[at / 64] |= u64::from(value) << (at % 64);
                }
                words.resize_with(words.len().max(index + 1), || Bits::zero(self.width));
                words[index] = Bits::new(self.width, limbs.iter_mut().map(std::mem::take));
            }
            address = address.saturating_add(1);
        }
    }
}
