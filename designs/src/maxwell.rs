//! Maxwell's equations by the nodal discontinuous Galerkin method, on one board or several.
//!
//! | From the top down | Where |
//! |---|---|
//! | What is solved | A [`Problem`]: a [`Mesh`], its materials and its sources; and a [`Schedule`] |
//! | The reference | [`reference()`], in `f64` |
//! | Datapath and control | [`board_netlist`] for one board, and [`netlist`] for all |
//! | The host | A [`Driver`], on simulated [`boards`] or any other [`Cluster`] |
//!
//! The manual's `docs/maxwell.md` has an example.

pub(crate) mod accelerator;
mod board;
pub mod cavity;
mod driver;
mod element;
mod error;
mod hardware;
mod layout;
mod map;
mod mesh;
mod problem;
mod reference;
#[cfg(feature = "rust-hdl")]
pub mod rust_hdl;
mod schedule;
mod settings;
mod slice;
mod split;
mod stability;
mod system;
mod vtu;

pub use board::{Conditions, boards};
pub use driver::{Cluster, Driver};
pub use element::{ORDERS, ReferenceElement};
pub use error::{Error, LinkDown};
pub use hardware::board_netlist;
pub use map::maxwell as registers;
pub use mesh::{MAX_ELEMENTS, MAX_NODES, Mesh, Tetrahedron};
pub use problem::{Fields, Material, Problem, Source, Waveform};
pub use reference::{reference, relative_error, right_hand_side};
pub use schedule::{Kernels, MAX_STEPS, Schedule};
pub use settings::{Exchange, MAX_BOARDS, Settings};
pub use slice::Plane;
pub use split::Split;
pub use system::{netlist, shares};
pub use vtu::write_vtu;
