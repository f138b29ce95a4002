//! AXI4 masters and their sharing, with `D` bits of data in `S` bytes, `A` of address and `I` of ID.

use cyclane_hdl::prelude::{Netlist, Stream, input, output, unsigned};

use super::stream::source;
use super::types::*;
use crate::axi::{self, Bursts, Command, ReadPort, Widths, WritePort, WriteWord};
use crate::rust_hdl_block;

/// The stream `command` of addresses, and `command_beats`, which goes with its items.
fn commands(settings: Bursts) -> Stream<Command> {
    let like = Command::of(settings.widths);
    let beats = input("command_beats", like.beats);
    input("command", Stream::of(like.address)).map(|address| Command { address, beats })
}

rust_hdl_block! {
    /// [`axi::read_master`]. The items of `command` are addresses, and `command_beats` goes with them.
    pub struct AxiReadMaster<const D: usize, const A: usize, const I: usize> {
        clock: Signal<In, Clock>, command: StreamIn<A>, command_beats: Signal<In, Bits<32>>,
        y: StreamOut<D>, y_resp: Signal<Out, Bits<2>>, y_last: Signal<Out, Bit>,
        bus: AxiReadOut<D, A, I>,
    }
    fn new(settings: Bursts) = Netlist::build("axi_read_master", || {
        let (bus, words) = axi::read_master(settings, commands(settings));
        output("bus", bus);
        output("y_resp", words.data.resp);
        output("y_last", words.data.last);
        output("y", words.map(|word| word.data));
    });

    /// [`axi::write_master`], with the commands of an [`AxiReadMaster`]. `x_strb` goes with the words of `x`.
    pub struct AxiWriteMaster<const D: usize, const S: usize, const A: usize, const I: usize> {
        clock: Signal<In, Clock>, command: StreamIn<A>, command_beats: Signal<In, Bits<32>>,
        x: StreamIn<D>, x_strb: Signal<In, Bits<S>>, done: StreamOut<2>,
        bus: AxiWriteOut<D, S, A, I>,
    }
    fn new(settings: Bursts) = Netlist::build("axi_write_master", || {
        let strb = input("x_strb", unsigned(S));
        let words = source("x", D).map(|data| WriteWord { data, strb });
        let (bus, done) = axi::write_master(settings, commands(settings), words);
        output("bus", bus);
        output("done", done);
    });

    /// [`axi::share_reads`], for `N` masters. An ID on `bus` has `O` bits: `I`, and those that hold `N - 1`.
    pub struct AxiSharedReads<const D: usize, const A: usize, const I: usize, const O: usize, const N: usize> {
        clock: Signal<In, Clock>, masters: [AxiReadIn<D, A, I>; N], bus: AxiReadOut<D, A, O>,
    }
    fn new() = Netlist::build("axi_shared_reads", || {
        let port = ReadPort::of(Widths { data: D, address: A, id: I });
        output("bus", axi::share_reads(input("masters", [port; N])));
    });

    /// [`axi::share_writes`], with the sizes of [`AxiSharedReads`].
    pub struct AxiSharedWrites<
        const D: usize, const S: usize, const A: usize, const I: usize, const O: usize, const N: usize,
    > {
        clock: Signal<In, Clock>, masters: [AxiWriteIn<D, S, A, I>; N], bus: AxiWriteOut<D, S, A, O>,
    }
    fn new() = Netlist::build("axi_shared_writes", || {
        let port = WritePort::of(Widths { data: D, address: A, id: I });
        output("bus", axi::share_writes(input("masters", [port; N])));
    });
}
