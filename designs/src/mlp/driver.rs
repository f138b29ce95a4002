//! The host's use of the registers, over any [`Bus`].

use cyclane_accel::job::{DesignFault, Failure, JobDriver, Watchdog};
use cyclane_hdl::Bus;

use super::hardware::{LoadFault, RULES, mlp};

/// The cycles that the links may take to come up, and those between two looks at them.
const LINK_PATIENCE: u64 = 200_000;
const POLL_CYCLES: u64 = 32;

/// Drives the first board. Rows and results go by streams, which are no business of the bus.
pub struct Driver<B> {
    /// To wait for a load or to abort it, and for the other registers.
    pub job: JobDriver<B>,
}

impl<B: Bus> Driver<B> {
    /// The driver of the board on `bus`.
    pub fn new(bus: B) -> Self {
        let mut job = JobDriver::new(mlp::MAP, bus, RULES);
        job.explain_fault = |_, code| {
            let known = LoadFault::ALL.into_iter().find(|&fault| fault as u64 == code);
            Ok(known.map_or_else(|| Failure::fault(DesignFault(code)), Failure::fault))
        };
        Self { job }
    }

    /// Waits until all links are up.
    pub fn await_links(&mut self) -> Result<(), Failure> {
        let (registers, mut watchdog) = (&mut self.job.registers, Watchdog::new(LINK_PATIENCE));
        while !registers.is_set(mlp::LINKED)? {
            watchdog.feed(0, POLL_CYCLES).map_err(|_| Failure::fault("the links stay down"))?;
            registers.wait(&[], POLL_CYCLES)?;
        }
        Ok(registers.clear(mlp::BROKEN)?)
    }

    /// Puts `image` into the board's memory at `address`, and starts the job that loads it.
    pub fn start_load(&mut self, image: &[u8], address: u64) -> Result<(), Failure> {
        if self.job.registers.is_set(mlp::BROKEN)? {
            return Err(Failure::fault(LoadFault::BrokenLink));
        }
        self.job.configure([(mlp::IMAGE, address)])?;
        self.job.registers.bus.write_memory(address, image)?;
        self.job.start()
    }

    /// As [`start_load`](Self::start_load), and waits until all boards have it. Returns the job's cycles.
    pub fn load(&mut self, image: &[u8], address: u64) -> Result<u64, Failure> {
        self.start_load(image, address)?;
        self.job.finish(|_| ())
    }
}
