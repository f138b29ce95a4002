//! A running design: its state, ports, clocks and snapshots.

pub(crate) mod clock;
pub(crate) mod fingerprint;
pub(crate) mod history;
pub(crate) mod homes;
pub(crate) mod machine;
pub(crate) mod pins;
pub(crate) mod port;
pub(crate) mod simulator;
pub(crate) mod snapshot;
