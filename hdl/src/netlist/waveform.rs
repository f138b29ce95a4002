//! What a PLL makes of its reference, in exact numbers.

use std::fmt;

use num_integer::gcd;

use super::value::NodeId;

/// One clock of a PLL. It runs freely: a PLL's reset and `locked` are ordinary logic around it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PllClock {
    /// The clock that it follows.
    pub reference: NodeId,
    /// How it follows that.
    pub waveform: Waveform,
    /// The pin of the PLL that carries it.
    pub pin: String,
    /// The femtoseconds of the reference's period that the PLL is set up for, if that is known.
    pub rated_period: Option<u64>,
    /// For an imported PLL, its file and line as they follow a word in a message.
    pub place: String,
}

/// A clock against its reference, in ticks of which the reference's period is a whole number.
///
/// It starts at the reference's second rising edge, when a PLL has first seen a whole period.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Waveform {
    /// The reference's period.
    pub reference: u64,
    /// Its own period.
    pub period: u64,
    /// The part of that for which it is high.
    pub high: u64,
    /// From its start to its first rising edge.
    pub delay: u64,
}

impl Waveform {
    /// The most ticks in any of its times.
    pub const MOST_TICKS: u64 = 1 << 60;

    /// `multiply` cycles in `divide` of the reference, each high for the fraction `duty` and late
    /// by the fraction `phase` of itself. A fraction is a numerator and a denominator.
    ///
    /// It is `None` if it would not tick, or needs more than [`MOST_TICKS`](Self::MOST_TICKS).
    pub fn new(multiply: u64, divide: u64, phase: (i64, u64), duty: (u64, u64)) -> Option<Self> {
        let [multiply, divide, turn, whole] = [multiply, divide, phase.1, duty.1].map(u128::from);
        let late = i128::from(phase.0).checked_rem_euclid(turn as i128)? as u128;
        let product = |a: u128, b, c| a.checked_mul(b)?.checked_mul(c);
        Self::reduced([
            product(multiply, turn, whole)?,
            product(divide, turn, whole)?,
            product(divide, turn, duty.0.into())?,
            product(divide, late, whole)?,
        ])
    }

    /// What a second PLL, with the waveform `next`, makes of this clock.
    pub fn then(self, next: Self) -> Option<Self> {
        let wide = |a: u64, b: u64| u128::from(a) * u128::from(b);
        Self::reduced([
            wide(self.reference, next.reference),
            wide(self.period, next.period),
            wide(self.period, next.high),
            wide(self.delay, next.reference) + wide(self.period, next.reference + next.delay),
        ])
    }

    /// Its rate as a multiple of the reference's: a numerator and a denominator in lowest terms.
    pub fn ratio(self) -> (u64, u64) {
        let common = gcd(self.reference, self.period);
        (self.reference / common, self.period / common)
    }

    /// Whether it has both levels, and its times are in range.
    pub fn is_valid(self) -> bool {
        let longest = self.reference.max(self.period).max(self.delay);
        self.reference > 0 && (1..self.period).contains(&self.high) && longest <= Self::MOST_TICKS
    }

    fn reduced(ticks: [u128; 4]) -> Option<Self> {
        let common = ticks.into_iter().fold(0, gcd).max(1);
        let [reference, period, high, delay] = ticks.map(|own| u64::try_from(own / common).ok());
        let own = Self { reference: reference?, period: period?, high: high?, delay: delay? };
        own.is_valid().then_some(own)
    }
}

impl fmt::Display for Waveform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { reference, period, high, delay } = self;
        write!(f, "period {period}/{reference}, high {high}, delay {delay}")
    }
}
