//! The registers.

use cyclane_ip::job::Rule;

use super::MAX_ELEMENTS;
use super::layout::WORD_BYTES;

cyclane_ip::job_register_map! {
    /// One board of the Maxwell solver. Settings must hold still while any board runs a job. `PROGRESS` counts updated nodes.
    pub mod maxwell {
        /// Tells a board without links that the host has brought this stage's faces.
        DELIVERED = command(0x00).bit(2);
        /// A board without links has put this stage's faces into their slots, for the host to collect.
        PACKED = event(0x08).bit(1);

        /// The stages in a job.
        STAGES = setting(0x20, 24);
        /// The board's elements.
        ELEMENTS = setting(0x24, 25);
        /// How many of them, from the first, need no face from another board.
        INNER_ELEMENTS = setting(0x28, 25);
        /// The faces that it sends in a stage, and receives.
        HALO_FACES = setting(0x2c, 25);
        /// Whether the volume kernel runs.
        VOLUME_ON = setting(0x30, 1).initial(1);
        /// Whether the surface kernel runs.
        SURFACE_ON = setting(0x30, 1).bit(1).initial(1);
        /// The board's number in the fabric.
        BOARD = setting(0x34, 8);
        /// The addresses of the two arrays of slots. A job's first stage reads the first and writes the second, and the next does the reverse.
        SLOTS = setting(0x40, 64).array(2);
        /// The address of the cells. Every address is a multiple of 64.
        CELLS = setting(0x50, 64);
        /// The address of the faces.
        FACES = setting(0x58, 64);
        /// The address of the list of faces to send.
        EXPORTS = setting(0x60, 64);
        /// The address of the stages.
        STAGE_TABLE = setting(0x68, 64);
        /// For each board, 4 bits from the lowest on: the port that leads there.
        ROUTES = setting(0x80, 32).array(8);

        /// The order that it was built for.
        ORDER = status(0xc0, 8);
        /// Its ports for links.
        PORTS = status(0xc0, 8).bit(8);
        /// The most boards that it can work among.
        BOARDS = status(0xc0, 8).bit(16);
        /// A bit for each port: its link works.
        LINKS_UP = status(0xc4, 16);
        /// The jobs that a board with links has ended since its reset. Linked boards must agree on it.
        JOBS = status(0xc4, 16).bit(16);
    }
}

/// The settings with which a board accepts a job.
pub(super) fn rules() -> Vec<Rule> {
    use maxwell::*;
    let counts = [(STAGES, STAGES.largest()), (ELEMENTS, MAX_ELEMENTS as u64)];
    let addresses = [SLOTS.at(0), SLOTS.at(1), CELLS, FACES, EXPORTS, STAGE_TABLE];
    let counts = counts.into_iter().map(|(field, most)| Rule::Within(field, 1..=most));
    counts.chain(addresses.map(|field| Rule::Aligned(field, WORD_BYTES as u64))).collect()
}
