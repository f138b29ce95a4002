//! The `mlp` command, as a user runs it.

use std::fs;

use ndarray::{Array2, array};
use ndarray_npy::{read_npy, write_npy};
use serde_json::{Value, json};

use crate::Folder;

/// The report of a run that must pass.
#[track_caller]
fn run(folder: &Folder, flags: &str) -> Value {
    let report = folder.json(&format!("run mlp --engine interpreted {flags}"));
    assert_eq!(report["matches_reference"], true);
    report
}

fn text(folder: &Folder, flags: &str) -> String {
    let output = folder.command(&format!("run mlp --engine interpreted {flags}")).output().unwrap();
    String::from_utf8(output.stdout).unwrap()
}

/// Has `m.safetensors`, which gives `relu(weight·a − b) + 0.5` and its negative, and `x.csv`.
fn with_model(weight: f32) -> Folder {
    let header = json!({
        "0.weight": { "dtype": "F32", "shape": [1, 2], "data_offsets": [0, 8] },
        "2.weight": { "dtype": "F32", "shape": [2, 1], "data_offsets": [8, 16] },
        "2.bias": { "dtype": "F32", "shape": [2], "data_offsets": [16, 24] },
    });
    let (header, data) =
        (header.to_string(), [weight, -1.0, 1.0, -1.0, 0.5, -0.5].map(f32::to_le_bytes));
    let bytes =
        [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data.as_flattened()].concat();
    let folder = Folder::new();
    fs::write(folder.path("m.safetensors"), bytes).unwrap();
    fs::write(folder.path("x.csv"), "a,b\n3,1\n0,4\n").unwrap();
    folder
}

const OWN: &str = "--model m.safetensors --activation relu";

#[test]
fn with_no_model_it_runs_the_published_shape_and_says_that_the_weights_are_seeded() {
    let report = text(&Folder::new(), "--rows 1 --weights fixed");
    for words in
        ["27-40-50-70-1200 with seeded weights", "136 multipliers", "matches the reference"]
    {
        assert!(report.contains(words), "{report}");
    }
}

#[test]
fn a_users_model_gives_its_outputs_in_both_formats_and_from_both_kinds_of_file() {
    let folder = with_model(2.0);
    write_npy(folder.path("x.npy"), &array![[3i16, 1], [0, 4]]).unwrap();
    for flags in ["--input x.csv --format f32 --lanes 1", "--input x.npy --format q16 --boards 2"] {
        let report = run(&folder, &format!("{OWN} {flags} --output y.npy"));
        assert_eq!(
            (&report["seeded_weights"], &report["layers"]),
            (&json!(false), &json!([2, 1, 2]))
        );
        assert!(report["cycles_per_inference"].as_u64() < report["cycles"].as_u64());
        let outputs: Array2<f32> = read_npy(folder.path("y.npy")).unwrap();
        assert_eq!(outputs, array![[5.5, -5.5], [0.5, -0.5]]);
    }
}

#[test]
fn a_format_that_changes_the_answers_fails_and_says_how() {
    let folder = with_model(2.0);
    fs::write(folder.path("small.csv"), "0.5,0.5\n").unwrap();
    let flags = format!("{OWN} --input x.csv --calibration small.csv --format q16");
    let output =
        folder.command(&format!("run mlp --engine interpreted --json {flags}")).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1));
    let keys = ["bit_exact", "matches_model", "matches_reference", "saturated_inputs"];
    assert_eq!(json!(keys.map(|key| &report[key])), json!([true, false, false, 1]));
    let report = text(&folder, &flags);
    assert!(report.contains("1 inputs") && report.contains("ARE CHANGED"), "{report}");
}

/// The model for `a` in millionths and `b` near 1,000, with 12 such rows. Also gives their outputs.
fn with_mixed_scales() -> (Folder, Vec<f64>) {
    let folder = with_model(1e9);
    let rows =
        Vec::from_iter((0..12).map(|n| (1e-6 + f64::from(n) * 1e-9, 1e3 + f64::from(n % 3))));
    let lines = rows.iter().enumerate().map(|(index, (a, b))| format!("{index},{a},{b}\n"));
    fs::write(folder.path("x.csv"), format!(",a,b\n{}", String::from_iter(lines))).unwrap();
    (folder, rows.iter().map(|(a, b)| (1e9 * a - b).max(0.0) + 0.5).collect())
}

/// Checks a table whose lines start with `expected`.
#[track_caller]
fn assert_close(table: &str, expected: &[f64]) {
    assert_eq!(table.lines().count(), expected.len());
    for (line, expected) in table.lines().zip(expected) {
        let first: f64 = line.split(',').next().unwrap().parse().unwrap();
        assert!((first - expected).abs() < 0.01, "{line} against {expected}");
    }
}

#[test]
fn with_no_flags_columns_of_different_scales_give_the_models_answers_as_csv() {
    let (folder, expected) = with_mixed_scales();
    let report = run(&folder, &format!("{OWN} --input x.csv --output y.CSV"));
    assert_eq!((&report["format"], &report["changed_classes"]), (&json!("q16"), &json!(0)));
    assert_close(&folder.read("y.CSV"), &expected);
    assert_eq!(run(&folder, OWN)["format"], "f32", "seeded rows give no ranges");
    folder.refuses(&format!("run mlp {OWN} --output y.txt"), &["--output", ".npy or .csv"]);
    folder.refuses(&format!("run mlp {OWN} --input x.csv --output ./x.csv"), &["overwrite"]);
}

#[test]
#[ignore = "needs a C compiler"]
fn the_exported_header_codes_the_rows_as_the_model_needs() {
    let (folder, expected) = with_mixed_scales();
    folder.json(&format!("export mlp {OWN} --calibration x.csv --testbench-cycles 0 --out out"));
    assert!(!folder.read("out/mlp.h").contains("MLP_INPUT_FRACTION"));
    // The model, on what the values that would be sent stand for.
    let program = r#"
        #include <stdio.h>
        #include "out/mlp.h"
        int main(void) {
            mlp_value sent[2];
            for (int n = 0; n < 12; n++) {
                double row[] = {1e-6 + n * 1e-9, 1e3 + n % 3};
                if (mlp_encode(row, sent)) return 1;
                for (int i = 0; i < 2; i++) row[i] = mlp_input_offsets[i] + mlp_input_steps[i] * sent[i];
                printf("%f\n", fmax(1e9 * row[0] - row[1], 0) + 0.5);
            }
            double far[] = {1, -1e9};
            return mlp_encode(far, sent) != 2 || sent[0] != INT16_MAX || sent[1] != INT16_MIN;
        }"#;
    fs::write(folder.path("host.c"), program).unwrap();
    folder.tool("cc", &["-Wall", "-Werror", "host.c", "-lm", "-o", "host"]);
    assert_close(&folder.tool(folder.path("host").to_str().unwrap(), &[]), &expected);
}

#[test]
fn the_plot_has_a_row_for_each_board_and_link() {
    let folder = Folder::new();
    let report =
        run(&folder, "--layers 4-6-12 --boards 3 --split 2,4,6 --link-lanes 1 --plot t.svg");
    assert_eq!(report["split"], json!([2, 4, 6]));
    let picture = fs::read_to_string(folder.path("t.svg")).unwrap();
    for row in ["board 0", "board 2", "link 0 → 1", "link 2 → 0", "layer 2", "results"] {
        assert!(picture.contains(row), "{row}");
    }
}

#[test]
#[ignore = "takes some seconds"]
fn each_board_is_exported_as_a_top_of_its_own() {
    let folder = Folder::new();
    for _ in 0..2 {
        let report = folder.json("export mlp --layers 4-6-12 --boards 3 --out out");
        assert_eq!(report["tops"], json!(["mlp_board0_top", "mlp_board1_top", "mlp_board2_top"]));
    }
    let read = |name: &str| fs::read_to_string(folder.path(&format!("out/{name}"))).unwrap();
    assert!(
        ["s_axis_tdata", "m_axi_araddr", "link2_rx_clk"]
            .iter()
            .all(|pin| read("rtl/mlp_board0_top.v").contains(pin))
    );
    assert!(read("rtl/mlp_board2_top.v").contains("link0_tx_3"));
    assert!(read("mlp.h").contains("#define MLP_INPUT_FRACTION (14)"));
    assert!(
        folder.path("out/mlp_weights.bin").exists() && !folder.path("out/rtl/mlp_top.v").exists()
    );
}

#[test]
fn a_run_resumes_to_the_same_report_and_file() {
    let folder = Folder::new();
    let flags = "--layers 4-6-12 --boards 2 --lanes 2 --rows 20 --dram-latency 9";
    let whole = run(&folder, &format!("{flags} --output whole.csv"));
    let stop = whole["cycles"].as_u64().unwrap() - 300;
    let line = format!("run mlp --engine interpreted {flags} --checkpoint c --stop-at {stop}");
    assert!(folder.command(&line).output().unwrap().status.success());
    let resumed = run(&folder, &format!("{flags} --resume c --output resumed.csv"));
    for key in ["cycles", "cycles_per_inference", "cycles_between_inferences"] {
        assert_eq!(resumed[key], whole[key], "{key}");
    }
    assert_eq!(folder.read("resumed.csv"), folder.read("whole.csv"));
    let other = format!("run mlp --engine interpreted {flags} --seed 2 --resume c");
    folder.refuses(&other, &["another run"]);
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let refuses = |folder: &Folder, flags: &str, words: &[&str]| {
        folder.refuses(&format!("run mlp --output y.npy {flags}"), words);
    };
    refuses(&with_model(f32::NAN), OWN, &["m.safetensors", "layer 1", "NaN"]);

    let folder = with_model(2.0);
    let whole = fs::read(folder.path("m.safetensors")).unwrap();
    fs::write(folder.path("cut.safetensors"), &whole[..whole.len() - 1]).unwrap();
    fs::write(folder.path("wide.csv"), "1,2,3\n").unwrap();
    refuses(&folder, "--model cut.safetensors", &["--model", "cut off"]);
    refuses(&folder, "--model m.safetensors", &["--activation", "does not say"]);
    refuses(&folder, "--model absent.onnx", &["absent.onnx"]);
    refuses(&folder, "--model x.csv", &[".onnx or .safetensors"]);
    refuses(&folder, &format!("{OWN} --input wide.csv"), &["wide.csv", "3 values", "takes 2"]);
    refuses(&folder, "--layers 60000-60000", &["--memory", "too large", "MiB"]);
    refuses(&folder, "--boards 5", &["--boards", "1 to 4"]);
    refuses(&folder, "--lanes 0", &["--lanes"]);
    refuses(&folder, "--layer-lanes 1,2", &["--layer-lanes", "4 layers"]);
    refuses(&folder, "--output-width 3", &["--output-width", "power of two"]);
    refuses(&folder, "--layers 4-0", &["--layers", "not 0"]);
    refuses(&folder, "--rows 0", &["--rows", "not 0"]);
    refuses(&folder, "--dram-latency 0", &["--dram-latency"]);
    refuses(&folder, "--boards 2 --split 1,2", &["--split", "1200"]);
    refuses(&folder, "--activation gelu", &["gelu", "relu"]);
    refuses(&folder, "--boards 2 --bit-error-rate nan", &["--bit-error-rate"]);
}

#[test]
#[ignore = "needs the reference data"]
fn reference_data_of_digits_runs_its_ending_on_the_host() {
    let data =
        std::env::var_os("CYCLANE_REFERENCE_DATA").expect("CYCLANE_REFERENCE_DATA is not set");
    let folder = Folder::new();
    let model = std::path::Path::new(&data).join("mlp/digits_64_32_16_10_sigmoid.onnx");
    fs::copy(model, folder.path("digits.onnx")).unwrap();
    let report = run(&folder, "--model digits.onnx --output y.npy");
    assert_eq!(report["on_host"], json!(["Softmax", "ArgMax", "label look-up"]));
    let probabilities: Array2<f32> = read_npy(folder.path("y.npy")).unwrap();
    assert!(probabilities.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-5));
    assert!(text(&folder, "--model digits.onnx").contains("on the host"));
}
