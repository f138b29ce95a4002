//! Clock crossings: synchronizers for bits, pulses and resets here, and for streams below.

mod fifo;
mod flush;
mod gray;
mod handshake;

use cyclane_hdl::prelude::*;

pub use fifo::{TwoClockStatus, two_clock_fifo};
use gray::GrayCounter;
pub use handshake::{handshake, synchronize_value};

/// Brings `bits` into the present domain through `stages` registers, 2 to 16, that start at zero.
///
/// Each bit must come straight from a register or a pin. Bits that change together may arrive a cycle
/// apart, so for a number use [`synchronize_value`].
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// # Netlist::build("example", || {
/// let switches = Domain::new("panel_clk").run(|| input("switches", unsigned(4)));
/// output("seen", cyclane_ip::synchronize_bits(switches, 3));
/// # }).unwrap();
/// ```
#[module]
pub fn synchronize_bits(bits: Signal, stages: usize) -> Signal {
    synchronizer(bits, stages, "a synchronizer of independent bits")
}

/// For each cycle of the present domain in which `pulse` is 1, one such cycle in the domain `to`, two
/// edges of its clock later.
///
/// Pulses that come faster than they can leave wait their turn. At least `backlog` may be on their way
/// at once, and the simulator reports an overflow. With a backlog of 1 this is the toggle synchronizer,
/// for pulses over 3 cycles of `to` apart. A reset neither makes nor loses a pulse.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// # Netlist::build("example", || {
/// let done = input("done", bit());
/// output("irq", cyclane_ip::synchronize_pulses(done, 1, Domain::new("aclk")));
/// # }).unwrap();
/// ```
#[module]
pub fn synchronize_pulses(pulse: Signal, backlog: usize, to: Domain) -> Signal {
    if backlog == 0 {
        refuse("a pulse synchronizer needs a backlog of at least 1");
    }
    let sent = GrayCounter::new(width_for(backlog), pulse, None);
    let (arrives, received) = to.run(|| {
        let arrives = Wire::new(bit());
        let received = GrayCounter::new(sent.count.width(), *arrives, None);
        arrives.set(sent.synchronized(2).ne(received.code));
        (*arrives, received)
    });
    when(pulse, || {
        assert((sent.count + 1).ne(received.count), "the pulses on their way fit the backlog");
    });
    arrives
}

/// The present domain, with a reset of `kind` that follows the active-high `request` from any domain.
///
/// However short the request, the reset lasts for two edges or more, and it ends in step with the
/// clock. An asynchronous kind begins at once, and ends two edges after the request; a synchronous one
/// begins and ends two edges later. The domain also starts in reset. `request` acts without a clock, so
/// it must be free of glitches: a pin, a register, or an OR of those.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// # Netlist::build("example", || {
/// let button = input("button", bit());
/// let link = Domain::new("link_clk").run(|| cyclane_ip::synchronize_reset(button, Reset::SyncHigh));
/// output("link_in_reset", link.in_reset());
/// # }).unwrap();
/// ```
#[track_caller]
pub fn synchronize_reset(request: Signal, kind: Reset) -> Domain {
    Domain::current().reset_by(reset_synchronizer(request, kind), kind)
}

#[module]
fn reset_synchronizer(request: Signal, kind: Reset) -> Signal {
    let active = Signal::from(!kind.is_active_low());
    let request = request.crossing("a reset whose end is synchronized");
    let caught = Domain::current()
        .reset_by(request, Reset::AsyncHigh)
        .run(|| chain(kind.is_active_low().into(), 2, || Reg::with_reset(active)));
    if kind.is_async() { caught } else { chain(caught, 2, || Reg::new(active)) }
}

/// `value` of another domain, in the present one. `reason` says why that is safe.
#[track_caller]
fn synchronizer(value: Signal, stages: usize, reason: &str) -> Signal {
    crate::require::within("the number of a synchronizer's stages", stages, 2..=16);
    chain(value.crossing(reason), stages, || Reg::new(value.zeroed()))
}

/// `value` after a row of registers that the tools keep together.
#[track_caller]
fn chain(value: Signal, stages: usize, register: impl Fn() -> Reg) -> Signal {
    (0..stages).fold(value, |before, _| {
        let stage = register();
        stage.set(before);
        stage.attribute("ASYNC_REG", "TRUE").named("synchronizer")
    })
}
