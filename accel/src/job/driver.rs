//! Starts a job, waits for it, and explains how it has ended.

use cyclane_hdl::Bus;
use cyclane_hdl::axi::Resp;
use cyclane_hdl::registers::{Field, RegisterMap, Registers};
use cyclane_ip::job::{Outcome, Rule, registers as reg};

use super::failure::{DesignFault, Failure};
use super::watchdog::Watchdog;
use crate::range::OutOfRange;

/// The cycles that [`JobDriver::finish`] waits between two looks at the progress.
const SLICE: u64 = 1 << 14;

/// The driver of a [`JobControl`](cyclane_ip::job::JobControl), over any [`Bus`].
///
/// [`run`](Self::run) does a whole job. Its steps are [`configure`](Self::configure),
/// [`start`](Self::start) and [`finish`](Self::finish), between which a design may do more.
#[derive(Debug)]
pub struct JobDriver<B> {
    /// The design's registers, and the bus to its memory.
    pub registers: Registers<B>,
    /// What the hardware requires of the settings, to explain a refusal.
    pub rules: Vec<Rule>,
    /// The cycles without progress after which a job counts as hung. It applies from the next start.
    pub patience: u64,
    /// Explains the `DETAIL` of a fault of the design's own, and may read registers to do so.
    pub explain_fault: fn(&mut Registers<B>, u64) -> Result<Failure, Failure>,
    watchdog: Watchdog,
}

impl<B: Bus> JobDriver<B> {
    /// The usual [`patience`](Self#structfield.patience).
    pub const PATIENCE: u64 = 1 << 20;

    /// The driver of the registers of `map` on `bus`, whose settings must keep to `rules`.
    pub fn new(map: RegisterMap, bus: B, rules: &[Rule]) -> Self {
        Self {
            registers: Registers::new(map, bus),
            rules: rules.to_vec(),
            patience: Self::PATIENCE,
            explain_fault: |_, code| Ok(Failure::fault(DesignFault(code))),
            watchdog: Watchdog::new(Self::PATIENCE),
        }
    }

    /// Runs a job with these `settings` to its end, and returns its cycles as the hardware counted them.
    pub fn run(
        &mut self,
        settings: impl IntoIterator<Item = (Field, u64)>,
    ) -> Result<u64, Failure> {
        self.configure(settings)?;
        self.start()?;
        self.finish(|_| ())
    }

    /// Writes the next job's `settings`, unless a job is running. The hardware is the one to check them.
    pub fn configure(
        &mut self,
        settings: impl IntoIterator<Item = (Field, u64)>,
    ) -> Result<(), Failure> {
        if self.outcome()? == Outcome::Running {
            return Err(Failure::Busy);
        }
        Ok(settings
            .into_iter()
            .try_for_each(|(field, value)| self.registers.write(field, value))?)
    }

    /// Starts the job that was [configured](Self::configure), with the interrupt on for its end.
    pub fn start(&mut self) -> Result<(), Failure> {
        self.registers.clear(reg::ENDED)?;
        self.registers.write(reg::ENDED.enable(), 1)?;
        self.watchdog = Watchdog::new(self.patience);
        Ok(self.registers.trigger(reg::START)?)
    }

    /// Waits until the job is done, and returns its cycles. `watch` is told its progress meanwhile.
    pub fn finish(&mut self, mut watch: impl FnMut(u64)) -> Result<u64, Failure> {
        while !self.wait(SLICE)? {
            watch(self.progress());
        }
        Ok(self.registers.read(reg::CYCLES)?)
    }

    /// Waits for the interrupt for at most `cycles`, and returns whether the job is done.
    ///
    /// # Errors
    ///
    /// The job has ended in any other way, or hangs.
    pub fn wait(&mut self, cycles: u64) -> Result<bool, Failure> {
        // A wait that another event of the design cuts short is of unknown length, and counts as one cycle.
        let has_waited = self.outcome()? == Outcome::Running
            && !self.registers.bus.wait_for_interrupt(cycles)?;
        let is_done = self.poll()?;
        if !is_done {
            self.watchdog
                .feed(self.registers.read(reg::PROGRESS)?, if has_waited { cycles } else { 1 })?;
        }
        Ok(is_done)
    }

    /// As [`wait`](Self::wait), without waiting and without the watchdog.
    pub fn poll(&mut self) -> Result<bool, Failure> {
        let outcome = self.outcome()?;
        if outcome != Outcome::Running {
            self.registers.clear(reg::ENDED)?;
        }
        let detail = self.registers.read(reg::DETAIL)?;
        let resp = if detail == Resp::DecErr as u64 { Resp::DecErr } else { Resp::SlvErr };
        Err(match outcome {
            Outcome::Done => return Ok(true),
            Outcome::Running => return Ok(false),
            Outcome::None => Failure::Reset,
            Outcome::Aborted => Failure::Aborted,
            Outcome::OutOfRange => self.explain_refusal(detail)?,
            Outcome::Fault => (self.explain_fault)(&mut self.registers, detail)?,
            Outcome::ReadError => Failure::Read(resp),
            Outcome::WriteError => Failure::Write(resp),
        })
    }

    /// Asks the hardware to stop its job. [`wait`](Self::wait) tells when it has.
    pub fn abort(&mut self) -> Result<(), Failure> {
        Ok(self.registers.trigger(reg::ABORT)?)
    }

    /// The register `PROGRESS`, as of the last [`wait`](Self::wait).
    pub fn progress(&self) -> u64 {
        self.watchdog.progress()
    }

    /// The register `OUTCOME`.
    pub fn outcome(&mut self) -> Result<Outcome, Failure> {
        Ok(Outcome::from_bits(self.registers.read(reg::OUTCOME)?))
    }

    /// Why the hardware has refused the register at `offset`.
    fn explain_refusal(&mut self, offset: u64) -> Result<Failure, Failure> {
        let is_there = |field: &Field| field.offset as u64 == offset;
        for rule in self.rules.iter().filter(|rule| is_there(&rule.field())) {
            let value = self.registers.read(rule.field())?;
            if !rule.allows(value) {
                return Ok(Failure::OutOfRange(OutOfRange::new(rule.field(), value, rule)));
            }
        }
        let Some(field) = self.registers.map().fields.iter().copied().find(is_there) else {
            return Ok(Failure::OtherDevice(format!("it refuses a register at {offset:#x}")));
        };
        let value = self.registers.read(field.at(0))?;
        Ok(Failure::OutOfRange(OutOfRange::new(field, value, "in keeping with the other settings")))
    }
}
