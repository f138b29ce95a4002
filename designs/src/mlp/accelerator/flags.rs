//! The flags of the neural network.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use crate::mlp::{
    self, Across, Activation, Architecture, BatchNorm, Conditions, Deployment, Error, Format,
    Lanes, Model, Network, Plan, Segments, Settings, Shape, Split,
};
use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use cyclane_accel::data::npy;
use ndarray::Array2;

use super::{Run, report};
use cyclane_accel::files;
use cyclane_accel::prelude::*;

const MIB: f64 = (1 << 20) as f64;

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
    #[arg(long, value_name = "NAME,…", alias = "activations", value_delimiter = ',')]
    activation: Vec<Activation>,
    /// Which side of its activation a state dict's batch normalisation is on, if the file does not show it
    #[arg(long, value_enum, ignore_case = true, requires = "model")]
    batch_norm: Option<BatchNormFlag>,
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

    /// The number format
    #[arg(long, value_enum, ignore_case = true, default_value = "auto", help_heading = "Hardware")]
    format: FormatFlag,
    /// In f32, treat subnormals as zeros in products and sums
    #[arg(long, help_heading = "Hardware")]
    flush_to_zero: bool,
    /// The sigmoid's segments [default: fitted with --model, else published]
    #[arg(long, value_enum, ignore_case = true, help_heading = "Hardware")]
    table: Option<TableFlag>,
    /// MAC lanes a board, shared by the layers [default: 5 in f32; in q16, up to 136 multipliers]
    #[arg(long, value_name = "N", help_heading = "Hardware")]
    lanes: Option<usize>,
    /// Give each layer lanes of its own: one number for all, or one for each
    #[arg(long, value_name = "N,…", conflicts_with = "lanes", value_parser = numbers, help_heading = "Hardware")]
    layer_lanes: Option<Numbers>,
    /// What the lanes work on side by side
    #[arg(
        long,
        value_enum,
        ignore_case = true,
        default_value = "neurons",
        help_heading = "Hardware"
    )]
    across: AcrossFlag,
    /// Where the weights come from
    #[arg(
        long,
        value_enum,
        ignore_case = true,
        default_value = "loaded",
        help_heading = "Hardware"
    )]
    weights: WeightsFlag,
    /// Block RAM for weights on each board
    #[arg(long, value_name = "MIB", default_value_t = Settings::default().memory as f64 / MIB, help_heading = "Hardware")]
    memory: f64,
    /// Values in a beat of the input stream [default: as the lanes need]
    #[arg(long, value_name = "N", help_heading = "Hardware")]
    input_width: Option<usize>,
    /// Values in a beat of the results [default: as the lanes need]
    #[arg(long, value_name = "N", help_heading = "Hardware")]
    output_width: Option<usize>,

    /// 1 to 4
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Boards")]
    boards: usize,
    /// The outputs of each board: fastest, even, or numbers such as 200,500,500
    #[arg(long, value_name = "HOW", default_value = "fastest", value_parser = split, help_heading = "Boards")]
    split: Split,
    /// Serial lanes a link, 1 to 4
    #[arg(long, value_name = "N", default_value_t = Settings::default().link_lanes, help_heading = "Boards")]
    link_lanes: usize,
    /// The delay of each cable
    #[arg(long, value_name = "CYCLES", default_value_t = Settings::default().cable, help_heading = "Boards")]
    cable: usize,
    /// Put the reliable layer on the links
    #[arg(long, help_heading = "Boards")]
    reliable: bool,
    /// How far the other boards' clocks are from the first's
    #[arg(long, value_name = "X", default_value_t = Conditions::default().ppm, help_heading = "Boards")]
    ppm: f64,
    /// The chance that a cable inverts a bit
    #[arg(long, value_name = "R", default_value_t = 0.0, help_heading = "Boards")]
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

#[derive(Clone, Copy, ValueEnum)]
enum BatchNormFlag {
    /// Sums, normalisation, activation
    Before,
    /// Sums, activation, normalisation
    After,
}

#[derive(Clone, Copy, ValueEnum)]
enum TableFlag {
    /// The six segments of Li Shen (2008), within 1.6e-3
    Published,
    /// Within 1e-4 in q16, and 1e-6 in f32
    Fitted,
}

#[derive(Clone, Copy, ValueEnum)]
enum AcrossFlag {
    /// One input of many neurons
    Neurons,
    /// Many inputs of one neuron, into an adder tree
    Inputs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum WeightsFlag {
    /// Read over AXI into RAM, from the exported image
    Loaded,
    /// Part of the Verilog, as ROM
    Fixed,
}

/// A list that is a single value to the parser.
#[derive(Clone)]
struct Numbers(Vec<usize>);

fn numbers(text: &str) -> Result<Numbers> {
    let number = |part: &str| part.trim().parse().with_context(|| format!("{part:?} is no count"));
    text.split([',', '-']).map(number).collect::<Result<_>>().map(Numbers)
}

fn split(text: &str) -> Result<Split> {
    Ok(match text.to_ascii_lowercase().as_str() {
        "fastest" => Split::Fastest,
        "even" => Split::Even,
        _ => {
            Split::Given(numbers(text).context("give fastest, even, or a count for each board")?.0)
        }
    })
}

impl Flags {
    pub(super) fn run(&self, settings: &Settings) -> Result<Run> {
        let conditions = self.conditions()?;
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
                let formats = match self.format {
                    FormatFlag::Auto => Deployment::formats(real),
                    _ => &[settings.format],
                };
                let other = (self.input.is_some() && calibration.is_some()).then(|| rows.view());
                let (deployment, agreement) =
                    Deployment::choose(&model, settings, formats, samples, other)
                        .map_err(name_flag)?;
                // An export has no report to say these in.
                let choice = report::Choice { is_auto: self.format == FormatFlag::Auto, real };
                for note in report::notes(&model, &deployment, agreement, choice) {
                    cyclane_accel::report::tell(note);
                }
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
        let batch_norm = self.batch_norm.map(|place| match place {
            BatchNormFlag::Before => BatchNorm::BeforeActivation,
            BatchNormFlag::After => BatchNorm::AfterActivation,
        });
        let architecture = Architecture { activations: self.activation.clone(), batch_norm };
        let model = Model::read_as(path, &architecture).map_err(|error| {
            let flag = match &error {
                Error::InFile { cause, .. } => match **cause {
                    Error::NoActivations | Error::List { .. } => "--activation",
                    Error::BatchNormPlace { .. } => "--batch-norm",
                    _ => "--model",
                },
                _ => "--model",
            };
            anyhow::Error::new(error).context(flag)
        })?;
        model.data_files.iter().try_for_each(|path| files::reads("--model", path))?;
        Ok(model)
    }

    /// The inputs, and the rows of `--calibration`.
    fn read_rows(&self, model: &Model) -> Result<(Array2<f64>, Option<Array2<f64>>)> {
        let shape = model.network.shape();
        let rows = match &self.input {
            Some(path) => model.read_rows(path).context("--input")?,
            None => mlp::seeded_rows(self.rows, shape.inputs(), self.seed)
                .context("--rows")?
                .mapv(f64::from),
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
        let sizes = self.layers.as_ref().map_or(published.sizes(), |sizes| &sizes.0);
        let shape = match self.activation[..] {
            [] if sizes.len() == 2 => Shape::new(sizes, &[Activation::Linear]),
            [] => Shape::new(sizes, &[Activation::Sigmoid]),
            _ => Shape::new(sizes, &self.activation),
        };
        Plan::new(&shape.map_err(name_flag)?, settings).map_err(name_flag)
    }

    pub(super) fn settings(&self) -> Result<Settings> {
        let is_float = self.format == FormatFlag::F32;
        ensure!(is_float || !self.flush_to_zero, "--flush-to-zero needs --format f32");
        ensure!(
            !is_float || self.calibration.is_none(),
            "--calibration needs --format auto or q16"
        );
        within("--memory", self.memory, 0.001..=mlp::MAX_MEMORY as f64 / MIB)?;
        let Self {
            flush_to_zero,
            boards,
            link_lanes,
            cable,
            reliable,
            input_width,
            output_width,
            ..
        } = *self;
        Ok(Settings {
            format: if is_float { Format::F32 } else { Format::Q16 },
            segments: match (self.table, &self.model) {
                (Some(TableFlag::Published), _) | (None, None) => Segments::Published,
                (Some(TableFlag::Fitted), _) | (None, Some(_)) => Segments::Fitted,
            },
            lanes: match (self.lanes, &self.layer_lanes) {
                (Some(lanes), _) => Lanes::Shared(lanes),
                (None, Some(list)) => Lanes::PerLayer(list.0.clone()),
                (None, None) => Lanes::Published,
            },
            across: match self.across {
                AcrossFlag::Neurons => Across::Neurons,
                AcrossFlag::Inputs => Across::Inputs,
            },
            split: self.split.clone(),
            memory: (self.memory * MIB) as u64,
            shares_clock: false,
            flush_to_zero,
            boards,
            link_lanes,
            cable,
            reliable,
            input_width,
            output_width,
        })
    }

    fn conditions(&self) -> Result<Conditions> {
        let Self { ppm, bit_error_rate, seed, .. } = *self;
        within("--ppm", ppm, -1000.0..=1000.0)?;
        within("--bit-error-rate", bit_error_rate, 0.0..=1.0)?;
        ensure!(
            self.boards != 1 || bit_error_rate == 0.0,
            "--bit-error-rate: one board has no link; add --boards"
        );
        Ok(Conditions { ppm, bit_error_rate, seed, ..Conditions::default() })
    }
}

fn within(flag: &str, value: f64, range: RangeInclusive<f64>) -> Result<()> {
    let (least, most) = (range.start(), range.end());
    ensure!(range.contains(&value), "{flag} is {value}; it must be from {least} to {most}");
    Ok(())
}

/// Puts the flag that `error` is about before it.
fn name_flag(error: Error) -> anyhow::Error {
    let cause = if let Error::NeedsFloat(cause) = &error { cause } else { &error };
    let flag = match cause {
        Error::Count { what, .. } | Error::Uneven { what, .. } | Error::List { what, .. } => {
            match *what {
                "boards" => "--boards",
                "lanes of a link" => "--link-lanes",
                "cycles of cable" => "--cable",
                "MAC lanes" => "--lanes or --layer-lanes",
                "numbers of lanes" => "--layer-lanes",
                "inputs in a beat" => "--input-width",
                "results in a beat" => "--output-width",
                "activations" => "--activation",
                _ => "--layers",
            }
        }
        Error::Split(_) => "--boards, --split",
        Error::Memory { .. } => "--memory",
        _ => return error.into(),
    };
    anyhow::Error::new(error).context(flag)
}
