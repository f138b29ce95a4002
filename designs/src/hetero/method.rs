//! The two sides of the system, and which of them run a kernel.

/// Where a kernel runs, and how its work-groups are dealt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// On the compute units, in equal shares.
    Device,
    /// On the host's cores, in equal shares. No buffer is moved.
    Host,
    /// On all the cores, which take work as they become free.
    Both,
}

impl Method {
    /// `device`, `host` or `both`.
    pub fn name(self) -> &'static str {
        ["device", "host", "both"][self as usize]
    }

    pub(super) fn uses(self, side: Side) -> bool {
        !matches!((self, side), (Self::Device, Side::Host) | (Self::Host, Side::Device))
    }
}

/// Where a core is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// A compute unit.
    Device,
    /// One of the host's cores.
    Host,
}

impl Side {
    /// Its assumed clock rate.
    pub fn mhz(self) -> f64 {
        match self {
            Self::Device => 100.0,
            Self::Host => 650.0,
        }
    }

    pub(super) fn seconds(self, cycles: u64) -> f64 {
        cycles as f64 / (self.mhz() * 1e6)
    }
}
