//! Describe hardware in Rust.
//!
//! [`Netlist::build`] runs a function and records the hardware that it describes. The simulator
//! runs that [`Netlist`], and [`Verilog`] prints it.
//!
//! ```
//! use cyclane_hdl::prelude::*;
//!
//! #[hardware]
//! fn counter() {
//!     let enable = input("enable", bit());
//!     let count = Reg::with_reset(unsigned(8));
//!     when(enable, || count.set(count + 1));
//!     output("count", count);
//! }
//!
//! let netlist = Netlist::build("counter", counter)?;
//! assert!(Verilog::new(&netlist).to_string().contains("count <= count + 8'd1;"));
//! # Ok::<(), cyclane_hdl::Error>(())
//! ```

extern crate self as cyclane_hdl;

pub mod axi;
mod builder;
mod bus;
mod check;
mod error;
pub mod limits;
mod loops;
#[doc(hidden)]
pub mod macro_support;
pub mod names;
pub mod netlist;
pub mod registers;
mod stream;
pub mod tool;
mod vectors;
pub mod verilog;

pub use builder::*;
pub use bus::{Bus, BusError};
pub use error::Error;
pub use netlist::{Bits, Meaning, Netlist, Part, ReadDuringWrite, Reset, Shape, width_for};
pub use stream::{Beat, Stream};
pub use vectors::{VectorStep, Vectors};
pub use verilog::{Verilog, VerilogFile};

/// Makes a struct of hardware values a [`Bundle`](trait@Bundle).
///
/// `#[bundle(flip)]` marks a [`Wire`] that runs against the bundle's direction, and
/// `#[bundle(skip)]` a field that is not hardware.
pub use cyclane_hdl_macros::Bundle;
/// Makes an enum the states of an [`Fsm`].
pub use cyclane_hdl_macros::State;
/// Names each signal, register, memory and instance after the `let` that binds it.
///
/// The names appear in errors, traces and Verilog. `let mut` bindings are not named.
pub use cyclane_hdl_macros::hardware;
/// Makes a function a module, and each call an instance of it.
///
/// Arguments that are bundles become input ports, and the result becomes the outputs. Other
/// arguments are settings. Calls that describe equal hardware share one definition. Bindings are
/// named as by [`hardware`], and `#[module(name = expression)]` names the definition.
///
/// ```
/// use cyclane_hdl::prelude::*;
///
/// #[module]
/// fn edge_detector(level: Signal) -> Signal {
///     let before = Reg::new(bit());
///     before.set(level);
///     level & !before
/// }
///
/// let netlist = Netlist::build("buttons", || {
///     let buttons = input("buttons", [bit(); 4]);
///     output("pressed", buttons.map(edge_detector));
/// })?;
/// assert_eq!((netlist.modules().len(), netlist.top().instances.len()), (2, 4));
/// # Ok::<(), cyclane_hdl::Error>(())
/// ```
pub use cyclane_hdl_macros::module;

/// What describing hardware needs.
pub mod prelude {
    pub use crate::{
        Bits, BlackBox, Bundle, Domain, Fsm, Memory, Netlist, Pipeline, Pll, ReadDuringWrite, Reg,
        Reset, Signal, Staged, State, Stream, Tristate, Verilog, Wire, assert, assume, bit, cat,
        constant, cover, hardware, inout, input, latch, module, mux, output, refuse, signed,
        unsigned, when, width_for,
    };
}
