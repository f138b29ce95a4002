//! The hardware's size, and what crosses its pins.

use cyclane_hdl::prelude::*;
use cyclane_ip::{Complex, Float, Format};

use crate::channel::limits::MAX_ANTENNAS;
use crate::channel::workload::{Needs, Workload};

/// The longest delay that the hardware takes, unless a workload needs more.
const DEFAULT_LONGEST_DELAY: usize = 1_599;

pub(crate) type Sample = Complex<Float>;

pub(crate) fn zero(format: Format) -> Sample {
    Complex::splat(Float::zero(format))
}

/// What is fixed when the datapath is built. All else is set at its pins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// The taps, which all work in every cycle.
    pub taps: usize,
    /// The longest delay, in samples.
    pub longest_delay: usize,
    /// The most samples in a slot.
    pub samples: usize,
}

impl Size {
    /// The hardware for `workload`.
    pub fn of(workload: &Workload) -> Self {
        Self::meeting(workload.needs())
    }

    pub(crate) fn meeting(Needs { taps, samples, delay, .. }: Needs) -> Self {
        Self { taps, longest_delay: delay.max(DEFAULT_LONGEST_DELAY), samples }
    }

    pub(crate) fn takes(self, workload: &Workload) -> bool {
        self.taps == workload.taps()
            && self.longest_delay >= workload.longest_delay()
            && self.samples >= workload.samples()
    }
}

/// The pins `job_*`, which hold still while samples are in flight.
#[derive(Bundle, Clone, Copy)]
pub(crate) struct JobPins {
    /// The passes that sum into each receive antenna: one for each transmit antenna, and for each
    /// set of taps.
    pub antennas: Signal,
    /// The samples in a slot.
    pub samples: Signal,
    /// The samples from one knot to the next.
    pub segment: Signal,
    /// The samples from before the slot that start each pass: at least the longest delay.
    pub lead_in: Signal,
}

impl JobPins {
    pub fn zero(size: Size) -> Self {
        let samples = unsigned(width_for(size.samples));
        let lead_in = unsigned(width_for(size.longest_delay));
        Self { antennas: unsigned(width_for(MAX_ANTENNAS)), samples, segment: samples, lead_in }
    }
}

/// One tap during one segment. The stream `h` brings them tap by tap, and segment by segment.
#[derive(Bundle, Clone, Copy)]
pub(crate) struct Coefficients {
    /// The gain at the knot before the segment.
    pub start: Sample,
    /// The change of gain from one sample to the next.
    pub slope: Sample,
    /// In samples.
    pub delay: Signal,
}

impl Coefficients {
    pub fn zero(format: Format, size: Size) -> Self {
        let delay = unsigned(width_for(size.longest_delay));
        Self { start: zero(format), slope: zero(format), delay }
    }
}
