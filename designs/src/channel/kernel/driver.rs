//! The host. It learns the kernel's shape from its registers, so one driver serves every build.

use cyclane_accel::job::{Failure, JobDriver};
use cyclane_hdl::Bus;
use cyclane_hdl::registers::Registers;
use ndarray::{Array2, indices};
use num_complex::Complex64;

use super::control::rules;
use super::layout::{ChannelJob, Source, records};
use super::map::{RECORD_BYTES, channel as reg};
use super::settings::Limits;
use crate::channel::workload::Workload;
use crate::parts::encoding::Encoding;

/// The cause of the kernel's [`Failure::Fault`]: it came upon a delay that the lead-in does not cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the job stopped, as the delay of tap {tap} is longer than LEAD_IN, which is {lead_in}")]
pub struct DelayTooLong {
    /// The register `DETAIL`.
    pub tap: u64,
    /// The register `LEAD_IN`.
    pub lead_in: u64,
}

/// Runs jobs on a kernel of any [`Settings`](super::Settings).
#[derive(Debug)]
pub struct Driver<B> {
    /// Waits for a job or aborts it, and has the way to the card.
    pub control: JobDriver<B>,
    /// The memory's latency in cycles. Set it if that is in the thousands, or a slow job counts as hung.
    pub latency: u64,
    limits: Limits,
    lanes: u64,
    parallel_rx: u64,
    encoding: Encoding,
    /// The samples in all passes of the latest job, which is where its `PROGRESS` ends.
    total: f64,
}

impl<B: Bus> Driver<B> {
    /// Asks the kernel on `bus` how it was built.
    pub fn new(bus: B) -> Result<Self, Failure> {
        let mut control = JobDriver::new(reg::MAP, bus, &[]);
        control.explain_fault = |registers: &mut Registers<B>, tap| {
            Ok(Failure::fault(DelayTooLong { tap, lead_in: registers.read(reg::LEAD_IN)? }))
        };
        let mut read = |field| control.registers.read(field);
        let limits = Limits {
            antennas: read(reg::MAX_ANTENNAS)? as usize,
            taps: read(reg::MAX_TAPS)? as usize,
            samples: read(reg::MAX_SAMPLES)? as usize,
            knots: read(reg::MAX_KNOTS)? as usize,
            delay: read(reg::MAX_DELAY)? as usize,
        };
        let (lanes, parallel_rx) = (read(reg::LANES)?, read(reg::PARALLEL_RX)?);
        let encoding = match (lanes * parallel_rx, read(reg::SAMPLE_BYTES)?) {
            (1.., 8) => Encoding::Single,
            (1.., 16) => Encoding::Double,
            (lanes, bytes) => {
                let found = format!("it reports {lanes} lanes, and samples of {bytes} bytes");
                return Err(Failure::OtherDevice(found));
            }
        };
        Ok(Self { control, latency: 0, limits, lanes, parallel_rx, encoding, total: 1.0 })
    }

    /// The largest jobs that the kernel takes.
    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// Runs all of `workload`, from the start of the memory, and returns the output.
    pub fn run(
        &mut self,
        workload: &Workload,
        source: Source,
    ) -> Result<Array2<Complex64>, Failure> {
        let job = self.load(workload, source, 0)?;
        self.start(&job)?;
        self.finish()?;
        self.output(&job)
    }

    /// Copies `workload` into the card's memory from `address` on, and returns the job that runs it.
    pub fn load(
        &mut self,
        workload: &Workload,
        source: Source,
        address: u64,
    ) -> Result<ChannelJob, Failure> {
        let (bus, encoding) = (&mut self.control.registers.bus, self.encoding);
        let job = ChannelJob::lay_out(workload, source, encoding, address)?;
        for (index, pair) in (0..).zip(indices((workload.rx(), workload.tx()))) {
            let address = job.coefficients + index * job.coefficient_stride * RECORD_BYTES as u64;
            bus.write_memory(address, &records(workload, &job, pair)?)?;
        }
        let zeros = vec![0; (job.lead_in * job.sample_bytes()) as usize];
        for (tx, row) in (0..).zip(workload.input().rows()) {
            let address = job.input + tx * job.input_stride * job.sample_bytes();
            bus.write_memory(address - zeros.len() as u64, &zeros)?;
            let parts = row.iter().flat_map(|sample| [sample.re, sample.im]);
            encoding.write(bus, address, "the samples", parts)?;
        }
        Ok(job)
    }

    /// Writes the registers and the delays of `job`, and starts it. The kernel is the one to check them.
    pub fn start(&mut self, job: &ChannelJob) -> Result<(), Failure> {
        let control = &mut self.control;
        control.configure(job.registers())?;
        for (tap, &delay) in (0..).zip(&job.delays) {
            control.registers.write(reg::DELAY_TAP, tap)?;
            control.registers.write(reg::DELAY, delay)?;
            control.registers.trigger(reg::STORE_DELAY)?;
        }
        let knots = self.limits.knots.min(job.samples as usize + 1);
        control.rules = rules(Limits { knots, ..self.limits }, 2 * self.encoding.bytes()).into();
        // No sample moves while the first knots are fetched and summed.
        let records = job.rays.max(1) * self.lanes * self.parallel_rx;
        control.patience =
            JobDriver::<B>::PATIENCE + 8 * records + self.latency * (2 * records + 256);

        let sets =
            [job.rx.div_ceil(self.parallel_rx), (job.delays.len() as u64).div_ceil(self.lanes)];
        let loops = [job.slots, sets[0], job.tx, sets[1], job.lead_in + job.samples];
        self.total = loops.into_iter().map(|count| count as f64).product();
        control.start()
    }

    /// Waits until the job is done, and returns its cycles as the kernel counted them.
    pub fn finish(&mut self) -> Result<u64, Failure> {
        self.finish_with(|_| ())
    }

    /// The same, and meanwhile tells `watch` the share of the job that is done, from 0 to 1.
    pub fn finish_with(&mut self, mut watch: impl FnMut(f64)) -> Result<u64, Failure> {
        self.control.finish(|samples| watch(samples as f64 / self.total))
    }

    /// Copies the output of `job` from the card: rx × (slots · S).
    pub fn output(&mut self, job: &ChannelJob) -> Result<Array2<Complex64>, Failure> {
        let mut output = Array2::zeros((job.rx as usize, (job.slots * job.samples) as usize));
        for (rx, row) in (0..).zip(output.rows_mut()) {
            let address = job.output + rx * job.output_stride * job.sample_bytes();
            let parts = row.into_iter().flat_map(|Complex64 { re, im }| [re, im]);
            self.encoding.read(&mut self.control.registers.bus, address, parts)?;
        }
        Ok(output)
    }
}
