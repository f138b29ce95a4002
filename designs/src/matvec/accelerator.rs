//! The product on the command line: its flags, its calls on a simulated board, and its report.

mod board;
mod data;
mod hardware;
pub mod sweep;

use std::io::Write;

use cyclane_accel::data::npy;
use cyclane_accel::flags::within;
use cyclane_accel::prelude::*;
use cyclane_accel::report::count;

use self::board::{Call, Card};
use super::job::Schedule;
use super::reference::{is_bit_equal, plain_reference, reference, relative_error};
use super::settings::Settings;
use super::system;
use super::workload::Workload;

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    #[command(flatten)]
    data: data::Flags,
    /// Blocks, each with its own memories
    #[arg(long, value_name = "N", default_value_t = Settings::default().blocks, help_heading = "Hardware")]
    blocks: usize,
    /// The cells that each block holds [default: 13, or fewer if all then fit]
    #[arg(long, value_name = "N", help_heading = "Hardware")]
    cells_per_block: Option<usize>,
    #[command(flatten)]
    hardware: hardware::Flags,
    #[command(flatten)]
    card: Card,
    /// How loading, computing and storing share the time
    #[arg(long, value_enum, default_value = "phased", ignore_case = true)]
    schedule: Schedule,
    /// Run the product so many times, and report the last. Matrices that fit stay on chip
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = within(1..=1_000usize))]
    calls: usize,
}

/// A workload, with the system and the board for it.
pub struct Matvec {
    workload: Workload,
    settings: Settings,
    card: Card,
    /// That of each call.
    schedules: Vec<Schedule>,
}

impl Accelerator for Matvec {
    const NAME: &str = "matvec";
    const ABOUT: &str = "LFRic's matrix-vector product, in every cell of a weather model's mesh";
    type Flags = Flags;
    /// The first call, and the last if that is another.
    type Output = Vec<Call>;

    fn new(flags: &Flags) -> Result<Self> {
        let settings = |size| flags.hardware.settings(size, flags.blocks, flags.cells_per_block);
        let (workload, settings) = flags.data.workload(settings)?;
        Ok(Self {
            workload,
            settings,
            card: flags.card,
            schedules: vec![flags.schedule; flags.calls],
        })
    }

    fn describe(&self) -> String {
        data::describe(&self.workload)
    }

    fn netlist(&self, top: &str) -> Result<Netlist> {
        Ok(system::netlist(top, self.settings)?)
    }

    fn registers(&self) -> Vec<(&'static str, RegisterMap)> {
        vec![("s_axi_control", system::registers::MAP)]
    }

    /// One cell, as loading a whole mesh comes before any product.
    fn exercise(&self, host: Host<'_>) -> Result<()> {
        let cell = Workload::seeded(self.workload.shape(), 1, 1)?;
        let workload = if self.workload.dofmaps().is_some() { &self.workload } else { &cell };
        self.card.run(workload, &[Schedule::Streamed], true, host).map(drop)
    }

    fn simulate(&self, host: Host<'_>) -> Result<Vec<Call>> {
        self.card.run(&self.workload, &self.schedules, true, host)
    }

    fn judge(&self, calls: &Vec<Call>, _cycles: u64) -> Verdict {
        let (Self { workload, settings, card, .. }, call) = (self, &calls[calls.len() - 1]);
        let expected = reference(workload, settings.block.arithmetic);
        let matches = calls.iter().all(|call| is_bit_equal(&call.output, &expected));
        let error = relative_error(&call.output, &plain_reference(workload));

        let rates = card.rates(workload, *settings, call);
        let Call { cycles, read_bytes, write_bytes, .. } = *call;
        let (schedule, how) = match call.schedule {
            Schedule::Phased => ("phased", "in turn"),
            Schedule::Streamed => ("streamed", "overlapped"),
        };
        let shown = |cycles: u64| count(cycles as f64);
        let moved = |cycles: u64, bytes: u64| {
            format!("{} cycles, {:.2} MB", shown(cycles), bytes as f64 / 1e6)
        };
        let (of_peak, of_bandwidth) = (100.0 * rates.of_peak, 100.0 * rates.of_bandwidth);
        let bandwidth = format!(
            "{:.1} GB/s over the call, {of_bandwidth:.1}% of what the ports and the memory allow",
            (read_bytes + write_bytes) as f64 / rates.seconds / 1e9,
        );
        let clock = format!(
            "{:.3} ms a call, without the host's time; {:.2} Gflop/s over the call and \
             {:.2} in compute, at an assumed {} MHz",
            1e3 * rates.seconds,
            workload.operations() as f64 / rates.seconds / 1e9,
            rates.compute_gflops,
            card.clock
        );
        let computing = shown(cycles.compute);
        let mut rows = vec![
            ("system", hardware::describe(*settings)),
            ("memory", card.describe()),
            ("a call", format!("{} cycles: load, compute and store {how}", shown(cycles.total))),
            ("load", moved(cycles.load, read_bytes)),
            ("compute", format!("{computing} cycles, {of_peak:.1}% of peak, by the counter")),
            ("store", moved(cycles.store, write_bytes)),
            ("bandwidth", bandwidth),
            ("clock", clock),
        ];
        if calls.len() > 1 {
            let needed = workload.cells().div_ceil(settings.blocks);
            let matrices = if call.reused_matrices {
                format!(
                    "stayed on chip, after a first call of {} cycles",
                    shown(calls[0].cycles.total)
                )
            } else {
                format!("loaded for every call; they would stay with --cells-per-block {needed}")
            };
            rows.push(("matrices", matrices));
        }
        rows.push(("error", format!("{error:.1e} of the largest output, against plain f64 loops")));
        let json = json!({
            "cells": workload.cells(),
            "form": workload.form().to_string(),
            "colours": workload.dofmaps().map(|maps| maps.colour_count()),
            "schedule": schedule,
            "call_cycles": cycles.total,
            "first_call_cycles": calls[0].cycles.total,
            "load_cycles": cycles.load,
            "compute_cycles": cycles.compute,
            "store_cycles": cycles.store,
            "fraction_of_peak": rates.of_peak,
            "fraction_of_bandwidth": rates.of_bandwidth,
            "bytes_read": read_bytes,
            "bytes_written": write_bytes,
            "matrices_reused": call.reused_matrices,
            "assumed_clock_mhz": card.clock,
            "call_seconds": rates.seconds,
            "relative_error": error,
        });
        Verdict { matches_reference: Some(matches), rows, json }
    }

    fn write(&self, calls: &Vec<Call>, out: &mut dyn Write) -> Result<()> {
        Ok(npy::write(out, calls[calls.len() - 1].output.view())?)
    }
}
