//! The faces that pass between boards.
//!
//! As a stage begins, each board gathers the faces that others need, and sends each as a packet: a
//! header, with the slot to put it in and whether the stage is odd, and then its nodes. No board ends a
//! stage before it has all its faces, so none gets more than a stage ahead of a neighbour. What it sends
//! then goes to the array of slots that the neighbour is not reading.

use cyclane_hdl::prelude::*;
use cyclane_ip::axi::{
    Command, ReadPort, RegisterFile, WritePort, WriteWord, read_master, write_master,
};
use cyclane_ip::fabric::{BOARD_BITS, Fabric, Flit};
use cyclane_ip::{Beat, Float, StreamExt};

use super::control::Sequencer;
use super::gather::{address_of, first_word, gather};
use super::streams::{BURSTS, bits_of, records, repeat};
use crate::maxwell::layout::{BEAT_BYTES, HaloEntry, SLOT_BITS};
use crate::maxwell::{Exchange, ReferenceElement, Settings, registers as reg};

pub(super) struct Halo {
    /// Whether this stage's faces are all in their slots.
    pub has_arrived: Signal,
    /// Whether, beside that, the board's own have all left.
    pub is_finished: Signal,
    pub reads: Vec<ReadPort>,
    pub writes: Option<WritePort>,
}

/// Exchanges the faces once for each of `launches`. `through_links` carries packets, if there are links.
#[hardware]
pub(super) fn exchange(
    settings: &Settings,
    file: &RegisterFile,
    control: &Sequencer,
    launches: Stream<()>,
    through_links: impl FnOnce(Fabric, Stream<Flit>) -> Stream<Beat>,
) -> Halo {
    let (element, fabric) = (settings.element, settings.exchange.fabric());
    if fabric.is_none() {
        file.set(reg::LINKS_UP, 0);
        file.set(reg::JOBS, 0);
    }
    if settings.exchange == Exchange::None {
        launches.ready.set(true);
        file.set(reg::PACKED, false);
        let always = Signal::from(true);
        return Halo { has_arrived: always, is_finished: always, reads: vec![], writes: None };
    }
    let faces = file.get(reg::HALO_FACES);
    let list = launches.map(|()| Command { address: file.get(reg::EXPORTS), beats: faces });
    let (reads, packets) = send(element, control.source, control.is_odd, list);
    let has_all = |counts: Signal, clears: Signal| {
        let count = Reg::with_reset(faces.zeroed());
        when(clears, || count.set(0)).else_when(counts, || count.set(count + 1));
        count.eq(faces)
    };
    let has_sent = has_all(packets.fire() & packets.data.beat.last, control.ends_stage);

    let fenced = match fabric {
        Some(fabric) => through_links(fabric, packets),
        None => packets.map(|flit| flit.beat),
    };
    let (writes, (stores, is_odd)) =
        receive(element, [0, 1].map(|at| file.get(reg::SLOTS.at(at))), fenced);
    let has_odd = has_all(stores & is_odd, control.ends_stage & control.is_odd);
    let has_even = has_all(stores & !is_odd, control.ends_stage & !control.is_odd);
    let is_stored = mux(control.is_odd, has_odd, has_even);

    let has_arrived = match fabric {
        Some(_) => {
            file.set(reg::PACKED, false);
            is_stored
        }
        None => through_host(file, control, is_stored),
    };
    let is_finished = has_sent & has_arrived;
    Halo { has_arrived, is_finished, reads: reads.to_vec(), writes: Some(writes) }
}

/// A packet for each entry of each `list`.
#[module(name = "maxwell_send")]
fn send(
    element: &ReferenceElement,
    slots: Signal,
    is_odd: Signal,
    list: Stream<Command>,
) -> ([ReadPort; 2], Stream<Flit>) {
    let (list_port, words) = read_master(BURSTS, list);
    let [links, labels] = records::<HaloEntry<Float>>(words, 1).map(|all| all[0]).fork();
    let (node_port, nodes) = gather(element, slots, links.map(|export| export.link.bits()));
    let labels = labels.map(|to| (to.board.bits().low(BOARD_BITS), to.slot.bits().low(SLOT_BITS)));

    let beats = repeat(labels.fifo(32), 1 + element.face_nodes());
    let is_header = beats.data.1.eq(0);
    // The header waits for the first node, so that a packet holds no link while the memory answers.
    let packets = beats.gate(nodes.valid).map(|((board, slot), index)| {
        let header = cat([is_odd, slot]).widen(8 * BEAT_BYTES);
        let data = mux(is_header, header, bits_of(nodes.data.as_flattened()));
        Flit {
            board,
            beat: Beat { data, keep: !unsigned(BEAT_BYTES), last: index.eq(element.face_nodes()) },
        }
    });
    nodes.ready.set(packets.fire() & !is_header);
    ([list_port, node_port], packets)
}

/// Writes each packet into its slot. As one is in memory, it gives a pulse and whether its stage is odd.
#[module(name = "maxwell_receive")]
fn receive(
    element: &ReferenceElement,
    slots: [Signal; 2],
    packets: Stream<Beat>,
) -> (WritePort, (Signal, Signal)) {
    let is_inside = Reg::with_reset(bit());
    when(packets.fire(), || is_inside.set(!packets.data.last));
    let parts = packets.map(|beat| beat.data).route(2, |_| *is_inside);
    let [headers, stages] =
        parts[0].map(|header| (header.low(SLOT_BITS), header.bit(SLOT_BITS))).fork();

    let commands = headers.pipeline(|(slot, is_odd)| Command {
        address: address_of(is_odd.choose(&slots.setting()), first_word(element, slot).reg()).reg(),
        beats: unsigned(8).literal(element.face_nodes()),
    });
    let words = parts[1].map(|fields| WriteWord::whole(fields.widen(BURSTS.widths.data)));
    let (port, written) = write_master(BURSTS, commands, words);
    let stored = written.zip(stages.map(|(_, is_odd)| is_odd).fifo(64));
    stored.ready.set(true);
    (port, (stored.valid, stored.data.1))
}

/// The packets have come straight back into slots of this board. Returns whether the host has taken
/// them, and has brought those of the other boards.
#[hardware]
fn through_host(file: &RegisterFile, control: &Sequencer, is_stored: Signal) -> Signal {
    let [has_told, is_delivered] = [(); 2].map(|()| Reg::with_reset(bit()));
    let is_packed = control.is_in_stage & is_stored;
    has_told.set(is_packed & !control.ends_stage);
    is_delivered.set((is_delivered | has_told & file.get(reg::DELIVERED)) & !control.ends_stage);
    file.set(reg::PACKED, is_packed & !has_told);
    *is_delivered
}
