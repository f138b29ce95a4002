//! The whole kernel on a simulated board, against the software reference.

use cyclane_designs::channel::kernel::{Driver, Limits, Settings, Source, netlist, registers};
use cyclane_designs::channel::{Model, Scenario, Workload, reference, relative_error};
use cyclane_ip::Format;
use cyclane_sim::{Engine, Simulator};
use cyclane_testbench::Stalls;
use cyclane_testbench::axi::{Board, DramSettings};
use ndarray::{Array2, Array4, s};
use num_complex::Complex64;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::hardware::random_workload;

/// Two receive antennas at once and three lanes, so that most jobs leave some of both empty.
pub const SMALL: Settings = Settings {
    lanes: 3,
    parallel_rx: 2,
    format: Format::F64,
    flush_to_zero: false,
    copies: None,
    burst: 4,
    outstanding: 8,
    limits: Limits { antennas: 5, taps: 100, samples: 300, knots: 41, delay: 62 },
};

pub fn simulator(settings: Settings, engine: Engine) -> Simulator {
    Simulator::new(&netlist("channel_top", settings).unwrap(), engine).unwrap()
}

pub fn driver(settings: Settings, engine: Engine, dram: DramSettings) -> Driver<Board> {
    Driver::new(Board::new(simulator(settings, engine), dram).unwrap()).unwrap()
}

pub fn small_driver() -> Driver<Board> {
    driver(SMALL, Engine::Compiled, DramSettings::default())
}

/// So fast that the gains change by a good part of themselves from knot to knot.
pub fn small_scenario() -> Scenario {
    let (delay_spread, speed) = (20e-9, 50_000.0);
    Scenario {
        rx: 3,
        tx: 2,
        taps: Some(4),
        samples: 37,
        slots: 2,
        knots: 3,
        delay_spread,
        speed,
        ..Scenario::default()
    }
}

pub fn error(output: &Array2<Complex64>, workload: &Workload) -> f64 {
    relative_error(output.view(), reference(workload).view())
}

#[track_caller]
pub fn check(driver: &mut Driver<Board>, workload: &Workload, source: Source) -> Array2<Complex64> {
    let output = driver.run(workload, source).unwrap();
    assert!(error(&output, workload) < 1e-12, "{source:?}: error {:e}", error(&output, workload));
    output
}

/// The kernel's cycles for `workload`, and its error.
fn measure(driver: &mut Driver<Board>, workload: &Workload, source: Source) -> (u64, f64) {
    let output = driver.run(workload, source).unwrap();
    (driver.finish().unwrap(), error(&output, workload))
}

#[test]
fn one_build_runs_tables_of_any_shape() {
    let (mut driver, mut rng) = (small_driver(), ChaCha8Rng::seed_from_u64(1));
    assert_eq!(driver.limits(), SMALL.limits);
    for samples in 1..=9 {
        for knots in 2..=samples + 1 {
            let longest = [0, 1, 62][rng.random_range(0..3)];
            let mut delays =
                Vec::from_iter((0..rng.random_range(0..8)).map(|_| rng.random_range(0..=longest)));
            delays.push(longest);
            let [rx, tx, slots] = [5, 3, 3].map(|most| rng.random_range(1..=most));
            check(
                &mut driver,
                &random_workload(&mut rng, &delays, [rx, tx, slots, samples, knots]),
                Source::Table,
            );
        }
    }
    let largest = random_workload(&mut rng, &[62; 100], [1, 1, 1, 300, 41]);
    check(&mut driver, &largest, Source::Table);
}

#[test]
fn the_generator_makes_every_model() {
    let mut driver = small_driver();
    // With 10 samples, 4 knots cut the last segment short, and 7 leave a knot unused.
    for (model, knots) in Model::ALL.into_iter().zip([2, 4, 7, 11, 3].into_iter().cycle()) {
        let scenario = Scenario { model, knots, samples: 10, tx: 1, ..small_scenario() };
        check(&mut driver, &scenario.workload().unwrap(), Source::Rays);
    }
    let fractional = Scenario { sinc: Some(8), rx: 1, slots: 1, ..small_scenario() };
    check(&mut driver, &fractional.workload().unwrap(), Source::Rays);
}

#[test]
fn phases_stay_exact_through_millions_of_turns() {
    // Each ray turns many times in a sample, so only the low bits of its phase's product are left.
    let scenario = Scenario { speed: 1e5, carrier: 1e12, sample_rate: 1e3, ..small_scenario() };
    check(&mut small_driver(), &scenario.workload().unwrap(), Source::Rays);
}

#[test]
fn ten_slots_are_the_same_in_one_job_and_in_ten() {
    let (mut driver, scenario) =
        (small_driver(), Scenario { slots: 10, rx: 1, ..small_scenario() });
    let workload = scenario.workload().unwrap();
    for source in [Source::Rays, Source::Table] {
        let at_once = check(&mut driver, &workload, source);
        let job = driver.load(&workload, source, 0x7_0000_0000 + ((source as u64) << 24)).unwrap();
        for slot in 0..10 {
            driver.start(&job.only(slot..slot + 1)).unwrap();
            driver.finish().unwrap();
            // The slots after it are still to come, though they share a word of the memory with it.
            let (output, done) = (driver.output(&job).unwrap(), 37 * (slot as usize + 1));
            assert_eq!(output.slice(s![.., ..done]), at_once.slice(s![.., ..done]));
            assert!(output.slice(s![.., done..]).iter().all(|&sample| sample == Complex64::ZERO));
        }
    }
}

#[test]
fn no_byte_beside_the_output_is_written() {
    let (mut driver, workload) = (small_driver(), small_scenario().workload().unwrap());
    let mut job = driver.load(&workload, Source::Table, 0).unwrap();
    let (start, row) = (job.output, 16 * 74);
    driver.control.registers.bus.dram().memory().write(start, &[0xa5; 8192]);
    (job.output, job.output_stride) = (start + 16, 75);
    driver.start(&job).unwrap();
    driver.finish().unwrap();
    assert!(error(&driver.output(&job).unwrap(), &workload) < 1e-12);

    let bytes = driver.control.registers.bus.dram().memory().read(start, 8192);
    let is_output = |index: usize| index / (row + 16) < 3 && index % (row + 16) >= 16;
    assert!(bytes.iter().enumerate().all(|(index, &byte)| is_output(index) || byte == 0xa5));
}

#[test]
fn stalls_on_every_channel_change_no_bit() {
    let workload = small_scenario().workload().unwrap();
    let steady = [Source::Rays, Source::Table]
        .map(|source| (source, check(&mut small_driver(), &workload, source)));
    for (seed, stalls) in
        (0..).zip([Stalls::rate(0.3), Stalls::rate(0.9), Stalls::bursts(200.0, 20.0)])
    {
        let (stalls, address_waits_for_data) = (stalls.into(), seed != 1);
        let dram = DramSettings {
            stalls,
            seed,
            reorder: 50,
            address_waits_for_data,
            ..DramSettings::default()
        };
        let mut driver = driver(SMALL, Engine::Compiled, dram);
        for (source, expected) in &steady {
            assert_eq!(driver.run(&workload, *source).unwrap(), expected);
        }
    }
}

/// Few cycles, for kernels that are interpreted.
fn brief(taps: usize) -> Workload {
    let scenario =
        Scenario { rx: 1, taps: Some(taps), samples: 100, slots: 1, knots: 2, ..small_scenario() };
    scenario.workload().unwrap()
}

#[test]
fn shared_delay_buffers_cost_cycles_and_change_no_bit() {
    let workload = brief(5);
    let run = |copies| {
        let settings = Settings { lanes: 5, parallel_rx: 1, copies, ..SMALL };
        let mut driver = driver(settings, Engine::Interpreted, DramSettings::default());
        (check(&mut driver, &workload, Source::Table), driver.finish().unwrap())
    };
    let (expected, least) = run(None);
    let items = 2 * (8 + workload.longest_delay() as u64 + 100);
    for (copies, turns) in [(3, 2), (2, 2), (1, 3)] {
        let (output, cycles) = run(Some(copies));
        assert_eq!(output, expected);
        assert!(
            cycles.abs_diff(least + (turns - 1) * items) < 30,
            "{copies}: {cycles} and {least}"
        );
    }
}

#[test]
fn single_precision_is_as_close_as_it_can_be() {
    let settings = Settings { format: Format::F32, flush_to_zero: true, parallel_rx: 1, ..SMALL };
    let mut driver = driver(settings, Engine::Interpreted, DramSettings::default());
    for source in [Source::Rays, Source::Table] {
        let (_, error) = measure(&mut driver, &brief(3), source);
        assert!((1e-8..1e-6).contains(&error), "{source:?}: {error:e}");
    }
    let huge =
        Workload::new(Array2::from_elem((1, 1), 1e39.into()), &[0], Array4::ones([1, 1, 1, 2]), 1);
    let message = driver.run(&huge.unwrap(), Source::Table).unwrap_err().to_string();
    assert!(message.contains("too large for f32"), "{message}");
}

#[test]
fn the_smallest_kernel_flushes_subnormals_only_if_asked() {
    let (input, gains) = (Array2::from_elem((1, 1), 1e-310.into()), Array4::ones([1, 1, 1, 2]));
    let workload = Workload::new(input, &[0], gains, 1).unwrap();
    for (flush_to_zero, expected) in [(false, 1e-310), (true, 0.0)] {
        let mut driver = driver(
            Settings { flush_to_zero, ..SMALLEST },
            Engine::Interpreted,
            DramSettings::default(),
        );
        assert_eq!(driver.run(&workload, Source::Table).unwrap()[[0, 0]], expected.into());
    }
}

pub const SMALLEST: Settings = Settings {
    lanes: 1,
    parallel_rx: 1,
    burst: 1,
    outstanding: 1,
    limits: Limits { antennas: 1, taps: 1, samples: 1, knots: 2, delay: 0 },
    ..SMALL
};

#[test]
fn memory_and_generator_hide_behind_the_samples() {
    let scenario =
        Scenario { rx: 4, tx: 5, taps: Some(6), samples: 300, knots: 2, ..small_scenario() };
    let workload = scenario.workload().unwrap();
    // Two slots, two sets of receive antennas, five transmit antennas and two sets of taps.
    let items = 40 * (8 + workload.longest_delay() as u64 + 300);
    for source in [Source::Rays, Source::Table] {
        let (cycles, error) = measure(&mut small_driver(), &workload, source);
        assert!(error < 1e-12 && (items..items + 800).contains(&cycles), "{cycles} for {items}");
    }
}

#[test]
fn close_knots_are_sent_as_a_table() {
    let best = |knots| {
        let workload =
            Scenario { tx: 1, samples: 4_600, knots, ..Scenario::default() }.workload().unwrap();
        Source::best(&workload, Settings::of(&workload))
    };
    assert_eq!([2, 11, 12].map(best), [Source::Rays, Source::Rays, Source::Table]);
}

#[test]
fn the_manual_has_the_register_map() {
    let (all, common) = (registers::MAP.markdown(), cyclane_ip::job::registers::MAP.markdown());
    let own = all.lines().filter(|row| !common.contains(row));
    let table = String::from_iter(own.flat_map(|row| [row, "\n"]));
    assert!(include_str!("../../../docs/channel.md").contains(&table), "{table}");
}

fn published(slots: usize, parallel_rx: usize, source: Source, most_cycles: u64) {
    let workload = Scenario { slots, ..Scenario::default() }.workload().unwrap();
    let settings = Settings { parallel_rx, ..Settings::of(&workload) };
    let (cycles, error) = measure(
        &mut driver(settings, Engine::Compiled, DramSettings::default()),
        &workload,
        source,
    );
    println!("{} cycles a slot, and an error of {error:.1e}", cycles / slots as u64);
    assert!(cycles <= most_cycles * slots as u64 && error < 1e-12);
}

#[test]
#[ignore = "simulates a whole slot"]
fn long_run_of_the_published_slot_with_both_antennas_in_parallel() {
    published(1, 2, Source::Rays, 4_050_000);
}

#[test]
#[ignore = "simulates ten slots"]
fn long_run_of_ten_published_slots_from_rays() {
    published(10, 1, Source::Rays, 8_000_000);
}

#[test]
#[ignore = "simulates ten slots"]
fn long_run_of_ten_published_slots_from_a_table() {
    published(10, 1, Source::Table, 8_000_000);
}
