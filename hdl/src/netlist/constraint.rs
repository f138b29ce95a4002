//! The pin constraints that an imported design brings along, for the export.

/// One setting of one bit of a top-level port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    /// Its name in the netlist.
    pub port: String,
    /// The bit of that port.
    pub bit: usize,
    /// What is set.
    pub setting: Setting,
}

/// What a [`Constraint`] sets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setting {
    /// The package pin.
    Location(String),
    /// The I/O standard.
    Standard {
        /// AMD's name for it.
        amd: String,
        /// Intel's name for it.
        intel: String,
        /// Whether on-chip input termination is off.
        is_unterminated: bool,
    },
    /// Whether an output has the fast slew rate.
    FastSlew(bool),
    /// The period of a clock, in femtoseconds.
    Period(u64),
    /// One that the export cannot write, described on one line.
    Unsupported(String),
}
