//! `cyclane sweep channel`: one workload on kernels that each differ from a baseline in one way.

use cyclane_accel::Sweep;
use cyclane_accel::prelude::*;
use cyclane_accel::report::{Report, count};

use super::data::Data;
use super::hardware;
use super::run::{emulate, tolerance};
use crate::channel::kernel::{self, Settings};
use crate::channel::reference::{reference, relative_error};
use crate::channel::scenario::Scenario;
use crate::parts::sweep::{SweepRow, sweep};

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    baseline: hardware::Flags,
}

/// Each kernel, with the flags that make it of `base`. Those that would repeat another are left out.
fn variants(base: Settings) -> Vec<(String, Settings)> {
    let lanes = |lanes: usize| {
        let copies = base.copies.map(|copies| copies.min(lanes));
        (format!("--lanes {lanes}"), Settings { lanes, copies, ..base })
    };
    let copies = |copies: usize| {
        let fewer = Some(copies).filter(|&copies| copies < base.lanes);
        (format!("--copies {copies}"), Settings { copies: fewer, ..base })
    };
    let burst = |burst| (format!("--burst {burst}"), Settings { burst, ..base });
    let parallel_rx = 2 * base.parallel_rx;
    let all = [
        ("baseline".into(), base),
        (format!("--parallel-rx {parallel_rx}"), Settings { parallel_rx, ..base }),
        lanes(base.lanes.div_ceil(2)),
        ("--format f32".into(), Settings { format: Format::F32, ..base }),
        ("--flush-to-zero".into(), Settings { flush_to_zero: true, ..base }),
        copies(base.lanes.div_ceil(3)),
        copies(1),
        burst(4),
        burst(1),
        ("--burst 1 --outstanding 2".into(), Settings { burst: 1, outstanding: 2, ..base }),
    ];
    let mut distinct: Vec<(String, Settings)> = Vec::new();
    for (flags, settings) in all {
        if settings.check().is_ok() && distinct.iter().all(|&(_, other)| other != settings) {
            distinct.push((flags, settings));
        }
    }
    distinct
}

impl Sweep for Flags {
    const NAME: &str = "channel";
    const ABOUT: &str =
        "Lanes, antennas in parallel, formats, copies of the delay buffer, and bursts";

    fn execute(&self) -> Result<Report> {
        let Self { data, baseline } = self;
        let link = data.link(Scenario::enough_knots, |needs| baseline.settings(needs))?;
        let (workload, base) = (&link.workload, baseline.settings(link.workload.needs())?);
        let (expected, mut first) = (reference(workload), None);
        let mut heading = format!("{}\n{}\n\n", link.describe(), hardware::describe(base));
        heading += &format!("{:<26} {:>14} {:>7}  error\n", "", "cycles a slot", "ratio");

        let netlist = |top: &str, settings| Ok(kernel::netlist(top, settings)?);
        sweep(Self::NAME, heading, &variants(base), netlist, |flags, settings, mut host| {
            let source = baseline.source(workload, settings);
            let received = emulate(workload, source, baseline.dram.settings(), host.reborrow())?;
            let cycles = host.sim.cycles().div_ceil(workload.slots() as u64);
            let ratio = cycles as f64 / *first.get_or_insert(cycles) as f64;
            let error = relative_error(received.samples.view(), expected.view());
            let shown = count(cycles as f64).to_string();
            Ok(SweepRow {
                text: format!("{flags:<26} {shown:>14} {ratio:>7.2}  {error:.0e}"),
                json: json!({ "flags": flags, "cycles_per_slot": cycles, "relative_error": error }),
                matches_reference: error <= tolerance(settings.format),
            })
        })
    }
}
