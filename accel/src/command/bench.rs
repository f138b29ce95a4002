//! The command `bench`.

mod threads;

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::ArgMatches;
use cyclane_sim::{Engine, Options, Simulator};
use cyclane_testbench::{Replay, Stimulus, Verilated};
use serde_json::json;

use super::Command;
use crate::accelerator::{Accelerator, top_name};
use crate::host::Host;
use crate::report::{self, FORMAT_VERSION, Report, count, table};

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

impl Command for Flags {
    const NAME: &str = "bench";
    const ABOUT: &str = "Time Cyclane and Verilator on the same design and stimulus";

    fn execute<A: Accelerator>(&self, design: &A::Flags, _: &ArgMatches) -> Result<Report> {
        match self.threads {
            Some(count) => threads::bench(&A::new(design)?, count, self.rounds),
            None => bench(&A::with_one_clock(design)?, self),
        }
    }
}

fn bench<A: Accelerator>(job: &A, flags: &Flags) -> Result<Report> {
    let (name, version) = (A::NAME, Verilated::version()?);
    let bar = report::progress(3 + 2 * flags.rounds);

    bar.set_message("building Cyclane");
    let cached = Options::from(Engine::Compiled);
    let mut uncached = cached.clone();
    uncached.cache = None;
    let started = Instant::now();
    let netlist = job.netlist(&top_name(A::NAME))?;
    let sim = Simulator::new(&netlist, uncached)?;
    let our_build = started.elapsed().as_secs_f64();
    let mut stimulus = record(sim, job, flags.cycles)?;
    bar.inc(1);

    bar.set_message("building Verilator");
    let mut verilator_flags = flags.verilator_flag.clone();
    if verilator_flags.is_empty() {
        verilator_flags
            .extend(VERILATOR_FLAGS.iter().chain(A::VERILATOR_FLAGS).map(ToString::to_string));
    }
    verilator_flags.extend(["-CFLAGS".to_owned(), format!("-march={}", cached.target_cpu)]);
    let started = Instant::now();
    let mut baseline = job
        .baseline(&netlist, &mut stimulus, &verilator_flags)
        .context("cannot build the baseline")?;
    let their_build = started.elapsed().as_secs_f64();
    bar.inc(2);

    bar.set_message("timing");
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..flags.rounds {
        ours.push(stimulus.replay(&mut Simulator::new(&netlist, cached.clone())?));
        bar.inc(1);
        theirs.push(baseline()?);
        bar.inc(1);
    }
    bar.finish_and_clear();

    let outputs_match = ours.iter().chain(&theirs).all(|replay| replay.hash == ours[0].hash);
    let cycles = stimulus.cycles() as f64;
    let speed = |replays: &[Replay]| cycles / median(replays.iter().map(|replay| replay.seconds));
    let (our_speed, their_speed) = (speed(&ours), speed(&theirs));
    let (ratio, verilator_flags) = (our_speed / their_speed, verilator_flags.join(" "));
    let text = table(&[
        (name, job.describe()),
        ("timed", format!("{} cycles, median of {} rounds in turns", count(cycles), flags.rounds)),
        ("Cyclane", format!("{} cycles/s, built in {our_build:.1} s", count(our_speed))),
        ("Verilator", format!("{} cycles/s, built in {their_build:.1} s", count(their_speed))),
        ("ratio", format!("{ratio:.2}")),
        ("outputs", if outputs_match { "identical in every cycle" } else { "DIFFER" }.to_owned()),
        ("baseline", format!("{version}, {verilator_flags}")),
    ]);
    let json = json!({
        "format_version": FORMAT_VERSION,
        "design": name,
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

/// The pins in the first `cycles` cycles of the very run that `run` makes.
fn record(mut sim: Simulator, job: &impl Accelerator, cycles: u64) -> Result<Stimulus> {
    let mut stimulus = Stimulus::new(&sim)?;
    let outcome = job.simulate(Host::new(&mut sim, &mut |sim, _| {
        ensure!(sim.cycles() < cycles, "enough is recorded");
        stimulus.record(sim);
        sim.step();
        Ok(())
    }));
    match outcome {
        Err(error) if sim.cycles() < cycles => Err(error),
        _ => Ok(stimulus),
    }
}

fn median(seconds: impl Iterator<Item = f64>) -> f64 {
    let mut seconds = Vec::from_iter(seconds);
    seconds.sort_by(f64::total_cmp);
    (seconds[seconds.len() / 2] + seconds[(seconds.len() - 1) / 2]) / 2.0
}
