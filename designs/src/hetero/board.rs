//! The simulated board, with its clocks and its DRAM.

use cyclane_sim::{Clock, Simulator};
use cyclane_testbench::Error;
use cyclane_testbench::axi::{Board, DramSettings, Stepper};

use super::Side;
use super::map::HOST_CLOCK;

/// The assumed latency of the DRAM, in cycles of the device.
pub const DRAM_LATENCY: u32 = 8;

/// Puts a simulation of a [`system`](super::system) or a [`device`](super::device) on a board.
pub fn board<S: Stepper>(stepper: S) -> Result<Board<S>, Error> {
    board_with(stepper, DramSettings { latency: DRAM_LATENCY, ..DramSettings::default() })
}

/// As [`board`], with another memory.
pub fn board_with<S: Stepper>(mut stepper: S, dram: DramSettings) -> Result<Board<S>, Error> {
    stepper.sim().set_clock("aclk", Clock::mhz(Side::Device.mhz()))?;
    set_host_clock(stepper.sim(), Side::Host.mhz())?;
    Board::new(stepper, dram)
}

/// Slows the host's clock until the next [`board`]. Runs by [`Method::Device`](super::Method::Device)
/// give the same profiles, and simulate several times faster.
pub fn rest_host(sim: &mut Simulator) -> Result<(), cyclane_sim::Error> {
    set_host_clock(sim, 1.0)
}

/// A design without that clock is left alone.
fn set_host_clock(sim: &mut Simulator, mhz: f64) -> Result<(), cyclane_sim::Error> {
    sim.clock(HOST_CLOCK).map_or(Ok(()), |_| sim.set_clock(HOST_CLOCK, Clock::mhz(mhz)))
}
