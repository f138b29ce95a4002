//! The transfer on the command line: its flags and its report.

use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;

use cyclane_accel::data::read_file;
use cyclane_accel::flags::{cycle_range, within};
use cyclane_accel::prelude::*;
use cyclane_accel::report::count;
use cyclane_testbench::seeded;
use rand::RngCore;

use super::board;
use super::driver::{Delivery, Driver};
use super::transfer::Transfer;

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
    #[arg(long, value_name = "N", default_value_t = 1 << 20, value_parser = within(0..=MOST_BYTES))]
    bytes: u64,
    /// Send this file instead: any bytes, up to 1 GiB
    #[arg(long, value_name = "FILE", conflicts_with = "bytes")]
    input: Option<PathBuf>,
}

/// The bytes to send, and the boards that carry them.
pub struct FileTransfer {
    transfer: Transfer,
    source: String,
    bytes: Vec<u8>,
}

impl Accelerator for FileTransfer {
    const NAME: &str = "aurora";
    const ABOUT: &str = "A file from one board to another, over Aurora 8B/10B and a reliable layer";
    type Flags = Flags;
    type Output = Delivery;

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
        transfer.link()?;
        let (source, bytes) = match &flags.input {
            Some(path) => {
                let failure = || format!("--input: cannot send {}", path.display());
                (path.display().to_string(), read_file(path, MOST_BYTES).with_context(failure)?)
            }
            None => {
                let mut bytes = vec![0; flags.bytes as usize];
                seeded(flags.seed, "bytes").fill_bytes(&mut bytes);
                ("random data".to_owned(), bytes)
            }
        };
        Ok(Self { transfer, source, bytes })
    }

    fn with_one_clock(flags: &Flags) -> Result<Self> {
        let job = Self::new(flags)?;
        Ok(Self { transfer: Transfer { ppm: None, ..job.transfer }, ..job })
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
        Ok(board::netlist(top, self.transfer.link()?)?)
    }

    fn simulate(&self, mut host: Host<'_>) -> Result<Delivery> {
        let mut driver = Driver::new(host.sim, &self.transfer, &self.bytes)?;
        while !driver.is_done() {
            host.checkpoint(&(&self.transfer, &self.bytes), &mut driver)?;
            driver.drive(host.sim).map_err(Failure::fault)?;
            (host.step)(host.sim, driver.progress())?;
        }
        Ok(driver.finish(host.sim)?)
    }

    fn judge(&self, delivery: &Delivery, _: u64) -> Verdict {
        let Delivery { bytes, bring_up, latency, replays, hard_errors, bit_errors, .. } = delivery;
        let rate = bytes.len() as f64 / delivery.duration as f64;
        let share = rate / (2 * self.transfer.lanes) as f64;
        let cycles = |&cycles: &u64| format!("{} cycles", count(cycles as f64));
        let throughput = format!("{rate:.3} bytes a cycle, {:.1}% of the lanes", 100.0 * share);
        let errors = format!("{bit_errors} bit errors and {hard_errors} hard errors");
        Verdict {
            matches_reference: Some(*bytes == self.bytes),
            rows: vec![
                ("bring-up", cycles(bring_up)),
                ("latency", format!("{}, for the first beat", cycles(latency))),
                ("throughput", throughput),
                ("replays", format!("{replays}, for {errors}")),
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

    fn write(&self, delivery: &Delivery, out: &mut dyn Write) -> Result<()> {
        Ok(out.write_all(&delivery.bytes)?)
    }
}
