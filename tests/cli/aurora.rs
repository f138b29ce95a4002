//! The `aurora` command, as a user runs it.

use std::fs;

use serde_json::Value;

use crate::Folder;

const RUN: &str = "run aurora --engine interpreted --output out.bin";

/// Sends `length` bytes from a file, checks what arrives, and returns the report.
#[track_caller]
fn send(length: usize, flags: &str) -> Value {
    let folder = Folder::new();
    let bytes: Vec<u8> = (0..length).map(|index| (index * index / 7) as u8).collect();
    fs::write(folder.path("in.bin"), &bytes).unwrap();
    let report = folder.json(&format!("{RUN} --input in.bin {flags}"));
    assert_eq!(fs::read(folder.path("out.bin")).unwrap(), bytes);
    assert_eq!((&report["matches_reference"], &report["bytes"]), (&true.into(), &length.into()));
    report
}

fn number(report: &Value, key: &str) -> f64 {
    report[key].as_f64().unwrap()
}

#[test]
fn a_file_of_any_length_arrives() {
    for (length, flags) in [(0, ""), (1, "--link-lanes 4 --ppm -300"), (1_001, "--link-lanes 3")] {
        assert_eq!(send(length, flags)["replays"], 0);
    }
}

#[test]
fn the_report_gives_throughput_and_latency() {
    let near = send(8_000, "--ppm 0");
    assert!((0.9..0.95).contains(&number(&near, "fraction_of_peak")), "{near}");
    let far = send(300, "--ppm 0 --cable-cycles 120");
    let longer = number(&far, "latency_cycles") - number(&near, "latency_cycles");
    // The first beat may have to wait for a packet without beats.
    assert!((93.0..=107.0).contains(&longer), "{longer}");
}

#[test]
#[ignore = "takes some seconds"]
fn bit_errors_and_a_pulled_cable_cost_only_replays() {
    let report = send(12_000, "--link-lanes 2 --bit-error-rate 5e-5 --unplug 2000..2300");
    assert!(number(&report, "bit_errors") > 5.0 && number(&report, "hard_errors") >= 1.0);
    assert!(number(&report, "replays") >= 2.0, "{report}");
}

#[test]
#[ignore = "takes some seconds"]
fn a_link_that_passes_nothing_ends_in_an_error_and_no_file() {
    for (flags, words) in [
        ("--unplug 1500..", "the link is down: nothing has passed for 3000 cycles"),
        ("--bit-error-rate 0.5", "0 of 9000 bytes"),
        ("--bit-error-rate 5e-4 --packet 1024", "shorter packets may pass"),
    ] {
        let folder = Folder::new();
        let arguments = format!("{RUN} --bytes 9000 --patience 3000 {flags}");
        let output = folder.command(&arguments).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains(words), "{flags}: {message}");
        assert!(folder.names().is_empty());
    }
}

#[test]
fn bad_flags_and_files_are_refused_by_name() {
    let folder = Folder::new();
    fs::File::create(folder.path("huge.bin")).unwrap().set_len((1 << 30) + 1).unwrap();
    for (flags, words) in [
        ("--link-lanes 5", "--link-lanes must be from 1 to 4, not 5"),
        ("--ppm nan", "--ppm must be from -10000 to 10000, not NaN"),
        ("--bit-error-rate -1e-5", "--bit-error-rate"),
        ("--cable-cycles 0", "--cable-cycles must be from 1 to 4000"),
        ("--packet 0", "--packet must be from 1 to 1024"),
        ("--patience 0", "--patience must be from 1"),
        ("--unplug 9", "A..B"),
        ("--bytes 99999999999", "--bytes"),
        ("--input absent.bin", "--input: cannot send absent.bin"),
        ("--input .", "--input: cannot send ."),
        ("--input huge.bin", "over the limit of 1.00 GiB"),
    ] {
        folder.refuses(&format!("{RUN} {flags}"), &[words]);
    }
}

#[test]
#[ignore = "takes some seconds"]
fn the_export_is_one_board() {
    let folder = Folder::new();
    assert_eq!(folder.json("export aurora --link-lanes 2 --out out")["top"], "aurora_top");
    let top = fs::read_to_string(folder.path("out/rtl/aurora_top.v")).unwrap();
    for pin in ["aclk", "aresetn", "link_rx_clk", "link_tx_1", "s_axis_tkeep", "m_axis_tlast"] {
        assert!(top.contains(&format!(" {pin},")), "{pin} in {top}");
    }
}

#[test]
#[ignore = "needs Verilator"]
fn long_run_of_bench_beside_verilator() {
    let report = Folder::new().json("bench aurora --cycles 9000 --rounds 1 --bit-error-rate 1e-4");
    assert_eq!((&report["outputs_match"], &report["cycles"]), (&true.into(), &9_000.into()));
}

#[test]
#[ignore = "a full workload"]
fn long_run_with_no_flags() {
    let report = Folder::new().json("run aurora");
    assert!(report["matches_reference"] == true && number(&report, "fraction_of_peak") > 0.94);
}
