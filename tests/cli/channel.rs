//! The channel: users' own files, the flags of its models and of its hardware, plots and sweeps.

use std::fs;

use cyclane::designs::channel::sigmf::Recording;
use ndarray::{Array2, Array4, arr1, arr2};
use ndarray_npy::{read_npy, write_npy};
use num_complex::{Complex32, Complex64};

use crate::Folder;

const OWN: &str = "run channel --engine interpreted --output y.npy";

/// An impulse, through taps of gain 2 and `i` at delays 0 and 2.
fn arrays() -> Folder {
    let folder = Folder::new();
    let impulse = Array2::from_shape_fn((1, 4), |(_, n)| Complex32::from(f32::from(n == 1)));
    let gain = |(_, _, tap, _): (usize, usize, usize, usize)| [2.0.into(), Complex64::I][tap];
    write_npy(folder.path("x.npy"), &impulse).unwrap();
    write_npy(folder.path("d.npy"), &arr1(&[0i32, 2])).unwrap();
    write_npy(folder.path("h.npy"), &Array4::from_shape_fn((1, 1, 2, 2), gain)).unwrap();
    folder
}

#[test]
fn an_impulse_gives_the_taps() {
    let folder = arrays();
    folder.json(&format!("{OWN} --input x.npy --delays d.npy --coefficients h.npy"));
    let received: Array2<Complex64> = read_npy(folder.path("y.npy")).unwrap();
    assert_eq!(received, arr2(&[[0.0.into(), 2.0.into(), 0.0.into(), Complex64::I]]));
}

#[test]
fn bad_arrays_are_refused_with_the_cause() {
    let folder = arrays();
    write_npy(folder.path("negative.npy"), &arr1(&[0i32, -2])).unwrap();
    write_npy(folder.path("three.npy"), &arr1(&[0i32, 1, 2])).unwrap();
    let whole = fs::read(folder.path("x.npy")).unwrap();
    fs::write(folder.path("cut.npy"), &whole[..whole.len() - 5]).unwrap();
    for (x, d, h, words) in [
        ("x", "negative", "h", &["negative.npy", "-2"][..]),
        ("x", "three", "h", &["taps", "3", "2"]),
        ("cut", "d", "h", &["cut.npy", "ends after 3 of its 4"]),
        ("h", "d", "h", &["h.npy", "tx × samples"]),
        ("absent", "d", "h", &["absent.npy"]),
    ] {
        folder.refuses(
            &format!("{OWN} --input {x}.npy --delays {d}.npy --coefficients {h}.npy"),
            words,
        );
    }
    folder.refuses(&format!("{OWN} --input x.npy --delays d.npy"), &["--coefficients"]);
    let own = format!("{OWN} --input x.npy --delays d.npy --coefficients h.npy");
    folder.refuses(&format!("{own} --speed 3"), &["whole channel"]);
    folder.refuses(&format!("{own} --gains rays"), &["--gains", "no rays"]);
    folder.refuses(&format!("{OWN} --input x.npy --tx 2"), &["x.npy", "1 antennas", "--tx"]);
}

#[test]
fn absurd_sizes_are_refused_with_the_flag() {
    let folder = Folder::new();
    for flag in [
        "--samples 99999999999",
        "--rx 0",
        "--tx 100000",
        "--slots 99999999999",
        "--rx -1",
        "--model cdl-z",
        "--delay-spread 300",
        "--speed 3furlongs",
        "--sample-rate 0",
        "--sinc 99",
        "--tx-array 4x4",
        "--tx-array 2x2x2 --tx 4",
        "--tx-slants 0 --tx-array 1x1x2",
        "--rx-spacing -1",
        "--rx-correlation 1,2;2,1 --model tdl-a",
        "--model cdl-a --correlation high",
        "--gains rays --rx 1024 --tx 256 --sinc 4",
        "--lanes 0",
        "--parallel-rx 9",
        "--copies 24",
        "--burst 3",
        "--outstanding 0",
        "--format f16",
        "--max-delay 100",
        "--max-samples 99999999999",
        "--dram-latency 0",
    ] {
        let small = if flag.starts_with("--samples") { "" } else { "--samples 8" };
        folder.refuses(&format!("{OWN} {small} {flag}"), &[flag.split(' ').next().unwrap()]);
    }
}

#[test]
#[ignore = "takes some seconds"]
fn a_seed_repeats_its_run() {
    let folder = Folder::new();
    let bytes = |seed: u8| {
        folder.json(&format!(
            "run {} --engine interpreted --seed {seed} --output y.npy",
            crate::TINY
        ));
        fs::read(folder.path("y.npy")).unwrap()
    };
    assert!(bytes(1) == bytes(1) && bytes(1) != bytes(2));
}

/// Too small for any model's taps to take long.
const BRIEF: &str = "run channel --engine interpreted --rx 1 --taps 2";

#[test]
fn the_default_knots_follow_fast_fading() {
    let folder = Folder::new();
    let samples = |flags: &str| {
        // The fastest ray turns 1.2 times in the slot.
        let link = "--tx 1 --samples 128 --sample-rate 1MS/s --speed 100 --carrier 28GHz";
        folder.json(&format!("{BRIEF} {link} --output y.npy {flags}"));
        ndarray_npy::read_npy::<_, ndarray::Array2<num_complex::Complex64>>(folder.path("y.npy"))
            .unwrap()
    };
    let exact = samples("--knots 129");
    let error =
        |flags| cyclane::designs::channel::relative_error(samples(flags).view(), exact.view());
    assert!(error("") < 0.05 && error("--knots 2") > 0.2);
}

#[test]
fn a_scenario_file_is_its_flags_and_yields_to_them() {
    let folder = Folder::new();
    let text = "\u{feff}# A drive test\r\nmodel = \"TDL-D\"\r\ndelay_spread = 30e-9\r\nspeed = \"120 km/h\"\r\n\
                carrier = 28_000_000_000\r\nsinc = false\r\ntx = 2\r\nsamples = 8\r\nseed = 1\r\n\
                tx-correlation = [[1, \"0.5+0.1j\"], [\"0.5-0.1j\", 1.0]]\r\n";
    fs::write(folder.path("link.toml"), text).unwrap();
    let bytes = |flags: &str| {
        assert_eq!(
            folder.json(&format!("{BRIEF} --output y.npy --seed 5 {flags}"))["gains"],
            "rays"
        );
        fs::read(folder.path("y.npy")).unwrap()
    };
    let flags = "--model tdl-d --delay-spread 30ns --speed 120km/h --carrier 28GHz --tx 2 --samples 8 \
                 --tx-correlation 1,0.5+0.1i;0.5-0.1i,1";
    assert!(bytes("--scenario link.toml") == bytes(flags));
    fs::write(folder.path("latin1.toml"), b"# 0.3 \xb5s\nspeed = \"3\xb5\"").unwrap();
    folder.refuses(&format!("{OWN} --scenario latin1.toml"), &["line 2", "speed"]);

    for (text, words) in [
        ("tx = 2\ndelay_sprad = 1", &["line 2", "delay_sprad", "delay-spread"][..]),
        ("speed = \"fast\"", &["line 1", "speed", "km/h"]),
        ("correlation = \"some\"", &["correlation", "medium-a"]),
        ("speed = 30 km/h", &["line 1"]),
        ("[channel]\nspeed = 3", &["no tables"]),
        ("rx = 1.5", &["rx", "1.5"]),
        ("sample_rate = 1e6\nsample-rate = 2e6", &["twice"]),
    ] {
        fs::write(folder.path("bad.toml"), text).unwrap();
        folder.refuses(&format!("{OWN} --scenario bad.toml"), &[&["bad.toml"], words].concat());
    }
}

#[test]
fn a_recording_passes_through_a_model_and_comes_out_as_one() {
    let folder = Folder::new();
    let metadata = r#"{"global": {"core:datatype": "ci8", "core:num_channels": 2, "core:sample_rate": 30720000},
                       "captures": [{"core:sample_start": 0, "core:frequency": 2.6e9}]}"#;
    fs::write(folder.path("x.sigmf-meta"), metadata).unwrap();
    fs::write(folder.path("x.sigmf-data"), Vec::from_iter(1..=40)).unwrap();
    let run = format!("{BRIEF} --model tdl-a --input x.sigmf-meta");
    assert_eq!(folder.json(&format!("{run} --output y.sigmf-meta"))["matches_reference"], true);
    folder.json(&format!("{run} --output z.sigmf"));

    let [pair, archive] =
        ["y.sigmf-data", "z.sigmf"].map(|name| Recording::read(folder.path(name)).unwrap());
    assert_eq!(
        (pair.samples.dim(), pair.sample_rate, pair.frequency),
        ((1, 10), Some(30.72e6), Some(2.6e9))
    );
    assert_eq!(pair, archive);
    folder.refuses(
        &format!("{run} --output w.sigmf-meta --sample-rate 1MS/s"),
        &["x.sigmf-meta", "30720000"],
    );
    folder.refuses(&format!("{run} --slots 3"), &["x.sigmf-meta", "--slots"]);
    fs::write(folder.path("x.sigmf-meta"), b"{\n\"\xb5\": 1}").unwrap();
    folder.refuses(&run, &["x.sigmf-meta", "line 2", "UTF-8"]);
}

#[test]
#[ignore = "takes some seconds"]
fn the_plot_has_its_three_panels() {
    let folder = arrays();
    folder.json(&format!("{OWN} --input x.npy --delays d.npy --coefficients h.npy --plot own.svg"));
    folder.json(
        "run channel --rx 1 --tx 1 --taps 1 --samples 4448 --engine interpreted --plot model.svg",
    );
    for (name, labels) in [
        ("own.svg", ["delay (samples)", "time (samples)", "received samples"]),
        ("model.svg", ["delay (ns)", "frequency (MHz)", "equalised"]),
    ] {
        let picture = fs::read_to_string(folder.path(name)).unwrap();
        assert!(labels.iter().all(|label| picture.contains(label)), "{name}");
    }
}

#[test]
#[ignore = "compiles ten kernels"]
fn the_sweep_shows_what_each_setting_is_worth() {
    let report = Folder::new().json("sweep channel --tx 2 --taps 4 --samples 8192");
    let rows = report["rows"].as_array().unwrap();
    let cycles = |row: &serde_json::Value| row["cycles_per_slot"].as_f64().unwrap();
    let expected = [
        ("baseline", 1.0),
        ("--parallel-rx 2", 0.5),
        ("--lanes 2", 2.0),
        ("--format f32", 1.0),
        ("--flush-to-zero", 1.0),
        ("--copies 2", 2.0),
        ("--copies 1", 3.0),
        ("--burst 4", 1.0),
        // 8 words of 4 samples in each round trip of 64 cycles or so, and then only 2 words.
        ("--burst 1", 2.0),
        ("--burst 1 --outstanding 2", 8.0),
    ];
    assert_eq!(rows.len(), expected.len());
    for (row, (flags, ratio)) in rows.iter().zip(expected) {
        assert_eq!((&row["flags"], &row["matches_reference"]), (&flags.into(), &true.into()));
        assert!((cycles(row) / cycles(&rows[0]) / ratio - 1.0).abs() < 0.1, "{report:#}");
    }
}

#[test]
#[ignore = "simulates the published slot on ten kernels"]
fn long_run_of_the_sweep() {
    let report = Folder::new().json("sweep channel");
    println!("{report:#}");
    let cycles = |row: usize| report["rows"][row]["cycles_per_slot"].as_u64().unwrap();
    assert!(cycles(0) <= 8_000_000 && cycles(1) <= 4_050_000 && cycles(3) <= 8_000_000);
}

#[test]
#[ignore = "simulates a whole slot"]
fn long_run_of_the_published_slot_within_its_bound() {
    let report = Folder::new().json("run channel --engine compiled");
    assert_eq!((&report["matches_reference"], &report["gains"]), (&true.into(), &"rays".into()));
    assert!(report["cycles_per_slot"].as_u64().unwrap() <= 8_000_000);
}
