//! The largest workloads.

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
