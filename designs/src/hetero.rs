//! OpenCL kernels on a heterogeneous multicore, after Miyazaki et al. (2019).
//!
//! ```text
//!  host, 650 MHz                 │  device, 100 MHz
//!  core ┬ second-level cache ─ converter ─┬ crossbar ┬ DRAM
//!  core ┘                        │   unit ┤          ├ global memory
//!                                │   unit ┤          └ dealer
//!                                │  mover ┘
//! ```
//!
//! Every core is the library's [RV32IMF core](cyclane_ip::cpu), which on the host stands in for a
//! Zynq's hard ones. [`system`] builds all of it, and [`device`] the side that is exported. A [`Runtime`]
//! runs the kernels of a [`Program`] over any [`Bus`](cyclane_hdl::Bus).
//!
//! The manual's `docs/hetero.md` has an example.

pub(crate) mod accelerator;
mod argument;
pub mod black_scholes;
mod board;
mod error;
pub mod gaussian;
mod hardware;
mod map;
mod method;
mod profile;
mod program;
mod range;
mod runtime;
#[cfg(feature = "rust-hdl")]
pub mod rust_hdl;
mod settings;
mod workload;

pub use self::argument::{Access, Argument, Buffer, Number, Scalar};
pub use self::board::{DRAM_LATENCY, board, board_with, rest_host};
pub use self::error::{Error, KernelFault, Location};
pub use self::hardware::{device, system};
pub use self::map::hetero as registers;
pub use self::method::{Method, Side};
pub use self::profile::{CoreProfile, Profile};
pub use self::program::{Kernel, Parameter, ParameterKind, Program};
pub use self::range::{MAX_GROUP, Range};
pub use self::runtime::{DEFAULT_PATIENCE, MAX_BUFFER_BYTES, Runtime};
pub use self::settings::{MAX_CORES, Settings};
pub use self::workload::{Execution, Input, Workload};
