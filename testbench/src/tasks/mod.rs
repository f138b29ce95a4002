//! The testbench: async tasks beside a design, and the handles through which they reach it.

mod attach;
mod clock;
mod executor;
mod failure;
mod inout;
mod reset;
mod signal;
mod task;
mod tb;
mod testbench;
mod wait;
mod world;

pub use attach::Attached;
pub use clock::Clk;
pub use failure::Failure;
pub(crate) use failure::{Cause, or_fail};
pub use inout::InOut;
pub use signal::{In, Out};
pub use task::Task;
pub use tb::Tb;
pub use testbench::Testbench;
pub(crate) use wait::described;
pub use wait::{join, race};
