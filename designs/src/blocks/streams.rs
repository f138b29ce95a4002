//! Blocks that steer streams.

use cyclane_accel::flags::within;
use cyclane_accel::prelude::*;
use cyclane_hdl::axi::AxiStream;
use cyclane_ip::{self as ip, Arbitration, Beat};

use super::far_side;

#[derive(clap::Args)]
#[group(skip)]
pub struct Converter {
    /// The bytes of a beat that comes in
    #[arg(long, value_name = "BYTES", default_value_t = 4, value_parser = within::<usize>(1..=512))]
    from: usize,
    /// The bytes of a beat that goes out
    #[arg(long, value_name = "BYTES", default_value_t = 16, value_parser = within::<usize>(1..=512))]
    to: usize,
}

impl Block for Converter {
    const NAME: &str = "stream";
    const ABOUT: &str = "A width converter and a register slice for AXI4-Stream (ip::StreamExt)";

    fn describe(&self) {
        let beats = input("s_axis", AxiStream::of(Beat::bytes(self.from))).stream();
        output("m_axis", AxiStream::new(beats.convert_width(8 * self.to).register_slice()));
    }
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Merge {
    /// The streams that come in
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = within::<usize>(2..=64))]
    inputs: usize,
    /// The bytes of a beat
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = within::<usize>(1..=512))]
    bytes: usize,
}

impl Block for Merge {
    const NAME: &str = "arbiter";
    const ABOUT: &str = "A round-robin merge of packets (ip::arbiter, ip::merge_packets)";

    fn describe(&self) {
        let sources = input("s_axis", vec![AxiStream::of(Beat::bytes(self.bytes)); self.inputs]);
        let sources = sources.into_iter().map(AxiStream::stream);
        output(
            "m_axis",
            AxiStream::new(ip::merge_packets(Arbitration::RoundRobin, sources, |beat| beat.last)),
        );
    }
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Handshake {
    /// The bits of a value
    #[arg(long, value_name = "BITS", default_value_t = 32, value_parser = within::<usize>(1..=4096))]
    width: usize,
}

impl Block for Handshake {
    const NAME: &str = "crossing";
    const ABOUT: &str = "Whole values from one clock to another (ip::handshake)";

    fn describe(&self) {
        let (values, reader) = (input("s_axis", AxiStream::of(unsigned(self.width))), far_side());
        let crossed = ip::handshake(values.stream(), reader);
        reader.run(|| output("m_axis", AxiStream::new(crossed)));
    }
}
