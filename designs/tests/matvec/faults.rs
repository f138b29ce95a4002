//! Jobs that do not end well: the driver says why, and the next job runs.

use cyclane_accel::job::Failure;
use cyclane_designs::matvec::*;
use cyclane_hdl::axi::Resp;
use cyclane_hdl::{Bus, BusError};
use cyclane_sim::Engine::Interpreted;
use cyclane_testbench::axi::{Board, Direction, DramSettings};

use crate::{check, driver, meshed, quick, settings, shape};

/// Six cells on a system that holds four, with a loaded job.
fn rig() -> (Driver<Board>, Workload, MatvecJob) {
    let workload = meshed(1, shape(2, 1, 4));
    let dram = DramSettings { stalls: 0.1.into(), reorder: 8, ..quick() };
    let mut driver = driver(settings(&workload, [2, 1, 2, 2]), Interpreted, dram);
    let job = driver.load(&workload, 0).unwrap();
    (driver, workload, job)
}

fn failure(driver: &mut Driver<Board>, job: &MatvecJob) -> Failure {
    driver.start(job, Schedule::Streamed).unwrap();
    driver.finish().unwrap_err()
}

#[test]
fn a_register_out_of_range_is_named_before_the_bus_is_used() {
    let (mut driver, workload, good) = rig();
    let mut refused = |change: fn(&mut MatvecJob), words: &str| {
        let mut job = good.clone();
        change(&mut job);
        let message = failure(&mut driver, &job).to_string();
        assert!(message.contains(words), "{message}");
    };
    refused(|job| job.matrix = 4, "MATRIX must be a multiple of 8, not 4");
    refused(|job| job.input = 1, "INPUT must be a multiple of 8, not 1");
    refused(|job| job.output = 2, "OUTPUT must be a multiple of 8, not 2");
    refused(|job| job.tables[1].address = 6, "must be a multiple of 4, not 6");
    refused(|job| job.tables[2].cells = 1, "must be 0, not 1");
    refused(|job| job.reuses_matrices = true, "do not hold");
    assert_eq!(driver.control.registers.bus.dram().traffic().read_bursts, 0);
    check(&mut driver, &workload, Schedule::Phased);
}

#[test]
fn matrices_are_reused_only_if_they_fitted_and_their_job_ended_well() {
    let (mut driver, _, all) = rig();
    let mut few = all.clone();
    few.tables[..2].iter_mut().for_each(|table| table.cells = 2);
    let mut reuses = |job: &MatvecJob, is_aborted: bool| {
        driver.start(job, Schedule::Streamed).unwrap();
        if is_aborted {
            driver.control.abort().unwrap();
        }
        assert_eq!(driver.finish().is_err(), is_aborted);
        let mut again = few.clone();
        again.reuses_matrices = true;
        driver.start(&again, Schedule::Streamed).unwrap();
        driver.finish().map(drop)
    };
    assert!(reuses(&few, false).is_ok());
    assert!(matches!(reuses(&few, true).unwrap_err().cause_as(), Some(Error::NotResident)));
    assert!(matches!(reuses(&all, false).unwrap_err().cause_as(), Some(Error::NotResident)));
}

#[test]
fn an_error_response_ends_the_job() {
    let (mut driver, workload, job) = rig();
    for (direction, start) in [
        (Direction::Read, job.tables[1].address),
        (Direction::Read, job.matrix + 200),
        (Direction::Read, job.output),
        (Direction::Write, job.output + 80),
    ] {
        driver.control.registers.bus.dram().inject(direction, start..start + 16, Resp::DecErr);
        match (failure(&mut driver, &job), direction) {
            (Failure::Read(Resp::DecErr), Direction::Read) => {}
            (Failure::Write(Resp::DecErr), Direction::Write) => {}
            other => panic!("{other:?}"),
        }
        driver.control.registers.bus.dram().heal();
    }
    check(&mut driver, &workload, Schedule::Streamed);
}

#[test]
fn after_an_abort_or_a_reset_in_mid_job_the_next_job_runs() {
    let (mut driver, workload, job) = rig();
    for (cycles, resets) in [(20, false), (90, true), (140, false)] {
        driver.start(&job, Schedule::Phased).unwrap();
        assert!(matches!(driver.start(&job, Schedule::Phased), Err(Failure::Busy)));
        driver.control.registers.bus.run(cycles).unwrap();
        if resets {
            driver.control.registers.bus.reset().unwrap();
            assert!(matches!(driver.finish(), Err(Failure::Reset)));
        } else {
            driver.control.abort().unwrap();
            assert!(matches!(driver.finish(), Err(Failure::Aborted)));
        }
        check(&mut driver, &workload, Schedule::Streamed);
    }
}

/// A board on which every wait is over after a few cycles.
struct Hasty(Board);

impl Bus for Hasty {
    fn read_register(&mut self, address: u64) -> Result<u32, BusError> {
        self.0.read_register(address)
    }

    fn write_register(&mut self, address: u64, value: u32) -> Result<(), BusError> {
        self.0.write_register(address, value)
    }

    fn read_memory(&mut self, address: u64, bytes: &mut [u8]) -> Result<(), BusError> {
        self.0.read_memory(address, bytes)
    }

    fn write_memory(&mut self, address: u64, bytes: &[u8]) -> Result<(), BusError> {
        self.0.write_memory(address, bytes)
    }

    fn wait_for_interrupt(&mut self, _: u64) -> Result<bool, BusError> {
        self.0.wait_for_interrupt(10)
    }
}

#[test]
fn a_descriptor_that_waits_for_ever_is_reported_and_can_be_aborted() {
    let (driver, workload, job) = rig();
    let mut driver = Driver::new(Hasty(driver.control.registers.bus)).unwrap();
    driver.control.registers.bus.write_memory(job.tables[0].address, &[99]).unwrap();
    driver.start(&job, Schedule::Streamed).unwrap();
    assert!(matches!(driver.finish(), Err(Failure::Hung { .. })));
    driver.control.abort().unwrap();
    while driver.control.registers.read(registers::ENDED).unwrap() == 0 {}
    assert!(matches!(driver.finish(), Err(Failure::Aborted)));
    check(&mut driver, &workload, Schedule::Streamed);
}

#[test]
fn a_workload_of_another_shape_is_refused() {
    let (mut driver, _, job) = rig();
    let dense = Workload::seeded(shape(2, 1, 4), 6, 1).unwrap();
    assert_eq!(
        driver.load(&dense, 0).unwrap_err().to_string(),
        "the system takes 2 × 1 × 4 in the mapped form, not 2 × 1 × 4 in the dense form"
    );
    let larger = meshed(2, shape(2, 1, 4));
    assert!(matches!(
        driver.load_vectors(&job, &larger).unwrap_err().cause_as(),
        Some(Error::OtherVectors)
    ));
}

#[test]
fn another_jobs_matrices_are_not_reused() {
    let workload = meshed(1, shape(2, 1, 4));
    let mut driver = driver(settings(&workload, [2, 1, 3, 2]), Interpreted, quick());
    let mut jobs = [0, 1 << 20].map(|address| driver.load(&workload, address).unwrap());
    for job in &jobs {
        driver.start(job, Schedule::Streamed).unwrap();
        driver.finish().unwrap();
    }
    jobs[0].reuses_matrices = true;
    assert!(matches!(
        driver.start(&jobs[0], Schedule::Streamed).unwrap_err().cause_as(),
        Some(Error::NotResident)
    ));
}
