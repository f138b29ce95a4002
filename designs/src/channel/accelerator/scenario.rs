//! The flags of a generated channel, and the TOML file that holds the same.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::error::{ContextKind, ErrorKind};
use clap::{Args, FromArgMatches};
use cyclane_accel::data::read_file;
use cyclane_accel::flags::{Choices, one_of};
use cyclane_import::text::decode;
use toml::de::{DeTable, DeValue};

use super::quantity::{self, Grid, Numbers};
use crate::channel::model::Model;
use crate::channel::model::cdl::{Panel, Pattern};
use crate::channel::model::tdl::Correlation;
use crate::channel::scenario::Scenario;

/// The most bytes in a file, which is room for two matrices of 1,024 antennas.
const MOST_BYTES: u64 = 1 << 26;

/// Changes to a [`Scenario`].
#[derive(clap::Args, Default, PartialEq)]
#[group(skip)]
pub struct Flags {
    /// The channel model of TR 38.901: cdl-a to cdl-e, or tdl-a to tdl-e [default: cdl-b]
    #[arg(long, value_parser = str::parse::<Model>)]
    model: Option<Model>,
    /// Receive antennas [default: 2]
    #[arg(long, value_name = "N")]
    rx: Option<usize>,
    /// Transmit antennas [default: 32]
    #[arg(long, value_name = "N")]
    tx: Option<usize>,
    /// Samples in a slot [default: 122880]
    #[arg(long, value_name = "N")]
    samples: Option<usize>,
    /// Slots, one after the other [default: 1]
    #[arg(long, value_name = "N")]
    slots: Option<usize>,
    /// Knots in a slot, between which the gains are interpolated [default: enough to follow the Doppler shift]
    #[arg(long, value_name = "N")]
    knots: Option<usize>,
    /// Taps [default: one for each cluster of the model]
    #[arg(long, value_name = "N")]
    taps: Option<usize>,
    /// Keep fractional delays, through a sinc filter of N taps [default: round them; N: 16]
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "16")]
    sinc: Option<usize>,
    /// The RMS delay spread; a bare number is in seconds [default: 300ns]
    #[arg(long, value_name = "TIME", value_parser = quantity::seconds)]
    delay_spread: Option<f64>,
    /// The receiver's speed; a bare number is in m/s [default: 30km/h]
    #[arg(long, value_parser = quantity::metres_a_second)]
    speed: Option<f64>,
    /// The carrier frequency; a bare number is in Hz [default: the recording's, or 3.5GHz]
    #[arg(long, value_name = "FREQUENCY", value_parser = quantity::hertz)]
    carrier: Option<f64>,
    /// The sample rate; a bare number is in Hz [default: the recording's, or 122.88MS/s]
    #[arg(long, value_name = "RATE", value_parser = quantity::samples_a_second)]
    sample_rate: Option<f64>,
    /// The seed of the channel and the waveform [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// CDL: the azimuth toward which the receiver moves [default: 0]
    #[arg(long, value_name = "DEGREES", help_heading = "Antennas")]
    heading: Option<f64>,
    /// TDL: the correlation at both ends, as in TS 38.101-4 [default: low]
    #[arg(long, value_name = "LEVEL", value_parser = one_of(LEVELS), ignore_case = true, help_heading = "Antennas")]
    correlation: Option<[f64; 2]>,
    #[command(flatten)]
    receiver: End<0>,
    #[command(flatten)]
    transmitter: End<1>,
}

const LEVELS: Choices<[f64; 2]> = &[
    ("low", [0.0, 0.0], "None"),
    ("medium", [0.9, 0.3], "0.9 at the terminal, and 0.3 at the base station"),
    ("medium-a", [0.3874, 0.3], "0.3874 and 0.3"),
    ("high", [0.9, 0.9], "0.9 at both"),
];

/// The flags of one end of the link: 0 for the receiver, and 1 for the transmitter.
#[derive(clap::Args, Default, PartialEq)]
#[group(skip)]
#[command(next_help_heading = "Antennas")]
struct End<const END: usize> {
    /// CDL: the array's rows, columns and polarisations, such as 1x2x2 [default: square, of pairs]
    #[arg(id = ["rx_array", "tx_array"][END], long = ["rx-array", "tx-array"][END], value_name = "RxCxP", value_parser = quantity::grid)]
    grid: Option<Grid>,
    /// CDL: each polarisation's tilt from the vertical [default: 0,90 for rx, 45,-45 for tx, or 0 for one]
    #[arg(id = ["rx_slants", "tx_slants"][END], long = ["rx-slants", "tx-slants"][END], value_name = "DEGREES", value_parser = quantity::numbers, allow_hyphen_values = true)]
    slants: Option<Numbers>,
    /// CDL: the wavelengths between the array's columns, and between its rows [default: 0.5]
    #[arg(id = ["rx_spacing", "tx_spacing"][END], long = ["rx-spacing", "tx-spacing"][END], value_name = "H[,V]", value_parser = quantity::numbers)]
    spacing: Option<Numbers>,
    /// CDL: the azimuth that the array faces [default: 0]
    #[arg(id = ["rx_bearing", "tx_bearing"][END], long = ["rx-bearing", "tx-bearing"][END], value_name = "DEGREES")]
    bearing: Option<f64>,
    /// CDL: the pattern of each antenna [default: isotropic]
    #[arg(id = ["rx_pattern", "tx_pattern"][END], long = ["rx-pattern", "tx-pattern"][END], value_name = "PATTERN", ignore_case = true)]
    pattern: Option<Pattern>,
    /// TDL: the correlation of the outermost antennas, or a matrix such as "1,0.3;0.3,1"
    #[arg(id = ["rx_correlation", "tx_correlation"][END], long = ["rx-correlation", "tx-correlation"][END], value_name = "RHO", value_parser = quantity::correlation)]
    correlation: Option<Correlation>,
}

fn change<T: Clone>(setting: &mut T, value: &Option<T>) {
    if let Some(value) = value {
        setting.clone_from(value);
    }
}

impl Flags {
    pub fn apply(&self, scenario: &mut Scenario) -> Result<()> {
        change(&mut scenario.model, &self.model);
        change(&mut scenario.samples, &self.samples);
        change(&mut scenario.slots, &self.slots);
        change(&mut scenario.knots, &self.knots);
        change(&mut scenario.taps, &self.taps.map(Some));
        change(&mut scenario.sinc, &self.sinc.map(Some));
        change(&mut scenario.delay_spread, &self.delay_spread);
        change(&mut scenario.speed, &self.speed);
        change(&mut scenario.carrier, &self.carrier);
        change(&mut scenario.sample_rate, &self.sample_rate);
        change(&mut scenario.seed, &self.seed);
        change(&mut scenario.heading, &self.heading);
        if let Some(level) = self.correlation {
            [scenario.rx_correlation, scenario.tx_correlation] = level.map(Correlation::Linear);
        }
        change(&mut scenario.rx_correlation, &self.receiver.correlation);
        change(&mut scenario.tx_correlation, &self.transmitter.correlation);
        let Scenario { rx, tx, rx_panel, tx_panel, .. } = scenario;
        self.receiver.apply(self.rx, rx, rx_panel)?;
        self.transmitter.apply(self.tx, tx, tx_panel)
    }

    pub fn has_knots(&self) -> bool {
        self.knots.is_some()
    }

    /// The slots, where the user's own channel leaves nothing else to choose.
    pub fn slots_alone(&self) -> Result<usize> {
        ensure!(
            *self == Self { slots: self.slots, ..Self::default() },
            "--coefficients and --delays are the whole channel; leave out --model, --rx, --tx, \
             --samples and the other flags of a model, all but --slots"
        );
        Ok(self.slots.unwrap_or(1))
    }

    /// The flags that describe the input, where these win over those of `file`.
    pub fn input_over(&self, file: Option<&Self>) -> Self {
        let file = file.unwrap_or(self);
        let end = if self.tx.is_some() || self.transmitter.grid.is_some() { self } else { file };
        let (samples, sample_rate) =
            (self.samples.or(file.samples), self.sample_rate.or(file.sample_rate));
        let transmitter = End { grid: end.transmitter.grid, ..End::default() };
        Self { tx: end.tx, transmitter, samples, sample_rate, ..Self::default() }
    }

    /// Refuses flags that contradict the user's input, of `slots` slots.
    pub fn check_input(
        &self,
        (rows, length): (usize, usize),
        slots: usize,
        rate: Option<f64>,
    ) -> Result<()> {
        for (flag, tx) in
            [("--tx", self.tx), ("--tx-array", self.transmitter.grid.map(Grid::antennas))]
        {
            let tx = tx.unwrap_or(rows);
            ensure!(tx == rows, "it has {rows} antennas, but {flag} gives {tx}; make them equal");
        }
        if let Some(samples) =
            self.samples.filter(|samples| samples.saturating_mul(slots) != length)
        {
            bail!(
                "it has {length} samples, but --slots and --samples give {slots} × {samples}; make them equal"
            );
        }
        if let Some((given, own)) =
            self.sample_rate.zip(rate).filter(|(a, b)| (a / b - 1.0).abs() > 1e-9)
        {
            bail!(
                "its sample rate is {own} Hz, but --sample-rate gives {given}; nothing is resampled"
            );
        }
        Ok(())
    }

    /// Reads a TOML file whose keys are the flags' names.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            // Only a comment can hold malformed bytes, as no key or value has their replacement.
            let bytes = read_file(path, MOST_BYTES)?;
            Self::parse(&decode(&bytes).unwrap_or_else(|error| error.into_lossy().into()))
        };
        read().with_context(|| format!("--scenario {}", path.display()))
    }

    /// Each key goes through its flag's own parser, so the two cannot drift apart.
    fn parse(text: &str) -> Result<Self> {
        let mut command =
            Self::augment_args(clap::Command::new("").no_binary_name(true).disable_help_flag(true));
        let mut arguments: Vec<String> = Vec::new();
        let line_at =
            |offset: usize| 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        let table = DeTable::parse(text).map_err(|error| {
            anyhow!("line {}: {}", line_at(error.span().unwrap_or_default().start), error.message())
        })?;
        for (key, value) in table.get_ref() {
            let place = || format!("line {}: {}", line_at(key.span().start), key.get_ref());
            let flag = format!("--{}", key.get_ref().replace('_', "-").to_lowercase());
            arguments.push(match value.get_ref() {
                DeValue::Boolean(false) if flag == "--sinc" => continue,
                DeValue::Boolean(true) if flag == "--sinc" => flag,
                value => format!("{flag}={}", as_typed(value, 0).with_context(place)?),
            });
            command.try_get_matches_from_mut(&arguments).map_err(explain).with_context(place)?;
        }
        Ok(Self::from_arg_matches(&command.try_get_matches_from_mut(&arguments)?)?)
    }
}

/// `value`, within `depth` arrays, as it would be typed after a flag.
fn as_typed(value: &DeValue, depth: usize) -> Result<String> {
    Ok(match value {
        DeValue::String(text) => text.to_string(),
        DeValue::Integer(number) => {
            i128::from_str_radix(number.as_str(), number.radix())?.to_string()
        }
        DeValue::Float(number) => number.as_str().parse::<f64>()?.to_string(),
        DeValue::Array(items) if depth < 2 => {
            let is_matrix = items.iter().any(|item| item.get_ref().is_array());
            let items = items.iter().map(|item| as_typed(item.get_ref(), depth + 1));
            items.collect::<Result<Vec<_>>>()?.join(if is_matrix { ";" } else { "," })
        }
        DeValue::Table(_) => {
            bail!("the file has no tables; write each key at the top, as its flag is named")
        }
        _ => bail!("it must be a number, a string, a list or a matrix"),
    })
}

/// What clap found wrong with a key, without its advice on the command line.
fn explain(error: clap::Error) -> anyhow::Error {
    let context = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    match (error.kind(), std::error::Error::source(&error)) {
        (ErrorKind::UnknownArgument, _) => {
            match context(ContextKind::SuggestedArg).strip_prefix("--") {
                Some(near) => anyhow!("there is no such key; the nearest is {near}"),
                None => anyhow!(
                    "there is no such key; the keys are the flags of the model and its antennas"
                ),
            }
        }
        (ErrorKind::ArgumentConflict, _) => anyhow!("it is given twice"),
        (_, Some(cause)) => anyhow!("{:?} is refused: {cause}", context(ContextKind::InvalidValue)),
        _ => anyhow!(
            "{:?} is none of {}",
            context(ContextKind::InvalidValue),
            context(ContextKind::ValidValue)
        ),
    }
}

impl<const END: usize> End<END> {
    /// `given` is the value of `--rx` or `--tx`.
    fn apply(&self, given: Option<usize>, antennas: &mut usize, panel: &mut Panel) -> Result<()> {
        let (name, usual) = (["rx", "tx"][END], [Panel::terminal, Panel::base_station][END]());
        change(antennas, &given);
        change(&mut panel.slants, &self.slants.clone().map(|slants| slants.0));
        if let Some(grid) = self.grid {
            let (count, polarisations) = (grid.antennas(), grid.polarisations);
            ensure!(
                given.is_none_or(|antennas| antennas == count),
                "--{name}-array has {count} antennas, but --{name} is {antennas}; leave that out"
            );
            if panel.slants.len() != polarisations {
                ensure!(
                    self.slants.is_none(),
                    "--{name}-slants needs an angle for each of the {polarisations} polarisations of --{name}-array"
                );
                panel.slants = if polarisations == 1 { vec![0.0] } else { usual.slants };
            }
            (*antennas, panel.columns) = (count, Some(grid.columns));
        }
        if let Some(Numbers(spacing)) = &self.spacing {
            panel.spacing = [spacing[0], spacing[spacing.len() - 1]];
        }
        change(&mut panel.bearing, &self.bearing);
        change(&mut panel.pattern, &self.pattern);
        Ok(())
    }
}

/// The physical settings with their units, so that a bare number that was meant otherwise shows.
pub fn describe(scenario: &Scenario) -> String {
    let short = |value: f64| (value * 1e3).round() / 1e3;
    format!(
        "{} ns of spread, {} km/h at {} GHz ({:.0} Hz of Doppler, {} knots), {} MS/s",
        short(scenario.delay_spread * 1e9),
        short(scenario.speed * 3.6),
        short(scenario.carrier / 1e9),
        scenario.max_doppler(),
        scenario.knots,
        short(scenario.sample_rate / 1e6),
    )
}
