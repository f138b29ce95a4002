//! Timing paths: the clock of each port, and the clock-domain crossings that need constraints.

mod cones;
mod crossings;
mod tracer;

pub use self::{cones::Endpoint, crossings::*, tracer::*};
