//! The command `bench --threads`.

use std::time::Instant;

use anyhow::Result;
use cyclane_sim::Engine;
use serde_json::json;

use super::median;
use crate::accelerator::Accelerator;
use crate::command::simulators;
use crate::host::{Host, plain_step};
use crate::report::{self, FORMAT_VERSION, Report, count, table};

struct Timing {
    seconds: f64,
    /// The cycles, and the file of `--output`.
    result: (u64, Vec<u8>),
}

pub fn bench<A: Accelerator>(job: &A, threads: u8, rounds: u64) -> Result<Report> {
    let (bar, mut several, mut one) = (report::progress(rounds), Vec::new(), Vec::new());
    for _ in 0..rounds {
        several.push(time(job, threads)?);
        one.push(time(job, 1)?);
        bar.inc(1);
    }
    bar.finish_and_clear();

    let outputs_match = several.iter().chain(&one).all(|timing| timing.result == one[0].result);
    let cycles = one[0].result.0;
    let [speed, single_speed] =
        [several, one].map(|all| cycles as f64 / median(all.iter().map(|timing| timing.seconds)));
    let ratio = speed / single_speed;
    let text = table(&[
        (A::NAME, job.describe()),
        ("timed", format!("{} cycles, median of {rounds} rounds in turns", count(cycles as f64))),
        ("threads", format!("{} cycles/s on {threads}", count(speed))),
        ("one thread", format!("{} cycles/s", count(single_speed))),
        ("ratio", format!("{ratio:.2}")),
        (
            "outputs",
            if outputs_match { "identical, as are the cycles" } else { "DIFFER" }.to_owned(),
        ),
    ]);
    let json = json!({
        "format_version": FORMAT_VERSION,
        "design": A::NAME,
        "cycles": cycles,
        "rounds": rounds,
        "threads": threads,
        "outputs_match": outputs_match,
        "cyclane_cycles_per_second": speed,
        "one_thread_cycles_per_second": single_speed,
        "ratio": ratio,
    });
    Ok(Report { text, json, passed: outputs_match })
}

fn time<A: Accelerator>(job: &A, threads: u8) -> Result<Timing> {
    let (mut sim, threads) = simulators(job, threads, Engine::Compiled)?;
    let started = Instant::now();
    let output = job.simulate(Host { threads, ..Host::new(&mut sim, &mut plain_step) })?;
    let seconds = started.elapsed().as_secs_f64();

    let mut file = Vec::new();
    job.write(&output, &mut file)?;
    Ok(Timing { seconds, result: (sim.cycles(), file) })
}
