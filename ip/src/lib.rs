//! Hardware building blocks.
//!
//! The arithmetic works on values in a [`Pipeline`](cyclane_hdl::Pipeline): it takes an input in
//! every cycle, stalls with the pipeline, and needs no latency counted by hand.
//!
//! ```
//! use cyclane_hdl::prelude::*;
//! use cyclane_ip::{Float, Format, StreamExt};
//!
//! let netlist = Netlist::build("multiply_add", || {
//!     let operands = input("x", Stream::of([Float::zero(Format::F32); 3]));
//!     output("y", operands.pipeline(|[a, b, c]| a * b + c));
//! })?;
//! # Ok::<(), cyclane_hdl::Error>(())
//! ```

pub mod aurora;
pub mod axi;
mod complex;
pub mod cpu;
mod crossing;
mod delay;
pub mod fabric;
mod fifo;
pub mod fixed;
pub mod float;
pub mod job;
#[cfg(feature = "rust-hdl")]
pub mod native;
mod operators;
mod ram;
mod require;
#[cfg(feature = "rust-hdl")]
pub mod rust_hdl;
pub mod sigmoid;
mod stream;
mod tree;

pub use complex::Complex;
pub use crossing::{
    TwoClockStatus, handshake, synchronize_bits, synchronize_pulses, synchronize_reset,
    synchronize_value, two_clock_fifo,
};
pub use delay::{VARIABLE_DELAY_LATENCY, variable_delay};
pub use fifo::{Fifo, FifoStatus, Storage, fifo};
pub use float::{Float, Format, Fpu};
pub use ram::{
    BlockRam, RamPort, ReadPort, WritePort, banked_ram, dual_port_ram, replicated_ram,
    replicated_rom, rom, simple_dual_port_ram, single_port_ram, two_clock_dual_port_ram,
    two_clock_simple_dual_port_ram,
};
pub use sigmoid::Sigmoid;
pub use stream::{Arbitration, Beat, Grant, StreamExt, arbiter, merge, merge_packets, once};
pub use tree::{dot, tree};

pub use self::fixed::{Fixed, Q};
