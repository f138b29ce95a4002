//! The matrix-vector product of the LFRic weather model (Alghamdi et al.).
//!
//! Each cell of a mesh is a column of levels, and each level has a small matrix. A [`Workload`] holds
//! the matrices and vectors of all cells, and [`reference()`] says what the hardware must make of it.
//! In the mapped [`Form`], vectors are gathered from one field and added into another through
//! [`Dofmaps`], such as those of a [`Mesh`]. A [`block()`] multiplies, [`netlist`] puts blocks behind
//! memory ports, and a [`Driver`] runs that system over any [`Bus`](cyclane_hdl::Bus).
//!
//! ```
//! use cyclane_designs::matvec::{Driver, Mesh, Schedule, Settings, Shape, Workload};
//! use cyclane_designs::matvec::{netlist, reference};
//! use cyclane_sim::{Engine, Simulator};
//! use cyclane_testbench::axi::{Board, DramSettings};
//!
//! let shape = Shape { levels: 2, ..Shape::PUBLISHED };
//! let workload = Workload::seeded_fields(Mesh::cubed_sphere(1)?.dofmaps(shape)?, 1);
//! let settings = Settings { blocks: 2, ports: 2, ..Settings::of(&workload) };
//! let sim = Simulator::new(&netlist("matvec_top", settings)?, Engine::Interpreted)?;
//! let mut driver = Driver::new(Board::new(sim, DramSettings::default())?)?;
//! let (field, _cycles) = driver.run(&workload, Schedule::Streamed)?;
//! assert_eq!(field, reference(&workload, settings.block.arithmetic));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod accelerator;
mod arithmetic;
mod block;
mod counters;
mod dofmaps;
mod driver;
mod error;
mod job;
mod layout;
mod mesh;
mod reference;
#[cfg(feature = "rust-hdl")]
pub mod rust_hdl;
mod settings;
mod shape;
mod system;
mod workload;

pub use arithmetic::Arithmetic;
pub use block::{BlockMode, Product, block};
pub use dofmaps::Dofmaps;
pub use driver::{Cycles, Driver};
pub use error::{Error, MAX_ELEMENTS};
pub use job::{DescriptorTable, MatvecJob, Schedule};
pub use layout::PORT_BYTES;
pub use mesh::{Cell, Mesh};
pub use reference::{is_bit_equal, plain_reference, reference, relative_error};
pub use settings::{BlockSettings, MAX_PORTS, Settings};
pub use shape::{Form, Shape};
pub use system::{netlist, registers};
pub use workload::Workload;
