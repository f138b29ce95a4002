//! The command `bench`.

mod threads;

use std::time::Instant;

use anyhow::{Context, Result};
use cyclane_sim::{Engine, Options, Prints, Simulator};
use cyclane_testbench::{Stimulus, Verilated};
use indicatif::ProgressBar;
use serde_json::json;

use crate::accelerator::{Accelerator, top_name};
use crate::host::run_at_most;
use crate::report::{self, Report, count, table};

/// The flags that speed Verilator up on every design.
const VERILATOR_FLAGS: &[&str] =
    &["-O3", "--x-assign", "fast", "--x-initial", "fast", "--no-assert"];

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// Time this many cycles from the start of the workload, or all if it is shorter
    #[arg(long, value_name = "N", default_value_t = 250_000, value_parser = clap::value_parser!(u64).range(1..=10_000_000))]
    cycles: u64,
    /// Time each simulator this many times, in turns, and report the median
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..=100))]
    rounds: u64,
    /// Time the whole job on this many threads, against Cyclane on one, and leave Verilator out
    #[arg(long, value_name = "N", conflicts_with_all = ["cycles", "verilator_flag"], value_parser = clap::value_parser!(u8).range(2..))]
    threads: Option<u8>,
    /// Give Verilator this argument in place of the usual ones; repeatable
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true)]
    verilator_flag: Vec<String>,
}

pub fn bench<A: Accelerator>(flags: &Flags, design: &A::Flags) -> Result<Report> {
    if let Some(count) = flags.threads {
        return threads::bench(&A::new(design)?, count, flags.rounds);
    }
    let (job, version) = (A::with_one_clock(design)?, Verilated::version()?);
    let bar = report::progress(3 + 2 * flags.rounds);

    bar.set_message("building Cyclane");
    let mut options = Options::from(Engine::Compiled);
    (options.prints, options.cache) = (Prints::Dropped, None);
    let started = Instant::now();
    let netlist = job.netlist(&top_name(A::NAME))?;
    let mut timed = Simulator::new(&netlist, options.clone())?;
    let (our_build, power_up) = (started.elapsed().as_secs_f64(), timed.snapshot());
    let mut sim = Simulator::new(&netlist, Engine::Compiled)?;
    sim.send_prints(Prints::Dropped);
    let mut stimulus = Stimulus::new(&sim)?;
    run_at_most(&mut sim, flags.cycles, |sim| stimulus.record(sim), |host| job.simulate(host))?;
    // The code that a long run comes to by itself.
    stimulus.replay(&mut timed);
    timed.optimize()?;
    bar.inc(1);

    bar.set_message("building Verilator");
    let mut verilator_flags = flags.verilator_flag.clone();
    if verilator_flags.is_empty() {
        verilator_flags
            .extend(VERILATOR_FLAGS.iter().chain(A::VERILATOR_FLAGS).map(ToString::to_string));
    }
    verilator_flags.extend(["-CFLAGS".to_owned(), format!("-march={}", options.target_cpu)]);
    let started = Instant::now();
    let mut baseline = job
        .baseline(&netlist, &mut stimulus, &verilator_flags)
        .context("cannot build the baseline")?;
    let their_build = started.elapsed().as_secs_f64();
    bar.inc(2);

    bar.set_message("timing");
    let (seconds, outputs_match) = race(flags.rounds, &bar, |is_ours| {
        let replay = match is_ours {
            true => timed.restore(&power_up).map(|()| stimulus.replay(&mut timed))?,
            false => baseline()?,
        };
        Ok((replay.seconds, replay.hash))
    })?;

    let cycles = stimulus.cycles() as f64;
    let [our_speed, their_speed] = seconds.map(|seconds| cycles / seconds);
    let (ratio, verilator_flags) = (our_speed / their_speed, verilator_flags.join(" "));
    let text = table(&[
        (A::NAME, job.describe()),
        ("timed", format!("{} cycles, median of {} rounds in turns", count(cycles), flags.rounds)),
        ("Cyclane", format!("{} cycles/s, built in {our_build:.1} s", count(our_speed))),
        ("Verilator", format!("{} cycles/s, built in {their_build:.1} s", count(their_speed))),
        ("ratio", format!("{ratio:.2}")),
        ("outputs", if outputs_match { "identical in every cycle" } else { "DIFFER" }.to_owned()),
        ("baseline", format!("{version}, {verilator_flags}")),
    ]);
    let json = json!({
        "cycles": stimulus.cycles(),
        "rounds": flags.rounds,
        "outputs_match": outputs_match,
        "cyclane_cycles_per_second": our_speed,
        "verilator_cycles_per_second": their_speed,
        "ratio": ratio,
        "cyclane_build_seconds": our_build,
        "verilator_build_seconds": their_build,
        "verilator_flags": verilator_flags,
        "verilator_version": version,
    });
    Ok(Report { text, json, passed: outputs_match })
}

/// Has two contenders take turns. `time` is told whether it is the first's, and returns the seconds and
/// the result. This returns the median seconds of each, and whether all results were equal.
fn race<T: PartialEq>(
    rounds: u64,
    bar: &ProgressBar,
    mut time: impl FnMut(bool) -> Result<(f64, T)>,
) -> Result<([f64; 2], bool)> {
    let (mut seconds, mut results) = ([Vec::new(), Vec::new()], Vec::new());
    for turn in 0..2 * rounds as usize {
        let (own, result) = time(turn % 2 == 0)?;
        seconds[turn % 2].push(own);
        results.push(result);
        results.dedup();
        bar.inc(1);
    }
    bar.finish_and_clear();
    Ok((seconds.map(median), results.len() == 1))
}

fn median(mut seconds: Vec<f64>) -> f64 {
    seconds.sort_by(f64::total_cmp);
    (seconds[seconds.len() / 2] + seconds[(seconds.len() - 1) / 2]) / 2.0
}
