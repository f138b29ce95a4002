//! Blocks that move data between memories and boards.

use cyclane_accel::flags::within;
use cyclane_accel::prelude::*;
use cyclane_ip::Beat;
use cyclane_ip::aurora::{self, Aurora};
use cyclane_ip::axi::{self, Axi4, Axi4Lite, AxiStream, Bursts, Region, Widths, dma};

#[derive(clap::Args)]
#[group(skip)]
pub struct BusFlags {
    /// The bits of data: a power of two
    #[arg(long, value_name = "BITS", default_value_t = 64, value_parser = within::<usize>(32..=1024))]
    width: usize,
    /// The bits of an address
    #[arg(long, value_name = "BITS", default_value_t = 32, value_parser = within::<usize>(16..=64))]
    address_width: usize,
}

impl BusFlags {
    fn widths(&self) -> Widths {
        Widths { address: self.address_width, ..Widths::new(self.width) }
    }
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Dma {
    #[command(flatten)]
    bus: BusFlags,
}

impl Block for Dma {
    const NAME: &str = "dma";
    const ABOUT: &str = "A DMA controller between AXI4 memory and streams (ip::axi::dma)";
    const REGISTERS: &[(&str, RegisterMap)] = &[("s_axi_control", dma::registers::MAP)];

    fn describe(&self) {
        let control = input("s_axi_control", Axi4Lite::of(12));
        let packets = input("s_axis", AxiStream::of(Beat::bytes(self.bus.width / 8))).stream();
        let dma = dma::dma(Bursts::new(self.bus.widths()), control, packets);
        output("m_axi", dma.memory);
        output("m_axis", AxiStream::new(dma.packets));
        output("irq", dma.interrupt);
    }
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Crossbar {
    #[command(flatten)]
    bus: BusFlags,
    /// The masters
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = within::<usize>(1..=16))]
    masters: usize,
    /// The slaves. The top bits of an address give the number of one.
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = within::<usize>(2..=16))]
    slaves: usize,
}

impl Block for Crossbar {
    const NAME: &str = "crossbar";
    const ABOUT: &str = "An AXI4 crossbar (ip::axi::crossbar)";

    fn describe(&self) {
        let size = 1 << (self.bus.address_width - width_for(self.slaves - 1));
        let regions = Vec::from_iter(
            (0..self.slaves as u64).map(|slave| Region { base: slave * size, size }),
        );
        let masters = input("s_axi", vec![Axi4::of(self.bus.widths()); self.masters]);
        output("m_axi", axi::crossbar(masters, &regions));
    }
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Link {
    /// The serial lanes
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = within::<usize>(1..=4))]
    link_lanes: usize,
}

impl Block for Link {
    const NAME: &str = "aurora-link";
    const ABOUT: &str = "One end of an Aurora 8B/10B link, without the reliable layer (ip::aurora)";

    fn describe(&self) {
        let settings = Aurora::new(self.link_lanes);
        let send = input("s_axis", AxiStream::of(settings.beat())).stream();
        let link = aurora::port("link", settings, send, Domain::new("link_rx_clk"));
        output("m_axis", AxiStream::new(link.received));
        output("status", link.status);
    }
}
