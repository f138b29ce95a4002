//! The channel as an accelerator: registers on AXI4-Lite, an interrupt, and data in a card's memory.
//!
//! ```text
//!              ┌─ samples ─────────────────────────┐
//! m_axi ─ read ┤                                   ├─ datapath ─ store ─ write ─ m_axi
//!              └─ a table, or rays ─ generator ────┘
//! ```
//!
//! [`netlist`] builds it with some [`Settings`], and a [`Driver`] runs it over any
//! [`Bus`](cyclane_hdl::Bus).
//!
//! ```
//! use cyclane_designs::channel::kernel::{Driver, Settings, Source, netlist};
//! use cyclane_designs::channel::{Scenario, reference, relative_error};
//! use cyclane_sim::{Engine, Simulator};
//! use cyclane_testbench::axi::{Board, DramSettings};
//!
//! let scenario = Scenario { model: "tdl-d".parse()?, tx: 1, samples: 64, ..Scenario::default() };
//! let workload = scenario.workload()?;
//! let netlist = netlist("channel_top", Settings::of(&workload))?;
//! let board = Board::new(Simulator::new(&netlist, Engine::Interpreted)?, DramSettings::default())?;
//! let received = Driver::new(board)?.run(&workload, Source::Rays)?;
//! assert!(relative_error(received.view(), reference(&workload).view()) < 1e-12);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod coefficients;
mod control;
mod cordic;
mod driver;
mod generator;
mod layout;
mod loops;
mod map;
mod plan;
mod request;
mod rows;
mod settings;

use cyclane_hdl::prelude::*;
use cyclane_ip::axi::{Axi4, RegisterFile, join_halves, share_reads};
use cyclane_ip::{float, job};

pub use self::driver::{DelayTooLong, Driver};
pub use self::layout::{ChannelJob, Source};
pub use self::map::{MAX_RAYS, channel as registers};
pub use self::settings::{Limits, Settings};
pub use cyclane_accel::job::Failure;

use self::coefficients::coefficients;
use self::control::control;
use self::plan::plan;
use self::request::{DelayWrite, Request};
use super::datapath::datapath;
use super::error::Error;

/// The kernel, as the top module `name`, with the pins that a [`Bus`](cyclane_hdl::Bus) expects.
///
/// # Errors
///
/// Settings that are out of range.
pub fn netlist(name: &str, settings: Settings) -> Result<Netlist, Error> {
    settings.check()?;
    let floats =
        float::Settings { flush_to_zero: settings.flush_to_zero, ..float::Settings::current() };
    Ok(job::top(name, registers::MAP, |file| floats.run(|| kernel(settings, file)))?)
}

#[hardware]
fn kernel(settings: Settings, file: &RegisterFile) {
    let (job, request, delay_write) = control(settings, file);
    let (port, progress) = job.core.run(|| core(settings, request, delay_write));
    job.progress_when(progress.takes_sample);
    job.finish_when(progress.is_finished);
    job.fail_when(progress.has_bad_delay, progress.tap);

    let fenced = job.fence(port);
    output("m_axi", join_halves(fenced.write, fenced.read));
}

/// What the core tells the control.
#[derive(Bundle, Clone, Copy)]
struct CoreStatus {
    takes_sample: Signal,
    /// Whether all the output has been written, and the memory has answered.
    is_finished: Signal,
    /// Whether `tap` was found to have a delay longer than the lead-in.
    has_bad_delay: Signal,
    tap: Signal,
}

/// Runs one job, from the end of its reset.
#[module]
fn core(settings: Settings, request: Request, delay_write: DelayWrite) -> (Axi4, CoreStatus) {
    let plan = plan(settings, request);
    let (sample_port, x) = rows::fetch(settings, request, plan.is_ready);
    let (record_port, h, (has_bad_delay, tap)) = coefficients(settings, request, plan, delay_write);
    let y =
        datapath(settings.size(), settings.parallel_rx, settings.buffers(), plan.datapath, x, h);
    let (write, is_finished) = rows::store(settings, request, y);

    let progress =
        CoreStatus { takes_sample: x.fire(), is_finished, has_bad_delay, tap: tap.widen(16) };
    (Axi4 { write, read: share_reads([sample_port, record_port]) }, progress)
}
