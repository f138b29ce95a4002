//! Maxwell's equations by the nodal discontinuous Galerkin method, on one board or several.
//!
//! A [`Problem`] is a [`Mesh`] with its materials and sources, and [`reference()`] solves it in `f64`.
//! [`netlist`] builds the accelerator, a [`Rig`] puts its simulation on boards, and a [`Driver`] runs
//! the problem on those, or on any other [`Cluster`].
//!
//! ```
//! use cyclane_designs::maxwell::{self, Conditions, Driver, Mesh, Problem, Rig, Settings, Split, cavity};
//! use cyclane_sim::{Engine, Simulator};
//!
//! let problem = Problem::new(Mesh::cube(1)?.scaled(0.5)?, 1)?;
//! let (start, schedule) = (cavity::start(&problem), problem.schedule(0.05, None)?);
//! let (settings, split) = (Settings::new(problem.element()), Split::new(problem.mesh(), 1)?);
//!
//! let mut sim = Simulator::new(&maxwell::netlist("maxwell_top", &settings)?, Engine::Interpreted)?;
//! let mut rig = Rig::new(&mut sim, &settings.exchange, Conditions::default())?;
//! let mut driver = Driver::new(&mut rig, &settings.exchange, &problem, &split)?;
//! driver.set_fields(&start)?;
//! driver.run(schedule)?;
//! let expected = maxwell::reference(&problem, start, schedule);
//! assert!(maxwell::relative_error(&driver.fields()?, &expected) < 1e-6);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod accelerator;
pub mod cavity;
mod driver;
mod element;
mod error;
mod hardware;
mod image;
mod layout;
mod map;
mod mesh;
mod problem;
mod reference;
mod rig;
#[cfg(feature = "rust-hdl")]
pub mod rust_hdl;
mod schedule;
mod settings;
mod slice;
mod split;
mod system;
mod vtu;

pub use driver::{Cluster, Driver, HostDelay};
pub use element::{Element, ORDERS};
pub use error::{Error, Failure, Site};
pub use hardware::board_netlist;
pub use map::maxwell as registers;
pub use mesh::{MAX_ELEMENTS, Mesh, Tetrahedron};
pub use problem::{Fields, MAX_NODES, Material, Problem, Source, Waveform};
pub use reference::{reference, relative_error, right_hand_side};
pub use rig::{Conditions, Rig};
pub use schedule::{Kernels, MAX_STEPS, Schedule};
pub use settings::{Exchange, MAX_BOARDS, Settings};
pub use slice::Plane;
pub use split::Split;
pub use system::{netlist, shares};
pub use vtu::write_vtu;
