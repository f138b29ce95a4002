//! A simulated board, for host drivers.

#[cfg(feature = "checkpoints")]
mod checkpoints;
mod host;
#[cfg(feature = "checkpoints")]
mod journal;
mod models;
mod partition;
#[cfg(feature = "checkpoints")]
mod persistence;
mod request;
#[cfg(feature = "checkpoints")]
mod rerun;
mod stepper;
mod threads;
mod time_sync;

use cyclane_sim::Simulator;

#[cfg(feature = "checkpoints")]
pub use self::checkpoints::{Checkpoints, Replace};
pub use self::host::Fpga;
pub use self::models::Slot;
use self::partition::{AnyPartition, Card, Partition};
use self::request::Request;
pub use self::stepper::Stepper;
use crate::axi::{Dram, DramSettings};
use crate::cable::span;
use crate::{Cable, Error, Line};

/// An accelerator with what a card puts around it: a reset, a host that masters its registers, a
/// [`Dram`] and an interrupt line. It is a [`Bus`](cyclane_hdl::Bus), and needs no testbench.
///
/// | Pins | Meaning |
/// |---|---|
/// | `aclk`, `aresetn` | The clock, and a reset that is held low for the first 16 cycles |
/// | `s_axi_control_*` | The AXI4-Lite slave |
/// | `m_axi*` | Any number of AXI4 masters, such as `m_axi_0_*`, which share the DRAM |
/// | `irq` | Active high. It may be left out. |
///
/// Where the design synchronizes `aresetn`, the buses wait until that reset has ended too.
/// Register accesses and waits run the simulation; the host's access to the DRAM takes no cycles.
/// A broken AXI rule or a failed assertion of the design is an error.
pub struct Board<S = Simulator> {
    first: Partition<S>,
    /// Each runs on a thread of its own.
    others: Vec<Partition<Simulator>>,
    /// For each FPGA, its partition and its card there.
    fpgas: Vec<(usize, usize)>,
}

/// One end of a [cable](Board::connect).
#[derive(Clone, Debug)]
pub struct LinkEnd {
    /// The number of its FPGA.
    pub fpga: usize,
    /// The [port](Cable), by its name in that FPGA's simulator.
    pub port: String,
    /// The clock that it sends on.
    pub sends_on: String,
    /// The clock that it receives on, which must have the timing of the other end's `sends_on`.
    pub receives_on: String,
}

impl<S: Stepper> Board<S> {
    /// Puts the design of a simulator on a board.
    pub fn new(stepper: S, dram: DramSettings) -> Result<Self, Error> {
        Self::with_fpgas(stepper, &[""], dram)
    }

    /// For a netlist of several FPGAs, each of whose pins start with one of `prefixes`, as in
    /// `b0_aclk`. Each has a DRAM of its own, and all run while any is [accessed](Self::fpga). One
    /// that has no `aclk` is on the main clock.
    pub fn with_fpgas(
        stepper: S,
        prefixes: &[impl AsRef<str>],
        dram: DramSettings,
    ) -> Result<Self, Error> {
        let fpgas = (0..prefixes.len()).map(|card| (0, card)).collect();
        Ok(Self { first: Partition::new(stepper, prefixes, dram)?, others: Vec::new(), fpgas })
    }

    /// Adds the FPGAs of another simulator, before the first cycle. They run on a thread of their own,
    /// with the latency of their [cables](Self::connect) as slack, and every bit and cycle is as if
    /// all were in one simulator.
    pub fn add_thread(
        &mut self,
        sim: Simulator,
        prefixes: &[impl AsRef<str>],
    ) -> Result<(), Error> {
        let mut partition = Partition::new(sim, prefixes, self.dram().settings())?;
        partition.time_sync = Some(self.first.time_sync.get_or_insert_default().clone());
        (self.first.follows_main_clock, partition.follows_main_clock) = (false, false);
        self.others.push(partition);
        self.fpgas.extend((0..prefixes.len()).map(|card| (self.others.len(), card)));
        Ok(())
    }

    /// Lays `cable` between two `ends`. Its bit errors follow the seed of the DRAM.
    ///
    /// # Panics
    ///
    /// If there is no such FPGA.
    #[track_caller]
    pub fn connect(&mut self, cable: &Cable, ends: [LinkEnd; 2]) -> Result<(), Error> {
        let partitions = [0, 1].map(|end| self.place(ends[end].fpga).0);
        if partitions[0] == partitions[1] {
            let partition = self.partition(partitions[0]);
            partition.follows_main_clock = false;
            let ends = ends.each_ref().map(|end| (&*end.port, &*end.sends_on));
            return partition.cables.connect(partition.stepper.sim(), cable, ends);
        }
        for (from, to) in [(0, 1), (1, 0)] {
            let (seed, first) = (self.first.cables.seed, &*self.first.stepper.sim());
            let sim = |partition: usize| {
                partition.checked_sub(1).map_or(first, |at| &self.others[at].stepper)
            };
            let sims = [from, to].map(|end| sim(partitions[end]));
            let edges =
                [sims[0].clock(&ends[from].sends_on)?, sims[1].clock(&ends[to].receives_on)?];
            let (outlet, inlet) =
                span(sims, cable, [&ends[from].port, &ends[to].port], edges, seed)?;
            self.partition(partitions[from]).outlets.push(outlet);
            self.partition(partitions[to]).inlets.push(inlet);
        }
        Ok(())
    }

    /// Both directions of all cables, to disturb them or to count their errors.
    pub fn lines(&mut self) -> impl Iterator<Item = &mut Line> {
        self.partitions().flat_map(AnyPartition::lines)
    }

    /// The first simulator, for traces, probes and pins of the design's own.
    pub fn sim(&mut self) -> &mut Simulator {
        self.first.stepper.sim()
    }

    /// The host's way to FPGA `index`. The board itself is the way to the first.
    ///
    /// # Panics
    ///
    /// If there is no such FPGA.
    #[track_caller]
    pub fn fpga(&mut self, index: usize) -> Fpga<'_, S> {
        self.place(index);
        Fpga { board: self, index }
    }

    /// The first FPGA's memory.
    pub fn dram(&mut self) -> &mut Dram {
        &mut self.first.cards[0].dram
    }

    /// The cycles of the first FPGA's clock so far.
    pub fn cycles(&self) -> u64 {
        self.first.cards[0].cycles
    }

    /// Resets every FPGA, with the buses and the attached models. The DRAM keeps its contents.
    pub fn reset(&mut self) -> Result<(), Error> {
        let reset = |board: &mut Self| {
            board.partitions().for_each(AnyPartition::begin_reset);
            while (0..board.fpgas.len()).any(|fpga| board.card(fpga).reset_left > 0) {
                board.simulate(0, |partition, card| partition.step(card))?;
            }
            Ok(Vec::new())
        };
        self.journaled([Request::Reset as u64, 0, 0, 0], &[], reset).map(drop)
    }

    /// Runs for `cycles` of the first FPGA's clock.
    pub fn run(&mut self, cycles: u64) -> Result<(), Error> {
        self.wait(Request::Run, 0, 0, cycles, |_| None).map(drop)
    }

    /// Without checkpoints, no journal of the host's requests is kept.
    #[cfg(not(feature = "checkpoints"))]
    fn journaled(
        &mut self,
        _: [u64; 4],
        _: &[u8],
        answer: impl FnOnce(&mut Self) -> Result<Vec<u8>, Error>,
    ) -> Result<Vec<u8>, Error> {
        answer(self)
    }

    #[track_caller]
    fn place(&self, fpga: usize) -> (usize, usize) {
        *self.fpgas.get(fpga).unwrap_or_else(|| panic!("the board has no FPGA {fpga}"))
    }

    fn partitions(&mut self) -> impl Iterator<Item = &mut AnyPartition<'_>> {
        let others = self.others.iter_mut().map(|other| other as &mut AnyPartition);
        [&mut self.first as &mut AnyPartition].into_iter().chain(others)
    }

    fn partition(&mut self, number: usize) -> &mut AnyPartition<'_> {
        match number.checked_sub(1) {
            None => &mut self.first,
            Some(index) => &mut self.others[index],
        }
    }

    fn card(&mut self, fpga: usize) -> &mut Card {
        let (partition, card) = self.fpgas[fpga];
        &mut self.partition(partition).cards[card]
    }
}
