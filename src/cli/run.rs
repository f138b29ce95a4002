//! `cyclane run`.

use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use cyclane::prelude::*;
use cyclane::testbench::CheckpointError;
use cyclane::waves::Trace;
use serde_json::json;

use crate::checkpoints::{self, Interrupted};
use crate::design::{Design, Fault, Host, Job, simulators};
use crate::designs::Command;
use crate::files::Pending;
use crate::plot::Encoding;
use crate::report::{self, FORMAT_VERSION, Report, count, table};

const PROGRESS_STEPS: u64 = 10_000;
const CYCLES_BETWEEN_UPDATES: u64 = 1 << 12;

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// How to evaluate the design
    #[arg(long, value_enum, default_value = "auto", ignore_case = true)]
    engine: EngineFlag,
    /// Share the boards out among this many threads; a trace then holds those of the first
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..))]
    threads: u8,
    /// Write what the hardware made
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Draw the result, for a design that has a plot, as .svg or .png
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Write a waveform trace, .vcd or .fst, and a GTKWave save file beside it if there is none
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Trace the instances and signals whose dotted paths match; repeatable [default: the top's ports]
    #[arg(long, value_name = "GLOB", requires = "trace")]
    trace_scope: Vec<String>,
    /// Trace from cycle A until before cycle B; either may be left out
    #[arg(long, value_name = "A..B", requires = "trace", value_parser = cycle_range)]
    trace_cycles: Option<Range<u64>>,
    /// Trace only around the first cycle in which this signal has this value
    #[arg(long, value_name = "PATH=VALUE", requires = "trace", value_parser = assignment)]
    trace_trigger: Option<(String, u64)>,
    /// The cycles to trace before the trigger, and as many after it
    #[arg(long, value_name = "N", requires = "trace_trigger", default_value_t = 100)]
    trace_margin: u64,
    #[command(flatten)]
    checkpoints: checkpoints::Flags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum EngineFlag {
    /// Compiled, or interpreted if rustc does not work
    Auto,
    /// Native code, built by rustc and cached
    Compiled,
    /// Slower, but needs no compiler
    Interpreted,
}

pub fn cycle_range(text: &str) -> Result<Range<u64>> {
    let (start, end) = text.split_once("..").context("write it as A..B, such as 1000..2000")?;
    let bound = |text: &str, absent| match text.trim() {
        "" => Ok(absent),
        text => text.parse().with_context(|| format!("{text:?} is not a cycle number")),
    };
    let range = bound(start, 0)?..bound(end, u64::MAX)?;
    ensure!(!range.is_empty(), "it holds no cycle; B must be greater than A");
    Ok(range)
}

/// The two sides of `NAME=VALUE`.
pub fn named(text: &str) -> Result<(String, String)> {
    let (name, value) =
        text.rsplit_once('=').context("write it as NAME=VALUE, such as y_valid=1")?;
    Ok((name.trim().to_owned(), value.trim().to_ascii_lowercase()))
}

pub fn assignment(text: &str) -> Result<(String, u64)> {
    let (name, value) = named(text)?;
    let number =
        value.strip_prefix("0x").map_or(value.parse(), |digits| u64::from_str_radix(digits, 16));
    Ok((
        name,
        number.with_context(|| format!("{value:?} is no decimal or 0x number of up to 64 bits"))?,
    ))
}

impl Command for Flags {
    fn execute<D: Design>(&self, design: &D) -> Result<Report> {
        run(design, self)
    }
}

fn run<D: Design>(design: &D, flags: &Flags) -> Result<Report> {
    ensure!(D::HAS_PLOT || flags.plot.is_none(), "--plot: `{}` has no plot", D::NAME);
    let encoding = flags.plot.as_deref().map(Encoding::of).transpose().context("--plot")?;
    if let Some(trace) = flags.trace.as_ref().filter(|path| !Trace::is_supported(path)) {
        bail!("--trace: {} must end in .vcd or .fst", trace.display());
    }
    let output_file =
        flags.output.as_deref().map(Pending::create).transpose().context("--output")?;
    let trace_file = flags.trace.as_deref().map(Pending::create).transpose().context("--trace")?;
    let plot_file = flags.plot.as_deref().map(Pending::create).transpose().context("--plot")?;

    let started = Instant::now();
    let resumed = flags.checkpoints.read::<D>()?;
    let first_cycle = resumed.as_ref().map_or(0, |checkpoint| checkpoint.snapshot().cycles());
    let job = design.job()?;
    let engine = match flags.engine {
        EngineFlag::Auto => Engine::Auto,
        EngineFlag::Compiled => Engine::Compiled,
        EngineFlag::Interpreted => Engine::Interpreted,
    };
    let (mut sim, threads) = simulators::<D>(&job, flags.threads, engine)?;
    if let Some(pending) = &trace_file {
        sim.trace(pending.path(), &flags.selection()).context("--trace")?;
    }
    let mut checkpoints = flags.checkpoints.start::<D>(&sim, resumed)?;
    let build_seconds = started.elapsed().as_secs_f64();

    let (started, bar) = (Instant::now(), report::progress(PROGRESS_STEPS));
    let step = &mut |sim: &mut Simulator, progress: f64| {
        sim.step();
        if sim.cycles().is_multiple_of(CYCLES_BETWEEN_UPDATES) {
            bar.set_position((progress * PROGRESS_STEPS as f64) as u64);
            bar.set_message(format!("cycle {}", count(sim.cycles() as f64)));
        }
        Ok(())
    };
    let output =
        job.simulate(Host { sim: &mut sim, step, checkpoints: checkpoints.as_mut(), threads });
    let run_seconds = started.elapsed().as_secs_f64();
    bar.finish_and_clear();

    // When the hardware fails, its trace is wanted most.
    if let Some((pending, path)) = trace_file.zip(flags.trace.as_ref()) {
        sim.save_gtkwave(path)?;
        let has_cycles = sim.end_trace()?;
        pending.commit(|_| Ok(()))?;
        if !has_cycles {
            eprintln!(
                "warning: the trace is empty, as the run ended in cycle {} before its window began",
                sim.cycles()
            );
        }
    }
    let (cycles, speed) =
        (sim.cycles(), sim.cycles().saturating_sub(first_cycle) as f64 / run_seconds);
    let mut json = json!({
        "format_version": FORMAT_VERSION,
        "design": D::NAME,
        "engine": sim.engine().to_string(),
        "cycles": cycles,
        "matches_reference": null,
        "cycles_per_second": speed,
        "build_seconds": build_seconds,
        "run_seconds": run_seconds,
    });
    if let Some(own) = checkpoints
        && let Some(cause) = own.cause()
    {
        let CheckpointError::Paused { file, .. } = &cause else { bail!(cause) };
        let text = format!("{cause}; to go on, add --resume {}", file.display());
        ensure!(!own.stop.load(Ordering::Relaxed), Interrupted(text));
        json["checkpoint"] = file.to_string_lossy().into();
        return Ok(Report { text: text + "\n", json, passed: true });
    }
    let output = output?;
    if let Some((pending, path)) = output_file.zip(flags.output.as_ref()) {
        job.save(&output, path, pending)?;
    }
    if let Some((pending, encoding)) = plot_file.zip(encoding) {
        let figure = job.plot(&output).context("--plot: this run has nothing to draw")?;
        let picture = figure.render(encoding).context("--plot")?;
        pending.commit(|mut file| Ok(file.write_all(&picture)?))?;
    }
    if let Some(violation) = sim.take_violations().first() {
        bail!(Fault(violation.to_string()));
    }

    let verdict = job.judge(&output, cycles);
    let result = match verdict.matches_reference {
        Some(true) => "matches the reference",
        Some(false) => "DOES NOT MATCH the reference",
        None => "not checked, as there is no reference",
    };
    let mut rows = vec![(D::NAME, job.describe()), ("cycles", count(cycles as f64).to_string())];
    rows.extend(verdict.rows);
    rows.extend([
        ("result", result.to_owned()),
        ("speed", format!("{} cycles/s, {}", count(speed), sim.engine())),
        ("time", format!("{build_seconds:.2} s to the first cycle, {run_seconds:.2} s to run")),
    ]);
    json["matches_reference"] = verdict.matches_reference.into();
    for (key, value) in verdict.json.as_object().into_iter().flatten() {
        json[key] = value.clone();
    }
    Ok(Report { text: table(&rows), json, passed: verdict.matches_reference != Some(false) })
}

impl Flags {
    fn selection(&self) -> Selection {
        let base =
            if self.trace_scope.is_empty() { Selection::ports() } else { Selection::default() };
        let scoped = self.trace_scope.iter().fold(base, |selection, scope| selection.scope(scope));
        let selection = scoped.cycles(self.trace_cycles.clone().unwrap_or(0..u64::MAX));
        match &self.trace_trigger {
            Some((path, value)) => {
                selection.around(path, *value, self.trace_margin, self.trace_margin)
            }
            None => selection,
        }
    }
}
