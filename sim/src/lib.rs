//! Run a Cyclane netlist, cycle by cycle.
//!
//! Instances of one module are stored side by side and evaluated together, in vector lanes.
//!
//! ```
//! use cyclane_hdl::prelude::*;
//! use cyclane_sim::{Engine, Simulator};
//!
//! let netlist = Netlist::build("accumulator", || {
//!     let total = Reg::new(unsigned(16));
//!     total.set(total + input("step", unsigned(16)));
//!     output("total", total);
//! })?;
//! let mut sim = Simulator::new(&netlist, Engine::Interpreted)?;
//! let (step, total) = (sim.input::<u16>("step")?, sim.output::<u16>("total")?);
//! sim.set(step, 7);
//! sim.run(3);
//! assert_eq!(sim.get(total), 21);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod backend;
mod engine;
mod error;
mod ir;
mod lower;
mod observe;
mod opt;
mod passes;
mod plan;
mod runtime;
mod schedule;
mod simulator;
mod value;

pub use engine::{Engine, MOST_STATE_BYTES, Options, Prints};
pub use error::Error;
pub use observe::checks::{CoverPoint, Ending, Violation};
pub use observe::selection::Selection;
pub use runtime::clock::Clock;
pub use runtime::snapshot::Snapshot;
pub use simulator::Simulator;
pub use simulator::analysis::resets::ResetCauses;
pub use simulator::analysis::value_sets::Waits;
pub use simulator::analysis::{Neighbours, Net};
pub use simulator::ports::{Input, Output};
pub use simulator::watch::Watch;
pub use value::PortValue;
