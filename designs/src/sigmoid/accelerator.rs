//! The unit on the command line: its flags, its report and its plot.

use std::io::Write;
use std::path::{Path, PathBuf};

use cyclane_accel::data::npy::{self, Reader};
use cyclane_accel::flags::{Choices, one_of};
use cyclane_accel::plot::{Content, Figure, Mark, Panel, Series};
use cyclane_accel::prelude::*;
use cyclane_accel::report::count;
use cyclane_ip::sigmoid::{Formats, Function, Sigmoid, Table};
use ndarray::{ArrayView, IxDyn};
use rand::SeedableRng;
use rand::seq::SliceRandom;

use super::unit::Unit;
use crate::parts::stream::stream_through;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Workload")]
pub struct Flags {
    /// The segments [default: published, or fitted for tanh and with --error]
    #[arg(long, value_enum, ignore_case = true)]
    table: Option<TableFlag>,
    /// What to approximate
    #[arg(long, value_parser = one_of(FUNCTIONS), default_value = "logistic", ignore_case = true)]
    function: Function,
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
enum TableFlag {
    /// The six segments of Li Shen (2008)
    Published,
    /// Segments fitted to --error
    Fitted,
}

const FUNCTIONS: Choices<Function> = &[
    ("logistic", Function::Logistic, "1 / (1 + exp(−x))"),
    ("sigmoid", Function::Logistic, "The same"),
    ("tanh", Function::Tanh, "The hyperbolic tangent"),
];

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Numbers {
    /// s4.11 in; u1.15 out, or s0.15 for tanh
    Q16,
    /// s10.5 in and s7.8 out, as in Li Shen (2008)
    Published,
    F32,
    F64,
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

/// A unit, and the inputs for it.
pub struct Approximation {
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

impl Approximation {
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

impl Accelerator for Approximation {
    const NAME: &str = "sigmoid";
    const ABOUT: &str = "The logistic function or tanh from quadratic segments, one result a cycle";
    const HAS_PLOT: bool = true;
    type Flags = Flags;
    type Output = Vec<f64>;

    fn new(flags: &Flags) -> Result<Self> {
        let function = flags.function;
        let (formats, usual_error) = match flags.format {
            Numbers::Published => (Formats::PUBLISHED, 5e-3),
            _ => (Formats::of(function), 1e-4),
        };
        let bound = match (flags.table, function, flags.error) {
            (None | Some(TableFlag::Published), Function::Logistic, None) => None,
            (Some(TableFlag::Published), ..) => bail!(
                "--table published is one fixed table of the logistic function; \
                 use --table fitted with --error or --function tanh"
            ),
            _ => Some(flags.error.unwrap_or(usual_error)),
        };
        let table = || bound.map_or(Ok(Table::published()), |error| Table::fit(function, error));
        let unit = match (flags.format, bound) {
            (Numbers::F32, _) => table().map(Unit::F32),
            (Numbers::F64, _) => table().map(Unit::F64),
            (_, Some(error)) => Sigmoid::fit(function, error, formats).map(Unit::Fixed),
            (_, None) => Sigmoid::new(&Table::published(), formats).map(Unit::Fixed),
        };
        let unit = unit.context("--error")?;

        let (shape, mut x) = match &flags.input {
            Some(path) => read(path, &unit).context("--input")?,
            None => {
                (vec![1 << 16], formats.input.steps().map(|x| formats.input.number(x)).collect())
            }
        };
        if let Some(seed) = flags.seed {
            x.shuffle(&mut rand_chacha::ChaCha8Rng::seed_from_u64(seed));
        }
        let range = formats.input.number(*formats.input.steps().start()).abs();
        let saturates = |x: &&f64| matches!(unit, Unit::Fixed(_)) && !(-range..range).contains(*x);
        let saturated = x.iter().filter(saturates).count();
        x.iter_mut().for_each(|x| *x = unit.round(*x));
        let plotted = if flags.input.is_some() { f64::INFINITY } else { 16.0 };
        Ok(Self { unit, bound, shape, x, saturated, plotted })
    }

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

    fn simulate(&self, host: Host<'_>) -> Result<Vec<f64>> {
        let (x, y) = (host.sim.input::<Bits>("x_data")?, host.sim.output::<Bits>("y_data")?);
        let words = Vec::from_iter(self.x.iter().map(|&x| self.unit.encode(x)));
        let offer = |sim: &mut Simulator, &word: &u64| sim.set_limbs(x, |_| word);
        let take = |sim: &mut Simulator| sim.get_limbs(y).next().unwrap_or(0);
        let results = stream_through(host, &words, offer, take)?;
        Ok(results.into_iter().map(|word| self.unit.decode(word)).collect())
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

    fn write(&self, y: &Vec<f64>, out: &mut dyn Write) -> Result<()> {
        Ok(npy::write(out, ArrayView::from_shape(&self.shape[..], y)?)?)
    }

    fn plot(&self, y: &Vec<f64>) -> Option<Figure> {
        let mark = if y.len() > 1_000 { Mark::Line } else { Mark::Dots };
        let panel = |y_label: &str, name: &str, mut points: Vec<(f64, f64)>| {
            points.retain(|(x, _)| x.abs() <= self.plotted);
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            Panel::new(
                "x",
                y_label,
                Content::Series(vec![Series { name: name.into(), mark, points }]),
            )
        };
        let curve = self.x.iter().copied().zip(y.iter().copied()).collect();
        let panels = vec![
            panel("y", "hardware", curve),
            panel("error", "y − true value", self.errors(y).collect()),
        ];
        Some(Figure { title: self.describe(), panels })
    }
}
