//! The RTL against the software reference.

use cyclane_accel::job::Failure;
use cyclane_designs::channel::{
    Driver, Error, Pace, Scenario, Size, Workload, netlist, reference, relative_error,
};
use cyclane_sim::{Engine, Simulator};
use cyclane_testbench::{Lockstep, Partner};
use ndarray::{Array2, Array4};
use num_complex::Complex64;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn simulator(size: Size, engine: Engine) -> Simulator {
    Simulator::new(&netlist("channel_top", size).unwrap(), engine).unwrap()
}

/// Runs `workload` at full pace, checks it, and returns the output.
fn check(sim: &mut Simulator, size: Size, workload: &Workload) -> Array2<Complex64> {
    let output = Driver::new(sim, size, workload).unwrap().finish(sim).unwrap();
    let error = relative_error(output.view(), reference(workload).view());
    assert!(error < 1e-12, "error {error:e}");
    output
}

fn cycles(scenario: Scenario) -> u64 {
    let workload = scenario.workload().unwrap();
    let mut sim = simulator(Size::of(&workload), Engine::Compiled);
    check(&mut sim, Size::of(&workload), &workload);
    sim.cycles()
}

pub fn random_workload(
    rng: &mut ChaCha8Rng,
    delays: &[i64],
    [rx, tx, slots, samples, knots]: [usize; 5],
) -> Workload {
    let mut value = || Complex64::new(rng.random_range(-1.0..1.0), rng.random_range(-1.0..1.0));
    let input = Array2::from_shape_simple_fn((tx, slots * samples), &mut value);
    let coefficients =
        Array4::from_shape_simple_fn((rx, tx, delays.len(), slots * (knots - 1) + 1), value);
    Workload::new(input, delays, coefficients, slots).unwrap()
}

#[test]
fn the_published_hardware_takes_a_sample_a_cycle() {
    // Each of the four passes adds its lead-in of 176 samples and a gap of 8.
    let overhead = cycles(Scenario { tx: 2, ..Scenario::default() }) - 4 * (122_880 + 176 + 8);
    assert!(overhead < 80, "{overhead}");
}

#[test]
#[ignore = "takes some seconds"]
fn other_shapes_match() {
    cycles(Scenario { rx: 1, tx: 1, taps: Some(1), samples: 4096, ..Scenario::default() });
    cycles(Scenario { rx: 4, tx: 8, taps: Some(43), samples: 4096, ..Scenario::default() });
    cycles(Scenario { rx: 1, tx: 2, samples: 4096, knots: 4097, ..Scenario::default() });
}

#[test]
fn one_build_runs_job_after_job_of_any_small_shape() {
    let size = Size { taps: 3, longest_delay: 14, samples: 12 };
    let (mut sim, mut rng) = (simulator(size, Engine::Compiled), ChaCha8Rng::seed_from_u64(1));
    for samples in 1..=12 {
        for knots in 2..=samples + 1 {
            let longest = [0, 1, 14][rng.random_range(0..3)];
            let delays = [rng.random_range(0..=longest), longest, 0];
            let [rx, tx, slots] = [(); 3].map(|()| rng.random_range(1..4));
            check(
                &mut sim,
                size,
                &random_workload(&mut rng, &delays, [rx, tx, slots, samples, knots]),
            );
        }
    }
}

const SMALL: Size = Size { taps: 5, longest_delay: 30, samples: 40 };

fn small_workload() -> Workload {
    random_workload(&mut ChaCha8Rng::seed_from_u64(2), &[7, 0, 30, 7, 2], [2, 2, 1, 40, 8])
}

fn run_with_stalls(sim: &mut Simulator, mut step: impl FnMut(&mut Simulator)) -> Array2<Complex64> {
    let (workload, mut rng) = (small_workload(), ChaCha8Rng::seed_from_u64(3));
    let mut driver = Driver::new(sim, SMALL, &workload).unwrap();
    while !driver.is_done() {
        assert!(sim.cycles() < 10_000);
        driver
            .drive(
                sim,
                Pace { x: rng.random_bool(0.7), h: rng.random_bool(0.6), y: rng.random_bool(0.3) },
            )
            .unwrap();
        step(sim);
    }
    driver.finish(sim).unwrap()
}

#[test]
fn stalls_change_no_bit() {
    let steady = check(&mut simulator(SMALL, Engine::Interpreted), SMALL, &small_workload());
    for engine in [Engine::Interpreted, Engine::Compiled] {
        assert_eq!(run_with_stalls(&mut simulator(SMALL, engine), Simulator::step), steady);
    }
}

#[test]
#[ignore = "needs Icarus Verilog"]
fn the_export_agrees_under_stalls() {
    let mut sim = simulator(SMALL, Engine::Compiled);
    let mut icarus = Lockstep::start(sim.netlist(), Partner::Icarus).unwrap();
    run_with_stalls(&mut sim, |sim| icarus.step(sim).unwrap_or_else(|error| panic!("{error}")));
}

#[test]
fn after_a_reset_in_mid_job_the_next_job_runs() {
    let (workload, mut sim) = (small_workload(), simulator(SMALL, Engine::Compiled));
    for interrupted_at in (1..400).step_by(13) {
        let mut driver = Driver::new(&mut sim, SMALL, &workload).unwrap();
        for cycle in 0..interrupted_at {
            driver.drive(&mut sim, Pace { y: cycle % 3 == 0, ..Pace::FULL }).unwrap();
            sim.step();
        }
        sim.set(sim.input("aresetn").unwrap(), false);
        sim.step();
        check(&mut sim, SMALL, &workload);
    }
}

#[test]
fn the_driver_reports_the_wrong_hardware() {
    let workload = small_workload();
    let other = Size { taps: 200, ..SMALL };
    let mut sim = simulator(Size { taps: 6, ..SMALL }, Engine::Compiled);
    assert!(matches!(Driver::new(&mut sim, other, &workload), Err(Error::Run(Failure::Input(_)))));
    // Told the wrong size, it sends too few coefficients, and notices the stall.
    assert!(matches!(
        Driver::new(&mut sim, SMALL, &workload).unwrap().finish(&mut sim),
        Err(Error::Run(Failure::Hung { .. }))
    ));
}
