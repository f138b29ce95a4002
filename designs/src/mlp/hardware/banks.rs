//! The memories of weights and offsets.

use cyclane_hdl::Beat;
use cyclane_hdl::prelude::*;
use cyclane_ip::{BlockRam, ReadPort, WritePort, rom, simple_dual_port_ram};
use ndarray::Array2;

use super::beats::{clearable_counter, next_cycle, number};
use crate::mlp::plan::{Bank, WORD_BITS};

/// A block RAM is at least this deep, so up to here a power of two, which saves logic, costs nothing.
const SHALLOWEST_BLOCK: usize = 1024;

/// A word of a board's part of the image, on its way to all of the board's banks.
#[derive(Bundle, Clone, Copy)]
pub struct Load {
    valid: Signal,
    index: Signal,
    word: Signal,
    /// A pulse with the part's last word. That comes early if the job was stopped.
    ends: Signal,
}

impl Load {
    /// Numbers and registers `words`, which are always taken, and come in packets of up to `length`.
    #[hardware]
    pub fn of(words: Stream<Beat>, length: usize) -> Self {
        let ends = words.valid & words.data.last;
        let (index, _) = clearable_counter(number(length - 1), words.valid, ends);
        let load = Reg::new((index, words.data.data).zeroed());
        load.set((index, words.data.data));
        Self { valid: next_cycle(words.valid), index: load.0, word: load.1, ends: next_cycle(ends) }
    }
}

/// The row of `bank` at the pipelined `address`, two stages later. Its cells come from `load`, or
/// else are the `fixed` ones.
#[hardware]
pub fn read(
    bank: Bank,
    load: Option<Load>,
    fixed: Option<Array2<u32>>,
    address: Signal,
) -> Vec<Signal> {
    let depth = match bank.rows {
        ..=SHALLOWEST_BLOCK => bank.rows.next_power_of_two().max(2),
        rows => rows,
    };
    let ram = BlockRam { output_register: true, ..BlockRam::new(depth) };
    let port = ReadPort::at(address);
    let Some(Load { valid, index, word, ends }) = load else {
        let cells = fixed.expect("weights are either loaded or fixed");
        let column = |column: ndarray::ArrayView1<u32>| {
            let contents =
                Vec::from_iter(column.iter().map(|&cell| Bits::new(bank.bits, [cell.into()])));
            rom(BlockRam { contents: &contents, ..ram }, port)
        };
        return cells.columns().into_iter().map(column).collect();
    };

    let has_begun = if bank.start > 0 { index.ge(bank.start) } else { true.into() };
    let has_ended = if bank.end() >> index.width() == 0 { index.ge(bank.end()) } else { bit() };
    let is_own = valid & has_begun & !has_ended;
    let (part, ends_row) = clearable_counter(number(bank.words_in_row() - 1), is_own, ends);
    let (row, _) = clearable_counter(number(bank.rows - 1), is_own & ends_row, ends);
    let enables = Vec::from_iter((0..bank.words_in_row()).map(|own| is_own & part.eq(own)));
    let cells = Vec::from_iter(
        (0..WORD_BITS).step_by(bank.bits).map(|low| word.bits(low..low + bank.bits)),
    );
    let column = |column: usize| {
        let (enable, data) = (enables[column / cells.len()], cells[column % cells.len()]);
        simple_dual_port_ram(ram, WritePort { enable, address: row, data }, port)
    };
    (0..bank.columns).map(column).collect()
}
