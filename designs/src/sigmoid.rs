//! The sigmoid block between two streams.
//!
//! ```
//! use cyclane_designs::sigmoid::Unit;
//! use cyclane_ip::Sigmoid;
//!
//! let unit = Unit::Fixed(Sigmoid::published());
//! assert!(unit.netlist("sigmoid_top")?.warnings().is_empty());
//! assert_eq!([0.0, 9.0].map(|x| unit.reference(x)), [0.5, 1.0]);
//! # Ok::<(), cyclane_hdl::Error>(())
//! ```

pub(crate) mod accelerator;
#[cfg(feature = "rust-hdl")]
pub mod rust_hdl;
mod unit;

pub use unit::Unit;
