//! The host. It reaches the boards through [`Bus`] alone.

mod image;

use std::ops::ControlFlow;

use cyclane_accel::job::{Failure, JobDriver, Watchdog};
use cyclane_hdl::registers::Field;
use cyclane_hdl::{Bus, BusError};
use cyclane_ip::fabric::{End, PORT_BITS};
use cyclane_ip::job::Outcome;

use self::image::{MemoryMap, Packer, STEPS_IN_A_JOB};
use super::layout::WORD_BYTES;
use super::map::{maxwell as reg, rules};
use super::schedule::STAGES;
use super::{Error, Exchange, Fields, Kernels, LinkDown, Problem, Schedule, Split};

/// The cycles in which some board must update a node, beside those that the halo may take.
const PATIENCE: u64 = 1 << 20;
const PATIENCE_FOR_A_FACE: u64 = 1 << 10;
/// The cycles that links may take to come up, and those between two polls of them.
const BRING_UP: u64 = 1 << 18;
const LINK_POLL: u64 = 1 << 6;
/// The assumed cost of an exchange through the hosts, at 200 MHz: the published 1 µs in each stage, and
/// the bytes in a cycle of eight lanes of PCIe 3.
const HOST_LATENCY: u64 = 200;
const HOST_BANDWIDTH: u64 = 39;

/// The way from the host to each of several boards.
pub trait Cluster {
    /// The way to one. Time passes on all while it is used.
    fn bus(&mut self, board: usize) -> impl Bus;
}

impl<B: Bus> Cluster for Vec<B> {
    fn bus(&mut self, board: usize) -> impl Bus {
        &mut self[board]
    }
}

/// Solves a problem on one board or several.
pub struct Driver<'a, C> {
    /// The boards.
    pub cluster: C,
    /// The cycles between two polls of running boards.
    pub poll_interval: u64,
    /// At each poll it is told the share of the run that is done, from 0 to 1, and may abort the run.
    pub watch: Box<dyn FnMut(f64) -> ControlFlow<()> + 'a>,
    problem: &'a Problem,
    split: &'a Split,
    exchange: &'a Exchange,
    maps: Vec<MemoryMap>,
}

impl<'a, C: Cluster> Driver<'a, C> {
    /// Checks the boards, copies each one's part of the problem to it, and waits for their links.
    pub fn new(
        cluster: C,
        exchange: &'a Exchange,
        problem: &'a Problem,
        split: &'a Split,
    ) -> Result<Self, Failure> {
        let (elements, boards) = (problem.mesh().elements().len(), exchange.boards());
        if split.parts.len() != boards || split.elements().iter().sum::<usize>() != elements {
            return Err(Error::Split { elements, boards }.into());
        }
        let maps = split.parts.iter().map(|part| MemoryMap::new(part, problem.element().nodes()));
        let (maps, watch) = (maps.collect(), Box::new(|_| ControlFlow::Continue(())));
        let mut driver =
            Self { cluster, poll_interval: 1 << 14, watch, problem, split, exchange, maps };
        for board in 0..boards {
            driver.identify(board)?;
            driver.load_mesh(board)?;
        }
        for _ in 0..BRING_UP / LINK_POLL {
            if driver.link_down()?.is_none() {
                break;
            }
            driver.cluster.bus(0).wait_for_interrupt(LINK_POLL)?;
        }
        driver.link_down()?.map_or(Ok(driver), Err)
    }

    /// Copies `fields` to the boards.
    pub fn set_fields(&mut self, fields: &[Fields]) -> Result<(), Failure> {
        let (count, nodes) = (self.problem.element().nodes(), self.problem.nodes());
        if fields.len() != nodes {
            return Err(Error::Fields { given: fields.len(), nodes }.into());
        }
        for (board, part) in self.split.parts.iter().enumerate() {
            self.store(board, self.maps[board].slots[0], &part.elements, |packer, &element| {
                fields[element * count..][..count].iter().for_each(|node| packer.node(node));
            })?;
        }
        Ok(())
    }

    /// Copies the fields from the boards.
    pub fn fields(&mut self) -> Result<Vec<Fields>, Failure> {
        let count = self.problem.element().nodes();
        let mut fields = vec![[0.0; 6]; self.problem.nodes()];
        let mut bytes = vec![0; count * WORD_BYTES];
        for (board, part) in self.split.parts.iter().enumerate() {
            for (slot, &element) in part.elements.iter().enumerate() {
                self.cluster.bus(board).read_memory(self.maps[board].slot(0, slot), &mut bytes)?;
                let nodes = fields[element * count..].iter_mut().zip(bytes.chunks(WORD_BYTES));
                nodes.for_each(|(node, word)| *node = image::fields(word));
            }
        }
        Ok(fields)
    }

    /// Takes the fields through `schedule`. Returns the cycles, as the slowest board counted them.
    ///
    /// The fields go on from the last run, but the sources' time starts at 0 again. If one board fails,
    /// all are aborted, and the next run needs [new fields](Self::set_fields).
    pub fn run(&mut self, schedule: Schedule) -> Result<u64, Failure> {
        let (waveforms, mut cycles) = (self.problem.waveforms(), 0);
        let nodes_in_a_step = (STAGES.len() * self.problem.nodes()) as f64;
        for first in (0..schedule.steps).step_by(STEPS_IN_A_JOB as usize) {
            let steps = Vec::from_iter(first..schedule.steps.min(first + STEPS_IN_A_JOB));
            let stages = steps.len() * STAGES.len();
            for board in self.boards() {
                self.configure(board, stages, schedule.kernels)?;
                self.store(board, self.maps[board].stages, &steps, |packer, &step| {
                    packer.step(step as f64 * schedule.step, schedule.step, &waveforms);
                })?;
            }
            let share =
                |nodes| (first as f64 + nodes as f64 / nodes_in_a_step) / schedule.steps as f64;
            match self.run_job(stages, share) {
                Ok(()) => cycles += self.read_all(reg::CYCLES)?.into_iter().fold(0, u64::max),
                Err(failure @ Failure::Bus(_)) => return Err(failure),
                Err(failure) => return self.abort().and(Err(failure)),
            }
            self.maps.iter_mut().for_each(|map| map.slots.rotate_left(stages % 2));
        }
        Ok(cycles)
    }

    /// The job control of one board. After a failure, its outcome tells whether that board had it.
    pub fn job(&mut self, board: usize) -> JobDriver<impl Bus> {
        JobDriver::new(reg::MAP, self.cluster.bus(board), &rules())
    }

    fn identify(&mut self, board: usize) -> Result<(), Failure> {
        let needs = [
            (reg::ORDER, self.problem.element().order() as u64),
            (reg::PORTS, self.exchange.ports() as u64),
            (reg::BOARDS, self.exchange.boards() as u64),
        ];
        for (field, needed) in needs {
            let found = self.job(board).registers.read(field)?;
            if found != needed {
                let text =
                    format!("board {board} has {field} = {found}, and this run needs {needed}");
                return Err(Failure::OtherDevice(text));
            }
        }
        // It refuses a board that is busy.
        self.job(board).configure([])
    }

    fn load_mesh(&mut self, board: usize) -> Result<(), Failure> {
        let (problem, part, map) = (self.problem, &self.split.parts[board], self.maps[board]);
        let (waveforms, faces) = (problem.waveforms(), part.elements.iter().zip(&part.links));
        self.store(board, map.cells, &part.elements, |to, &at| to.cell(problem, at, &waveforms))?;
        self.store(board, map.faces, faces, |to, (&at, &links)| to.faces(problem, at, links))?;
        let has_outbox = matches!(self.exchange, Exchange::Hosts { .. });
        self.store(
            board,
            map.exports,
            part.exports.iter().zip(part.outbox()..),
            |to, (face, own)| {
                to.halo_entry(face, if has_outbox { own } else { face.slot });
            },
        )
    }

    fn configure(&mut self, board: usize, stages: usize, kernels: Kernels) -> Result<(), Failure> {
        let (part, map) = (&self.split.parts[board], self.maps[board]);
        let settings = [
            (reg::BOARD, board as u64),
            (reg::ELEMENTS, part.elements.len() as u64),
            (reg::INNER_ELEMENTS, part.inner as u64),
            (reg::HALO_FACES, part.exports.len() as u64),
            (reg::CELLS, map.cells),
            (reg::FACES, map.faces),
            (reg::EXPORTS, map.exports),
            (reg::STAGE_TABLE, map.stages),
            (reg::STAGES, stages as u64),
            (reg::SLOTS.at(0), map.slots[0]),
            (reg::SLOTS.at(1), map.slots[1]),
            (reg::VOLUME_ON, (kernels != Kernels::Surface).into()),
            (reg::SURFACE_ON, (kernels != Kernels::Volume).into()),
        ];
        let ports = self.exchange.topology().map_or(vec![], |all| all.routes().swap_remove(board));
        let routes = ports.chunks(32 / PORT_BITS).enumerate().map(|(at, ports)| {
            (
                reg::ROUTES.at(at),
                ports.iter().rfold(0, |bits, &port| bits << PORT_BITS | port as u64),
            )
        });
        let mut job = self.job(board);
        job.configure(settings.into_iter().chain(routes))?;
        Ok([reg::ENDED, reg::PACKED]
            .into_iter()
            .try_for_each(|event| job.registers.clear(event))?)
    }

    /// Starts all boards, and waits until they are done. `share` tells from the job's updated nodes how
    /// far the run is.
    fn run_job(&mut self, stages: usize, share: impl Fn(u64) -> f64) -> Result<(), Failure> {
        if !self.read_all(reg::JOBS)?.is_sorted_by(|a, b| a == b) {
            let text = "its linked boards have run different numbers of jobs; reset them all";
            return Err(Failure::OtherDevice(text.to_owned()));
        }
        self.trigger_all(reg::START)?;
        if let Exchange::Hosts { .. } = self.exchange {
            for stage in 0..stages {
                self.await_all(reg::PACKED, &share)?;
                self.carry_faces(stage % 2)?;
                self.tell(share((stage * self.problem.nodes()) as u64))?;
            }
        }
        self.await_all(reg::ENDED, &share)?;
        self.check_outcomes()
    }

    /// Waits until each board has had `event`, or any has failed.
    fn await_all(&mut self, event: Field, share: impl Fn(u64) -> f64) -> Result<(), Failure> {
        let faces = self.split.halo_faces().iter().sum::<usize>() as u64;
        let mut watchdog = Watchdog::new(PATIENCE + PATIENCE_FOR_A_FACE * faces);
        let interval = self.poll_interval.max(1);
        for board in self.boards() {
            while self.job(board).registers.wait(&[event, reg::ENDED], interval)? != Some(event) {
                self.check_outcomes()?;
                let nodes = self.read_all(reg::PROGRESS)?.iter().sum();
                if let Err(hung) = watchdog.feed(nodes, interval) {
                    return Err(self.link_down()?.unwrap_or(hung));
                }
                self.tell(share(nodes))?;
            }
        }
        Ok(())
    }

    /// The failure of any board. Unlike a poll, this leaves `ENDED` set on those that are done.
    fn check_outcomes(&mut self) -> Result<(), Failure> {
        for board in self.boards() {
            if !matches!(self.job(board).outcome()?, Outcome::Running | Outcome::Done) {
                self.job(board).poll()?;
            }
        }
        Ok(())
    }

    fn tell(&mut self, share: f64) -> Result<(), Failure> {
        (self.watch)(share).continue_value().ok_or(Failure::Aborted)
    }

    /// Stops every board, and waits until each has left its bus.
    fn abort(&mut self) -> Result<(), Failure> {
        self.boards().try_for_each(|board| self.job(board).abort())?;
        for board in self.boards() {
            if self.job(board).outcome()? == Outcome::Running {
                self.job(board).registers.wait(&[reg::ENDED], PATIENCE)?;
            }
        }
        Ok(())
    }

    /// Copies the faces that the boards have packed in the array `array` of slots.
    fn carry_faces(&mut self, array: usize) -> Result<(), BusError> {
        let mut face = vec![0; self.problem.element().face_nodes() * WORD_BYTES];
        for (board, part) in self.split.parts.iter().enumerate() {
            for (export, slot) in part.exports.iter().zip(part.outbox()..) {
                let target = self.maps[export.board].slot(array, export.slot);
                self.cluster
                    .bus(board)
                    .read_memory(self.maps[board].slot(array, slot), &mut face)?;
                self.cluster.bus(export.board).write_memory(target, &face)?;
            }
        }
        // A copy over a simulated bus takes no time, so the time passes here. No interrupt cuts it short.
        let bytes = 2 * face.len() * self.split.halo_faces().into_iter().fold(0, usize::max);
        self.cluster.bus(0).wait_for_interrupt(HOST_LATENCY + bytes as u64 / HOST_BANDWIDTH)?;
        self.trigger_all(reg::DELIVERED)
    }

    fn link_down(&mut self) -> Result<Option<Failure>, BusError> {
        let Some(topology) = self.exchange.topology() else { return Ok(None) };
        let up = self.read_all(reg::LINKS_UP)?;
        let down = topology.links().iter().flatten().find(|end| up[end.board] >> end.port & 1 == 0);
        Ok(down.map(|&End { board, port }| Failure::fault(LinkDown { board, port })))
    }

    /// Writes what `pack` makes of each of `items`, one after another from `address` on.
    fn store<T>(
        &mut self,
        board: usize,
        mut address: u64,
        items: impl IntoIterator<Item = T>,
        pack: impl Fn(&mut Packer, T),
    ) -> Result<(), Failure> {
        let mut items = items.into_iter().peekable();
        while items.peek().is_some() {
            let mut packer = Packer::default();
            items.by_ref().take(1 << 10).for_each(|item| pack(&mut packer, item));
            let bytes = packer.finish()?;
            self.cluster.bus(board).write_memory(address, &bytes)?;
            address += bytes.len() as u64;
        }
        Ok(())
    }

    fn boards(&self) -> std::ops::Range<usize> {
        0..self.maps.len()
    }

    fn read_all(&mut self, field: Field) -> Result<Vec<u64>, BusError> {
        self.boards().map(|board| self.job(board).registers.read(field)).collect()
    }

    fn trigger_all(&mut self, command: Field) -> Result<(), BusError> {
        self.boards().try_for_each(|board| self.job(board).registers.trigger(command))
    }
}
