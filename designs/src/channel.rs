//! 5G NR channel apply (Carboni 2020): samples pass through a time-varying multipath channel.
//!
//! A [`Workload`] is the data of one run. It comes from a user's arrays, or from a [`Scenario`]:
//! an OFDM waveform and a channel model of 3GPP TR 38.901. [`reference()`] says what the hardware
//! must make of it. The [`kernel`] is the whole accelerator. [`netlist`] is its datapath alone, behind
//! stream ports, and a [`Driver`] feeds that.
//!
//! ```
//! use cyclane_designs::channel::{Driver, Scenario, Size, netlist, reference, relative_error};
//! use cyclane_sim::{Engine, Simulator};
//!
//! let scenario = Scenario { model: "cdl-d".parse()?, tx: 2, samples: 64, ..Scenario::default() };
//! let workload = scenario.workload()?;
//! let size = Size::of(&workload);
//! let mut sim = Simulator::new(&netlist("channel_top", size)?, Engine::Interpreted)?;
//! let received = Driver::new(&mut sim, size, &workload)?.finish(&mut sim)?;
//! assert!(relative_error(received.view(), reference(&workload).view()) < 1e-12);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod accelerator;
mod datapath;
mod error;
pub mod kernel;
mod limits;
mod model;
mod ofdm;
mod reference;
#[cfg(feature = "rust-hdl")]
pub mod rust_hdl;
mod scenario;
pub mod sigmf;
mod workload;

pub use datapath::{Driver, Pace, Size, netlist};
pub use error::Error;
pub use limits::{MAX_ANTENNAS, MAX_DELAY, MAX_ELEMENTS, MAX_SAMPLES, MAX_TAPS};
pub use model::Model;
pub use model::cdl::{Panel, Pattern};
pub use model::rays::ProfilePath;
pub use model::tdl::Correlation;
pub use ofdm::SAMPLE_RATE;
pub use reference::{reference, relative_error};
pub use scenario::Scenario;
pub use workload::{Needs, Workload};
