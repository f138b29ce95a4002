//! The registers that every accelerator has.

#[doc(hidden)]
pub use cyclane_hdl::register_map;

/// As [`register_map!`](cyclane_hdl::register_map), with the [fields of job control](crate::job::registers)
/// in the first 0x20 bytes. The other bits of its commands and events are free for the design's own.
#[macro_export]
macro_rules! job_register_map {
    ($(#[doc = $about:literal])* $visibility:vis mod $map:ident { $($own:tt)* }) => {
        $crate::job::register_map! {
            $(#[doc = $about])*
            $visibility mod $map {
                /// Starts a job, unless one is running.
                START = command(0x00);
                /// Stops the running job.
                ABORT = command(0x00).bit(1);
                /// 0 no job since the reset, 1 running, 2 done, 3 aborted, 4 a register out of range, 5 a fault of the design's own, 6 a read error, 7 a write error.
                OUTCOME = status(0x04, 3);
                /// For outcome 4 the register's offset, for 5 the design's code, and for 6 and 7 the AXI response.
                DETAIL = status(0x04, 16).bit(16);
                /// A job has ended, in any way, and has left the bus.
                ENDED = event(0x08);
                /// The cycles of the latest job.
                CYCLES = status(0x10, 48);
                /// The work that it has done, in the design's unit. It stands still in a job that hangs.
                PROGRESS = status(0x18, 48);
                $($own)*
            }
        }
    };
}

job_register_map! {
    /// The fields of job control, which lie at the same places in every accelerator.
    pub mod registers {}
}

/// The values of the register `OUTCOME`, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// No job has started since the last reset.
    None,
    /// A job has started, and has not yet left the bus.
    Running,
    /// All its results are in place.
    Done,
    /// The host stopped it.
    Aborted,
    /// It was refused for a register's value, before it used the bus.
    OutOfRange,
    /// The design [stopped](super::JobControl::fail_when) it.
    Fault,
    /// The memory answered a read with an error.
    ReadError,
    /// The memory answered a write with an error.
    WriteError,
}

impl Outcome {
    /// The outcome that the low three bits of `value` stand for.
    pub fn from_bits(value: u64) -> Self {
        use Outcome::*;
        [None, Running, Done, Aborted, OutOfRange, Fault, ReadError, WriteError][value as usize % 8]
    }
}
