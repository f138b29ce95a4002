//! The runtime: a design's state and clocks, and their snapshots and history.

pub(crate) mod clock;
mod fingerprint;
pub(crate) mod history;
pub(crate) mod machine;
pub(crate) mod paths;
pub(crate) mod pins;
mod pll;
pub(crate) mod registers;
mod rounds;
pub(crate) mod snapshot;
