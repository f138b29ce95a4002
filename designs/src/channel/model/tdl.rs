//! The tapped delay line (TDL) models of 3GPP TR 38.901 §7.7.2.
//!
//! A tap is a sum of sinusoids. Each arrives from a random angle within its own part of a half
//! circle, so over many draws the spectrum is exactly that of Jakes, and in each draw it covers the
//! whole band. Their phases are independent between antennas until a [`Correlation`] ties them.

mod correlation;
mod tables;

use std::f64::consts::PI;

use ndarray::Array2;
use num_complex::Complex64;
use rand::Rng;

pub use correlation::Correlation;
pub(crate) use correlation::Mixer;
pub(crate) use tables::*;

use super::rays::{LinkScale, ProfilePath, Ray, Tap};

/// The sinusoids in a tap.
pub(crate) const SINUSOIDS: usize = 32;
/// The Doppler shift of the line of sight, as a share of the largest.
const DIRECT_DOPPLER: f64 = 0.7;

/// Draws a tap for each path.
pub(crate) fn draw(
    profile: &[ProfilePath],
    link: LinkScale,
    [receiver, transmitter]: &[Mixer; 2],
    rng: &mut impl Rng,
) -> Vec<Tap> {
    let pairs = (receiver.antennas(), transmitter.antennas());
    let tap = |path: &ProfilePath| {
        let (mut rays, power) = (Vec::new(), path.scattered / SINUSOIDS as f64);
        if path.direct > 0.0 {
            let gains = Array2::from_elem(pairs, phasor(path.direct, rng));
            rays.push(Ray::new(gains, path.direct, DIRECT_DOPPLER * link.max_doppler));
        }
        for part in 0..SINUSOIDS {
            let angle = PI * (part as f64 + rng.random::<f64>()) / SINUSOIDS as f64;
            let gains = Array2::from_shape_simple_fn(pairs, || phasor(power, rng));
            let gains = transmitter.mix(receiver.mix(gains).reversed_axes()).reversed_axes();
            rays.push(Ray::new(gains, power, link.max_doppler * angle.cos()));
        }
        Tap { delay: path.delay * link.delay_spread, rays }
    };
    profile.iter().map(tap).collect()
}

fn phasor(power: f64, rng: &mut impl Rng) -> Complex64 {
    Complex64::from_polar(power.sqrt(), rng.random_range(-PI..PI))
}
