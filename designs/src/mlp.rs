//! Dense neural networks, on one board or on up to four that Aurora links join.
//!
//! A [`Plan`] lays a network's [`Shape`] out on lanes and boards, and [`netlist`] is its hardware.
//! [`Parameters`] are one set of weights for it. A [`Rig`] runs the two, and [`reference()`] says
//! what must come out. For a trained [`Model`], a [`Deployment`] chooses the format and the scaling
//! that keep its [`Answers`].
//!
//! ```
//! use cyclane_designs::mlp::{self, Activation, Network, Parameters, Plan, Rig, Settings, Shape};
//! use cyclane_sim::{Engine, Simulator};
//!
//! let network = Network::seeded(&Shape::new(&[8, 16, 4], &[Activation::Relu])?, 1);
//! let (rows, settings) = (mlp::seeded_rows(5, 8, 2)?, Settings::default());
//! let plan = Plan::new(network.shape(), &settings)?;
//! let parameters = Parameters::new(&network, settings.format, rows.view())?;
//!
//! let mut sim = Simulator::new(&mlp::netlist("mlp_top", &plan, None)?, Engine::Interpreted)?;
//! let mut rig = Rig::new(&mut sim, &plan, Default::default())?;
//! rig.start(&parameters)?;
//! let outcome = rig.infer(&parameters, rows.view())?;
//! assert!(mlp::reference(&plan, &parameters, rows.view())?.is_met_by(outcome.outputs.view()));
//! # Ok::<(), mlp::Error>(())
//! ```

pub(crate) mod accelerator;
mod agreement;
mod curve;
mod deployment;
mod driver;
mod element;
mod ending;
mod error;
mod fold;
mod hardware;
mod header;
mod image;
mod model;
mod network;
mod onnx;
mod parameters;
mod plan;
mod reference;
mod rig;
mod rows;
#[cfg(feature = "rust-hdl")]
pub mod rust_hdl;
mod scaling;
mod settings;
mod split;
mod tensors;
mod timeline;

pub use agreement::{Agreement, Answers};
pub use deployment::Deployment;
pub use driver::Driver;
pub use ending::Ending;
pub use error::Error;
pub use hardware::{inference, mlp as registers, multipliers, netlist};
pub use header::c_header;
pub use model::{Architecture, BatchNorm, Model};
pub use network::{Activation, Layer, Network, Shape};
pub use parameters::{LayerFormats, Parameters};
pub use plan::Plan;
pub use reference::{Expected, reference};
pub use rig::{Conditions, Outcome, Rig};
pub use rows::{read_rows, seeded_rows};
pub use scaling::{Scale, Scaling};
pub use settings::{Across, Format, Lanes, Segments, Settings, Split};
pub use timeline::Span;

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
/// The most numbers in a model's file: as many as the most boards could hold.
const MAX_PARAMETERS: usize = MAX_BOARDS * MAX_MEMORY / 2;
/// The longest file of a model, or table of inputs.
const MAX_FILE_BYTES: u64 = 1 << 30;
