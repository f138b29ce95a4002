//! The host. It copies arrays as they are, and the hardware does all the arithmetic and the counting.

use cyclane_accel::job::{Failure, JobDriver};
use cyclane_hdl::Bus;
use cyclane_ip::Format;
use ndarray::ArrayD;

use super::arithmetic::Arithmetic;
use super::error::Error;
use super::job::{MatvecJob, Schedule, tables};
use super::settings::{BlockSettings, Settings};
use super::shape::{Form, Shape};
use super::system::{registers as reg, rules};
use super::workload::Workload;
use crate::parts::encoding::Encoding;

/// The cycles that [`Driver::finish_with`] waits between two looks at the progress.
const SLICE: u64 = 1 << 14;

/// The cycles of a job, as the system counted them.
///
/// With [`Schedule::Phased`] the three parts add up to the total. With [`Schedule::Streamed`] they
/// overlap: each counts the cycles in which any cell was in that stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cycles {
    /// From the start to the last write response.
    pub total: u64,
    /// Moving matrices and `x` into the blocks.
    pub load: u64,
    /// Multiplying, with the fill and the drain of the pipelines.
    pub compute: u64,
    /// Moving results to the memory.
    pub store: u64,
}

/// Runs jobs on a system of any [`Settings`], which it reads from the registers.
#[derive(Debug)]
pub struct Driver<B> {
    /// Waits for a job or aborts it, and has the way to the card.
    pub control: JobDriver<B>,
    settings: Settings,
    encoding: Encoding,
    /// The address of the matrices that the blocks were last told to load.
    on_chip: Option<u64>,
}

impl<B: Bus> Driver<B> {
    /// Asks the system on `bus` how it was built.
    pub fn new(bus: B) -> Result<Self, Failure> {
        let mut control = JobDriver::new(reg::MAP, bus, &[]);
        let mut read = |field| control.registers.read(field).map(|value| value as usize);
        let shape = Shape {
            rows: read(reg::ROWS)?,
            columns: read(reg::COLUMNS)?,
            levels: read(reg::LEVELS)?,
        };
        let (format, encoding) = match read(reg::NUMBER_BYTES)? {
            4 => (Format::F32, Encoding::Single),
            _ => (Format::F64, Encoding::Double),
        };
        let arithmetic = Arithmetic { format, flush_to_zero: read(reg::FLUSHES)? == 1 };
        let (multipliers, cells) = (read(reg::MULTIPLIERS)?, read(reg::BLOCK_CELLS)?);
        let settings = Settings {
            block: BlockSettings { shape, arithmetic, multipliers, cells },
            blocks: read(reg::BLOCKS)?,
            ports: read(reg::PORTS)?,
            form: if read(reg::MAPPED)? == 1 { Form::Mapped } else { Form::Dense },
        };
        settings.check().map_err(|error| Failure::OtherDevice(error.to_string()))?;
        control.rules = rules(settings);
        Ok(Self { control, settings, encoding, on_chip: None })
    }

    /// How the system was built.
    pub fn settings(&self) -> Settings {
        self.settings
    }

    /// Runs all of `workload`, from the start of the memory, and returns the [`output`](Self::output).
    pub fn run(
        &mut self,
        workload: &Workload,
        schedule: Schedule,
    ) -> Result<(ArrayD<f64>, Cycles), Failure> {
        let job = self.load(workload, 0)?;
        self.start(&job, schedule)?;
        let cycles = self.finish()?;
        Ok((self.output(&job)?, cycles))
    }

    /// Copies `workload` and its descriptors into the card's memory, from `address` on.
    pub fn load(&mut self, workload: &Workload, address: u64) -> Result<MatvecJob, Failure> {
        let tables = tables(self.settings, workload);
        let job = MatvecJob::lay_out(self.settings, workload, &tables, address);
        self.load_vectors(&job, workload)?;
        let bus = &mut self.control.registers.bus;
        self.encoding.write(bus, job.matrix, "the matrix", workload.matrix.iter().copied())?;
        for (table, bytes) in job.tables.iter().zip(&tables) {
            bus.write_memory(table.address, bytes)?;
        }
        Ok(job)
    }

    /// Replaces the vectors or the fields of `job` by those of `workload`. Its matrices and its dofmaps
    /// stay.
    pub fn load_vectors(&mut self, job: &MatvecJob, workload: &Workload) -> Result<(), Failure> {
        let (shape, form) = (self.settings.block.shape, self.settings.form);
        if (shape, form) != (workload.shape(), workload.form()) {
            let given = format!("{} in the {} form", workload.shape(), workload.form());
            return Err(Failure::input(format!(
                "the system takes {shape} in the {form} form, not {given}"
            )));
        }
        if job.input_length != workload.input.len() || job.output_axes != workload.output_axes() {
            return Err(Failure::input(Error::OtherVectors));
        }
        let bus = &mut self.control.registers.bus;
        self.encoding.write(bus, job.input, "x", workload.input.iter().copied())?;
        self.encoding.write(
            bus,
            job.output,
            "the field to add to",
            workload.initial.iter().copied(),
        )
    }

    /// Writes the registers of `job`, and starts it. The system is the one to check them.
    pub fn start(&mut self, job: &MatvecJob, schedule: Schedule) -> Result<(), Failure> {
        let tables = job.tables.iter().enumerate().flat_map(|(port, table)| {
            [(reg::TABLE.at(port), table.address), (reg::CELLS.at(port), table.cells)]
        });
        self.control.configure(tables.chain([
            (reg::STREAMED, (schedule == Schedule::Streamed).into()),
            (reg::REUSE, job.reuses_matrices.into()),
            (reg::MATRIX, job.matrix),
            (reg::INPUT, job.input),
            (reg::OUTPUT, job.output),
        ]))?;
        if !job.reuses_matrices {
            self.on_chip = Some(job.matrix);
        } else if self.on_chip.is_some_and(|matrix| matrix != job.matrix) {
            return Err(Failure::input(Error::NotResident));
        }
        self.control.start()
    }

    /// Waits until the job is done.
    pub fn finish(&mut self) -> Result<Cycles, Failure> {
        self.finish_with(|_| ())
    }

    /// The same, and meanwhile tells `watch` how many cells have their results in the memory.
    pub fn finish_with(&mut self, mut watch: impl FnMut(u64)) -> Result<Cycles, Failure> {
        loop {
            let waited = self.control.wait(SLICE);
            let mut read = |field| self.control.registers.read(field);
            match waited {
                Ok(false) => watch(read(reg::COMPLETED)?),
                Ok(true) => {
                    return Ok(Cycles {
                        total: read(reg::CALL_CYCLES)?,
                        load: read(reg::LOAD_CYCLES)?,
                        compute: read(reg::COMPUTE_CYCLES)?,
                        store: read(reg::STORE_CYCLES)?,
                    });
                }
                Err(Failure::OutOfRange(_)) if read(reg::DETAIL)? == reg::REUSE.offset as u64 => {
                    return Err(Failure::input(Error::NotResident));
                }
                Err(failure) => return Err(failure),
            }
        }
    }

    /// Copies the output of `job` from the card: cells × rows × levels, or the field that was added to.
    pub fn output(&mut self, job: &MatvecJob) -> Result<ArrayD<f64>, Failure> {
        let mut output = ArrayD::zeros(job.output_axes.clone());
        self.encoding.read(&mut self.control.registers.bus, job.output, &mut output)?;
        Ok(output)
    }
}
