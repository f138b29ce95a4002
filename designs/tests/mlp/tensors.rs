//! Models as state dicts.

use std::io::Cursor;

use cyclane_accel::data::npy;
use cyclane_designs::mlp::Activation::{self, Linear, Relu, Tanh};
use cyclane_designs::mlp::{self, Architecture, BatchNorm, Model};
use ndarray::{arr0, array};
use serde_json::{Value, json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::{assert_says, file};

/// A file whose tensors each count up from 1.
fn saved(tensors: &[(&str, &[usize])], metadata: Value) -> Vec<u8> {
    let (mut header, mut data) = (json!({ "__metadata__": metadata }), Vec::new());
    for &(name, shape) in tensors {
        let start = data.len();
        data.extend((1..=shape.iter().product()).flat_map(|n: usize| (n as f32).to_le_bytes()));
        header[name] =
            json!({ "dtype": "F32", "shape": shape, "data_offsets": [start, data.len()] });
    }
    let header = header.to_string();
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &data].concat()
}

fn read(bytes: &[u8], activations: &[Activation]) -> Result<Model, mlp::Error> {
    Model::read(&file("m.safetensors", bytes).1, activations)
}

fn sizes(tensors: &[(&str, &[usize])]) -> Result<Vec<usize>, mlp::Error> {
    read(&saved(tensors, json!({})), &[Relu]).map(|model| model.network.shape().sizes().to_vec())
}

#[test]
fn layers_follow_their_numbers_or_else_their_sizes() {
    assert_eq!(sizes(&[("fc10.weight", &[2, 3]), ("fc2.weight", &[3, 2])]).unwrap(), [2, 3, 2]);
    let named: [(_, &[_]); 3] =
        [("input.weight", &[5, 4]), ("hidden.weight", &[6, 5]), ("output.weight", &[2, 6])];
    assert_eq!(sizes(&named).unwrap(), [4, 5, 6, 2]);
    assert_says(sizes(&[("a.weight", &[5, 4]), ("b.weight", &[2, 6])]), "fit in no one order");
    assert_says(
        sizes(&[("encoder.weight", &[2, 4]), ("decoder.weight", &[4, 2])]),
        "several orders",
    );
}

#[test]
fn a_kernel_is_transposed_and_a_missing_bias_is_zero() {
    let bytes =
        saved(&[("d0/kernel", &[2, 3]), ("d1.weight", &[1, 3]), ("d1.bias", &[1])], json!({}));
    let model = read(&bytes, &[Relu]).unwrap();
    let [first, second] = model.network.layers() else { panic!("two layers") };
    assert_eq!(first.weights, array![[1.0, 4.0], [2.0, 5.0], [3.0, 6.0]]);
    assert_eq!((&first.biases, &second.biases), (&array![0.0, 0.0, 0.0], &array![1.0]));
}

#[test]
fn an_order_that_neither_sizes_nor_numbers_settle_is_refused() {
    let square = |names: [&str; 3]| {
        let [a, b, c] = names.map(|name| format!("{name}.weight"));
        let bytes = saved(&[(&a, &[4, 4]), (&b, &[4, 4]), (&c, &[2, 4])], json!({}));
        read(&bytes, &[Relu]).map(|model| model.assumptions[0].replace('"', ""))
    };
    assert_says(square(["input", "hidden", "output"]), "several orders");
    assert_says(square(["fc1", "hidden2", "output"]), "several orders");
    assert!(square(["fc10", "fc9", "classifier"]).unwrap().ends_with("fc9, fc10, classifier"));
    assert!(square(["dense_1", "dense", "dense_2"]).unwrap().ends_with("dense, dense_1, dense_2"));

    // Any order of these fits, until the last.
    let names =
        Vec::from_iter((b'a'..=b'z').map(|letter| format!("{}.weight", char::from(letter))));
    let mut tensors = Vec::from_iter(names.iter().map(|name| (name.as_str(), &[2, 2][..])));
    tensors.push(("odd.weight", &[5, 7]));
    assert_says(sizes(&tensors), "no one order");
}

#[test]
fn activations_come_from_the_caller_or_the_metadata_and_are_never_guessed() {
    let tensors: [(_, &[_]); 2] = [("0.weight", &[3, 2]), ("2.weight", &[1, 3])];
    let of = |metadata, given: &[_]| {
        read(&saved(&tensors, metadata), given)
            .map(|model| model.network.shape().activations().to_vec())
    };
    assert_says(of(json!({}), &[]), "does not say which activation");
    assert_eq!(of(json!({ "activations": "ReLU, tanh" }), &[]).unwrap(), [Relu, Tanh]);
    assert_eq!(of(json!({ "activations": "relu" }), &[Tanh]).unwrap(), [Tanh, Linear]);
}

/// The output for −1 of a layer that copies its input, a normalisation `(x − mean) / 2 + 1`, and
/// one that sums the two neurons, under these `names` in a compressed `.npz`.
fn normalised(
    names: [&str; 3],
    mean: f32,
    batch_norm: Option<BatchNorm>,
) -> Result<f64, mlp::Error> {
    let [first, norm, last] = names;
    let tensors = [
        (first, "weight", array![[1.0], [1.0]].into_dyn()),
        (norm, "weight", array![1.0, 1.0].into_dyn()),
        (norm, "bias", array![1.0, 1.0].into_dyn()),
        (norm, "running_mean", array![mean, mean].into_dyn()),
        (norm, "running_var", array![3.99999, 3.99999].into_dyn()),
        (norm, "num_batches_tracked", arr0(9.0).into_dyn()),
        (last, "weight", array![[1.0, 1.0]].into_dyn()),
    ];
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (module, role, tensor) in tensors {
        archive.start_file(format!("{module}.{role}.npy"), SimpleFileOptions::default()).unwrap();
        npy::write(&mut archive, tensor.view()).unwrap();
    }
    let (_folder, path) = file("m.npz", archive.finish().unwrap().into_inner());
    let model = Model::read_as(path, &Architecture { activations: vec![Relu], batch_norm })?;
    Ok((model.evaluate(array![[-1.0]].view())[[0, 0]] * 1e6).round() / 1e6)
}

#[test]
fn a_batch_normalisation_stands_where_the_file_shows_or_the_caller_says() {
    let named = ["fc1", "bn1", "fc2"];
    assert_eq!(normalised(["net.0", "net.1", "net.3"], 0.5, None).unwrap(), 0.5);
    assert_eq!(normalised(["net.0", "net.2", "net.3"], 0.5, None).unwrap(), 1.5);
    assert_eq!(normalised(named, 0.5, Some(BatchNorm::BeforeActivation)).unwrap(), 0.5);
    assert_eq!(normalised(named, 0.5, Some(BatchNorm::AfterActivation)).unwrap(), 1.5);
    assert_eq!(normalised(named, -2.0, None).unwrap(), 3.0, "no ReLU has a negative mean");
    assert_says(normalised(named, 0.5, None), "\"bn1\" comes before or after");
    assert_says(normalised(["0", "2", "4"], 0.5, None), "before or after");
}

#[test]
fn keras_normalises_its_inputs_with_its_own_epsilon() {
    let norm =
        ["gamma", "beta", "moving_mean", "moving_variance"].map(|role| format!("norm/{role}"));
    let mut tensors = Vec::from_iter(norm.iter().map(|name| (name.as_str(), &[1][..])));
    tensors.push(("dense/kernel", &[1, 2]));
    for (metadata, epsilon) in [(json!({}), 1e-3), (json!({ "epsilon": "3" }), 3f64)] {
        let outputs = read(&saved(&tensors, metadata), &[]).unwrap().evaluate(array![[3.0]].view());
        assert!((outputs[[0, 0]] - (2.0 / (1.0 + epsilon).sqrt() + 1.0)).abs() < 1e-12);
    }
}

#[test]
fn other_tensors_and_every_cut_are_refused() {
    assert_says(sizes(&[("0.weight", &[3, 2]), ("1.running_mean", &[3])]), "\"1.running_mean\"");
    assert_says(sizes(&[("0.weight", &[3, 2]), ("0.bias", &[2])]), "3 neurons, but 2 biases");
    assert_says(sizes(&[("0.weight", &[3, 2]), ("1.bias", &[3])]), "biases but no weights");
    let whole = saved(&[("weight", &[3, 2])], json!({}));
    (1..whole.len()).for_each(|length| assert_says(read(&whole[..length], &[]), "cut off"));
}
