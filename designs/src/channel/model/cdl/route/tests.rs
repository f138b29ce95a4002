use std::f64::consts::FRAC_1_SQRT_2;

use ndarray::array;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::super::tables::CDL_B;
use super::*;
use crate::channel::Panel;

#[test]
fn a_direct_ray_has_the_phases_of_its_geometry() {
    // Along y, neighbours differ by a quarter turn on leaving and by minus that on arriving.
    let angles = Angles { aod: 30.0, aoa: -150.0, zod: 90.0, zoa: 90.0 };
    let ray = direct(0.0, &Cluster { delay: 0.0, power: 0.0, angles });
    let (one, i) = (Complex64::ONE, Complex64::I);
    let expected = array![[one, one, i, i, one], [-one, one, -i, i, -one], [-i, -i, one, one, -i]];
    let gains = ray.gains(Panel::terminal().with(3), Panel::base_station().with(5));
    let errors = &gains - expected * FRAC_1_SQRT_2;
    assert!(errors.iter().all(|error| error.norm() < 1e-12), "{gains}");
    assert!((ray.doppler(0.0) + 0.75_f64.sqrt()).abs() < 1e-12);
    assert!((ray.doppler(-150.0) - 1.0).abs() < 1e-12);
}

#[test]
fn rows_of_a_panel_stand_above_one_another() {
    let upward = Direction { azimuth: 0.0, zenith: 60.0 };
    let response = Panel::terminal().with(32).response(upward);
    assert!((response[6][0] - Complex64::ONE).norm() < 1e-12);
    assert!((response[8][0] - Complex64::I).norm() < 1e-12);
}

#[test]
fn a_cluster_uses_each_offset_once_for_each_angle_in_its_own_order() {
    let rays = scattered(&CDL_B, &CDL_B.clusters[0], &mut ChaCha8Rng::seed_from_u64(1));
    let order = |angle: fn(&Route) -> f64, centre: f64, spread: f64| -> Vec<usize> {
        let find = |offset| rays.iter().position(|ray| angle(ray) == centre + spread * offset);
        RAY_OFFSETS.map(|offset| find(offset).unwrap()).into()
    };
    let orders = std::collections::HashSet::from([
        order(|ray| ray.departure.azimuth, 9.3, 10.0),
        order(|ray| ray.arrival.azimuth, -173.3, 22.0),
        order(|ray| ray.departure.zenith, 105.8, 3.0),
        order(|ray| ray.arrival.zenith, 78.9, 7.0),
    ]);
    assert_eq!((rays.len(), orders.len()), (20, 4));
}

#[test]
fn no_ray_turns_faster_than_one_met_head_on() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let rays = CDL_B.clusters.iter().flat_map(|c| scattered(&CDL_B, c, &mut rng));
    let fastest = rays.map(|ray| ray.doppler(0.0).abs()).fold(0.0, f64::max);
    assert!((0.95..=1.0).contains(&fastest), "{fastest}");
}

#[test]
fn crossed_fields_are_weaker_by_the_tables_ratio() {
    for ray in scattered(&CDL_B, &CDL_B.clusters[0], &mut ChaCha8Rng::seed_from_u64(1)) {
        let [[a, b], [c, d]] = ray.polarisation.map(|row| row.map(|gain| gain.norm()));
        for ratio in [a / b, a / c, d / b] {
            assert!((20.0 * ratio.log10() - 8.0).abs() < 1e-9);
        }
    }
}
