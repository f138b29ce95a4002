//! The kernel that the flags choose, with its data, its reference and its output file.

use std::fmt;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use cyclane_accel::Verdict;
use cyclane_accel::data::npy;
use cyclane_accel::report::count;
use ndarray::{Array2, Ix2};
use serde_json::json;

use super::flags::{Flags, MOST_ITEMS};
use super::picture::Picture;
use super::user;
use crate::hetero::black_scholes::{self, Portfolio};
use crate::hetero::{Execution, Range, Workload, gaussian};

/// How far a price may be from the closed formula's, where prices are up to 100.
const TOLERANCE: f64 = 1e-3;

pub enum Task {
    BlackScholes(Portfolio),
    Gaussian(Picture),
    User(user::Call),
}

impl Task {
    pub fn of(flags: &Flags) -> Result<(Self, Workload)> {
        let name = flags.kernel.to_string_lossy().to_ascii_lowercase().replace('_', "-");
        let has_market = flags.rate.or(flags.volatility).is_some();
        let has_call = flags.entry.is_some() || !flags.arg.is_empty() || flags.result.is_some();
        ensure!(
            name == "black-scholes" || !has_market,
            "--rate and --volatility are for black-scholes"
        );
        Ok(match &*name {
            "black-scholes" | "gaussian" if has_call => {
                bail!("--entry, --arg and --result are for a .cl file")
            }
            "black-scholes" => {
                let portfolio = portfolio(flags)?;
                let workload = portfolio.workload();
                (Self::BlackScholes(portfolio), workload)
            }
            "gaussian" => {
                let image = picture(flags)?;
                let workload = image.workload();
                (Self::Gaussian(image), workload)
            }
            _ if name.ends_with(".cl") || flags.kernel.exists() => {
                ensure!(
                    flags.input.is_none(),
                    "--input: give a .cl file its data with --arg NAME=FILE.npy"
                );
                let (call, workload) = user::Call::of(flags)?;
                (Self::User(call), workload)
            }
            _ => bail!("--kernel: {:?} is not black-scholes, gaussian or a .cl file", flags.kernel),
        })
    }

    /// The methods as Miyazaki et al. (2019) ranked them for this kernel, the fastest first.
    pub fn published_order(&self) -> Option<&'static str> {
        match self {
            Self::BlackScholes(_) => Some("both, host, device"),
            Self::Gaussian(_) => Some("host, both, device"),
            Self::User(_) => None,
        }
    }

    /// Adds what the reference says of `execution`. The rows and keys are those of the first.
    pub fn judge(&self, execution: &Execution, verdict: &mut Verdict) {
        let (matches, row, key, value) = match self {
            Self::BlackScholes(portfolio) => {
                let error = portfolio.error(&black_scholes::prices(execution));
                let prices = portfolio.options.iter().map(|&[spot, strike, _]| spot.max(strike));
                let limit = TOLERANCE * f64::from(prices.fold(100.0, f32::max)) / 100.0;
                let row = format!(
                    "{error:.1e} at most from the closed formula; the limit is {limit:.1e}"
                );
                (error <= limit, row, "max_error", json!(error))
            }
            Self::Gaussian(image) => {
                let reference = gaussian::reference(image.samples.view());
                let filtered = image.filtered(&execution.outputs[0]).samples;
                let wrong = reference.iter().zip(&filtered).filter(|(a, b)| a != b).count();
                let row = format!("{wrong} samples differ from the reference");
                (wrong == 0, row, "wrong_samples", json!(wrong))
            }
            Self::User(_) => return,
        };
        verdict.matches_reference = Some(matches && verdict.matches_reference != Some(false));
        if verdict.json.get(key).is_none() {
            verdict.rows.push(("error", row));
            verdict.json[key] = value;
        }
    }

    pub fn write(&self, execution: &Execution, out: impl Write) -> Result<()> {
        match self {
            Self::BlackScholes(_) => {
                Ok(npy::write(out, Array2::from(black_scholes::prices(execution)).view())?)
            }
            Self::Gaussian(image) => image.filtered(&execution.outputs[0]).write(out),
            Self::User(call) => call.write(execution, out),
        }
    }
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BlackScholes(portfolio) => {
                write!(f, "Black-Scholes, {} options", count(portfolio.options.len() as f64))
            }
            Self::Gaussian(image) => {
                let (channels, height, width) = image.samples.dim();
                write!(f, "Gaussian filter, {width} × {height} × {channels} samples")
            }
            Self::User(call) => f.write_str(&call.description),
        }
    }
}

fn picture(flags: &Flags) -> Result<Picture> {
    if let Some(path) = &flags.input {
        return Picture::read(path)
            .with_context(|| format!("--input: cannot read {}", path.display()));
    }
    let range = flags.global.unwrap_or(Range::grid(256, 256));
    ensure!(range.dimensions == 2, "--global: write an image's size as WxH");
    Ok(gaussian::picture(range.global[0], range.global[1], flags.seed).into())
}

fn portfolio(flags: &Flags) -> Result<Portfolio> {
    let mut portfolio = Portfolio::random(flags.global.map_or(4096, Range::items), flags.seed);
    if let Some(path) = &flags.input {
        portfolio.options = options(path).context("--input")?;
    }
    let (rate, volatility) =
        (flags.rate.unwrap_or(portfolio.rate), flags.volatility.unwrap_or(portfolio.volatility));
    ensure!(rate.is_finite(), "--rate must be a finite number, such as 0.02 for 2%");
    ensure!(
        volatility.is_finite() && volatility > 0.0,
        "--volatility must be above 0, such as 0.3 for 30%"
    );
    Ok(Portfolio { rate, volatility, ..portfolio })
}

fn options(path: &Path) -> Result<Vec<[f32; 3]>> {
    let (file, name) = (npy::Reader::<Ix2>::open(path)?, path.display());
    let (rows, columns) = file.dim();
    ensure!(
        columns == 3 && (1..=MOST_ITEMS).contains(&rows),
        "{name} is {rows} × {columns}; it needs 1 to {MOST_ITEMS} rows of spot, strike and years"
    );
    let table = file.floats()?;
    let option = |row: usize| {
        let option = [0, 1, 2].map(|column| table[[row, column]] as f32);
        let is_sound = option.iter().all(|value| value.is_finite() && *value > 0.0);
        ensure!(is_sound, "row {row} of {name} is {option:?}, and each must be above 0");
        Ok(option)
    };
    (0..rows).map(option).collect()
}
