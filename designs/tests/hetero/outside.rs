//! The system against PoCL, and its export in other people's tools.

use std::fs;
use std::process::Command;

use cyclane_designs::hetero::black_scholes::{self, Portfolio};
use cyclane_designs::hetero::{self, Method, Runtime, Settings, gaussian};
use cyclane_sim::{Engine, Simulator};
use cyclane_testbench::{Lockstep, Partner, lint};
use ndarray::{Array3, Axis, concatenate};

use crate::{SMALL, published};

fn pocl(image: &Array3<u8>) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let pixels = Vec::from_iter(image.iter().copied());
    let files = [
        ("pocl.c", &include_bytes!("pocl.c")[..]),
        ("k.cl", gaussian::SOURCE.as_bytes()),
        ("in", &pixels),
    ];
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    let (channels, height, width) = image.dim();
    let script =
        format!("cc pocl.c -lOpenCL && ./a.out k.cl {width} {height} {}", channels * height);
    let mut command = Command::new("sh");
    let output = command
        .args(["-c", &script])
        .env("POCL_CACHE_DIR", folder.path())
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn match_pocl(image: &Array3<u8>) {
    let workload = gaussian::workload(image.view());
    let execution = workload.run(&mut published(), Method::Both).unwrap();
    assert!(execution.outputs[0] == pocl(image));
}

#[test]
#[ignore = "needs PoCL"]
fn the_image_is_pocls() {
    let planes = [0, 1].map(|seed| gaussian::picture(45, 13, seed));
    match_pocl(&concatenate![Axis(0), planes[0], planes[1]]);
}

#[test]
#[ignore = "needs PoCL"]
fn long_run_of_the_default_image_against_pocl() {
    match_pocl(&gaussian::picture(256, 256, 0));
}

/// Prices options on the device, with every pin of the Verilog compared in every cycle.
fn lockstep(partner: Partner, settings: Settings, options: usize) {
    let mut sim =
        Simulator::new(&hetero::device("hetero_top", settings).unwrap(), Engine::Interpreted)
            .unwrap();
    let mut other = Lockstep::start(sim.netlist(), partner).unwrap();
    let mut board = hetero::board((&mut sim, |sim: &mut Simulator| other.step(sim))).unwrap();
    board.dram().set_stalls(0.2);
    let portfolio = Portfolio::random(options, 2);
    let execution = portfolio.workload().run(&mut Runtime::new(board).unwrap(), Method::Device);
    let execution = execution.unwrap_or_else(|error| panic!("{error}"));
    assert!(portfolio.error(&black_scholes::prices(&execution)) < 1e-3);
}

#[test]
#[ignore = "needs Verilator"]
fn long_run_of_the_published_device_in_verilator() {
    lockstep(Partner::Verilator, Settings::default(), 16);
}

#[test]
#[ignore = "needs Icarus Verilog"]
fn icarus_finds_no_unknown_bit() {
    lockstep(Partner::Icarus, SMALL, 1);
}

#[test]
#[ignore = "needs Verilator"]
fn every_kind_of_device_passes_verilators_lint() {
    for settings in [Settings::default(), Settings { units: 3, hosts: 0, ..SMALL }] {
        lint(&hetero::device("hetero_top", settings).unwrap())
            .unwrap_or_else(|error| panic!("{error}"));
    }
}
