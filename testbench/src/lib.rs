//! Drive and check a Cyclane simulation, and compare it with other simulators.
//!
//! A [`Testbench`] runs async tasks beside a design, on one thread, inside an ordinary `#[test]`.
//!
//! ```
//! use cyclane_hdl::prelude::*;
//! use cyclane_testbench::Testbench;
//!
//! let netlist = Netlist::build("doubler", || {
//!     output("y", input("x", Stream::of(unsigned(8))).map(|x| x.widening_add(x)));
//! })?;
//! Testbench::new(&netlist).seed(7).run(async |tb| {
//!     tb.source::<u8>("x").stalls(0.3).queue(0..=255);
//!     let doubled = tb.sink::<u16>("y").stalls(0.3).scoreboard();
//!     doubled.expect((0..=255).map(|x| 2 * x));
//!     doubled.drained().await;
//! });
//! # Ok::<(), cyclane_hdl::Error>(())
//! ```

/// Models and a protocol checker for AXI4, AXI4-Lite and AXI4-Stream, and a board made of them.
///
/// A model finds a bus by the prefix of its pins, such as `m_axi` for `m_axi_awaddr`. The bus may be
/// read-only or write-only, and pins that it lacks take the standard's defaults, so AXI4-Lite needs no
/// models of its own. Each model checks the [`Rule`](axi::Rule)s on its bus.
pub mod axi {
    mod channel;
    mod checker;
    mod dram;
    mod master;
    mod memory;
    mod packets;
    mod payload;
    mod rules;

    pub use channel::ChannelStalls;
    pub use checker::Checker;
    pub use dram::{Direction, Dram, DramSettings, Traffic};
    pub use master::{Access, Master, Ticket};
    pub use memory::SparseMemory;
    pub use packets::{PacketSink, PacketSource};
    pub use rules::Rule;

    pub use crate::board::{Board, Fpga, LinkEnd, Slot, Stepper};
    #[cfg(feature = "checkpoints")]
    pub use crate::board::{Checkpoints, Replace};
}

mod board;
mod cable;
#[cfg(feature = "checkpoints")]
mod checkpoint;
mod cosim;
mod coverage;
mod error;
mod model;
#[cfg(feature = "checkpoints")]
#[doc(hidden)]
pub mod output;
mod stream;
mod tasks;

pub use cable::{Cable, Cables, Fibre, Line, Plug};
#[cfg(feature = "checkpoints")]
pub use checkpoint::{Checkpoint, CheckpointError};
pub use cosim::{Lockstep, Partner, Recorder, Replay, Stimulus};
#[doc(hidden)]
pub use cosim::{Verilated, lint};
pub use coverage::Coverage;
/// Makes one test for each seed of a range, from a function that takes a seed.
///
/// Each is a test of its own, so `cargo nextest run --partition` deals them over machines, and its
/// JUnit report names the seed that failed. Attributes before the name go on every test.
///
/// ```
/// fn keeps_order(seed: u64) {
///     // Testbench::new(&netlist).seed(seed).run(...)
/// }
/// cyclane_testbench::regression!(keeps_order, 0..16); // keeps_order::seed_0 and so on
/// ```
pub use cyclane_hdl_macros::regression;
pub use error::Error;
pub use model::{Interface, Model, StallPattern, Stalls, seeded};
pub use stream::{Scoreboard, Sink, Source};
pub use tasks::{Attached, Clk, Failure, In, InOut, Out, Task, Tb, Testbench, join, race};
/// The traits and types behind [`Tb::rng`].
pub use {rand, rand_chacha};

/// `Clone` and `Copy` whatever the type parameter is, which the derives would require to have them.
macro_rules! copy_handles {
    ($($handle:ident),*) => {$(
        impl<T> Clone for $handle<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $handle<T> {}
    )*};
}

use copy_handles;
