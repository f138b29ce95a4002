//! The bit-exact model against the network in real numbers, and the choice of formats.

use cyclane_designs::mlp::Activation::{Linear, Relu, Sigmoid, Tanh};
use cyclane_designs::mlp::{
    self, Activation, Conditions, Format, Layer, Model, Network, Parameters, Postprocess, Segments,
    Settings,
};
use cyclane_sim::Engine;
use ndarray::{Array2, array, s};

use crate::{Case, assert_says};

/// The model's largest error, as a share of the largest output.
fn error(case: &Case) -> f64 {
    let largest = |values: &Array2<f64>| values.fold(0.0, |most: f64, value| most.max(value.abs()));
    let exact = case.network.evaluate(case.rows.view());
    largest(&(&exact - case.expected().outputs)) / largest(&exact)
}

fn neuron(weight: f32, bias: f32, activation: Activation) -> Network {
    Network::new(vec![Layer { weights: array![[weight]], biases: array![bias], activation }])
        .unwrap()
}

#[test]
fn each_activation_is_close_to_the_true_one_in_both_formats() {
    for activation in [Sigmoid, Tanh, Relu, Linear] {
        for (format, most) in [(Format::Q16, 2e-3), (Format::F32, 1e-5)] {
            let settings = Settings { format, segments: Segments::Fitted, ..Settings::default() };
            let error = error(&Case::seeded(&[20, 30, 30, 10], &[activation], 50, &settings));
            assert!(error > 0.0 && error < most, "{activation} in {format}: {error}");
        }
    }
}

#[test]
fn formats_follow_the_weights_and_the_samples() {
    let case = Case::new(neuron(3.0, 0.0, Linear), array![[100.0], [-20.0]], &Settings::default());
    let formats = case.parameters.formats()[0];
    let names = [formats.inputs, formats.weights, formats.outputs].map(|format| format.to_string());
    assert_eq!(names, ["s8.7", "s2.13", "s10.5"]);
    assert_eq!(case.expected().outputs, array![[300.0], [-60.0]]);
}

#[test]
fn very_large_and_very_small_scales_keep_their_precision_in_hardware() {
    let scales =
        [(1e-4, 0.0, 1e-1), (1e6, 0.0, 1e9), (1e-8, 1e4, 1e-8), (2e4, 0.0, 1e-4), (0.0, 1.0, 0.0)];
    for (weight, bias, input) in scales {
        let case = Case::new(
            neuron(weight, bias, Linear),
            array![[input], [-0.3 * input]],
            &Settings::default(),
        );
        assert!(error(&case) < 2e-4, "{weight}, {bias}, {input}: {}", error(&case));
        case.check(Conditions::default());
    }
    // The bias cancels the mean of inputs that were never normalised.
    let case =
        Case::new(neuron(0.5, -1000.0, Sigmoid), array![[1999.0], [2002.0]], &Settings::default());
    assert!(error(&case) < 3e-3);
    case.check(Conditions::default());
}

#[test]
fn what_fixed_point_cannot_hold_is_refused() {
    let quantize =
        |network, sample: f32| Parameters::new(&network, Format::Q16, array![[sample]].view());
    assert_says(
        quantize(neuron(1.0, 1e5, Sigmoid), 1.0),
        "layer 1 does not fit in 16-bit fixed point, as its biases",
    );
    assert_says(quantize(neuron(1e4, 0.0, Tanh), 1e6), "inputs and weights are too large");
    assert_says(quantize(neuron(1e30, 0.0, Relu), 1e30), "outputs are too large");
    assert_says(quantize(neuron(1.0, 0.0, Relu), f32::NAN), "input 0 of row 0 is NaN");
}

#[test]
fn an_ending_gives_probabilities_and_labels() {
    let postprocess = Postprocess {
        softmax: true,
        labels: Some(vec!["no".into(), "yes".into()]),
        ..Postprocess::default()
    };
    let scores = postprocess.scores(array![[1000.0, 1000.0], [0.0, 3f64.ln()]].view());
    assert!((&scores - array![[0.5, 0.5], [0.25, 0.75]]).iter().all(|error| error.abs() < 1e-15));
    assert_eq!(postprocess.classes(scores.view()), ["no", "yes"]);
    let of_two = Postprocess { complement: true, ..Postprocess::default() };
    assert_eq!(of_two.scores(array![[0.25]].view()), array![[0.75, 0.25]]);
}

#[test]
#[ignore = "needs the reference data"]
fn reference_data_of_digits_gives_onnxruntimes_classes() {
    let folder =
        std::env::var_os("CYCLANE_REFERENCE_DATA").expect("CYCLANE_REFERENCE_DATA is not set");
    let folder = std::path::Path::new(&folder).join("mlp");
    let model = Model::read(folder.join("digits_64_32_16_10_sigmoid.onnx"), &[]).unwrap();
    // The pixels, the true label, onnxruntime's class, and its probabilities.
    let table = mlp::read_rows(folder.join("digits_test.csv"), 76).unwrap();
    assert_eq!(table.nrows(), 360);

    let cases = [
        (Format::F32, Segments::Fitted, 360, 2e-5),
        (Format::F32, Segments::Published, 360, 3e-2),
        (Format::Q16, Segments::Fitted, 357, 3e-3),
        (Format::Q16, Segments::Published, 357, 3e-2),
    ];
    for (format, segments, least, tolerance) in cases {
        let settings = Settings { format, segments, ..Settings::default() };
        let case = Case::new(model.network.clone(), &table.slice(s![.., ..64]) / 16.0, &settings);
        let outcome =
            case.with_rig(Engine::Compiled, Conditions::default(), |rig| case.check_on(rig));
        let scores = model.postprocess.scores(outcome.outputs.view());
        let classes = model.postprocess.classes(scores.view());
        let agree = classes
            .iter()
            .zip(table.column(65))
            .filter(|(ours, theirs)| **ours == theirs.to_string())
            .count();
        let errors = scores - table.slice(s![.., 66..]).mapv(f64::from);
        let error = errors.fold(0.0, |most: f64, error| most.max(error.abs()));
        println!(
            "{format}, {segments:?}: {agree} classes agree, and probabilities within {error:.1e}"
        );
        assert!(agree >= least && error < tolerance);
    }
}
