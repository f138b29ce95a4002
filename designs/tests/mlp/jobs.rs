//! The load of the weights as a job: its ends, and what each leaves behind.

use cyclane_accel::job::Failure;
use cyclane_designs::mlp::Activation::Relu;
use cyclane_designs::mlp::{
    Conditions, Lanes, LoadFault, Network, Rig, Settings, Split, registers,
};
use cyclane_hdl::Bus;
use cyclane_hdl::axi::Resp;
use cyclane_sim::Engine::Interpreted;
use cyclane_testbench::axi::Direction;

use crate::{Case, assert_says};

fn small(lanes: usize) -> Case {
    let settings = Settings { lanes: Lanes::Shared(lanes), ..Settings::default() };
    Case::seeded(&[4, 6, 5], &[Relu], 2, &settings)
}

fn image(case: &Case) -> Vec<u8> {
    case.parameters.image(&case.plan).unwrap()
}

fn is_ready(rig: &mut Rig) -> bool {
    rig.driver().job.registers.is_set(registers::READY).unwrap()
}

#[test]
fn an_image_for_other_hardware_or_a_failed_read_leaves_no_weights_until_a_good_load() {
    let case = small(3);
    case.with_rig(Interpreted, Conditions::default(), |rig| {
        let failure = rig.driver().load(&image(&small(2)), 0).unwrap_err();
        assert_eq!(failure.cause_as(), Some(&LoadFault::ForeignImage));
        assert!(!is_ready(rig));

        rig.board.dram().inject(Direction::Read, 80..81, Resp::SlvErr);
        assert!(matches!(rig.driver().load(&image(&case), 0), Err(Failure::Read(Resp::SlvErr))));
        assert!(!is_ready(rig));

        rig.driver().load(&image(&case), 0xff8).unwrap();
        case.check_on(rig);
        let mut registers = rig.driver().job.registers;
        assert_eq!(registers.read(registers::PROGRESS).unwrap(), image(&case).len() as u64 / 8);
        assert_eq!(registers.read(registers::ROWS).unwrap(), 2);
        assert!(registers.is_set(registers::IDLE).unwrap());
    });
}

#[test]
fn a_refused_address_leaves_the_old_weights() {
    let case = small(3);
    case.with_rig(Interpreted, Conditions::default(), |rig| {
        let Err(Failure::OutOfRange(range)) = rig.driver().load(&[], 4) else { panic!() };
        assert_eq!(range.to_string(), "IMAGE must be a multiple of 8, not 4");
        case.check_on(rig);
    });
}

#[test]
fn rows_wait_for_a_load_that_is_under_way() {
    let case = small(3);
    case.with_rig(Interpreted, Conditions::default(), |rig| {
        rig.driver().start_load(&image(&case), 0).unwrap();
        case.check_on(rig);
    });
}

#[test]
fn fixed_weights_refuse_a_load_and_stay() {
    let case = small(3).fixed();
    case.with_rig(Interpreted, Conditions::default(), |rig| {
        let failure = rig.driver().load(&image(&case), 0).unwrap_err();
        assert_eq!(failure.cause_as(), Some(&LoadFault::FixedWeights));
        case.check_on(rig);
    });
}

#[test]
fn the_memorys_latency_delays_the_load_and_no_inference() {
    let case = small(3);
    let [near, far] = [10, 510].map(|dram_latency| {
        case.with_rig(Interpreted, Conditions { dram_latency, ..Conditions::default() }, |rig| {
            (rig.driver().load(&image(&case), 0).unwrap(), case.check_on(rig).ends)
        })
    });
    assert_eq!((near.0 + 500, near.1), far);
}

#[test]
#[ignore = "takes some seconds"]
fn the_watchdog_ends_the_wait_for_rows_that_a_board_without_weights_does_not_take() {
    let case = small(1);
    case.with_rig(Interpreted, Conditions::default(), |rig| {
        rig.driver().load(&[0; 64], 0).unwrap_err();
        assert_says(rig.infer(&case.parameters, case.rows.view()), "no progress");
    });
}

/// Aborts a load of other weights every `stride` cycles of its length. The next must be right.
fn check_aborts(boards: usize, reliable: bool, stride: usize) {
    let (lanes, split) = (Lanes::Shared(3), Split::Even);
    let settings =
        Settings { boards, reliable, lanes, split, link_lanes: 1, ..Settings::default() };
    let case = Case::seeded(&[4, 6, 36], &[Relu], 1, &settings);
    let other = Case::new(Network::seeded(case.network.shape(), 7), case.rows.clone(), &settings);
    case.with_rig(Interpreted, Conditions { dram_latency: 8, ..Conditions::default() }, |rig| {
        let cycles = rig.driver().load(&image(&other), 0).unwrap();
        for delay in (0..cycles - 10).step_by(stride) {
            let mut driver = rig.driver();
            driver.start_load(&image(&other), 0).unwrap();
            driver.job.registers.bus.wait_for_interrupt(delay).unwrap();
            driver.job.abort().unwrap();
            let ended = driver.job.finish(|_| ());
            assert!(matches!(ended, Err(Failure::Aborted)), "{ended:?} after {delay} cycles");
            assert!(!is_ready(rig), "after {delay} cycles");
            rig.load(&case.parameters).unwrap();
            case.check_on(rig);
        }
    });
}

#[test]
fn after_an_abort_the_next_load_gives_the_right_bits() {
    check_aborts(1, false, 7);
    check_aborts(2, false, 83);
}

#[test]
#[ignore = "takes minutes"]
fn long_run_of_aborts_at_any_time_keeps_the_boards_in_step() {
    check_aborts(3, false, 5);
    check_aborts(2, true, 9);
}
