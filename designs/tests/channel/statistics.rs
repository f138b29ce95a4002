//! The models against TR 38.901, over many seeds.
//!
//! A tap of mean power P is a sum of rays with independent phases. So its fourth moment is at most
//! 2P², that of Rayleigh fading, and `|h|²` has a variance of at most P². By Cauchy and Schwarz, so has
//! any product `a · conj(b)` of two such values at most 2P². Taps are independent, and a mean over N
//! seeds has 1 / N of the variance. Every tolerance is [`DEVIATIONS`] times the deviation that follows.

use std::f64::consts::{PI, TAU};

use cyclane_designs::channel::{Correlation, Model, Panel, ProfilePath, Scenario};
use ndarray::{Array1, Array2, Array4, ArrayView2, Axis, array, s};
use num_complex::Complex64;

/// A normal value is this far out once in 147,000 times, and there are some 400 comparisons.
const DEVIATIONS: f64 = 4.5;

fn draws(scenario: &Scenario, seeds: u64) -> impl Iterator<Item = Array4<Complex64>> {
    (0..seeds).map(|seed| Scenario { seed, ..scenario.clone() }.channel().unwrap().1)
}

/// Between two vertical antennas the powers are exactly those of the tables. The delay spread is 3,000
/// samples, so rounding moves it by less than one part in 6,000.
fn single(model: Model) -> Scenario {
    let (delay_spread, sample_rate) = (3e-6, 1e9);
    let scenario = Scenario {
        model,
        rx: 1,
        tx: 1,
        samples: 1,
        delay_spread,
        sample_rate,
        ..Scenario::default()
    };
    let vertical = Panel { slants: vec![0.0], ..Panel::terminal() };
    if model.to_string().starts_with("tdl") {
        scenario
    } else {
        Scenario { rx_panel: vertical.clone(), tx_panel: vertical, ..scenario }
    }
}

fn powers(profile: &[ProfilePath]) -> Array1<f64> {
    profile.iter().map(|path| path.scattered + path.direct).collect()
}

/// The square of the RMS delay spread, and how much it changes with each tap's power.
fn spread_squared(delays: &Array1<f64>, powers: &Array1<f64>) -> (f64, Array1<f64>) {
    let squares = (delays - delays.dot(powers) / powers.sum()).pow2();
    let mean = squares.dot(powers) / powers.sum();
    (mean, squares - mean)
}

fn profiles_match(seeds: u64) {
    let share = DEVIATIONS / (seeds as f64).sqrt();
    for model in Model::ALL {
        let (scenario, profile) = (single(model), model.profile());
        let each = draws(&scenario, seeds).map(|h| h.slice(s![0, 0, .., 0]).mapv(|h| h.norm_sqr()));
        let (found, expected) =
            (each.reduce(|a, b| a + b).unwrap() / seeds as f64, powers(&profile));
        for (tap, ratio) in (&found / &expected).indexed_iter() {
            assert!((ratio - 1.0).abs() < share, "{model}, tap {tap}: {ratio} of its power");
        }

        let (table, slopes) =
            spread_squared(&profile.iter().map(|path| path.delay).collect(), &expected);
        assert!(
            (table.sqrt() - 1.0).abs() < 0.01,
            "the table of {model} has a spread of {}",
            table.sqrt()
        );
        let delays = scenario.channel().unwrap().0.into_iter().map(|delay| delay as f64 / 3_000.0);
        let spread = spread_squared(&delays.collect(), &found).0.sqrt();
        let tolerance =
            share * (slopes * &expected).pow2().sum().sqrt() / (2.0 * table.sqrt()) + 0.5 / 3_000.0;
        println!("{model}: spread {spread:.4}, table {:.4} ± {tolerance:.4}", table.sqrt());
        assert!((spread - table.sqrt()).abs() < tolerance, "{model}: {spread} ± {tolerance}");
    }
}

/// By Bessel's integral, whose midpoint sum converges faster than any power.
fn bessel_j0(x: f64) -> f64 {
    (0..200).map(|step| (x * (PI * (f64::from(step) + 0.5) / 200.0).sin()).cos()).sum::<f64>()
        / 200.0
}

fn autocorrelations_match(seeds: u64) {
    for model in Model::ALL.into_iter().filter(|model| model.to_string().starts_with("tdl")) {
        // The fastest ray turns 0.195 times from knot to knot.
        let scenario =
            Scenario { model, rx: 1, tx: 1, slots: 16, samples: 245_760, ..Scenario::default() };
        let turn = TAU * scenario.max_doppler() * 2e-3;
        let products = draws(&scenario, seeds).map(|h| {
            let h: ArrayView2<Complex64> = h.slice(s![0, 0, .., ..]);
            h.t().dot(&h.column(0).mapv(|first| first.conj()))
        });
        let found = products.reduce(|a, b| a + b).unwrap() / seeds as f64;

        let (profile, mut worst) = (model.profile(), 0.0_f64);
        let tolerance = DEVIATIONS * (2.0 * powers(&profile).pow2().sum() / seeds as f64).sqrt();
        for (lag, found) in found.indexed_iter() {
            let (x, direct) = (turn * lag as f64, profile[0].direct);
            let expected = (1.0 - direct) * bessel_j0(x) + Complex64::from_polar(direct, 0.7 * x);
            worst = worst.max((found - expected).norm());
        }
        println!("{model}: autocorrelation within {worst:.4}, of {tolerance:.4}");
        assert!(worst < tolerance, "{model}: {worst}, of {tolerance}");
    }
}

#[test]
#[ignore = "takes some seconds"]
fn tap_powers_and_delay_spreads_are_those_of_the_tables() {
    profiles_match(500);
}

#[test]
fn tdl_taps_fade_as_jakes_with_a_line_of_sight_at_0_7() {
    autocorrelations_match(100);
}

#[test]
#[ignore = "draws 150,000 channels"]
fn long_run_of_the_statistics() {
    profiles_match(10_000);
    autocorrelations_match(10_000);
}

#[test]
fn tdl_antennas_have_the_product_of_their_ends_correlations() {
    const SEEDS: u64 = 150;
    let z = Complex64::new;
    let receive = array![[z(1.0, 0.0), z(0.3, 0.6)], [z(0.3, -0.6), z(1.0, 0.0)]];
    // The row of TS 38.101-4's matrix for four antennas at 0.3.
    let transmit = [1.0, 0.8748, 0.5856, 0.3];
    let (rx_correlation, tx_correlation) =
        (Correlation::Matrix(receive.clone()), Correlation::Linear(0.3));
    let model = Model::TdlC;
    let scenario = Scenario {
        model,
        rx: 2,
        tx: 4,
        samples: 1,
        rx_correlation,
        tx_correlation,
        ..Scenario::default()
    };

    // Each tap is scaled to unit power, and so counts as a draw of its own.
    let scales = powers(&model.profile()).mapv(|power| Complex64::from(power.sqrt()));
    let mut found = Array2::<Complex64>::zeros((8, 8));
    for h in draws(&scenario, SEEDS) {
        let h = &h.index_axis(Axis(3), 0).to_shape((8, 24)).unwrap() / &scales;
        found += &(h.dot(&h.t().mapv(|h| h.conj())) / (24 * SEEDS) as f64);
    }
    let tolerance = DEVIATIONS * (2.0 / (24 * SEEDS) as f64).sqrt();
    for ((a, b), found) in found.indexed_iter() {
        let expected = receive[[a / 4, b / 4]] * transmit[(a % 4).abs_diff(b % 4)];
        assert!((found - expected).norm() < tolerance, "{a}, {b}: {found} for {expected}");
    }
}
