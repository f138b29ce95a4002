//! The crossbar.

use cyclane_hdl::axi::{
    Address, Axi4, PAGE_BYTES, ReadData, ReadPort, Reply, Resp, Response, WritePort,
};
use cyclane_hdl::prelude::*;

use super::order::annotated;
use super::share::share;
use super::walk::{PAGE_BITS, beats};
use crate::{Arbitration, StreamExt, merge};

/// The low bits of an ID that tell it from others, for ordering.
const TRACKED_ID_BITS: usize = 3;

/// The addresses of one slave of a [`crossbar`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// The first, a multiple of 4 KiB.
    pub base: u64,
    /// Their number, a multiple of 4 KiB.
    pub size: u64,
}

impl Region {
    fn end(self) -> u128 {
        u128::from(self.base) + u128::from(self.size)
    }

    /// Ends the build unless `regions` are whole pages within the address bits, and lie apart.
    #[track_caller]
    pub(crate) fn check_all(regions: &[Self], address_width: usize, name: fn(usize) -> String) {
        for (index, &region) in regions.iter().enumerate() {
            let Region { base, size } = region;
            let meets =
                |other: &Region| u128::from(base.max(other.base)) < region.end().min(other.end());
            let fault = if size == 0 || !(base | size).is_multiple_of(PAGE_BYTES as u64) {
                "is not made of whole pages of 4 KiB".to_owned()
            } else if region.end() > 1 << address_width {
                format!("lies past the {address_width} address bits")
            } else if let Some(other) = regions[..index].iter().position(meets) {
                format!("overlaps {}", name(other))
            } else {
                continue;
            };
            refuse(format!("{}, of {size:#x} bytes at {base:#x}, {fault}", name(index)));
        }
    }
}

/// Connects every master to every region, and returns a bus for the slave of each.
///
/// Different masters use different slaves in the same cycle, each at a beat a cycle. Addresses pass
/// unchanged, IDs grow as in [`share`], and an address outside every region gets DECERR.
///
/// A burst waits while earlier ones with its ID are open at another slave, which keeps their order; IDs
/// that agree in their low 3 bits count as one. A write also waits until the master's data for another
/// slave has passed, so that no two slaves can wait for each other's data.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// use cyclane_ip::axi::{Axi4, Region, Widths, crossbar, ram_slave};
///
/// # Netlist::build("example", || {
/// let masters = input("s_axi", vec![Axi4::of(Widths::new(64)); 2]);
/// let regions = [Region { base: 0, size: 0x4000 }, Region { base: 1 << 31, size: 1 << 31 }];
/// let slaves = crossbar(masters, &regions);
/// ram_slave(0x4000, slaves[0]);
/// output("m_axi", slaves[1]);
/// # }).unwrap();
/// ```
#[module]
pub fn crossbar(masters: Vec<Axi4>, regions: &[Region]) -> Vec<Axi4> {
    let Some(first) = masters.first() else { refuse("a crossbar needs at least one master") };
    if regions.is_empty() {
        refuse("a crossbar needs at least one region");
    }
    Region::check_all(regions, first.widths().address, |index| format!("region {index}"));
    let branches: Vec<(Vec<WritePort>, Vec<ReadPort>)> = (masters.iter())
        .map(|master| (write_router(master.write, regions), read_router(master.read, regions)))
        .collect();
    let slave = |index: usize| {
        share(
            branches
                .iter()
                .map(|(writes, reads)| Axi4 { write: writes[index], read: reads[index] }),
        )
    };
    (0..regions.len()).map(slave).collect()
}

#[module]
fn read_router(master: ReadPort, regions: &[Region]) -> Vec<ReadPort> {
    let closes = Wire::new((bit(), master.r.data.id));
    let requests = in_id_order(decoded(master.ar, regions), *closes);
    let (mut ports, mut replies) = (Vec::new(), Vec::new());
    for ar in routed(requests, regions) {
        let (r, beats) = Reply::open(*master.r.data);
        ports.push(ReadPort { ar, r });
        replies.push(beats);
    }
    // Arbitrated beat by beat: a slave may interleave, so a grant held for a burst could deadlock.
    let beats = merge(Arbitration::RoundRobin, replies);
    closes.set((beats.fire() & beats.data.last, beats.data.id));
    master.r.send(beats.register_slice());
    unmapped_reads(ports.remove(regions.len()));
    ports
}

#[module]
fn write_router(master: WritePort, regions: &[Region]) -> Vec<WritePort> {
    let closes = Wire::new((bit(), master.b.data.id));
    let requests = in_id_order(decoded(master.aw, regions), *closes);
    let beats = master.w.register_slice();
    let unsent = Claim::new(requests.data.1, requests.fire(), beats.fire() & beats.data.last);
    let requests = requests.gate(unsent.allows);
    let beats = beats.gate(unsent.is_held).route(regions.len() + 1, |_| unsent.target);

    let (mut ports, mut replies) = (Vec::new(), Vec::new());
    for (aw, w) in routed(requests, regions).into_iter().zip(beats) {
        let (b, responses) = Reply::open(*master.b.data);
        ports.push(WritePort { aw, w, b });
        replies.push(responses);
    }
    let responses = merge(Arbitration::RoundRobin, replies);
    closes.set((responses.fire(), responses.data.id));
    master.b.send(responses.register_slice());
    unmapped_writes(ports.remove(regions.len()));
    ports
}

/// Each request with the index of its region, which is one past the last if it has none.
#[track_caller]
fn decoded(requests: Stream<Address>, regions: &[Region]) -> Stream<(Address, Signal)> {
    let page = requests.data.addr >> PAGE_BITS;
    let none = unsigned(width_for(regions.len())).literal(regions.len());
    let target = regions.iter().enumerate().fold(none, |other, (index, region)| {
        let is_inside = page.ge(region.base >> PAGE_BITS) & page.lt(region.end() >> PAGE_BITS);
        mux(is_inside, index, other)
    });
    requests.map(|request| (request, target)).register_slice()
}

#[track_caller]
fn routed(requests: Stream<(Address, Signal)>, regions: &[Region]) -> Vec<Stream<Address>> {
    let routes = requests.register_slice().route(regions.len() + 1, |&(_, target)| target);
    routes.into_iter().map(|requests| requests.map(|(request, _)| request)).collect()
}

/// Holds a request back while its ID has bursts open elsewhere. `closes` tells of each that ends.
#[module]
fn in_id_order(
    requests: Stream<(Address, Signal)>,
    closes: (Signal, Signal),
) -> Stream<(Address, Signal)> {
    let (request, target) = requests.data;
    let bits = request.id.width().min(TRACKED_ID_BITS);
    let (opened, closed) = (request.id.low(bits), closes.1.low(bits));
    let allows = |id: usize| {
        Claim::new(target, requests.fire() & opened.eq(id), closes.0 & closed.eq(id)).allows
    };
    requests.gate(opened.choose(&(0..1 << bits).map(allows).collect::<Vec<_>>()))
}

/// A counter of outstanding bursts, which all go to one target.
#[derive(Bundle, Clone, Copy)]
struct Claim {
    is_held: Signal,
    target: Signal,
    /// Whether a burst for the wanted target may be opened.
    allows: Signal,
}

impl Claim {
    #[hardware]
    fn new(wanted: Signal, opens: Signal, closes: Signal) -> Self {
        let open = Reg::with_reset(unsigned(7));
        let target = Reg::new(wanted.zeroed());
        when(opens, || target.set(wanted));
        when(opens ^ closes, || open.set(mux(opens, open + 1, open - 1)));
        Self {
            is_held: open.any(),
            target: *target,
            allows: !open.any() | target.eq(wanted) & !open.all(),
        }
    }
}

#[module]
fn unmapped_reads(port: ReadPort) {
    let empty = ReadData { resp: Resp::DecErr.into(), ..ReadData::of(port.widths()) };
    let steps = beats(port.ar, |request| request.id);
    port.r.send(steps.map(|step| ReadData { id: step.tag, last: step.last, ..empty }));
}

#[module]
fn unmapped_writes(port: WritePort) {
    let beats =
        annotated(port.w, port.aw.map(|request| request.id).register(), |beat, _| beat.last);
    let ids = beats.filter(|(beat, _)| beat.last).map(|(_, id)| id).register_slice();
    port.b.send(ids.map(|id| Response { id, resp: Resp::DecErr.into() }));
}
