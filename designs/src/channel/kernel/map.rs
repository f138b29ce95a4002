//! The registers.

/// The most rays in a tap.
pub const MAX_RAYS: usize = 1023;

/// The bytes of a ray, and of an entry in a table of coefficients: four little-endian fields of 8.
pub(super) const RECORD_BYTES: usize = 32;
/// The bits after the point in each part of a ray's gain.
pub(super) const GAIN_FRACTION: usize = 56;

cyclane_ip::job_register_map! {
    /// The 5G NR channel emulator.
    pub mod channel {
        /// Gives tap `DELAY_TAP` the delay `DELAY`, unless a job is running or there is no such tap.
        STORE_DELAY = command(0x00).bit(2);

        /// Receive antennas.
        RX = setting(0x20, 32);
        /// Transmit antennas.
        TX = setting(0x24, 32);
        /// Taps.
        TAPS = setting(0x28, 32);
        /// Samples in a slot.
        SAMPLES = setting(0x2c, 32);
        /// Knots in a slot, from 2 to `SAMPLES` + 1.
        KNOTS = setting(0x30, 32);
        /// Slots.
        SLOTS = setting(0x34, 32);
        /// The samples before each slot that refill the delay buffers: at least the longest delay.
        LEAD_IN = setting(0x38, 32);
        /// Rays in each tap, up to 1,023, or 0 for a table of coefficients.
        RAYS = setting(0x3c, 32);
        /// The time of the job's first sample, in samples, for the phases of the rays.
        TIME = setting(0x40, 64);
        /// The address of the first antenna's first sample, a multiple of `SAMPLE_BYTES`.
        INPUT = setting(0x48, 64);
        /// The address of the rays or of the table, a multiple of 32.
        COEFFICIENTS = setting(0x50, 64);
        /// The address of the first output sample, a multiple of `SAMPLE_BYTES`.
        OUTPUT = setting(0x58, 64);
        /// The samples from one transmit antenna's row to the next.
        INPUT_STRIDE = setting(0x60, 32);
        /// The records from one pair of antennas to the next.
        COEFFICIENT_STRIDE = setting(0x64, 32);
        /// The samples from one receive antenna's row to the next.
        OUTPUT_STRIDE = setting(0x68, 32);
        /// The tap for `STORE_DELAY`.
        DELAY_TAP = setting(0x70, 32);
        /// The delay for `STORE_DELAY`, in samples.
        DELAY = setting(0x74, 32);

        /// The limit of `RX` and `TX`.
        MAX_ANTENNAS = status(0x80, 32);
        /// The limit of `TAPS`.
        MAX_TAPS = status(0x84, 32);
        /// The limit of `SAMPLES`.
        MAX_SAMPLES = status(0x88, 32);
        /// The limit of `KNOTS`.
        MAX_KNOTS = status(0x8c, 32);
        /// The limit of `LEAD_IN`.
        MAX_DELAY = status(0x90, 32);
        /// The taps in a pass.
        LANES = status(0x94, 16);
        /// The receive antennas in a pass.
        PARALLEL_RX = status(0x94, 8).bit(16);
        /// The bytes of a complex sample: 16 for `f64`, and 8 for `f32`.
        SAMPLE_BYTES = status(0x94, 8).bit(24);
    }
}
