//! The sigmoid design.

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cyclane::designs::npy::{self, Reader};
use cyclane::designs::sigmoid::{Driver, Unit};
use cyclane::ip::sigmoid::{Formats, Function, Sigmoid, Table};
use cyclane::prelude::*;
use ndarray::{ArrayView, IxDyn};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use serde_json::json;

use crate::design::{Design, Fault, Host, Job, Verdict};
use crate::plot::{Content, Figure, Mark, Panel, Series};
use crate::report::count;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Workload")]
pub struct Flags {
    /// The segments [default: published, or fitted for tanh and with --error]
    #[arg(long, value_enum, ignore_case = true)]
    table: Option<Source>,
    /// What to approximate
    #[arg(long, value_enum, default_value = "logistic", ignore_case = true)]
    function: Curve,
    /// The largest error that a fitted table may have [default: 1e-4, or 5e-3 in the published format]
    #[arg(long, value_name = "E", allow_hyphen_values = true)]
    error: Option<f64>,
    /// The numbers that go in and come out
    #[arg(long, value_enum, default_value = "q16", ignore_case = true)]
    format: Numbers,
    /// Your own inputs: floats, in any shape [default: all 65,536 values of a 16-bit input, rising]
    #[arg(long, value_name = "X.npy")]
    input: Option<PathBuf>,
    /// Shuffle the 65,536 inputs with this seed
    #[arg(long, value_name = "N", conflicts_with = "input")]
    seed: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Source {
    /// The six segments of Li Shen (2008)
    Published,
    /// Segments fitted to --error
    Fitted,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Curve {
    #[value(alias = "sigmoid")]
    Logistic,
    Tanh,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Numbers {
    /// s4.11 in; u1.15 out, or s0.15 for tanh
    Q16,
    /// s10.5 in and s7.8 out, as in Li Shen (2008)
    Published,
    F32,
    F64,
}

impl Design for Flags {
    const NAME: &str = "sigmoid";
    const ABOUT: &str = "The logistic function or tanh from quadratic segments, one result a cycle";
    const HAS_PLOT: bool = true;
    type Job = Run;

    fn job(&self) -> Result<Run> {
        let function = match self.function {
            Curve::Logistic => Function::Logistic,
            Curve::Tanh => Function::Tanh,
        };
        let (formats, usual_error) = match self.format {
            Numbers::Published => (Formats::PUBLISHED, 5e-3),
            _ => (Formats::of(function), 1e-4),
        };
        let bound = match (self.table, function, self.error) {
            (None | Some(Source::Published), Function::Logistic, None) => None,
            (Some(Source::Published), ..) => bail!(
                "--table published is one fixed table of the logistic function; \
                 use --table fitted with --error or --function tanh"
            ),
            _ => Some(self.error.unwrap_or(usual_error)),
        };
        let table = || bound.map_or(Ok(Table::published()), |error| Table::fit(function, error));
        let unit = match (self.format, bound) {
            (Numbers::F32, _) => table().map(Unit::F32),
            (Numbers::F64, _) => table().map(Unit::F64),
            (_, Some(error)) => Sigmoid::fit(function, error, formats).map(Unit::Fixed),
            (_, None) => Sigmoid::new(&Table::published(), formats).map(Unit::Fixed),
        };
        let unit = unit.context("--error")?;

        let (shape, mut x) = match &self.input {
            Some(path) => read(path, &unit).context("--input")?,
            None => {
                (vec![1 << 16], formats.input.steps().map(|x| formats.input.number(x)).collect())
            }
        };
        if let Some(seed) = self.seed {
            x.shuffle(&mut rand_chacha::ChaCha8Rng::seed_from_u64(seed));
        }
        let range = formats.input.number(*formats.input.steps().start()).abs();
        let saturates = |x: &&f64| matches!(unit, Unit::Fixed(_)) && !(-range..range).contains(*x);
        let saturated = x.iter().filter(saturates).count();
        x.iter_mut().for_each(|x| *x = unit.round(*x));
        let plotted = if self.input.is_some() { f64::INFINITY } else { 16.0 };
        Ok(Run { unit, bound, shape, x, saturated, plotted })
    }
}

/// The shape of an array, and its values in C order.
fn read(path: &Path, unit: &Unit) -> Result<(Vec<usize>, Vec<f64>)> {
    let (array, name) = (Reader::<IxDyn>::open(path)?.floats()?, path.display());
    ensure!(!array.is_empty(), "{name} holds no values; save at least one");
    if let (Unit::Fixed(_), Some(index)) = (unit, array.iter().position(|x| x.is_nan())) {
        bail!(
            "{name}: element {index} is NaN, which fixed point lacks; remove it, or use --format f32"
        );
    }
    Ok((array.shape().into(), array.into_iter().collect()))
}

pub struct Run {
    unit: Unit,
    /// The error that the table was fitted to, unless it is the published one.
    bound: Option<f64>,
    shape: Vec<usize>,
    /// The inputs, rounded to their format.
    x: Vec<f64>,
    /// How many lay outside its range.
    saturated: usize,
    /// The greatest `|x|` in the plot. Most of a wide format lies where the curve is flat.
    plotted: f64,
}

impl Run {
    /// Each input, with how far its result lies from the true function.
    fn errors(&self, y: &[f64]) -> impl Iterator<Item = (f64, f64)> {
        self.x.iter().zip(y).map(|(&x, y)| (x, y - self.unit.function().at(x)))
    }

    /// The table's segments, and its formats in words.
    fn details(&self) -> (usize, String) {
        match &self.unit {
            Unit::Fixed(sigmoid) => {
                let Formats { input, output, .. } = sigmoid.formats();
                (sigmoid.segments().len(), format!("{input} to {output}"))
            }
            Unit::F32(table) => (table.segments().len(), Format::F32.to_string()),
            Unit::F64(table) => (table.segments().len(), Format::F64.to_string()),
        }
    }
}

impl Job for Run {
    type Output = Vec<f64>;

    fn describe(&self) -> String {
        let (function, (segments, formats)) = (self.unit.function(), self.details());
        let source =
            self.bound.map_or("as published".into(), |error| format!("fitted to {error:e}"));
        let inputs = count(self.x.len() as f64);
        format!("{function}, {segments} segments {source}, {formats}, {inputs} inputs")
    }

    fn netlist(&self, top: &str) -> Result<Netlist> {
        Ok(self.unit.netlist(top)?)
    }

    fn simulate(&self, Host { sim, step, .. }: Host<'_>) -> Result<Vec<f64>> {
        let mut driver = Driver::new(sim, &self.unit, &self.x)?;
        while !driver.is_done() {
            driver.drive(sim).map_err(|error| Fault(error.to_string()))?;
            step(sim, driver.progress())?;
        }
        Ok(driver.finish())
    }

    fn judge(&self, y: &Vec<f64>, _: u64) -> Verdict {
        let same = |a: f64, b: f64| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
        let matches = self.x.iter().zip(y).all(|(&x, &y)| same(y, self.unit.reference(x)));
        let errors = self.errors(y).filter(|(_, error)| !error.is_nan());
        let worst = errors.map(|(x, error)| (x, error.abs())).max_by(|a, b| a.1.total_cmp(&b.1));
        let mut rows = Vec::from_iter(worst.map(|(x, error)| {
            ("error", format!("at most {error:.3e} from the true function, at x = {x:.4}"))
        }));
        if self.saturated > 0 {
            let saturated = count(self.saturated as f64);
            rows.push(("saturated", format!("{saturated} of the inputs, which lay out of range")));
        }
        let json = json!({
            "table": if self.bound.is_some() { "fitted" } else { "published" },
            "function": self.unit.function().to_string(),
            "segments": self.details().0,
            "max_error": worst.map(|(_, error)| error),
            "saturated_inputs": self.saturated,
        });
        Verdict { matches_reference: Some(matches), rows, json }
    }

    fn write(&self, y: &Vec<f64>, out: &mut BufWriter<&File>) -> Result<()> {
        Ok(npy::write(out, ArrayView::from_shape(&self.shape[..], y)?)?)
    }

    fn plot(&self, y: &Vec<f64>) -> Option<Figure> {
        let mark = if y.len() > 1_000 { Mark::Line } else { Mark::Dots };
        let panel = |y_label: &str, name: &str, mut points: Vec<(f64, f64)>| {
            points.retain(|(x, _)| x.abs() <= self.plotted);
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            let content = Content::Series(vec![Series { name: name.into(), mark, points }]);
            Panel { x_label: "x".into(), y_label: y_label.into(), content }
        };
        let curve = self.x.iter().copied().zip(y.iter().copied()).collect();
        let panels = vec![
            panel("y", "hardware", curve),
            panel("error", "y − true value", self.errors(y).collect()),
        ];
        Some(Figure { title: self.describe(), panels })
    }
}
