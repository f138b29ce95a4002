//! The work queue: a counter from which cores take their work-groups, by guided self-scheduling.

use cyclane_hdl::prelude::*;
use cyclane_ip::StreamExt;
use cyclane_ip::axi::{Axi4Lite, LiteReadData, LiteResponse, Resp};

/// Deals out `groups` work-groups while it `is_open`, and returns a pulse as each one ends.
///
/// A read of word `k` gives the number of the next group, and takes 2<sup>-k</sup> of those that are
/// left, rounded up. So shares shrink towards the end, and a slow core can ask for smaller ones. A write
/// says that a group has ended.
#[module]
pub(super) fn dealer(bus: Axi4Lite, groups: Signal, is_open: Signal) -> Signal {
    let left = Reg::new(groups.zeroed());
    let (takes, reports) = (bus.read.ar, bus.write.aw.zip(bus.write.w));
    let share = ((left - 1) >> takes.data.addr.bits(2..7)) + 1;
    when(!is_open, || left.set(groups))
        .else_when(takes.fire() & left.any(), || left.set(left - share));

    let resp = Signal::from(Resp::Okay);
    bus.read
        .r
        .send(takes.map(|_| groups - left).register().map(|data| LiteReadData { data, resp }));
    bus.write.b.send(reports.map(|_| LiteResponse { resp }).register());
    reports.fire()
}
