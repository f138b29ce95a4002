//! What can be chosen about a core.

use cyclane_hdl::prelude::*;

use super::WIDTHS;
use crate::axi::Region;
use crate::require;

/// The shape of a cache. Each number is a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cache {
    /// The data that it holds: from two lines a way to 16 MiB.
    pub bytes: usize,
    /// The places in which a line may lie, from 1 to 16.
    pub ways: usize,
    /// The bytes that a miss fetches, from 16 to 256.
    pub line_bytes: usize,
}

impl Cache {
    /// A cache with lines of 64 bytes.
    pub const fn new(bytes: usize, ways: usize) -> Self {
        Self { bytes, ways, line_bytes: 64 }
    }

    pub(super) fn sets(self) -> usize {
        self.bytes / self.ways / self.line_bytes
    }

    pub(super) fn line_words(self) -> usize {
        self.line_bytes / WIDTHS.bytes()
    }

    #[track_caller]
    pub(super) fn check(self) {
        let Self { bytes, ways, line_bytes } = self;
        require::power_of_two("the number of a cache's ways", ways, 1..=16);
        require::power_of_two("the size of a cache's line in bytes", line_bytes, 16..=256);
        require::power_of_two(
            "the size of a cache in bytes",
            bytes,
            2 * ways * line_bytes..=1 << 24,
        );
    }
}

/// How a [`cpu`](super::cpu) is built. An access outside its three regions traps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The address of the first instruction.
    pub boot: u32,
    /// The addresses that go through the caches. Instructions come only from here.
    pub cached: Region,
    /// The addresses of devices, where each load and store goes to the bus as it is.
    pub uncached: Region,
    /// The core's own memory, which never stalls. Its size is a power of two from 4 KiB to 16 MiB.
    pub local: Region,
    /// The instruction cache.
    pub instruction_cache: Cache,
    /// The data cache.
    pub data_cache: Cache,
    /// The stages of the fused multiply-add, from 2 to 13. Its result is used one cycle after them.
    pub float_stages: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            boot: 0x8000_0000,
            cached: Region { base: 0x4000_0000, size: 0x6000_0000 },
            uncached: Region { base: 0x2000_0000, size: 0x1000_0000 },
            local: Region { base: 0x1000_0000, size: 32 << 10 },
            instruction_cache: Cache::new(32 << 10, 1),
            data_cache: Cache::new(32 << 10, 4),
            float_stages: 4,
        }
    }
}

impl Settings {
    #[track_caller]
    pub(super) fn check(self) {
        let regions = [self.cached, self.uncached, self.local];
        Region::check_all(&regions, 32, |index| {
            format!("the {} region", ["cached", "uncached", "local"][index])
        });
        require::power_of_two("the local memory's size", self.local.size as usize, 4096..=1 << 24);
        let Self { boot, cached, float_stages, .. } = self;
        if boot % 4 != 0 || !(cached.base..cached.base + cached.size).contains(&u64::from(boot)) {
            refuse(format!("the boot address {boot:#x} is no word of the cached region"));
        }
        require::within("the number of the multiply-add's stages", float_stages, 2..=13);
    }
}

/// Whether `address` lies in `region`.
#[track_caller]
pub(super) fn holds(region: Region, address: Signal) -> Signal {
    let page = address.bits(12..);
    page.ge(region.base >> 12) & page.le((region.base + region.size - 1) >> 12)
}
