//! Read others' hardware into a [`Netlist`](cyclane_hdl::Netlist).
//!
//! The feature `verilog` reads Verilog and SystemVerilog through Yosys, and the feature `rust-hdl`
//! reads blocks of the rust-hdl crate.

#[cfg(feature = "rust-hdl")]
pub mod rust_hdl;
pub mod text;
#[cfg(feature = "verilog")]
mod verilog;
#[cfg(feature = "yosys")]
#[doc(hidden)]
pub mod yosys;

#[cfg(feature = "verilog")]
pub use verilog::{ImportedVerilog, VerilogImport, memory_file_tokens};
