//! What to compute: generated data, the user's own, or some of each.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cyclane_accel::data::npy;
use cyclane_accel::report::count;
use cyclane_accel::{files, warn};

use super::scenario;
use crate::channel::error::Error;
use crate::channel::scenario::Scenario;
use crate::channel::sigmf::{Part, Recording};
use crate::channel::workload::{Needs, Workload};

/// Past this much of a turn between knots, a straight line no longer follows the fastest ray.
const MOST_TURNS_BETWEEN_KNOTS: f64 = 0.25;

/// The flags that say what to compute.
#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Workload")]
pub struct Data {
    /// Read the flags of the workload from a TOML file; those that are also given here win
    #[arg(long, value_name = "FILE", conflicts_with = "coefficients")]
    scenario: Option<PathBuf>,
    /// Your own samples: a SigMF recording, or .npy, complex, tx × samples
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Your own delays in samples, in place of a model: integers, one for each tap
    #[arg(long, value_name = "D.npy", requires_all = ["input", "coefficients"])]
    delays: Option<PathBuf>,
    /// Your own coefficients, in place of a model: complex, rx × tx × taps × knots
    #[arg(long, value_name = "H.npy", requires_all = ["input", "delays"])]
    coefficients: Option<PathBuf>,
    #[command(flatten)]
    changes: scenario::Flags,
}

/// A workload, and what is known of where it came from.
pub struct Link {
    pub workload: Workload,
    /// The model, unless the channel is the user's.
    pub scenario: Option<Scenario>,
    /// Whether that has the default number of knots.
    pub has_default_knots: bool,
    /// The file, unless the samples are generated.
    pub input: Option<PathBuf>,
    pub sample_rate: Option<f64>,
    pub carrier: Option<f64>,
}

impl Data {
    /// `default_knots` counts where no flag gives them. A generated channel takes long to make, so
    /// `check` may refuse it first by what it needs.
    pub fn link<T>(
        &self,
        default_knots: fn(&Scenario) -> usize,
        check: impl Fn(Needs) -> Result<T>,
    ) -> Result<Link> {
        let file = self.scenario.as_deref().map(scenario::Flags::read).transpose()?;
        let layers = || file.iter().chain([&self.changes]);
        let input = self.input.as_deref();
        let recording =
            input.filter(|path| Part::of(path).is_some()).map(read_recording).transpose()?;
        let (sample_rate, carrier) =
            recording.as_ref().map_or((None, None), |r| (r.sample_rate, r.frequency));
        let samples = recording.map(|recording| recording.samples);
        let link = |workload| Link {
            workload,
            scenario: None,
            has_default_knots: false,
            input: self.input.clone(),
            sample_rate,
            carrier,
        };

        if let (Some(input), Some(delays), Some(knots)) = (input, &self.delays, &self.coefficients)
        {
            let slots = self.changes.slots_alone()?;
            let workload = Workload::read_with(input, samples, delays, knots, slots)?;
            return Ok(link(workload));
        }

        let mut scenario = Scenario::default();
        scenario.sample_rate = sample_rate.unwrap_or(scenario.sample_rate);
        // A recording at baseband says that its frequency is zero.
        scenario.carrier = carrier.filter(|&hertz| hertz > 0.0).unwrap_or(scenario.carrier);
        layers().try_for_each(|layer| layer.apply(&mut scenario))?;
        let has_knots = layers().any(scenario::Flags::has_knots);
        let settle = |scenario: &mut Scenario| {
            scenario.knots = if has_knots { scenario.knots } else { default_knots(scenario) };
            check(scenario.needs().map_err(name_flags)?)
        };
        let workload = match input {
            None => settle(&mut scenario).and_then(|_| scenario.workload().map_err(name_flags))?,
            Some(path) => {
                let open = || npy::Reader::open(path).context("--input is to hold tx × samples");
                let samples = samples.map_or_else(|| anyhow::Ok(open()?.complex()?), Ok)?;
                let name = || format!("--input {}", path.display());
                let flags = self.changes.input_over(file.as_ref());
                flags.check_input(samples.dim(), scenario.slots, sample_rate).with_context(name)?;
                scenario.tx = samples.nrows();
                scenario.samples = samples.ncols().div_ceil(scenario.slots.max(1));
                settle(&mut scenario).with_context(name)?;
                scenario.apply_to(samples).map_err(name_flags).with_context(name)?
            }
        };

        let turns = scenario.max_doppler() / scenario.sample_rate * workload.segment() as f64;
        if has_knots && turns > MOST_TURNS_BETWEEN_KNOTS && workload.segment() > 1 {
            warn!(
                "the fastest ray turns {turns:.2} times between two knots, which straight \
                 lines cannot follow; raise --knots, or leave it out"
            );
        }
        let (sample_rate, carrier) = (Some(scenario.sample_rate), Some(scenario.carrier));
        let (scenario, has_default_knots) = (Some(scenario), !has_knots);
        Ok(Link { scenario, has_default_knots, sample_rate, carrier, ..link(workload) })
    }
}

/// Puts the flag that `error` is about before it. The command does that for a value out of range.
fn name_flags(error: Error) -> anyhow::Error {
    let flag = match error {
        Error::NeedsCdl(_) | Error::NeedsTdl(_) => "--model".to_owned(),
        Error::UnevenSamples { .. } => "--slots".to_owned(),
        Error::Correlation { end, .. } => format!("--{end}-correlation"),
        _ => return error.into(),
    };
    anyhow::Error::new(error).context(flag)
}

fn read_recording(path: &Path) -> Result<Recording> {
    Recording::files(path)?.iter().try_for_each(|file| files::reads("--input", file))?;
    Ok(Recording::read(path)?)
}

impl Link {
    pub fn describe(&self) -> String {
        let workload = &self.workload;
        let input = self.input.as_ref().map(|path| path.display().to_string());
        let model = self.scenario.as_ref().map(|scenario| scenario.model.to_string());
        format!(
            "{}, {} × {} antennas, {} taps, {} × {} samples",
            Vec::from_iter(input.into_iter().chain(model)).join(" through "),
            workload.rx(),
            workload.tx(),
            workload.taps(),
            workload.slots(),
            count(workload.samples() as f64),
        )
    }
}
