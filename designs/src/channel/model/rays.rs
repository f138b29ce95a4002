//! A fading channel as sums of rays.
//!
//! Each ray is a fixed gain for every pair of antennas, which turns at the ray's own Doppler
//! frequency. Time is counted in samples.
//!
//! ```text
//! H[r][t][c](n) = Σ over the rays of tap c of  gain[r][t] · exp(2πi · doppler · n)
//! ```

use std::f64::consts::TAU;

use ndarray::{ArcArray2, Array1, Array2, Array4, Axis, Zip};
use num_complex::Complex64;

/// Doppler shifts are rounded as the kernel holds them: to steps of 2⁻⁶⁴ turns a sample.
pub(crate) const STEPS_IN_A_TURN: f64 = (1_u128 << 64) as f64;

/// One row of a model's power delay profile.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ProfilePath {
    /// As a multiple of the delay spread.
    pub delay: f64,
    /// The share of the total power that fades.
    pub scattered: f64,
    /// The share that comes by the line of sight.
    pub direct: f64,
}

/// What scales a model to a particular link.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LinkScale {
    /// The RMS delay spread, in samples.
    pub delay_spread: f64,
    /// The Doppler shift of a ray that the receiver meets head on, in turns a sample.
    pub max_doppler: f64,
}

/// One path from the transmitter to the receiver. Its clones share one array of gains.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Ray {
    gains: ArcArray2<Complex64>,
    power: f64,
    weight: f64,
    /// In turns a sample.
    pub doppler: f64,
}

impl Ray {
    /// One with these `gains` at sample zero, rx × tx, whose mean `power` is known.
    pub fn new(gains: Array2<Complex64>, power: f64, doppler: f64) -> Self {
        let doppler = (doppler * STEPS_IN_A_TURN).round() / STEPS_IN_A_TURN;
        Self { gains: gains.into(), power, weight: 1.0, doppler }
    }

    pub fn scaled(&self, factor: f64) -> Self {
        Self { weight: self.weight * factor, ..self.clone() }
    }

    /// At sample zero.
    pub fn gain(&self, rx: usize, tx: usize) -> Complex64 {
        self.weight * self.gains[[rx, tx]]
    }

    /// The phase at `time`, in turns. The product's rounding error is added back once the whole
    /// turns are gone, so that a late sample is as exact as an early one.
    fn phase(&self, time: f64) -> f64 {
        let turns = self.doppler * time;
        turns.fract() + self.doppler.mul_add(time, -turns)
    }
}

/// Rays that arrive together.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tap {
    /// In samples.
    pub delay: f64,
    pub rays: Vec<Ray>,
}

impl Tap {
    /// The mean power between two antennas.
    pub fn power(&self) -> f64 {
        self.rays.iter().map(|ray| ray.power * ray.weight.powi(2)).sum()
    }

    pub fn whole_delay(&self) -> usize {
        self.delay.round() as usize
    }
}

/// Scales `taps` so that, averaged over draws, their total power is one.
pub(crate) fn normalise(taps: &mut [Tap]) {
    let scale = taps.iter().map(Tap::power).sum::<f64>().sqrt().recip();
    taps.iter_mut().flat_map(|tap| &mut tap.rays).for_each(|ray| ray.weight *= scale);
}

/// The coefficients at `times`: rx × tx × taps × times.
pub(crate) fn sample(taps: &[Tap], rx: usize, tx: usize, times: &[f64]) -> Array4<Complex64> {
    let mut coefficients = Array4::zeros((rx, tx, taps.len(), times.len()));
    for (tap, mut sum) in taps.iter().zip(coefficients.axis_iter_mut(Axis(2))) {
        for ray in &tap.rays {
            let turn = |&time| Complex64::from_polar(ray.weight, TAU * ray.phase(time));
            let rotation = Array1::from_iter(times.iter().map(turn));
            Zip::from(sum.lanes_mut(Axis(2)))
                .and(&ray.gains)
                .for_each(|mut sum, &gain| sum.scaled_add(gain, &rotation));
        }
    }
    coefficients
}
