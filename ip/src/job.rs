//! Job control: how a host starts an accelerator, stops it, and learns how its work has ended.
//!
//! [`job_register_map!`](crate::job_register_map) declares the registers, and [`JobControl`] is the
//! hardware behind them. The manual's page is `docs/jobs.md`.
//!
//! ```
//! use cyclane_hdl::prelude::*;
//! use cyclane_ip::job::{self, JobControl, Rule};
//!
//! cyclane_ip::job_register_map! {
//!     mod timer {
//!         /// The cycles to wait.
//!         TICKS = setting(0x20, 32);
//!     }
//! }
//!
//! let netlist = job::top("timer", timer::MAP, |file| {
//!     let job = JobControl::new(file, &[Rule::Within(timer::TICKS, 1..=1_000)]);
//!     let ticks = job.latch(file.get(timer::TICKS));
//!     let count = job.core.run(|| Reg::with_reset(unsigned(32)));
//!     count.set(count + 1);
//!     job.progress_when(true.into());
//!     job.finish_when(count.eq(ticks));
//! })?;
//! assert!(netlist.warnings().is_empty());
//! # Ok::<(), cyclane_hdl::Error>(())
//! ```

mod control;
mod fence;
mod map;
mod rule;
mod state;

use cyclane_hdl::prelude::*;
use cyclane_hdl::registers::RegisterMap;

pub use self::control::JobControl;
pub use self::fence::Master;
pub use self::map::{Outcome, register_map, registers};
pub use self::rule::Rule;
use crate::axi::{Axi4Lite, RegisterFile, register_file};

/// The top module of an accelerator, with the pins that a [`Bus`](cyclane_hdl::Bus) expects: `aclk`,
/// `aresetn`, `s_axi_control` for the registers of `map`, and `irq`. `describe` adds the rest.
#[track_caller]
#[hardware]
pub fn top(
    name: &str,
    map: RegisterMap,
    describe: impl FnOnce(&RegisterFile),
) -> Result<Netlist, cyclane_hdl::Error> {
    Netlist::build(name, || {
        Domain::new("aclk").reset_pin("aresetn", Reset::SyncLow).run(|| {
            let file = register_file(map, input("s_axi_control", Axi4Lite::of(12)));
            describe(&file);
            output("irq", file.interrupt);
        });
    })
}
