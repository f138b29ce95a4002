//! The command `run`.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use clap::ArgMatches;
use cyclane_sim::{Engine, Prints, Simulator};
use cyclane_testbench::CheckpointError;
use serde_json::json;

use super::{checkpoints, simulators, trace};
use crate::accelerator::Accelerator;
use crate::files::{self, Destination, Pending};
use crate::flags::{Choices, one_of};
use crate::host::{Host, check_assertions};
use crate::plot::PlotFile;
use crate::report::{self, Report, count, joined, table};
use crate::signals::{self, Interrupted};

const PROGRESS_STEPS: u64 = 10_000;
/// The cycles between two updates of the progress bar.
const CYCLES_BETWEEN_UPDATES: u64 = 1 << 12;

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// How to evaluate the design
    #[arg(long, value_parser = one_of(ENGINES), default_value = "auto", ignore_case = true)]
    engine: Engine,
    /// Simulate on this many threads; if they share out several boards, a trace holds those of the first
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=64))]
    threads: u8,
    /// Write what the hardware made
    #[arg(long, value_name = "FILE")]
    output: Option<Destination>,
    /// Draw the result, for a design that has a plot, as .svg or .png
    #[arg(long, value_name = "FILE")]
    plot: Option<Destination>,
    #[command(flatten)]
    trace: trace::Flags,
    #[command(flatten)]
    checkpoints: checkpoints::Flags,
}

const ENGINES: Choices<Engine> = &[
    ("auto", Engine::Auto, "Interpreted until native code is ready"),
    ("compiled", Engine::Compiled, "Waits for native code"),
    ("interpreted", Engine::Interpreted, "Slower, but needs no compiler"),
];

pub fn run<A: Accelerator>(flags: &Flags, design: &A::Flags, given: &ArgMatches) -> Result<Report> {
    ensure!(A::HAS_PLOT || flags.plot.is_none(), "--plot: `{}` has no plot", A::NAME);
    let plot_file = flags.plot.as_deref().map(PlotFile::create).transpose()?;
    let output_file = flags.output.as_deref().map(|path| Pending::create("--output", path));
    let output_file = output_file.transpose()?;
    let mut trace_file = flags.trace.file()?;
    let mut checkpoints = flags.checkpoints.checkpoints::<A>()?;

    let started = Instant::now();
    let resumed = flags.checkpoints.read()?;
    let saved_cycle = resumed.as_ref().map_or(0, |checkpoint| checkpoint.snapshot().cycles());
    let job = A::new(design)?;
    if let Some(path) = flags.output.as_deref() {
        files::check_extension(path, job.extensions()).context("--output")?;
        job.companion(path).map(|path| Pending::create("--output", &path)).transpose()?;
    }
    let (mut sim, threads) = simulators::<A>(&job, flags.threads, flags.engine)?;
    if given.get_flag("json") {
        sim.send_prints(Prints::Stderr);
    }
    let first_cycle = checkpoints::start(&mut checkpoints, design, given, &job, &sim, resumed)?;
    if let Some(file) = &mut trace_file {
        file.start(&mut sim, &flags.trace.selection(saved_cycle))?;
    }
    let build_seconds = started.elapsed().as_secs_f64();

    let (started, bar) = (Instant::now(), report::progress(PROGRESS_STEPS));
    let is_saved = Rc::new(Cell::new(false));
    let step = &mut |sim: &mut Simulator, progress: f64| {
        sim.step();
        if sim.cycles().is_multiple_of(CYCLES_BETWEEN_UPDATES) {
            flags.checkpoints.check_support(is_saved.get())?;
            // A design that has checkpoints stops at the next one.
            ensure!(is_saved.get() || !signals::is_stopped(), "a signal has stopped the run");
            bar.set_position((progress * PROGRESS_STEPS as f64) as u64);
            bar.set_message(format!("cycle {}", count(sim.cycles() as f64)));
        }
        Ok(())
    };
    let (output, cause, run_seconds, traced) = signals::defer(|| {
        let host = Host::new(&mut sim, step).with_checkpoints(&mut checkpoints);
        let output = job.simulate(Host { threads, uses_checkpoints: is_saved.clone(), ..host });
        let support = flags.checkpoints.check_support(is_saved.get());
        let output = output.and_then(|output| support.map(|()| output));
        let run_seconds = started.elapsed().as_secs_f64();
        bar.finish_and_clear();
        // When the hardware fails, its trace is wanted most. But a refusal leaves an earlier one.
        let cause = checkpoints.cause().filter(|_| is_saved.get());
        let is_refused = matches!(cause, Some(CheckpointError::OtherJob(_)))
            || output.is_err() && sim.cycles() == 0 && cause.is_none();
        let traced =
            trace_file.take_if(|_| !is_refused).map_or(Ok(()), |file| file.finish(&mut sim));
        (output, cause, run_seconds, traced)
    });
    let (cycles, speed) =
        (sim.cycles(), sim.cycles().saturating_sub(first_cycle) as f64 / run_seconds);
    let mut json = json!({
        "engine": sim.engine().to_string(),
        "cycles": cycles,
        "matches_reference": null,
        "cycles_per_second": speed,
        "build_seconds": build_seconds,
        "run_seconds": run_seconds,
    });
    if let Some(cause) = cause {
        let CheckpointError::Paused { file, .. } = &cause else { bail!(cause) };
        let text = format!("{cause}; to go on, run it with --resume {}", file.display());
        traced.with_context(|| format!("{text}; but its trace is lost"))?;
        ensure!(!signals::is_stopped(), Interrupted(text));
        json["checkpoint"] = file.to_string_lossy().into();
        return Ok(Report { text: text + "\n", json, passed: true });
    }
    if let Ok(output) = &output {
        output_file.map_or(Ok(()), |file| job.save(output, file))?;
        if let Some(file) = plot_file {
            file.draw(&job.plot(output).context("--plot: this run has nothing to draw")?)?;
        }
    }
    traced?;
    if signals::is_stopped() {
        let left = if output.is_ok() { "its result is not checked" } else { "has no result" };
        bail!(Interrupted(format!("the run has stopped in cycle {cycles}, and {left}")));
    }
    let output = output?;
    check_assertions(&mut sim)?;

    let verdict = job.judge(&output, cycles);
    let fault = job.fault(&output);
    fault.iter().for_each(|fault| report::tell(format_args!("error: {fault}")));
    let result = match verdict.matches_reference {
        _ if fault.is_some() => "FAILS its own checks",
        Some(true) => "matches the reference",
        Some(false) => "DOES NOT MATCH the reference",
        None => "not checked, as there is no reference",
    };
    let mut rows = vec![(A::NAME, job.describe()), ("cycles", count(cycles as f64).to_string())];
    rows.extend(verdict.rows);
    rows.extend([
        ("result", result.to_owned()),
        ("speed", format!("{} cycles/s, {}", count(speed), sim.engine())),
        ("time", format!("{build_seconds:.2} s to the first cycle, {run_seconds:.2} s to run")),
    ]);
    json["matches_reference"] = verdict.matches_reference.into();
    let json = joined(json, verdict.json);
    let passed = verdict.matches_reference != Some(false) && fault.is_none();
    Ok(Report { text: table(&rows), json, passed })
}
