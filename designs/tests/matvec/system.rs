//! Jobs that end well, on systems of many shapes.

use cyclane_designs::matvec::*;
use cyclane_hdl::Bus;
use cyclane_ip::Format;
use cyclane_sim::Engine::Interpreted;
use cyclane_testbench::axi::DramSettings;
use ndarray::{Array, Array1, Array2, Array4, array};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{check, driver, meshed, quick, settings, shape, unsteady};

const BOTH: [Schedule; 2] = [Schedule::Phased, Schedule::Streamed];

#[test]
fn a_product_worked_by_hand() {
    let matrix =
        array![[[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]], [[7.0, 8.0], [9.0, 0.0], [0.5, -1.0]]]];
    let workload =
        Workload::dense(matrix, array![[[1.0, 2.0], [10.0, 20.0], [100.0, 200.0]]]).unwrap();
    let mut driver = driver(settings(&workload, [1, 1, 1, 1]), Interpreted, quick());
    let (lhs, _) = driver.run(&workload, Schedule::Phased).unwrap();
    assert_eq!(lhs, array![[[531.0, 294.0], [642.0, -184.0]]].into_dyn());
    assert_eq!(lhs, plain_reference(&workload));
}

/// Dofmaps into so few words that most runs overlap: within a cell, and between cells.
fn crowded(rng: &mut ChaCha8Rng, shape: Shape, cells: usize) -> Workload {
    let words = rng.random_range(1..=3 * shape.outputs() as i64);
    let mut map =
        |count| Array2::from_shape_simple_fn((cells, count), || rng.random_range(0..words));
    let dofmaps = Dofmaps::new(map(shape.rows), map(shape.columns), None, shape.levels, 0);
    Workload::seeded_fields(dofmaps.unwrap(), rng.random())
}

fn random_system(seed: u64, most_multipliers: usize) {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut up_to = |most| rng.random_range(1..=most);
    let (shape, cells, blocks) = (shape(up_to(8), up_to(4), up_to(7)), up_to(9), up_to(5));
    let size = [blocks, up_to(most_multipliers), up_to(3), up_to(blocks.min(4))];
    let workload = match seed % 2 {
        0 => Workload::seeded(shape, cells, seed).unwrap(),
        _ => crowded(rng, shape, cells),
    };
    let mut settings = settings(&workload, size);
    settings.block.arithmetic.format = if seed % 4 < 2 { Format::F64 } else { Format::F32 };
    let mut driver = driver(settings, Interpreted, unsteady(seed));
    for schedule in BOTH {
        check(&mut driver, &workload, schedule);
    }
}

#[test]
fn random_systems_are_bit_equal_under_stalls() {
    (1..3).for_each(|seed| random_system(seed, 6));
}

#[test]
#[ignore = "takes seconds"]
fn more_random_systems_are_bit_equal_under_stalls() {
    (3..12).for_each(|seed| random_system(seed, 6));
}

#[test]
#[ignore = "takes minutes"]
fn long_run_of_random_systems() {
    (12..200).for_each(|seed| random_system(seed, if seed % 3 == 0 { 48 } else { 6 }));
}

fn compute_cycles_follow_the_multipliers(counts: impl IntoIterator<Item = usize>) {
    let workload = Workload::seeded(Shape::PUBLISHED, 2, 1).unwrap();
    for multipliers in counts {
        let settings = settings(&workload, [1, multipliers, 2, 1]);
        let cycles =
            check(&mut driver(settings, Interpreted, quick()), &workload, Schedule::Phased);
        let due = settings.block.cycles_per_cell();
        assert!(due <= 6 * (320_usize.div_ceil(multipliers) + 1));
        assert!((2 * due..2 * due + 24).contains(&(cycles.compute as usize)), "{cycles:?}");
        assert_eq!(cycles.load + cycles.compute + cycles.store, cycles.total);
    }
}

#[test]
fn forty_eight_multipliers_take_a_level_in_about_a_cycle() {
    compute_cycles_follow_the_multipliers([48]);
}

#[test]
#[ignore = "takes a minute"]
fn long_run_of_every_number_of_multipliers() {
    compute_cycles_follow_the_multipliers(1..=48);
}

#[test]
fn neighbours_and_successive_levels_add_to_one_word() {
    let workload = meshed(1, shape(8, 6, 3));
    let mut driver =
        driver(settings(&workload, [4, 2, 1, 4]), Interpreted, DramSettings::default());
    for schedule in BOTH {
        check(&mut driver, &workload, schedule);
    }
}

#[test]
fn every_term_of_every_cell_may_hit_one_word() {
    let (cells, rows) = (5, 3);
    let [output, input] = [rows, 1].map(|count| Array2::zeros((cells, count)));
    let dofmaps = Dofmaps::new(output, input, None, 1, 0).unwrap();
    let matrix = Array4::ones((cells, 1, 1, rows));
    let workload = Workload::mapped(dofmaps, matrix, array![2.0], array![0.5, 7.0]).unwrap();
    let mut driver = driver(settings(&workload, [3, 1, 2, 3]), Interpreted, unsteady(1));
    let (field, _) = driver.run(&workload, Schedule::Streamed).unwrap();
    assert_eq!(field, array![30.5, 7.0].into_dyn());
}

#[test]
fn matrices_stay_on_chip_while_the_vectors_change() {
    let dofmaps = Mesh::cubed_sphere(1).unwrap().dofmaps(shape(2, 6, 3)).unwrap();
    let matrix =
        Array::from_shape_fn((6, 3, 6, 2), |(c, k, j, i)| (c * 36 + k * 12 + j * 2 + i) as f64);
    let with_field = |scale: f64| {
        let input = Array1::from_shape_fn(dofmaps.input_words(), |word| scale / (1 + word) as f64);
        let output = Array1::ones(dofmaps.output_words());
        Workload::mapped(dofmaps.clone(), matrix.clone(), input, output).unwrap()
    };
    let settings = settings(&with_field(1.0), [3, 1, 2, 2]);
    let mut driver = driver(settings, Interpreted, quick());
    let mut job = driver.load(&with_field(1.0), 0x1_0000_0008).unwrap();
    for (scale, schedule) in [(1.0, BOTH[1]), (-3.0, BOTH[0]), (0.7, BOTH[1])] {
        let workload = with_field(scale);
        driver.load_vectors(&job, &workload).unwrap();
        driver.start(&job, schedule).unwrap();
        driver.finish().unwrap();
        assert_eq!(driver.output(&job).unwrap(), reference(&workload, settings.block.arithmetic));
        driver
            .control
            .registers
            .bus
            .write_memory(job.matrix, &vec![0xff; 8 * matrix.len()])
            .unwrap();
        job.reuses_matrices = true;
    }
}

#[test]
fn no_byte_around_the_output_is_written() {
    let workload = Workload::seeded(shape(3, 1, 3), 3, 1).unwrap();
    let mut settings = settings(&workload, [2, 1, 1, 2]);
    settings.block.arithmetic.format = Format::F32;
    let mut driver = driver(settings, Interpreted, quick());
    let mut job = driver.load(&workload, 4).unwrap();
    job.output = 0x8_0ff4;
    driver.control.registers.bus.write_memory(job.output - 32, &[0xa5; 32 + 108 + 32]).unwrap();
    driver.start(&job, Schedule::Streamed).unwrap();
    driver.finish().unwrap();
    assert_eq!(driver.output(&job).unwrap(), reference(&workload, settings.block.arithmetic));
    for guard in [job.output - 32, job.output + 108] {
        assert_eq!(driver.control.registers.bus.dram().memory().read(guard, 32), [0xa5; 32]);
    }
}

#[test]
fn corner_values_have_the_references_bits() {
    for (format, least, below_one) in [
        (Format::F64, f64::MIN_POSITIVE, 1.0_f64.next_down()),
        (Format::F32, f32::MIN_POSITIVE.into(), 1.0_f32.next_down().into()),
    ] {
        let corners =
            [0.0, -0.0, least, -1.5 * least, least / 4.0, below_one, f64::INFINITY, f64::NAN];
        let matrix = Array::from_shape_fn((1, 8, 2, 8), |(_, k, j, i)| corners[(i + j * k) % 8]);
        let x =
            Array::from_shape_fn((1, 2, 8), |(_, j, k)| [corners[k], 0.0, 1.0][j * (1 + k % 2)]);
        let workload = Workload::dense(matrix, x).unwrap();
        let outputs = [false, true].map(|flush_to_zero| {
            let mut settings = settings(&workload, [1, 1, 1, 1]);
            settings.block.arithmetic = Arithmetic { format, flush_to_zero };
            let (lhs, _) = driver(settings, Interpreted, quick()).run(&workload, BOTH[0]).unwrap();
            assert!(is_bit_equal(&lhs, &reference(&workload, settings.block.arithmetic)), "{lhs}");
            lhs
        });
        assert!(!is_bit_equal(&outputs[0], &outputs[1]));
    }
}

#[test]
fn the_manual_has_the_registers() {
    let (all, common) = (registers::MAP.markdown(), cyclane_ip::job::registers::MAP.markdown());
    let own = all.lines().filter(|row| !common.contains(row));
    let table = String::from_iter(own.flat_map(|row| [row, "\n"]));
    assert!(include_str!("../../../docs/matvec.md").contains(&table), "{table}");
}
