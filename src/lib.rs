//! Cycle-accurate hardware design: describe RTL in Rust, simulate it fast, and export Verilog.
//!
//! This crate gathers the others, and its [`prelude`] has what most code needs. Start with [`hdl`].

#[cfg(feature = "rust-hdl")]
pub mod rust_hdl;

#[cfg(feature = "accel")]
pub use cyclane_accel as accel;
#[cfg(feature = "designs")]
pub use cyclane_designs as designs;
#[cfg(feature = "synth")]
#[doc(inline)]
pub use cyclane_export::synth;
pub use {
    cyclane_ip as ip, cyclane_sim as sim, cyclane_testbench as testbench, cyclane_waves as waves,
};

/// Describe hardware, import it from Verilog, and export it.
///
/// [`Netlist::build`](hdl::Netlist::build) runs a function and records the hardware that it
/// describes. The simulator runs that netlist, [`Verilog`](hdl::Verilog) prints it, and
/// [`export`](hdl::export) puts the vendors' projects around it.
pub mod hdl {
    #[doc(inline)]
    pub use cyclane_hdl::*;
    #[cfg(feature = "verilog")]
    #[doc(inline)]
    pub use cyclane_import::{ImportedVerilog, VerilogImport};

    /// A design as a folder that Vivado, Quartus and FuseSoC build as it is. Start with
    /// [`Export`](export::Export).
    pub mod export {
        #[doc(inline)]
        pub use cyclane_export::{
            Device, Direction, Error, Export, Family, Files, Pin, Resources, Update, Written, pins,
        };
        #[doc(no_inline)]
        pub use cyclane_hdl::Vectors;
    }
}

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
    #[doc = include_str!("../docs/verilog.md")]
    struct Verilog;
    #[doc = include_str!("../docs/testbenches.md")]
    struct Testbenches;
    #[doc = include_str!("../docs/export.md")]
    struct Export;
    #[doc = include_str!("../docs/simulation.md")]
    struct Simulation;
    #[doc = include_str!("../docs/import.md")]
    struct Import;
    #[doc = include_str!("../docs/channel.md")]
    struct Channel;
    #[doc = include_str!("../docs/channel-model.md")]
    struct ChannelModel;
    #[doc = include_str!("../docs/matvec.md")]
    struct Matvec;
    #[doc = include_str!("../docs/streams.md")]
    struct Streams;
    #[doc = include_str!("../docs/memories.md")]
    struct Memories;
    #[doc = include_str!("../docs/fixed-point.md")]
    struct FixedPoint;
    #[doc = include_str!("../docs/sigmoid.md")]
    struct Sigmoid;
    #[doc = include_str!("../docs/axi.md")]
    struct Axi;
    #[doc = include_str!("../docs/dma.md")]
    struct Dma;
    #[doc = include_str!("../docs/cpu.md")]
    struct Cpu;
    #[doc = include_str!("../docs/aurora.md")]
    struct Aurora;
    #[doc = include_str!("../docs/fabric.md")]
    struct Fabric;
    #[doc = include_str!("../docs/mlp.md")]
    struct Mlp;
    #[doc = include_str!("../docs/maxwell.md")]
    struct Maxwell;
    #[doc = include_str!("../docs/hetero.md")]
    struct Hetero;
    #[cfg(feature = "rust-hdl")]
    #[doc = include_str!("../docs/guide-rust-hdl.md")]
    struct RustHdlGuide;
    #[cfg(feature = "rust-hdl")]
    #[doc = include_str!("../docs/rust-hdl.md")]
    struct RustHdl;
    #[doc = include_str!("../docs/floating-point.md")]
    struct FloatingPoint;
}
