//! The pin constraints that an imported design brings along, for the export.

use crate::Netlist;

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

impl Netlist {
    /// The constraints on the top's pins.
    pub fn constraints(&self) -> &[Constraint] {
        &self.constraints
    }

    /// Constrains a pin of the top.
    pub fn add_constraint(&mut self, constraint: Constraint) {
        self.constraints.push(constraint);
    }

    /// Its warnings once it is part of a larger design, where its ports are not pins.
    pub(crate) fn warnings_as_child(&self) -> impl Iterator<Item = String> {
        let lost = (!self.constraints.is_empty()).then(|| {
            format!(
                "the export leaves out the pin constraints of `{}`, which is not the top; set them \
                 with `Export::pin` and `Export::io_standard`",
                self.top().name
            )
        });
        self.warnings.iter().cloned().chain(lost)
    }
}
