//! The host's side of [job control](cyclane_ip::job): one driver for every accelerator.
//!
//! The manual's page is `docs/jobs.md`.

mod driver;
mod failure;
mod watchdog;

pub use self::driver::JobDriver;
pub use self::failure::{DesignFault, Failure};
pub use self::watchdog::Watchdog;
