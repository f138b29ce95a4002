//! Why a job gave no result.

use std::error::Error;

use cyclane_hdl::BusError;
use cyclane_hdl::axi::Resp;

use crate::range::OutOfRange;

type Cause = Box<dyn Error + Send + Sync>;

/// Why a job gave no result. A command ends with the status 1 on any of these but [`Input`](Self::Input).
///
/// It finds one anywhere among an error's sources. So an error type that wraps this names it as
/// `#[from]` or `#[source]`, and not as `transparent`, which hides it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// The host could not reach the board.
    #[error(transparent)]
    Bus(#[from] BusError),
    /// The registers are not those that the driver knows. The text says how they differ.
    #[error("the device is not the driver's: {0}")]
    OtherDevice(String),
    /// The job's data do not suit the hardware, as the driver found before the start.
    #[error("{0}")]
    Input(#[source] Cause),
    /// A job was started during another.
    #[error("the device is running a job; wait for it, or abort it")]
    Busy,
    /// The hardware refused a register's value, before it used the bus.
    #[error("the device refused the job: {0}")]
    OutOfRange(OutOfRange),
    /// The hardware failed in a way of its own. The cause is the design's error or message, or a [`DesignFault`].
    #[error("{0}")]
    Fault(#[source] Cause),
    /// The memory refused a read.
    #[error("the job stopped, as a read was answered with {0}; check the addresses of its inputs")]
    Read(Resp),
    /// The memory refused a write.
    #[error(
        "the job stopped, as a write was answered with {0}; check the addresses of its outputs"
    )]
    Write(Resp),
    /// The host stopped the job.
    #[error("the job was aborted, and its output is incomplete")]
    Aborted,
    /// The hardware has forgotten the job.
    #[error("the device was reset, and has run no job since; start the job again")]
    Reset,
    /// The job is running, but gets no further.
    #[error("the job has made no progress for {cycles} cycles")]
    Hung {
        /// How long the host has waited.
        cycles: u64,
    },
}

impl From<cyclane_testbench::Error> for Failure {
    fn from(error: cyclane_testbench::Error) -> Self {
        Self::Bus(error.into())
    }
}

impl Failure {
    /// An [`Input`](Self::Input), from an error or a message.
    pub fn input(cause: impl Into<Cause>) -> Self {
        Self::Input(cause.into())
    }

    /// A [`Fault`](Self::Fault), from an error or a message.
    pub fn fault(cause: impl Into<Cause>) -> Self {
        Self::Fault(cause.into())
    }

    /// The cause of an `Input` or a `Fault`, if it is of the type `E`.
    pub fn cause_as<E: Error + 'static>(&self) -> Option<&E> {
        let (Self::Input(cause) | Self::Fault(cause)) = self else { return None };
        cause.downcast_ref()
    }
}

/// The code that a design gave to [`fail_when`](cyclane_ip::job::JobControl::fail_when).
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the job stopped, as the design reports its fault {0}")]
pub struct DesignFault(pub u64);
