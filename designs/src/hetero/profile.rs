//! What a run took, as OpenCL's profiling tells it.

use super::{Method, Side};

/// The simulated time of a run, in seconds, and each core's part in it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Profile {
    /// How it ran.
    pub method: Method,
    /// Moving buffers to the device.
    pub moving_in: f64,
    /// From the start of the cores until the last has reported.
    pub computing: f64,
    /// Moving buffers back to the host.
    pub moving_out: f64,
    /// The cores that took part.
    pub cores: Vec<CoreProfile>,
}

impl Profile {
    /// The time for moving data, both ways.
    pub fn moving(&self) -> f64 {
        self.moving_in + self.moving_out
    }

    /// The whole time.
    pub fn seconds(&self) -> f64 {
        self.computing + self.moving()
    }
}

/// What a core's own counters say, from its start to its report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CoreProfile {
    /// Its side.
    pub side: Side,
    /// Its number on that side.
    pub index: usize,
    /// The work-items that it ran.
    pub items: u32,
    /// Cycles of its own clock.
    pub cycles: u64,
    /// The instructions that it ran, the runtime's too.
    pub instructions: u64,
    /// The lines that its instruction cache fetched.
    pub instruction_misses: u32,
    /// The lines that its data cache fetched.
    pub data_misses: u32,
    /// The lines that the second level fetched for it. A compute unit has none.
    pub second_level_misses: u32,
}

impl CoreProfile {
    /// Such as `unit 0` or `host 1`.
    pub fn name(&self) -> String {
        format!("{} {}", if self.side == Side::Host { "host" } else { "unit" }, self.index)
    }

    /// The time for which it ran.
    pub fn seconds(&self) -> f64 {
        self.side.seconds(self.cycles)
    }

    /// Its cycles for each instruction.
    pub fn cycles_per_instruction(&self) -> f64 {
        self.cycles as f64 / self.instructions as f64
    }
}
