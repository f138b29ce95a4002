//! What is fixed when the kernel is built.

use cyclane_accel::{OutOfRange, check_range};
use cyclane_ip::Format;
use cyclane_ip::axi::{Bursts, Widths};

use crate::channel::datapath::{DelayBuffers, Size};
use crate::channel::error::Error;
use crate::channel::limits::{MAX_ANTENNAS, MAX_DELAY, MAX_SAMPLES, MAX_TAPS};
use crate::channel::workload::{Needs, Workload};
use crate::parts::encoding::Encoding;

/// The bits in a word of the memory.
pub(super) const WORD_BITS: usize = 512;
/// The most lanes that [`Settings::of`] chooses.
const DEFAULT_MAX_LANES: usize = 64;
/// The taps that [`Settings::of`] allows for, unless a workload has more.
const DEFAULT_MAX_TAPS: usize = 256;
/// The most lanes, over all the receive antennas in parallel.
const MAX_LANES: usize = 512;

/// How the kernel trades area for time. None of these changes what a job means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The taps that work at once, for each receive antenna. More taps take several passes.
    pub lanes: usize,
    /// The receive antennas that work at once, from 1 to 8. They share samples and delay buffers.
    pub parallel_rx: usize,
    /// That of the arithmetic and of the samples in memory: `f64` or `f32`.
    pub format: Format,
    /// Whether subnormal numbers count as zeros.
    pub flush_to_zero: bool,
    /// The most copies of the delay buffer, or `None` for one a lane. With n lanes to a copy, a
    /// sample takes ⌈(n + 1) / 2⌉ cycles.
    pub copies: Option<usize>,
    /// The most beats in a burst: a power of two up to 64, which is 4 KiB.
    pub burst: usize,
    /// The most bursts that each reader and each writer has in flight, from 1 to 64.
    pub outstanding: usize,
    /// The largest jobs.
    pub limits: Limits,
}

/// The largest values that a kernel's registers take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The antennas at either end.
    pub antennas: usize,
    /// The taps, which sizes the table of delays.
    pub taps: usize,
    /// The samples in a slot, which sizes the memory of partial sums.
    pub samples: usize,
    /// The knots in a slot.
    pub knots: usize,
    /// A delay in samples, which sizes the delay buffers.
    pub delay: usize,
}

impl Settings {
    /// An `f64` kernel for `workload`, with a lane for each tap. Over 64 taps are dealt evenly over
    /// the fewest passes.
    pub fn of(workload: &Workload) -> Self {
        Self::meeting(workload.needs())
    }

    /// As [`of`](Self::of), for a workload that need not have been made yet.
    pub fn meeting(needs: Needs) -> Self {
        let Size { taps, longest_delay, samples } = Size::meeting(needs);
        Self {
            lanes: taps.div_ceil(taps.div_ceil(DEFAULT_MAX_LANES)),
            parallel_rx: 1,
            format: Format::F64,
            flush_to_zero: false,
            copies: None,
            burst: 32,
            outstanding: 8,
            limits: Limits {
                antennas: MAX_ANTENNAS,
                taps: taps.max(DEFAULT_MAX_TAPS),
                samples,
                knots: samples + 1,
                delay: longest_delay,
            },
        }
    }

    /// The cycles that a sample takes in each pass, if the memory and the coefficients keep up.
    pub fn cycles_per_sample(self) -> usize {
        self.buffers().turns()
    }

    /// The copies of the delay buffer that are built: all but the last serve equally many lanes.
    pub fn copies_built(self) -> usize {
        self.buffers().copies(self.lanes)
    }

    /// Refuses settings that are out of range.
    pub fn check(self) -> Result<(), Error> {
        let Limits { antennas, taps, samples, knots, delay } = self.limits;
        check_range("parallel_rx", self.parallel_rx, 1..=8)?;
        check_range("lanes", self.lanes, 1..=MAX_LANES / self.parallel_rx)?;
        check_range("copies", self.copies.unwrap_or(1), 1..=self.lanes)?;
        check_range("outstanding", self.outstanding, 1..=64)?;
        check_range("max_antennas", antennas, 1..=MAX_ANTENNAS)?;
        check_range("max_taps", taps, 1..=MAX_TAPS)?;
        check_range("max_samples", samples, 1..=MAX_SAMPLES)?;
        check_range("max_knots", knots, 2..=MAX_SAMPLES + 1)?;
        check_range("max_delay", delay, 0..=MAX_DELAY)?;
        if !self.burst.is_power_of_two() || self.burst > 64 {
            return Err(OutOfRange::new("burst", self.burst, "a power of two up to 64").into());
        }
        Ok(Encoding::of(self.format).map(drop)?)
    }

    pub(super) fn size(self) -> Size {
        Size { taps: self.lanes, longest_delay: self.limits.delay, samples: self.limits.samples }
    }

    pub(super) fn buffers(self) -> DelayBuffers {
        DelayBuffers::new(self.size(), self.copies.unwrap_or(self.lanes))
    }

    pub(super) fn sample_bytes(self) -> usize {
        2 * self.format.width() / 8
    }

    /// Every master has a buffer, so none can block the port that they share, or the fence.
    pub(super) fn bursts(self) -> Bursts {
        let widths = Widths { address: 64, ..Widths::new(WORD_BITS) };
        Bursts { longest: self.burst, outstanding: self.outstanding, ..Bursts::new(widths) }
    }
}
