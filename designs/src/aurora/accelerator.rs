//! The Aurora design.

use std::fs::File;
use std::io::{Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::aurora::{self, Driver, Error, Outcome, Transfer};
use anyhow::{Context, Result, anyhow, ensure};
use cyclane_accel::prelude::*;
use cyclane_testbench::seeded;
use rand::RngCore;
use serde_json::json;

use cyclane_accel::Fault;
use cyclane_accel::flags::cycle_range;
use cyclane_accel::report::count;

const MOST_BYTES: u64 = 1 << 30;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Workload")]
pub struct Flags {
    /// Serial lanes, 1 to 4, each of 16 bits a cycle
    #[arg(long, value_name = "N", default_value_t = Transfer::default().lanes)]
    link_lanes: usize,
    /// The sender's clock is this many parts in a million fast, and the receiver's as many slow
    #[arg(long, value_name = "X", default_value_t = 100.0)]
    ppm: f64,
    /// The chance that the cable inverts a bit, such as 1e-5
    #[arg(long, value_name = "R", default_value_t = 0.0, allow_hyphen_values = true)]
    bit_error_rate: f64,
    /// The cable's delay
    #[arg(long, value_name = "N", default_value_t = Transfer::default().cable_cycles)]
    cable_cycles: usize,
    /// Pull the cable in cycle A, and put it back in cycle B, or never if that is left out
    #[arg(long, value_name = "A..B", value_parser = cycle_range)]
    unplug: Option<Range<u64>>,
    /// The most beats under one CRC
    #[arg(long, value_name = "N", default_value_t = Transfer::default().packet)]
    packet: usize,
    /// The cycles without progress after which the link counts as lost
    #[arg(long, value_name = "N", default_value_t = Transfer::default().patience)]
    patience: u32,
    /// The seed of the bytes, and of the cable's skew, polarity and errors
    #[arg(long, value_name = "N", default_value_t = Transfer::default().seed)]
    seed: u64,
    /// How many random bytes to send
    #[arg(long, value_name = "N", default_value_t = 1 << 20, value_parser = clap::value_parser!(u64).range(..=MOST_BYTES))]
    bytes: u64,
    /// Send this file instead: any bytes, up to 1 GiB
    #[arg(long, value_name = "FILE", conflicts_with = "bytes")]
    input: Option<PathBuf>,
}

fn read(path: &Path) -> Result<Vec<u8>> {
    const TOO_LONG: &str = "it has over 1 GiB; split it";
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    ensure!(file.metadata()?.len() <= MOST_BYTES, TOO_LONG);
    // A pipe has no length.
    ensure!(file.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 <= MOST_BYTES, TOO_LONG);
    Ok(bytes)
}

fn name_flag(error: Error) -> anyhow::Error {
    let Error::Setting { setting, value, least, most } = error else { return error.into() };
    let flag = if setting == "lanes" { "link-lanes".to_owned() } else { setting.replace('_', "-") };
    anyhow!("--{flag} must be from {least} to {most}, not {value}")
}

pub struct Run {
    transfer: Transfer,
    source: String,
    bytes: Vec<u8>,
}

impl Accelerator for Run {
    const NAME: &str = "aurora";
    const ABOUT: &str = "A file from one board to another, over Aurora 8B/10B and a reliable layer";
    const HAS_CHECKPOINTS: bool = false;
    type Flags = Flags;
    type Output = Outcome;

    fn new(flags: &Flags) -> Result<Self> {
        let transfer = Transfer {
            lanes: flags.link_lanes,
            ppm: Some(flags.ppm),
            cable_cycles: flags.cable_cycles,
            bit_error_rate: flags.bit_error_rate,
            unplugged: flags.unplug.clone().unwrap_or_default(),
            packet: flags.packet,
            patience: flags.patience,
            seed: flags.seed,
        };
        transfer.link().map_err(name_flag)?;
        let (source, bytes) = match &flags.input {
            Some(path) => {
                let failure = || format!("--input: cannot send {}", path.display());
                (path.display().to_string(), read(path).with_context(failure)?)
            }
            None => {
                let mut bytes = vec![0; flags.bytes as usize];
                seeded(flags.seed, "bytes").fill_bytes(&mut bytes);
                ("random data".to_owned(), bytes)
            }
        };
        Ok(Run { transfer, source, bytes })
    }

    fn with_one_clock(flags: &Flags) -> Result<Self> {
        let mut run = Self::new(flags)?;
        run.transfer.ppm = None;
        Ok(run)
    }

    fn describe(&self) -> String {
        let Transfer { lanes, ppm, cable_cycles, .. } = self.transfer;
        let clocks = ppm.map_or("one clock".to_owned(), |ppm| format!("clocks {ppm} ppm off each"));
        format!(
            "{}, {} bytes, {lanes} × 16 bits a cycle, {cable_cycles} cycles of cable, {clocks}",
            self.source,
            count(self.bytes.len() as f64),
        )
    }

    fn netlist(&self, top: &str) -> Result<Netlist> {
        Ok(self.transfer.netlist(top)?)
    }

    fn exported(&self, top: &str) -> Result<Netlist> {
        Ok(aurora::netlist(top, self.transfer.link()?)?)
    }

    fn simulate(&self, Host { sim, step, .. }: Host<'_>) -> Result<Outcome> {
        let mut driver = Driver::new(sim, &self.transfer, &self.bytes)?;
        while !driver.is_done() {
            driver.drive(sim).map_err(|error| Fault(error.to_string()))?;
            step(sim, driver.progress())?;
        }
        Ok(driver.finish(sim)?)
    }

    fn judge(&self, outcome: &Outcome, _: u64) -> Verdict {
        let Outcome {
            ref bytes,
            bring_up,
            latency,
            duration,
            replays,
            hard_errors,
            bit_errors,
            ..
        } = *outcome;
        let rate = bytes.len() as f64 / duration as f64;
        let share = rate / (2 * self.transfer.lanes) as f64;
        let cycles = |cycles: u64| format!("{} cycles", count(cycles as f64));
        Verdict {
            matches_reference: Some(*bytes == self.bytes),
            rows: vec![
                ("bring-up", cycles(bring_up)),
                ("latency", format!("{}, for the first beat", cycles(latency))),
                (
                    "throughput",
                    format!("{rate:.3} bytes a cycle, {:.1}% of the lanes", 100.0 * share),
                ),
                (
                    "replays",
                    format!("{replays}, for {bit_errors} bit errors and {hard_errors} hard errors"),
                ),
            ],
            json: json!({
                "bytes": bytes.len(),
                "bring_up_cycles": bring_up,
                "latency_cycles": latency,
                "bytes_per_cycle": rate,
                "fraction_of_peak": share,
                "replays": replays,
                "bit_errors": bit_errors,
                "hard_errors": hard_errors,
            }),
        }
    }

    fn extensions(&self) -> &[&str] {
        &[]
    }

    fn write(&self, outcome: &Outcome, out: &mut dyn Write) -> Result<()> {
        Ok(out.write_all(&outcome.bytes)?)
    }
}
