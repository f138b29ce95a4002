//! Job control and its driver, on a design that copies words.

use cyclane_accel::OutOfRange;
use cyclane_accel::job::{DesignFault, Failure, Watchdog};
use cyclane_accel::prelude::*;
use cyclane_hdl::registers::Field;
use cyclane_ip::axi::{Axi4, Bursts, Command, Resp, Widths, WriteWord, read_master, write_master};
use cyclane_ip::job::Outcome;
use cyclane_ip::once;
use cyclane_testbench::axi::{ChannelStalls, Direction, DramSettings};

job_register_map! {
    mod reg {
        SOURCE = setting(0x20, 32);
        TARGET = setting(0x24, 32);
        WORDS = setting(0x28, 16);
    }
}

const RULES: &[Rule] = &[Rule::Aligned(reg::SOURCE, 4), Rule::Within(reg::WORDS, 1..=1_000)];
const TARGET: u64 = 0x4000;
const WORDS: u64 = 200;
/// A word that the design refuses, and one at which it stops for good.
const POISON: u32 = 0xbad0_0007;
const GLUE: u32 = 0xdead_dead;

type Driver = JobDriver<Board>;

fn netlist() -> Netlist {
    job::top("copy", reg::MAP, |file| {
        let job = JobControl::new(file, RULES);
        job.require(reg::TARGET, file.get(reg::TARGET).ne(file.get(reg::SOURCE)));
        let [source, target, beats] =
            [reg::SOURCE, reg::TARGET, reg::WORDS].map(|field| job.latch(file.get(field)));
        let (port, written, words) = job.core.run(|| {
            let bursts = Bursts { longest: 8, buffer: 16, ..Bursts::new(Widths::new(32)) };
            let (read, words) = read_master(bursts, once(Command { address: source, beats }));
            let words =
                words.gate(words.data.data.ne(GLUE)).map(|word| WriteWord::whole(word.data));
            let command = once(Command { address: target, beats });
            let (write, written) = write_master(bursts, command, words);
            (Axi4 { write, read }, written, words)
        });
        written.ready.set(true);
        job.progress_when(words.fire());
        job.finish_when(written.valid);
        job.fail_when(words.fire() & words.data.data.eq(POISON), words.data.data.bits(..8));
        output("m_axi", job.fence(port));
    })
    .unwrap()
}

fn data() -> Vec<u8> {
    (0..WORDS as u32).flat_map(|word| (3 * word + 1).to_le_bytes()).collect()
}

fn driver(stalls: f64) -> Driver {
    let sim = Simulator::new(&netlist(), Engine::Interpreted).unwrap();
    let dram =
        DramSettings { latency: 7, stalls: ChannelStalls::from(stalls), ..Default::default() };
    let mut board = Board::new(sim, dram).unwrap();
    board.write_memory(0, &data()).unwrap();
    JobDriver::new(reg::MAP, board, RULES)
}

fn settings() -> [(Field, u64); 3] {
    [(reg::SOURCE, 0), (reg::TARGET, TARGET), (reg::WORDS, WORDS)]
}

fn start(driver: &mut Driver) {
    driver.configure(settings()).unwrap();
    driver.start().unwrap();
}

/// Whatever came before must have left nothing behind.
#[track_caller]
fn check_a_clean_job(driver: &mut Driver) {
    let (bus, mut copy) = (&mut driver.registers.bus, vec![0; 4 * WORDS as usize]);
    bus.write_memory(0, &data()).unwrap();
    bus.write_memory(TARGET, &copy).unwrap();
    let cycles = driver.run(settings()).unwrap();
    driver.registers.bus.read_memory(TARGET, &mut copy).unwrap();
    assert!(copy == data() && cycles > WORDS);
    assert_eq!(driver.registers.read(reg::PROGRESS).unwrap(), WORDS);
}

#[test]
fn a_job_runs_again_and_again_and_never_beside_another() {
    let mut driver = driver(0.0);
    assert!(netlist().warnings().is_empty());
    assert_eq!(driver.outcome().unwrap(), Outcome::None);
    start(&mut driver);
    assert!(matches!(driver.configure(settings()), Err(Failure::Busy)));
    // Neither the next job's settings nor its start reach this one.
    driver.registers.write(reg::WORDS, 1).unwrap();
    driver.registers.trigger(reg::START).unwrap();
    driver.finish(|_| ()).unwrap();
    assert_eq!(driver.registers.read(reg::PROGRESS).unwrap(), WORDS);
    check_a_clean_job(&mut driver);
}

/// The board's checker would report a burst that was cut short.
#[test]
fn an_abort_in_any_cycle_leaves_the_bus_clean() {
    let mut driver = driver(0.3);
    for cycles in (0..40).chain((40..250).step_by(13)) {
        start(&mut driver);
        driver.registers.bus.run(cycles).unwrap();
        driver.abort().unwrap();
        assert!(matches!(driver.finish(|_| ()), Err(Failure::Aborted)), "{cycles}");
        let traffic = driver.registers.bus.dram().traffic();
        driver.registers.bus.run(30).unwrap();
        assert_eq!(driver.registers.bus.dram().traffic(), traffic);
        check_a_clean_job(&mut driver);
    }
}

#[test]
fn an_abort_reaches_only_a_running_job() {
    let mut driver = driver(0.0);
    driver.abort().unwrap();
    assert_eq!(driver.outcome().unwrap(), Outcome::None);
    check_a_clean_job(&mut driver);
    driver.abort().unwrap();
    assert!(driver.poll().unwrap());

    // One write with both bits starts an idle device, and stops a busy one without a new start.
    let both = |driver: &mut Driver| driver.registers.bus.write_register(0, 0b11).unwrap();
    both(&mut driver);
    assert_eq!(driver.outcome().unwrap(), Outcome::Running);
    both(&mut driver);
    assert!(matches!(driver.finish(|_| ()), Err(Failure::Aborted)));
    check_a_clean_job(&mut driver);
}

/// One of these starts falls into each of the last cycles of a job, and of the first after it.
#[test]
fn a_start_around_the_end_of_a_job_runs_a_whole_one_or_none() {
    const FEW: u64 = 20;
    let mut driver = driver(0.0);
    let short = || settings().into_iter().chain([(reg::WORDS, FEW)]);
    let (length, mut seen) = (driver.run(short()).unwrap(), [false; 2]);
    for cycles in length - 15..length + 5 {
        let before = driver.registers.bus.dram().traffic().write_bytes;
        driver.start().unwrap();
        driver.registers.bus.run(cycles).unwrap();
        driver.registers.trigger(reg::START).unwrap();
        assert_eq!(driver.finish(|_| ()).unwrap(), length);
        let written = driver.registers.bus.dram().traffic().write_bytes - before;
        assert!([4 * FEW, 8 * FEW].contains(&written), "{cycles}: {written}");
        seen[usize::from(written > 4 * FEW)] = true;
    }
    assert_eq!(seen, [true; 2]);
}

#[test]
fn a_refusal_names_the_first_register_and_leaves_the_bus_alone() {
    let mut driver = driver(0.0);
    for (changes, expected) in [
        (&[(reg::WORDS, 0)][..], OutOfRange::new("WORDS", 0, "from 1 to 1000")),
        (&[(reg::WORDS, 1_001)], OutOfRange::new("WORDS", 1_001, "from 1 to 1000")),
        (&[(reg::WORDS, 0), (reg::SOURCE, 6)], OutOfRange::new("SOURCE", 6, "a multiple of 4")),
        (&[(reg::TARGET, 0)], OutOfRange::new("TARGET", 0, "in keeping with the other settings")),
    ] {
        match driver.run(settings().into_iter().chain(changes.iter().copied())) {
            Err(Failure::OutOfRange(found)) => assert_eq!(found, expected),
            other => panic!("{other:?}"),
        }
    }
    assert_eq!(driver.registers.bus.dram().traffic().read_bytes, 0);
    check_a_clean_job(&mut driver);
}

#[test]
fn an_error_in_the_first_or_the_last_burst_ends_the_job() {
    let mut driver = driver(0.2);
    for offset in [0, 4 * WORDS - 4] {
        driver.registers.bus.dram().inject(Direction::Read, offset..offset + 4, Resp::DecErr);
        assert!(matches!(driver.run(settings()), Err(Failure::Read(Resp::DecErr))));
        let (dram, address) = (driver.registers.bus.dram(), TARGET + offset);
        dram.heal();
        dram.inject(Direction::Write, address..address + 4, Resp::SlvErr);
        assert!(matches!(driver.run(settings()), Err(Failure::Write(Resp::SlvErr))));
        driver.registers.bus.dram().heal();
        check_a_clean_job(&mut driver);
    }
}

#[test]
fn a_fault_of_the_design_comes_with_its_code() {
    let mut driver = driver(0.0);
    driver.registers.bus.write_memory(400, &POISON.to_le_bytes()).unwrap();
    assert_eq!(driver.run(settings()).unwrap_err().cause_as(), Some(&DesignFault(7)));
    check_a_clean_job(&mut driver);
}

#[test]
fn a_job_that_hangs_is_reported_and_can_be_aborted() {
    let mut driver = driver(0.0);
    driver.patience = 100;
    driver.registers.bus.write_memory(400, &GLUE.to_le_bytes()).unwrap();
    start(&mut driver);
    let failure = (0..20).find_map(|_| driver.wait(60).err());
    assert!(matches!(failure, Some(Failure::Hung { cycles: 120 })), "{failure:?}");
    assert_eq!(driver.progress(), 100);
    driver.abort().unwrap();
    assert!(matches!(driver.finish(|_| ()), Err(Failure::Aborted)));
    check_a_clean_job(&mut driver);
}

#[test]
fn a_reset_is_told_from_every_other_end() {
    let mut driver = driver(0.0);
    for cycles in [0, 9, 40, 150] {
        start(&mut driver);
        driver.registers.bus.run(cycles).unwrap();
        driver.registers.bus.reset().unwrap();
        assert!(matches!(driver.finish(|_| ()), Err(Failure::Reset)));
        check_a_clean_job(&mut driver);
    }
}

#[test]
fn any_progress_renews_the_watchdog_s_patience() {
    let mut watchdog = Watchdog::new(10);
    for (progress, cycles) in [(0, 10), (1, 99), (1, 10), (0, 1), (0, 10)] {
        watchdog.feed(progress, cycles).unwrap();
    }
    assert!(matches!(watchdog.feed(0, 1), Err(Failure::Hung { cycles: 11 })));
}
