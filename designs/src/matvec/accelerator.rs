//! The matvec design.

mod board;
mod data;
mod hardware;
pub mod sweep;

use std::io::Write;

use crate::matvec::{self, Schedule, Settings, Workload};
use anyhow::Result;
use cyclane_accel::data::npy;
use cyclane_accel::prelude::*;
use cyclane_hdl::registers::RegisterMap;
use serde_json::json;

use self::board::{Call, Card};

use cyclane_accel::report::count;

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
    schedule: ScheduleFlag,
    /// Run the product so many times, and report the last. Matrices that fit stay on chip
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1_000))]
    calls: u32,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ScheduleFlag {
    /// In turn, as published
    Phased,
    /// All at once
    Streamed,
}

pub struct Run {
    workload: Workload,
    settings: Settings,
    card: Card,
    /// That of each call.
    schedules: Vec<Schedule>,
}

/// The first call, and the last if that is another.
pub struct Calls {
    first: Call,
    last: Option<Call>,
}

impl Calls {
    fn last(&self) -> &Call {
        self.last.as_ref().unwrap_or(&self.first)
    }
}

fn describe(workload: &Workload) -> String {
    let cells = format!("{} cells of {}", count(workload.cells() as f64), workload.shape());
    match workload.dofmaps() {
        None => format!("{cells}, dense"),
        Some(maps) => format!("{cells}, through dofmaps in {} colours", maps.colour_count()),
    }
}

impl Accelerator for Run {
    const NAME: &str = "matvec";
    const ABOUT: &str = "LFRic's matrix-vector product, in every cell of a weather model's mesh";
    type Flags = Flags;
    type Output = Calls;

    fn new(flags: &Flags) -> Result<Self> {
        let (workload, settings) = flags
            .data
            .workload(|size| flags.hardware.settings(size, flags.blocks, flags.cells_per_block))?;
        let schedule = match flags.schedule {
            ScheduleFlag::Phased => Schedule::Phased,
            ScheduleFlag::Streamed => Schedule::Streamed,
        };
        Ok(Run {
            workload,
            settings,
            card: flags.card,
            schedules: vec![schedule; flags.calls as usize],
        })
    }

    fn describe(&self) -> String {
        describe(&self.workload)
    }

    fn netlist(&self, top: &str) -> Result<Netlist> {
        Ok(matvec::netlist(top, self.settings)?)
    }

    fn registers(&self) -> Vec<(&'static str, RegisterMap)> {
        vec![("s_axi_control", matvec::registers::MAP)]
    }

    /// One cell, as loading a whole mesh comes before any product.
    fn exercise(&self, mut host: Host<'_>) -> Result<()> {
        let cell = Workload::seeded(self.workload.shape(), 1, 1)?;
        let workload = if self.workload.dofmaps().is_some() { &self.workload } else { &cell };
        self.card.run(workload, &[Schedule::Streamed], true, host.reborrow(), drop)
    }

    fn simulate(&self, host: Host<'_>) -> Result<Calls> {
        let (mut first, mut last) = (None, None);
        let keep = |call| *if first.is_none() { &mut first } else { &mut last } = Some(call);
        self.card.run(&self.workload, &self.schedules, true, host, keep)?;
        Ok(Calls { first: first.expect("there is a call"), last })
    }

    fn judge(&self, calls: &Calls, _cycles: u64) -> Verdict {
        let (Self { workload, settings, card, .. }, call) = (self, calls.last());
        let expected = matvec::reference(workload, settings.block.arithmetic);
        let is_equal = |call: &Call| matvec::is_bit_equal(&call.output, &expected);
        let matches = is_equal(&calls.first) && is_equal(call);
        let error = matvec::relative_error(&call.output, &matvec::plain_reference(workload));

        let rates = card.rates(workload, *settings, call);
        let (cycles, traffic) = (call.cycles, call.traffic);
        let (schedule, how) = match call.schedule {
            Schedule::Phased => ("phased", "in turn"),
            Schedule::Streamed => ("streamed", "overlapped"),
        };
        let shown = |cycles: u64| count(cycles as f64);
        let moved = |cycles: u64, bytes: u64| {
            format!("{} cycles, {:.2} MB", shown(cycles), bytes as f64 / 1e6)
        };
        let percent = |share: f64| format!("{:.1}%", 100.0 * share);
        let mut rows = vec![
            ("system", hardware::describe(*settings)),
            ("memory", card.describe()),
            ("a call", format!("{} cycles: load, compute and store {how}", shown(cycles.total))),
            ("load", moved(cycles.load, traffic.read_bytes)),
            (
                "compute",
                format!(
                    "{} cycles, {} of peak, by the counter",
                    shown(cycles.compute),
                    percent(rates.of_peak)
                ),
            ),
            ("store", moved(cycles.store, traffic.write_bytes)),
            (
                "bandwidth",
                format!(
                    "{:.1} GB/s over the call, {} of what the ports and the memory allow",
                    (traffic.read_bytes + traffic.write_bytes) as f64 / rates.seconds / 1e9,
                    percent(rates.of_bandwidth)
                ),
            ),
            (
                "clock",
                format!(
                    "{:.3} ms a call, without the host's time; {:.2} Gflop/s over the call and \
                     {:.2} in compute, at an assumed {} MHz",
                    1e3 * rates.seconds,
                    workload.operations() as f64 / rates.seconds / 1e9,
                    rates.compute_gflops,
                    card.clock
                ),
            ),
        ];
        if calls.last.is_some() {
            let needed = workload.cells().div_ceil(settings.blocks);
            let matrices = if call.reused_matrices {
                format!(
                    "stayed on chip, after a first call of {} cycles",
                    shown(calls.first.cycles.total)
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
            "first_call_cycles": calls.first.cycles.total,
            "load_cycles": cycles.load,
            "compute_cycles": cycles.compute,
            "store_cycles": cycles.store,
            "fraction_of_peak": rates.of_peak,
            "fraction_of_bandwidth": rates.of_bandwidth,
            "bytes_read": traffic.read_bytes,
            "bytes_written": traffic.write_bytes,
            "matrices_reused": call.reused_matrices,
            "assumed_clock_mhz": card.clock,
            "call_seconds": rates.seconds,
            "relative_error": error,
        });
        Verdict { matches_reference: Some(matches), rows, json }
    }

    fn write(&self, calls: &Calls, out: &mut dyn Write) -> Result<()> {
        Ok(npy::write(out, calls.last().output.view())?)
    }
}
