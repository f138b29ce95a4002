//! The system's side of job control: which jobs it takes, and which matrices they leave on chip.

use cyclane_hdl::prelude::*;
use cyclane_ip::axi::RegisterFile;
use cyclane_ip::job::{JobControl, Rule};

use super::map::matvec as reg;
use crate::matvec::settings::{MAX_PORTS, Settings};
use crate::matvec::shape::Form;

/// The settings of the running job.
#[derive(Bundle, Clone)]
pub(super) struct Request {
    pub is_streamed: Signal,
    pub arrays: Arrays,
    pub tables: Vec<DescriptorList>,
}

/// The byte addresses that descriptors count from.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Arrays {
    pub matrix: Signal,
    pub input: Signal,
    pub output: Signal,
    pub reuses_matrices: Signal,
}

/// A port's descriptors.
#[derive(Bundle, Clone, Copy)]
pub(super) struct DescriptorList {
    pub address: Signal,
    pub cells: Signal,
}

/// Checks the registers when a job starts, and holds their values until it ends.
#[hardware]
pub(super) fn control(settings: Settings, file: &RegisterFile) -> (JobControl, Request) {
    let job = JobControl::new(file, &rules(settings));
    let request = job.latch(requested(settings, file));
    let resident = resident_cells(settings, &request, &job);
    let fits = |(port, held)| file.get(reg::CELLS.at(port)).le(held);
    let are_resident = cat(resident.into_iter().enumerate().map(fits)).all();
    job.require(reg::REUSE, !file.get(reg::REUSE) | are_resident);
    describe(settings, file);
    (job, request)
}

/// Addresses must be aligned, and a port that was not built can have no cells.
pub(crate) fn rules(settings: Settings) -> Vec<Rule> {
    let bytes = settings.block.arithmetic.bytes() as u64;
    let arrays = [reg::MATRIX, reg::INPUT, reg::OUTPUT].map(|field| Rule::Aligned(field, bytes));
    let tables = (0..settings.ports).map(|port| Rule::Aligned(reg::TABLE.at(port), 4));
    let absent = (settings.ports..MAX_PORTS).map(|port| Rule::Within(reg::CELLS.at(port), 0..=0));
    arrays.into_iter().chain(tables).chain(absent).collect()
}

fn requested(settings: Settings, file: &RegisterFile) -> Request {
    let [matrix, input, output, reuses_matrices] =
        [reg::MATRIX, reg::INPUT, reg::OUTPUT, reg::REUSE].map(|field| file.get(field));
    let table = |port| DescriptorList {
        address: file.get(reg::TABLE.at(port)),
        cells: file.get(reg::CELLS.at(port)),
    };
    Request {
        is_streamed: file.get(reg::STREAMED),
        arrays: Arrays { matrix, input, output, reuses_matrices },
        tables: (0..settings.ports).map(table).collect(),
    }
}

/// For each port, the cells whose matrices its blocks hold: those of the last job that loaded any, if
/// that ended well and they all fitted.
#[hardware]
fn resident_cells(settings: Settings, request: &Request, job: &JobControl) -> Vec<Signal> {
    let of_port = |(port, table): (usize, &DescriptorList)| {
        let capacity = settings.capacity_of(port);
        let resident = Reg::with_reset(unsigned(width_for(capacity)));
        when(!request.arrays.reuses_matrices & (job.is_running | job.succeeds), || {
            let are_kept = job.succeeds & table.cells.le(capacity);
            resident.set(mux(are_kept, table.cells.low(resident.width()), 0));
        });
        resident.widen(table.cells.width())
    };
    request.tables.iter().enumerate().map(of_port).collect()
}

/// Tells the host what was built.
fn describe(settings: Settings, file: &RegisterFile) {
    let Settings { block, blocks, ports, form } = settings;
    for (field, value) in [
        (reg::ROWS, block.shape.rows),
        (reg::COLUMNS, block.shape.columns),
        (reg::LEVELS, block.shape.levels),
        (reg::BLOCK_CELLS, block.cells),
        (reg::BLOCKS, blocks),
        (reg::MULTIPLIERS, block.multipliers),
        (reg::PORTS, ports),
        (reg::NUMBER_BYTES, block.arithmetic.bytes()),
        (reg::FLUSHES, block.arithmetic.flush_to_zero.into()),
        (reg::MAPPED, (form == Form::Mapped).into()),
    ] {
        file.set(field, value);
    }
}
