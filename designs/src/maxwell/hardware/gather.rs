//! The face gather: from links to the nodes that they name.

use cyclane_hdl::prelude::*;
use cyclane_ip::axi::{Bursts, Command, ReadPort, read_master};
use cyclane_ip::{Float, StreamExt};

use super::streams::{BURSTS, FieldPair, records, repeat};
use crate::maxwell::ReferenceElement;
use crate::maxwell::layout::{IN_ORDER, Node, SLOT_BITS, VIEW_BITS, WORD_BYTES};

/// Enough for a word in every cycle, at a latency of over 100 cycles.
const SINGLE_WORDS: Bursts = Bursts { longest: 1, outstanding: 128, buffer: 128, ..BURSTS };

/// Reads the nodes of each linked face from the array `slots`, one in a cycle.
#[module(name = "maxwell_gather")]
pub(super) fn gather(
    element: &ReferenceElement,
    slots: Signal,
    links: Stream<Signal>,
) -> (ReadPort, Stream<FieldPair>) {
    let visits = repeat(links, element.face_nodes());
    let row = 1 << visits.data.1.width();
    let nodes = element.views().iter().enumerate().flat_map(|(code, nodes)| {
        (0..row)
            .map(move |at| if code == IN_ORDER { at } else { nodes.get(at).copied().unwrap_or(0) })
    });
    let views = Memory::new(unsigned(width_for(element.nodes() - 1)), row << VIEW_BITS)
        .with_contents(nodes);

    let commands = visits.pipeline(|(link, index)| {
        let node = views.read(cat([link.bits(SLOT_BITS..SLOT_BITS + VIEW_BITS), index]));
        let word = (first_word(element, link).reg() + node.widen(32)).reg();
        Command { address: address_of(slots.setting(), word).reg(), beats: true.into() }
    });
    let (port, words) = read_master(SINGLE_WORDS, commands);
    (port, records::<Node<Float>>(words, 1).map(|nodes| nodes[0].fields))
}

/// The number of the first word of the slot in the lowest bits of `link`.
pub(super) fn first_word(element: &ReferenceElement, link: Signal) -> Signal {
    link.low(SLOT_BITS).widen(32) * element.nodes()
}

pub(super) fn address_of(slots: Signal, word: Signal) -> Signal {
    slots + (word.widen(slots.width()) << WORD_BYTES.ilog2())
}

pub(super) fn is_wall(link: Signal) -> Signal {
    link.bit(SLOT_BITS + VIEW_BITS)
}
