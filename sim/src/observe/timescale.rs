//! The unit of a trace's times, which have 64 bits where the simulator's have 128.

use std::io;

use cyclane_waves::Timescale;

use crate::runtime::clock::Clocks;

/// A coarser unit must still cut the shortest period into this many ticks.
const TICKS_A_PERIOD: u64 = 1_000_000;
/// The latest tick at which a trace may begin. Some viewers end at twice this.
const LATEST_START: u128 = 1 << 62;

fn femtoseconds(timescale: Timescale) -> u64 {
    10u64.pow((timescale as i32 - Timescale::Femtosecond as i32) as u32)
}

/// The unit for a trace that begins now. It leaves room for billions of cycles of the fastest clock.
pub(crate) fn choose(clocks: &Clocks) -> Timescale {
    let suits = |&timescale: &Timescale| {
        let unit = femtoseconds(timescale);
        let is_next_too_coarse = clocks.shortest_period() < 1_000 * unit * TICKS_A_PERIOD;
        is_next_too_coarse && clocks.time / u128::from(unit) <= LATEST_START
    };
    let mut finer = [Timescale::Femtosecond, Timescale::Picosecond].into_iter();
    finer.find(suits).unwrap_or(Timescale::Nanosecond)
}

/// The present time, to the nearest tick of `timescale`.
#[inline]
pub(crate) fn ticks(clocks: &Clocks, timescale: Timescale) -> io::Result<u64> {
    match u64::try_from(clocks.time) {
        Ok(time) if timescale == Timescale::Femtosecond => Ok(time),
        _ => rounded(clocks, femtoseconds(timescale)),
    }
}

fn rounded(clocks: &Clocks, unit: u64) -> io::Result<u64> {
    let fault = match u64::try_from((clocks.time + u128::from(unit / 2)) / u128::from(unit)) {
        Ok(ticks) if clocks.shortest_period() >= 2 * unit => return Ok(ticks),
        Ok(_) => "a clock has become too fast for",
        Err(_) => "the time has passed 64 bits of",
    };
    Err(io::Error::other(format!(
        "in cycle {}, {fault} its timescale of {unit} fs; begin another trace there",
        clocks.cycles
    )))
}
