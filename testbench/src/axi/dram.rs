//! A memory behind AXI4 slave ports.

mod reads;
mod settings;
mod writes;

use std::ops::Range;

use cyclane_hdl::axi::Resp;
use cyclane_sim::Simulator;
use rand::Rng;
use rand_chacha::ChaCha8Rng;

use self::reads::ReadSlave;
pub use self::settings::{Direction, DramSettings, Traffic};
use self::writes::WriteSlave;
use super::channel::BusHalf;
use super::payload::Request;
use super::{ChannelStalls, SparseMemory};
use crate::{Attached, Clk, Error, Interface, Model, Tb, seeded};

/// One memory behind any number of a design's AXI4 or AXI4-Lite master ports.
///
/// It has the weakest ordering that the protocol allows: a read gets the bytes that were there when
/// its address was taken, and a write takes effect only with its response. So a design that reads back
/// what it wrote, without waiting for that, sees old data.
#[derive(Clone)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub struct Dram {
    ports: Vec<DramPort>,
    core: Backing,
}

#[derive(Clone)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
struct DramPort {
    name: String,
    writes: Option<WriteSlave>,
    reads: Option<ReadSlave>,
}

/// What the ports share.
#[derive(Clone)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
struct Backing {
    settings: DramSettings,
    memory: SparseMemory,
    faults: Vec<(Direction, Range<u64>, Resp)>,
    traffic: Traffic,
    rng: ChaCha8Rng,
    now: u64,
    /// For reads, writes and both, the cycle until which earlier beats occupy the memory.
    spent: [f64; 3],
}

impl Dram {
    /// An empty memory for the master ports `ports` of `sim`, such as `["m_axi"]`.
    pub fn new(
        sim: &mut Simulator,
        ports: &[impl AsRef<str>],
        settings: DramSettings,
    ) -> Result<Self, Error> {
        settings.check().map_err(|fault| Error::check("", format!("a DRAM's {fault}")))?;
        let mut port = |name: &str| -> Result<DramPort, Error> {
            let [writes, reads] = BusHalf::halves(sim, name, settings.seed)?;
            Ok(DramPort {
                name: name.to_owned(),
                writes: writes.map(|half| WriteSlave::new(sim, half)).transpose()?,
                reads: reads.map(|half| ReadSlave::new(sim, half)).transpose()?,
            })
        };
        let ports = ports.iter().map(|name| port(name.as_ref())).collect::<Result<_, _>>()?;
        let (memory, faults, traffic, now, spent) = Default::default();
        let rng = seeded(settings.seed, "order of a DRAM's responses");
        let core = Backing { settings, memory, faults, traffic, rng, now, spent };
        let mut dram = Self { ports, core };
        dram.set_stalls(settings.stalls);
        Ok(dram)
    }

    /// The contents. Access through here takes no time.
    pub fn memory(&mut self) -> &mut SparseMemory {
        &mut self.core.memory
    }

    /// The settings that it runs with.
    pub fn settings(&self) -> DramSettings {
        self.core.settings
    }

    /// What has passed so far, on all ports together.
    pub fn traffic(&self) -> Traffic {
        self.core.traffic
    }

    #[cfg(feature = "checkpoints")]
    pub(crate) fn set_traffic(&mut self, traffic: Traffic) {
        self.core.traffic = traffic;
    }

    /// Stalls every port like this from now on.
    pub fn set_stalls(&mut self, stalls: impl Into<ChannelStalls>) {
        let stalls = stalls.into();
        self.core.settings.stalls = stalls;
        for port in &mut self.ports {
            port.writes.iter_mut().for_each(|writes| writes.set_stalls(stalls));
            port.reads.iter_mut().for_each(|reads| reads.set_stalls(stalls));
        }
    }

    /// From now on answers each beat that touches `addresses` with `resp`. Such a beat reads as a
    /// pattern, or is not written.
    pub fn inject(&mut self, direction: Direction, addresses: Range<u64>, resp: Resp) {
        self.core.faults.push((direction, addresses, resp));
    }

    /// Takes back all that was [injected](Self::inject).
    pub fn heal(&mut self) {
        self.core.faults.clear();
    }
}

impl Backing {
    /// The cycle in which a burst that is complete now may be answered.
    fn due(&mut self) -> u64 {
        let DramSettings { latency, reorder, .. } = self.settings;
        let extra = if reorder > 0 { self.rng.random_range(0..=reorder) } else { 0 };
        self.now + u64::from(latency) + u64::from(extra)
    }

    /// Of `count` waiting bursts, each with an ID and a due cycle, the one to answer now.
    #[inline]
    fn choose(&mut self, count: usize, burst: impl Fn(usize) -> (u64, u64)) -> Option<usize> {
        if self.settings.reorder > 0 {
            let (id, _) = burst(self.rng.random_range(0..count));
            let oldest = (0..count).find(|&index| burst(index).0 == id)?;
            if burst(oldest).1 <= self.now {
                return Some(oldest);
            }
        }
        (burst(0).1 <= self.now).then_some(0)
    }

    #[inline]
    fn resp(&self, direction: Direction, request: &Request, beat: usize) -> Resp {
        let first = request.address_of(beat);
        let last = first | ((1 << request.size) - 1);
        let outside = if first > self.settings.last_address { Resp::DecErr } else { Resp::Okay };
        let faults = self.faults.iter().filter(|(own, addresses, _)| {
            *own == direction && addresses.start <= last && first < addresses.end
        });
        faults.fold(outside, |worst, &(.., resp)| worst.max(resp))
    }

    /// Whether a beat may begin in this cycle. Every port sees the same answer, so together they may
    /// overdraw the bandwidth, and all then wait equally until it is made up.
    #[inline]
    fn has_bandwidth(&self, direction: Direction) -> bool {
        self.spent[direction as usize].max(self.spent[2]) < (self.now + 1) as f64
    }

    #[inline]
    fn spend(&mut self, direction: Direction, bytes: usize) {
        let DramSettings { read_bandwidth, write_bandwidth, bandwidth, .. } = self.settings;
        let rates = [read_bandwidth, write_bandwidth, bandwidth];
        for index in [direction as usize, 2].into_iter().filter(|&index| rates[index].is_finite()) {
            self.spent[index] =
                self.spent[index].max(self.now as f64) + bytes as f64 / rates[index];
        }
    }
}

impl Model for Dram {
    #[inline]
    fn sample(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        for DramPort { name, writes, reads } in &mut self.ports {
            if let Some(writes) = writes {
                writes.sample(sim, &mut self.core).map_err(|broken| broken.on(name, sim))?;
            }
            if let Some(reads) = reads {
                reads.sample(sim, &mut self.core).map_err(|broken| broken.on(name, sim))?;
            }
        }
        Ok(())
    }

    #[inline]
    fn drive(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        self.core.now += 1;
        let may_read = self.core.has_bandwidth(Direction::Read);
        let may_write = self.core.has_bandwidth(Direction::Write);
        for DramPort { writes, reads, .. } in &mut self.ports {
            if let Some(writes) = writes {
                writes.drive(sim, &mut self.core, may_write);
            }
            if let Some(reads) = reads {
                reads.drive(sim, &mut self.core, may_read);
            }
        }
        Ok(())
    }

    /// Drops the bursts under way, and keeps the contents.
    fn reset(&mut self, sim: &mut Simulator) {
        for port in &mut self.ports {
            port.writes.iter_mut().for_each(|writes| writes.reset(sim));
            port.reads.iter_mut().for_each(|reads| reads.reset(sim));
        }
    }

    fn interfaces(&self, sim: &Simulator) -> Vec<Interface> {
        let mut interfaces = Vec::new();
        for DramPort { name, writes, reads } in &self.ports {
            interfaces.extend(writes.iter().flat_map(|writes| writes.interfaces(sim, name)));
            interfaces.extend(reads.iter().flat_map(|reads| reads.interfaces(sim, name)));
        }
        interfaces
    }
}

impl Clk {
    /// Attaches a [`Dram`] to the master ports `ports`. The test's seed is added to its own.
    #[track_caller]
    pub fn dram(self, ports: &[&str], settings: DramSettings) -> Attached<Dram> {
        let seed = settings.seed.wrapping_add(Tb::NEW.seed());
        self.attach_with(|sim| Dram::new(sim, ports, DramSettings { seed, ..settings }))
    }

    /// Attaches a plain slave to the master port `name`: a [`Dram`] that answers in the next cycle.
    #[track_caller]
    pub fn axi_slave(self, name: &str) -> Attached<Dram> {
        self.dram(&[name], DramSettings { latency: 1, ..DramSettings::default() })
    }
}

impl Attached<Dram> {
    /// As [`Dram::set_stalls`].
    pub fn stalls(self, stalls: impl Into<ChannelStalls>) -> Self {
        self.with(|dram| dram.set_stalls(stalls));
        self
    }

    /// The `length` bytes from `address` on.
    pub fn read(self, address: u64, length: usize) -> Vec<u8> {
        self.with(|dram| dram.memory().read(address, length))
    }

    /// Stores `bytes` from `address` on.
    pub fn write(self, address: u64, bytes: &[u8]) {
        self.with(|dram| dram.memory().write(address, bytes));
    }
}
