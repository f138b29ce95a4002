//! The exported boards, in other people's tools.

use cyclane_designs::maxwell::{self, Exchange, Settings};
use cyclane_ip::fabric::Topology;
use cyclane_sim::{Engine, Simulator};
use cyclane_testbench::{Lockstep, Partner, lint};

use crate::{Case, rough, simulator};

/// Every pin of the Verilog is compared in every cycle, and so are the bytes that it writes.
fn lockstep(partner: Partner, case: &Case, settings: &Settings) {
    let mut sim = simulator(settings, Engine::Interpreted);
    let mut other = Lockstep::start(sim.netlist(), partner).unwrap();
    let stepper = (&mut sim, |sim: &mut Simulator| other.step(sim));
    let mut board = crate::boards(stepper, &settings.exchange, rough());
    case.check(
        &case
            .run_on(&mut board, &settings.exchange)
            .unwrap_or_else(|failure| panic!("{failure}"))
            .0,
    );
}

#[test]
#[ignore = "needs Icarus Verilog"]
fn icarus_agrees_and_finds_no_unknown_bit() {
    let case = Case::busy(1, 1, 1);
    lockstep(
        Partner::Icarus,
        &case,
        &Settings { volume_unroll: 2, surface_unroll: 4, ..case.small(Exchange::None) },
    );
}

#[test]
#[ignore = "needs Verilator"]
fn long_run_of_two_linked_boards_in_verilator() {
    let case = Case::busy(1, 1, 1);
    lockstep(Partner::Verilator, &case, &case.small(Exchange::links(Topology::ring(2).unwrap())));
}

#[test]
#[ignore = "needs Verilator"]
fn long_run_of_verilators_lint_on_every_kind_of_board() {
    let case = Case::busy(1, 1, 1);
    let linked = case.small(Exchange::links(Topology::ring(3).unwrap()));
    for settings in
        [linked, Settings { face_lanes: 2, ..case.small(Exchange::Hosts { boards: 2 }) }]
    {
        lint(&maxwell::board_netlist("maxwell_top", &settings).unwrap())
            .unwrap_or_else(|error| panic!("{error}"));
    }
}
