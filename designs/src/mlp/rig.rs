//! The simulated boards, with their clocks, cables, DRAM and host.

use cyclane_accel::Progress;
use cyclane_accel::job::{Failure, Watchdog};
use cyclane_hdl::Bus;
use cyclane_sim::{Clock, Simulator};
use cyclane_testbench::axi::{
    Board, DramSettings, LinkEnd, PacketSink, PacketSource, Slot, Stepper,
};
use cyclane_testbench::{Cable, Stalls};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use super::hardware::mlp;
use super::network::check_rows;
use super::timeline::{Activity, Timeline};
use super::{Driver, Error, Parameters, Plan};

/// The cycles that a row may take beyond its steps and its beats, and those of one wait for it.
const PATIENCE: u64 = 200_000;
const WAIT_CYCLES: u64 = 1 << 14;
const IMAGE_ADDRESS: u64 = 0x1000_0000;
/// A timeline ends with the results of this many rows.
const ROWS_IN_TIMELINE: usize = 3;

/// What the boards' surroundings are like.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conditions {
    /// Against the first board's clock, the second's is fast by this many parts in a million, the
    /// third's is as much slow, and the fourth's is fast by half as much.
    pub ppm: f64,
    /// The chance that a cable inverts a bit.
    pub bit_error_rate: f64,
    /// The cycles from a read's address to its data, in the memory that holds the image.
    pub dram_latency: u32,
    /// When the host holds back its inputs, its readiness for results, and its buses.
    pub stalls: Stalls,
    /// Of the errors and the stalls.
    pub seed: u64,
}

/// Clocks 100 ppm apart, good cables, and a host that never stalls.
impl Default for Conditions {
    fn default() -> Self {
        let dram_latency = DramSettings::default().latency;
        Self { ppm: 100.0, bit_error_rate: 0.0, dram_latency, stalls: Stalls::NONE, seed: 0 }
    }
}

/// What the hardware made of some rows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Inferences {
    /// Rows × outputs.
    pub outputs: Array2<f64>,
    /// For each row, the cycles from the first row's first input word to its own last result, both counted.
    pub ends: Vec<u64>,
    /// What the hardware's `SATURATED` gained.
    pub saturated: u64,
    /// The bits that the cables have inverted since power-up.
    pub bit_errors: u64,
    /// The work until the third row's end.
    pub timeline: Vec<Activity>,
}

impl Inferences {
    /// The cycles of the first row, which nothing holds up.
    pub fn latency(&self) -> u64 {
        self.ends.first().copied().unwrap_or(0)
    }

    /// The mean cycles from one row's end to the next, if there are two.
    pub fn interval(&self) -> Option<f64> {
        let [first, .., last] = self.ends[..] else { return None };
        Some((last - first) as f64 / (self.ends.len() - 1) as f64)
    }
}

/// The test rig around a simulation of [`netlist`](super::netlist).
pub struct Rig<'a, S = &'a mut Simulator> {
    /// For the memory that images are loaded from, and the cables.
    pub board: Board<S>,
    /// Is told the share of the rows that are done.
    pub progress: Progress,
    plan: &'a Plan,
    source: Slot<PacketSource>,
    sink: Slot<PacketSink>,
    timeline: Slot<Timeline>,
}

impl<'a, S: Stepper> Rig<'a, S> {
    /// Connects to a simulator that runs the hardware of `plan`, and has made no edge yet.
    pub fn new(stepper: S, plan: &'a Plan, conditions: Conditions) -> Result<Self, Error> {
        let Conditions { ppm, bit_error_rate, dram_latency: latency, stalls, seed } = conditions;
        let dram = DramSettings { latency, stalls: stalls.into(), seed, ..DramSettings::default() };
        let mut board = Board::with_fpgas(stepper, &[plan.pin(0, "")], dram)?;
        let cable = Cable { bit_error_rate, ..Cable::new(plan.settings.cable) };
        for (remote, share) in (1..plan.boards.len()).zip([1.0, -1.0, 0.5]) {
            if !plan.settings.shares_clock {
                let clock = Clock::default().ppm(share * ppm).degrees(remote as f64 * 100.0);
                board.sim().set_clock(&plan.clock(remote), clock)?;
            }
            let end = |own, other| LinkEnd {
                fpga: 0,
                port: plan.pin(own, &format!("link{other}")),
                sends_on: plan.clock(own),
                receives_on: plan.clock(other),
            };
            board.connect(&cable, [end(0, remote), end(remote, 0)])?;
        }

        let mut source = PacketSource::new(board.sim(), &plan.pin(0, "s_axis"), seed)?;
        let mut sink = PacketSink::new(board.sim(), &plan.pin(0, "m_axis"), seed)?;
        source.set_stalls(stalls);
        sink.set_stalls(stalls);
        let timeline = Timeline::new(board.sim(), plan)?;
        let (source, sink) = (board.attach_saved(0, source), board.attach_saved(0, sink));
        let timeline = board.attach_saved(0, timeline);
        Ok(Self { board, progress: Progress::default(), plan, source, sink, timeline })
    }

    /// The driver of the first board.
    pub fn driver(&mut self) -> Driver<&mut Board<S>> {
        Driver::new(&mut self.board)
    }

    /// Starts all boards, and loads `parameters` unless the weights are fixed.
    pub fn start(&mut self, parameters: &Parameters) -> Result<(), Error> {
        self.reset()?;
        let has_ram = self.board.sim().output::<bool>(&self.plan.pin(0, "m_axi_arvalid")).is_ok();
        if has_ram { self.load(parameters) } else { Ok(()) }
    }

    /// Resets the first board, ends the power-on reset of the others, forgets the rows that were under
    /// way, and waits for the links.
    pub fn reset(&mut self) -> Result<(), Error> {
        self.board.reset()?;
        self.board.ask(self.source, PacketSource::clear)?;
        self.board.ask(self.sink, |sink| while sink.pop().is_some() {})?;
        let sim = self.board.sim();
        for remote in 1..self.plan.boards.len() {
            sim.set(sim.input(&self.plan.pin(remote, "aresetn"))?, true);
        }
        Ok(self.driver().await_links()?)
    }

    /// Loads other weights.
    pub fn load(&mut self, parameters: &Parameters) -> Result<(), Error> {
        let image = parameters.image(self.plan)?;
        Ok(self.driver().load(&image, IMAGE_ADDRESS).map(drop)?)
    }

    /// Sends `rows` back to back, and collects their results.
    pub fn infer(
        &mut self,
        parameters: &Parameters,
        rows: ArrayView2<f32>,
    ) -> Result<Inferences, Error> {
        parameters.check(self.plan)?;
        check_rows(self.plan.shape.inputs(), rows)?;
        let inferences = self.stream(parameters, rows);
        let bit_errors = self.board.lines().map(|line| line.bit_errors()).sum();
        let is_damaged = bit_errors > 0 && !self.plan.settings.reliable;
        match inferences {
            Err(source @ (Failure::Fault(_) | Failure::Hung { .. })) if is_damaged => {
                Err(Error::BitErrors { source, bit_errors })
            }
            inferences => Ok(Inferences { bit_errors, ..inferences? }),
        }
    }

    /// It reads no register between two rows, as that takes cycles in which a row could end unseen.
    fn stream(
        &mut self,
        parameters: &Parameters,
        rows: ArrayView2<f32>,
    ) -> Result<Inferences, Failure> {
        let (plan, bytes) = (self.plan, self.plan.settings.format.bits() / 8);
        let encode =
            |&value: &f32| parameters.encode_input(value).to_le_bytes().into_iter().take(bytes);
        let decode = |bytes: &[u8]| {
            parameters
                .decode_output(bytes.iter().rfold(0, |bits, &byte| bits << 8 | u32::from(byte)))
        };
        let packet = |row: ArrayView1<f32>| {
            let mut packet = Vec::from_iter(row.iter().flat_map(encode));
            packet.resize(packet.len().next_multiple_of(plan.input_width * bytes), 0);
            packet
        };
        let steps: usize = plan.engines().map(|engine| engine.weights.rows).sum();
        let work = steps + plan.shape.sizes().iter().sum::<usize>();
        let mut watchdog = Watchdog::new(PATIENCE + 16 * work as u64);

        let saturated_before = self.driver().job.registers.read(mlp::SATURATED)? as u32;
        self.driver().job.registers.write(mlp::BROKEN.enable(), 1)?;
        self.board.send(self.source, rows.outer_iter().map(packet).collect())?;
        self.board.ask(self.timeline, Timeline::start)?;
        let (start, mut ends) = (self.board.cycles(), Vec::new());
        let mut outputs = Array2::zeros((0, plan.shape.outputs()));
        while ends.len() < rows.nrows() {
            let row = ends.len();
            if let Some(packet) = self.board.receive(self.sink, WAIT_CYCLES)? {
                let results = Array1::from_iter(packet.chunks(bytes).map(decode));
                let wrong = |_| Failure::fault(format!("row {row} has {} results", results.len()));
                outputs.push_row(results.view()).map_err(wrong)?;
                ends.push(self.board.cycles() - start);
                self.progress.set(ends.len() as f64 / rows.nrows() as f64);
                if ends.len() == ROWS_IN_TIMELINE.min(rows.nrows()) {
                    self.board.ask(self.timeline, Timeline::stop)?;
                }
            } else if self.board.wait_for_interrupt(0)? {
                if self.driver().job.registers.is_set(mlp::BROKEN)? {
                    return Err(Failure::fault(format!("a link broke after {row} rows")));
                }
                // A load that the rows were waiting for has ended.
                self.driver().job.poll()?;
            }
            watchdog.feed(ends.len() as u64, WAIT_CYCLES)?;
        }
        let (delay, timeline) = self.board.ask(self.timeline, Timeline::stop)?;
        let saturated = self.driver().job.registers.read(mlp::SATURATED)? as u32;
        let saturated = saturated.wrapping_sub(saturated_before).into();
        let ends = ends.iter().map(|end| end - delay).collect();
        Ok(Inferences { outputs, ends, saturated, bit_errors: 0, timeline })
    }
}
