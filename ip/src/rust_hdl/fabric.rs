//! AXI4 slaves, interconnect and DMA, with the sizes of [`AxiWriteMaster`](super::AxiWriteMaster).
//!
//! A bus that a block serves is `x_write` and `x_read`, and one that it masters is `y_write` and `y_read`.

use cyclane_hdl::prelude::{Domain, Netlist, bit, input, output, unsigned};

use super::stream::source;
use super::types::*;
use crate::axi::{self, Axi4, Axi4Lite, Bursts, PortExt, Region, Widths, dma};
use crate::{Beat, rust_hdl_block};

fn served(suffix: &str, data: usize, address: usize, id: usize) -> Axi4 {
    let like = Axi4::of(Widths { data, address, id });
    let write = input(&format!("x_write{suffix}"), like.write);
    Axi4 { write, read: input(&format!("x_read{suffix}"), like.read) }
}

fn master(suffix: &str, bus: Axi4) {
    output(&format!("y_write{suffix}"), bus.write);
    output(&format!("y_read{suffix}"), bus.read);
}

rust_hdl_block! {
    /// [`axi::ram_slave`].
    pub struct AxiRam<const D: usize, const S: usize, const A: usize, const I: usize> {
        clock: Signal<In, Clock>, x_write: AxiWriteIn<D, S, A, I>, x_read: AxiReadIn<D, A, I>,
    }
    fn new(bytes: usize) = Netlist::build("axi_ram", || axi::ram_slave(bytes, served("", D, A, I)));

    /// [`PortExt::register_slice`].
    pub struct AxiRegisterSlice<const D: usize, const S: usize, const A: usize, const I: usize> {
        clock: Signal<In, Clock>, x_write: AxiWriteIn<D, S, A, I>, x_read: AxiReadIn<D, A, I>,
        y_write: AxiWriteOut<D, S, A, I>, y_read: AxiReadOut<D, A, I>,
    }
    fn new() = Netlist::build("axi_register_slice", || master("", served("", D, A, I).register_slice()));

    /// [`PortExt::cross_to`].
    pub struct AxiClockConverter<const D: usize, const S: usize, const A: usize, const I: usize> {
        x_clock: Signal<In, Clock>, x_write: AxiWriteIn<D, S, A, I>, x_read: AxiReadIn<D, A, I>,
        y_clock: Signal<In, Clock>, y_write: AxiWriteOut<D, S, A, I>, y_read: AxiReadOut<D, A, I>,
    }
    fn new(depth: usize) = Netlist::build("axi_clock_converter", || {
        let (from, to) = (Domain::new("x_clock"), Domain::new("y_clock"));
        let bus = from.run(|| served("", D, A, I).cross_to(to, depth));
        to.run(|| master("", bus));
    });

    /// [`axi::convert_width`], to another width of `E` bits in `T` bytes.
    pub struct AxiWidthConverter<
        const D: usize, const S: usize, const E: usize, const T: usize, const A: usize, const I: usize,
    > {
        clock: Signal<In, Clock>, x_write: AxiWriteIn<D, S, A, I>, x_read: AxiReadIn<D, A, I>,
        y_write: AxiWriteOut<E, T, A, 1>, y_read: AxiReadOut<E, A, 1>,
    }
    fn new() = Netlist::build("axi_width_converter", || master("", axi::convert_width(served("", D, A, I), E)));

    /// [`axi::crossbar`], from `M` masters to `N` regions, with the IDs of [`AxiSharedReads`](super::AxiSharedReads).
    pub struct AxiCrossbar<
        const D: usize, const S: usize, const A: usize, const I: usize, const O: usize, const M: usize, const N: usize,
    > {
        clock: Signal<In, Clock>, x_write: [AxiWriteIn<D, S, A, I>; M], x_read: [AxiReadIn<D, A, I>; M],
        y_write: [AxiWriteOut<D, S, A, O>; N], y_read: [AxiReadOut<D, A, O>; N],
    }
    fn new(regions: [Region; N]) = Netlist::build("axi_crossbar", || {
        let masters = (0..M).map(|index| served(&format!("_{index}"), D, A, I)).collect();
        for (index, bus) in axi::crossbar(masters, &regions).into_iter().enumerate() {
            master(&format!("_{index}"), bus);
        }
    });

    /// [`axi::to_lite`].
    pub struct AxiToLite<const D: usize, const S: usize, const A: usize, const I: usize> {
        clock: Signal<In, Clock>, x_write: AxiWriteIn<D, S, A, I>, x_read: AxiReadIn<D, A, I>, y: AxiLiteOut<A>,
    }
    fn new() = Netlist::build("axi_to_lite", || output("y", axi::to_lite(served("", D, A, I))));

    /// [`axi::from_lite`], for at least 12 address bits.
    pub struct AxiFromLite<const A: usize> {
        x: AxiLiteIn<A>, y_write: AxiWriteOut<32, 4, A, 1>, y_read: AxiReadOut<32, A, 1>,
    }
    fn new() = Netlist::build("axi_from_lite", || master("", axi::from_lite(input("x", Axi4Lite::of(A)))));

    /// [`dma::dma`]. `_keep` and `_last` go with the items of `received` and of `sent`.
    pub struct AxiDma<const D: usize, const S: usize, const A: usize> {
        clock: Signal<In, Clock>, control: AxiLiteIn<12>, irq: Signal<Out, Bit>,
        received: StreamIn<D>, received_keep: Signal<In, Bits<S>>, received_last: Signal<In, Bit>,
        sent: StreamOut<D>, sent_keep: Signal<Out, Bits<S>>, sent_last: Signal<Out, Bit>,
        y_write: AxiWriteOut<D, S, A, 3>, y_read: AxiReadOut<D, A, 3>,
    }
    fn new(settings: Bursts) = Netlist::build("axi_dma", || {
        let (keep, last) = (input("received_keep", unsigned(S)), input("received_last", bit()));
        let packets = source("received", D).map(|data| Beat { data, keep, last });
        let dma = dma::dma(settings, input("control", Axi4Lite::of(12)), packets);
        master("", dma.memory);
        output("irq", dma.interrupt);
        output("sent_keep", dma.packets.data.keep);
        output("sent_last", dma.packets.data.last);
        output("sent", dma.packets.map(|beat| beat.data));
    });
}
