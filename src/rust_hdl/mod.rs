//! The rust-hdl crate, in both directions.
//!
//! [`import`] makes a netlist of a `#[derive(LogicBlock)]` struct, for Cyclane's simulator and its
//! Verilog, and a [`CrossCheck`] holds that against the block's own `update`. [`blocks`] and
//! [`native`] have Cyclane's blocks with `Signal` ports. The manual's page is `docs/rust-hdl.md`.

mod cross_check;

pub use cross_check::{CrossCheck, CrossCheckError};
#[doc(hidden)]
pub use cyclane_import::rust_hdl::notes;
pub use cyclane_import::rust_hdl::{import, instantiate};
pub use cyclane_ip::{native, rust_hdl as blocks, rust_hdl_block};

/// The core and the widgets of rust-hdl 0.46.0, as the same types that `rust_hdl::prelude` has.
/// Only `#[hdl_gen]` is Cyclane's, which keeps what an import needs.
///
/// Its `Signal`, `Bits`, `Clock` and `Verilog` are not those of [Cyclane's prelude](crate::prelude),
/// so a module takes everything from one, and single names from the other.
pub mod prelude {
    pub use cyclane_import::rust_hdl::hdl_gen;
    pub use rust_hdl_core::prelude::*;
    pub use rust_hdl_widgets::prelude::*;
}
