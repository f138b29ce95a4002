//! Memories. Yosys is not asked to merge registers into them, so every read is asynchronous.

use std::fs;
use std::path::PathBuf;

use cyclane_hdl::{Bits, Memory, Signal, constant, mux, refuse, unsigned};
use indexmap::IndexMap;

use super::json::{Bit, Cell, Design, Module};
use super::nets::{Nets, path_part};
use super::source::Role;

/// A memory of the source, and the cells that read, write and fill it.
pub(super) struct Array<'a> {
    pub name: String,
    pub first_address: usize,
    width: usize,
    depth: usize,
    cells: Vec<(&'a str, &'a Cell)>,
}

/// The memory that `cell` belongs to.
pub(super) fn of(cell: &Cell) -> Option<&str> {
    let name = cell.parameters.text("MEMID").filter(|_| cell.kind.starts_with("$mem"))?;
    Some(name.strip_prefix('\\').unwrap_or(name))
}

pub(super) fn all(module: &Module) -> Vec<Array<'_>> {
    let mut grouped: IndexMap<&str, Vec<(&str, &Cell)>> = IndexMap::new();
    for (name, cell) in &module.cells {
        if let Some(memory) = of(cell) {
            grouped.entry(memory).or_default().push((name, cell));
        }
    }
    let arrays = grouped.into_iter().map(|(name, cells)| {
        let declared = &module.memories[name];
        let Ok(first_address) = usize::try_from(declared.start_offset) else {
            refuse(format!("`{name}`{} has a size below one", cells[0].1.place()))
        };
        let (name, width, depth) = (path_part(name), declared.width, declared.size);
        Array { name, first_address, width, depth, cells }
    });
    arrays.collect()
}

impl<'a> Array<'a> {
    /// Returns what each reading cell reads.
    pub fn describe(&self, nets: &Nets<'_>) -> Vec<(&'a str, Signal)> {
        let memory = Memory::new(unsigned(self.width), self.depth).named(&self.name);
        let memory = memory.with_contents(self.contents().into_iter().map(constant));
        // The word's index, and whether that has lost no bits.
        let locate = |cell: &Cell| {
            let (mut index, own) = (nets.read(cell.port("ADDR")), memory.address().width());
            if self.first_address != 0 {
                let width =
                    index.width().max(cyclane_hdl::width_for(self.first_address + self.depth));
                index =
                    index.widen(width) - constant(Bits::new(width, [self.first_address as u64]));
            }
            (
                index.resize(own),
                if index.width() > own { !index.bits(own..).any() } else { true.into() },
            )
        };

        // In Yosys the last port wins, and here the first.
        let mut writes = Vec::from_iter(self.cells("$memwr").map(|(_, cell)| cell));
        writes.sort_by_key(|cell| std::cmp::Reverse(cell.parameters.number("PORTID")));
        let agree = |cell: &Cell, size: usize| {
            cell.port("EN").chunks(size).all(|part| part.iter().all(|bit| *bit == part[0]))
        };
        // The ports that write parts of a word share one size of part.
        let fits = |&size: &usize| {
            self.width.is_multiple_of(size) && writes.iter().all(|cell| agree(cell, size))
        };
        let part = (1..=self.width).rev().find(fits).unwrap_or(1);
        for cell in writes {
            if !cell.parameters.flag("CLK_ENABLE") {
                refuse(format!(
                    "`{}` is written without a clock, as latches are{}",
                    self.name,
                    cell.place()
                ));
            }
            let size = if agree(cell, self.width) { self.width } else { part };
            let mask = nets.read(&Vec::from_iter(cell.port("EN").iter().step_by(size).copied()));
            let (index, is_inside) = locate(cell);
            let rises = cell.parameters.flag("CLK_POLARITY");
            nets.domain(cell, cell.port("CLK").first(), rises).run(|| {
                memory.write(index, nets.read(cell.port("DATA")), mux(is_inside, mask, 0));
            });
        }
        let read = |(name, cell)| {
            let (index, is_inside) = locate(cell);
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
        let step = |cell: &Cell| cell.line.as_ref().map_or(0, |line| line.step);
        let mut fills = Vec::from_iter(self.cells("$meminit").map(|(_, cell)| cell));
        fills.sort_by_key(|cell| (step(cell), cell.parameters.number("PRIORITY")));
        let in_task = fills.iter().find(|cell| *cell.role() == Role::InTask);
        let is_file =
            |cell: &&Cell| *cell.role() == Role::ReadsFile || cell.parameters.number("WORDS") > 1;
        if let Some(task) =
            in_task.filter(|_| fills.iter().any(is_file) && !fills.iter().all(is_file))
        {
            refuse(format!(
                "`{}` is filled both from a file and word by word, in part by a task{}; move that into the `initial` block",
                self.name,
                task.place()
            ));
        }

        let mut words: Vec<Bits> = Vec::new();
        for cell in fills {
            let mut all = ["ADDR", "DATA", "EN"].into_iter().flat_map(|port| cell.port(port));
            if all.any(|bit| matches!(bit, Bit::Net(_))) {
                refuse(format!(
                    "an initial value of `{}`{} is no constant",
                    self.name,
                    cell.place()
                ));
            }
            let is_one = |bit: &Bit| *bit == Bit::Constant('1');
            let (address, enables) = (cell.port("ADDR"), cell.port("EN"));
            let Some(start) = Bits::from_fn(address.len(), |at| is_one(&address[at])).to_u64()
            else {
                continue;
            };
            for (address, data) in
                (start as usize..usize::MAX).zip(cell.port("DATA").chunks(self.width))
            {
                let index = address.checked_sub(self.first_address).filter(|&at| at < self.depth);
                let Some(index) = index else { continue };
                words.resize(words.len().max(index + 1), Bits::zero(self.width));
                let bit = |at| {
                    if enables.get(at).is_none_or(is_one) {
                        is_one(&data[at])
                    } else {
                        words[index].bit(at)
                    }
                };
                words[index] = Bits::from_fn(self.width, bit);
            }
        }
        words.truncate(words.iter().rposition(|word| !word.is_zero()).map_or(0, |last| last + 1));
        words
    }
}

/// A warning for each of `files` that has bytes, say, and seems to fill a memory of whole words.
/// Each of them becomes one word, as in any simulator, which is seldom what was meant.
pub(super) fn narrow_files(design: &Design, files: &[PathBuf]) -> Vec<String> {
    let cells = design.modules.values().flat_map(|module| module.cells.values());
    let fills = Vec::from_iter(cells.filter(|cell| *cell.role() == Role::ReadsFile));
    let warning = |file: &PathBuf| {
        let text = fs::read_to_string(file).ok()?;
        let words =
            text.lines().flat_map(|line| line.split("//").next()).flat_map(str::split_whitespace);
        let lengths = Vec::from_iter(words.filter(|word| !word.starts_with('@')).map(str::len));
        let bits =
            4 * *lengths.first().filter(|&first| lengths.iter().all(|length| length == first))?;
        let fill = fills.iter().find(|cell| {
            let width = cell.parameters.number("WIDTH");
            let mut words = cell.port("DATA").chunks(width.max(1));
            (8..=width / 2).contains(&bits)
                && words.len() >= width / bits
                && words.all(|word| !word[bits..].contains(&Bit::Constant('1')))
        })?;
        let (width, place) = (fill.parameters.number("WIDTH"), fill.place());
        Some(format!(
            "{} has words of {bits} bits, and each fills a whole word of {width}{place}",
            file.display()
        ))
    };
    files.iter().filter_map(warning).collect()
}
