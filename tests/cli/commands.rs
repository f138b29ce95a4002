//! What each command prints and writes.

use std::fs;

use crate::{Folder, TINY};

#[test]
fn list_names_designs_and_blocks() {
    let list = Folder::new().json("list");
    let names: Vec<_> = list.as_array().unwrap().iter().map(|item| &item["name"]).collect();
    assert!(["channel", "ram"].iter().all(|name| names.iter().any(|found| found == name)));
}

#[test]
fn run_reports_in_json_and_keeps_quiet_off_a_terminal() {
    let folder = Folder::new();
    let output =
        folder.command(&format!("run {TINY} --engine interpreted --json")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    let report = crate::json_of(&output);
    assert_eq!(report["format_version"], 1);
    assert_eq!((&report["design"], &report["engine"]), (&"channel".into(), &"interpreted".into()));
    assert_eq!(report["matches_reference"], true);
    assert!(report["cycles"].as_u64().unwrap() > 2 * 64);
    assert_eq!(report["cycles_per_slot"], report["cycles"]);
    assert!(report["build_seconds"].is_f64() && report["run_seconds"].is_f64());
}

#[test]
fn run_traces_chosen_scopes_and_cycles() {
    let folder = Folder::new();
    let run = format!("run {TINY} --engine interpreted");
    folder.json(&format!("{run} --trace all.vcd"));
    folder.json(&format!("{run} --trace tap.vcd --trace-scope *.gain* --trace-cycles 50..60"));
    assert_eq!(folder.names(), ["all.gtkw", "all.vcd", "tap.gtkw", "tap.vcd"]);
    let [all, tap] =
        ["all.vcd", "tap.vcd"].map(|name| fs::read_to_string(folder.path(name)).unwrap());
    assert!(all.contains(" aresetn") && !all.contains(" gain_re"));
    assert!(tap.contains(" gain_re") && !tap.contains(" aresetn"));
    assert!((20..=22).contains(&tap.lines().filter(|line| line.starts_with('#')).count()));

    folder.refuses(&format!("{run} --trace t.txt"), &["--trace", ".vcd or .fst"]);
    folder.refuses(&format!("{run} --trace t.vcd --trace-scope nothing"), &["nothing"]);
    folder.refuses(&format!("{run} --trace t.vcd --trace-cycles 9..3"), &["--trace-cycles"]);
    folder.refuses(&format!("{run} --output absent/y.npy"), &["--output", "no folder absent"]);
}

#[test]
fn bench_says_that_verilator_is_missing() {
    let output = Folder::new().command(&format!("bench {TINY}")).env("PATH", "").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("`verilator` does not start"));
}

#[test]
#[ignore = "needs Verilator"]
fn bench_compares_outputs_and_reports_in_json() {
    let report = Folder::new().json(&format!("bench {TINY} --rounds 1"));
    assert_eq!(report["outputs_match"], true);
    let number = |key: &str| report[key].as_f64().unwrap();
    let ratio = number("cyclane_cycles_per_second") / number("verilator_cycles_per_second");
    assert!((number("ratio") / ratio - 1.0).abs() < 1e-9);
    assert!(number("cycles") > 128.0);
    assert!(number("cyclane_build_seconds") > 0.0 && number("verilator_build_seconds") > 0.0);
    assert!(number("cyclane_first_cycle_seconds") > 0.0);
    assert!(report["verilator_flags"].as_str().unwrap().contains("--x-assign fast"));
}

#[test]
#[ignore = "needs Verilator"]
fn bench_gives_verilator_a_profile_and_threads() {
    let flags = "--cases 500 --rounds 1 --verilator-pgo --verilator-threads 2";
    let report = Folder::new().json(&format!("bench float --format f16 {flags}"));
    assert_eq!((&report["outputs_match"], &report["verilator_pgo"]), (&true.into(), &true.into()));
    assert!(report["verilator_flags"].as_str().unwrap().ends_with("--threads 2"));
}

#[test]
fn bench_says_what_each_pass_is_worth() {
    let report = Folder::new().json("bench float --format f16 --cases 500 --rounds 1 --each-pass");
    assert_eq!(report["outputs_match"], true);
    let ratios = report["ratios"].as_object().unwrap();
    assert_eq!(ratios.len(), cyclane::sim::Options::optional_passes().count());
    assert!(ratios["sleep"].as_f64().unwrap() > 0.0);
}

#[test]
fn any_design_runs_on_threads_with_the_same_result() {
    let folder = Folder::new();
    let report = folder.json(&format!("bench {TINY} --threads 3 --rounds 1"));
    assert_eq!((&report["outputs_match"], &report["threads"]), (&true.into(), &3.into()));
    folder.refuses(&format!("run {TINY} --threads 65"), &["--threads", "1..=64"]);
}
