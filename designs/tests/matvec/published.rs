//! The published workload, and the real dofmaps.

use cyclane_designs::matvec::*;
use cyclane_sim::Engine::Compiled;
use cyclane_testbench::axi::DramSettings;

use crate::{check, driver, meshed, reference_file, unsteady};

#[test]
#[ignore = "compiles the whole system"]
fn c12_computes_at_peak_and_streams_at_the_speed_of_the_memory() {
    let workload = Workload::seeded(Shape::PUBLISHED, 864, 1).unwrap();
    let mut driver = driver(Settings::default(), Compiled, DramSettings::default());
    let phased = check(&mut driver, &workload, Schedule::Phased);
    assert!((138_240..=145_500).contains(&phased.compute), "{phased:?}");
    let before = driver.control.registers.bus.cycles();
    let streamed = check(&mut driver, &workload, Schedule::Streamed);
    assert!((233_280..=275_000).contains(&streamed.total), "{streamed:?}");
    assert!(driver.control.registers.bus.cycles() - before - streamed.total < 500);
}

#[test]
#[ignore = "takes a minute"]
fn long_run_of_c12_in_both_forms_under_stalls() {
    for workload in
        [Workload::seeded(Shape::PUBLISHED, 864, 2).unwrap(), meshed(12, Shape::PUBLISHED)]
    {
        let mut driver = driver(Settings::of(&workload), Compiled, unsteady(1));
        check(&mut driver, &workload, Schedule::Phased);
        check(&mut driver, &workload, Schedule::Streamed);
    }
}

/// The first `cells` of LFRic's C48 mesh with 120 levels, in its own colours.
fn scatter_on_real_dofmaps(cells: usize, dram: DramSettings) {
    let file = reference_file("C48N120_maps.csv");
    let lines = file.split_inclusive(|&byte| byte == b'\n').take(1 + cells);
    let dofmaps = Dofmaps::from_csv(&Vec::from_iter(lines.flatten().copied()), 120, 1).unwrap();
    assert_eq!((dofmaps.cells(), dofmaps.shape()), (cells, crate::shape(6, 1, 120)));
    assert_eq!(dofmaps.colour_count(), 4);
    let workload = Workload::seeded_fields(dofmaps, 1);
    check(&mut driver(Settings::of(&workload), Compiled, dram), &workload, Schedule::Streamed);
}

#[test]
#[ignore = "needs the reference data"]
fn reference_data_scatter_on_the_first_real_dofmaps() {
    scatter_on_real_dofmaps(480, unsteady(1));
}

#[test]
#[ignore = "needs the reference data"]
fn long_run_of_the_scatter_on_all_reference_data_dofmaps() {
    scatter_on_real_dofmaps(13_824, DramSettings::default());
}
