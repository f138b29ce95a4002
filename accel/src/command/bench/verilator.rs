//! The command `bench`, against Verilator.

use std::time::Instant;

use anyhow::{Context, Result};
use cyclane_hdl::Netlist;
use cyclane_hdl::tool::cache;
use cyclane_sim::{Engine, Simulator};
use cyclane_testbench::{Stimulus, Verilated};
use serde_json::json;

use super::{Contender, quiet, race, record};
use crate::accelerator::{Accelerator, Baseline, top_name};
use crate::report::{self, Report, count, table};

/// The flags that speed Verilator up on every design.
const USUAL_FLAGS: &[&str] = &["-O3", "--x-assign", "fast", "--x-initial", "fast", "--no-assert"];

#[derive(clap::Args)]
#[group(id = "verilator")]
pub struct Flags {
    /// Give Verilator this argument in place of the usual ones; repeatable
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true)]
    verilator_flag: Vec<String>,
    /// Let Verilator's model run on this many threads
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=64))]
    verilator_threads: Option<u8>,
    /// Build Verilator's model twice, the second time with GCC's profile of the same cycles
    #[arg(long)]
    verilator_pgo: bool,
}

impl Flags {
    fn arguments<A: Accelerator>(&self) -> Vec<String> {
        let mut arguments = self.verilator_flag.clone();
        if arguments.is_empty() {
            arguments.extend(USUAL_FLAGS.iter().chain(A::VERILATOR_FLAGS).map(ToString::to_string));
        }
        arguments.extend(["-CFLAGS".into(), format!("-march={}", quiet(Engine::Auto).target_cpu)]);
        arguments.extend(
            self.verilator_threads.into_iter().flat_map(|n| ["--threads".into(), n.to_string()]),
        );
        arguments
    }
}

pub fn bench<A: Accelerator>(design: &A::Flags, flags: &super::Flags) -> Result<Report> {
    let (rounds, started) = (flags.rounds, Instant::now());
    let job = cache::bypassed(|| A::with_one_clock(design))?;
    let netlist = job.netlist(&top_name(A::NAME))?;
    let reading = started.elapsed();
    Simulator::new(&netlist, quiet(Engine::Auto))?.step();
    let first_cycle = started.elapsed().as_secs_f64();

    let (version, bar) = (Verilated::version()?, report::progress(3 + 2 * rounds));
    bar.set_message("building Cyclane");
    let mut stimulus = record(&job, &netlist, flags.cycles)?;
    let (mut ours, first_build) =
        timed(|| cache::bypassed(|| Contender::new(&netlist, quiet(Engine::Compiled))))?;
    // The code that a long run comes to by itself.
    ours.replay(&stimulus)?;
    let ((), second_build) = timed(|| Ok(ours.sim.optimize()?))?;
    let our_build = reading.as_secs_f64() + first_build + second_build;
    bar.inc(1);

    bar.set_message("building Verilator");
    let arguments = flags.verilator.arguments::<A>();
    let (mut theirs, their_build) = timed(|| match flags.verilator.verilator_pgo {
        true => with_profile(&job, &netlist, &mut stimulus, &arguments),
        false => job.baseline(&netlist, &mut stimulus, &arguments),
    })
    .context("cannot build the baseline")?;
    bar.inc(2);

    bar.set_message("timing");
    let (seconds, outputs_match) = race(rounds, &bar, |is_ours| match is_ours {
        true => ours.replay(&stimulus),
        false => theirs().map(|replay| (replay.seconds, replay.hash)),
    })?;
    bar.finish_and_clear();

    let cycles = stimulus.cycles() as f64;
    let [our_speed, their_speed] = seconds.map(|seconds| cycles / seconds);
    let (ratio, arguments) = (our_speed / their_speed, arguments.join(" "));
    let guided = if flags.verilator.verilator_pgo { ", guided by a profile" } else { "" };
    let start = format!("first cycle after {first_cycle:.2} s, built in {our_build:.1} s");
    let text = table(&[
        (A::NAME, job.describe()),
        ("timed", format!("{} cycles, median of {rounds} rounds in turns", count(cycles))),
        ("Cyclane", format!("{} cycles/s, {start}", count(our_speed))),
        ("Verilator", format!("{} cycles/s, built in {their_build:.1} s", count(their_speed))),
        ("ratio", format!("{ratio:.2}")),
        ("outputs", if outputs_match { "identical in every cycle" } else { "DIFFER" }.to_owned()),
        ("baseline", format!("{version}, {arguments}{guided}")),
    ]);
    let json = json!({
        "cycles": stimulus.cycles(),
        "rounds": rounds,
        "outputs_match": outputs_match,
        "cyclane_cycles_per_second": our_speed,
        "verilator_cycles_per_second": their_speed,
        "ratio": ratio,
        "cyclane_first_cycle_seconds": first_cycle,
        "cyclane_build_seconds": our_build,
        "verilator_build_seconds": their_build,
        "verilator_flags": arguments,
        "verilator_pgo": flags.verilator.verilator_pgo,
        "verilator_version": version,
    });
    Ok(Report { text, json, passed: outputs_match })
}

/// What `work` makes, and the seconds that it takes.
fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let started = Instant::now();
    Ok((work()?, started.elapsed().as_secs_f64()))
}

/// The baseline of `job`, built with the counts from a run of an earlier build.
fn with_profile<'a>(
    job: &'a impl Accelerator,
    netlist: &Netlist,
    stimulus: &mut Stimulus,
    arguments: &[String],
) -> Result<Baseline<'a>> {
    let counts = tempfile::tempdir()?;
    // The two builds have different folders, which `make` keeps out of the names of the counts.
    let with = |step: &str, more: &str| {
        let flags = format!(
            "-fprofile-{step}={} -fprofile-prefix-path=$(CURDIR) {more}",
            counts.path().display()
        );
        [arguments, &["-CFLAGS".into(), flags, "-LDFLAGS".into(), format!("-fprofile-{step}")]]
            .concat()
    };
    job.baseline(netlist, stimulus, &with("generate", ""))?()?;
    job.baseline(netlist, stimulus, &with("use", "-Werror=missing-profile -Wno-coverage-mismatch"))
}
