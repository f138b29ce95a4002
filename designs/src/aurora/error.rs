//! Why a transfer was refused, or did not end.

/// Settings that make no transfer, or a run that failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    /// A field of a [`Transfer`](super::Transfer) is out of its range.
    #[error("{0}")]
    OutOfRange(#[from] cyclane_accel::OutOfRange),

    /// The reliable layer gave up, and the channel was down then.
    #[error(
        "the link is down: nothing has passed for {patience} cycles, and {arrived} of {total} \
         bytes have arrived"
    )]
    Down { patience: u32, arrived: usize, total: usize },

    /// The reliable layer gave up, though the channel was up then.
    #[error(
        "the link is too noisy: no packet has come through whole for {patience} cycles, and \
         {arrived} of {total} bytes have arrived; shorter packets may pass"
    )]
    Noisy { patience: u32, arrived: usize, total: usize },

    /// The hardware could not be built.
    #[error(transparent)]
    Hardware(#[from] cyclane_hdl::Error),

    /// The simulator lacks a pin.
    #[error(transparent)]
    Simulator(#[from] cyclane_sim::Error),

    /// The cable could not be laid, or a stream broke its rules.
    #[error(transparent)]
    Model(#[from] cyclane_testbench::Error),
}
