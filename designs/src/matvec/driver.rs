//! The host. It copies arrays as they are, and the hardware does all the arithmetic and the counting.

use cyclane_hdl::Bus;
use cyclane_hdl::axi::Resp;
use cyclane_hdl::registers::Registers;
use cyclane_ip::Format;
use ndarray::ArrayD;

use super::job::tables;
use super::system::Outcome;
use super::{Arithmetic, BlockSettings, Failure, Form, Job, Schedule, Settings, Shape, Workload};
use super::{MAX_PORTS, registers as reg};

/// The numbers that are copied at a time.
const PIECE: usize = 1 << 13;
/// The cycles without a heartbeat after which a job counts as hung.
const PATIENCE: u64 = 1 << 20;
/// The cycles that [`Driver::finish`] waits at a time.
const SLICE: u64 = 1 << 15;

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
    /// The way to the card.
    pub registers: Registers<B>,
    settings: Settings,
    /// The last heartbeat, and the cycles that were waited since it changed.
    heartbeat: (u64, u64),
    /// The address of the matrices that the blocks were last told to load.
    on_chip: Option<u64>,
}

impl<B: Bus> Driver<B> {
    /// Asks the system on `bus` how it was built.
    pub fn new(bus: B) -> Result<Self, Failure> {
        let mut registers = Registers::new(reg::MAP, bus);
        let mut read = |field| registers.read(field).map(|value| value as usize);
        let shape = Shape {
            rows: read(reg::ROWS)?,
            columns: read(reg::COLUMNS)?,
            levels: read(reg::LEVELS)?,
        };
        let format = if read(reg::NUMBER_BYTES)? == 4 { Format::F32 } else { Format::F64 };
        let arithmetic = Arithmetic { format, flush_to_zero: read(reg::FLUSHES)? == 1 };
        let (multipliers, cells) = (read(reg::MULTIPLIERS)?, read(reg::BLOCK_CELLS)?);
        let settings = Settings {
            block: BlockSettings { shape, arithmetic, multipliers, cells },
            blocks: read(reg::BLOCKS)?,
            ports: read(reg::PORTS)?,
            form: if read(reg::MAPPED)? == 1 { Form::Mapped } else { Form::Dense },
        };
        settings.check().map_err(Failure::OtherDevice)?;
        Ok(Self { registers, settings, heartbeat: (0, 0), on_chip: None })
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
    pub fn load(&mut self, workload: &Workload, address: u64) -> Result<Job, Failure> {
        let tables = tables(self.settings, workload);
        let job = Job::lay_out(self.settings, workload, &tables, address);
        self.load_vectors(&job, workload)?;
        self.write("the matrix", job.matrix, &workload.matrix)?;
        for (table, bytes) in job.tables.iter().zip(&tables) {
            self.registers.bus.write_memory(table.address, bytes)?;
        }
        Ok(job)
    }

    /// Replaces the vectors or the fields of `job` by those of `workload`. Its matrices and its dofmaps
    /// stay.
    pub fn load_vectors(&mut self, job: &Job, workload: &Workload) -> Result<(), Failure> {
        let built = (self.settings.block.shape, self.settings.form);
        let given = (workload.shape(), workload.form());
        if built != given {
            return Err(Failure::OtherShape { built, given });
        }
        if job.input_length != workload.input.len() || job.output_axes != workload.output_axes() {
            return Err(Failure::OtherVectors);
        }
        self.write("x", job.input, &workload.input)?;
        self.write("the field to add to", job.output, &workload.initial)
    }

    /// Writes the registers of `job`, and starts it. The system is the one to check them.
    pub fn start(&mut self, job: &Job, schedule: Schedule) -> Result<(), Failure> {
        if self.outcome()? == Outcome::Running {
            return Err(Failure::Busy);
        }
        if !job.reuses_matrices {
            self.on_chip = Some(job.matrix);
        } else if self.on_chip.is_some_and(|matrix| matrix != job.matrix) {
            return Err(Failure::NotResident);
        }
        let tables = job.tables.iter().enumerate().flat_map(|(port, table)| {
            [(reg::TABLE.at(port), table.address), (reg::CELLS.at(port), table.cells)]
        });
        let others = [
            (reg::STREAMED, (schedule == Schedule::Streamed).into()),
            (reg::REUSE, job.reuses_matrices.into()),
            (reg::MATRIX, job.matrix),
            (reg::INPUT, job.input),
            (reg::OUTPUT, job.output),
            (reg::ENDED.enable(), 1),
        ];
        self.registers.clear(reg::ENDED)?;
        for (field, value) in tables.chain(others) {
            self.registers.write(field, value)?;
        }
        self.heartbeat = (0, 0);
        Ok(self.registers.trigger(reg::START)?)
    }

    /// Waits for the interrupt for at most `cycles`, and returns whether the job is done.
    ///
    /// # Errors
    ///
    /// The job ended in any other way, or hangs.
    pub fn wait(&mut self, cycles: u64) -> Result<bool, Failure> {
        if self.outcome()? == Outcome::Running {
            self.registers.bus.wait_for_interrupt(cycles)?;
        }
        let outcome = self.outcome()?;
        if outcome == Outcome::Running {
            let (now, (before, idle)) = (self.registers.read(reg::HEARTBEAT)?, self.heartbeat);
            let idle = if now == before { idle.saturating_add(cycles) } else { 0 };
            self.heartbeat = (now, idle);
            return if idle > PATIENCE { Err(Failure::Hung { cycles: idle }) } else { Ok(false) };
        }
        self.registers.clear(reg::ENDED)?;
        let detail = self.registers.read(reg::DETAIL)?;
        let resp = if detail == Resp::DecErr as u64 { Resp::DecErr } else { Resp::SlvErr };
        match outcome {
            Outcome::Done => Ok(true),
            Outcome::Aborted => Err(Failure::Aborted),
            Outcome::Refused => Err(self.refusal(detail as usize)?),
            Outcome::ReadError => Err(Failure::Read(resp)),
            Outcome::WriteError => Err(Failure::Write(resp)),
            Outcome::None | Outcome::Running => Err(Failure::Reset),
        }
    }

    /// Waits until the job is done.
    pub fn finish(&mut self) -> Result<Cycles, Failure> {
        while !self.wait(SLICE)? {}
        let mut read = |field| self.registers.read(field);
        Ok(Cycles {
            total: read(reg::CYCLES)?,
            load: read(reg::LOAD_CYCLES)?,
            compute: read(reg::COMPUTE_CYCLES)?,
            store: read(reg::STORE_CYCLES)?,
        })
    }

    /// The cells of the job whose results are in the memory.
    pub fn completed(&mut self) -> Result<u64, Failure> {
        Ok(self.registers.read(reg::COMPLETED)?)
    }

    /// Asks the system to stop its job. [`wait`](Self::wait) tells when it has.
    pub fn abort(&mut self) -> Result<(), Failure> {
        Ok(self.registers.trigger(reg::ABORT)?)
    }

    /// Copies the output of `job` from the card: cells × rows × levels, or the field that was added to.
    pub fn output(&mut self, job: &Job) -> Result<ArrayD<f64>, Failure> {
        let size = self.settings.block.arithmetic.bytes();
        let mut output = ArrayD::zeros(job.output_axes.clone());
        let pieces = output.as_slice_mut().expect("it is in C order").chunks_mut(PIECE);
        for (address, piece) in (job.output..).step_by(PIECE * size).zip(pieces) {
            let mut bytes = vec![0; piece.len() * size];
            self.registers.bus.read_memory(address, &mut bytes)?;
            for (number, bytes) in piece.iter_mut().zip(bytes.chunks(size)) {
                *number = match bytes.try_into() {
                    Ok(single) => f32::from_le_bytes(single).into(),
                    Err(_) => f64::from_le_bytes(bytes.try_into().expect("4 bytes or 8")),
                };
            }
        }
        Ok(output)
    }

    fn write(&mut self, array: &'static str, address: u64, numbers: &[f64]) -> Result<(), Failure> {
        let size = self.settings.block.arithmetic.bytes();
        for (index, piece) in numbers.chunks(PIECE).enumerate() {
            let mut bytes = Vec::with_capacity(piece.len() * size);
            for &value in piece {
                if size == 8 {
                    bytes.extend(value.to_le_bytes());
                } else if (value as f32).is_finite() == value.is_finite() {
                    bytes.extend((value as f32).to_le_bytes());
                } else {
                    return Err(Failure::TooLarge { array, value });
                }
            }
            let address = address.saturating_add((index * PIECE * size) as u64);
            self.registers.bus.write_memory(address, &bytes)?;
        }
        Ok(())
    }

    fn outcome(&mut self) -> Result<Outcome, Failure> {
        Ok(Outcome::of(self.registers.read(reg::OUTCOME)?))
    }

    /// Explains why the system refused the register at `offset`.
    fn refusal(&mut self, offset: usize) -> Result<Failure, Failure> {
        let arrays = [reg::MATRIX, reg::INPUT, reg::OUTPUT];
        let tables = (0..MAX_PORTS).flat_map(|port| {
            [
                (reg::TABLE.at(port), "a multiple of 4"),
                (reg::CELLS.at(port), "0, with no such port"),
            ]
        });
        let mut rules = tables.chain(arrays.map(|field| (field, "a multiple of a number's bytes")));
        let Some((field, rule)) = rules.find(|(field, _)| field.offset == offset) else {
            return Ok(Failure::NotResident);
        };
        let value = self.registers.read(field)?;
        Ok(Failure::OutOfRange { register: field.to_string(), value, rule })
    }
}
