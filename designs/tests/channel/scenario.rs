//! Generated channels, and their settings.

use std::collections::HashSet;
use std::f64::consts::TAU;

use cyclane_designs::channel::{
    Correlation, Model, SAMPLE_RATE, Scenario, Workload, reference, relative_error,
};
use insta::assert_snapshot;
use ndarray::{Array1, Array3, Axis, array, s};
use num_complex::Complex64;

/// One sample between single antennas, for tests to grow as they need.
fn tiny(model: Model) -> Scenario {
    Scenario { model, rx: 1, tx: 1, samples: 1, ..Scenario::default() }
}

fn generate(scenario: Scenario) -> Workload {
    scenario.workload().unwrap()
}

/// The power of each tap between two pairs of antennas, averaged over seeds: rx × tx × taps.
fn mean_powers(scenario: &Scenario) -> Array3<f64> {
    const SEEDS: u64 = 300;
    let powers = (0..SEEDS).map(|seed| {
        let (_, coefficients) =
            Scenario { seed, rx: 2, tx: 2, ..scenario.clone() }.channel().unwrap();
        coefficients.slice(s![.., .., .., 0]).mapv(|h| h.norm_sqr())
    });
    powers.reduce(|sum, powers| sum + powers).unwrap() / SEEDS as f64
}

/// The mean power of each tap.
fn profile(powers: &Array3<f64>) -> Array1<f64> {
    powers.sum_axis(Axis(0)).sum_axis(Axis(0)) / 4.0
}

fn decibels(power: f64) -> f64 {
    10.0 * power.log10()
}

#[test]
fn every_pair_of_slanted_antennas_has_unit_power() {
    let split = Scenario { taps: Some(43), ..tiny(Model::CdlB) };
    for scenario in [tiny(Model::CdlA), tiny(Model::CdlE), split] {
        for total in mean_powers(&scenario).sum_axis(Axis(2)) {
            assert!((total - 1.0).abs() < 0.08, "{scenario:?}: {total}");
        }
    }
}

#[test]
fn the_first_tap_of_cdl_d_has_the_standards_k_factor() {
    let first_tap =
        |seed| Scenario { seed, ..tiny(Model::CdlD) }.channel().unwrap().1[[0, 0, 0, 0]];
    let draws = Array1::from_iter((0..1000).map(first_tap));
    let steady = draws.sum() / 1000.0;
    let fading = draws.mapv(|h| (h - steady).norm_sqr()).sum() / 1000.0;
    // The table's 13.3 dB, less the 0.33 dB that the scattered rays gain from crossed fields.
    let k_factor = decibels(steady.norm_sqr() / fading);
    assert!((k_factor - 12.97).abs() < 0.4, "{k_factor} dB");
}

#[test]
fn doppler_follows_the_angle_of_arrival_and_stays_within_its_bound() {
    // 30 km/h at 3.5 GHz.
    const MAX_DOPPLER: f64 = 97.29;
    let mut moments = Array3::zeros((1, 1, 23));
    for seed in 0..200 {
        let workload = generate(Scenario { seed, ..tiny(Model::CdlB) });
        let h = workload.coefficients();
        moments += &h.map_axis(Axis(3), |knots| knots[1] * knots[0].conj());
    }
    let hertz = moments.mapv(|m: Complex64| m.arg() / TAU * SAMPLE_RATE);
    assert!(hertz.iter().all(|shift| shift.abs() < MAX_DOPPLER), "{hertz}");
    // sin(ZoA) · cos(AoA), averaged over the rays: from behind, from the side and from ahead.
    for (tap, cosine) in [(0, -0.898), (8, 0.003), (20, 0.483)] {
        let shift = hertz[[0, 0, tap]];
        assert!((shift / MAX_DOPPLER - cosine).abs() < 0.06, "tap {tap}: {shift} Hz");
    }
}

#[test]
fn interpolation_follows_the_true_channel_however_the_knots_fall() {
    let fast = Scenario { samples: 120, slots: 3, speed: 300.0, ..tiny(Model::CdlB) };
    let output = |knots| reference(&generate(Scenario { knots, ..fast.clone() }));
    let exact = output(121);
    let error = |knots| relative_error(output(knots).view(), exact.view());
    // The fastest ray turns this far in a sample, so knots spaced one sample out would show.
    let step = TAU * 3502.0 / SAMPLE_RATE;
    for knots in [13, 61, 100] {
        assert!(error(knots) < 0.05 * step, "{knots} knots: {}", error(knots));
    }
    // Segments of 18 samples leave 12 for the last, which lags by up to 4.
    assert!(error(8) < 4.0 * step, "{}", error(8));
}

#[test]
fn fewer_knots_sample_the_same_channel() {
    let two_slots = Scenario { samples: 10, slots: 2, ..tiny(Model::CdlA) };
    let every_sample = generate(Scenario { knots: 11, ..two_slots.clone() });
    let sparse = generate(Scenario { knots: 4, ..two_slots });
    let expected = every_sample.coefficients().select(Axis(3), &[0, 4, 8, 10, 14, 18, 20]);
    assert_eq!(sparse.coefficients(), expected);
}

#[test]
fn few_taps_keep_the_strongest_clusters_at_unit_power() {
    let scenario = Scenario { taps: Some(3), ..tiny(Model::CdlB) };
    assert_eq!(scenario.workload().unwrap().delays(), [0, 11, 66]);
    assert!((profile(&mean_powers(&scenario)).sum() - 1.0).abs() < 0.05);
}

#[test]
fn many_taps_share_out_the_same_rays_over_new_delays() {
    for model in Model::ALL {
        let standard = generate(tiny(model));
        let distinct = |workload: &Workload| HashSet::<&usize>::from_iter(workload.delays()).len();
        for taps in [25, 43, 256] {
            let split = generate(Scenario { taps: Some(taps), ..tiny(model) });
            assert_eq!(distinct(&split) - distinct(&standard), taps - model.clusters());
            assert!(split.coefficients().iter().all(|h| h.norm() > 0.0));
            assert!((split.coefficients().sum() - standard.coefficients().sum()).norm() < 1e-12);
        }
    }
}

#[test]
fn a_sinc_filter_gives_the_response_of_the_exact_delays() {
    let scenario = Scenario { speed: 0.0, ..tiny(Model::TdlA) };
    let (rounded, fine) = (generate(scenario.clone()), Scenario { sinc: Some(16), ..scenario });
    let frequencies = Vec::from_iter((-40..=40).map(|step| f64::from(step) / 100.0));
    let error = |workload: &Workload, late: usize| {
        let exact = frequencies.iter().map(|frequency| {
            let (profile, gains) = (Model::TdlA.profile(), rounded.coefficients());
            let delays = profile.iter().map(|path| path.delay * 300e-9 * SAMPLE_RATE + late as f64);
            let turned = delays.map(|delay| Complex64::cis(-TAU * frequency * delay));
            turned
                .zip(gains.slice(s![0, 0, .., 0]))
                .map(|(turn, gain)| turn * gain)
                .sum::<Complex64>()
        });
        let errors =
            workload.frequency_response((0, 0), 0, &frequencies) - Array1::from_iter(exact);
        decibels(errors.mapv(|error| error.norm_sqr()).mean().unwrap())
    };
    assert!(error(&rounded, 0) > -15.0, "{}", error(&rounded, 0));
    let filtered = error(&generate(fine.clone()), fine.filter_delay());
    assert!(filtered < -45.0, "{filtered}");
}

#[test]
fn an_ideal_receiver_finds_the_constellation_blurred_only_by_speed() {
    let blur = |speed| {
        let workload = generate(Scenario { tx: 3, samples: 9_000, speed, ..tiny(Model::CdlB) });
        let points = workload.constellation(reference(&workload).row(0), 5);
        assert_eq!(points.len(), 2 * 3_276);
        let off_grid = |part: f64| ((part * 42.0_f64.sqrt()).rem_euclid(2.0) - 1.0).abs();
        points.iter().map(|point| off_grid(point.re).max(off_grid(point.im))).sum::<f64>() / 6_552.0
    };
    assert!(blur(0.0) < 1e-9 && (1e-3..0.2).contains(&blur(10.0)), "{}", blur(10.0));
}

#[test]
fn your_own_input_meets_the_same_channel() {
    let scenario = Scenario { tx: 3, samples: 5, slots: 2, ..tiny(Model::TdlE) };
    let generated = generate(scenario.clone());
    let other_shape = Scenario { tx: 1, samples: 1, ..scenario };
    assert_eq!(other_shape.apply_to(generated.input().to_owned()).unwrap(), generated);
}

#[test]
fn correlations_that_cannot_be_are_refused() {
    let refusal = |model, tx, tx_correlation| {
        Scenario { tx, tx_correlation, ..tiny(model) }.workload().unwrap_err().to_string()
    };
    let matrix = |values: ndarray::Array2<f64>| Correlation::Matrix(values.mapv(Complex64::from));
    let impossible = array![[1.0, 0.9, -0.9], [0.9, 1.0, 0.9], [-0.9, 0.9, 1.0]];
    for (message, words) in [
        (refusal(Model::CdlA, 2, Correlation::Linear(0.3)), "choose a TDL model"),
        (refusal(Model::TdlA, 2, Correlation::Linear(1.1)), "from 0 to 1"),
        (refusal(Model::TdlA, 2, matrix(impossible.clone())), "3 × 3, but there are 2"),
        (refusal(Model::TdlA, 3, matrix(impossible)), "positive semidefinite"),
        (refusal(Model::TdlA, 2, matrix(array![[1.0, 0.5], [0.4, 1.0]])), "Hermitian"),
    ] {
        assert!(message.contains(words), "{message}");
    }
    // These are singular, or nearly so, and still sound.
    for ends in [0.9, 1.0] {
        generate(Scenario {
            tx: 32,
            tx_correlation: Correlation::Linear(ends),
            ..tiny(Model::TdlD)
        });
    }
    let turned = Scenario { heading: 90.0, ..tiny(Model::TdlA) }.workload().unwrap_err();
    assert!(turned.to_string().contains("no directions"));
}

#[test]
fn the_seed_decides_both_the_data_and_the_channel() {
    let [a, again, b] = [1, 1, 2].map(|seed| generate(Scenario { seed, ..tiny(Model::CdlC) }));
    assert_eq!(a, again);
    assert_ne!(a.input(), b.input());
    assert_ne!(a.coefficients(), b.coefficients());
}

#[test]
fn the_default_is_a_published_slot() {
    let workload = generate(Scenario::default());
    assert_eq!(workload.input().dim(), (32, 122_880));
    assert_eq!(workload.coefficients().dim(), (2, 32, 23, 2));
    assert_eq!(workload.delays().iter().max(), Some(&176));
}

#[test]
fn absurd_settings_are_refused_before_anything_is_built() {
    let refusal = |change: fn(&mut Scenario)| {
        let mut scenario = Scenario::default();
        change(&mut scenario);
        scenario.workload().unwrap_err()
    };
    assert_snapshot!(
        refusal(|s| s.slots = 35),
        @"the input would hold 137625600 elements, past the limit of 134217728; lower one of tx, slots and samples"
    );
    assert_snapshot!(
        refusal(|s| s.knots = 122_881),
        @"the coefficients would hold 180880832 elements, past the limit of 134217728; lower one of rx, tx, taps, slots and knots"
    );
    assert_snapshot!(
        refusal(|s| s.samples = 5_000_000),
        @"samples must be from 1 to 4194304, not 5000000"
    );
    assert_snapshot!(
        refusal(|s| s.taps = Some(0)),
        @"taps must be from 1 to 256, not 0"
    );
    assert_snapshot!(
        refusal(|s| s.delay_spread = 300.0),
        @"delay_spread must be from 0 to 1.11e-4 s, not 300.0 s"
    );
    assert_snapshot!(
        refusal(|s| s.speed = f64::NAN),
        @"speed must be from 0 to 1e5 m/s, not NaN m/s"
    );
    assert_snapshot!(
        refusal(|s| s.carrier = 3.5),
        @"carrier must be from 1000000 to 1e12 Hz, not 3.5 Hz"
    );
    assert!(refusal(|s| s.slots = usize::MAX).to_string().contains("slots"));
    assert!(refusal(|s| s.knots = usize::MAX).to_string().contains("knots"));
}

#[test]
fn models_parse_from_any_spelling() {
    for name in ["cdl-b", "CDL_B", "cdlb", "Cdl-B"] {
        assert_eq!(name.parse::<Model>().unwrap(), Model::CdlB);
    }
    for model in Model::ALL {
        assert_eq!(model.to_string().parse::<Model>().unwrap(), model);
    }
    assert_snapshot!(
        "cdl-f".parse::<Model>().unwrap_err(),
        @r#"there is no channel model "cdl-f"; choose cdl-a to cdl-e, or tdl-a to tdl-e"#
    );
}

#[test]
fn a_scenario_knows_what_its_workload_will_need() {
    for model in ["cdl-a", "cdl-e", "tdl-d"] {
        for (taps, sinc) in [(None, None), (Some(3), Some(8)), (Some(40), None)] {
            let (model, samples) = (model.parse().unwrap(), 4);
            let scenario =
                Scenario { model, rx: 3, tx: 4, samples, taps, sinc, ..Scenario::default() };
            assert_eq!(scenario.needs().unwrap(), scenario.workload().unwrap().needs());
        }
    }
    // Only the filter's taps take these coefficients past their limit.
    let large = Scenario { rx: 256, tx: 256, knots: 20, ..Scenario::default() };
    assert!(large.needs().is_ok() && Scenario { sinc: Some(16), ..large }.needs().is_err());
    assert_eq!(Scenario::default().enough_knots(), 2);
}
