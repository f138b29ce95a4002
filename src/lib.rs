//! Cycle-accurate hardware design: describe RTL in Rust, simulate it fast, and export Verilog.
//!
//! This crate gathers the others, and its [`prelude`] has what most code needs. Start with [`hdl`].

#[cfg(feature = "rust-hdl")]
pub mod rust_hdl;
#[cfg(feature = "synth")]
pub mod synth;

pub use {
    cyclane_designs as designs, cyclane_hdl as hdl, cyclane_ip as ip, cyclane_sim as sim,
    cyclane_testbench as testbench, cyclane_waves as waves,
};

/// What describing and simulating hardware needs.
pub mod prelude {
    pub use cyclane_hdl::prelude::*;
    pub use cyclane_ip::{Complex, Fixed, Float, Format, Q, StreamExt, tree};
    pub use cyclane_sim::{Clock, Engine, Selection, Simulator};
    pub use cyclane_testbench::{Partner, Stalls, Tb, Testbench, join, race};
}

/// The manual's code, which `cargo test` compiles and runs.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/guide.md")]
    struct Guide;
    #[doc = include_str!("../docs/builder.md")]
    struct Builder;
    #[doc = include_str!("../docs/testbenches.md")]
    struct Testbenches;
    #[doc = include_str!("../docs/export.md")]
    struct Export;
    #[doc = include_str!("../docs/simulation.md")]
    struct Simulation;
    #[doc = include_str!("../docs/import.md")]
    struct Import;
    #[doc = include_str!("../docs/aurora.md")]
    struct Aurora;
    #[doc = include_str!("../docs/fabric.md")]
    struct Fabric;
    #[cfg(feature = "rust-hdl")]
    #[doc = include_str!("../docs/guide-rust-hdl.md")]
    struct RustHdlGuide;
    #[cfg(feature = "rust-hdl")]
    #[doc = include_str!("../docs/rust-hdl.md")]
    struct RustHdl;
    #[doc = include_str!("../docs/floating-point.md")]
    struct FloatingPoint;
}
