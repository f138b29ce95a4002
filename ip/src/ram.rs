//! Block RAM and ROM: their settings and ports.

mod many_ports;
mod rom;
mod simple;
mod symmetric;

use cyclane_hdl::prelude::*;

pub use many_ports::{banked_ram, replicated_ram};
pub use rom::{replicated_rom, rom};
pub use simple::{simple_dual_port_ram, two_clock_simple_dual_port_ram};
pub use symmetric::{dual_port_ram, single_port_ram, two_clock_dual_port_ram};

/// The settings of a block RAM or ROM.
///
/// Every form takes an access on each port in every cycle, and gives read data
/// [`latency`](Self::latency) cycles later. Past the end a read gives zero and a write does nothing.
///
/// A port's signals are plain, or in a [`Pipeline`]. Then the port acts only for valid items, stalls
/// with the pipeline, and gives its data `latency` stages later.
#[derive(Clone, Copy, Debug)]
pub struct BlockRam<'a> {
    /// The number of words.
    pub depth: usize,
    /// What a port reads while it writes.
    pub mode: ReadDuringWrite,
    /// Whether read data passes a second register, for a faster clock.
    pub output_register: bool,
    /// The first words at power-up, [packed](Bundle::pack). The others are zero.
    pub contents: &'a [Bits],
    /// Whether the simulator reports two ports that use one word at once, of which one writes.
    pub report_collisions: bool,
}

impl<'a> BlockRam<'a> {
    /// `depth` words of zero, read-first, with no output register. Collisions are reported.
    pub fn new(depth: usize) -> Self {
        Self {
            depth,
            mode: ReadDuringWrite::default(),
            output_register: false,
            contents: &[],
            report_collisions: true,
        }
    }

    /// As [`new`](Self::new), with just the words of `contents`.
    pub fn holding(contents: &'a [Bits]) -> Self {
        Self { contents, ..Self::new(contents.len()) }
    }

    /// The cycles from an address to its data: 1, or 2 with the output register.
    pub fn latency(self) -> usize {
        1 + usize::from(self.output_register)
    }

    /// Address zero, which also stands for the type of addresses.
    pub fn address(self) -> Signal {
        unsigned(width_for(self.depth.saturating_sub(1)))
    }

    /// An idle port for words of the same type as `like`, which also stands for the type of ports.
    pub fn port<T: Bundle>(self, like: T) -> RamPort<T> {
        RamPort { enable: bit(), write: bit(), address: self.address(), data: like.zeroed() }
    }

    /// As [`port`](Self::port), for one that only reads.
    pub fn read_port(self) -> ReadPort {
        ReadPort { enable: bit(), address: self.address() }
    }

    /// As [`port`](Self::port), for one that only writes.
    pub fn write_port<T: Bundle>(self, like: T) -> WritePort<T> {
        WritePort { enable: bit(), address: self.address(), data: like.zeroed() }
    }

    /// The words, with no ports yet. `style` is the attribute that asks for block RAM.
    #[track_caller]
    fn words<T: Bundle>(self, like: &T, style: &str) -> Memory<T> {
        let like = like.zeroed();
        let width = like.pack().width();
        let contents = self.contents.iter().enumerate().map(|(index, word)| {
            if word.width() != width {
                let given = word.width();
                refuse(format!("word {index} of the contents has {given} bits, not {width}"));
            }
            like.unpack(constant(word.clone()))
        });
        let words = Memory::new(like.clone(), self.depth).named("words");
        let words = words.attribute(style, "block").with_contents(contents);
        if self.report_collisions { words.report_collisions() } else { words }
    }

    /// `data` after the output register, if there is one.
    #[track_caller]
    fn output<T: Bundle>(self, data: T) -> T {
        if self.output_register { next_cycle(data).named("output") } else { data }
    }
}

/// The inputs of a port that reads and writes.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct RamPort<T> {
    /// While it is 0 the port does nothing, and its read data holds.
    pub enable: Signal,
    /// One write enable, or one for each byte. Bit 0 is for the low bits of the packed word.
    pub write: Signal,
    /// The word to read, and to write.
    pub address: Signal,
    /// What to write.
    pub data: T,
}

/// The inputs of a port that only reads.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct ReadPort {
    /// While it is 0 the read data holds.
    pub enable: Signal,
    /// The word to read.
    pub address: Signal,
}

impl ReadPort {
    /// A port that reads `address` in every cycle, or for every item of its pipeline.
    pub fn at(address: Signal) -> Self {
        Self { enable: true.into(), address }
    }

    #[track_caller]
    fn read<T: Bundle>(self, words: &Memory<T>) -> T {
        words.read_if(self.address, for_items(self.enable, &self))
    }
}

/// The inputs of a port that only writes.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct WritePort<T> {
    /// One write enable, or one for each byte. Bit 0 is for the low bits of the packed word.
    pub enable: Signal,
    /// The word to write.
    pub address: Signal,
    /// What to write.
    pub data: T,
}

/// The `enable` of `port`, less the bubbles of its pipeline.
#[track_caller]
fn for_items(enable: Signal, port: &impl Bundle) -> Signal {
    if port.stage().is_some() { enable & port.valid() } else { enable }
}

/// `value` a cycle later or, in a pipeline, a stage later.
#[track_caller]
fn next_cycle<T: Bundle>(value: T) -> T {
    if value.stage().is_some() { value.reg() } else { crate::delay::delayed(value) }
}
