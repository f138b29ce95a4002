//! The simulated boards, with their clocks, cables, DRAM and host.

use cyclane_hdl::Bus;
use cyclane_hdl::netlist::Edge;
use cyclane_sim::{Clock, Simulator};
use cyclane_testbench::axi::{Board, Dram, DramSettings, PacketSink, PacketSource, Slot, Stepper};
use cyclane_testbench::{Cable, Cables, Error as BenchError, Stalls};
use ndarray::{Array2, ArrayView2};

use super::hardware::mlp;
use super::parameters::check_rows;
use super::timeline::{Span, Timeline};
use super::{Driver, Error, Parameters, Plan};

/// The cycles that a row may take, beyond its steps and its beats.
const PATIENCE: u64 = 200_000;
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
    /// When the host holds back its inputs, its readiness for results, and its buses.
    pub stalls: Stalls,
    /// Of the errors and the stalls.
    pub seed: u64,
}

/// Clocks 100 ppm apart, good cables, and a host that never stalls.
impl Default for Conditions {
    fn default() -> Self {
        Self { ppm: 100.0, bit_error_rate: 0.0, stalls: Stalls::NONE, seed: 0 }
    }
}

/// What the hardware made of some rows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// Rows × outputs.
    pub outputs: Array2<f64>,
    /// For each row, the cycles from the first row's first input word to its own last result, both counted.
    pub ends: Vec<u64>,
    /// What the hardware's `SATURATED` gained.
    pub saturated: u64,
    /// The bits that the cables have inverted since power-up.
    pub bit_errors: u64,
    /// The work until the third row's end.
    pub timeline: Vec<Span>,
}

impl Outcome {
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

/// Does [`Simulator::step`], and is told the share of the rows that are done.
type Step<'a> = Box<dyn FnMut(&mut Simulator, f64) -> Result<(), BenchError> + 'a>;

/// Runs the other boards and the cables up to each edge of the first board.
struct Cabled<'a> {
    sim: &'a mut Simulator,
    cables: Cables,
    clock: Edge,
    step: Step<'a>,
    progress: f64,
}

impl Stepper for Cabled<'_> {
    fn sim(&mut self) -> &mut Simulator {
        self.sim
    }

    fn step(&mut self) -> Result<(), BenchError> {
        while self.cables.lines().next().is_some() {
            self.cables.carry(self.sim)?;
            if self.sim.next_edges().any(|edge| edge == self.clock) {
                break;
            }
            self.sim.advance();
        }
        (self.step)(self.sim, self.progress)
    }
}

/// All that is around a simulation of [`netlist`](super::netlist).
pub struct Rig<'a> {
    board: Board<Cabled<'a>>,
    plan: &'a Plan,
    conditions: Conditions,
    source: Slot<PacketSource>,
    sink: Slot<PacketSink>,
}

impl Plan {
    /// What the names of a board's pins start with.
    pub(super) fn prefix(&self, board: usize) -> String {
        if self.boards.len() > 1 { format!("board{board}_") } else { String::new() }
    }

    /// The clock of the system that drives a board.
    pub(super) fn clock(&self, board: usize) -> String {
        self.prefix(if self.settings.shares_clock { 0 } else { board }) + "aclk"
    }
}

impl<'a> Rig<'a> {
    /// Connects to `sim`, which runs the hardware of `plan` and has made no edge yet.
    pub fn new(
        sim: &'a mut Simulator,
        plan: &'a Plan,
        conditions: Conditions,
    ) -> Result<Self, Error> {
        let Conditions { ppm, bit_error_rate, stalls, seed } = conditions;
        let cable = Cable { bit_error_rate, ..Cable::new(plan.settings.cable) };
        let mut cables = Cables::new(seed);
        for (board, share) in (1..plan.boards.len()).zip([1.0, -1.0, 0.5]) {
            if !plan.settings.shares_clock {
                let clock = Clock::default().ppm(share * ppm).degrees(board as f64 * 100.0);
                sim.set_clock(&plan.clock(board), clock)?;
            }
            let (there, back) =
                (format!("{}link{board}", plan.prefix(0)), plan.prefix(board) + "link0");
            cables.connect(sim, &cable, [(&there, &plan.clock(0)), (&back, &plan.clock(board))])?;
        }

        let (source, sink) = streams(sim, plan, conditions)?;
        let step: Step = Box::new(|sim, _| Stepper::step(sim));
        let cabled = Cabled { clock: sim.clock(&plan.clock(0))?, sim, cables, step, progress: 0.0 };
        let dram = DramSettings { stalls: stalls.into(), seed, ..DramSettings::default() };
        let mut board = Board::with_fpgas(cabled, &[plan.prefix(0)], dram)?;
        Ok(Self {
            source: board.attach(0, source),
            sink: board.attach(0, sink),
            board,
            plan,
            conditions,
        })
    }

    /// Has `step` make each edge of the main clock, by [`Simulator::step`]. It is told the share of
    /// the rows that are done, and ends the run if it fails.
    #[must_use]
    pub fn stepping(
        mut self,
        step: impl FnMut(&mut Simulator, f64) -> Result<(), BenchError> + 'a,
    ) -> Self {
        self.board.stepper().step = Box::new(step);
        self
    }

    /// The driver of the first board.
    pub fn driver(&mut self) -> Driver<impl Bus + use<'_, 'a>> {
        Driver::new(&mut self.board)
    }

    /// The memory that images are loaded from.
    pub fn dram(&mut self) -> &mut Dram {
        self.board.dram()
    }

    /// The cables, whose lines may be disturbed.
    pub fn cables(&mut self) -> &mut Cables {
        &mut self.board.stepper().cables
    }

    /// Ends the boards' first reset, waits for the links, and loads `parameters` unless the weights are fixed.
    pub fn start(&mut self, parameters: &Parameters) -> Result<(), Error> {
        self.board.reset()?;
        let sim = self.board.sim();
        for board in 1..self.plan.boards.len() {
            sim.set(sim.input(&(self.plan.prefix(board) + "aresetn"))?, true);
        }
        let has_ram = sim.output::<bool>(&(self.plan.prefix(0) + "m_axi_arvalid")).is_ok();
        self.driver().await_links()?;
        if has_ram { self.load(parameters) } else { Ok(()) }
    }

    /// Resets the first board alone, forgets the rows that were under way, and waits for the links.
    pub fn reset(&mut self) -> Result<(), Error> {
        self.board.reset()?;
        let (source, sink) = streams(self.board.sim(), self.plan, self.conditions)?;
        *self.board.model(self.source) = source;
        *self.board.model(self.sink) = sink;
        self.driver().await_links()
    }

    /// Loads other weights.
    pub fn load(&mut self, parameters: &Parameters) -> Result<(), Error> {
        let image = parameters.image(self.plan)?;
        self.driver().load(&image, IMAGE_ADDRESS)
    }

    /// Sends `rows` back to back, and collects their results.
    pub fn infer(
        &mut self,
        parameters: &Parameters,
        rows: ArrayView2<f32>,
    ) -> Result<Outcome, Error> {
        let plan = self.plan;
        parameters.check(plan)?;
        check_rows(&plan.shape, rows)?;
        let bytes = plan.settings.format.bits() / 8;
        let pin = |name: &str| plan.prefix(0) + name;
        let offers = self.board.sim().input::<bool>(&pin("s_axis_tvalid"))?;
        let takes = self.board.sim().output::<bool>(&pin("s_axis_tready"))?;
        let steps: usize = plan.engines().map(|engine| engine.weights.rows).sum();
        let patience = PATIENCE + 16 * (steps + plan.shape.sizes().iter().sum::<usize>()) as u64;

        let saturated_before = self.driver().registers.read(mlp::SATURATED)?;
        // From here on, the interrupt stands for a broken link.
        self.driver().registers.write(mlp::BROKEN.enable(), 1)?;
        let interrupt = self.board.sim().output::<bool>(&pin("irq"))?;
        let mut timeline = Timeline::new(self.board.sim(), plan)?;
        let mut outputs = Array2::zeros((rows.nrows(), plan.shape.outputs()));
        let (mut unsent, mut ends) = (rows.rows().into_iter(), Vec::new());
        let (mut start, mut deadline) = (None, self.board.cycles() + patience);
        while ends.len() < rows.nrows() {
            if let Some(row) =
                (self.board.model(self.source).pending() < 2).then(|| unsent.next()).flatten()
            {
                let encode =
                    |&value| parameters.encode_input(value).to_le_bytes().into_iter().take(bytes);
                let mut packet = Vec::from_iter(row.iter().flat_map(encode));
                packet.resize(packet.len().next_multiple_of(plan.input_width * bytes), 0);
                self.board.model(self.source).queue(packet);
            }
            let (now, beats) = (self.board.cycles(), self.board.model(self.sink).beats());
            let has_input = self.board.sim().driven(offers) && self.board.sim().get(takes);
            start = start.or(has_input.then_some(now));
            self.board.run(1)?;
            let elapsed = now - start.unwrap_or(now);
            if ends.len() < ROWS_IN_TIMELINE {
                let has_result = self.board.model(self.sink).beats() > beats;
                timeline.record(self.board.sim(), elapsed, has_input, has_result);
            }

            if let Some(packet) = self.board.model(self.sink).pop() {
                let (row, count) = (ends.len(), packet.len() / bytes);
                if count != plan.shape.outputs() {
                    return Err(self.fault(format!("row {row} has {count} results")));
                }
                for (output, bytes) in outputs.row_mut(row).iter_mut().zip(packet.chunks(bytes)) {
                    *output = parameters.decode_output(
                        bytes.iter().rfold(0, |bits, &byte| bits << 8 | u32::from(byte)),
                    );
                }
                ends.push(elapsed + 1);
                (self.board.stepper().progress, deadline) =
                    (ends.len() as f64 / rows.nrows() as f64, now + patience);
            } else if self.board.sim().get(interrupt) {
                return Err(self.fault(format!("a link broke after {} rows", ends.len())));
            } else if now > deadline {
                return Err(self.fault(format!("the hardware stalled after {} rows", ends.len())));
            }
        }
        let saturated = self.driver().registers.read(mlp::SATURATED)?;
        Ok(Outcome {
            outputs,
            ends,
            saturated: (saturated as u32).wrapping_sub(saturated_before as u32).into(),
            bit_errors: self.bit_errors(),
            timeline: timeline.finish(),
        })
    }

    fn bit_errors(&mut self) -> u64 {
        self.cables().lines().map(|line| line.bit_errors()).sum()
    }

    fn fault(&mut self, what: String) -> Error {
        Error::Fault(match self.bit_errors() {
            count @ 1.. if !self.plan.settings.reliable => {
                format!(
                    "{what}; the cables inverted {count} bits, which only the reliable layer mends"
                )
            }
            _ => what,
        })
    }
}

/// The host's ends of the two streams, with nothing under way.
fn streams(
    sim: &mut Simulator,
    plan: &Plan,
    Conditions { stalls, seed, .. }: Conditions,
) -> Result<(PacketSource, PacketSink), Error> {
    let mut source = PacketSource::new(sim, &(plan.prefix(0) + "s_axis"), seed)?;
    let mut sink = PacketSink::new(sim, &(plan.prefix(0) + "m_axis"), seed)?;
    source.set_stalls(stalls);
    sink.set_stalls(stalls);
    Ok((source, sink))
}
