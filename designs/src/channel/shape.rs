//! The sizes of a workload, and their limits.

use super::Error;
use super::error::check_count;

/// The most antennas at either end.
pub const MAX_ANTENNAS: usize = 1024;
/// The most taps.
pub const MAX_TAPS: usize = 1024;
/// The longest delay, in samples.
pub const MAX_DELAY: usize = 65_535;
/// The most samples in a slot.
pub const MAX_SAMPLES: usize = 1 << 22;
/// The most elements in the input, in the coefficients and in the output: 34 published slots.
pub const MAX_ELEMENTS: usize = cyclane_accel::data::npy::MAX_ELEMENTS;

/// What a kernel must have room for to run a workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Needs {
    /// The antennas at the end that has more.
    pub antennas: usize,
    /// The taps.
    pub taps: usize,
    /// The samples in a slot.
    pub samples: usize,
    /// The knots in a slot.
    pub knots: usize,
    /// The longest delay, in samples.
    pub delay: usize,
    /// The records of rays in its memory, if the gains come from rays.
    pub rays: Option<usize>,
}

/// The sizes of a workload. `samples` and `knots` are those of one slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shape {
    pub rx: usize,
    pub tx: usize,
    pub taps: usize,
    pub slots: usize,
    pub samples: usize,
    pub knots: usize,
}

impl Shape {
    /// The shape that arrays of these dimensions agree on.
    pub fn of_arrays(
        (input, samples): (usize, usize),
        delays: usize,
        (rx, tx, taps, knots): (usize, usize, usize, usize),
        slots: usize,
    ) -> Result<Self, Error> {
        if input != tx {
            return Err(Error::TxMismatch { input, coefficients: tx });
        }
        if delays != taps {
            return Err(Error::TapMismatch { delays, coefficients: taps });
        }
        let samples = Self::slot_of(samples, slots)?;
        check_count("knots", knots, 2..=MAX_ELEMENTS)?;
        if (knots - 1) % slots != 0 {
            return Err(Error::UnevenKnots { knots, slots });
        }
        let knots = (knots - 1) / slots + 1;
        Self { rx, tx, taps, slots, samples, knots }.checked()
    }

    /// The samples in each of `slots` slots, which have `samples` in all.
    pub fn slot_of(samples: usize, slots: usize) -> Result<usize, Error> {
        check_count("slots", slots, 1..=MAX_ELEMENTS)?;
        if !samples.is_multiple_of(slots) {
            return Err(Error::UnevenSamples { samples, slots });
        }
        Ok(samples / slots)
    }

    /// This shape, if it is within every limit. No product of its sizes can then overflow.
    pub fn checked(self) -> Result<Self, Error> {
        check_count("receive antennas", self.rx, 1..=MAX_ANTENNAS)?;
        check_count("transmit antennas", self.tx, 1..=MAX_ANTENNAS)?;
        check_count("taps", self.taps, 1..=MAX_TAPS)?;
        check_count("slots", self.slots, 1..=MAX_ELEMENTS)?;
        check_count("samples in a slot", self.samples, 1..=MAX_SAMPLES)?;
        check_count("knots in a slot", self.knots, 2..=self.samples + 1)?;

        let Self { rx, tx, taps, slots, samples, knots } = self;
        check_elements("input", &[tx, slots, samples], "slots, samples or antennas")?;
        check_elements("output", &[rx, slots, samples], "slots, samples or antennas")?;
        let coefficients = [rx, tx, taps, slots * (knots - 1) + 1];
        check_elements("coefficients", &coefficients, "slots, knots, taps or antennas")?;
        Ok(self)
    }

    pub fn needs(self, delay: usize, rays_in_a_tap: Option<usize>) -> Needs {
        let Self { rx, tx, taps, samples, knots, .. } = self;
        let rays = rays_in_a_tap.map(|each| (rx * tx * taps).saturating_mul(each));
        Needs { antennas: rx.max(tx), taps, samples, knots, delay, rays }
    }

    /// The samples from one knot to the next.
    pub fn segment(&self) -> usize {
        self.samples.div_ceil(self.knots - 1)
    }
}

/// Refuses an `array` of these `dimensions` if it would be too large, and blames `axes`.
pub(super) fn check_elements(
    array: &'static str,
    dimensions: &[usize],
    axes: &'static str,
) -> Result<(), Error> {
    let elements = dimensions.iter().map(|&length| length as u128).product();
    if elements > MAX_ELEMENTS as u128 {
        Err(Error::TooLarge { array, elements, axes })
    } else {
        Ok(())
    }
}
