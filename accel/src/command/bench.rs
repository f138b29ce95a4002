//! The command `bench`.

mod passes;
mod threads;
mod verilator;

use anyhow::Result;
use clap::ArgMatches;
use clap::parser::ValueSource;
use cyclane_hdl::Netlist;
use cyclane_sim::{Engine, Options, Prints, Simulator, Snapshot};
use cyclane_testbench::Stimulus;
use indicatif::ProgressBar;

use crate::accelerator::Accelerator;
use crate::host::run_at_most;
use crate::report::Report;

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// Time this many cycles from the start of the workload, or all if it is shorter
    #[arg(long, value_name = "N", default_value_t = 250_000, value_parser = clap::value_parser!(u64).range(1..=10_000_000))]
    cycles: u64,
    /// Time each simulator this many times, in turns, and report the median
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..=100))]
    rounds: u64,
    /// Time the whole job, unless --cycles is given, on this many threads against Cyclane on one, and leave Verilator out
    #[arg(long, value_name = "N", conflicts_with = "verilator", value_parser = clap::value_parser!(u8).range(2..=64))]
    threads: Option<u8>,
    /// Time Cyclane against itself without each of its passes in turn, and leave Verilator out
    #[arg(long, conflicts_with_all = ["threads", "verilator"])]
    each_pass: bool,
    #[command(flatten)]
    verilator: verilator::Flags,
}

pub fn bench<A: Accelerator>(
    flags: &Flags,
    design: &A::Flags,
    given: &ArgMatches,
) -> Result<Report> {
    let has_cycles = given.value_source("cycles") == Some(ValueSource::CommandLine);
    match flags.threads {
        Some(count) if has_cycles => threads::replay(&A::with_one_clock(design)?, count, flags),
        Some(count) => threads::whole_job(&A::new(design)?, count, flags.rounds),
        None if flags.each_pass => passes::bench(&A::with_one_clock(design)?, flags),
        None => verilator::bench::<A>(design, flags),
    }
}

fn quiet(engine: Engine) -> Options {
    let mut options = Options::from(engine);
    options.prints = Prints::Dropped;
    options
}

/// The pins of at most the first `cycles` of `job`.
fn record(job: &impl Accelerator, netlist: &Netlist, cycles: u64) -> Result<Stimulus> {
    let mut sim = Simulator::new(netlist, quiet(Engine::Compiled))?;
    let mut stimulus = Stimulus::new(&sim)?;
    run_at_most(&mut sim, cycles, |sim| stimulus.record(sim), |host| job.simulate(host))?;
    Ok(stimulus)
}

/// A simulator that replays a stimulus again and again.
struct Contender {
    sim: Simulator,
    power_up: Snapshot,
}

impl Contender {
    fn new(netlist: &Netlist, options: Options) -> Result<Self> {
        let mut sim = Simulator::new(netlist, options)?;
        Ok(Self { power_up: sim.snapshot(), sim })
    }

    /// The seconds that `stimulus` takes from power-up, and the hash of the outputs.
    fn replay(&mut self, stimulus: &Stimulus) -> Result<(f64, u64)> {
        self.sim.restore(&self.power_up)?;
        let replay = stimulus.replay(&mut self.sim);
        Ok((replay.seconds, replay.hash))
    }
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
    Ok((seconds.map(median), results.len() == 1))
}

fn median(mut seconds: Vec<f64>) -> f64 {
    seconds.sort_by(f64::total_cmp);
    (seconds[seconds.len() / 2] + seconds[(seconds.len() - 1) / 2]) / 2.0
}
