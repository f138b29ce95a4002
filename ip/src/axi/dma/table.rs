//! Reading descriptors from a table, and writing results into it.

use cyclane_hdl::axi::{ReadPort, Widths, WritePort, WriteWord};
use cyclane_hdl::prelude::*;

use super::map::{DESCRIPTOR_BYTES, LENGTH_BITS};
use super::{Transfer, Written};
use crate::StreamExt;
use crate::axi::order::{annotated, noted, worst_response};
use crate::axi::{Bursts, Command, read_master, write_master};

/// The descriptors that are read ahead, and the results that may wait for their response.
const AHEAD: usize = 16;

const DESCRIPTOR_BITS: usize = 8 * DESCRIPTOR_BYTES;

/// The address bits within a descriptor.
pub(super) const DESCRIPTOR_SIZE: usize = DESCRIPTOR_BYTES.trailing_zeros() as usize;

/// A descriptor as it was read.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Entry {
    /// With 64 bits of address and 32 of length.
    pub transfer: Transfer,
    pub resp: Signal,
    pub is_final: Signal,
}

/// Reads the descriptor at each of `places`: an address, and whether it is the table's last.
#[module]
pub(super) fn descriptor_reader(
    widths: Widths,
    places: Stream<(Signal, Signal)>,
) -> (ReadPort, Stream<Entry>) {
    // `finals` acts as credits: one is held until its descriptor has left the FIFO, so R never stalls.
    let (places, finals) = noted(places, AHEAD, |&(_, is_final)| is_final);
    let (places, lanes) = noted(places, AHEAD, |(address, _)| address.bits(DESCRIPTOR_SIZE..7));
    let beats = DESCRIPTOR_BITS.div_ceil(widths.data);
    let commands =
        places.map(|(address, _)| Command { address, beats: unsigned(3).literal(beats) });
    let settings = Bursts { widths, longest: 4, outstanding: AHEAD, buffer: 0 };
    let (port, words) = read_master(settings, commands);

    let words = annotated(words, lanes, |word, _| word.last);
    let (word, lane) = words.data;
    let bits = if widths.data > DESCRIPTOR_BITS {
        let starts = (0..widths.data).step_by(DESCRIPTOR_BITS);
        let options: Vec<_> =
            starts.map(|low| word.data.bits(low..low + DESCRIPTOR_BITS)).collect();
        lane.low(widths.size() - DESCRIPTOR_SIZE).choose(&options)
    } else {
        let earlier = |later: &Signal| {
            let held = Reg::new(later.zeroed());
            when(words.fire(), || held.set(*later));
            Some(*held)
        };
        cat(std::iter::successors(Some(word.data), earlier).take(beats))
    };
    let fields = (bits.bits(..64), bits.bits(64..64 + LENGTH_BITS), bits.bit(95));
    let entries =
        worst_response(words.map(|_| (word.resp, word.last, fields))).fifo(AHEAD).zip(finals);
    let entry = |((resp, (address, bytes, last)), is_final): ((_, (_, Signal, _)), _)| Entry {
        transfer: Transfer { address, bytes: bytes.widen(32), last },
        resp,
        is_final,
    };
    (port, entries.map(entry))
}

/// Writes each of `results` into the next descriptor of the table, whose address it takes from `table`
/// until it `is_busy`. It returns the responses.
#[module]
pub(super) fn result_writer(
    widths: Widths,
    table: Signal,
    is_busy: Signal,
    results: Stream<Written>,
) -> (WritePort, Stream<Signal>) {
    let first = table.bits(DESCRIPTOR_SIZE..widths.address);
    let index = Reg::new(first.zeroed());
    when(!is_busy, || index.set(first)).else_when(results.fire(), || index.set(index + 1));
    let stores = results.map(|Written { bytes, ends_packet, resp }| {
        let address = cat([*index, unsigned(DESCRIPTOR_SIZE).literal(DESCRIPTOR_BYTES - 4)]);
        (address, cat([true.into(), ends_packet, resp, bytes.low(LENGTH_BITS)]))
    });
    let [places, values] = stores.register_slice().fork();
    let commands = places.map(|(address, _)| Command { address, beats: true.into() });
    let words = values.map(|(address, value)| (address.low(widths.size()), value)).fifo(8);
    let words = words.map(|(lane, value)| WriteWord {
        data: value.repeat(widths.data / 32),
        strb: unsigned(widths.bytes()).literal(0xf) << lane,
    });
    write_master(Bursts { widths, longest: 1, outstanding: AHEAD, buffer: 0 }, commands, words)
}
