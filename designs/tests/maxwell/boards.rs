//! Several boards give the bits of one.

use cyclane_designs::maxwell::{self, Conditions, Exchange, LinkDown, Mesh, Settings, Split};
use cyclane_ip::fabric::Topology;
use cyclane_sim::{Engine, Simulator};
use cyclane_testbench::axi::{Board, Stepper};

use crate::{Case, bits, rough, simulator};

/// Boards 0 and 3 are three hops apart.
const CHAIN: &str =
    "n00:acl0:ch0-n00:acl1:ch1, n00:acl1:ch0-n01:acl0:ch1, n01:acl0:ch0-n02:acl0:ch0";

fn agree(
    case: &Case,
    usual: &Settings,
    engine: Engine,
    conditions: Conditions,
    exchanges: Vec<Exchange>,
) {
    let (expected, _) = case.run(usual, engine, conditions);
    case.check(&expected);
    for exchange in exchanges {
        let settings = Settings { exchange, ..usual.clone() };
        let (fields, _) = case.run(&settings, engine, conditions);
        assert!(bits(&fields) == bits(&expected), "{:?}", settings.exchange);
    }
}

fn bit_errors(board: &mut Board<impl Stepper>) -> u64 {
    board.lines().map(|line| line.bit_errors()).sum()
}

fn short(topology: Topology, lanes: usize, shares_clock: bool) -> Exchange {
    Exchange::Links { topology, lanes, cable: 4, shares_clock }
}

#[test]
#[ignore = "is slow"]
fn two_boards_agree_with_one_over_a_link_and_through_the_hosts() {
    let case = Case::busy(1, 1, 1);
    let usual = Settings { volume_unroll: 2, surface_unroll: 4, ..case.small(Exchange::None) };
    let exchanges = vec![short(Topology::ring(2).unwrap(), 4, true), Exchange::Hosts { boards: 2 }];
    agree(&case, &usual, Engine::Interpreted, rough(), exchanges);
}

#[test]
#[ignore = "is slow"]
fn boards_forward_for_each_other_through_bit_errors_on_their_own_clocks() {
    let case = Case::busy(2, 1, 1);
    let usual = Settings { volume_unroll: 2, surface_unroll: 4, ..case.small(Exchange::None) };
    let conditions = Conditions { ppm: 200.0, bit_error_rate: 1e-5, ..rough() };
    let exchange = short(CHAIN.parse().unwrap(), 3, false);
    let mut sim =
        simulator(&Settings { exchange: exchange.clone(), ..usual.clone() }, Engine::Interpreted);
    let mut board = crate::boards(&mut sim, &exchange, conditions);
    let (fields, _) = case.run_on(&mut board, &exchange).unwrap();
    assert!(bit_errors(&mut board) > 0);
    assert!(bits(&fields) == bits(&case.run(&usual, Engine::Interpreted, rough()).0));
}

#[test]
#[ignore = "compiles ten designs"]
fn long_run_of_every_topology() {
    let mut exchanges = vec![Exchange::Hosts { boards: 2 }, Exchange::Hosts { boards: 4 }];
    let topologies = [
        Topology::ring(2),
        Topology::ring(4),
        Topology::torus(2, 2),
        Topology::clique(4),
        CHAIN.parse(),
        Topology::torus(3, 3),
        Topology::ring(9),
    ];
    exchanges.extend(topologies.map(|topology| Exchange::links(topology.unwrap())));
    let case = Case::busy(3, 2, 2);
    agree(&case, &case.settings(), Engine::Compiled, Conditions::default(), exchanges);
}

#[test]
#[ignore = "takes minutes"]
fn long_run_of_ten_thousand_elements_on_four_boards() {
    let case = Case::busy(12, 3, 1);
    let run = |exchange| {
        case.run(&Settings { exchange, ..case.settings() }, Engine::Compiled, Conditions::default())
    };
    let (one, four) = (run(Exchange::None), run(Exchange::links(Topology::ring(4).unwrap())));
    println!("{} cycles on one board, and {} on four", one.1, four.1);
    assert!(bits(&one.0) == bits(&four.0));
    assert!(four.1 as f64 <= 0.3 * one.1 as f64);
}

#[test]
#[ignore = "takes minutes"]
fn long_run_with_a_dead_cable() {
    let case = Case::busy(1, 1, 1);
    let settings = case.small(short(Topology::ring(2).unwrap(), 1, true));
    let mut sim = simulator(&settings, Engine::Compiled);
    let mut board =
        crate::boards(&mut sim, &settings.exchange, Conditions { bit_error_rate: 0.5, ..rough() });
    let failure = case.run_on(&mut board, &settings.exchange).unwrap_err();
    assert_eq!(failure.cause_as(), Some(&LinkDown { board: 0, port: 0 }));
}

#[test]
fn shares_are_even_and_cuts_are_small() {
    for (cells, most) in [(1, 6), (2, 48), (3, 64)] {
        let mesh = Mesh::cube(cells).unwrap();
        for boards in 1..=most {
            let shares = Split::new(&mesh, boards).unwrap().elements();
            assert_eq!(
                (shares.len(), shares.iter().sum::<usize>()),
                (boards, mesh.elements().len())
            );
            assert!(shares.iter().max().unwrap() - shares.iter().min().unwrap() <= 2, "{shares:?}");
        }
    }
    // Each quarter has two sides of 4 × 8 squares.
    assert_eq!(Split::new(&Mesh::cube(8).unwrap(), 4).unwrap().halo_faces(), [2 * 4 * 8 * 2; 4]);
    let refusal = Split::new(&Mesh::cube(1).unwrap(), 7).unwrap_err().to_string();
    assert!(refusal.starts_with("6 elements cannot be split over 7 boards"));
}

#[test]
#[ignore = "is slow"]
fn threads_give_the_bits_and_cycles_of_one() {
    let case = Case::busy(1, 1, 1);
    let usual = Settings { volume_unroll: 1, surface_unroll: 2, ..case.small(Exchange::None) };
    let conditions = Conditions { ppm: 200.0, bit_error_rate: 1e-4, ..rough() };
    let settings = Settings { exchange: short(Topology::ring(3).unwrap(), 1, false), ..usual };
    let run = |threads| {
        let shares = maxwell::shares("top", &settings, threads).unwrap();
        let mut sims =
            shares.iter().map(|share| Simulator::new(share, Engine::Interpreted).unwrap());
        let first = sims.next().unwrap();
        let mut board =
            maxwell::boards(first, sims.collect(), &settings.exchange, conditions).unwrap();
        let (fields, cycles) = case.run_on(&mut board, &settings.exchange).unwrap();
        (bits(&fields), cycles, board.cycles(), bit_errors(&mut board))
    };
    let one = run(1);
    assert!(one.3 > 0 && run(2) == one);
}
