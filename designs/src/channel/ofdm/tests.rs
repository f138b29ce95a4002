use std::collections::HashSet;

use ndarray::s;

use super::*;

/// The prefix and the body of each symbol in a millisecond, found by the standard's timing.
fn symbols() -> Vec<(Vec<Complex64>, Vec<Complex64>)> {
    let waveform = waveform(1, 122_880, 7);
    let mut samples = waveform.into_iter();
    let mut take = |count| samples.by_ref().take(count).collect::<Vec<_>>();
    let prefixes = (0..28).map(|symbol| if matches!(symbol, 0 | 14) { 352 } else { 288 });
    let symbols = prefixes.map(|prefix| (take(prefix), take(4096))).collect();
    assert_eq!(take(1), []);
    symbols
}

#[test]
fn prefixes_are_cyclic() {
    for (prefix, body) in symbols() {
        assert!(body.len() == 4096 && body.ends_with(&prefix));
    }
}

#[test]
fn symbols_demodulate_to_64_qam_between_empty_guard_bands() {
    let fft = FftPlanner::new().plan_fft_forward(4096);
    let mut points = HashSet::new();
    for (_, mut body) in symbols() {
        fft.process(&mut body);
        for (bin, value) in body.into_iter().enumerate() {
            let value = value * (42.0_f64 * 3276.0).sqrt() / 4096.0;
            let point = Complex64::new(value.re.round(), value.im.round());
            assert!((value - point).norm() < 1e-9, "bin {bin} holds {value}");
            if (1638..4096 - 1638).contains(&bin) {
                assert_eq!(point, Complex64::ZERO);
            } else {
                points.insert((point.re as i32, point.im as i32));
            }
        }
    }
    let levels = [-7, -5, -3, -1, 1, 3, 5, 7];
    let constellation = levels.iter().flat_map(|&re| levels.map(|im| (re, im)));
    assert_eq!(points, constellation.collect());
}

#[test]
fn antennas_have_unit_power_and_no_correlation() {
    let x = waveform(3, 61_440, 7);
    let covariance = x.dot(&x.t().mapv(|value| value.conj())) / 61_440.0;
    for ((a, b), value) in covariance.indexed_iter() {
        let expected = f64::from(a == b);
        assert!((value - expected).norm() < 0.02, "{a}, {b}: {value}");
    }
}

#[test]
fn a_smaller_waveform_is_a_corner_of_a_larger_one() {
    let large = waveform(3, 5000, 7);
    for samples in [1, 352, 4449] {
        assert_eq!(waveform(2, samples, 7), large.slice(s![..2, ..samples]));
    }
}
