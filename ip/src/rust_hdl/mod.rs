//! Every block as a rust-hdl block, made by [`rust_hdl_block!`](crate::rust_hdl_block).
//!
//! The widths of the ports are type parameters, and `new` takes the generator's settings and checks
//! them against those. The generator's own documentation gives the behaviour. Like rust-hdl's widgets,
//! these blocks start from their power-up values and have no reset.
//!
//! The arithmetic blocks are pipelines. An item enters at an edge at which `valid` and `enable` are
//! 1, `result_valid` marks its result, and nothing moves while `enable` is 0. In floating point,
//! `result_flags` has the packed [`Flags`](crate::float::Flags).

mod aurora;
mod axi;
mod cpu;
mod crossing;
mod embedded;
mod fabric;
mod fixed;
mod float;
mod interfaces;
mod macros;
mod memory;
mod packets;
mod pipelined;
mod ports;
mod stream;

pub use aurora::*;
pub use axi::*;
pub use cpu::*;
pub use crossing::*;
pub use fabric::*;
pub use float::*;
pub use interfaces::*;
pub use memory::*;
pub use packets::*;
pub use stream::*;

pub use self::fixed::*;

/// The types that ports are made of, for declaring a block beside the builder's prelude.
pub mod types {
    pub use rust_hdl_core::prelude::{Bit, Bits, Clock, In, Out, Signal, Signed};

    pub use super::interfaces::*;
}

/// What the macro expands to. Not public API.
#[doc(hidden)]
pub mod support {
    pub use cyclane_hdl::{Error, Netlist};
    pub use rust_hdl_core::prelude::{Block, Logic, Probe, Verilog};

    pub use super::embedded::Embedded;
    pub use super::ports::{Port, Ports, connect_outputs};
}
