//! A 5G NR CP-OFDM waveform (TS 38.211 §5.3.1): a 100 MHz carrier with subcarriers 30 kHz apart,
//! all of them filled with random 64-QAM.

#[cfg(test)]
mod tests;

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView1};
use num_complex::Complex64;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustfft::FftPlanner;

/// The usual samples in a second: 4,096 × 30 kHz. At another rate the subcarriers scale with it.
pub const SAMPLE_RATE: f64 = 122.88e6;

const FFT_SIZE: usize = 4096;
/// 273 resource blocks of 12.
const SUBCARRIERS: usize = 273 * 12;
/// The mean power of 64-QAM on the odd integers.
const QAM_POWER: f64 = 42.0;

/// The first `samples` of each antenna's waveform, at unit mean power.
///
/// Antenna t draws from stream t of the seed, so more antennas or samples extend the array and
/// change nothing in it.
pub(super) fn waveform(antennas: usize, samples: usize, seed: u64) -> Array2<Complex64> {
    let fft = FftPlanner::new().plan_fft_inverse(FFT_SIZE);
    let mut scratch = vec![Complex64::ZERO; fft.get_inplace_scratch_len()];
    let mut body = vec![Complex64::ZERO; FFT_SIZE];
    let scale = (QAM_POWER * SUBCARRIERS as f64).sqrt().recip();

    let mut waveform = Vec::with_capacity(antennas * samples);
    for antenna in 0..antennas {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(antenna as u64);
        let end = waveform.len() + samples;
        let mut symbol = 0;
        while waveform.len() < end {
            body.fill(Complex64::ZERO);
            for subcarrier in 0..SUBCARRIERS {
                body[bin(subcarrier)] = scale * qam(&mut rng);
            }
            fft.process_with_scratch(&mut body, &mut scratch);
            let prefix = &body[FFT_SIZE - prefix_length(symbol)..];
            waveform.extend(prefix.iter().chain(&body).take(end - waveform.len()));
            symbol += 1;
        }
    }
    Array2::from_shape_vec((antennas, samples), waveform).expect("every row was filled")
}

/// Where each whole symbol lies in the first `samples` of a waveform, less its prefix.
pub(super) fn bodies(samples: usize) -> impl Iterator<Item = Range<usize>> {
    let bodies = (0..).scan(0, |end, symbol| {
        *end += prefix_length(symbol) + FFT_SIZE;
        Some(*end - FFT_SIZE..*end)
    });
    bodies.take_while(move |body| body.end <= samples)
}

/// The frequency of each subcarrier, in turns a sample.
pub(super) fn frequencies() -> Vec<f64> {
    (0..SUBCARRIERS)
        .map(|index| (index as f64 - (SUBCARRIERS / 2) as f64) / FFT_SIZE as f64)
        .collect()
}

/// Takes the body of a symbol to its subcarriers, at the body's own mean power.
pub(super) fn demodulator() -> impl Fn(ArrayView1<Complex64>) -> Array1<Complex64> {
    let fft = FftPlanner::new().plan_fft_forward(FFT_SIZE);
    let scale = (SUBCARRIERS as f64).sqrt() / FFT_SIZE as f64;
    move |body| {
        let mut bins = body.to_vec();
        fft.process(&mut bins);
        (0..SUBCARRIERS).map(|subcarrier| scale * bins[bin(subcarrier)]).collect()
    }
}

/// The FFT bin of a subcarrier, with the band centred on zero.
fn bin(subcarrier: usize) -> usize {
    (subcarrier + FFT_SIZE - SUBCARRIERS / 2) % FFT_SIZE
}

/// The normal cyclic prefix. It is longer once in 14 symbols, so that they last exactly 0.5 ms.
fn prefix_length(symbol: usize) -> usize {
    if symbol.is_multiple_of(14) { 352 } else { 288 }
}

fn qam(rng: &mut impl Rng) -> Complex64 {
    let bits: u8 = rng.random();
    let level = |bits: u8| f64::from(2 * (bits & 7)) - 7.0;
    Complex64::new(level(bits), level(bits >> 3))
}
