//! The multiplexer, which puts several masters on one port.

use cyclane_hdl::axi::{
    Address, Axi4, ReadData, ReadPort, Reply, Response, Widths, WriteData, WritePort,
};
use cyclane_hdl::prelude::*;

use super::order::{annotated, noted, relay};
use crate::{Arbitration, StreamExt, merge};

/// The bursts whose addresses may run ahead of their data.
const LEAD: usize = 8;

/// Joins `masters` into one, with round-robin arbitration among their bursts.
///
/// The master's index goes above the widest of their IDs, so the slave may answer different masters in
/// any order. A request takes one more cycle, and a beat can pass in every cycle. A master that holds
/// back its write data or refuses its read data holds up the others, which one with a
/// [`buffer`](super::Bursts::buffer) never does. So does a master whose write responses go unread, even with a buffer.
#[track_caller]
pub fn share(masters: impl IntoIterator<Item = Axi4>) -> Axi4 {
    let (writes, reads): (Vec<_>, Vec<_>) =
        masters.into_iter().map(|master| (master.write, master.read)).unzip();
    Axi4 { write: share_writes(writes), read: share_reads(reads) }
}

/// As [`share`], for masters that only read.
#[track_caller]
pub fn share_reads(masters: impl IntoIterator<Item = ReadPort>) -> ReadPort {
    let masters = Vec::from_iter(masters);
    if let [only] = masters[..] { only } else { read_multiplexer(masters) }
}

/// As [`share`], for masters that only write.
#[track_caller]
pub fn share_writes(masters: impl IntoIterator<Item = WritePort>) -> WritePort {
    let masters = Vec::from_iter(masters);
    if let [only] = masters[..] { only } else { write_multiplexer(masters) }
}

/// One bus of two halves. The narrower ID gets zeros above it, since vendor tools expect one width.
#[track_caller]
pub fn join_halves(write: WritePort, read: ReadPort) -> Axi4 {
    let widths = Axi4 { write, read }.widths();
    let widen = |request: Address| Address { id: request.id.widen(widths.id), ..request };
    let b = relay(write.b, Response::of(widths), |responses| {
        responses.map(|b| Response { id: b.id.low(write.widths().id), ..b })
    });
    let r = relay(read.r, ReadData::of(widths), |beats| {
        beats.map(|beat| ReadData { id: beat.id.low(read.widths().id), ..beat })
    });
    Axi4 {
        write: WritePort { aw: write.aw.map(widen), w: write.w, b },
        read: ReadPort { ar: read.ar.map(widen), r },
    }
}

#[module]
fn read_multiplexer(masters: Vec<ReadPort>) -> ReadPort {
    let ids = Ids::of(masters.iter().map(ReadPort::widths).collect());
    let (r, beats) = Reply::open(ReadData::of(ids.shared));
    for (master, beats) in
        masters.iter().zip(beats.skid().route(masters.len(), |r| ids.index(r.id)))
    {
        master.r.send(beats.map(|beat| ReadData { id: beat.id.low(master.widths().id), ..beat }));
    }
    ReadPort { ar: ids.merge(masters.iter().map(|master| master.ar)).register_slice(), r }
}

#[module]
fn write_multiplexer(masters: Vec<WritePort>) -> WritePort {
    let ids = Ids::of(masters.iter().map(WritePort::widths).collect());
    let requests = ids.merge(masters.iter().map(|master| master.aw));
    let (requests, turns) = noted(requests, LEAD, |request| ids.index(request.id));

    let turn = turns.data;
    let offers: Vec<(Signal, WriteData)> =
        masters.iter().map(|master| (master.w.valid, master.w.data)).collect();
    let (valid, beat) = turn.choose(&offers);
    let beats = Stream::new(valid, beat);
    let w = annotated(beats, turns, |beat, _| beat.last).map(|(beat, _)| beat);

    let (b, responses) = Reply::open(Response::of(ids.shared));
    let responses = responses.skid().route(masters.len(), |response| ids.index(response.id));
    for (index, (master, responses)) in masters.iter().zip(responses).enumerate() {
        master.w.ready.set(beats.ready & turn.eq(index));
        master.b.send(responses.map(|b| Response { id: b.id.low(master.widths().id), ..b }));
    }
    WritePort { aw: requests.register_slice(), w, b }
}

/// How the masters' IDs lie in that of the shared port.
#[derive(Clone, Copy)]
struct Ids {
    /// The bits below the master's index.
    own: usize,
    shared: Widths,
}

impl Ids {
    #[track_caller]
    fn of(masters: Vec<Widths>) -> Self {
        let Some(&first) = masters.first() else { refuse("a port needs at least one master") };
        for (index, Widths { data, address, .. }) in masters.iter().enumerate() {
            if (*data, *address) != (first.data, first.address) {
                refuse(format!(
                    "master {index} has {data} bits of data and {address} of address, and master 0 has {} and {}",
                    first.data, first.address
                ));
            }
        }
        let own = masters.iter().map(|widths| widths.id).fold(1, usize::max);
        Self { own, shared: Widths { id: own + width_for(masters.len() - 1), ..first } }
    }

    #[track_caller]
    fn index(self, id: Signal) -> Signal {
        id.bits(self.own..)
    }

    #[track_caller]
    fn merge(self, requests: impl Iterator<Item = Stream<Address>>) -> Stream<Address> {
        let marked = requests.enumerate().map(|(index, requests)| {
            let index = unsigned(self.shared.id - self.own).literal(index);
            requests
                .map(|request| Address { id: cat([index, request.id.widen(self.own)]), ..request })
        });
        merge(Arbitration::RoundRobin, marked)
    }
}
