//! Clocks, in femtoseconds.

use cyclane_hdl::netlist::{Edge, PllRoot};

use super::pll::Follower;

/// The timing of a clock. It starts low, and first rises half a period after its phase.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clock {
    /// Femtoseconds from one rising edge to the next.
    pub period: u64,
    /// Femtoseconds before it starts.
    pub phase: u64,
}

impl Clock {
    /// One second.
    pub(crate) const LONGEST_PERIOD: u64 = 10u64.pow(15);

    /// A clock of this frequency, to the nearest femtosecond of period.
    pub fn mhz(frequency: f64) -> Self {
        Self { period: (1e9 / frequency).round() as u64, phase: 0 }
    }

    /// This clock, faster by `offset` parts in a million, or slower if that is negative.
    #[must_use]
    pub fn ppm(self, offset: f64) -> Self {
        Self { period: (self.period as f64 / (1.0 + offset * 1e-6)).round() as u64, ..self }
    }

    /// This clock, later by `degrees` of its period.
    #[must_use]
    pub fn degrees(self, degrees: f64) -> Self {
        let turns = (degrees / 360.0).rem_euclid(1.0);
        Self { phase: (turns * self.period as f64).round() as u64, ..self }
    }
}

/// 100 MHz.
impl Default for Clock {
    fn default() -> Self {
        Self::mhz(100.0)
    }
}

/// The running clocks, and the time. That has 128 bits, as 64 would end after five hours.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Clocks {
    /// One for each clock of the top, or one that drives nothing if it has none.
    pub oscillators: Vec<Oscillator>,
    pub time: u128,
    /// The rising edges of the first.
    pub cycles: u64,
    /// What sets the edges of the last oscillators, which are those of PLLs.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Vec::is_empty"))]
    pub followers: Vec<Follower>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Oscillator {
    pub period: u64,
    pub is_high: bool,
    pub next_edge: u128,
    /// Whether it was among the last edges.
    has_toggled: bool,
}

impl Oscillator {
    /// The femtoseconds from `time` to its next edge. They fit 64 bits, which are quicker to compare.
    #[inline]
    pub fn wait_from(&self, time: u128) -> u64 {
        (self.next_edge as u64).wrapping_sub(time as u64)
    }
}

/// 128 bits last for 10¹⁶ years, so this needs no check.
#[inline]
fn after(time: u128, femtoseconds: u64) -> u128 {
    time.wrapping_add(femtoseconds.into())
}

impl Clocks {
    pub fn new(count: usize) -> Self {
        let oscillators = vec![Oscillator::default(); count.max(1)];
        let mut clocks = Self { oscillators, time: 0, cycles: 0, followers: Vec::new() };
        (0..count.max(1)).for_each(|index| clocks.restart(index, Clock::default()));
        clocks
    }

    /// Makes the last oscillators the clocks of PLLs.
    pub fn follow(&mut self, roots: &[PllRoot]) {
        self.followers = roots.iter().map(Follower::new).collect();
        (0..self.pins()).for_each(|pin| self.restart(pin, Clock::default()));
    }

    /// Whether `other` has as many oscillators, and PLLs of the same ratios and phases.
    pub fn are_like(&self, other: &Self) -> bool {
        let mut plls = self.followers.iter().zip(&other.followers);
        (self.oscillators.len(), self.followers.len())
            == (other.oscillators.len(), other.followers.len())
            && plls.all(|(own, other)| own.has_waveform_of(other))
    }

    /// The number of oscillators that follow no other.
    pub fn pins(&self) -> usize {
        self.oscillators.len() - self.followers.len()
    }

    /// Gives a clock a new timing, which counts from now. The PLLs that follow it start anew.
    pub fn restart(&mut self, index: usize, clock: Clock) {
        let oscillator = &mut self.oscillators[index];
        oscillator.period = clock.period;
        oscillator.next_edge = after(self.time, clock.phase.saturating_add(clock.period / 2));

        let low = if oscillator.is_high { clock.period / 2 } else { 0 };
        let (rise, pins) = (after(oscillator.next_edge, low), self.pins());
        for (follower, own) in self.followers.iter_mut().zip(&mut self.oscillators[pins..]) {
            if follower.pin == index {
                own.period = follower.period(clock.period);
                own.next_edge = follower.restart(rise, clock.period, own.is_high);
            }
        }
    }

    pub fn are_in_step(&self, a: usize, b: usize) -> bool {
        let timing = |own: Oscillator| (own.period, own.is_high, own.next_edge);
        timing(self.oscillators[a]) == timing(self.oscillators[b])
    }

    pub fn shortest_period(&self) -> u64 {
        self.oscillators.iter().map(|oscillator| oscillator.period).min().unwrap_or(0)
    }

    #[inline]
    pub fn next_edge(&self) -> u128 {
        let waits = self.oscillators.iter().map(|oscillator| oscillator.wait_from(self.time));
        after(self.time, waits.fold(u64::MAX, u64::min))
    }

    /// Moves the time to the next edges, and makes them.
    #[inline]
    pub fn advance(&mut self) {
        self.time = self.next_edge();
        for oscillator in &mut self.oscillators {
            oscillator.has_toggled = oscillator.wait_from(self.time) == 0;
            if oscillator.has_toggled {
                oscillator.is_high = !oscillator.is_high;
                let level_time = (oscillator.period + u64::from(oscillator.is_high)) / 2;
                oscillator.next_edge = after(self.time, level_time);
            }
        }
        if !self.followers.is_empty() {
            self.plan_followers();
        }
        self.count();
    }

    /// Corrects the next edge of each PLL clock that has just made one.
    fn plan_followers(&mut self) {
        let pins = self.pins();
        let (references, others) = self.oscillators.split_at_mut(pins);
        for (follower, own) in self.followers.iter_mut().zip(others) {
            if own.has_toggled {
                own.next_edge = follower.pass(own.is_high, references[follower.pin].period);
            }
        }
    }

    /// Advances through the next rising edge, if there is only one clock.
    #[inline]
    pub fn rise(&mut self) {
        let own = &mut self.oscillators[0];
        self.time = after(own.next_edge, if own.is_high { own.period / 2 } else { 0 });
        own.next_edge = after(self.time, own.period.div_ceil(2));
        (own.is_high, own.has_toggled) = (true, true);
        self.cycles += 1;
    }

    /// Makes the edges that lead to `levels`, now.
    pub fn drive(&mut self, levels: &[bool]) {
        for (index, oscillator) in self.oscillators.iter_mut().enumerate() {
            let level = levels.get(index).copied().unwrap_or(oscillator.is_high);
            oscillator.has_toggled = std::mem::replace(&mut oscillator.is_high, level) != level;
        }
        self.count();
    }

    #[inline]
    fn count(&mut self) {
        self.cycles += u64::from(self.fired(Edge { clock: 0, falling: false }));
    }

    /// Whether `edge` was among the last.
    #[inline]
    pub fn fired(&self, edge: Edge) -> bool {
        let oscillator = &self.oscillators[edge.clock];
        oscillator.has_toggled && oscillator.is_high != edge.falling
    }
}
