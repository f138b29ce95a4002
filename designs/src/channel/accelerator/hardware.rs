//! The flags of the kernel and of its board.

use cyclane_accel::flags::{Choices, DramFlags, one_of};
use cyclane_accel::prelude::*;

use crate::channel::kernel::{Limits, Settings, Source};
use crate::channel::workload::{Needs, Workload};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Hardware")]
pub struct Flags {
    /// Taps that work at once; more take several passes [default: the workload's taps, up to 64]
    #[arg(long, value_name = "N")]
    lanes: Option<usize>,
    /// Receive antennas that work at once [default: 1]
    #[arg(long, value_name = "N")]
    parallel_rx: Option<usize>,
    /// The arithmetic, and the samples in memory: f64 or f32 [default: f64]
    #[arg(long)]
    format: Option<Format>,
    /// Treat subnormal numbers as zeros
    #[arg(long)]
    flush_to_zero: bool,
    /// Copies of the delay buffer; with fewer, lanes take turns [default: one for each lane]
    #[arg(long, value_name = "N")]
    copies: Option<usize>,
    /// The most beats in a burst: a power of two up to 64 [default: 32]
    #[arg(long, value_name = "N")]
    burst: Option<usize>,
    /// The most bursts in flight, for each reader and writer [default: 8]
    #[arg(long, value_name = "N")]
    outstanding: Option<usize>,
    /// The most antennas at either end that the registers take [default: 1024]
    #[arg(long, value_name = "N")]
    max_antennas: Option<usize>,
    /// The most taps [default: 256, or the workload's]
    #[arg(long, value_name = "N")]
    max_taps: Option<usize>,
    /// The most samples in a slot [default: the workload's]
    #[arg(long, value_name = "N")]
    max_samples: Option<usize>,
    /// The most knots in a slot [default: one more than the most samples]
    #[arg(long, value_name = "N")]
    max_knots: Option<usize>,
    /// The longest delay, in samples [default: 1599, or the workload's]
    #[arg(long, value_name = "N")]
    max_delay: Option<usize>,
    /// Where the kernel gets the taps' gains
    #[arg(long, value_parser = one_of(GAINS), default_value = "auto", ignore_case = true)]
    gains: Gains,
    #[command(flatten)]
    pub dram: DramFlags,
}

/// `None` leaves the choice to [`Source::best`].
type Gains = Option<Source>;

const GAINS: Choices<Gains> = &[
    ("auto", None, "Rays, unless there are none or too many, or the knots are too close for them"),
    ("rays", Some(Source::Rays), "The kernel sums the rays for every knot"),
    ("table", Some(Source::Table), "The host writes the start and the slope of every segment"),
];

impl Flags {
    pub fn settings(&self, needs: Needs) -> Result<Settings> {
        let usual = Settings::meeting(needs);
        let samples = self.max_samples.unwrap_or(usual.limits.samples);
        let limits = Limits {
            antennas: self.max_antennas.unwrap_or(usual.limits.antennas),
            taps: self.max_taps.unwrap_or(usual.limits.taps),
            samples,
            knots: self.max_knots.unwrap_or(samples.saturating_add(1)),
            delay: self.max_delay.unwrap_or(usual.limits.delay),
        };
        let settings = Settings {
            lanes: self.lanes.unwrap_or(usual.lanes),
            parallel_rx: self.parallel_rx.unwrap_or(usual.parallel_rx),
            format: self.format.unwrap_or(usual.format),
            flush_to_zero: self.flush_to_zero,
            copies: self.copies,
            burst: self.burst.unwrap_or(usual.burst),
            outstanding: self.outstanding.unwrap_or(usual.outstanding),
            limits,
        };
        settings.check()?;
        for (flag, limit, needs) in [
            ("--max-antennas", limits.antennas, needs.antennas),
            ("--max-taps", limits.taps, needs.taps),
            ("--max-samples", limits.samples, needs.samples),
            ("--max-knots", limits.knots, needs.knots),
            ("--max-delay", limits.delay, needs.delay),
        ] {
            ensure!(
                limit >= needs,
                "{flag} is {limit}, but the workload needs {needs}; raise it, or shrink that"
            );
        }
        if self.gains == Some(Source::Rays) {
            Source::Rays.check(needs).context("--gains rays")?;
        }
        Ok(settings)
    }

    pub fn source(&self, workload: &Workload, settings: Settings) -> Source {
        self.gains.unwrap_or_else(|| Source::best(workload, settings))
    }
}

pub fn describe(settings: Settings) -> String {
    let Settings { lanes, parallel_rx, format, burst, .. } = settings;
    let flushed = if settings.flush_to_zero { " with flush-to-zero" } else { "" };
    let copies = settings.copies_built();
    format!(
        "{parallel_rx} × {lanes} lanes of {format}{flushed}, {copies} delay buffers, bursts of {burst}"
    )
}
