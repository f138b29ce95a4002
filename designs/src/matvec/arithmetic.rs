//! The floating-point format of a system.

use cyclane_ip::{Format, float};

/// The numbers, in the units and in the memory. They round to nearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arithmetic {
    /// `f64` or `f32`.
    pub format: Format,
    /// Whether subnormal numbers count as zeros.
    pub flush_to_zero: bool,
}

impl Default for Arithmetic {
    fn default() -> Self {
        Self { format: Format::F64, flush_to_zero: false }
    }
}

impl Arithmetic {
    /// The bytes of a number.
    pub fn bytes(self) -> usize {
        self.format.width() / 8
    }

    pub(super) fn units(self) -> float::Settings {
        float::Settings { flush_to_zero: self.flush_to_zero, ..float::Settings::default() }
    }
}
