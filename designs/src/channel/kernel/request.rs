//! What the control hands to the core.

use cyclane_hdl::prelude::*;

/// The settings of the running job, each no wider than its limit. They hold still until it ends.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Request {
    pub rx: Signal,
    pub tx: Signal,
    pub taps: Signal,
    pub samples: Signal,
    pub knots: Signal,
    pub slots: Signal,
    pub lead_in: Signal,
    pub rays: Signal,
    pub time: Signal,
    pub input: Array,
    pub coefficients: Array,
    pub output: Array,
}

/// Rows in the memory.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Array {
    /// In bytes.
    pub address: Signal,
    /// In elements.
    pub stride: Signal,
}

/// The write port of the table of delays.
#[derive(Bundle, Clone, Copy)]
pub(super) struct DelayWrite {
    pub valid: Signal,
    pub tap: Signal,
    pub delay: Signal,
}
