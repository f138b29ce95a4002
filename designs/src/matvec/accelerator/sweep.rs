//! `cyclane sweep matvec`: one workload on systems of more and more blocks, under both schedules.

use std::collections::BTreeSet;

use cyclane_accel::Sweep;
use cyclane_accel::files::Destination;
use cyclane_accel::plot::{Content, Figure, Mark, Panel, PlotFile, Series};
use cyclane_accel::prelude::*;
use cyclane_accel::report::{Report, count};

use super::board::{Card, Rates};
use super::{data, hardware};
use crate::matvec::job::Schedule;
use crate::matvec::reference::{is_bit_equal, reference};
use crate::matvec::settings::Settings;
use crate::matvec::shape::{Form, Shape};
use crate::matvec::system;
use crate::matvec::workload::Workload;
use crate::parts::sweep::{SweepRow, sweep};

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

impl Sweep for Flags {
    const NAME: &str = "matvec";
    const ABOUT: &str = "Blocks and cells a block, beside the published designs";

    fn execute(&self) -> Result<Report> {
        let plot_file = self.plot.as_deref().map(PlotFile::create).transpose()?;
        let (workload, systems) = self.data.workload(|size| self.systems(size))?;
        let expected = reference(&workload, systems[0].1.block.arithmetic);
        let heading = format!(
            "{}\n{}, at an assumed {} MHz\n\n\
             blocks  cells  compute cycles  of peak  Gflop/s  phased cycles       ms  streamed cycles       ms\n",
            data::describe(&workload),
            self.card.describe(),
            self.card.clock
        );
        let (netlist, mut points) =
            (|top: &str, settings| Ok(system::netlist(top, settings)?), Vec::new());
        let mut report = sweep(Self::NAME, heading, &systems, netlist, |_, settings, host| {
            let schedules = [Schedule::Phased, Schedule::Streamed];
            let calls = self.card.run(&workload, &schedules, false, host)?;
            let [phased, streamed] =
                [0, 1].map(|n| self.card.rates(&workload, settings, &calls[n]));
            let cycles = [calls[0].cycles.compute, calls[0].cycles.total, calls[1].cycles.total];
            let [compute, in_turn, overlapped] = cycles.map(|n| count(n as f64).to_string());
            let text = format!(
                "{:>6} {:>6} {compute:>15} {:>7.1}% {:>8.2} {in_turn:>14} {:>8.3} {overlapped:>16} {:>8.3}",
                settings.blocks,
                settings.block.cells,
                100.0 * phased.of_peak,
                phased.compute_gflops,
                1e3 * phased.seconds,
                1e3 * streamed.seconds,
            );
            let json = json!({
                "blocks": settings.blocks,
                "cells_per_block": settings.block.cells,
                "ports": settings.ports,
                "compute_cycles": cycles[0],
                "fraction_of_peak": phased.of_peak,
                "phased_cycles": cycles[1],
                "streamed_cycles": cycles[2],
            });
            points.push(Point { settings, phased, streamed });
            let matches_reference = calls.iter().all(|call| is_bit_equal(&call.output, &expected));
            Ok(SweepRow { text, json, matches_reference })
        })?;

        let published = published(&workload);
        if !published.is_empty() {
            report.text += "\nPublished, in f64. These are timed on a board and include the host's copies, which ours leave out:\n";
        }
        for Published { name, blocks, cells, clock, gflops, milliseconds } in published {
            let design = format!("{name}, {clock} MHz");
            report.text += &format!(
                "{blocks:>6} {cells:>6} {design:>24} {gflops:>8.2} {milliseconds:>23.1}\n"
            );
        }
        plot_file.map_or(Ok(()), |file| file.draw(&self.figure(&workload, &points)))?;
        Ok(report)
    }
}

impl Flags {
    /// By cells a block, and then by blocks. One with fewer blocks than `--ports` has a port for each.
    fn systems(&self, size: data::WorkloadSize) -> Result<Vec<(String, Settings)>> {
        let [blocks, cells] = [&self.blocks, &self.cells_per_block].map(BTreeSet::from_iter);
        let mut systems = Vec::new();
        for (&cells, &blocks) in cells.iter().flat_map(|&c| blocks.iter().map(move |&b| (c, b))) {
            let settings = self.hardware.for_blocks(blocks).settings(size, blocks, Some(cells))?;
            systems.push((hardware::describe(settings), settings));
        }
        Ok(systems)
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
        let panel = |y_label: &str, series: Vec<Series>, y: fn(&Published) -> f64| {
            let points =
                Vec::from_iter(published(workload).iter().map(|p| (p.blocks as f64, y(p))));
            let dots = Series { name: "published, on a board".into(), mark: Mark::Dots, points };
            let dots = Some(dots).filter(|dots| !dots.points.is_empty());
            Panel::new("blocks", y_label, Content::Series(dots.into_iter().chain(series).collect()))
        };
        let rates = lines(" blocks", |point| point.phased.compute_gflops).collect();
        let times = lines(", phased", |point| 1e3 * point.phased.seconds)
            .chain(lines(", streamed", |point| 1e3 * point.streamed.seconds));
        Figure {
            title: format!("{}, at an assumed {} MHz", data::describe(workload), self.card.clock),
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
