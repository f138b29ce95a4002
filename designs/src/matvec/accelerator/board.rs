//! The simulated card around the system, and calls on it.

use crate::matvec::{Cycles, Driver, Failure, PORT_BYTES, Schedule, Settings, Workload};
use anyhow::{Result, ensure};
use cyclane_testbench::axi::{Board, DramSettings};
use ndarray::ArrayD;

use cyclane_accel::{Fault, Host};

/// The cycles between two looks at the system's progress.
const CYCLES_BETWEEN_LOOKS: u64 = 1 << 14;

#[derive(clap::Args, Clone, Copy)]
#[group(skip)]
#[command(next_help_heading = "Board")]
pub struct Card {
    /// The clock rate to assume, for times and for the memory's rates
    #[arg(long, value_name = "MHZ", default_value_t = 310.0, value_parser = rate::<2_000>)]
    pub clock: f64,
    /// The cycles from a read's address to its data
    #[arg(long, value_name = "N", default_value_t = DramSettings::default().latency, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    dram_latency: u32,
    /// Hold reads and writes together to this rate; a ZCU102's memory has 17064 [default: the ports' limit]
    #[arg(long, value_name = "MB/S", value_parser = rate::<1_000_000>)]
    memory_rate: Option<f64>,
    /// Hold all reads together to this rate; the published design loads 1085.8 [default: the ports' limit]
    #[arg(long, value_name = "MB/S", value_parser = rate::<1_000_000>)]
    read_rate: Option<f64>,
    /// The same for writes; the published design stores 108.2
    #[arg(long, value_name = "MB/S", value_parser = rate::<1_000_000>)]
    write_rate: Option<f64>,
    /// Stall every AXI channel in this share of the cycles, at random
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, value_parser = share)]
    stalls: f64,
}

fn rate<const MOST: u32>(text: &str) -> Result<f64> {
    let rate = text.parse()?;
    ensure!((1.0..=MOST.into()).contains(&rate), "it must be from 1 to {MOST}");
    Ok(rate)
}

fn share(text: &str) -> Result<f64> {
    let share = text.parse()?;
    ensure!((0.0..=0.99).contains(&share), "it must be from 0 to 0.99");
    Ok(share)
}

/// What came of one product.
pub struct Call {
    pub output: ArrayD<f64>,
    pub schedule: Schedule,
    pub reused_matrices: bool,
    pub cycles: Cycles,
    pub traffic: Traffic,
}

/// What crossed the ports, in whole words.
#[derive(Clone, Copy)]
pub struct Traffic {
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
            latency: self.dram_latency,
            bandwidth: per_cycle(self.memory_rate),
            read_bandwidth: per_cycle(self.read_rate),
            write_bandwidth: per_cycle(self.write_rate),
            stalls: self.stalls.into(),
            ..DramSettings::default()
        }
    }

    pub fn describe(self) -> String {
        let mut parts = vec![format!("latency {}", self.dram_latency)];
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

    /// Makes a call under each of `schedules`, and hands each to `take`. If it `may_reuse` matrices that
    /// fit, only the first loads them.
    pub fn run(
        self,
        workload: &Workload,
        schedules: &[Schedule],
        may_reuse: bool,
        host: Host<'_>,
        mut take: impl FnMut(Call),
    ) -> Result<()> {
        let progress = host.progress.clone();
        let mut board = Board::new(host, self.dram())?;
        let mut run = || {
            let mut driver = Driver::new(&mut board)?;
            let mut job = driver.load(workload, 0)?;
            for (index, &schedule) in schedules.iter().enumerate() {
                if index > 0 {
                    driver.load_vectors(&job, workload)?;
                    job.reuses_matrices =
                        may_reuse && workload.cells() <= driver.settings().capacity();
                }
                let before = driver.registers.bus.dram().traffic();
                driver.start(&job, schedule)?;
                while !driver.wait(CYCLES_BETWEEN_LOOKS)? {
                    let done = driver.completed()? as f64 / workload.cells() as f64;
                    progress.set((index as f64 + done) / schedules.len() as f64);
                }
                let after = driver.registers.bus.dram().traffic();
                take(Call {
                    cycles: driver.finish()?,
                    output: driver.output(&job)?,
                    schedule,
                    reused_matrices: job.reuses_matrices,
                    traffic: Traffic {
                        read_bytes: after.read_bytes - before.read_bytes,
                        write_bytes: after.write_bytes - before.write_bytes,
                    },
                });
            }
            Ok(())
        };
        run().map_err(|failure: Failure| match failure {
            Failure::TooLarge { .. } => anyhow::Error::new(failure),
            _ => Fault(failure.to_string()).into(),
        })
    }

    pub fn rates(self, workload: &Workload, settings: Settings, call: &Call) -> Rates {
        let (dram, ports) = (self.dram(), (settings.ports * PORT_BYTES) as f64);
        let reads = call.traffic.read_bytes as f64 / dram.read_bandwidth.min(ports);
        let writes = call.traffic.write_bytes as f64 / dram.write_bandwidth.min(ports);
        let both = (call.traffic.read_bytes + call.traffic.write_bytes) as f64 / dram.bandwidth;
        let per_cycle = workload.operations() as f64 / call.cycles.compute as f64;
        Rates {
            of_peak: per_cycle / settings.peak() as f64,
            of_bandwidth: reads.max(writes).max(both) / call.cycles.total as f64,
            compute_gflops: per_cycle * self.clock / 1e3,
            seconds: call.cycles.total as f64 / (1e6 * self.clock),
        }
    }
}
