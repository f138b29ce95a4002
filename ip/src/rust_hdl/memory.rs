//! Block RAM and ROM, with `A` address bits, words of `W` bits and `B` write enables.

use cyclane_hdl::prelude::{Domain, Netlist, input, output, unsigned};

use super::types::*;
use crate::{BlockRam, RamPort, WritePort, rust_hdl_block};

type Word = cyclane_hdl::Signal;

fn port(ram: BlockRam, width: usize, enables: usize) -> RamPort<Word> {
    RamPort { write: unsigned(enables), ..ram.port(unsigned(width)) }
}

fn write_port(ram: BlockRam, width: usize, enables: usize) -> WritePort<Word> {
    WritePort { enable: unsigned(enables), ..ram.write_port(unsigned(width)) }
}

rust_hdl_block! {
    /// [`single_port_ram`](crate::single_port_ram).
    pub struct SinglePortRam<const A: usize, const W: usize, const B: usize> {
        clock: Signal<In, Clock>, port: RamIn<A, W, B>, data: Signal<Out, Bits<W>>,
    }
    fn new(ram: BlockRam) = Netlist::build("ram", || {
        output("data", crate::single_port_ram(ram, input("port", port(ram, W, B))));
    });

    /// [`simple_dual_port_ram`](crate::simple_dual_port_ram).
    pub struct SimpleDualPortRam<const A: usize, const W: usize, const B: usize> {
        clock: Signal<In, Clock>, write: WriteIn<A, W, B>, read: ReadIn<A>, data: Signal<Out, Bits<W>>,
    }
    fn new(ram: BlockRam) = Netlist::build("ram", || {
        let write = input("write", write_port(ram, W, B));
        output("data", crate::simple_dual_port_ram(ram, write, input("read", ram.read_port())));
    });

    /// [`two_clock_simple_dual_port_ram`](crate::two_clock_simple_dual_port_ram).
    pub struct TwoClockSimpleDualPortRam<const A: usize, const W: usize, const B: usize> {
        write_clock: Signal<In, Clock>, write: WriteIn<A, W, B>,
        read_clock: Signal<In, Clock>, read: ReadIn<A>, data: Signal<Out, Bits<W>>,
    }
    fn new(ram: BlockRam) = Netlist::build("ram", || Domain::new("write_clock").run(|| {
        let (write, reader) = (input("write", write_port(ram, W, B)), Domain::new("read_clock"));
        let read = reader.run(|| input("read", ram.read_port()));
        output("data", crate::two_clock_simple_dual_port_ram(ram, write, read, reader));
    }));

    /// [`dual_port_ram`](crate::dual_port_ram). `data` is that of `a`, and then that of `b`.
    pub struct DualPortRam<const A: usize, const W: usize, const B: usize> {
        clock: Signal<In, Clock>, a: RamIn<A, W, B>, b: RamIn<A, W, B>, data: [Signal<Out, Bits<W>>; 2],
    }
    fn new(ram: BlockRam) = Netlist::build("ram", || {
        let [a, b] = ["a", "b"].map(|name| input(name, port(ram, W, B)));
        output("data", crate::dual_port_ram(ram, a, b));
    });

    /// [`two_clock_dual_port_ram`](crate::two_clock_dual_port_ram), with the ports of a [`DualPortRam`].
    pub struct TwoClockDualPortRam<const A: usize, const W: usize, const B: usize> {
        a_clock: Signal<In, Clock>, a: RamIn<A, W, B>,
        b_clock: Signal<In, Clock>, b: RamIn<A, W, B>, data: [Signal<Out, Bits<W>>; 2],
    }
    fn new(ram: BlockRam) = Netlist::build("ram", || Domain::new("a_clock").run(|| {
        let (a, other) = (input("a", port(ram, W, B)), Domain::new("b_clock"));
        let b = other.run(|| input("b", port(ram, W, B)));
        output("data", crate::two_clock_dual_port_ram(ram, a, b, other));
    }));

    /// [`replicated_ram`](crate::replicated_ram), with `N` read ports.
    pub struct ReplicatedRam<const A: usize, const W: usize, const B: usize, const N: usize> {
        clock: Signal<In, Clock>, write: WriteIn<A, W, B>, read: [ReadIn<A>; N], data: [Signal<Out, Bits<W>>; N],
    }
    fn new(ram: BlockRam) = Netlist::build("ram", || {
        let write = input("write", write_port(ram, W, B));
        output("data", crate::replicated_ram(ram, write, input("read", vec![ram.read_port(); N])));
    });

    /// [`banked_ram`](crate::banked_ram), with `M` write ports and `N` read ports.
    pub struct BankedRam<const A: usize, const W: usize, const B: usize, const M: usize, const N: usize> {
        clock: Signal<In, Clock>, write: [WriteIn<A, W, B>; M],
        read: [ReadIn<A>; N], data: [Signal<Out, Bits<W>>; N],
    }
    fn new(ram: BlockRam, banks: usize) = Netlist::build("ram", || {
        let writes = input("write", vec![write_port(ram, W, B); M]);
        output("data", crate::banked_ram(ram, banks, writes, input("read", vec![ram.read_port(); N])));
    });

    /// [`rom`](crate::rom) or, with `N` ports, [`replicated_rom`](crate::replicated_rom).
    pub struct Rom<const A: usize, const W: usize, const N: usize> {
        clock: Signal<In, Clock>, read: [ReadIn<A>; N], data: [Signal<Out, Bits<W>>; N],
    }
    fn new(rom: BlockRam) = Netlist::build("rom", || {
        output("data", crate::replicated_rom(rom, input("read", vec![rom.read_port(); N])));
    });
}
