//! The channel on the command line: its flags, its run on a simulated board, and its report.

mod data;
mod hardware;
mod plots;
mod quantity;
mod run;
mod scenario;
pub mod sweep;

use std::io::Write;
use std::path::{Path, PathBuf};

use cyclane_accel::data::npy;
use cyclane_accel::files::Pending;
use cyclane_accel::plot::Figure;
use cyclane_accel::prelude::*;
use cyclane_accel::report::count;
use cyclane_accel::signals;
use ndarray::s;

use self::data::{Data, Link};
use self::run::{Received, emulate, tolerance};
use super::kernel::{self, Settings, Source};
use super::reference::{reference, relative_error};
use super::scenario::Scenario;
use super::sigmf::{Part, Recording};
use super::workload::Workload;

/// The clock rate of the published design.
const ASSUMED_MHZ: f64 = 250.0;

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    hardware: hardware::Flags,
}

/// A workload, with the kernel and the board for it.
pub struct Channel {
    link: Link,
    settings: Settings,
    source: Source,
    dram: DramSettings,
}

impl Channel {
    fn of(link: Link, hardware: &hardware::Flags) -> Result<Self> {
        let settings = hardware.settings(link.workload.needs())?;
        let source = hardware.source(&link.workload, settings);
        Ok(Self { link, settings, source, dram: hardware.dram.settings() })
    }
}

impl Accelerator for Channel {
    const NAME: &str = "channel";
    const ABOUT: &str = "5G NR channel emulator: samples through a time-varying multipath channel";
    const HAS_PLOT: bool = true;
    const VERILATOR_FLAGS: &[&str] = &["-MAKEFLAGS", "OPT_FAST=-Os"];
    type Flags = Flags;
    type Output = Received;

    fn new(Flags { data, hardware }: &Flags) -> Result<Self> {
        Self::of(data.link(Scenario::enough_knots, |needs| hardware.settings(needs))?, hardware)
    }

    /// It had two knots at any speed.
    fn in_first_release(&self, Flags { data, hardware }: &Flags) -> Result<Option<Self>> {
        if !self.link.has_default_knots || self.link.workload.knots() == 2 {
            return Ok(None);
        }
        Self::of(data.link(|_| 2, |_| Ok(()))?, hardware).map(Some)
    }

    fn describe(&self) -> String {
        self.link.describe()
    }

    fn netlist(&self, top: &str) -> Result<Netlist> {
        Ok(kernel::netlist(top, self.settings)?)
    }

    fn registers(&self) -> Vec<(&'static str, RegisterMap)> {
        vec![("s_axi_control", kernel::registers::MAP)]
    }

    /// A corner of the workload from a table, and then one tap from rays.
    fn exercise(&self, mut host: Host<'_>) -> Result<()> {
        let whole = &self.link.workload;
        let (rx, tx) = (whole.rx().min(self.settings.parallel_rx), whole.tx().min(2));
        let samples = whole.samples().min(24);
        let delays = Vec::from_iter(whole.delays().iter().map(|delay| (delay % 16) as i64));
        let input = whole.input().slice(s![..tx, ..samples]).to_owned();
        let gains = whole.coefficients().slice(s![..rx, ..tx, .., ..2]).to_owned();
        let corner = Workload::new(input, &delays, gains, 1)?;
        emulate(&corner, Source::Table, self.dram, host.reborrow())?;
        let tap = Scenario { rx, tx: 1, samples, taps: Some(1), ..Scenario::default() };
        emulate(&tap.workload()?, Source::Rays, self.dram, host).map(drop)
    }

    fn simulate(&self, host: Host<'_>) -> Result<Received> {
        emulate(&self.link.workload, self.source, self.dram, host)
    }

    fn judge(&self, received: &Received, cycles: u64) -> Verdict {
        let (workload, Received { samples, kernel_cycles, traffic }) =
            (&self.link.workload, received);
        let error = relative_error(samples.view(), reference(workload).view());
        let tolerance = tolerance(self.settings.format);
        let cycles_per_slot = cycles.div_ceil(workload.slots() as u64);
        let (source, by) = match self.source {
            Source::Rays => ("rays", "summed from rays by the kernel"),
            Source::Table => ("table", "read from the host's table"),
        };
        let megabytes = |bytes: u64| bytes as f64 / 1e6;
        let (read, written) = (megabytes(traffic.read_bytes), megabytes(traffic.write_bytes));
        let latency = self.dram.latency;
        let mut rows = vec![("a slot", format!("{} cycles", count(cycles_per_slot as f64)))];
        let busy = 1e-3 * cycles_per_slot as f64 / ASSUMED_MHZ;
        let lasts = self.link.sample_rate.map_or(String::new(), |rate| {
            format!("; its samples last {:.3} ms", 1e3 * workload.samples() as f64 / rate)
        });
        rows.push((
            "clock",
            format!("{busy:.3} ms a slot at an assumed {ASSUMED_MHZ} MHz, without the host's transfers{lasts}"),
        ));
        rows.extend(
            self.link.scenario.as_ref().map(|scenario| ("link", scenario::describe(scenario))),
        );
        rows.extend([
            ("kernel", hardware::describe(self.settings)),
            ("gains", by.to_owned()),
            ("memory", format!("{read:.1} MB read, {written:.1} MB written, latency {latency}")),
            ("error", format!("{error:.1e} of the largest output (limit {tolerance:e})")),
        ]);
        let json = json!({
            "cycles_per_slot": cycles_per_slot,
            "relative_error": error,
            "kernel_cycles": kernel_cycles,
            "gains": source,
            "taps": workload.taps(),
            "lanes": self.settings.lanes,
            "bytes_read": traffic.read_bytes,
            "bytes_written": traffic.write_bytes,
        });
        Verdict { matches_reference: Some(error <= tolerance), rows, json }
    }

    fn extensions(&self) -> &[&str] {
        &["npy", "sigmf-meta", "sigmf-data", "sigmf"]
    }

    fn write(&self, received: &Received, out: &mut dyn Write) -> Result<()> {
        Ok(npy::write(out, received.samples.view())?)
    }

    fn companion(&self, path: &Path) -> Option<PathBuf> {
        match Part::of(path)? {
            Part::Metadata => Some(Part::Dataset.beside(path)),
            Part::Dataset => Some(Part::Metadata.beside(path)),
            Part::Archive => None,
        }
    }

    fn save(&self, received: &Received, file: Pending) -> Result<()> {
        let path = &file.path().to_owned();
        let Some(part) = Part::of(path) else { return file.fill(|out| self.write(received, out)) };
        let recording = Recording {
            samples: received.samples.clone(),
            sample_rate: self.link.sample_rate,
            frequency: self.link.carrier,
            description: Some(format!("Received: {}", self.describe())),
        };
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let write = |part, file: Pending| file.fill(|out| Ok(recording.write(part, &name, out)?));
        let Some(other) = self.companion(path) else { return write(part, file) };
        let other = Pending::create("--output", &other)?;
        let (dataset, metadata) = if part == Part::Dataset { (file, other) } else { (other, file) };
        // The metadata comes last, as it is what makes the two files a recording.
        signals::defer(|| {
            write(Part::Dataset, dataset).and_then(|()| write(Part::Metadata, metadata))
        })
    }

    fn plot(&self, received: &Received) -> Option<Figure> {
        Some(plots::figure(&self.link, received.samples.row(0)))
    }
}
