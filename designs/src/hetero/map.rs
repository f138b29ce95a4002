//! The addresses, the clocks and the registers.

use std::ops::Range;

use cyclane_ip::axi::Region;
use cyclane_ip::job::Rule;

pub(super) const HOST_CLOCK: &str = "host_clk";
/// Interrupted cores have this many cycles of the device to report, and are then stopped.
pub(super) const GRACE: usize = 1 << 17;

/// Each core's own memory.
pub(super) const LOCAL: Region = Region { base: 0x1000_0000, size: 32 << 10 };
pub(super) const DEALER: Region = Region { base: 0x2000_0000, size: 4 << 10 };
/// The memory on the chip, which all cores share.
pub(super) const GLOBAL: Region = Region { base: 0x4000_0000, size: 32 << 10 };
pub(super) const DRAM: Region = Region { base: 0x8000_0000, size: 512 << 20 };

// The parts of the DRAM.
pub(super) const PROGRAM: u32 = 0x8000_0000;
pub(super) const LAUNCH: u32 = 0x8100_0000;
pub(super) const REPORTS: u32 = 0x8100_1000;
pub(super) const HOST_MEMORY: Range<u32> = 0x8200_0000..0x9000_0000;
pub(super) const DEVICE_MEMORY: Range<u32> = 0x9000_0000..0xa000_0000;

/// The most parameters of a kernel.
pub(super) const MAX_ARGUMENTS: usize = 32;
/// The bytes that a work-item leaves on its stack at a barrier: the registers that a call preserves.
pub(super) const SWITCH_FRAME: u32 = 112;

cyclane_ip::job_register_map! {
    /// The heterogeneous multicore. A job is a kernel's run or a move, and `PROGRESS` counts its work-groups or its words. Settings must hold still during it.
    pub mod hetero {
        /// The work-groups that the dealer has to give.
        GROUPS = setting(0x20, 32);
        /// The address to move from, a multiple of 8.
        FROM = setting(0x38, 32);
        /// The address to move to, a multiple of 8.
        TO = setting(0x3c, 32);
        /// The words of 8 bytes to move.
        WORDS = setting(0x40, 29);
        /// A bit for each core that runs the program: the compute units, and then the host's. With none, the job is a move.
        CORES = setting(0xa0, 16);

        /// The compute units.
        UNITS = status(0xc0, 4);
        /// The host's cores.
        HOSTS = status(0xc0, 4).bit(8);
    }
}

/// The settings with which a system of so many `cores` accepts a job.
pub(super) fn rules(cores: usize) -> Vec<Rule> {
    use hetero::{CORES, FROM, TO};
    vec![Rule::Aligned(FROM, 8), Rule::Aligned(TO, 8), Rule::Within(CORES, 0..=(1 << cores) - 1)]
}
