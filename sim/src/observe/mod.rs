//! Looking into a running design: probes, traces and checks.

pub(crate) mod checks;
pub(crate) mod listing;
pub(crate) mod observer;
mod patterns;
pub(crate) mod selection;
mod timescale;
pub(crate) mod tracer;
