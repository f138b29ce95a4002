//! Timing paths: the clock of each port, the clocks that the design makes, and the clock-domain crossings that need constraints.

mod clocks;
mod cones;
mod crossings;
mod tracer;

pub use self::{clocks::*, cones::Endpoint, crossings::*, tracer::*};
