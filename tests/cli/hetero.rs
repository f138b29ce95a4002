//! `cyclane run hetero`.

use std::fs::{self, File};
use std::io::BufReader;

use ndarray::{Array1, Array2, array};
use ndarray_npy::{read_npy, write_npy};

use crate::Folder;

/// What takes a moment on the interpreter.
const QUICK: &str = "run hetero --engine interpreted --units 1 --method device";

#[test]
fn prices_the_options_of_a_file() {
    let folder = Folder::new();
    write_npy(folder.path("x.npy"), &array![[42.0, 40.0, 0.5]]).unwrap();
    let report = folder.json(&format!(
        "{QUICK} --input x.npy --rate 0.1 --volatility 0.2 --output y.npy --plot p.svg"
    ));
    assert_eq!((&report["matches_reference"], &report["method"]), (&true.into(), &"device".into()));
    let method = &report["methods"][0];
    let [all, computing, moving] = ["simulated", "computing", "moving"]
        .map(|part| method[format!("{part}_seconds")].as_f64().unwrap());
    assert!(
        moving > 0.0
            && (all - computing - moving).abs() < 1e-12
            && report["simulated_seconds"] == all
    );
    assert_eq!(method["cores"][0]["work_items"], 1);
    let prices: Array2<f32> = read_npy(folder.path("y.npy")).unwrap();
    assert!((prices - array![[4.76, 0.81]]).iter().all(|error| error.abs() < 0.005));
    assert!(fs::read_to_string(folder.path("p.svg")).unwrap().contains("device: unit 0"));
}

#[test]
fn filters_each_channel_of_a_png() {
    let folder = Folder::new();
    let mut encoder = png::Encoder::new(File::create(folder.path("x.png")).unwrap(), 2, 1);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().unwrap().write_image_data(&[160, 0, 7, 0, 160, 7]).unwrap();
    let report = folder.json(&format!("{QUICK} --kernel Gaussian --input x.png --output y.png"));
    assert_eq!(report["matches_reference"], true);
    let mut pixels = [0; 6];
    let decoder = png::Decoder::new(BufReader::new(File::open(folder.path("y.png")).unwrap()));
    decoder.read_info().unwrap().next_frame(&mut pixels).unwrap();
    assert_eq!(pixels, [110, 50, 7, 50, 110, 7]);
}

#[test]
fn filters_a_png_of_16_bits_at_16_bits() {
    let folder = Folder::new();
    let mut encoder = png::Encoder::new(File::create(folder.path("x.png")).unwrap(), 2, 1);
    encoder.set_depth(png::BitDepth::Sixteen);
    let bytes = |samples: [u16; 2]| samples.map(u16::to_be_bytes).concat();
    encoder.write_header().unwrap().write_image_data(&bytes([65_535, 15])).unwrap();
    let report = folder.json(&format!("{QUICK} --kernel gaussian --input x.png --output y.png"));
    assert_eq!(report["matches_reference"], true);
    let mut pixels = vec![0; 4];
    let decoder = png::Decoder::new(BufReader::new(File::open(folder.path("y.png")).unwrap()));
    decoder.read_info().unwrap().next_frame(&mut pixels).unwrap();
    // Each pixel keeps 11/16 of itself, and gets 5/16 of the other.
    assert_eq!(pixels, bytes([45_060, 20_490]));
}

#[test]
fn refuses_bad_flags_and_files() {
    let folder = Folder::new();
    write_npy(folder.path("x.npy"), &array![[42.0, -1.0, 0.5]]).unwrap();
    folder.refuses("run hetero --input x.npy", &["row 0", "x.npy", "above 0"]);
    folder.refuses("run hetero --kernel gaussian --input x.npy", &["x.npy", "no PNG"]);
    folder.refuses("run hetero --kernel sobel", &["--kernel", "gaussian"]);
    folder.refuses("run hetero --kernel absent.cl", &["cannot read absent.cl"]);
    folder.refuses("run hetero --units 0", &["--units", "1 to 8"]);
    folder.refuses("run hetero --hosts 0 --method both", &["--hosts"]);
    folder.refuses("run hetero --global 10 --local 4", &["--local", "a divisor of the range"]);
    folder.refuses("run hetero --global 8388608 --local 2048", &["--local", "1 to 1024"]);
    folder.refuses("run hetero --global 2x2x2", &["one dimension or two"]);

    fs::write(folder.path("k.cl"), "kernel void k() {}").unwrap();
    let output =
        folder.command("run hetero --kernel k.cl").env("CYCLANE_CLANG", "absent").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("name another in CYCLANE_CLANG"));
}

#[test]
#[ignore = "needs clang and lld"]
fn runs_a_users_kernel_on_their_data() {
    let folder = Folder::new();
    fs::write(folder.path("scale.h"), "#define SCALE(x) (a * (x))\r\n").unwrap();
    let source = "\u{feff}#include \"scale.h\"\r\nkernel void axpy(float a, global const short *x, global float *y) {\r\n\
        y[get_global_id(0)] += SCALE(x[get_global_id(0)]);\r\n}";
    fs::write(folder.path("axpy.cl"), source).unwrap();
    write_npy(folder.path("x.npy"), &array![1i64, -2, 3]).unwrap();
    let run = format!("{QUICK} --kernel axpy.cl --arg x=x.npy");
    assert!(
        folder.json(&format!("{run} --arg a=0.5 --output y.npy"))["matches_reference"].is_null()
    );
    assert_eq!(read_npy::<_, Array1<f32>>(folder.path("y.npy")).unwrap(), array![0.5, -1.0, 1.5]);

    for input in ["x.npy", "scale.h"] {
        folder.refuses(&format!("{run} --output {input}"), &["overwrite the input"]);
    }
    let large = "--arg x=random:50000000 --arg y=zeros:50000000";
    folder.refuses(&format!("{QUICK} --kernel axpy.cl {large}"), &["300000000 bytes together"]);
    folder.refuses(&format!("{run} --arg b=1"), &["no `b`", "`a`, `x`, `y`"]);
    folder
        .refuses(&format!("{run} --arg y=zeros:2 --output z.npy"), &["axpy.cl:3", "byte 8 of `y`"]);
}
