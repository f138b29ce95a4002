//! A channel's power delay profile and frequency response, and the constellation after it.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use ndarray::{Array1, ArrayView1, Axis, s};
use num_complex::Complex64;

use super::Workload;
use crate::channel::ofdm;

impl Workload {
    /// Each delay in order, with its power averaged over the knots and the pairs of antennas.
    pub fn delay_profile(&self) -> Vec<(usize, f64)> {
        let mut taps: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (tap, &delay) in self.delays().iter().enumerate() {
            taps.entry(delay).or_default().push(tap);
        }
        let power = |taps: &[usize]| {
            let joined = self.coefficients().select(Axis(2), taps).sum_axis(Axis(2));
            joined.iter().map(Complex64::norm_sqr).sum::<f64>() / joined.len() as f64
        };
        taps.into_iter().map(|(delay, taps)| (delay, power(&taps))).collect()
    }

    /// The gain between two antennas at `sample`, for each of `frequencies` in turns a sample.
    ///
    /// # Panics
    ///
    /// If the workload has no such antenna or sample.
    pub fn frequency_response(
        &self,
        (rx, tx): (usize, usize),
        sample: usize,
        frequencies: &[f64],
    ) -> Array1<Complex64> {
        let (slot, n) = (sample / self.samples(), sample % self.samples());
        let knot = slot * (self.knots() - 1) + n / self.segment();
        let weight = (n % self.segment() + 1) as f64 / self.segment() as f64;
        let mut response = Array1::zeros(frequencies.len());
        for (tap, &delay) in self.delays().iter().enumerate() {
            let [start, end] =
                [knot, knot + 1].map(|knot| self.coefficients()[[rx, tx, tap, knot]]);
            let gain = start + (end - start) * weight;
            for (sum, frequency) in response.iter_mut().zip(frequencies) {
                *sum += gain * Complex64::cis(-TAU * frequency * delay as f64);
            }
        }
        response
    }

    /// What an ideal receiver makes of the first transmit antenna's subcarriers, in up to `symbols`
    /// OFDM symbols of a [`Scenario`](crate::channel::Scenario)'s waveform. `received` is the output of the
    /// first receive antenna.
    ///
    /// It knows the channel in the middle of each symbol and what the other antennas sent, cancels
    /// those, and equalises. What blurs the points is the channel's change within a symbol, and
    /// delays past the cyclic prefix. They have unit mean power.
    pub fn constellation(&self, received: ArrayView1<Complex64>, symbols: usize) -> Vec<Complex64> {
        let (demodulate, frequencies) = (ofdm::demodulator(), ofdm::frequencies());
        let mut points = Vec::new();
        for body in ofdm::bodies(received.len().min(self.input().ncols())).take(symbols) {
            let middle = body.start.midpoint(body.end);
            let response = |tx| self.frequency_response((0, tx), middle, &frequencies);
            let mut rest = demodulate(received.slice(s![body.clone()]));
            for tx in 1..self.tx() {
                rest -= &(response(tx) * demodulate(self.input().slice(s![tx, body.clone()])));
            }
            points.extend(rest / response(0));
        }
        points
    }
}
