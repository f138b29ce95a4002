//! The flags of the neural network.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use cyclane_accel::data::npy;
use cyclane_accel::files;
use cyclane_accel::flags::{DramFlags, within};
use ndarray::Array2;

use super::{Run, report};
use crate::mlp::error::MIB;
use crate::mlp::{
    self, Activation, Architecture, BatchNorm, Conditions, Deployment, Error, Format, Lanes, Model,
    Network, Plan, Segments, Settings, Shape, Split,
};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Network")]
pub struct Flags {
    /// Your own model, .onnx, .safetensors or .npz [default: seeded weights]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// The sizes of a seeded network: its inputs, and each layer's neurons [default: 27-40-50-70-1200]
    #[arg(long, value_name = "N-N-…", conflicts_with = "model", value_parser = numbers)]
    layers: Option<Numbers>,
    /// Of seeded weights or a state dict: sigmoid, tanh, relu or linear; one for the hidden layers, or one for each layer [default: sigmoid for seeded weights]
    #[arg(long, value_name = "NAME,…", alias = "activations", value_delimiter = ',', value_parser = str::parse::<Activation>)]
    activation: Vec<Activation>,
    /// Which side of its activation a state dict's batch normalisation is on, if the file does not show it
    #[arg(long, value_enum, ignore_case = true, requires = "model")]
    batch_norm: Option<BatchNorm>,
    /// Your own rows × inputs, .npy or .csv [default: seeded, from -1 to 1]
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// The number of seeded rows
    #[arg(long, value_name = "N", default_value_t = 8, conflicts_with = "input")]
    rows: usize,
    /// The rows that the format and the scaling are chosen from [default: the inputs]
    #[arg(long, value_name = "FILE")]
    calibration: Option<PathBuf>,
    /// The seed of weights, rows and bit errors
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,

    #[command(flatten, next_help_heading = "Hardware")]
    settings: Settings,
    /// The number format
    #[arg(long, value_enum, ignore_case = true, default_value = "auto")]
    format: FormatFlag,
    /// The sigmoid's segments [default: fitted with --model, else published]
    #[arg(long, value_enum, ignore_case = true)]
    table: Option<Segments>,
    /// MAC lanes a board, shared by the layers [default: 5 in f32; in q16, up to 136 multipliers]
    #[arg(long, value_name = "N")]
    lanes: Option<usize>,
    /// Give each layer lanes of its own: one number for all, or one for each
    #[arg(long, value_name = "N,…", conflicts_with = "lanes", value_parser = numbers)]
    layer_lanes: Option<Numbers>,
    /// Where the weights come from
    #[arg(long, value_enum, ignore_case = true, default_value = "loaded")]
    weights: WeightsFlag,
    /// Block RAM for weights on each board
    #[arg(long, value_name = "MIB", default_value_t = Settings::default().memory as f64 / MIB, value_parser = within(0.001..=mlp::MAX_MEMORY as f64 / MIB))]
    memory: f64,

    #[command(flatten, next_help_heading = "Boards")]
    dram: DramFlags,
    /// The outputs of each board: fastest, even, or numbers such as 200,500,500
    #[arg(long, value_name = "HOW", default_value = "fastest", value_parser = split)]
    split: Split,
    /// How far the other boards' clocks are from the first's
    #[arg(long, value_name = "X", default_value_t = Conditions::default().ppm, value_parser = within(-1000.0..=1000.0f64))]
    ppm: f64,
    /// The chance that a cable inverts a bit
    #[arg(long, value_name = "R", default_value_t = 0.0, value_parser = within(0.0..=1.0f64))]
    bit_error_rate: f64,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum FormatFlag {
    /// For a model, the cheapest that keeps its answers on your rows; for seeded weights, q16
    Auto,
    /// IEEE 754 single precision
    F32,
    /// 16-bit fixed point, with formats chosen for each layer
    Q16,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum WeightsFlag {
    /// Read over AXI into RAM, from the exported image
    Loaded,
    /// Part of the Verilog, as ROM
    Fixed,
}

/// A list that is a single value to the parser.
type Numbers = Vec<usize>;

fn numbers(text: &str) -> Result<Numbers> {
    let number = |part: &str| part.trim().parse().with_context(|| format!("{part:?} is no count"));
    text.split([',', '-']).map(number).collect()
}

fn split(text: &str) -> Result<Split> {
    Ok(match text.to_ascii_lowercase().as_str() {
        "fastest" => Split::Fastest,
        "even" => Split::Even,
        _ => Split::Given(numbers(text).context("give fastest, even, or counts")?),
    })
}

impl Flags {
    /// The run that they ask for. For simulators that take only one clock, the boards may share it.
    pub(super) fn run(&self, shares_clock: bool) -> Result<Run> {
        let (settings, conditions) = (&self.settings(shares_clock)?, self.conditions()?);
        let (model, plan) = match &self.model {
            Some(path) => (self.read_model(path)?, None),
            None => {
                let plan = self.seeded_plan(settings)?;
                (Network::seeded(plan.shape(), self.seed).into(), Some(plan))
            }
        };
        let (rows, calibration) = self.read_rows(&model)?;
        let samples = calibration.as_ref().unwrap_or(&rows).view();
        let deployment = match plan {
            Some(plan) => Deployment::new(&model, plan, samples)?,
            None => {
                // Seeded rows say nothing of the values that the model is for.
                let is_real = self.input.is_some() || calibration.is_some();
                let real = if is_real { samples.nrows() } else { 0 };
                let is_auto = self.format == FormatFlag::Auto;
                let formats = if is_auto { Deployment::formats(real) } else { &[settings.format] };
                let other = (self.input.is_some() && calibration.is_some()).then(|| rows.view());
                let (deployment, agreement) =
                    Deployment::choose(&model, settings, formats, samples, other)
                        .map_err(|error| name_flag(error, None))?;
                // An export has no report to say these in.
                report::tell_choice(&model, &deployment, agreement, is_auto, real);
                deployment
            }
        };
        Ok(Run {
            source: self.model.as_ref().map(|path| path.display().to_string()),
            inputs: deployment.scaling.to_hardware(rows.view()),
            has_fixed_weights: self.weights == WeightsFlag::Fixed,
            model,
            rows,
            deployment,
            conditions,
        })
    }

    fn read_model(&self, path: &Path) -> Result<Model> {
        let (activations, batch_norm) = (self.activation.clone(), self.batch_norm);
        let model = Model::read_as(path, &Architecture { activations, batch_norm });
        let model = model.map_err(|error| name_flag(error, Some("--model")))?;
        model.data_files.iter().try_for_each(|path| files::reads("--model", path))?;
        Ok(model)
    }

    /// The inputs, and the rows of `--calibration`.
    fn read_rows(&self, model: &Model) -> Result<(Array2<f64>, Option<Array2<f64>>)> {
        let shape = model.network.shape();
        let rows = match &self.input {
            Some(path) => model.read_rows(path).context("--input")?,
            None => mlp::seeded_rows(self.rows, shape.inputs(), self.seed)?.mapv(f64::from),
        };
        let calibration = self.calibration.as_ref().map(|path| model.read_rows(path));
        let calibration = calibration.transpose().context("--calibration")?;
        let most = npy::MAX_ELEMENTS / shape.sizes().iter().copied().fold(1, usize::max);
        ensure!(
            calibration.iter().chain([&rows]).all(|rows| rows.nrows() <= most),
            "a run of this network takes up to {most} rows; split them over several"
        );
        Ok((rows, calibration))
    }

    /// The plan comes before the weights, as it refuses a network that is too large to make them for.
    fn seeded_plan(&self, settings: &Settings) -> Result<Plan> {
        let published = Shape::published();
        let sizes = self.layers.as_deref().unwrap_or(published.sizes());
        let usual = [if sizes.len() == 2 { Activation::Linear } else { Activation::Sigmoid }];
        let shape =
            Shape::new(sizes, if self.activation.is_empty() { &usual } else { &self.activation });
        let shape = shape.map_err(|error| name_flag(error, Some("--layers")))?;
        Plan::new(&shape, settings).map_err(|error| name_flag(error, None))
    }

    fn settings(&self, shares_clock: bool) -> Result<Settings> {
        let is_float = self.format == FormatFlag::F32;
        ensure!(is_float || !self.settings.flush_to_zero, "--flush-to-zero needs --format f32");
        ensure!(
            !is_float || self.calibration.is_none(),
            "--calibration needs --format auto or q16"
        );
        let usual = if self.model.is_some() { Segments::Fitted } else { Segments::Published };
        let per_layer = self.layer_lanes.clone().map(Lanes::PerLayer);
        Ok(Settings {
            format: if is_float { Format::F32 } else { Format::Q16 },
            segments: self.table.unwrap_or(usual),
            lanes: self.lanes.map(Lanes::Shared).or(per_layer).unwrap_or(Lanes::Published),
            memory: (self.memory * MIB) as u64,
            split: self.split.clone(),
            shares_clock,
            ..self.settings.clone()
        })
    }

    fn conditions(&self) -> Result<Conditions> {
        let Self { ppm, bit_error_rate, seed, dram: DramFlags { dram_latency }, .. } = *self;
        let is_possible = self.settings.boards != 1 || bit_error_rate == 0.0;
        ensure!(is_possible, "--bit-error-rate: one board has no link; add --boards");
        Ok(Conditions { ppm, bit_error_rate, dram_latency, seed, ..Conditions::default() })
    }
}

/// Puts the flag that `error` is about before it, or else the `usual` one.
fn name_flag(error: Error, usual: Option<&'static str>) -> anyhow::Error {
    let cause = match &error {
        Error::InFile { cause, .. } | Error::NeedsFloat(cause) => cause,
        error => error,
    };
    let flag = match cause {
        Error::NoActivations | Error::Activations { .. } => Some("--activation"),
        Error::BatchNormPlace { .. } => Some("--batch-norm"),
        Error::Memory { .. } => Some("--memory"),
        _ => usual,
    };
    flag.into_iter().fold(error.into(), anyhow::Error::context)
}
