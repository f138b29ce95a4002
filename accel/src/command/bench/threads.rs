//! The command `bench --threads`.

use std::time::Instant;

use anyhow::Result;
use cyclane_sim::{Engine, Prints};
use serde_json::json;

use super::{Contender, Flags, quiet, race, record};
use crate::accelerator::{Accelerator, top_name};
use crate::command::simulators;
use crate::host::{Host, plain_step};
use crate::report::{self, Report, count, table};

/// By then the threads have been balanced, and their code has a profile of its own.
const CYCLES_TO_BALANCE: usize = 50_000;
const MOST_REPLAYS: usize = 1_000;

pub fn whole_job<A: Accelerator>(job: &A, threads: u8, rounds: u64) -> Result<Report> {
    let (mut cycles, bar) = (0, report::progress(2 * rounds));
    let (seconds, outputs_match) = race(rounds, &bar, |has_threads| {
        let count = if has_threads { threads } else { 1 };
        let (mut sim, mut threads) = simulators(job, count, Engine::Compiled)?;
        threads.iter_mut().chain([&mut sim]).for_each(|own| own.send_prints(Prints::Dropped));
        let started = Instant::now();
        let output = job.simulate(Host { threads, ..Host::new(&mut sim, &mut plain_step) })?;
        let (seconds, mut file) = (started.elapsed().as_secs_f64(), Vec::new());
        job.write(&output, &mut file)?;
        cycles = sim.cycles();
        Ok((seconds, (cycles, file)))
    })?;
    bar.finish_and_clear();
    Ok(report(job, threads, (cycles, rounds), seconds, outputs_match))
}

/// On the recorded pins of its first cycles, in one simulator.
pub fn replay<A: Accelerator>(job: &A, threads: u8, flags: &Flags) -> Result<Report> {
    let (netlist, bar) = (job.netlist(&top_name(A::NAME))?, report::progress(2 * flags.rounds));
    let stimulus = record(job, &netlist, flags.cycles)?;
    let on = |threads: u8| {
        let mut options = quiet(Engine::Compiled);
        options.threads = threads.into();
        let mut contender = Contender::new(&netlist, options)?;
        for _ in 0..CYCLES_TO_BALANCE.div_ceil(stimulus.cycles().max(1)).min(MOST_REPLAYS) {
            contender.replay(&stimulus)?;
        }
        contender.sim.optimize().map(|()| contender).map_err(anyhow::Error::from)
    };
    let (mut shared, mut alone) = (on(threads)?, on(1)?);
    let (seconds, outputs_match) = race(flags.rounds, &bar, |has_threads| {
        if has_threads { &mut shared } else { &mut alone }.replay(&stimulus)
    })?;
    bar.finish_and_clear();
    Ok(report(job, threads, (stimulus.cycles() as u64, flags.rounds), seconds, outputs_match))
}

fn report<A: Accelerator>(
    job: &A,
    threads: u8,
    (cycles, rounds): (u64, u64),
    seconds: [f64; 2],
    outputs_match: bool,
) -> Report {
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
    Report { text, json, passed: outputs_match }
}
