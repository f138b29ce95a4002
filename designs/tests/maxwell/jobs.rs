//! Jobs that are aborted, refused or fail, and the jobs after them.

use std::ops::ControlFlow;

use cyclane_accel::job::Failure;
use cyclane_designs::maxwell::{Driver, Exchange, Settings, Split, registers as reg};
use cyclane_hdl::Bus;
use cyclane_hdl::axi::Resp;
use cyclane_ip::fabric::Topology;
use cyclane_ip::job::Outcome;
use cyclane_sim::Engine;
use cyclane_testbench::axi::{Board, Direction};

use crate::{Case, bits, boards, rough, simulator};

type OnBoards<'a> = Driver<'a, &'a mut Board>;

/// Runs a clean job, and gives `test` the driver with a check that another gives the same bits.
fn with_driver(exchange: Exchange, engine: Engine, test: impl FnOnce(&mut OnBoards<'_>, &Rerun)) {
    let case = Case::busy(1, 1, 1);
    let settings = Settings { volume_unroll: 2, surface_unroll: 4, ..case.small(exchange) };
    let mut board = boards(simulator(&settings, engine), &settings.exchange, rough());
    let (fields, _) = case.run_on(&mut board, &settings.exchange).unwrap();
    case.check(&fields);
    let split = Split::new(case.problem.mesh(), settings.exchange.boards()).unwrap();
    let mut driver = Driver::new(&mut board, &settings.exchange, &case.problem, &split).unwrap();
    driver.poll_interval = 200;
    test(&mut driver, &Rerun { case: &case, expected: bits(&fields) });
}

struct Rerun<'a> {
    case: &'a Case,
    expected: Vec<u64>,
}

impl Rerun<'_> {
    fn run(&self, driver: &mut OnBoards<'_>) -> Result<u64, Failure> {
        driver.set_fields(&self.case.start).unwrap();
        driver.run(self.case.schedule)
    }

    /// Aborts a job after about `cycles`, and runs a clean one.
    #[track_caller]
    fn abort_after(&self, driver: &mut OnBoards<'_>, cycles: u64) {
        (driver.poll_interval, driver.watch) = (cycles, Box::new(|_| ControlFlow::Break(())));
        assert!(matches!(self.run(driver), Err(Failure::Aborted)));
        assert_eq!(driver.job(0).outcome().unwrap(), Outcome::Aborted);
        (driver.poll_interval, driver.watch) = (200, Box::new(|_| ControlFlow::Continue(())));
        self.check(driver);
    }

    #[track_caller]
    fn check(&self, driver: &mut OnBoards<'_>) {
        // A hang is caught here, long before the watchdog's patience ends.
        let mut polls = 0..100;
        driver.watch = Box::new(move |_| {
            polls.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()))
        });
        self.run(driver).unwrap();
        assert!(bits(&driver.fields().unwrap()) == self.expected);
    }
}

/// One lane is slow enough that packets are in the cable and in the routers for most of a stage.
fn links(topology: Topology) -> Exchange {
    Exchange::Links { topology, lanes: 1, cable: 60, shares_clock: true }
}

#[test]
fn an_abort_and_bus_errors_leave_the_next_job_unharmed() {
    with_driver(Exchange::None, Engine::Interpreted, |driver, rerun| {
        rerun.abort_after(driver, 170);
        driver.cluster.dram().inject(Direction::Read, 64..128, Resp::DecErr);
        assert!(matches!(rerun.run(driver), Err(Failure::Read(Resp::DecErr))));
        driver.cluster.dram().heal();
        driver.cluster.dram().inject(Direction::Write, 64..128, Resp::SlvErr);
        assert!(matches!(rerun.run(driver), Err(Failure::Write(Resp::SlvErr))));
        driver.cluster.dram().heal();
        rerun.check(driver);
    });
}

#[test]
fn bad_settings_and_a_busy_board_are_refused_and_a_reset_is_survived() {
    with_driver(Exchange::None, Engine::Interpreted, |driver, rerun| {
        for (field, value, words) in [
            (reg::STAGES, 0, "STAGES must be at least 1, not 0"),
            (reg::ELEMENTS, (1 << 24) + 1, "ELEMENTS must be from 1 to 16777216"),
            (reg::INNER_ELEMENTS, 7, "INNER_ELEMENTS must be"),
            (reg::FACES, 32, "FACES must be a multiple of 64, not 32"),
        ] {
            let mut job = driver.job(0);
            let good = job.registers.read(field).unwrap();
            let Err(Failure::OutOfRange(refusal)) = job.run([(field, value)]) else {
                panic!("{field} is not refused");
            };
            assert!(refusal.to_string().contains(words), "{refusal}");
            job.configure([(field, good)]).unwrap();
        }
        driver.job(0).start().unwrap();
        driver.cluster.run(150).unwrap();
        assert!(matches!(driver.run(rerun.case.schedule), Err(Failure::Busy)));
        driver.cluster.reset().unwrap();
        rerun.check(driver);
    });
}

#[test]
#[ignore = "is slow"]
fn boards_are_aborted_as_they_wait_for_their_hosts() {
    with_driver(Exchange::Hosts { boards: 2 }, Engine::Interpreted, |driver, rerun| {
        [1, 1_000].into_iter().for_each(|cycles| rerun.abort_after(driver, cycles));
    });
}

#[test]
#[ignore = "is slow"]
fn linked_boards_are_aborted_with_faces_under_way_and_all_stop_if_one_fails() {
    with_driver(links(Topology::ring(2).unwrap()), Engine::Interpreted, |driver, rerun| {
        rerun.abort_after(driver, 1);
        driver.cluster.fpga(1).dram().inject(Direction::Write, 64..128, Resp::SlvErr);
        assert!(matches!(rerun.run(driver), Err(Failure::Write(Resp::SlvErr))));
        let outcomes = [0, 1].map(|board| driver.job(board).outcome().unwrap());
        assert_eq!(outcomes, [Outcome::Aborted, Outcome::WriteError]);
        driver.cluster.fpga(1).dram().heal();
        rerun.check(driver);

        // A job on one board alone puts them out of step.
        driver.job(0).start().unwrap();
        driver.job(0).abort().unwrap();
        assert!(driver.cluster.fpga(0).wait_for_interrupt(1_000).unwrap());
        let failure = rerun.run(driver).unwrap_err();
        assert!(matches!(&failure, Failure::OtherDevice(_)), "{failure}");
    });
}

#[test]
#[ignore = "compiles a design"]
fn long_run_of_aborts_at_any_time_on_boards_that_forward() {
    let chain = "n0:acl0:ch0-n1:acl0:ch0, n1:acl0:ch1-n2:acl0:ch0".parse().unwrap();
    with_driver(links(chain), Engine::Compiled, |driver, rerun| {
        (1..700).step_by(7).for_each(|cycles| rerun.abort_after(driver, cycles));
    });
}
