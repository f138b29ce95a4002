//! The command `bench --threads`.

use std::time::Instant;

use anyhow::Result;
use cyclane_sim::Engine;
use serde_json::json;

use super::race;
use crate::accelerator::Accelerator;
use crate::command::simulators;
use crate::host::{Host, plain_step};
use crate::report::{self, Report, count, table};

pub fn bench<A: Accelerator>(job: &A, threads: u8, rounds: u64) -> Result<Report> {
    let mut cycles = 0;
    let (seconds, outputs_match) = race(rounds, &report::progress(2 * rounds), |has_threads| {
        let count = if has_threads { threads } else { 1 };
        let (mut sim, threads) = simulators(job, count, Engine::Compiled)?;
        let started = Instant::now();
        let output = job.simulate(Host { threads, ..Host::new(&mut sim, &mut plain_step) })?;
        let (seconds, mut file) = (started.elapsed().as_secs_f64(), Vec::new());
        job.write(&output, &mut file)?;
        cycles = sim.cycles();
        Ok((seconds, (cycles, file)))
    })?;

    let [speed, single_speed] = seconds.map(|seconds| cycles as f64 / seconds);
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
