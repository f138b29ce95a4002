//! The simulated boards, with their clocks, memories and cables.

use cyclane_hdl::Bus;
use cyclane_sim::{Clock, Simulator};
use cyclane_testbench::axi::{Board, DramSettings, LinkEnd, Stepper};
use cyclane_testbench::{Cable, Error};

use super::system::Share;
use super::{Cluster, Exchange};

/// What the boards' surroundings are like.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Conditions {
    /// Each board's memory. Its seed is also that of the bit errors.
    pub dram: DramSettings,
    /// Unless the boards share a clock, theirs are spread over this many parts in a million either way.
    pub ppm: f64,
    /// The chance that a cable inverts a bit.
    pub bit_error_rate: f64,
}

impl Conditions {
    fn clock(&self, board: usize) -> Clock {
        let share = if board == 0 {
            0.0
        } else {
            (-1f64).powi(board as i32 + 1) / board.div_ceil(2) as f64
        };
        Clock::default().ppm(share * self.ppm).degrees((board * 100 % 360) as f64)
    }
}

/// All that is around a simulation of [`netlist`](super::netlist), as a [`Cluster`].
pub struct Rig<'a, S> {
    board: Board<S>,
    watch: Box<dyn FnMut(f64) + 'a>,
}

impl<'a, S: Stepper> Rig<'a, S> {
    /// Connects to a simulator that runs boards with this `exchange`, and has made no edge yet.
    pub fn new(stepper: S, exchange: &Exchange, conditions: Conditions) -> Result<Self, Error> {
        Self::with_threads(stepper, Vec::new(), exchange, conditions)
    }

    /// As [`new`](Self::new), for the simulators of [`shares`](super::shares): the first, and the `others`.
    pub fn with_threads(
        mut stepper: S,
        mut others: Vec<Simulator>,
        exchange: &Exchange,
        conditions: Conditions,
    ) -> Result<Self, Error> {
        let shares = Vec::from_iter(Share::all(exchange, 1 + others.len()));
        let ports = exchange.topology().map_or(0, |topology| topology.ports());
        let sims = [stepper.sim()].into_iter().chain(&mut others);
        for (sim, share) in sims.zip(&shares).filter(|(_, share)| !share.has_one_clock()) {
            for board in share.boards.clone() {
                let recovered = (0..ports).map(|port| share.recovered(board, port));
                for (name, owner) in recovered.chain([(share.clock(board), board)]) {
                    sim.set_clock(&name, conditions.clock(owner))?;
                }
            }
        }

        let prefixes = |share: &Share<'_>| match exchange {
            Exchange::None => vec![String::new()],
            _ => share.boards.clone().map(|board| format!("board{board}_")).collect(),
        };
        let mut board = Board::with_fpgas(stepper, &prefixes(&shares[0]), conditions.dram)?;
        for (sim, share) in others.into_iter().zip(&shares[1..]) {
            board.add_thread(sim, &prefixes(share))?;
        }
        if let Exchange::Links { topology, cable, .. } = exchange {
            let cable = Cable { bit_error_rate: conditions.bit_error_rate, ..Cable::new(*cable) };
            let end = |fpga: usize, port: usize| {
                let share = &shares[shares.partition_point(|share| share.boards.end <= fpga)];
                let (sends_on, receives_on) = (share.clock(fpga), share.recovered(fpga, port).0);
                LinkEnd { fpga, port: format!("board{fpga}_link{port}"), sends_on, receives_on }
            };
            for link in topology.links() {
                board.connect(&cable, link.map(|own| end(own.board, own.port)))?;
            }
        }
        Ok(Self { board, watch: Box::new(drop) })
    }

    /// Has `watch` hear now and then what share of a run is done, from 0 to 1.
    #[must_use]
    pub fn watched(self, watch: impl FnMut(f64) + 'a) -> Self {
        Self { watch: Box::new(watch), ..self }
    }

    /// The boards, for their reset and their memories.
    pub fn board(&mut self) -> &mut Board<S> {
        &mut self.board
    }

    /// The bits that the cables have inverted.
    pub fn bit_errors(&mut self) -> u64 {
        self.board.lines().map(|line| line.bit_errors()).sum()
    }
}

impl<S: Stepper> Cluster for &mut Rig<'_, S> {
    fn bus(&mut self, board: usize) -> impl Bus {
        self.board.fpga(board)
    }

    fn report(&mut self, done: f64) {
        (self.watch)(done);
    }
}
