//! The transmitter's timers: clock compensation, the slots of ordered sets, and the idle sequence.

use cyclane_hdl::prelude::*;

use super::pair::{ALIGN, COMMA, Pair, SKIP, control, delayed};

/// Cycles from one clock compensation to the next: under 10,000 symbols, and whole rounds of /V/.
const PERIOD: usize = 156 * 32;
const COMPENSATION_CYCLES: usize = 6;

#[derive(Bundle, Clone, Copy)]
pub struct Schedule {
    /// Whether this cycle belongs to clock compensation.
    pub compensates: Signal,
    /// Whether an ordered set that begins now would not be cut by it.
    pub set_slot: Signal,
    /// A set slot in every 32 cycles.
    pub verify_slot: Signal,
    /// A cycle in every 512, or sooner.
    pub refresh: Signal,
    /// What a lane sends if it has nothing else.
    pub idle: Pair,
}

/// It ignores resets, since the partner needs clock compensation all the time.
#[module(name = "aurora_schedule")]
pub fn schedule() -> Schedule {
    let time = Reg::new(unsigned(width_for(PERIOD - 1)));
    let wraps = delayed(time.eq(PERIOD - 2));
    time.set(mux(wraps, 0, time + 1));
    let compensates = Reg::new(bit());
    compensates.set(wraps | compensates & time.low(3).ne(COMPENSATION_CYCLES - 1));
    Schedule {
        compensates: *compensates,
        set_slot: !compensates & !time.bit(0),
        verify_slot: delayed(time.low(5).eq(15)),
        refresh: delayed(time.low(9).eq(256)),
        idle: idles(),
    }
}

/// /K/ and /R/ at random, and an /A/ after 17 to 31 of them.
#[hardware]
fn idles() -> Pair {
    let until_align = Reg::new(unsigned(4));
    let aligns = until_align.eq(0);
    let gaps = shift_register(4, aligns);
    until_align.set(mux(aligns, cat([true.into(), gaps.low(3)]), until_align - 1));
    let noise = shift_register(7, true.into());
    let [first, second] = [0, 3].map(|place| mux(noise.bit(place), control(COMMA), control(SKIP)));
    [mux(aligns, control(ALIGN), first), second]
}

/// An LFSR with taps on its top two bits, which has the maximal period at 4 and at 7 bits.
#[track_caller]
fn shift_register(width: usize, steps: Signal) -> Signal {
    let state = Reg::new(unsigned(width).literal(1));
    when(steps, || state.set(cat([state.low(width - 1), state.high(2).parity()])));
    *state
}
