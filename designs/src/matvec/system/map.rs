//! The registers.

use crate::matvec::settings::MAX_PORTS;

cyclane_ip::job_register_map! {
    /// The LFRic matrix-vector product.
    pub mod matvec {
        /// The cycles of the latest job in its compute phases or, if streamed, in which a cell was being computed.
        COMPUTE_CYCLES = status(0x20, 48);
        /// The same for storing.
        STORE_CYCLES = status(0x28, 48);
        /// Its cells whose results are in the memory.
        COMPLETED = status(0x30, 32);
        /// As `COMPUTE_CYCLES`, for loading.
        LOAD_CYCLES = status(0x38, 48);

        /// Load, compute and store overlap. Otherwise they take turns.
        STREAMED = setting(0x40, 1);
        /// No matrix is loaded: the nth cell of each table uses the one that the nth had before.
        REUSE = setting(0x40, 1).bit(1);
        /// The address of the matrices, a multiple of `NUMBER_BYTES`.
        MATRIX = setting(0x48, 64);
        /// The same for `x`, or the field to gather from.
        INPUT = setting(0x50, 64);
        /// The same for `lhs`, or the field to add to.
        OUTPUT = setting(0x58, 64);
        /// The address of each port's descriptors, a multiple of 4.
        TABLE = setting(0x60, 64).array(MAX_PORTS);
        /// Their number, which is 0 for a port that was not built.
        CELLS = setting(0x80, 32).array(MAX_PORTS);

        /// The rows of a matrix.
        ROWS = status(0xa0, 16);
        /// Its columns.
        COLUMNS = status(0xa0, 16).bit(16);
        /// The levels of a cell.
        LEVELS = status(0xa4, 32);
        /// The cells that a block holds.
        BLOCK_CELLS = status(0xa8, 32);
        /// The blocks.
        BLOCKS = status(0xac, 16);
        /// The multipliers of each.
        MULTIPLIERS = status(0xac, 8).bit(16);
        /// The memory ports.
        PORTS = status(0xac, 8).bit(24);
        /// 8 for `f64`, and 4 for `f32`.
        NUMBER_BYTES = status(0xb0, 8);
        /// Subnormal numbers count as zeros.
        FLUSHES = status(0xb0, 1).bit(8);
        /// The system gathers and scatters.
        MAPPED = status(0xb0, 1).bit(9);

        /// The cycles of the latest job, from the end of its check to its last write response.
        CALL_CYCLES = status(0xb8, 48);
    }
}
