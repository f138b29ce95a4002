//! What the commands need to know of a design.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cyclane_hdl::Netlist;
use cyclane_hdl::registers::RegisterMap;
use cyclane_testbench::{Replay, Stimulus, Verilated};
use serde_json::Value;

use crate::files::Pending;
use crate::host::Host;
use crate::plot::Figure;

/// The [extensions](Accelerator::extensions) of plain text.
pub const TEXT: &[&str] = &["txt", "out", "log", "dat"];

/// Times Verilator on the stimulus of a job.
pub type Baseline<'a> = Box<dyn FnMut() -> Result<Replay> + 'a>;

/// A design with the data of one run: its hardware, its driver and its software reference.
///
/// The first five methods are required. The others have defaults that suit one board with one clock.
pub trait Accelerator: Sized {
    /// Its name on the command line and in JSON.
    const NAME: &str;
    /// One line for `--help`.
    const ABOUT: &str;
    /// Whether it has a [`plot`](Self::plot).
    const HAS_PLOT: bool = false;
    /// What Verilator is fastest with on this design, beside the flags that always help.
    const VERILATOR_FLAGS: &[&str] = &["-MAKEFLAGS", "OPT_FAST=-O2"];

    /// Its own flags, which mean the same under every command. One of the type [`PathBuf`] is an
    /// input, which no output may overwrite.
    type Flags: clap::Args + 'static;
    /// What the hardware makes.
    type Output;

    /// Reads or makes the data that `flags` ask for.
    fn new(flags: &Self::Flags) -> Result<Self>;

    /// The hardware, under a top module of the name `top`.
    fn netlist(&self, top: &str) -> Result<Netlist>;

    /// Drives the job through the simulator of `host`.
    fn simulate(&self, host: Host<'_>) -> Result<Self::Output>;

    /// Holds `output`, which took `cycles`, against the software reference.
    fn judge(&self, output: &Self::Output, cycles: u64) -> Verdict;

    /// Writes the file of `--output`.
    fn write(&self, output: &Self::Output, out: &mut dyn Write) -> Result<()>;

    /// The job in a few words, for the first line of a report.
    fn describe(&self) -> String {
        Self::ABOUT.to_owned()
    }

    /// Each AXI slave that has registers, with their map. `export` writes them as a C header.
    fn registers(&self) -> Vec<(&'static str, RegisterMap)> {
        Vec::new()
    }

    /// What the name of `--output` may end in. If there is none, it has no format and may be anything.
    fn extensions(&self) -> &[&str] {
        &["npy"]
    }

    /// A second file that [`save`](Self::save) writes beside `path`.
    fn companion(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    /// Fills the `file` of `--output`. A design replaces this if the file's name chooses a format.
    fn save(&self, output: &Self::Output, file: Pending) -> Result<()> {
        file.fill(|out| self.write(output, out))
    }

    /// What `--plot` draws, if the design [has a plot](Self::HAS_PLOT).
    fn plot(&self, _output: &Self::Output) -> Option<Figure> {
        None
    }

    /// What `export` writes: one board, where the [`netlist`](Self::netlist) has several that are equal.
    fn exported(&self, top: &str) -> Result<Netlist> {
        self.netlist(top)
    }

    /// Whether that is a [system](Netlist::system), each of whose parts is a board's top.
    fn has_boards(&self) -> bool {
        false
    }

    /// What the hardware itself has found wrong, in a run that still has an `output`. That run gets
    /// its report, and fails.
    fn fault(&self, _output: &Self::Output) -> Option<String> {
        None
    }

    /// Further files for the folder of an export, by name.
    fn attachments(&self) -> Vec<(String, Vec<u8>)> {
        Vec::new()
    }

    /// The run whose start the exported testbench repeats. A design replaces this with a short job
    /// for the same hardware, if its own gives no result for many thousand cycles.
    fn exercise(&self, host: Host<'_>) -> Result<()> {
        self.simulate(host).map(drop)
    }

    /// The netlist in at most `threads` pieces, each for a simulator of its own. Threads that are left
    /// over share the cycles of those.
    fn shares(&self, top: &str, _threads: usize) -> Result<Vec<Netlist>> {
        Ok(vec![self.netlist(top)?])
    }

    /// As [`new`](Self::new), with all clocks joined into one, as `bench` and an exported testbench
    /// need them.
    fn with_one_clock(flags: &Self::Flags) -> Result<Self> {
        Self::new(flags)
    }

    /// Builds what `bench` holds the simulation of `netlist` against: its export, as a rule.
    fn baseline(
        &self,
        netlist: &Netlist,
        stimulus: &mut Stimulus,
        flags: &[String],
    ) -> Result<Baseline<'_>> {
        let (verilated, stimulus) =
            (Verilated::build(netlist, flags)?, stimulus.split(1).remove(0));
        Ok(Box::new(move || Ok(verilated.replay(&stimulus)?)))
    }

    /// What Cyclane's first release made of `flags`, if a default has changed since. That release's
    /// checkpoints do not record their flags, and so are held against this.
    #[doc(hidden)]
    fn in_first_release(&self, _flags: &Self::Flags) -> Result<Option<Self>> {
        Ok(None)
    }
}

/// The usual name of the top module of the design or block `name`.
pub(crate) fn top_name(name: &str) -> String {
    format!("{}_top", name.replace('-', "_"))
}

/// What a design adds to the report of a run.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    /// Absent where there is no reference.
    pub matches_reference: Option<bool>,
    /// Labelled lines.
    pub rows: Vec<(&'static str, String)>,
    /// An object, whose keys join the report's.
    pub json: Value,
}

impl Verdict {
    /// A verdict that only says whether the output `matches` the reference.
    pub fn new(matches: bool) -> Self {
        Self { matches_reference: Some(matches), ..Self::default() }
    }

    /// Adds a figure: a line of the report, and a key of its JSON.
    #[must_use]
    pub fn with(mut self, key: &'static str, value: impl Into<Value> + ToString) -> Self {
        self.rows.push((key, value.to_string()));
        self.json[key] = value.into();
        self
    }
}
