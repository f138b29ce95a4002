//! Looking into a running design: probes, traces, checks and wiring.

pub(crate) mod checks;
pub(crate) mod inside;
pub(crate) mod observer;
pub(crate) mod paths;
pub(crate) mod reachable;
pub(crate) mod resets;
pub(crate) mod selection;
pub(crate) mod timescale;
pub(crate) mod trace;
pub(crate) mod watch;
pub(crate) mod wiring;
