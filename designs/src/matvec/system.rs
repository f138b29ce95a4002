//! Blocks behind memory ports, with registers on AXI4-Lite and an interrupt.
//!
//! ```text
//!             ┌─ descriptors ──────────────────────────────┐
//!             │       │              ┌─ block ─┐           │
//! m_axi_N ─ read ─ matrix and x ─────┼─ block ─┼─ (+) ─ write ─ m_axi_N
//!             │                      └─ block ─┘   │
//!             └─ old words, in the mapped form ────┘
//! ```

mod control;
mod descriptors;
mod map;
mod port;
mod store;

use cyclane_hdl::prelude::*;
use cyclane_ip::axi::{Axi4, RegisterFile};
use cyclane_ip::{job, tree};

pub(super) use self::control::rules;
use self::control::{Request, control};
pub use self::map::matvec as registers;
use self::port::{PortStatus, Stages, port};
use super::error::Error;
use super::settings::Settings;

/// The system, as the top module `name`, with the pins that a [`Bus`](cyclane_hdl::Bus) expects.
///
/// # Errors
///
/// Settings that are out of range.
pub fn netlist(name: &str, settings: Settings) -> Result<Netlist, Error> {
    settings.check()?;
    Ok(job::top(name, registers::MAP, |file| system(settings, file))?)
}

#[hardware]
fn system(settings: Settings, file: &RegisterFile) {
    let (job, request) = control(settings, file);
    // Between jobs the ports and the blocks are held in reset. Only their memories keep their contents.
    let (masters, progress) = job.core.run(|| core(settings, &request));
    let fenced = Vec::from_iter(masters.into_iter().map(|master| job.fence(master)));
    let beats = fenced.iter().flat_map(|bus| [bus.read.r.fire(), bus.write.w.fire()]);
    job.progress_when(progress.is_in.compute | cat(beats).any());
    job.finish_when(progress.is_finished);
    output("m_axi", fenced);

    let is_at_work = job.is_running & !progress.is_finished;
    for (field, counts) in [
        (registers::CALL_CYCLES, true.into()),
        (registers::LOAD_CYCLES, progress.is_in.load),
        (registers::COMPUTE_CYCLES, progress.is_in.compute),
        (registers::STORE_CYCLES, progress.is_in.store),
    ] {
        let cycles = Reg::with_reset(unsigned(field.width));
        when(job.starts, || cycles.set(0))
            .else_when(is_at_work & counts, || cycles.set(cycles + 1));
        file.set(field, cycles);
    }
    let completed = Reg::with_reset(unsigned(registers::COMPLETED.width));
    when(!job.is_idle, || completed.set(progress.completed));
    file.set(registers::COMPLETED, completed);
}

/// How far the job has come.
#[derive(Bundle, Clone, Copy)]
struct CoreStatus {
    /// What this cycle counts towards.
    is_in: Stages,
    /// The cells whose results are in the memory.
    completed: Signal,
    is_finished: Signal,
}

#[derive(State)]
enum Phase {
    Load,
    Compute,
    Store,
}

/// Runs one job, from the end of its reset.
#[hardware]
fn core(settings: Settings, request: &Request) -> (Vec<Axi4>, CoreStatus) {
    let phase = Fsm::new(Phase::Load);
    let is_phase = Stages {
        load: phase.is(Phase::Load),
        compute: phase.is(Phase::Compute),
        store: phase.is(Phase::Store),
    };
    let may = mux(request.is_streamed, is_phase.unpack(!unsigned(3)), is_phase);

    let all = Reg::with_reset(PortStatus::zero());
    let ports = request.tables.iter().enumerate().map(|(index, &table)| {
        port(settings, settings.blocks_on(index), request.arrays, table, may, all.completed)
    });
    let (masters, statuses): (Vec<_>, Vec<_>) = ports.unzip();
    all.set(tree(statuses, PortStatus::join));

    phase.on(Phase::Load, || phase.go_if(all.has_done.load, Phase::Compute));
    phase.on(Phase::Compute, || phase.go_if(all.has_done.compute, Phase::Store));
    phase.on(Phase::Store, || phase.go_if(all.has_done.store, Phase::Load));

    let is_in = mux(request.is_streamed, all.is_busy, is_phase);
    (masters, CoreStatus { is_in, completed: all.completed, is_finished: all.is_finished })
}
