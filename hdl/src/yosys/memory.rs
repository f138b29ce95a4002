//! Memories. Yosys is not asked to merge registers into them, so every read is asynchronous.

use super::json::{Bit, Cell, known};
use super::nets::Nets;
use crate::{Bits, Memory, Signal, constant, mux, refuse, unsigned};

/// Describes a `$mem_v2` cell, and returns what its ports read.
pub(super) fn describe(nets: &Nets<'_>, name: &str, cell: &Cell) -> Vec<Signal> {
    let settings = &cell.parameters;
    let [width, depth, offset, address_width, reads, writes] =
        ["WIDTH", "SIZE", "OFFSET", "ABITS", "RD_PORTS", "WR_PORTS"]
            .map(|name| settings.number(name));
    let memory = Memory::new(unsigned(width), depth).named(name);
    let mut words: Vec<Bits> = settings.digits("INIT").chunks(width).map(known).collect();
    words.truncate(words.iter().rposition(|word| !word.is_zero()).map_or(0, |last| last + 1));
    let memory = memory.with_contents(words.into_iter().map(constant));

    let of_port = |name: &str, port: usize, width: usize| &cell.port(name)[port * width..][..width];
    // The word's index, and whether that has lost no bits.
    let locate = |name: &str, port: usize| {
        let (address, own) =
            (nets.read(of_port(name, port, address_width)), memory.address().width());
        let base = constant(Bits::new(address.width(), [offset as u64]));
        let index = if offset == 0 { address } else { address - base };
        (
            index.resize(own),
            if index.width() > own { !index.bits(own..).any() } else { true.into() },
        )
    };
    // In Yosys the last port wins, and here the first.
    for port in (0..writes).rev() {
        if settings.digits("WR_CLK_ENABLE")[port] != b'1' {
            refuse(format!("`{name}` is written without a clock, as latches are{}", cell.place()));
        }
        let rises = settings.digits("WR_CLK_POLARITY")[port] == b'1';
        let (index, is_inside) = locate("WR_ADDR", port);
        let mask = nets.read(&coarsest(of_port("WR_EN", port, width)));
        nets.domain(cell, cell.port("WR_CLK").get(port), rises).run(|| {
            memory.write(
                index,
                nets.read(of_port("WR_DATA", port, width)),
                mux(is_inside, mask, 0),
            );
        });
    }
    let read = |port| {
        let (index, is_inside) = locate("RD_ADDR", port);
        mux(is_inside, memory.read_async(index), 0)
    };
    (0..reads).map(read).collect()
}

/// One enable for each of the fewest equal parts within which `enables` agree.
fn coarsest(enables: &[Bit]) -> Vec<Bit> {
    let agree = |size: &usize| {
        enables.len().is_multiple_of(*size)
            && enables.chunks(*size).all(|part| part.iter().all(|bit| *bit == part[0]))
    };
    let size = (1..=enables.len()).rev().find(agree).unwrap_or(1);
    enables.iter().step_by(size).copied().collect()
}
