//! Looking into a running design: probes, traces and checks.

pub(crate) mod checks;
mod format;
pub(crate) mod listing;
pub(crate) mod monitor;
pub(crate) mod observer;
mod patterns;
pub(crate) mod prints;
pub(crate) mod selection;
mod timescale;
pub(crate) mod tracer;
