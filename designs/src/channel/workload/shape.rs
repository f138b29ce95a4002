//! The sizes of a workload, and their limits.

use cyclane_accel::check_range;

use crate::channel::error::Error;
use crate::channel::limits::{MAX_ANTENNAS, MAX_ELEMENTS, MAX_SAMPLES, MAX_TAPS};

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
pub(crate) struct Shape {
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
        check_range("knots", knots, 2..=MAX_ELEMENTS)?;
        if (knots - 1) % slots != 0 {
            return Err(Error::UnevenKnots { knots, slots });
        }
        let knots = (knots - 1) / slots + 1;
        Self { rx, tx, taps, slots, samples, knots }.checked()
    }

    /// The samples in each of `slots` slots, which have `samples` in all.
    pub fn slot_of(samples: usize, slots: usize) -> Result<usize, Error> {
        check_range("slots", slots, 1..=MAX_ELEMENTS)?;
        if !samples.is_multiple_of(slots) {
            return Err(Error::UnevenSamples { samples, slots });
        }
        Ok(samples / slots)
    }

    /// This shape, if it is within every limit. No product of its sizes can then overflow.
    pub fn checked(self) -> Result<Self, Error> {
        check_range("rx", self.rx, 1..=MAX_ANTENNAS)?;
        check_range("tx", self.tx, 1..=MAX_ANTENNAS)?;
        check_range("taps", self.taps, 1..=MAX_TAPS)?;
        check_range("slots", self.slots, 1..=MAX_ELEMENTS)?;
        check_range("samples", self.samples, 1..=MAX_SAMPLES)?;
        check_range("knots", self.knots, 2..=self.samples + 1)?;

        let Self { rx, tx, taps, slots, samples, knots } = self;
        check_elements("input", &[tx, slots, samples], "tx, slots and samples")?;
        check_elements("output", &[rx, slots, samples], "rx, slots and samples")?;
        let coefficients = [rx, tx, taps, slots * (knots - 1) + 1];
        check_elements("coefficients", &coefficients, "rx, tx, taps, slots and knots")?;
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

/// Refuses an `array` of these `dimensions` if it would be too large. `axes` names their settings.
pub(crate) fn check_elements(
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
