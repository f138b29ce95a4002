//! Memories, queues and delay lines.

use cyclane_accel::flags::{Choices, one_of, within};
use cyclane_accel::prelude::*;
use cyclane_hdl::axi::AxiStream;
use cyclane_ip::{self as ip, BlockRam};

use super::far_side;

#[derive(clap::Args)]
#[group(skip)]
pub struct SizeFlags {
    /// The bits of a word
    #[arg(long, value_name = "BITS", default_value_t = 32, value_parser = within::<usize>(1..=4096))]
    width: usize,
    /// The words
    #[arg(long, value_name = "N", default_value_t = 1024, value_parser = within::<usize>(2..=1 << 20))]
    depth: usize,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Ram {
    #[command(flatten)]
    size: SizeFlags,
    /// The ports
    #[arg(long, value_enum, default_value = "simple", ignore_case = true)]
    ports: Ports,
    /// What a port reads while it writes
    #[arg(long, value_parser = one_of(MODES), default_value = "read-first", ignore_case = true)]
    mode: ReadDuringWrite,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Ports {
    /// One that reads and writes
    Single,
    /// One that writes and one that reads
    Simple,
    /// Two that each read and write
    Dual,
}

const MODES: Choices<ReadDuringWrite> = &[
    ("read-first", ReadDuringWrite::ReadFirst, "The old word"),
    ("write-first", ReadDuringWrite::WriteFirst, "The new word"),
    ("no-change", ReadDuringWrite::NoChange, "Nothing"),
];

impl Block for Ram {
    const NAME: &str = "ram";
    const ABOUT: &str = "Block RAM with one port or two (ip::BlockRam)";

    fn describe(&self) {
        let ram = BlockRam { mode: self.mode, ..BlockRam::new(self.size.depth) };
        let word = unsigned(self.size.width);
        let port = |name| input(name, ram.port(word));
        match self.ports {
            Ports::Single => output("word", ip::single_port_ram(ram, port("a"))),
            Ports::Simple => {
                let (write, read) =
                    (input("write", ram.write_port(word)), input("read", ram.read_port()));
                output("word", ip::simple_dual_port_ram(ram, write, read));
            }
            Ports::Dual => output("word", ip::dual_port_ram(ram, port("a"), port("b"))),
        }
    }
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Queue {
    #[command(flatten)]
    size: SizeFlags,
    /// Put the reader on a clock of its own; the depth is then a power of two
    #[arg(long)]
    two_clocks: bool,
}

impl Block for Queue {
    const NAME: &str = "fifo";
    const ABOUT: &str = "A queue in one clock or between two (ip::fifo, ip::two_clock_fifo)";

    fn describe(&self) {
        let items = input("s_axis", AxiStream::of(unsigned(self.size.width))).stream();
        if self.two_clocks {
            let reader = far_side();
            let crossed = items.cross_to(reader, self.size.depth);
            reader.run(|| output("m_axis", AxiStream::new(crossed)));
        } else {
            output("m_axis", AxiStream::new(items.fifo(self.size.depth)));
        }
    }
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Delay {
    /// The bits of an item
    #[arg(long, value_name = "BITS", default_value_t = 32, value_parser = within::<usize>(1..=4096))]
    width: usize,
    /// The longest delay, in items
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = within::<usize>(1..=1 << 20))]
    longest: usize,
}

#[derive(Bundle, Clone, Copy)]
struct Item {
    value: Signal,
    delay: Signal,
}

impl Block for Delay {
    const NAME: &str = "delay";
    const ABOUT: &str = "A delay line of variable length (ip::variable_delay)";

    fn describe(&self) {
        let like = Item { value: unsigned(self.width), delay: unsigned(width_for(self.longest)) };
        let x = input("x", Stream::of(like));
        output("y", x.pipeline(|item| ip::variable_delay(item.value, item.delay, self.longest)));
    }
}
