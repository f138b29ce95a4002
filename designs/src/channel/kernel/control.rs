//! The kernel's side of job control: which jobs it takes, and what it tells the host.

use cyclane_hdl::prelude::*;
use cyclane_ip::axi::RegisterFile;
use cyclane_ip::job::{JobControl, Rule};

use super::map::{MAX_RAYS, RECORD_BYTES, channel as reg};
use super::request::{Array, DelayWrite, Request};
use super::settings::{Limits, Settings};

/// Checks the registers when a job starts, and holds their values until it ends.
#[hardware]
pub(super) fn control(
    settings: Settings,
    file: &RegisterFile,
) -> (JobControl, Request, DelayWrite) {
    let job = JobControl::new(file, &rules(settings.limits, settings.sample_bytes()));
    job.require(reg::KNOTS, (file.get(reg::KNOTS) - 1).le(file.get(reg::SAMPLES)));
    let request = job.latch(requested(settings, file));
    describe(settings, file);

    let (tap, delay) = (file.get(reg::DELAY_TAP), file.get(reg::DELAY));
    let delay_write = DelayWrite { valid: job.is_idle & file.get(reg::STORE_DELAY), tap, delay };
    (job, request, delay_write)
}

/// The range of each register.
pub(super) fn rules(limits: Limits, sample_bytes: usize) -> [Rule; 11] {
    let within = |field, least, most: usize| Rule::Within(field, least..=most as u64);
    [
        within(reg::RX, 1, limits.antennas),
        within(reg::TX, 1, limits.antennas),
        within(reg::TAPS, 1, limits.taps),
        within(reg::SAMPLES, 1, limits.samples),
        within(reg::KNOTS, 2, limits.knots),
        Rule::Within(reg::SLOTS, 1..=u64::MAX),
        within(reg::LEAD_IN, 0, limits.delay),
        within(reg::RAYS, 0, MAX_RAYS),
        Rule::Aligned(reg::INPUT, sample_bytes as u64),
        Rule::Aligned(reg::COEFFICIENTS, RECORD_BYTES as u64),
        Rule::Aligned(reg::OUTPUT, sample_bytes as u64),
    ]
}

fn requested(settings: Settings, file: &RegisterFile) -> Request {
    let limits = settings.limits;
    let up_to = |field, limit| file.get(field).low(width_for(limit));
    let array = |address, stride| Array { address: file.get(address), stride: file.get(stride) };
    Request {
        rx: up_to(reg::RX, limits.antennas),
        tx: up_to(reg::TX, limits.antennas),
        taps: up_to(reg::TAPS, limits.taps),
        samples: up_to(reg::SAMPLES, limits.samples),
        knots: up_to(reg::KNOTS, limits.knots),
        slots: file.get(reg::SLOTS),
        lead_in: up_to(reg::LEAD_IN, limits.delay),
        rays: up_to(reg::RAYS, MAX_RAYS),
        time: file.get(reg::TIME),
        input: array(reg::INPUT, reg::INPUT_STRIDE),
        coefficients: array(reg::COEFFICIENTS, reg::COEFFICIENT_STRIDE),
        output: array(reg::OUTPUT, reg::OUTPUT_STRIDE),
    }
}

/// Tells the host what was built.
fn describe(settings: Settings, file: &RegisterFile) {
    file.set(reg::MAX_ANTENNAS, settings.limits.antennas);
    file.set(reg::MAX_TAPS, settings.limits.taps);
    file.set(reg::MAX_SAMPLES, settings.limits.samples);
    file.set(reg::MAX_KNOTS, settings.limits.knots);
    file.set(reg::MAX_DELAY, settings.limits.delay);
    file.set(reg::LANES, settings.lanes);
    file.set(reg::PARALLEL_RX, settings.parallel_rx);
    file.set(reg::SAMPLE_BYTES, settings.sample_bytes());
}
