//! AXI4, AXI4-Lite and AXI4-Stream as bundles, with the pin names that vendor tools recognise.
//!
//! A bus is a value that its master makes and its slave consumes. Each request channel is a plain
//! [`Stream`](crate::Stream), and each response channel a [`Reply`], so all stream blocks apply.
//!
//! ```
//! use cyclane_hdl::axi::{Axi4, Widths};
//! use cyclane_hdl::prelude::*;
//!
//! let netlist = Netlist::build("bridge", || {
//!     output("m_axi", input("s_axi", Axi4::of(Widths::new(128))));
//! })?;
//! assert!(netlist.top().outputs.iter().any(|pin| pin.name == "m_axi_awaddr"));
//! # Ok::<(), cyclane_hdl::Error>(())
//! ```

mod channels;
mod payload;
mod stream;

pub use channels::{Axi4, Axi4Lite, AxiBus, ReadPort, Reply, WritePort};
pub use payload::{
    Address, Burst, LiteAddress, LiteReadData, LiteResponse, ReadData, Resp, Response, Widths,
    WriteData, WriteWord,
};
pub use stream::AxiStream;

/// No burst crosses a multiple of this many bytes.
pub const PAGE_BYTES: usize = 4096;
