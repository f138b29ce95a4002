//! Single paths from transmitter to receiver (TR 38.901 equations 7.5-22 and 7.5-29).

#[cfg(test)]
mod tests;

use std::array;
use std::f64::consts::PI;

use ndarray::Array2;
use num_complex::Complex64;
use rand::Rng;
use rand::seq::SliceRandom;

use super::panel::{Antennas, Direction};
use super::tables::{Angles, CdlTable, Cluster, RAY_OFFSETS};

/// One ray's angles of departure and arrival, and its polarisation matrix.
#[derive(Clone, Debug)]
pub(super) struct Route {
    departure: Direction,
    arrival: Direction,
    /// The gain to each received field (rows: θ, φ) from each transmitted one (columns).
    polarisation: [[Complex64; 2]; 2],
    /// Whether the phases of those gains are drawn at random.
    is_scattered: bool,
}

impl Route {
    /// One with the amplitude `co` within a polarisation and `cross` from one to the other.
    fn new(angles: Angles, co: f64, cross: f64, phases: [f64; 4]) -> Self {
        let [a, b, c, d] = phases.map(Complex64::cis);
        Self {
            departure: Direction { azimuth: angles.aod, zenith: angles.zod },
            arrival: Direction { azimuth: angles.aoa, zenith: angles.zoa },
            polarisation: [[co * a, cross * b], [cross * c, co * d]],
            is_scattered: true,
        }
    }

    /// Its Doppler shift as a share of the largest, for a receiver that moves toward the azimuth
    /// `heading`.
    pub fn doppler(&self, heading: f64) -> f64 {
        self.arrival.seen_from(heading).unit_vector()[0]
    }

    /// The gain at sample zero, for each pair of antennas: rx × tx.
    pub fn gains(&self, receiver: Antennas, transmitter: Antennas) -> Array2<Complex64> {
        let rx = receiver.response(self.arrival);
        let tx = transmitter.response(self.departure);
        let dot = |a: [Complex64; 2], b: [Complex64; 2]| a[0] * b[0] + a[1] * b[1];
        Array2::from_shape_fn((rx.len(), tx.len()), |(r, t)| {
            dot(rx[r], self.polarisation.map(|row| dot(row, tx[t])))
        })
    }

    /// The power of a gain between isotropic antennas, averaged over draws and over the slants.
    pub fn power(&self, receiver: Antennas, transmitter: Antennas) -> f64 {
        let (mut sum, mut pairs) = (0.0, 0.0);
        for (rx, tx) in
            receiver.fields().flat_map(|rx| transmitter.fields().map(move |tx| (rx, tx)))
        {
            let terms = [(0, 0), (0, 1), (1, 0), (1, 1)]
                .map(|(i, j)| rx[i] * self.polarisation[i][j] * tx[j]);
            sum += if self.is_scattered {
                terms.iter().map(Complex64::norm_sqr).sum()
            } else {
                terms.iter().sum::<Complex64>().norm_sqr()
            };
            pairs += 1.0;
        }
        sum / pairs
    }
}

/// The 20 rays of a cluster, with their angles coupled at random and random initial phases.
pub(super) fn scattered(table: &CdlTable, cluster: &Cluster, rng: &mut impl Rng) -> Vec<Route> {
    let mut fan = |centre: f64, spread: f64| {
        let mut angles = RAY_OFFSETS.map(|offset| centre + spread * offset);
        angles.shuffle(rng);
        angles
    };
    let (centre, spread) = (cluster.angles, table.spreads);
    let (aod, aoa) = (fan(centre.aod, spread.aod), fan(centre.aoa, spread.aoa));
    let (zod, zoa) = (fan(centre.zod, spread.zod), fan(centre.zoa, spread.zoa));

    let co = amplitude(cluster.power) / (RAY_OFFSETS.len() as f64).sqrt();
    let cross = co / amplitude(table.cross_polarisation);
    (0..RAY_OFFSETS.len())
        .map(|m| {
            let angles = Angles { aod: aod[m], aoa: aoa[m], zod: zod[m], zoa: zoa[m] };
            let phases = array::from_fn(|_| rng.random_range(-PI..PI));
            Route::new(angles, co, cross, phases)
        })
        .collect()
}

/// The line-of-sight ray, of `power` dB, through the centre of `cluster`.
pub(super) fn direct(power: f64, cluster: &Cluster) -> Route {
    let phases = [0.0, 0.0, 0.0, PI];
    Route { is_scattered: false, ..Route::new(cluster.angles, amplitude(power), 0.0, phases) }
}

fn amplitude(decibels: f64) -> f64 {
    10.0_f64.powf(decibels / 20.0)
}
