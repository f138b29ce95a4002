//! The command `synth`.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cyclane_export::synth::{self, Hierarchy, LogicPath, Mapped, Rate, Usage};
use cyclane_export::{Device, Family, Resources};
use cyclane_hdl::Netlist;
use indicatif::ProgressBar;
use serde_json::{Value, json};

use super::boards;
use crate::accelerator::{Accelerator, top_name};
use crate::block::{self, Block};
use crate::files::{self, Destination, Pending};
use crate::report::{Report, count, table};
use crate::warn;

const KEYS: [&str; 5] = ["lut", "ff", "dsp", "bram18", "uram"];

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Synthesis")]
pub struct Flags {
    /// vu9p, ku115, zu9eg, 7z045, cyclone-v or ecp5
    #[arg(long, value_name = "PART", value_parser = device)]
    device: Device,
    /// Map all as one module: a little smaller, much slower, and with no table of modules
    #[arg(long)]
    flatten: bool,
    /// For the ECP5, only count, and neither place nor route
    #[arg(long)]
    no_route: bool,
    /// Write the mapped netlist as Verilog: .v, .sv or .vg
    #[arg(long, value_name = "FILE")]
    netlist: Option<Destination>,
}

fn device(name: &str) -> Result<Device> {
    let names = Device::ALL.map(|device| device.name).join(", ");
    Device::find(name).with_context(|| format!("choose one of {names}"))
}

pub fn design<A: Accelerator>(flags: &Flags, design: &A::Flags) -> Result<Report> {
    flags.report(&boards(&A::new(design)?, &top_name(A::NAME))?)
}

pub fn block<B: Block>(flags: &Flags, block: &B) -> Result<Report> {
    flags.report(&[block::netlist(block, &top_name(B::NAME))?])
}

/// One board. It has rates if it was routed.
struct Board {
    mapped: Mapped,
    rates: Vec<Rate>,
}

impl Flags {
    fn report(&self, netlists: &[Netlist]) -> Result<Report> {
        ensure!(
            self.netlist.is_none() || netlists.len() == 1,
            "--netlist holds one board; leave it out, or ask for one"
        );
        let pending = |path| {
            files::check_extension(path, &["v", "sv", "vg"]).context("--netlist")?;
            Pending::create("--netlist", path)
        };
        let file = self.netlist.as_deref().map(pending).transpose()?;
        let mut routes = self.device.family == Family::Ecp5 && !self.no_route;
        if let Some(error) = routes.then(synth::router).and_then(Result::err) {
            warn!("no clock rate, as {error}");
            routes = false;
        }
        let spinner = ProgressBar::new_spinner();
        spinner.enable_steady_tick(Duration::from_millis(200));
        let boards: Result<Vec<Board>> =
            netlists.iter().map(|netlist| self.board(netlist, routes, &spinner)).collect();
        spinner.finish_and_clear();
        let boards = boards?;
        if let Some(file) = file {
            file.fill(|out| Ok(out.write_all(boards[0].mapped.verilog()?.as_bytes())?))?;
        }

        let fits = boards.iter().all(|board| board.mapped.fits());
        let mut json = json!({ "device": self.device.name, "part": self.device.part });
        for (index, key) in KEYS.into_iter().enumerate() {
            json[key] =
                boards.iter().map(|board| board.mapped.total().amounts()[index]).max().into();
        }
        json["fits"] = fits.into();
        json["mhz"] = boards
            .iter()
            .flat_map(|board| &board.rates)
            .map(|rate| rate.mhz)
            .reduce(f64::min)
            .into();
        json["capacity"] = amounts(json!({}), self.device.capacity);
        json["boards"] = boards.iter().map(Board::json).collect();
        let text = Vec::from_iter(boards.iter().map(|board| self.text(board))).join("\n");
        Ok(Report { text, json, passed: fits })
    }

    fn board(&self, netlist: &Netlist, routes: bool, spinner: &ProgressBar) -> Result<Board> {
        spinner.set_message(format!("mapping {}", netlist.top().name));
        let mapped = synth::map(
            netlist,
            self.device,
            if self.flatten { Hierarchy::Flat } else { Hierarchy::Kept },
        )?;
        spinner.set_message(format!("routing {}", netlist.top().name));
        let rates = if routes && mapped.fits() { synth::route(netlist)? } else { Vec::new() };
        Ok(Board { mapped, rates })
    }

    fn text(&self, Board { mapped, rates }: &Board) -> String {
        let Device { name, part, capacity, family } = self.device;
        let labels = [
            "LUT",
            "FF",
            "DSP",
            if family == Family::CycloneV { "M10K" } else { "BRAM18" },
            "URAM",
        ];
        let columns = if capacity.uram > 0 { 5 } else { 4 };
        let number = |value: u64| count(value as f64).to_string();

        let width = mapped.modules.iter().map(|module| module.name.len()).fold(6, usize::max);
        let line = |name: &str, instances: &str, cells: &[String]| {
            let cells: String = cells[..columns].iter().map(|cell| format!(" {cell:>9}")).collect();
            format!("{name:width$} {instances:>9}{cells}\n")
        };
        let mut modules = Vec::from_iter(&mapped.modules);
        modules[1..]
            .sort_by_key(|module| std::cmp::Reverse(module.instances * module.resources.lut));
        let row = |module: &Usage| {
            line(&module.name, &number(module.instances), &module.resources.amounts().map(number))
        };
        let heading = line("module", "instances", &labels.map(String::from));
        let by_module = match modules.len() {
            1 => String::new(),
            _ => format!(
                "One instance of each module, with all below it:\n{heading}{}\n",
                String::from_iter(modules.into_iter().map(row))
            ),
        };

        let method = if self.flatten { "flat" } else { "each module mapped once" };
        let mut rows = vec![
            ("top", mapped.modules[0].name.clone()),
            ("device", format!("{name} ({part}), by Yosys, {method}")),
        ];
        for (label, (used, most)) in labels
            .into_iter()
            .zip(mapped.total().amounts().into_iter().zip(capacity.amounts()))
            .take(columns)
        {
            rows.push((
                label,
                format!(
                    "{} of {} ({:.1}%)",
                    number(used),
                    number(most),
                    100.0 * used as f64 / most as f64
                ),
            ));
        }
        rows.extend(
            mapped.uncounted().map(|(kind, cells)| ("uncounted", format!("{cells} × {kind}"))),
        );
        let LogicPath { from, to, luts, carries, dsps, .. } = &mapped.deepest;
        rows.push((
            "deepest",
            format!("{luts} LUT, {carries} carry and {dsps} DSP cells, from {from} to {to}"),
        ));
        for Rate { clock, mhz, from, to, .. } in rates {
            rows.push((
                "clock",
                format!("{clock} reaches {mhz:.1} MHz in nextpnr, limited from {from} to {to}"),
            ));
        }
        rows.push(("result", if mapped.fits() { "fits" } else { "DOES NOT FIT" }.to_owned()));
        by_module + &table(&rows)
    }
}

impl Board {
    fn json(&self) -> Value {
        let module = |module: &Usage| {
            amounts(json!({ "name": module.name, "instances": module.instances }), module.resources)
        };
        let rate = |Rate { clock, mhz, from, to, .. }: &Rate| json!({ "name": clock, "mhz": mhz, "from": from, "to": to });
        let LogicPath { from, to, luts, carries, dsps, .. } = &self.mapped.deepest;
        json!({
            "top": self.mapped.modules[0].name,
            "fits": self.mapped.fits(),
            "modules": Vec::from_iter(self.mapped.modules.iter().map(module)),
            "cells": self.mapped.modules[0].cells,
            "deepest_path": { "from": from, "to": to, "luts": luts, "carries": carries, "dsps": dsps },
            "clocks": Vec::from_iter(self.rates.iter().map(rate)),
        })
    }
}

/// `object`, with a key for each of `resources`.
fn amounts(mut object: Value, resources: Resources) -> Value {
    KEYS.into_iter().zip(resources.amounts()).for_each(|(key, amount)| object[key] = amount.into());
    object
}
