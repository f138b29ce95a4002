//! Where a workload lies in the card's memory, and in which bytes.

use std::ops::Range;

use cyclane_accel::job::Failure;
use cyclane_hdl::registers::Field;
use ndarray::indices;
use num_complex::Complex64;

use super::map::{GAIN_FRACTION, RECORD_BYTES, channel as reg};
use super::settings::Settings;
use crate::channel::limits::MAX_ELEMENTS;
use crate::channel::model::rays::{STEPS_IN_A_TURN, Tap};
use crate::channel::workload::{Needs, Workload};
use crate::parts::encoding::Encoding;

/// Arrays start on multiples of this, so that their bursts are whole.
const PAGE: u64 = 4096;
/// The largest part of a gain or of a knot that the generator has room for.
const LARGEST_GAIN: f64 = 32.0;
/// The most rays that [`Source::best`] sends: 512 MiB.
const DEFAULT_MAX_RAYS: usize = 1 << 24;

/// Where the kernel gets its coefficients.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// It sums the rays for every knot, from each ray's gain and Doppler shift.
    Rays,
    /// The host works out the start and the slope of every segment.
    Table,
}

impl Source {
    /// Rays, unless the workload has none or over 512 MiB of them, or its knots are so close that the
    /// generator, at a ray a cycle, would hold up the samples.
    pub fn best(workload: &Workload, settings: Settings) -> Self {
        let are_few = workload.needs().rays.is_some_and(|all| all <= DEFAULT_MAX_RAYS);
        let Some(rays) = workload.rays_in_a_tap().filter(|_| are_few) else {
            return Self::Table;
        };
        let cycles_per_knot = rays * settings.lanes * settings.parallel_rx;
        let keeps_up = cycles_per_knot <= workload.segment() * settings.cycles_per_sample();
        if keeps_up || workload.knots() == 2 { Self::Rays } else { Self::Table }
    }

    /// Refuses rays for a workload that has none, or over 4 GiB of them.
    pub(crate) fn check(self, needs: Needs) -> Result<(), Failure> {
        let fault = match (self, needs.rays) {
            (Self::Table, _) | (_, Some(..=MAX_ELEMENTS)) => return Ok(()),
            (_, Some(rays)) => format!("{rays} rays, past the limit of {MAX_ELEMENTS}"),
            (_, None) => "no rays, as its coefficients came from no model".to_owned(),
        };
        Err(Failure::input(format!("the workload has {fault}; send its gains as a table")))
    }
}

/// The values of the [registers](super::registers) of the same names, and the delays of the taps.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the registers explain them")]
pub struct ChannelJob {
    pub rx: u64,
    pub tx: u64,
    pub samples: u64,
    pub knots: u64,
    pub slots: u64,
    pub lead_in: u64,
    pub rays: u64,
    pub time: u64,
    pub input: u64,
    pub coefficients: u64,
    pub output: u64,
    pub input_stride: u64,
    pub coefficient_stride: u64,
    pub output_stride: u64,
    pub delays: Vec<u64>,
    encoding: Encoding,
}

impl ChannelJob {
    /// Lays out the coefficients, the input and the output, in that order from `address` on.
    pub(super) fn lay_out(
        workload: &Workload,
        source: Source,
        encoding: Encoding,
        address: u64,
    ) -> Result<Self, Failure> {
        source.check(workload.needs())?;
        let rays = workload.rays_in_a_tap().filter(|_| source == Source::Rays).unwrap_or(0);
        let [rx, tx, taps, samples, knots, slots, lead_in, rays] = [
            workload.rx(),
            workload.tx(),
            workload.taps(),
            workload.samples(),
            workload.knots(),
            workload.slots(),
            workload.longest_delay(),
            rays,
        ]
        .map(|count| count as u64);
        let bytes = 2 * encoding.bytes() as u64;
        let coefficient_stride = taps * if rays > 0 { rays } else { slots * (knots - 1) };
        // Each row of the input comes after zeros, which are the time before the first slot.
        let (input_stride, output_stride) = (lead_in + slots * samples, slots * samples);
        let coefficients = address.next_multiple_of(PAGE);
        let zeros = coefficients
            + (rx * tx * coefficient_stride * RECORD_BYTES as u64).next_multiple_of(PAGE);
        Ok(Self {
            rx,
            tx,
            samples,
            knots,
            slots,
            lead_in,
            rays,
            time: 0,
            input: zeros + lead_in * bytes,
            coefficients,
            output: zeros + (tx * input_stride * bytes).next_multiple_of(PAGE),
            input_stride,
            coefficient_stride,
            output_stride,
            delays: workload.delays().iter().map(|&delay| delay as u64).collect(),
            encoding,
        })
    }

    /// The job that does only some of the `slots` of this one, with the same results. So a host can
    /// run slot after slot as their samples arrive. Slots past the end are left out.
    #[must_use]
    pub fn only(&self, slots: Range<u64>) -> Self {
        let (skipped, bytes) = (slots.start * self.samples, self.sample_bytes());
        let segments = if self.rays > 0 { 0 } else { slots.start * (self.knots - 1) };
        Self {
            slots: slots.end.min(self.slots).saturating_sub(slots.start),
            time: self.time + skipped,
            input: self.input + skipped * bytes,
            coefficients: self.coefficients + segments * (self.delays.len() * RECORD_BYTES) as u64,
            output: self.output + skipped * bytes,
            ..self.clone()
        }
    }

    pub(super) fn sample_bytes(&self) -> u64 {
        2 * self.encoding.bytes() as u64
    }

    pub(super) fn registers(&self) -> [(Field, u64); 15] {
        [
            (reg::RX, self.rx),
            (reg::TX, self.tx),
            (reg::TAPS, self.delays.len() as u64),
            (reg::SAMPLES, self.samples),
            (reg::KNOTS, self.knots),
            (reg::SLOTS, self.slots),
            (reg::LEAD_IN, self.lead_in),
            (reg::RAYS, self.rays),
            (reg::TIME, self.time),
            (reg::INPUT, self.input),
            (reg::COEFFICIENTS, self.coefficients),
            (reg::OUTPUT, self.output),
            (reg::INPUT_STRIDE, self.input_stride),
            (reg::COEFFICIENT_STRIDE, self.coefficient_stride),
            (reg::OUTPUT_STRIDE, self.output_stride),
        ]
    }
}

/// The records of one pair of antennas.
pub(super) fn records(
    workload: &Workload,
    job: &ChannelJob,
    pair: (usize, usize),
) -> Result<Vec<u8>, Failure> {
    let records = match workload.rays().filter(|_| job.rays > 0) {
        Some(taps) => rays(workload, taps, job.rays as usize, pair)?,
        None => table(workload, job.encoding, pair)?,
    };
    Ok(records.into_iter().flatten().flat_map(u64::to_le_bytes).collect())
}

/// For each tap, the gain and the Doppler shift of `each` rays. Those that it lacks are zeros.
fn rays(
    workload: &Workload,
    taps: &[Tap],
    each: usize,
    (rx, tx): (usize, usize),
) -> Result<Vec<[u64; 4]>, Failure> {
    let fixed = |value: Complex64| {
        if value.norm() >= LARGEST_GAIN {
            return Err(too_large("gain", value, "the generator"));
        }
        Ok([value.re, value.im]
            .map(|part| (part * (1_u64 << GAIN_FRACTION) as f64).round() as i64 as u64))
    };
    let knots = workload.coefficients();
    knots.slice(ndarray::s![rx, tx, .., ..]).iter().try_for_each(|&knot| fixed(knot).map(drop))?;

    let mut records = vec![[0; 4]; taps.len() * each];
    for (tap, records) in taps.iter().zip(records.chunks_mut(each)) {
        for (ray, record) in tap.rays.iter().zip(records) {
            let [re, im] = fixed(ray.gain(rx, tx))?;
            *record = [re, im, (ray.doppler * STEPS_IN_A_TURN) as i128 as u64, 0];
        }
    }
    Ok(records)
}

/// For each segment, the start and the slope of each tap.
fn table(
    workload: &Workload,
    encoding: Encoding,
    (rx, tx): (usize, usize),
) -> Result<Vec<[u64; 4]>, Failure> {
    let record = |(segment, tap): (usize, usize)| {
        let [start, slope] = workload.start_and_slope([rx, tx, tap, segment]);
        if !slope.is_finite() {
            return Err(too_large("slope", slope, "f64"));
        }
        let bits = |part| encoding.bits("the coefficients or their slopes", part);
        Ok([bits(start.re)?, bits(start.im)?, bits(slope.re)?, bits(slope.im)?])
    };
    let segments = workload.slots() * (workload.knots() - 1);
    indices((segments, workload.taps())).into_iter().map(record).collect()
}

fn too_large(what: &str, value: Complex64, format: &str) -> Failure {
    Failure::input(format!(
        "the {what} {value:e} is too large for {format}; scale the channel down"
    ))
}
