//! Bit errors and resets.

use cyclane_accel::Host;
use cyclane_designs::mlp::Activation::{Relu, Sigmoid};
use cyclane_designs::mlp::{Conditions, Lanes, Rig, Settings, Split, registers};
use cyclane_sim::{Engine, Simulator};

use crate::{Case, assert_says};

fn on_two_boards(reliable: bool) -> Case {
    let settings =
        Settings { boards: 2, link_lanes: 2, split: Split::Even, reliable, ..Settings::default() };
    Case::seeded(&[6, 12, 60], &[Sigmoid], 12, &settings)
}

#[test]
fn the_reliable_layer_mends_bit_errors_in_weights_and_rows() {
    let case = on_two_boards(true);
    case.with_rig(
        Engine::Interpreted,
        Conditions { bit_error_rate: 3e-4, ..Conditions::default() },
        |rig| {
            let before: u64 = rig.board.lines().map(|line| line.bit_errors()).sum();
            assert!(case.check_on(rig).bit_errors >= before + 10);
            let mut registers = rig.driver().job.registers;
            assert!(registers.read(registers::LINK_ERRORS).unwrap() > 0);
            assert!(!registers.is_set(registers::BROKEN).unwrap());
        },
    );
}

#[test]
fn without_it_damage_in_either_direction_is_noticed_and_a_reset_recovers() {
    let case = on_two_boards(false);
    case.with_rig(Engine::Interpreted, Conditions::default(), |rig| {
        for direction in 0..2 {
            let disturb = |rig: &mut Rig, rate| {
                rig.board.lines().nth(direction).unwrap().set_bit_error_rate(rate);
            };
            disturb(rig, 2e-3);
            assert_says(
                rig.infer(&case.parameters, case.rows.view()),
                "only the reliable layer mends",
            );
            disturb(rig, 0.0);
            assert_says(rig.load(&case.parameters), "reset the first board");
            rig.reset().unwrap();
        }
        case.check_on(rig);
    });
}

/// Breaks off a run at each of `shares` of its rows, resets just the first board, and runs again.
fn check_resets(case: &Case, shares: &[f64]) {
    let stop = std::cell::Cell::new(f64::INFINITY);
    let mut sim = Simulator::new(&case.netlist(), Engine::Interpreted).unwrap();
    let step = &mut |sim: &mut Simulator, done| {
        sim.step();
        anyhow::ensure!(!(stop.get()..1.0).contains(&done), "broken off");
        Ok(())
    };
    let host = Host::new(&mut sim, step);
    let progress = host.progress.clone();
    let mut rig = Rig::new(host, &case.plan, Conditions::default()).unwrap();
    rig.progress = progress;
    rig.start(&case.parameters).unwrap();
    for &share in shares {
        stop.set(share);
        assert_says(rig.infer(&case.parameters, case.rows.view()), "broken off");
        stop.set(f64::INFINITY);
        rig.reset().unwrap();
        case.check_on(&mut rig);
    }
}

#[test]
fn after_a_reset_in_mid_job_the_next_runs_on_the_same_weights() {
    let settings = Settings { lanes: Lanes::Shared(3), ..Settings::default() };
    check_resets(&Case::seeded(&[5, 7, 4, 11], &[Relu], 8, &settings), &[0.1, 0.5]);
}

#[test]
#[ignore = "takes some seconds"]
fn a_reset_of_the_first_board_restarts_the_others() {
    check_resets(&on_two_boards(false), &[0.2]);
    check_resets(&on_two_boards(true), &[0.2]);
}
