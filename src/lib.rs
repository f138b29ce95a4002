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

#[cfg(all(doctest, feature = "designs", feature = "rust-hdl"))]
#[path = "../tests/manual/pages.rs"]
mod manual;
