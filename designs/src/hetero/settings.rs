//! What can be chosen about the system.

use cyclane_accel::{OutOfRange, check_range};
use cyclane_ip::cpu::{self, Cache};

use super::map::{DEALER, DRAM, GLOBAL, LOCAL, PROGRAM};

/// The most cores on each side.
pub const MAX_CORES: usize = 8;

/// The system's cores. The default has the published numbers of cores and sizes of caches, but the
/// cores are ours, and larger: two compute units do not fit the paper's XC7Z010.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The compute units, from 1 to [`MAX_CORES`].
    pub units: usize,
    /// The host's cores, from 0 to [`MAX_CORES`].
    pub hosts: usize,
    /// Every core's instruction cache.
    pub instruction_cache: Cache,
    /// Every core's data cache.
    pub data_cache: Cache,
    /// The cache that the host's cores share.
    pub second_level: Cache,
    /// Whether the host runs on the device's clock, to compare simulators. Reported times then mean
    /// nothing.
    pub has_one_clock: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let cpu::Settings { instruction_cache, data_cache, .. } = cpu::Settings::default();
        let (units, hosts, second_level) = (2, 2, Cache::new(512 << 10, 8));
        Self { units, hosts, instruction_cache, data_cache, second_level, has_one_clock: false }
    }
}

impl Settings {
    /// Refuses a count of cores that is out of range.
    pub fn check(self) -> Result<(), OutOfRange> {
        check_range("units", self.units, 1..=MAX_CORES)?;
        check_range("hosts", self.hosts, 0..=MAX_CORES)
    }

    pub(super) fn core(self) -> cpu::Settings {
        cpu::Settings {
            boot: PROGRAM,
            cached: cyclane_ip::axi::Region { size: DRAM.base + DRAM.size - GLOBAL.base, ..GLOBAL },
            uncached: DEALER,
            local: LOCAL,
            instruction_cache: self.instruction_cache,
            data_cache: self.data_cache,
            ..cpu::Settings::default()
        }
    }
}
