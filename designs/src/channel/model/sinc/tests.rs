use num_complex::Complex64;

use super::*;

#[test]
fn in_the_band_the_filter_is_the_delay() {
    for (length, decibels) in [(8, -22.0), (9, -25.0), (16, -44.0), (32, -88.0)] {
        let mut worst = 0.0_f64;
        for delay in (0..=40).map(|step| f64::from(step) / 20.0) {
            let taps = filter(delay, length);
            for frequency in (-40..=40).map(|step| f64::from(step) / 100.0) {
                let turn = |delay: f64| Complex64::cis(-TAU * frequency * delay);
                let response: Complex64 = taps.iter().map(|&(n, w)| w * turn(n as f64)).sum();
                worst = worst.max((response - turn(delay + latency(length) as f64)).norm());
            }
        }
        assert!(20.0 * worst.log10() < decibels, "{length}: {} dB", 20.0 * worst.log10());
    }
}
