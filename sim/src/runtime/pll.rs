//! The edges of a PLL's clock. Each is worked out from an edge of the pin that it follows, and
//! rounded up to a femtosecond, so it never drifts, and edges that should coincide do.

use cyclane_hdl::netlist::PllRoot;

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Follower {
    /// The oscillator that it follows.
    pub pin: usize,
    /// The ticks in a period of that.
    reference: u64,
    /// The ticks for which it is low, and high.
    levels: [u64; 2],
    delay: u64,
    /// The time of the pin's last rising edge before its own next edge, and the ticks between them.
    anchor: u128,
    ticks: u64,
}

impl Follower {
    pub fn new(&PllRoot { pin, waveform, .. }: &PllRoot) -> Self {
        let levels = [waveform.period - waveform.high, waveform.high];
        let (reference, delay) = (waveform.reference, waveform.delay);
        Self { pin, reference, levels, delay, anchor: 0, ticks: 0 }
    }

    pub fn has_waveform_of(&self, other: &Self) -> bool {
        *self == Self { anchor: self.anchor, ticks: self.ticks, ..other.clone() }
    }

    /// Its period in whole femtoseconds, if that of the pin is `period`.
    pub fn period(&self, period: u64) -> u64 {
        let ticks = u128::from(self.levels[0] + self.levels[1]);
        (ticks * u128::from(period) / u128::from(self.reference)) as u64
    }

    /// Starts a period after the pin's edge at the time `rise`. Returns the time of its next edge.
    pub fn restart(&mut self, rise: u128, period: u64, is_high: bool) -> u128 {
        (self.anchor, self.ticks) = (rise, self.reference + self.delay);
        self.go_on(if is_high { self.levels[1] } else { 0 }, period)
    }

    /// Goes past an edge, after which it `is_high` or not. Returns the time of the next.
    pub fn pass(&mut self, is_high: bool, period: u64) -> u128 {
        self.go_on(self.levels[usize::from(is_high)], period)
    }

    fn go_on(&mut self, ticks: u64, period: u64) -> u128 {
        let (ticks, period) = (self.ticks + ticks, u128::from(period));
        self.anchor += u128::from(ticks / self.reference) * period;
        self.ticks = ticks % self.reference;
        self.anchor + (u128::from(self.ticks) * period).div_ceil(self.reference.into())
    }
}
