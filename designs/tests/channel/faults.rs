//! Jobs that do not end well: the driver says why, and the next job runs.

use cyclane_designs::channel::Workload;
use cyclane_designs::channel::kernel::{
    ChannelJob, DelayTooLong, Driver, Failure, Source, registers,
};
use cyclane_hdl::axi::Resp;
use cyclane_sim::Engine;
use cyclane_testbench::Stalls;
use cyclane_testbench::axi::{Board, Direction, DramSettings};
use insta::assert_snapshot;

use crate::kernel::{SMALL, check, driver, error, small_driver, small_scenario};

fn workload() -> Workload {
    small_scenario().workload().unwrap()
}

/// On a bus that stalls and reorders, so that a job ends with bursts in every state. The board fails
/// any access once a rule of AXI is broken.
fn unsteady_driver(seed: u64) -> Driver<Board> {
    let dram = DramSettings {
        stalls: Stalls::bursts(8.0, 8.0).into(),
        reorder: 40,
        seed,
        ..DramSettings::default()
    };
    driver(SMALL, Engine::Compiled, dram)
}

fn failure(driver: &mut Driver<Board>, job: &ChannelJob) -> Failure {
    driver.start(job).unwrap();
    driver.finish().unwrap_err()
}

#[test]
fn each_register_out_of_range_is_named_before_the_bus_is_used() {
    let (mut driver, workload) = (small_driver(), workload());
    let good = driver.load(&workload, Source::Rays, 0).unwrap();
    let changes: [fn(&mut ChannelJob); 16] = [
        |job| job.rx = 0,
        |job| job.rx = 6,
        |job| job.tx = (1 << 31) + 1,
        |job| job.delays.clear(),
        |job| job.delays = vec![0; 101],
        |job| job.samples = 0,
        |job| job.samples = 301,
        |job| job.knots = 1,
        |job| job.knots = 39,
        |job| (job.samples, job.knots) = (300, 42),
        |job| job.slots = 0,
        |job| job.lead_in = 63,
        |job| job.rays = 1024,
        |job| job.input = 8,
        |job| job.coefficients = 16,
        |job| job.output = 1,
    ];
    let messages = changes.map(|change| {
        let mut job = good.clone();
        change(&mut job);
        failure(&mut driver, &job).to_string().replace("the device refused the job: ", "")
    });
    assert_snapshot!(messages.join("\n"), @r"
    RX must be from 1 to 5, not 0
    RX must be from 1 to 5, not 6
    TX must be from 1 to 5, not 2147483649
    TAPS must be from 1 to 100, not 0
    TAPS must be from 1 to 100, not 101
    SAMPLES must be from 1 to 300, not 0
    SAMPLES must be from 1 to 300, not 301
    KNOTS must be from 2 to 38, not 1
    KNOTS must be from 2 to 38, not 39
    KNOTS must be from 2 to 41, not 42
    SLOTS must be at least 1, not 0
    LEAD_IN must be from 0 to 62, not 63
    RAYS must be from 0 to 1023, not 1024
    INPUT must be a multiple of 16, not 8
    COEFFICIENTS must be a multiple of 32, not 16
    OUTPUT must be a multiple of 16, not 1
    ");
    assert_eq!(driver.control.registers.bus.dram().traffic(), Default::default());
    check(&mut driver, &workload, Source::Rays);
}

#[test]
fn a_delay_past_the_lead_in_names_its_tap() {
    let (mut driver, workload) = (unsteady_driver(0), workload());
    let good = driver.load(&workload, Source::Table, 0).unwrap();
    for (tap, delay) in [(0, good.lead_in + 1), (3, 64), (2, 1 << 31)] {
        let mut job = good.clone();
        job.delays[tap] = delay;
        let expected = DelayTooLong { tap: tap as u64, lead_in: job.lead_in };
        assert_eq!(failure(&mut driver, &job).cause_as(), Some(&expected));
    }
    assert_eq!(driver.control.registers.bus.dram().traffic().write_bursts, 0);
    check(&mut driver, &workload, Source::Table);
}

#[test]
fn a_bus_error_anywhere_stops_the_job_before_it_writes_anything_wrong() {
    let (mut driver, workload) = (unsteady_driver(1), workload());
    let expected = check(&mut driver, &workload, Source::Rays);
    for round in 0..18 {
        let job = driver.load(&workload, Source::Rays, (round + 1) << 20).unwrap();
        let resp = [Resp::SlvErr, Resp::DecErr][round as usize % 2];
        let (direction, address) = match round % 3 {
            0 => (Direction::Read, job.input + 64 * round),
            1 => (Direction::Read, job.coefficients + 900 * round),
            _ => (Direction::Write, job.output + 200 * round),
        };
        driver.control.registers.bus.dram().inject(direction, address..address + 1, resp);
        match (failure(&mut driver, &job), direction) {
            (Failure::Read(found), Direction::Read) | (Failure::Write(found), Direction::Write) => {
                assert_eq!(found, resp);
            }
            (other, _) => panic!("{other}"),
        }
        let partial = driver.output(&job).unwrap();
        assert!(
            partial
                .iter()
                .zip(&expected)
                .all(|(found, right)| found == right || found.norm() == 0.0)
        );
        assert_ne!(partial, expected);

        driver.control.registers.bus.dram().heal();
        driver.start(&job).unwrap();
        driver.finish().unwrap();
        assert_eq!(driver.output(&job).unwrap(), expected);
    }
}

#[test]
fn an_abort_or_a_reset_at_any_time_is_reported() {
    let (mut driver, workload) = (unsteady_driver(2), workload());
    let expected = check(&mut driver, &workload, Source::Table);
    let cycles = driver.finish().unwrap();
    for (round, waited) in (1..).zip((0..cycles * 3 / 4).step_by(29)) {
        let job = driver.load(&workload, Source::Table, round << 20).unwrap();
        driver.start(&job).unwrap();
        driver.control.registers.bus.run(waited).unwrap();
        if round % 3 == 0 {
            driver.control.registers.bus.reset().unwrap();
            assert!(matches!(driver.control.wait(100), Err(Failure::Reset)));
        } else {
            driver.control.abort().unwrap();
            assert!(matches!(driver.finish(), Err(Failure::Aborted)), "after {waited} of {cycles}");
            // Nothing is left on the bus.
            let traffic = driver.control.registers.bus.dram().traffic();
            driver.control.registers.bus.run(300).unwrap();
            assert_eq!(driver.control.registers.bus.dram().traffic(), traffic);
        }
        let next = driver.load(&workload, Source::Table, (round << 20) + (1 << 19)).unwrap();
        driver.start(&next).unwrap();
        driver.finish().unwrap();
        assert_eq!(driver.output(&next).unwrap(), expected);
    }
}

#[test]
fn a_running_job_ignores_the_registers_and_ends_with_the_interrupt() {
    let (mut driver, workload) = (small_driver(), workload());
    let job = driver.load(&workload, Source::Rays, 0).unwrap();
    driver.start(&job).unwrap();
    assert!(matches!(driver.start(&job), Err(Failure::Busy)));
    let file = &mut driver.control.registers;
    for field in [registers::SAMPLES, registers::OUTPUT, registers::DELAY_TAP, registers::DELAY] {
        file.write(field, 1).unwrap();
    }
    file.trigger(registers::STORE_DELAY).unwrap();
    file.trigger(registers::START).unwrap();

    let interrupt = |driver: &mut Driver<Board>, cycles| {
        cyclane_hdl::Bus::wait_for_interrupt(&mut driver.control.registers.bus, cycles).unwrap()
    };
    assert!(!driver.control.wait(2_000).unwrap() && driver.control.progress() > 0);
    assert!(!interrupt(&mut driver, 0) && interrupt(&mut driver, 100_000));
    assert!(error(&driver.output(&job).unwrap(), &workload) < 1e-12);
    assert!(driver.control.wait(0).unwrap() && !interrupt(&mut driver, 10));
}

#[test]
#[ignore = "waits for a million cycles"]
fn a_memory_that_never_answers_is_noticed() {
    let mut driver = driver(
        SMALL,
        Engine::Compiled,
        DramSettings { latency: u32::MAX, ..DramSettings::default() },
    );
    assert!(matches!(driver.run(&workload(), Source::Table), Err(Failure::Hung { .. })));
}
