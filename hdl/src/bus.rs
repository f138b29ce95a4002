//! What a host can do with a board.

use crate::axi::Resp;

/// A host's access to an accelerator: its registers, its board's memory and its interrupt.
///
/// Drivers are written against this, and so run on a simulated board and on a real one alike.
pub trait Bus {
    /// Reads the 32-bit register at the byte address `address`.
    fn read_register(&mut self, address: u64) -> Result<u32, BusError>;

    /// Writes a register, and waits for the answer.
    fn write_register(&mut self, address: u64, value: u32) -> Result<(), BusError>;

    /// Fills `bytes` from the board's memory.
    fn read_memory(&mut self, address: u64, bytes: &mut [u8]) -> Result<(), BusError>;

    /// Copies `bytes` to the board's memory.
    fn write_memory(&mut self, address: u64, bytes: &[u8]) -> Result<(), BusError>;

    /// Waits until the interrupt is high, for at most `cycles` of the accelerator's clock, and
    /// returns whether it is.
    fn wait_for_interrupt(&mut self, cycles: u64) -> Result<bool, BusError>;
}

impl<B: Bus + ?Sized> Bus for &mut B {
    fn read_register(&mut self, address: u64) -> Result<u32, BusError> {
        (**self).read_register(address)
    }

    fn write_register(&mut self, address: u64, value: u32) -> Result<(), BusError> {
        (**self).write_register(address, value)
    }

    fn read_memory(&mut self, address: u64, bytes: &mut [u8]) -> Result<(), BusError> {
        (**self).read_memory(address, bytes)
    }

    fn write_memory(&mut self, address: u64, bytes: &[u8]) -> Result<(), BusError> {
        (**self).write_memory(address, bytes)
    }

    fn wait_for_interrupt(&mut self, cycles: u64) -> Result<bool, BusError> {
        (**self).wait_for_interrupt(cycles)
    }
}

/// Why an access over a [`Bus`] failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BusError {
    /// The board answered with an error.
    #[error("the access at {address:#x} was answered with {resp}")]
    Refused {
        /// The address of the access.
        address: u64,
        /// The answer.
        resp: Resp,
    },
    /// The board did not answer.
    #[error("the register at {address:#x} has not answered in {cycles} cycles")]
    NoAnswer {
        /// The address of the access.
        address: u64,
        /// How long the host waited.
        cycles: u64,
    },
    /// A value is too large for its field.
    #[error("{value} does not fit in the {width} bits of `{field}`")]
    DoesNotFit {
        /// The field's name.
        field: String,
        /// The field's width.
        width: usize,
        /// The value.
        value: u64,
    },
    /// A field does not allow what was asked of it, or is not in the map.
    #[error("`{field}` {fault}")]
    Field {
        /// The field's name.
        field: String,
        /// What is wrong.
        fault: &'static str,
    },
    /// A fault of the board or of the link to it. In simulation, a failed assertion or a broken rule.
    #[error(transparent)]
    Board(Box<dyn std::error::Error + Send + Sync>),
}
