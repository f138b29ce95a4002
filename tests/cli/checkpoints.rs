//! Runs that stop, and go on later.

use std::fs;
use std::io::Read;
use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;

use crate::{Folder, TINY};

/// The report of a run without its timings, and its output.
fn result(folder: &Folder, arguments: &str) -> (Value, Vec<u8>) {
    let mut report = folder.json(&format!("run {arguments} --output out.npy"));
    for key in ["engine", "cycles_per_second", "build_seconds", "run_seconds"] {
        report[key].take();
    }
    assert_eq!(report["matches_reference"], true, "{arguments}");
    (report, fs::read(folder.path("out.npy")).unwrap())
}

/// Stops `design` twice, and lets `last` finish it.
fn check_resuming(design: &str, last: &str) {
    let (folder, run) = (Folder::new(), format!("{design} --engine interpreted"));
    let whole = result(&folder, &run);
    let cycles = whole.0["cycles"].as_u64().unwrap();
    let first = folder.json(&format!("run {run} --checkpoint a --stop-at {}", cycles / 20));
    let stop = first["cycles"].as_u64().unwrap().max(cycles / 3);
    let second = folder.json(&format!("run {run} --resume a --checkpoint b --stop-at {stop}"));
    assert!(
        second["checkpoint"] == "b"
            && (stop..=cycles).contains(&second["cycles"].as_u64().unwrap())
    );
    assert!(result(&folder, &format!("{design} --engine {last} --resume b")) == whole, "{design}");
}

#[test]
fn a_resumed_run_gives_the_same_report_and_bits() {
    check_resuming(TINY, "interpreted");
}

#[test]
#[ignore = "takes some seconds"]
fn every_design_with_a_host_resumes() {
    check_resuming(TINY, "compiled");
    check_resuming(
        "matvec --dram-latency 4 --mesh 1 --levels 2 --blocks 2 --calls 3",
        "interpreted",
    );
    check_resuming("hetero --units 1 --method device --global 2", "interpreted");
}

#[test]
#[ignore = "takes some seconds"]
fn linked_boards_on_two_threads_resume_with_the_bits_in_their_cables() {
    let boards = "--boards 2 --cable 9 --link-lanes 1 --bit-error-rate 1e-4 --threads 2";
    let hardware = "--volume-unroll 1 --surface-unroll 2 --memory-latency 4";
    let problem = "--cube 1 --scale 0.5 --order 1 --final-time 0.002";
    check_resuming(&format!("maxwell {problem} {hardware} {boards}"), "interpreted");
}

/// Users keep these files, so this one stays as it is.
#[test]
fn a_checkpoint_of_the_first_format_resumes() {
    let (folder, run) = (Folder::new(), format!("{TINY} --engine interpreted"));
    fs::write(folder.path("old"), include_bytes!("data/format1.checkpoint")).unwrap();
    result(&folder, &format!("{run} --resume old"));
}

#[test]
fn a_wrong_or_damaged_checkpoint_is_refused() {
    let (folder, run) = (Folder::new(), format!("run {TINY} --engine interpreted"));
    let saved = include_bytes!("data/format1.checkpoint");
    let mut flipped = saved.to_vec();
    flipped[saved.len() / 2] ^= 4;
    let later = [b"cyclane checkpoint 2", &saved[20..]].concat();
    for (bytes, flags, cause) in [
        (&saved[..], "--format f32", "design"),
        (saved, "--seed 99", "another run"),
        (&flipped, "", "damaged"),
        (&saved[..saved.len() - 1], "", "damaged"),
        (&later, "", "upgrade"),
        (b"notes", "", "is no checkpoint"),
    ] {
        fs::write(folder.path("saved"), bytes).unwrap();
        folder.refuses(&format!("{run} --resume saved {flags}"), &[cause]);
    }
    folder.refuses(&format!("{run} --checkpoint saved --stop-at 9"), &["is no checkpoint"]);
    assert_eq!(folder.read("saved"), "notes");
    folder.refuses("run sigmoid --resume saved", &["cannot be saved"]);
}

#[test]
#[ignore = "takes some seconds"]
fn a_window_after_a_checkpoint_has_the_trace_of_an_unbroken_run() {
    let (folder, run) = (Folder::new(), format!("run {TINY} --engine interpreted"));
    let start =
        folder.json(&format!("{run} --checkpoint a --stop-at 100"))["cycles"].as_u64().unwrap();
    let window = format!("--trace-scope * --trace-cycles {}..{}", start + 2, start + 40);
    folder.json(&format!("{run} {window} --trace whole.vcd"));
    folder.json(&format!("{run} {window} --trace resumed.vcd --resume a"));
    let [whole, resumed] = ["whole.vcd", "resumed.vcd"].map(|name| folder.read(name));
    assert!(whole == resumed && whole.matches("\n#").count() > 70);
}

#[test]
#[cfg(unix)]
#[ignore = "takes some seconds"]
fn ctrl_c_saves_the_run() {
    let (folder, run) = (Folder::new(), "run channel --tx 2 --taps 2 --engine interpreted");
    let mut command = folder.command(&format!("{run} --checkpoint-every 1"));
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    while !folder.path("channel.checkpoint").exists() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }
    folder.tool("sh", &["-c", &format!("kill -INT {}", child.id())]);
    let mut message = String::new();
    child.stderr.take().unwrap().read_to_string(&mut message).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130), "{message}");
    let resumed = folder.json(&format!("{run} --resume channel.checkpoint --stop-at 0"));
    assert!(message.contains(&format!("in cycle {},", resumed["cycles"])), "{message}");
}
