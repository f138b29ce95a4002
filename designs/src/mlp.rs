//! Dense neural networks, on one board or on up to four that Aurora links join.
//!
//! A [`Plan`] lays a network's [`Shape`] out on lanes and boards, and [`netlist`] is its hardware.
//! [`Parameters`] are one set of weights for it. A [`Rig`] runs the two, and [`reference()`] says
//! what must come out. For a trained [`Model`], a [`Deployment`] chooses the format and the scaling
//! that keep its [`Answers`].
//!
//! The manual's page, with an example, is `docs/mlp.md`.

// What it computes.
mod agreement;
mod error;
mod import;
mod model;
mod network;
mod postprocess;

// Its numbers in the hardware's format.
mod curve;
mod deployment;
mod parameters;
mod reference;
mod scaling;

// The hardware.
mod hardware;
mod image;
mod plan;
#[cfg(feature = "rust-hdl")]
pub mod rust_hdl;
mod settings;
mod split;

// The host.
pub(crate) mod accelerator;
mod c_header;
mod driver;
mod rig;
mod timeline;

pub use agreement::{Agreement, Answers};
pub use c_header::c_header;
pub use deployment::Deployment;
pub use driver::Driver;
pub use error::Error;
pub use hardware::{LoadFault, inference, mlp as registers, multipliers, netlist};
pub use import::{Architecture, BatchNorm, read_rows};
pub use model::Model;
pub use network::{Activation, Layer, Network, Shape, seeded_rows};
pub use parameters::{LayerFormats, Parameters};
pub use plan::Plan;
pub use postprocess::Postprocess;
pub use reference::{Expected, reference};
pub use rig::{Conditions, Inferences, Rig};
pub use scaling::{Scale, Scaling};
pub use settings::{Across, Format, Lanes, Segments, Settings, Split};
pub use timeline::Activity;

/// The most layers.
pub const MAX_LAYERS: usize = 256;
/// The most inputs of a layer, and the most neurons.
pub const MAX_WIDTH: usize = 1 << 16;
/// The most lanes in a set.
pub const MAX_LANES: usize = 1 << 10;
/// The most boards.
pub const MAX_BOARDS: usize = 4;
/// The most bytes of memory on a board.
pub const MAX_MEMORY: usize = 64 << 20;
