//! The two-phase handshake synchronizer, which carries one whole value at a time.

use cyclane_hdl::prelude::*;

use super::flush::flush;
use super::synchronizer;

/// Carries a stream from the present domain to the domain `to`, with a register on each side and no
/// memory. An item is offered 3 edges of `to` after it was taken, and one passes in every 3 cycles of
/// one clock plus 3 of the other, or faster.
///
/// Resets act as on a [`two_clock_fifo`](crate::two_clock_fifo).
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// # Netlist::build("example", || {
/// let core = Domain::new("core_clk");
/// let commands = cyclane_ip::handshake(input("x", Stream::of(unsigned(48))), core);
/// core.run(|| output("y", commands));
/// # }).unwrap();
/// ```
#[module]
pub fn handshake<T: Bundle>(source: Stream<T>, to: Domain) -> Stream<T> {
    let hear = |toggle: Signal| synchronizer(toggle, 2, "a toggle of a two-phase handshake");
    let (writer, reader) = flush(to, 2);
    let sent = Reg::new(bit());
    let held = Reg::new(source.data.zeroed().pack());
    sent.set(!writer.clear & (sent ^ source.fire()));
    when(source.valid & source.ready, || held.set(source.data.pack()));

    let (sink, taken) = to.reset_optional().run(|| {
        let (taken, offers) = (Reg::new(bit()), Reg::with_reset(bit()));
        let copy = Reg::new(source.data.zeroed());
        let sink = Stream::new(offers, copy.clone());
        let has_arrived = !reader.stop & hear(*sent).ne(taken);
        let take = has_arrived & (!offers | sink.ready);
        let steady = held.crossing("a value that is steady from two cycles before it is sampled");
        when(take, || copy.set(source.data.unpack(steady)));
        when(!offers | sink.ready, || offers.set(has_arrived));
        taken.set(!reader.clear & (taken ^ take));
        (sink, *taken)
    });
    source.ready.set(!writer.stop & hear(taken).eq(sent));
    sink
}

/// A copy of `value` in the domain `to`, which a [`handshake`] refreshes as often as it can.
///
/// The copy starts at zero. After that it is always a value that the original had, whole, though it
/// may skip some. While either side is in reset, it holds.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// # Netlist::build("example", || {
/// let errors = input("errors", unsigned(32));
/// output("status", cyclane_ip::synchronize_value(errors, Domain::new("aclk")));
/// # }).unwrap();
/// ```
#[track_caller]
pub fn synchronize_value<T: Bundle>(value: T, to: Domain) -> T {
    // The handshake reads its data only as it takes an item, and keeps the last one that it gave.
    let copies = handshake(Stream::new(Signal::from(true), value), to);
    copies.ready.set(true);
    copies.data
}
