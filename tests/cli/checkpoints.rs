//! Runs that stop, and go on later.

use std::{fs, io};

use serde_json::Value;

use crate::{Folder, TINY, json_of};

/// The report of a run without its timings, and its output.
fn result(folder: &Folder, arguments: &str) -> (Value, Vec<u8>) {
    let mut report = folder.json(&format!("run {arguments} --output out"));
    for key in ["engine", "cycles_per_second", "build_seconds", "run_seconds"] {
        report[key].take();
    }
    assert_eq!(report["matches_reference"], true, "{arguments}");
    (report, fs::read(folder.path("out")).unwrap())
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
fn designs_without_a_board_resume_but_not_with_other_data() {
    for design in [
        "float --op add --format f16 --cases 1500 --seed 1",
        "aurora --bytes 1500 --bit-error-rate 1e-4 --seed 1",
        "sigmoid --seed 1",
    ] {
        check_resuming(design, "interpreted");
        let (folder, run) = (Folder::new(), format!("run {design} --engine interpreted"));
        folder.json(&format!("{run} --checkpoint a --stop-at 1"));
        folder
            .refuses(&format!("{} --resume a", run.replace("seed 1", "seed 2")), &["another run"]);
    }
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
    let hardware = "--volume-unroll 1 --surface-unroll 2 --dram-latency 4";
    let problem = "--cube 1 --scale 0.5 --order 1 --final-time 0.002";
    let design = format!("maxwell {problem} {hardware} {boards}");
    check_resuming(&design, "interpreted");

    let (folder, run) = (Folder::new(), format!("run {design} --ppm 50 --engine interpreted"));
    folder.json(&format!("{run} --checkpoint a --stop-at 1"));
    for (saved, other, cause) in [("ppm 50", "ppm 7", "its clocks"), ("1e-4", "1e-5", "its cables")]
    {
        folder.refuses(&format!("{} --resume a", run.replace(saved, other)), &[cause]);
    }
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
    folder.refuses("run sigmoid --resume saved", &["is no checkpoint"]);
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

/// Checks that `--resume old` says that it simulates again.
#[track_caller]
fn rerun(folder: &Folder, arguments: &str) -> Value {
    let output = folder.command(&format!("run {arguments} --resume old --json")).output().unwrap();
    let (report, message) = (json_of(&output), String::from_utf8_lossy(&output.stderr));
    assert!(message.contains("simulated again up to cycle"), "{message}");
    report
}

/// Gives the checkpoint `old` the fingerprint of other hardware, as a change to its design would.
fn outdate(folder: &Folder) {
    let mut bytes = fs::read(folder.path("old")).unwrap();
    let key = bytes.windows(11).position(|window| window == b"fingerprint").unwrap();
    bytes[key + 20] = b'x';
    let (hash, body) = bytes["cyclane checkpoint 1\n".len()..].split_at_mut(32);
    hash.copy_from_slice(blake3::hash(body).as_bytes());
    fs::write(folder.path("old"), bytes).unwrap();
}

#[test]
fn a_changed_design_is_simulated_again_for_the_same_flags_and_files() {
    let (folder, run) = (Folder::new(), format!("{TINY} --engine interpreted --scenario s.toml"));
    fs::write(folder.path("s.toml"), "seed = 3").unwrap();
    let whole = result(&folder, &run);
    let saved = folder.json(&format!("run {run} --checkpoint old --stop-at 50"));
    outdate(&folder);
    assert!(result(&folder, &format!("{run} --resume old")) == whole);
    // It is not saved before it is as far as it was.
    let again = rerun(&folder, &format!("{run} --checkpoint new --stop-at 0"));
    assert_eq!(again["cycles"], saved["cycles"]);

    folder.refuses(&format!("run {run} --resume old --burst 8"), &["another run"]);
    fs::write(folder.path("s.toml"), "seed = 4").unwrap();
    folder.refuses(&format!("run {run} --resume old"), &["another run"]);
}

/// The first release has saved this file, for cores with fewer CSRs.
#[test]
fn the_first_release_s_checkpoint_of_changed_cores_resumes() {
    let (folder, run) = (Folder::new(), "hetero --engine interpreted --method device --global 1");
    fs::write(folder.path("old"), include_bytes!("data/hetero.checkpoint")).unwrap();
    assert_eq!(rerun(&folder, &format!("{run} --units 1"))["matches_reference"], true);
    for flags in ["--units 2", "--units 1 --hosts 1", "--units 1 --seed 1", "--units 1 --rate 0.5"]
    {
        folder.refuses(&format!("run {run} {flags} --resume old"), &["another run"]);
    }
}

/// Checks that the first release's `packed` checkpoint of `design` resumes, and not with `others`.
#[track_caller]
fn check_first_release(packed: &[u8], design: &str, others: &[(&str, &str)]) {
    let (folder, run) = (Folder::new(), format!("{design} --engine interpreted"));
    let mut file = fs::File::create(folder.path("old")).unwrap();
    io::copy(&mut flate2::read::GzDecoder::new(packed), &mut file).unwrap();
    assert_eq!(rerun(&folder, &run)["matches_reference"], true);
    for (own, other) in others {
        folder.refuses(&format!("run {} --resume old", run.replace(own, other)), &["another run"]);
    }
}

#[test]
fn the_first_release_s_checkpoint_of_matvec_resumes() {
    check_first_release(
        include_bytes!("data/matvec.checkpoint.gz"),
        "matvec --dram-latency 4 --mesh 1 --levels 2 --blocks 2 --calls 2",
        &[("blocks 2", "blocks 1"), ("levels 2", "levels 3"), ("calls 2", "calls 2 --seed 9")],
    );
}

#[test]
#[ignore = "takes some seconds"]
fn the_first_release_s_checkpoints_of_maxwell_resume() {
    let problem = "--cube 1 --scale 0.5 --order 1 --final-time 0.002";
    let one = format!("maxwell {problem} --volume-unroll 1 --surface-unroll 2 --dram-latency 4");
    check_first_release(
        include_bytes!("data/maxwell.checkpoint.gz"),
        &one,
        &[("scale 0.5", "scale 0.6"), ("volume-unroll 1", "volume-unroll 2"), ("0.002", "0.003")],
    );
    check_first_release(
        include_bytes!("data/boards.checkpoint.gz"),
        &format!("{one} --boards 2 --cable 9 --link-lanes 1"),
        &[("cable 9", "cable 10"), ("scale 0.5", "scale 0.6")],
    );
}

/// The first release has saved this file, with the two knots that were its default at any speed.
#[test]
fn the_first_release_s_checkpoint_of_fast_fading_resumes() {
    let link = "--rx 1 --tx 1 --samples 64 --taps 2 --sample-rate 1MS/s --carrier 28GHz";
    let (folder, run) = (Folder::new(), format!("channel --engine interpreted {link}"));
    fs::write(folder.path("old"), include_bytes!("data/fading.checkpoint")).unwrap();
    let fast = format!("{run} --speed 100");
    rerun(&folder, &format!("{fast} --checkpoint new --stop-at 0"));
    let whole = result(&folder, &fast);
    for name in ["old", "new"] {
        assert!(result(&folder, &format!("{fast} --resume {name}")) == whole, "{name}");
    }
    let saved = result(&folder, &format!("{fast} --knots 2 --resume old"));
    assert!(saved == result(&folder, &format!("{fast} --knots 2")) && saved != whole);
    for flags in ["--speed 101", "--speed 100 --seed 9", "--speed 100 --dram-latency 9"] {
        folder.refuses(&format!("run {run} {flags} --resume old"), &["another run"]);
    }
}

/// The first release has saved this file too, in cycle 4,096.
#[test]
#[ignore = "needs Yosys"]
fn the_first_release_s_checkpoint_of_verilog_resumes() {
    let folder = Folder::new();
    fs::write(folder.path("old"), include_bytes!("data/verilog.checkpoint")).unwrap();
    fs::write(folder.path("top.v"), include_str!("data/counter.v")).unwrap();
    outdate(&folder);
    let run = "verilog --engine interpreted --source top.v --module counter --reset rst";
    // 3 × (5,000 − 16) is 0x3a68.
    assert_eq!(rerun(&folder, &format!("{run} --cycles 5000"))["outputs"]["total"], "3a68");
    for flags in
        ["--cycles 5000 --parameter STEP=5", "--cycles 5000 --reset-cycles 2", "--cycles 9"]
    {
        folder.refuses(&format!("run {run} {flags} --resume old"), &["another run"]);
    }
}

#[test]
fn only_its_own_run_replaces_a_checkpoint_of_the_usual_name() {
    let (folder, run) = (Folder::new(), format!("run {TINY} --engine interpreted"));
    let save = |flags: &str| folder.json(&format!("{run} {flags}"))["checkpoint"].clone();
    assert_eq!(save("--stop-at 20"), "channel.checkpoint");
    let first = fs::read(folder.path("channel.checkpoint")).unwrap();
    assert_eq!(save("--seed 7 --checkpoint-every 10 --stop-at 40"), "channel-2.checkpoint");
    assert_eq!(save("--seed 7 --resume channel-2.checkpoint --stop-at 60"), "channel-2.checkpoint");
    assert_eq!(folder.names(), ["channel-2.checkpoint", "channel.checkpoint"]);
    assert!(fs::read(folder.path("channel.checkpoint")).unwrap() == first);
}
