//! Crossings from `x_clock` to `y_clock`.

use cyclane_hdl::Error;
use cyclane_hdl::prelude::{Domain, Netlist, Reset, bit, input, output, unsigned};

use super::stream::source;
use super::types::*;
use crate::{Fifo, rust_hdl_block};

/// Runs `body` on `x_clock`, with the domain of `y_clock`.
#[track_caller]
fn crossing(body: impl FnOnce(Domain)) -> Result<Netlist, Error> {
    Netlist::build("crossing", || Domain::new("x_clock").run(|| body(Domain::new("y_clock"))))
}

rust_hdl_block! {
    /// [`two_clock_fifo`](crate::two_clock_fifo). `L` bits hold a level.
    pub struct TwoClockFifo<const W: usize, const L: usize> {
        x_clock: Signal<In, Clock>, x: StreamIn<W>,
        write_level: Signal<Out, Bits<L>>, write_almost_full: Signal<Out, Bit>, write_almost_empty: Signal<Out, Bit>,
        y_clock: Signal<In, Clock>, y: StreamOut<W>,
        read_level: Signal<Out, Bits<L>>, read_almost_full: Signal<Out, Bit>, read_almost_empty: Signal<Out, Bit>,
    }
    fn new(settings: Fifo) = crossing(|to| {
        let (y, status) = crate::two_clock_fifo(settings, source("x", W), to);
        to.run(|| output("y", y));
        output("", status);
    });

    /// [`handshake`](crate::handshake).
    pub struct Handshake<const W: usize> {
        x_clock: Signal<In, Clock>, x: StreamIn<W>, y_clock: Signal<In, Clock>, y: StreamOut<W>,
    }
    fn new() = crossing(|to| {
        let y = crate::handshake(source("x", W), to);
        to.run(|| output("y", y));
    });

    /// [`synchronize_value`](crate::synchronize_value).
    pub struct ValueSynchronizer<const W: usize> {
        x_clock: Signal<In, Clock>, x: Signal<In, Bits<W>>, y_clock: Signal<In, Clock>, y: Signal<Out, Bits<W>>,
    }
    fn new() = crossing(|to| output("y", crate::synchronize_value(input("x", unsigned(W)), to)));

    /// [`synchronize_pulses`](crate::synchronize_pulses).
    pub struct PulseSynchronizer {
        x_clock: Signal<In, Clock>, x: Signal<In, Bit>, y_clock: Signal<In, Clock>, y: Signal<Out, Bit>,
    }
    fn new(backlog: usize) = crossing(|to| output("y", crate::synchronize_pulses(input("x", bit()), backlog, to)));

    /// [`synchronize_bits`](crate::synchronize_bits), into the domain of `clock`.
    pub struct BitsSynchronizer<const W: usize> {
        clock: Signal<In, Clock>, x: Signal<In, Bits<W>>, y: Signal<Out, Bits<W>>,
    }
    fn new(stages: usize) = Netlist::build("crossing", || {
        output("y", crate::synchronize_bits(input("x", unsigned(W)), stages));
    });

    /// [`synchronize_reset`](crate::synchronize_reset). `in_reset` is 1 while the reset is active.
    pub struct ResetSynchronizer { clock: Signal<In, Clock>, request: Signal<In, Bit>, in_reset: Signal<Out, Bit> }
    fn new(kind: Reset) = Netlist::build("crossing", || {
        output("in_reset", crate::synchronize_reset(input("request", bit()), kind).in_reset());
    });
}
