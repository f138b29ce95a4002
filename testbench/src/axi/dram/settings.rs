//! How a DRAM behaves, and what it counts.

use crate::axi::ChannelStalls;

/// The timing of a [`Dram`](super::Dram). By default it has 60 cycles of latency and no other limit
/// than 64 bursts outstanding.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub struct DramSettings {
    /// The cycles from a read's address to its first beat, and from a write's last beat to its
    /// response. At least 1.
    pub latency: u32,
    /// Adds up to this many cycles to each burst's latency, at random. Unless it is 0, bursts with
    /// different IDs overtake one another, and their read beats interleave.
    pub reorder: u32,
    /// The reads, and the writes, that each port takes before it has answered the first.
    pub outstanding: usize,
    /// The bytes a cycle that all ports read and write together. Every beat counts as a whole word.
    pub bandwidth: f64,
    /// The same for reads alone.
    pub read_bandwidth: f64,
    /// The same for writes alone.
    pub write_bandwidth: f64,
    /// Random stalls, on top of all that.
    pub stalls: ChannelStalls,
    /// Whether a write's address is taken only once its data is on offer. That is legal, and hangs a
    /// master that waits for `awready` before it raises `wvalid`.
    pub address_waits_for_data: bool,
    /// Beats above this address get DECERR.
    pub last_address: u64,
    /// The seed of the stalls and of the reordering.
    pub seed: u64,
}

impl Default for DramSettings {
    fn default() -> Self {
        Self {
            latency: Self::LATENCY,
            reorder: 0,
            outstanding: 64,
            bandwidth: f64::INFINITY,
            read_bandwidth: f64::INFINITY,
            write_bandwidth: f64::INFINITY,
            stalls: ChannelStalls::default(),
            address_waits_for_data: false,
            last_address: u64::MAX,
            seed: 0,
        }
    }
}

impl DramSettings {
    /// The default of [`latency`](Self#structfield.latency).
    pub const LATENCY: u32 = 60;

    pub(super) fn check(&self) -> Result<(), String> {
        let positive = [
            ("latency", self.latency.into()),
            ("outstanding", self.outstanding as f64),
            ("bandwidth", self.bandwidth),
            ("read_bandwidth", self.read_bandwidth),
            ("write_bandwidth", self.write_bandwidth),
        ];
        match positive.into_iter().find(|(_, value)| value.is_nan() || *value <= 0.0) {
            Some((name, value)) => Err(format!("`{name}` must be above 0, and is {value}")),
            None => Ok(()),
        }
    }
}

/// Which way data moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub enum Direction {
    /// From the memory.
    Read,
    /// To the memory.
    Write,
}

/// The transfers that a [`Dram`](super::Dram) has taken part in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Traffic {
    /// Transfers on AR.
    pub read_bursts: u64,
    /// Transfers on R.
    pub read_beats: u64,
    /// Those as bytes, each beat a whole word.
    pub read_bytes: u64,
    /// Transfers on AW.
    pub write_bursts: u64,
    /// Transfers on W.
    pub write_beats: u64,
    /// Those as bytes, each beat a whole word.
    pub write_bytes: u64,
}
