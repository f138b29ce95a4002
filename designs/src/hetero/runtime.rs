//! The host's program: it keeps buffers, moves them, starts the cores and waits for them.

mod layout;
mod records;

use std::ops::{ControlFlow, Range as Span};

use cyclane_accel::job::{Failure, JobDriver};
use cyclane_hdl::Bus;

use self::layout::{Allocation, MappedBuffer, require, room};
use self::records::{Core, Record};
use super::map::{GRACE, HOST_MEMORY, LAUNCH, PROGRAM, REPORTS, hetero as reg, rules};
use super::{Access, Argument, Buffer, Error, Kernel, Method, Number, Profile, Range, Side};

/// The default of [`Runtime::patience`].
pub const DEFAULT_PATIENCE: u64 = 2_000_000;
/// The size of the host's memory for buffers.
pub const MAX_BUFFER_BYTES: usize = (HOST_MEMORY.end - HOST_MEMORY.start) as usize;

/// The device's cycles between two polls of the cores.
const POLL_INTERVAL: u64 = 4096;
/// What follows each buffer, so that a write past its end shows.
const GUARD: u8 = 0xa5;

/// Runs kernels on a [`system`](super::system), as OpenCL's context and queue do.
///
/// Buffers live in the host's memory. A run that uses the device has the hardware copy them there and
/// back, in simulated time. What is wrong with a kernel or its arguments is a [`Failure::Input`], whose
/// cause is an [`Error`]. After any failure it can run the next kernel.
pub struct Runtime<B> {
    /// A run is stopped when no work-group has ended in this many cycles of its slowest core.
    pub patience: u64,
    /// As cores run it is told now and then the share of the work that is done, and may abort the run.
    pub watch: Box<dyn FnMut(f64) -> ControlFlow<()>>,
    job: JobDriver<B>,
    units: usize,
    hosts: usize,
    /// Buffers that kernels may write lie below this, and the others above, where stores trap.
    free: Span<u32>,
}

impl<B: Bus> Runtime<B> {
    /// Finds out which cores the hardware on `bus` has.
    pub fn new(bus: B) -> Result<Self, Failure> {
        let mut job = JobDriver::new(reg::MAP, bus, &[]);
        let units = job.registers.read(reg::UNITS)? as usize;
        let hosts = job.registers.read(reg::HOSTS)? as usize;
        job.rules = rules(units + hosts);
        let watch = Box::new(|_| ControlFlow::Continue(()));
        Ok(Self { patience: DEFAULT_PATIENCE, watch, job, units, hosts, free: HOST_MEMORY })
    }

    /// The way to the hardware.
    pub fn bus(&mut self) -> &mut B {
        &mut self.job.registers.bus
    }

    /// A new buffer that holds `values`.
    ///
    /// # Errors
    ///
    /// The host's memory is full.
    pub fn buffer<T: Number>(&mut self, access: Access, values: &[T]) -> Result<Buffer, Failure> {
        let needed = room(size_of_val(values) as u64);
        require("the host's memory", needed, self.free.len() as u64)?;
        let address = if access == Access::ReadOnly {
            self.free.end -= needed as u32;
            self.free.end
        } else {
            self.free.start += needed as u32;
            self.free.start - needed as u32
        };
        let buffer = Buffer { address, bytes: size_of_val(values) as u32, access };
        self.write(buffer, values)?;
        Ok(buffer)
    }

    /// Replaces all that `buffer` holds.
    ///
    /// # Errors
    ///
    /// The `values` have another size.
    pub fn write<T: Number>(&mut self, buffer: Buffer, values: &[T]) -> Result<(), Failure> {
        let (has, given) = (buffer.bytes as usize, size_of_val(values));
        if given != has {
            let text = format!("the buffer has {has} bytes, and the values {given}");
            return Err(Error::Arguments(text).into());
        }
        self.store(buffer.address, &T::to_bytes(values))
    }

    /// What `buffer` holds.
    pub fn read<T: Number>(&mut self, buffer: Buffer) -> Result<Vec<T>, Failure> {
        Ok(T::from_bytes(&self.bytes(buffer.address, buffer.bytes as usize)?))
    }

    /// Frees every buffer. Those made so far must not be used again.
    pub fn release_buffers(&mut self) {
        self.free = HOST_MEMORY;
    }

    /// Runs `kernel` for each work-item of `range`, and waits until its buffers are back.
    ///
    /// # Errors
    ///
    /// Arguments or a range that do not suit the kernel, and a kernel that traps, writes where it may
    /// not, diverges at a barrier or never ends.
    pub fn run(
        &mut self,
        kernel: &Kernel,
        arguments: &[Argument],
        range: Range,
        method: Method,
    ) -> Result<Profile, Failure> {
        let (cores, harts) = (self.cores(method)?, self.units + self.hosts);
        let layout = Allocation::new(kernel, arguments, range, method, harts, &self.free)?;
        // It refuses a device that is busy, before that one's program is overwritten.
        self.job.configure([])?;
        self.store(PROGRAM, &kernel.image.code)?;
        self.store(LAUNCH, &records::launch(kernel, range, &layout, &cores, method))?;
        self.store(REPORTS, &vec![0; harts * Record::BYTES])?;
        layout.buffers.iter().try_for_each(|placed| self.prepare(placed))?;

        let moving_in = self.move_buffers(&layout, true)?;
        let computing = self.compute(&cores, layout.groups)?;
        let records = self.records(&cores)?;
        records::check(&records, kernel, &layout, self.patience)?;
        let moving_out = self.move_buffers(&layout, false)?;
        layout.buffers.iter().try_for_each(|placed| self.check_guard(placed))?;
        let cores = records.iter().map(|record| record.profile).collect();
        Ok(Profile { method, moving_in, computing, moving_out, cores })
    }

    /// The cores of `method`, the slowest first.
    fn cores(&self, method: Method) -> Result<Vec<Core>, Error> {
        if method != Method::Device && self.hosts == 0 {
            return Err(Error::NoHost(method));
        }
        let units = (0..self.units).map(|index| Core { side: Side::Device, index, hart: index });
        let hosts =
            (0..self.hosts).map(|index| Core { side: Side::Host, index, hart: self.units + index });
        Ok(units.chain(hosts).filter(|core| method.uses(core.side)).collect())
    }

    /// Writes a buffer's guard, and the zeros of a write-only one, which is then as if newly allocated.
    fn prepare(&mut self, placed: &MappedBuffer) -> Result<(), Failure> {
        let Buffer { address, bytes, access } = placed.buffer;
        let kept = if access == Access::WriteOnly { 0 } else { bytes };
        let mut fresh = vec![0; (bytes - kept) as usize];
        fresh.resize((placed.room() - kept) as usize, GUARD);
        let target = if placed.moves_in() { address } else { placed.address };
        self.store(target + kept, &fresh)
    }

    fn check_guard(&mut self, placed: &MappedBuffer) -> Result<(), Failure> {
        let Buffer { address, bytes, .. } = placed.buffer;
        let guard = self.bytes(address + bytes, (placed.room() - bytes) as usize)?;
        guard.iter().position(|&byte| byte != GUARD).map_or(Ok(()), |past| {
            let (name, offset) = (placed.name.clone(), bytes + past as u32);
            Err(Error::Overrun { name, bytes, offset }.into())
        })
    }

    /// Moves the buffers that go to the device, or those that come back, and returns the time.
    fn move_buffers(&mut self, layout: &Allocation, inwards: bool) -> Result<f64, Failure> {
        let moves =
            |placed: &&MappedBuffer| if inwards { placed.moves_in() } else { placed.moves_out() };
        let mut cycles = 0;
        self.job.patience = JobDriver::<B>::PATIENCE;
        for placed in layout.buffers.iter().filter(moves) {
            let (host, device, words) = (placed.buffer.address, placed.address, placed.room() / 8);
            let (from, to) = if inwards { (host, device) } else { (device, host) };
            let settings = [(reg::FROM, from), (reg::TO, to), (reg::WORDS, words), (reg::CORES, 0)];
            cycles += self.job.run(settings.map(|(field, value)| (field, value.into())))?;
        }
        Ok(Side::Device.seconds(cycles))
    }

    /// Runs `cores` until all have reported, and returns the time. If one fails or the job hangs, it is
    /// aborted, so that each core reports where it was.
    fn compute(&mut self, cores: &[Core], groups: u32) -> Result<f64, Failure> {
        self.job.patience =
            (self.patience as f64 * Side::Device.mhz() / cores[0].side.mhz()) as u64;
        let harts = cores.iter().map(|core| 1 << core.hart).sum();
        self.job.configure([(reg::GROUPS, groups.into()), (reg::CORES, harts)])?;
        self.job.start()?;
        loop {
            let hangs = match self.job.wait(POLL_INTERVAL) {
                Ok(true) => break,
                Ok(false) => false,
                Err(Failure::Hung { .. }) => true,
                Err(failure) => return Err(failure),
            };
            let is_aborted =
                (self.watch)(self.job.progress() as f64 / f64::from(groups)).is_break();
            if is_aborted || hangs || self.records(cores)?.iter().any(Record::has_failed) {
                self.job.abort()?;
                self.job.registers.wait(&[reg::ENDED], 2 * GRACE as u64)?;
                if is_aborted {
                    return Err(Failure::Aborted);
                }
                break;
            }
        }
        Ok(Side::Device.seconds(self.job.registers.read(reg::CYCLES)?))
    }

    fn records(&mut self, cores: &[Core]) -> Result<Vec<Record>, Failure> {
        let record = |core: &Core| {
            let bytes = self.bytes(REPORTS + (core.hart * Record::BYTES) as u32, Record::BYTES)?;
            Ok(Record::new(*core, &bytes))
        };
        cores.iter().map(record).collect()
    }

    fn bytes(&mut self, address: u32, count: usize) -> Result<Vec<u8>, Failure> {
        let mut bytes = vec![0; count];
        self.bus().read_memory(address.into(), &mut bytes)?;
        Ok(bytes)
    }

    fn store(&mut self, address: u32, bytes: &[u8]) -> Result<(), Failure> {
        Ok(self.bus().write_memory(address.into(), bytes)?)
    }
}
