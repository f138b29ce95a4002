//! What is fixed when the hardware is built.

use cyclane_accel::check_range;

use super::arithmetic::Arithmetic;
use super::error::Error;
use super::layout::Layout;
use super::shape::{Form, Shape};
use super::workload::Workload;
use crate::parts::encoding::Encoding;

/// The most memory ports.
pub const MAX_PORTS: usize = 4;
const MAX_MULTIPLIERS: usize = 48;
const MAX_BLOCKS: usize = 256;
const MAX_CELLS: usize = 1 << 16;
/// The most numbers in the memories of all blocks.
const MAX_ON_CHIP: usize = 1 << 26;

/// The settings of a [`block`](super::block()). By default those of the published one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockSettings {
    /// The shape of a cell.
    pub shape: Shape,
    /// The format of its numbers.
    pub arithmetic: Arithmetic,
    /// From 1 to 48, each with an adder. They change no bit of a result.
    pub multipliers: usize,
    /// The cells that its memories hold.
    pub cells: usize,
}

impl Default for BlockSettings {
    fn default() -> Self {
        Self {
            shape: Shape::PUBLISHED,
            arithmetic: Arithmetic::default(),
            multipliers: 1,
            cells: 13,
        }
    }
}

impl BlockSettings {
    /// The numbers that the block takes in a cycle: the most that divide both the rows and a word of a
    /// memory port.
    pub fn chunk(self) -> usize {
        self.layout().chunk
    }

    /// The cycles that it computes on a cell.
    pub fn cycles_per_cell(self) -> usize {
        self.shape.columns * self.layout().turns
    }

    pub(super) fn layout(self) -> Layout {
        Layout::new(self.shape, self.arithmetic, self.multipliers, self.cells)
    }

    /// Refuses settings that are out of range, for so many `blocks`.
    pub(super) fn check(self, blocks: usize) -> Result<(), Error> {
        self.shape.check(1)?;
        check_range("multipliers", self.multipliers, 1..=MAX_MULTIPLIERS)?;
        check_range("cells_per_block", self.cells, 1..=MAX_CELLS)?;
        Encoding::of(self.arithmetic.format)?;
        let count = (blocks * self.cells) as u128 * self.layout().numbers_per_cell() as u128;
        if count > MAX_ON_CHIP as u128 {
            return Err(Error::Capacity { count, limit: MAX_ON_CHIP });
        }
        Ok(())
    }
}

/// The settings of a system. By default it has the published one's blocks, cells and ports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The settings of each block.
    pub block: BlockSettings,
    /// From 1 to 256. Block n is on port n modulo `ports`.
    pub blocks: usize,
    /// From 1 to 4, and no more than the blocks.
    pub ports: usize,
    /// Whether each port has the hardware to gather and to scatter.
    pub form: Form,
}

impl Default for Settings {
    fn default() -> Self {
        Self { block: BlockSettings::default(), blocks: 12, ports: MAX_PORTS, form: Form::Dense }
    }
}

impl Settings {
    /// The default system, for the shape and the form of `workload`.
    pub fn of(workload: &Workload) -> Self {
        let block = BlockSettings { shape: workload.shape(), ..BlockSettings::default() };
        Self { block, form: workload.form(), ..Self::default() }
    }

    /// Refuses settings that are out of range.
    pub fn check(self) -> Result<(), Error> {
        check_range("blocks", self.blocks, 1..=MAX_BLOCKS)?;
        check_range("ports", self.ports, 1..=MAX_PORTS.min(self.blocks))?;
        self.block.check(self.blocks)
    }

    /// The cells that all blocks hold. The matrices of no more than this can stay on chip.
    pub fn capacity(self) -> usize {
        self.blocks * self.block.cells
    }

    /// The operations in a cycle in which every multiplier and its adder work.
    pub fn peak(self) -> usize {
        2 * self.blocks * self.block.multipliers
    }

    pub(super) fn blocks_on(self, port: usize) -> usize {
        (self.blocks - port).div_ceil(self.ports)
    }

    pub(super) fn capacity_of(self, port: usize) -> usize {
        self.blocks_on(port) * self.block.cells
    }

    /// The runs of memory that make up a cell's `x`, and those of its `lhs`.
    pub(super) fn runs(self) -> (usize, usize) {
        match self.form {
            Form::Dense => (1, 1),
            Form::Mapped => (self.block.shape.columns, self.block.shape.rows),
        }
    }
}
