//! Other people's processors, unchanged from their packages, in the systems of `benches/corpus`.

use std::process::{Command, Output};

use crate::json_of;

fn corpus(arguments: &[&str]) -> Output {
    let mut script = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/corpus/run"));
    script.env("CYCLANE", env!("CARGO_BIN_EXE_cyclane")).args(arguments).output().unwrap()
}

/// The program's result on the host.
fn expected() -> String {
    String::from_utf8(corpus(&["expected"]).stdout).unwrap().trim().to_owned()
}

/// Checks that `design` computes what the host does with the same program, and that Verilator gives
/// the same outputs in every cycle on the way. Returns what the run printed.
fn computes_and_agrees(design: &str) -> String {
    let to_the_end = ["--until", "done", "--cycles", "1000000", "--json"];
    let run = corpus(&[&[design, "run"], &to_the_end[..]].concat());
    let report = json_of(&run);
    assert_eq!(report["outputs"]["result"], expected());

    let quick_build =
        ["--verilator-flag=-MAKEFLAGS", "--verilator-flag=OPT_FAST=-O0 OPT_GLOBAL=-O0"];
    let bench = corpus(&[&[design, "bench", "--rounds=1"], &to_the_end[..], &quick_build].concat());
    let bench = json_of(&bench);
    assert_eq!((&bench["outputs_match"], &bench["cycles"]), (&true.into(), &report["cycles"]));
    String::from_utf8(run.stderr).unwrap()
}

macro_rules! designs {
    ($($test:ident: $design:literal,)*) => {$(
        #[test]
        #[ignore = "needs Yosys, Verilator, cross compilers and the design's package"]
        fn $test() {
            computes_and_agrees($design);
        }
    )*};
}

designs! {
    serv_computes_and_agrees_with_verilator: "serv",
    mor1kx_computes_and_agrees_with_verilator: "mor1kx",
    ibex_computes_and_agrees_with_verilator: "ibex",
    cv32e40p_computes_and_agrees_with_verilator: "cv32e40p",
    long_run_of_rocket: "rocket",
    long_run_of_cva6: "cva6",
    long_run_of_blackparrot: "blackparrot",
    long_run_of_marocchino: "marocchino",
}

#[test]
#[ignore = "needs Yosys, Verilator, clang and LiteX"]
fn a_litex_soc_prints_over_its_uart_and_agrees_with_verilator() {
    let printed = computes_and_agrees("litex");
    assert!(printed.lines().any(|line| line == expected()), "{printed}");
}
