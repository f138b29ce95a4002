//! FIFOs and the other parts of streams, with items of `W` bits.

use cyclane_hdl::Error;
use cyclane_hdl::prelude::{Netlist, Stream, bit, input, output, unsigned, width_for};

use super::types::*;
use crate::{Arbitration, Beat, Fifo, StreamExt, arbiter, fifo, merge_packets, rust_hdl_block};

type Words = Stream<cyclane_hdl::Signal>;

pub(super) fn source(name: &str, width: usize) -> Words {
    input(name, Stream::of(unsigned(width)))
}

#[track_caller]
fn stage(name: &str, width: usize, stage: fn(Words) -> Words) -> Result<Netlist, Error> {
    Netlist::build(name, || output("y", stage(source("x", width))))
}

rust_hdl_block! {
    /// [`fifo`]. `L` bits hold its depth.
    pub struct StreamFifo<const W: usize, const L: usize> {
        clock: Signal<In, Clock>, x: StreamIn<W>, y: StreamOut<W>,
        level: Signal<Out, Bits<L>>, almost_full: Signal<Out, Bit>, almost_empty: Signal<Out, Bit>,
    }
    fn new(settings: Fifo) = Netlist::build("stream_fifo", || {
        let (y, status) = fifo(settings, source("x", W));
        output("y", y);
        output("", status);
    });

    /// [`StreamExt::register`].
    pub struct StreamRegister<const W: usize> { clock: Signal<In, Clock>, x: StreamIn<W>, y: StreamOut<W> }
    fn new() = stage("register", W, StreamExt::register);

    /// [`StreamExt::skid`].
    pub struct SkidBuffer<const W: usize> { clock: Signal<In, Clock>, x: StreamIn<W>, y: StreamOut<W> }
    fn new() = stage("skid", W, StreamExt::skid);

    /// [`StreamExt::register_slice`].
    pub struct RegisterSlice<const W: usize> { clock: Signal<In, Clock>, x: StreamIn<W>, y: StreamOut<W> }
    fn new() = stage("slice", W, StreamExt::register_slice);

    /// [`StreamExt::fork`].
    pub struct Fork<const W: usize, const N: usize> { clock: Signal<In, Clock>, x: StreamIn<W>, y: [StreamOut<W>; N] }
    fn new() = Netlist::build("fork", || output("y", source("x", W).fork::<N>()));

    /// [`StreamExt::zip`]. The `Y` bits of a pair have the item of `a` on top.
    pub struct Zip<const A: usize, const B: usize, const Y: usize> { a: StreamIn<A>, b: StreamIn<B>, y: StreamOut<Y> }
    fn new() = Netlist::build("zip", || {
        output("y", source("a", A).zip(source("b", B)).map(|(a, b)| cyclane_hdl::cat([a, b])));
    });

    /// [`merge_packets`]. `x_last` goes with the items of `x`; at 1, this is [`merge`](crate::merge).
    pub struct Merge<const W: usize, const N: usize> {
        clock: Signal<In, Clock>, x: [StreamIn<W>; N], x_last: [Signal<In, Bit>; N],
        y: StreamOut<W>, y_last: Signal<Out, Bit>,
    }
    fn new(arbitration: Arbitration) = Netlist::build("merge", || {
        let sources = input("x", [Stream::of(unsigned(W)); N]).into_iter().zip(input("x_last", [bit(); N]));
        let merged = merge_packets(arbitration, sources.map(|(x, last)| x.map(|item| (item, last))), |item| item.1);
        output("y_last", merged.data.1);
        output("y", merged.map(|(item, _)| item));
    });

    /// [`StreamExt::route_packets`]. `D` bits hold `N - 1`, and `x_destination` and `x_last` go with
    /// the items of `x`. With `x_last` at 1, this is [`StreamExt::route`].
    pub struct Route<const W: usize, const N: usize, const D: usize> {
        clock: Signal<In, Clock>, x: StreamIn<W>, x_destination: Signal<In, Bits<D>>, x_last: Signal<In, Bit>,
        y: [StreamOut<W>; N],
    }
    fn new() = Netlist::build("route", || {
        let destination = input("x_destination", unsigned(width_for(N.saturating_sub(1))));
        output("y", source("x", W).route_packets(N, |_| destination, |_| input("x_last", bit())));
    });

    /// [`StreamExt::convert_width`], from `X` bits in `XL` lanes to `Y` bits in `YL` lanes.
    pub struct WidthConverter<const X: usize, const XL: usize, const Y: usize, const YL: usize> {
        clock: Signal<In, Clock>,
        x: StreamIn<X>, x_keep: Signal<In, Bits<XL>>, x_last: Signal<In, Bit>,
        y: StreamOut<Y>, y_keep: Signal<Out, Bits<YL>>, y_last: Signal<Out, Bit>,
    }
    fn new() = Netlist::build("width_converter", || {
        let (keep, last) = (input("x_keep", unsigned(XL)), input("x_last", bit()));
        let beats = source("x", X).map(|data| Beat { data, keep, last }).convert_width(Y);
        output("y_keep", beats.data.keep);
        output("y_last", beats.data.last);
        output("y", beats.map(|beat| beat.data));
    });

    /// [`arbiter`], for `N` requests. `I` bits hold `N - 1`, and `done` releases the grant.
    pub struct Arbiter<const N: usize, const I: usize> {
        clock: Signal<In, Clock>, requests: Signal<In, Bits<N>>, done: Signal<In, Bit>,
        grant_one_hot: Signal<Out, Bits<N>>, grant_index: Signal<Out, Bits<I>>,
    }
    fn new(arbitration: Arbitration) = Netlist::build("grants", || {
        output("grant", arbiter(arbitration, input("requests", unsigned(N)), input("done", bit())));
    });
}
