//! `cyclane sweep channel`: one workload on kernels that each differ from a baseline in one way.

use crate::channel::kernel::{self, Settings};
use crate::channel::{Scenario, reference, relative_error};
use anyhow::Result;
use cyclane_accel::prelude::*;
use serde_json::json;

use super::{Data, emulate, hardware, tolerance};

use cyclane_accel::report::{self, FORMAT_VERSION, Report, count};

/// The steps of the progress bar for each kernel.
const STEPS: u64 = 1_000;
const CYCLES_BETWEEN_UPDATES: u64 = 1 << 12;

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

impl cyclane_accel::Sweep for Flags {
    const NAME: &str = "channel";
    const ABOUT: &str =
        "Lanes, antennas in parallel, formats, copies of the delay buffer, and bursts";

    fn execute(&self) -> Result<Report> {
        let link = self.data.link(Scenario::enough_knots, |needs| self.baseline.settings(needs))?;
        let (workload, base) = (&link.workload, self.baseline.settings(link.workload.needs())?);
        let (variants, expected) = (variants(base), reference(workload));
        let bar = report::progress(STEPS * variants.len() as u64);

        let mut text = format!("{}\n{}\n\n", link.describe(), hardware::describe(base));
        text += &format!("{:<26} {:>14} {:>7}  error\n", "", "cycles a slot", "ratio");
        let (mut rows, mut first, mut passed) = (Vec::new(), None, true);
        for (index, (flags, settings)) in (0..).zip(variants) {
            bar.set_message(flags.clone());
            let mut sim = Simulator::new(&kernel::netlist("channel_top", settings)?, Engine::Auto)?;
            let source = self.baseline.source(workload, settings)?;
            let mut step = |sim: &mut Simulator, done: f64| {
                sim.step();
                if sim.cycles().is_multiple_of(CYCLES_BETWEEN_UPDATES) {
                    bar.set_position(index * STEPS + (done * STEPS as f64) as u64);
                }
                Ok(())
            };
            let received =
                emulate(workload, source, self.baseline.dram(), Host::new(&mut sim, &mut step))?;

            let cycles = sim.cycles().div_ceil(workload.slots() as u64);
            let ratio = cycles as f64 / *first.get_or_insert(cycles) as f64;
            let error = relative_error(received.samples.view(), expected.view());
            let matches = error <= tolerance(settings.format);
            let (shown, verdict) =
                (count(cycles as f64).to_string(), if matches { "" } else { ", TOO LARGE" });
            text += &format!("{flags:<26} {shown:>14} {ratio:>7.2}  {error:.0e}{verdict}\n");
            rows.push(json!({
                "flags": flags,
                "cycles_per_slot": cycles,
                "relative_error": error,
                "matches_reference": matches,
            }));
            passed &= matches;
        }
        bar.finish_and_clear();
        let json = json!({ "format_version": FORMAT_VERSION, "design": "channel", "rows": rows });
        Ok(Report { text, json, passed })
    }
}
