//! Two boards, each with its own clock, that pass bytes over Aurora and its reliable layer.
//!
//! [`netlist`] is one board. A [`Transfer`] puts two of them and a cable into one simulation, and a
//! [`Driver`] is the host of both. The reference is the input itself.
//!
//! ```
//! use cyclane_designs::aurora::{Driver, Transfer};
//! use cyclane_sim::{Engine, Simulator};
//!
//! let transfer = Transfer { lanes: 2, bit_error_rate: 1e-5, ..Transfer::default() };
//! let mut sim = Simulator::new(&transfer.netlist("boards")?, Engine::Interpreted)?;
//! let delivery = Driver::new(&mut sim, &transfer, b"over the wire")?.finish(&mut sim)?;
//! assert_eq!(delivery.bytes, b"over the wire");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod accelerator;
mod board;
mod driver;
mod error;
#[cfg(feature = "rust-hdl")]
pub mod rust_hdl;
mod transfer;

pub use board::netlist;
pub use driver::{Delivery, Driver};
pub use error::Error;
pub use transfer::Transfer;
