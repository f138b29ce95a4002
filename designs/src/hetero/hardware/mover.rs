//! The DMA engine, which copies buffers between the host's memory and the device's.

use cyclane_hdl::prelude::*;
use cyclane_ip::StreamExt;
use cyclane_ip::axi::{Axi4, Bursts, Command, WriteWord, read_master, write_master};
use cyclane_ip::cpu::WIDTHS;

const BURSTS: Bursts = Bursts { widths: WIDTHS, longest: 16, outstanding: 8, buffer: 64 };

/// Reads a word and writes a word in every cycle, once after its reset, if it `is_on`. Also returns a
/// pulse for each word, and one when the last is written.
#[module]
pub(super) fn mover(is_on: Signal, from: Command, to: Signal) -> (Axi4, Signal, Signal) {
    let has_begun = Reg::with_reset(bit());
    let orders = Stream::new(is_on & !has_begun, ());
    has_begun.set(has_begun | orders.fire());
    let [reads, writes] = orders.fork();
    let (read, words) = read_master(BURSTS, reads.map(|()| from));
    let commands = writes.map(|()| Command { address: to, ..from });
    let (write, done) =
        write_master(BURSTS, commands, words.map(|word| WriteWord::whole(word.data)));
    done.ready.set(true);
    (Axi4 { write, read }, words.fire(), done.valid)
}
