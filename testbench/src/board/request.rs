//! What a host asks of a board, as the journal of a checkpoint knows it.

/// A wait is cut into pieces of this many cycles, between which a checkpoint can be made.
pub(super) const PIECE: u64 = 1 << 12;

/// What a host asks for. Checkpoints depend on these numbers, and on [`PIECE`].
#[derive(Clone, Copy)]
pub(super) enum Request {
    Reset = 0,
    Run = 1,
    Interrupt = 2,
    ReadRegister = 3,
    WriteRegister = 4,
    ReadMemory = 5,
    WriteMemory = 6,
    Send = 7,
    Receive = 8,
    #[cfg(feature = "checkpoints")]
    Ask = 9,
}
