//! `cyclane sweep matvec`: one workload on systems of more and more blocks, under both schedules.

use std::collections::BTreeSet;

use crate::matvec::{self, Form, Schedule, Settings, Shape, Workload};
use anyhow::{Context, Result};
use cyclane_accel::prelude::*;
use serde_json::json;

use super::board::{Call, Card, Rates};
use super::{data, hardware};

use cyclane_accel::files::{Destination, Pending};
use cyclane_accel::plot::{Content, Encoding, Figure, Mark, Panel, Series};
use cyclane_accel::report::{self, FORMAT_VERSION, Report, count};

/// The steps of the progress bar for each system.
const STEPS: u64 = 1_000;
const CYCLES_BETWEEN_UPDATES: u64 = 1 << 12;

/// A design from table 2 of Alghamdi et al., measured on a ZU9EG.
struct Published {
    name: &'static str,
    blocks: usize,
    cells: usize,
    clock: u32,
    gflops: f64,
    milliseconds: f64,
}

#[rustfmt::skip]
const PUBLISHED: [Published; 4] = [
    Published { name: "Vivado HLS", blocks: 12, cells: 13, clock: 310, gflops: 4.98, milliseconds: 34.9 },
    Published { name: "OpenCL", blocks: 1, cells: 120, clock: 200, gflops: 2.02, milliseconds: 46.9 },
    Published { name: "C++", blocks: 1, cells: 180, clock: 150, gflops: 1.78, milliseconds: 27.4 },
    Published { name: "C++", blocks: 1, cells: 26, clock: 150, gflops: 1.31, milliseconds: 18.3 },
];

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// The numbers of blocks
    #[arg(long, value_name = "N,…", value_delimiter = ',', default_value = "1,2,4,8,12")]
    blocks: Vec<usize>,
    /// The numbers of cells that each block holds
    #[arg(long, value_name = "N,…", value_delimiter = ',', default_value = "1,13")]
    cells_per_block: Vec<usize>,
    /// Draw the scaling, as .svg or .png
    #[arg(long, value_name = "FILE")]
    plot: Option<Destination>,
    #[command(flatten)]
    data: data::Flags,
    #[command(flatten)]
    hardware: hardware::Flags,
    #[command(flatten)]
    card: Card,
}

/// One system, and how it did under each schedule.
struct Point {
    settings: Settings,
    phased: Rates,
    streamed: Rates,
}

impl cyclane_accel::Sweep for Flags {
    const NAME: &str = "matvec";
    const ABOUT: &str = "Blocks and cells a block, beside the published designs";

    fn execute(&self) -> Result<Report> {
        let encoding = self.plot.as_deref().map(Encoding::of).transpose().context("--plot")?;
        let plot_file =
            self.plot.as_deref().map(|path| Pending::create("--plot", path)).transpose()?;
        let (workload, systems) = self.data.workload(|size| self.systems(size))?;
        let expected = matvec::reference(&workload, systems[0].block.arithmetic);
        let bar = report::progress(STEPS * systems.len() as u64);

        let mut text = format!(
            "{}\n{}, at an assumed {} MHz\n\n\
             blocks  cells  compute cycles  of peak  Gflop/s  phased cycles       ms  streamed cycles       ms\n",
            super::describe(&workload),
            self.card.describe(),
            self.card.clock
        );
        let (mut rows, mut points, mut passed) = (Vec::new(), Vec::new(), true);
        for (index, settings) in (0..).zip(systems) {
            bar.set_message(hardware::describe(settings));
            let calls = self.run(&workload, settings, |done| {
                bar.set_position(index * STEPS + (done * STEPS as f64) as u64);
            })?;
            let matches = calls.iter().all(|call| matvec::is_bit_equal(&call.output, &expected));
            let [phased, streamed] =
                [0, 1].map(|n| self.card.rates(&workload, settings, &calls[n]));
            let cycles = [calls[0].cycles.compute, calls[0].cycles.total, calls[1].cycles.total];
            let [compute, in_turn, overlapped] = cycles.map(|n| count(n as f64).to_string());
            text += &format!(
                "{:>6} {:>6} {compute:>15} {:>7.1}% {:>8.2} {in_turn:>14} {:>8.3} {overlapped:>16} {:>8.3}{}\n",
                settings.blocks,
                settings.block.cells,
                100.0 * phased.of_peak,
                phased.compute_gflops,
                1e3 * phased.seconds,
                1e3 * streamed.seconds,
                if matches { "" } else { "  DOES NOT MATCH the reference" },
            );
            rows.push(json!({
                "blocks": settings.blocks,
                "cells_per_block": settings.block.cells,
                "ports": settings.ports,
                "compute_cycles": cycles[0],
                "fraction_of_peak": phased.of_peak,
                "phased_cycles": cycles[1],
                "streamed_cycles": cycles[2],
                "matches_reference": matches,
            }));
            points.push(Point { settings, phased, streamed });
            passed &= matches;
        }
        bar.finish_and_clear();

        let published = published(&workload);
        text += if published.is_empty() {
            ""
        } else {
            "\nPublished, in f64. These are timed on a board and include the host's copies, which ours leave out:\n"
        };
        for Published { name, blocks, cells, clock, gflops, milliseconds } in published {
            let design = format!("{name}, {clock} MHz");
            text += &format!(
                "{blocks:>6} {cells:>6} {design:>24} {gflops:>8.2} {milliseconds:>23.1}\n"
            );
        }
        if let Some((pending, encoding)) = plot_file.zip(encoding) {
            let picture = self.figure(&workload, &points).render(encoding).context("--plot")?;
            pending.fill(|out| Ok(out.write_all(&picture)?))?;
        }
        let json = json!({ "format_version": FORMAT_VERSION, "design": "matvec", "rows": rows });
        Ok(Report { text, json, passed })
    }
}

impl Flags {
    /// By cells a block, and then by blocks. One with fewer blocks than `--ports` has a port for each.
    fn systems(&self, size: data::Size) -> Result<Vec<Settings>> {
        let [blocks, cells] = [&self.blocks, &self.cells_per_block].map(BTreeSet::from_iter);
        let mut systems = Vec::new();
        for (&cells, &blocks) in cells.iter().flat_map(|&c| blocks.iter().map(move |&b| (c, b))) {
            systems.push(self.hardware.for_blocks(blocks).settings(size, blocks, Some(cells))?);
        }
        Ok(systems)
    }

    /// A phased call and a streamed one.
    fn run(
        &self,
        workload: &Workload,
        settings: Settings,
        show: impl Fn(f64),
    ) -> Result<Vec<Call>> {
        let mut sim = Simulator::new(&matvec::netlist("matvec_top", settings)?, Engine::Auto)?;
        let mut step = |sim: &mut Simulator, done| {
            sim.step();
            if sim.cycles().is_multiple_of(CYCLES_BETWEEN_UPDATES) {
                show(done);
            }
            Ok(())
        };
        let (schedules, mut calls) = ([Schedule::Phased, Schedule::Streamed], Vec::new());
        self.card.run(workload, &schedules, false, Host::new(&mut sim, &mut step), |call| {
            calls.push(call)
        })?;
        Ok(calls)
    }

    fn figure(&self, workload: &Workload, points: &[Point]) -> Figure {
        let lines = |suffix: &'static str, y: fn(&Point) -> f64| {
            points.chunk_by(|a, b| a.settings.block.cells == b.settings.block.cells).map(
                move |line| Series {
                    name: format!("{}-cell{suffix}", line[0].settings.block.cells),
                    mark: if line.len() > 1 { Mark::Line } else { Mark::Dots },
                    points: line.iter().map(|at| (at.settings.blocks as f64, y(at))).collect(),
                },
            )
        };
        let panel = |y_label: &str, mut series: Vec<Series>, y: fn(&Published) -> f64| {
            let points =
                Vec::from_iter(published(workload).iter().map(|p| (p.blocks as f64, y(p))));
            if !points.is_empty() {
                series.insert(
                    0,
                    Series { name: "published, on a board".into(), mark: Mark::Dots, points },
                );
            }
            Panel {
                x_label: "blocks".into(),
                y_label: y_label.into(),
                content: Content::Series(series),
            }
        };
        let rates = lines(" blocks", |point| point.phased.compute_gflops).collect();
        let times = lines(", phased", |point| 1e3 * point.phased.seconds)
            .chain(lines(", streamed", |point| 1e3 * point.streamed.seconds));
        Figure {
            title: format!("{}, at an assumed {} MHz", super::describe(workload), self.card.clock),
            panels: vec![
                panel("Gflop/s in compute", rates, |design| design.gflops),
                panel("ms a call", times.collect(), |design| design.milliseconds),
            ],
        }
    }
}

/// The published designs that ran this workload.
fn published(workload: &Workload) -> &'static [Published] {
    let size = (workload.cells(), workload.shape(), workload.form());
    if size == (864, Shape::PUBLISHED, Form::Dense) { &PUBLISHED } else { &[] }
}
