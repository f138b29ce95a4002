//! The simulated boards, with their clocks, memories and cables.

use cyclane_hdl::Bus;
use cyclane_sim::{Clock, Simulator};
use cyclane_testbench::axi::{Board, DramSettings, LinkEnd, Stepper};
use cyclane_testbench::{Cable, Error};

use super::system::BoardGroup;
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
        // The offsets are 0, then 1, −1, 1/2, −1/2 and so on, times `ppm`.
        let sign = if board.is_multiple_of(2) { -1.0 } else { 1.0 };
        let share = if board == 0 { 0.0 } else { sign / board.div_ceil(2) as f64 };
        Clock::default().ppm(share * self.ppm).degrees((board * 100 % 360) as f64)
    }
}

/// Puts a simulation that has made no edge yet on boards with this `exchange`. `stepper` runs the
/// [`netlist`](super::netlist), or else the first of the [`shares`](super::shares), and `others` the rest.
pub fn boards<S: Stepper>(
    mut stepper: S,
    mut others: Vec<Simulator>,
    exchange: &Exchange,
    conditions: Conditions,
) -> Result<Board<S>, Error> {
    let shares = Vec::from_iter(BoardGroup::all(exchange, 1 + others.len()));
    let sims = [stepper.sim()].into_iter().chain(&mut others);
    for (sim, share) in sims.zip(&shares).filter(|(_, share)| !share.has_one_clock()) {
        for board in share.boards.clone() {
            let recovered = (0..exchange.ports()).map(|port| share.recovered(board, port));
            for (name, owner) in recovered.chain([(share.clock(board), board)]) {
                sim.set_clock(&name, conditions.clock(owner))?;
            }
        }
    }

    let prefixes = |share: &BoardGroup<'_>| match exchange {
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
    Ok(board)
}

impl<S: Stepper> Cluster for &mut Board<S> {
    fn bus(&mut self, board: usize) -> impl Bus {
        self.fpga(board)
    }
}
