//! Delays between samples, by a windowed sinc filter.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::f64::consts::{PI, TAU};

use super::rays::{Ray, Tap};

/// The share of the sample rate that the filter keeps flat: that which an NR carrier fills.
const BAND: f64 = 0.8;

/// The samples by which a filter of `length` taps delays the whole channel, to be causal.
pub(crate) fn latency(length: usize) -> usize {
    length.saturating_sub(1) / 2
}

/// Spreads each of `taps` over the `length` whole delays around it, and joins those that coincide.
pub(crate) fn spread(taps: &[Tap], length: usize) -> Vec<Tap> {
    let mut grid: BTreeMap<usize, Vec<Ray>> = BTreeMap::new();
    for tap in taps {
        for (delay, weight) in filter(tap.delay, length) {
            grid.entry(delay).or_default().extend(tap.rays.iter().map(|ray| ray.scaled(weight)));
        }
    }
    grid.into_iter().map(|(delay, rays)| Tap { delay: delay as f64, rays }).collect()
}

/// The whole delays and the weights that make up `delay`, after the filter's latency.
fn filter(delay: f64, length: usize) -> Vec<(usize, f64)> {
    let (centre, reach) = (delay + latency(length) as f64, length as f64 / 2.0);
    if delay.fract() == 0.0 {
        return vec![(centre as usize, 1.0)];
    }
    let (first, beta) = ((centre - reach + 1.0).floor() as usize, kaiser_beta(length));
    let weight = |offset: f64| {
        let window = bessel_i0(beta * (1.0 - (offset / reach).powi(2)).max(0.0).sqrt());
        let sinc = if offset == 0.0 { 1.0 } else { (PI * offset).sin() / (PI * offset) };
        sinc * window / bessel_i0(beta)
    };
    (first..first + length).map(|whole| (whole, weight(whole as f64 - centre))).collect()
}

/// The shape of the window that has the least ripple in the band, by the formulas of Kaiser (1974).
fn kaiser_beta(length: usize) -> f64 {
    match 7.95 + 2.285 * length as f64 * TAU * (1.0 - BAND) {
        decibels @ 50.0.. => 0.1102 * (decibels - 8.7),
        decibels @ 21.0.. => 0.5842 * (decibels - 21.0).powf(0.4) + 0.07886 * (decibels - 21.0),
        _ => 0.0,
    }
}

fn bessel_i0(x: f64) -> f64 {
    let terms = (1..60).scan(1.0, |term, k| {
        *term *= (x / f64::from(2 * k)).powi(2);
        Some(*term)
    });
    1.0 + terms.sum::<f64>()
}
