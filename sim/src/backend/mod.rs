//! The engines that run a schedule, and the state that they run on.

pub(crate) mod compiled;
pub(crate) mod interpreted;
pub(crate) mod state;
