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
//! ```no_run
//! use cyclane_designs::hetero::{self, Access, Method, Program, Range, Runtime, Settings};
//! use cyclane_sim::{Engine, Simulator};
//!
//! let source = "kernel void scale(global float *x, float by) { x[get_global_id(0)] *= by; }";
//! let kernel = Program::build("scale.cl", source)?.kernel("scale")?;
//!
//! let sim = Simulator::new(&hetero::system("hetero_top", Settings::default())?, Engine::Auto)?;
//! let mut runtime = Runtime::new(hetero::board(sim)?)?;
//! let x = runtime.buffer(Access::ReadWrite, &[1.0f32, 2.0, 3.0, 4.0])?;
//! let report = runtime.run(&kernel, &[x.into(), 0.5f32.into()], Range::line(4), Method::Both)?;
//! assert_eq!(runtime.read::<f32>(x)?, [0.5, 1.0, 1.5, 2.0]);
//! println!("{} s", report.seconds());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod accelerator;
mod argument;
pub mod black_scholes;
mod error;
pub mod gaussian;
mod hardware;
mod map;
mod program;
mod range;
mod report;
mod runtime;
#[cfg(feature = "rust-hdl")]
pub mod rust_hdl;
mod settings;
mod workload;

pub use self::argument::{Access, Argument, Buffer, Element, Scalar};
pub use self::error::{Error, Fault, Place};
pub use self::hardware::{board, device, rest_host, system};
pub use self::map::hetero as registers;
pub use self::program::{Kernel, Kind, Parameter, Program};
pub use self::range::{MAX_GROUP, Range};
pub use self::report::{CoreReport, Report, Side};
pub use self::runtime::{DEFAULT_PATIENCE, MAX_BUFFER_BYTES, Method, Runtime};
pub use self::settings::{MAX_CORES, Settings};
pub use self::workload::{Outcome, Value, Workload};
