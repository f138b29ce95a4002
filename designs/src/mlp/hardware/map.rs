//! The registers.

use cyclane_ip::job::Rule;

cyclane_ip::job_register_map! {
    /// The registers of the neural network's first board. A job loads the image onto all boards, once
    /// the rows that were begun are finished, and `PROGRESS` counts its words.
    pub mod mlp {
        /// A link has lost or damaged data. Reset this board, and load again if another lost power.
        BROKEN = event(0x08).bit(2);
        /// The address of the image, a multiple of 8.
        IMAGE = setting(0x20, 64);
        /// Rows are taken: the links are up, the weights are in, and no job runs.
        READY = status(0x28, 1);
        /// All links are up.
        LINKED = status(0x28, 1).bit(1);
        /// Every row that was begun is finished.
        IDLE = status(0x28, 1).bit(2);
        /// The rows that were finished.
        ROWS = status(0x2c, 32);
        /// The outputs of ReLU and linear layers that were at an end of their fixed-point range.
        SATURATED = status(0x30, 32);
        /// The cycles in which a damaged symbol came in over a link.
        LINK_ERRORS = status(0x34, 32);
    }
}

/// The image is read in words of 8 bytes.
pub const RULES: &[Rule] = &[Rule::Aligned(mlp::IMAGE, 8)];

/// Why a load has ended with a fault of the design's own, as the register `DETAIL` gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoadFault {
    /// The image's signature is that of another plan.
    #[error("the image is not for this hardware")]
    ForeignImage = 1,
    /// Not all of the image may have reached the other boards.
    #[error("a link has broken; reset the first board, or use the reliable layer")]
    BrokenLink = 2,
    /// The hardware has ROM.
    #[error("the weights are fixed, so no image can be loaded")]
    FixedWeights = 3,
}

impl LoadFault {
    pub(crate) const ALL: [Self; 3] = [Self::ForeignImage, Self::BrokenLink, Self::FixedWeights];
}
