//! The simulated card around the system, and calls on it.

use cyclane_accel::flags::{DramFlags, within};
use cyclane_accel::prelude::*;
use ndarray::ArrayD;

use crate::matvec::driver::{Cycles, Driver};
use crate::matvec::job::Schedule;
use crate::matvec::layout::PORT_BYTES;
use crate::matvec::settings::Settings;
use crate::matvec::workload::Workload;

#[derive(clap::Args, Clone, Copy)]
#[group(skip)]
#[command(next_help_heading = "Board")]
pub struct Card {
    /// The clock rate to assume, for times and for the memory's rates
    #[arg(long, value_name = "MHZ", default_value_t = 310.0, value_parser = within(1.0..=2e3))]
    pub clock: f64,
    #[command(flatten)]
    dram: DramFlags,
    /// Hold reads and writes together to this rate; a ZCU102's memory has 17064 [default: the ports' limit]
    #[arg(long, value_name = "MB/S", value_parser = within(1.0..=1e6))]
    memory_rate: Option<f64>,
    /// Hold all reads together to this rate; the published design loads 1085.8 [default: the ports' limit]
    #[arg(long, value_name = "MB/S", value_parser = within(1.0..=1e6))]
    read_rate: Option<f64>,
    /// The same for writes; the published design stores 108.2
    #[arg(long, value_name = "MB/S", value_parser = within(1.0..=1e6))]
    write_rate: Option<f64>,
    /// Stall every AXI channel in this share of the cycles, at random
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, value_parser = within(0.0..=0.99))]
    stalls: f64,
}

/// What came of one product.
pub struct Call {
    pub output: ArrayD<f64>,
    pub schedule: Schedule,
    pub reused_matrices: bool,
    pub cycles: Cycles,
    /// What crossed the ports, in whole words.
    pub read_bytes: u64,
    pub write_bytes: u64,
}

/// How well a call used the hardware.
pub struct Rates {
    /// The operations, as a share of those that its compute cycles had room for.
    pub of_peak: f64,
    /// The cycles that the traffic needs under the tightest limit, as a share of all.
    pub of_bandwidth: f64,
    pub compute_gflops: f64,
    pub seconds: f64,
}

impl Card {
    fn dram(self) -> DramSettings {
        let per_cycle = |rate: Option<f64>| rate.map_or(f64::INFINITY, |rate| rate / self.clock);
        DramSettings {
            bandwidth: per_cycle(self.memory_rate),
            read_bandwidth: per_cycle(self.read_rate),
            write_bandwidth: per_cycle(self.write_rate),
            stalls: self.stalls.into(),
            ..self.dram.settings()
        }
    }

    pub fn describe(self) -> String {
        let mut parts = vec![format!("latency {}", self.dram.dram_latency)];
        if [self.memory_rate, self.read_rate, self.write_rate] == [None; 3] {
            parts.push("no limit but the ports' (see --memory-rate)".into());
        }
        parts.extend(self.memory_rate.map(|rate| format!("held to {rate} MB/s")));
        parts.extend(self.read_rate.map(|rate| format!("reads held to {rate} MB/s")));
        parts.extend(self.write_rate.map(|rate| format!("writes held to {rate} MB/s")));
        parts.extend(
            (self.stalls > 0.0).then(|| format!("stalling in {} of the cycles", self.stalls)),
        );
        parts.join(", ")
    }

    /// Makes a call under each of `schedules`, and returns the first and any other last. If it `may_reuse`
    /// matrices that fit, only the first loads them.
    pub fn run(
        self,
        workload: &Workload,
        schedules: &[Schedule],
        may_reuse: bool,
        host: Host<'_>,
    ) -> Result<Vec<Call>> {
        let progress = host.progress.clone();
        let mut driver = Driver::new(Board::new(host, self.dram())?)?;
        let (mut job, mut calls) = (driver.load(workload, 0)?, Vec::new());
        for (index, &schedule) in schedules.iter().enumerate() {
            if index > 0 {
                driver.load_vectors(&job, workload)?;
                job.reuses_matrices = may_reuse && workload.cells() <= driver.settings().capacity();
            }
            let before = driver.control.registers.bus.dram().traffic();
            driver.start(&job, schedule)?;
            let calls_done = |cells: u64| index as f64 + cells as f64 / workload.cells() as f64;
            let cycles = driver
                .finish_with(|cells| progress.set(calls_done(cells) / schedules.len() as f64))?;
            let after = driver.control.registers.bus.dram().traffic();
            calls.truncate(1);
            calls.push(Call {
                output: driver.output(&job)?,
                schedule,
                reused_matrices: job.reuses_matrices,
                cycles,
                read_bytes: after.read_bytes - before.read_bytes,
                write_bytes: after.write_bytes - before.write_bytes,
            });
        }
        Ok(calls)
    }

    pub fn rates(self, workload: &Workload, settings: Settings, call: &Call) -> Rates {
        let (dram, ports) = (self.dram(), (settings.ports * PORT_BYTES) as f64);
        let reads = call.read_bytes as f64 / dram.read_bandwidth.min(ports);
        let writes = call.write_bytes as f64 / dram.write_bandwidth.min(ports);
        let both = (call.read_bytes + call.write_bytes) as f64 / dram.bandwidth;
        let per_cycle = workload.operations() as f64 / call.cycles.compute as f64;
        Rates {
            of_peak: per_cycle / settings.peak() as f64,
            of_bandwidth: reads.max(writes).max(both) / call.cycles.total as f64,
            compute_gflops: per_cycle * self.clock / 1e3,
            seconds: call.cycles.total as f64 / (1e6 * self.clock),
        }
    }
}
