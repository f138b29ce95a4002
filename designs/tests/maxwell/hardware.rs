//! One board, against the reference.

use cyclane_designs::maxwell::{
    self, Conditions, Driver, Exchange, Kernels, Schedule, Settings, Split,
};
use cyclane_hdl::Netlist;
use cyclane_sim::Engine;

use crate::{Case, rough, simulator};

#[test]
fn materials_and_sources_match_the_reference_on_a_stalling_memory() {
    let case = Case::busy(1, 1, 1);
    case.check(&case.run(&case.settings(), Engine::Interpreted, rough()).0);
}

#[test]
#[ignore = "is slow"]
fn several_passes_and_each_kernel_alone_match_the_reference() {
    let mut case = Case::busy(1, 2, 1);
    let settings = Settings { volume_unroll: 2, surface_unroll: 6, ..case.small(Exchange::None) };
    let mut sim = simulator(&settings, Engine::Interpreted);
    let mut board = crate::boards(&mut sim, &Exchange::None, rough());
    for kernels in [Kernels::Volume, Kernels::Surface] {
        case.schedule = Schedule { kernels, ..case.schedule };
        case.check(&case.run_on(&mut board, &Exchange::None).unwrap().0);
    }
}

#[test]
fn a_board_of_another_order_is_refused() {
    let settings = Case::busy(1, 1, 1).small(Exchange::None);
    let mut board =
        crate::boards(simulator(&settings, Engine::Interpreted), &Exchange::None, rough());
    let other = Case::busy(1, 2, 1).run_on(&mut board, &Exchange::None).unwrap_err().to_string();
    assert!(other.ends_with("board 0 has ORDER = 1, and this run needs 2"), "{other}");
}

#[test]
#[ignore = "is slow"]
fn a_run_goes_on_from_the_last() {
    let mut case = Case::busy(1, 1, 1);
    case.problem = maxwell::Problem::new(case.problem.mesh().clone(), 1).unwrap();
    let settings = case.settings();
    let mut sim = simulator(&settings, Engine::Interpreted);
    let dram = cyclane_testbench::axi::DramSettings { latency: 1, ..Default::default() };
    let mut board =
        crate::boards(&mut sim, &settings.exchange, Conditions { dram, ..Default::default() });
    let split = Split::new(case.problem.mesh(), 1).unwrap();
    let mut driver = Driver::new(&mut board, &settings.exchange, &case.problem, &split).unwrap();
    driver.set_fields(&case.start).unwrap();
    for steps in [1, 1] {
        driver.run(Schedule { steps, ..case.schedule }).unwrap();
    }
    let fields = driver.fields().unwrap();
    case.schedule.steps = 2;
    case.check(&fields);
}

#[test]
#[ignore = "compiles six designs"]
fn long_run_of_every_order() {
    for order in maxwell::ORDERS {
        let case = Case::busy(2, order, 2);
        case.check(&case.run(&case.settings(), Engine::Compiled, rough()).0);
    }
}

/// The adders and multipliers in a module.
fn units(netlist: &Netlist, module: usize) -> usize {
    let module = &netlist.modules()[module];
    let own =
        usize::from(["f32_add", "f32_multiply"].iter().any(|unit| module.name.starts_with(unit)));
    own.max(module.instances.iter().map(|child| units(netlist, child.module)).sum())
}

#[test]
fn the_operations_in_a_cycle_are_the_units_of_the_netlist() {
    let usual = Case::busy(1, 3, 1).settings();
    assert_eq!(usual.operations_per_cycle(), [792, 602]);
    for settings in
        [Settings { volume_unroll: 2, surface_unroll: 5, face_lanes: 1, ..usual.clone() }, usual]
    {
        let netlist = maxwell::netlist("top", &settings).unwrap();
        let place = |name| netlist.modules().iter().position(|module| module.name == name).unwrap();
        let counted =
            ["maxwell_volume", "maxwell_surface"].map(|name| units(&netlist, place(name)));
        assert_eq!(counted, settings.operations_per_cycle());
    }
}

#[cfg(feature = "rust-hdl")]
#[test]
fn the_rust_hdl_block_has_the_pins() {
    let settings = Settings { face_lanes: 2, ..Case::busy(1, 1, 1).small(Exchange::None) };
    maxwell::rust_hdl::Maxwell::new(&settings).map(drop).unwrap();
}
