//! The flags with which `run` writes a trace.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use cyclane_sim::{Selection, Simulator};
use cyclane_testbench::output::{OutputFile, Target};
use cyclane_waves::Trace;

use crate::files::{self, Destination, Pending};
use crate::flags::{assignment, cycle_range};
use crate::warn;

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// Write a waveform trace, .vcd or .fst, and a GTKWave save file beside it if there is none
    #[arg(long, value_name = "FILE")]
    trace: Option<Destination>,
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
}

/// The file of `--trace`.
pub struct TraceFile {
    file: Pending,
    target: Target,
    /// While it is written, unless that goes straight into a pipe or a device.
    draft: Option<OutputFile>,
}

impl Flags {
    /// Checks and declares the file, and the save file beside it.
    pub fn file(&self) -> Result<Option<TraceFile>> {
        let Some(path) = self.trace.as_deref() else { return Ok(None) };
        ensure!(Trace::is_supported(path), "--trace: {} must end in .vcd or .fst", path.display());
        let (file, layout) = (Pending::create("--trace", path)?, path.with_extension("gtkw"));
        if layout.exists() {
            files::reads(files::LAYOUT, &layout)?;
        } else {
            files::writes(files::LAYOUT, &layout)?;
        }
        Ok(Some(TraceFile { file, target: Target::of(path)?, draft: None }))
    }

    /// What to trace, of the cycles from `first` on.
    pub fn selection(&self, first: u64) -> Selection {
        let base =
            if self.trace_scope.is_empty() { Selection::ports() } else { Selection::default() };
        let scoped = self.trace_scope.iter().fold(base, |selection, scope| selection.scope(scope));
        let cycles = self.trace_cycles.clone().unwrap_or(0..u64::MAX);
        let selection = scoped.cycles(cycles.start.max(first)..cycles.end);
        match &self.trace_trigger {
            Some((path, value)) => {
                selection.around(path, *value, self.trace_margin, self.trace_margin)
            }
            None => selection,
        }
    }
}

impl TraceFile {
    pub fn start(&mut self, sim: &mut Simulator, selection: &Selection) -> Result<()> {
        // FST's header is written last, which a pipe does not allow.
        let is_vcd = files::check_extension(self.file.path(), &["vcd"]).is_ok();
        if !(is_vcd && matches!(self.target, Target::Stream(_))) {
            self.draft = Some(self.file.open().context("--trace")?);
        }
        let path = self.draft.as_ref().map_or(self.file.path(), OutputFile::path);
        sim.trace(path, selection).context("--trace")
    }

    pub fn finish(self, sim: &mut Simulator) -> Result<()> {
        if matches!(self.target, Target::File(_))
            && let Err(error) = sim.save_gtkwave(self.file.path())
        {
            warn!("{error}");
        }
        if !sim.end_trace()? {
            warn!(
                "the trace is empty, as the run ended in cycle {} before its window began",
                sim.cycles()
            );
        }
        self.draft.map_or(Ok(()), |draft| self.file.commit(draft))
    }
}
