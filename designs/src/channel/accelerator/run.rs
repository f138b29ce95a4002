//! One job on a simulated board.

use cyclane_accel::prelude::*;
use cyclane_testbench::axi::Traffic;
use ndarray::Array2;
use num_complex::Complex64;

use crate::channel::kernel::{Driver, Source};
use crate::channel::workload::Workload;

/// What came of a job.
pub struct Received {
    pub samples: Array2<Complex64>,
    /// From its start to its interrupt, by the kernel's own count.
    pub kernel_cycles: u64,
    pub traffic: Traffic,
}

/// Runs `workload` on the kernel of `host`, on a board with that `dram`.
pub fn emulate(
    workload: &Workload,
    source: Source,
    dram: DramSettings,
    host: Host<'_>,
) -> Result<Received> {
    let progress = host.progress.clone();
    let mut driver = Driver::new(Board::new(host, dram)?)?;
    driver.latency = dram.latency.into();
    let job = driver.load(workload, source, 0)?;
    driver.start(&job)?;
    let kernel_cycles = driver.finish_with(|share| progress.set(share))?;
    let samples = driver.output(&job)?;
    Ok(Received { samples, kernel_cycles, traffic: driver.control.registers.bus.dram().traffic() })
}

/// The largest error that passes, relative to the largest output.
pub fn tolerance(format: Format) -> f64 {
    if format == Format::F64 { 1e-12 } else { 1e-5 }
}
