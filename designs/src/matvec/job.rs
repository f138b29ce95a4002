//! A workload's place in the card's memory, and the descriptors of its cells.

use super::settings::{MAX_PORTS, Settings};
use super::workload::Workload;

/// Arrays start at multiples of this, which no AXI burst may cross.
const ALIGNMENT: u64 = 4096;

/// How loading, computing and storing share the time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Schedule {
    /// In turn, as published: all blocks are filled, then all compute, and then all are emptied.
    Phased,
    /// All at once: a cell is loaded as soon as it has a place, and stored as soon as it is computed.
    Streamed,
}

/// The descriptors of one port.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DescriptorTable {
    /// The address of the first.
    pub address: u64,
    /// Their number.
    pub cells: u64,
}

/// What the registers say of a workload that is in the memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MatvecJob {
    /// The address of the matrices.
    pub matrix: u64,
    /// That of `x`, or of the field to gather from.
    pub input: u64,
    /// That of `lhs`, or of the field to add to.
    pub output: u64,
    /// A table for each port.
    pub tables: [DescriptorTable; MAX_PORTS],
    /// Whether to use the matrices that the job left on chip when it last ran.
    pub reuses_matrices: bool,
    pub(super) input_length: usize,
    pub(super) output_axes: Vec<usize>,
}

impl MatvecJob {
    /// Places the arrays and the `tables` one after the other, from `address` on.
    pub(super) fn lay_out(
        settings: Settings,
        workload: &Workload,
        tables: &[Vec<u8>],
        mut address: u64,
    ) -> Self {
        let mut place = |bytes: usize| {
            let start = address;
            address = address.wrapping_add((bytes as u64).next_multiple_of(ALIGNMENT));
            start
        };
        let (output_axes, input_length) = (workload.output_axes(), workload.input.len());
        let lengths = [workload.matrix.len(), input_length, output_axes.iter().product()];
        let [matrix, input, output] =
            lengths.map(|length| place(length * settings.block.arithmetic.bytes()));
        let descriptor_bytes = 4 * (2 + settings.runs().0 + settings.runs().1);
        let tables = std::array::from_fn(|port| {
            let bytes = tables.get(port).map_or(0, Vec::len);
            DescriptorTable { address: place(bytes), cells: (bytes / descriptor_bytes) as u64 }
        });
        Self { matrix, input, output, tables, reuses_matrices: false, input_length, output_axes }
    }
}

/// The bytes of each port's table. The cells are sorted by colour, and dealt to the blocks in turn, so
/// none waits for a cell that a later round of phases would bring.
pub(super) fn tables(settings: Settings, workload: &Workload) -> Vec<Vec<u8>> {
    let shape = workload.shape();
    let colour = |&cell: &usize| workload.dofmaps().map(|maps| maps.colours()[cell]);
    let mut order = Vec::from_iter(0..workload.cells());
    order.sort_by_key(colour);

    let (mut tables, mut earlier) = (vec![Vec::new(); settings.ports], 0);
    for cells in order.chunk_by(|a, b| colour(a) == colour(b)) {
        for (position, &cell) in (earlier..).zip(cells) {
            let table = &mut tables[position % settings.blocks % settings.ports];
            let mut push = |word: usize| table.extend((word as u32).to_le_bytes());
            [earlier, cell * shape.terms()].into_iter().for_each(&mut push);
            match workload.dofmaps() {
                None => [cell * shape.inputs(), cell * shape.outputs()].into_iter().for_each(push),
                Some(maps) => (maps.input().row(cell).iter().chain(maps.output().row(cell)))
                    .for_each(|&start| push(start as usize)),
            }
        }
        earlier += cells.len();
    }
    tables
}
