//! A master that reads and writes runs of bytes.

mod access;
mod halves;

use std::collections::BTreeMap;

use cyclane_hdl::axi::Resp;
use cyclane_sim::Simulator;

pub use self::access::Access;
use self::halves::{ReadMaster, WriteMaster};
use super::channel::BusHalf;
use super::{ChannelStalls, Direction};
use crate::tasks::or_fail;
use crate::{Attached, Clk, Error, Interface, Model};

/// Drives a design's AXI4 or AXI4-Lite slave port.
///
/// It cuts each access into legal bursts, and sends them as fast as the slave takes them. Reads and
/// writes are not ordered against each other, and a write's data may run ahead of its address.
///
/// A reset ends the accesses that are under way with SLVERR. Those that start with it, or during it,
/// wait for its end.
#[derive(Clone)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub struct Master {
    name: String,
    writes: Option<WriteMaster>,
    reads: Option<ReadMaster>,
    jobs: Pending,
    tickets: u64,
    /// How many accesses were started since it last drove the bus. A reset delays those, and aborts older ones.
    #[cfg_attr(feature = "checkpoints", serde(default))]
    waiting: u64,
}

/// Stands for an access that a [`Master`] has started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub struct Ticket(u64);

type Pending = BTreeMap<Ticket, Transaction>;

/// An access that has been started.
#[derive(Clone)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
struct Transaction {
    bytes: Vec<u8>,
    worst: Resp,
    /// The bursts that have not been answered.
    open: usize,
}

impl Master {
    /// A master for the slave port `name` of `sim`. `seed` is that of its stalls.
    pub fn new(sim: &mut Simulator, name: &str, seed: u64) -> Result<Self, Error> {
        let [writes, reads] = BusHalf::halves(sim, name, seed)?;
        Ok(Self {
            name: name.to_owned(),
            writes: writes.map(|half| WriteMaster::new(sim, half)).transpose()?,
            reads: reads.map(|half| ReadMaster::new(sim, half)).transpose()?,
            jobs: Pending::new(),
            tickets: 0,
            waiting: 0,
        })
    }

    /// Stalls like this from now on.
    pub fn set_stalls(&mut self, stalls: impl Into<ChannelStalls>) {
        let stalls = stalls.into();
        self.writes.iter_mut().for_each(|writes| writes.set_stalls(stalls));
        self.reads.iter_mut().for_each(|reads| reads.set_stalls(stalls));
    }

    /// Starts to read `length` bytes.
    pub fn start_read(
        &mut self,
        access: impl Into<Access>,
        length: usize,
    ) -> Result<Ticket, Error> {
        self.start(Direction::Read, access.into(), vec![0; length])
    }

    /// Starts to write `bytes`.
    pub fn start_write(
        &mut self,
        access: impl Into<Access>,
        bytes: &[u8],
    ) -> Result<Ticket, Error> {
        self.start(Direction::Write, access.into(), bytes.to_vec())
    }

    fn start(&mut self, way: Direction, access: Access, bytes: Vec<u8>) -> Result<Ticket, Error> {
        let (verb, requests) = match way {
            Direction::Read => ("read", self.reads.as_mut().map(|reads| &mut reads.ar)),
            Direction::Write => ("write", self.writes.as_mut().map(|writes| &mut writes.aw)),
        };
        let (name, ticket) = (&self.name, Ticket(self.tickets));
        let refuse = |fault: &str| Error::check(name, format!("`{name}` cannot {verb}: {fault}"));
        let requests = requests.ok_or_else(|| refuse("it has no channels for that"))?;
        let bursts = requests.start(access, bytes.len(), ticket).map_err(|fault| refuse(&fault))?;
        self.tickets += 1;
        self.waiting += 1;
        self.jobs.insert(ticket, Transaction { bytes, worst: Resp::Okay, open: bursts.len() });
        if let (Direction::Write, Some(writes)) = (way, &mut self.writes) {
            writes.unsent.extend(bursts);
        }
        Ok(ticket)
    }

    /// Once an access has ended, and only once: the bytes that it moved, or its worst error.
    pub fn take(&mut self, ticket: Ticket) -> Option<Result<Vec<u8>, Resp>> {
        self.jobs.get(&ticket).filter(|job| job.open == 0)?;
        let Transaction { bytes, worst, .. } = self.jobs.remove(&ticket)?;
        Some(if worst.is_error() { Err(worst) } else { Ok(bytes) })
    }
}

impl Model for Master {
    #[inline]
    fn sample(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        if let Some(writes) = &mut self.writes {
            writes.sample(sim, &mut self.jobs).map_err(|broken| broken.on(&self.name, sim))?;
        }
        if let Some(reads) = &mut self.reads {
            reads.sample(sim, &mut self.jobs).map_err(|broken| broken.on(&self.name, sim))?;
        }
        Ok(())
    }

    #[inline]
    fn drive(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        self.waiting = 0;
        self.writes.iter_mut().for_each(|writes| writes.drive(sim, &self.jobs));
        self.reads.iter_mut().for_each(|reads| reads.drive(sim));
        Ok(())
    }

    fn reset(&mut self, sim: &mut Simulator) {
        let kept = Ticket(self.tickets - self.waiting);
        self.writes.iter_mut().for_each(|writes| writes.reset(sim, kept));
        self.reads.iter_mut().for_each(|reads| reads.reset(sim, kept));
        for (_, job) in self.jobs.range_mut(..kept).filter(|(_, job)| job.open > 0) {
            (job.open, job.worst) = (0, Resp::SlvErr);
        }
    }

    fn interfaces(&self, sim: &Simulator) -> Vec<Interface> {
        let writes = self.writes.iter().flat_map(|writes| writes.interfaces(sim, &self.name));
        let reads = self.reads.iter().flat_map(|reads| reads.interfaces(sim, &self.name));
        writes.chain(reads).collect()
    }
}

impl Clk {
    /// The [`Master`] of the AXI4 or AXI4-Lite slave port `name`, which the first call attaches.
    #[track_caller]
    pub fn axi_master(self, name: &str) -> Attached<Master> {
        self.driver(name, "awvalid", |sim, seed| Master::new(sim, name, seed))
    }
}

impl Attached<Master> {
    /// As [`Master::set_stalls`].
    pub fn stalls(self, stalls: impl Into<ChannelStalls>) -> Self {
        self.with(|master| master.set_stalls(stalls));
        self
    }

    /// Starts a read at once, and waits for its bytes.
    #[track_caller]
    pub fn read<A: Into<Access>>(
        self,
        access: A,
        length: usize,
    ) -> impl Future<Output = Result<Vec<u8>, Resp>> + use<A> {
        let access = access.into();
        self.outcome(or_fail(self.with(|master| master.start_read(access, length))), access, "read")
    }

    /// Starts a write at once, and waits for its response.
    #[track_caller]
    pub fn write<A: Into<Access>>(
        self,
        access: A,
        bytes: &[u8],
    ) -> impl Future<Output = Result<(), Resp>> + use<A> {
        let access = access.into();
        let ticket = or_fail(self.with(|master| master.start_write(access, bytes)));
        let outcome = self.outcome(ticket, access, "write");
        async { outcome.await.map(drop) }
    }

    #[track_caller]
    fn outcome(
        self,
        ticket: Ticket,
        access: Access,
        noun: &'static str,
    ) -> impl Future<Output = Result<Vec<u8>, Resp>> {
        self.until(
            move |master| {
                format!("`{}` to answer the {noun} at {:#x}", master.name, access.address)
            },
            move |master| master.take(ticket),
        )
    }
}
