//! Models in ONNX, in the forms that exporters write.

use cyclane_designs::mlp::Activation::{Linear, Relu, Sigmoid, Tanh};
use cyclane_designs::mlp::{self, Deployment, Format, Model, Postprocess, Settings};
use ndarray::array;
use prost::encoding::encode_varint;

use crate::{assert_says, file};

type Bytes = Vec<u8>;

fn integer(field: u64, value: i64) -> Bytes {
    let mut bytes = Vec::new();
    [field << 3, value as u64].into_iter().for_each(|number| encode_varint(number, &mut bytes));
    bytes
}

fn nested(field: u64, content: impl AsRef<[u8]>) -> Bytes {
    let (mut bytes, content) = (Vec::new(), content.as_ref());
    [field << 3 | 2, content.len() as u64]
        .into_iter()
        .for_each(|number| encode_varint(number, &mut bytes));
    [&bytes, content].concat()
}

/// An initializer of the element type `code`, with the fields of its `data`.
fn tensor(name: &str, code: i64, dims: &[i64], data: Bytes) -> Bytes {
    let dims = dims.iter().flat_map(|&size| integer(1, size)).collect();
    nested(5, [dims, integer(2, code), nested(8, name), data].concat())
}

fn floats(name: &str, dims: &[i64], values: &[f32]) -> Bytes {
    tensor(
        name,
        1,
        dims,
        nested(9, Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()))),
    )
}

fn integers(name: &str, values: &[i64]) -> Bytes {
    tensor(
        name,
        7,
        &[values.len() as i64],
        values.iter().flat_map(|&value| integer(7, value)).collect(),
    )
}

/// A node, from text such as `y = Gemm x w b transB=1 alpha=0.5`.
fn node(text: &str) -> Bytes {
    let [output, "=", operator, ref rest @ ..] = Vec::from_iter(text.split_whitespace())[..] else {
        panic!("{text:?} is no node")
    };
    let field = |word: &&str| match word.split_once('=') {
        None => nested(1, word),
        Some((name, list)) if list.contains(',') => {
            let bytes = list.split(',').flat_map(|item| item.parse::<f32>().unwrap().to_le_bytes());
            nested(5, [nested(1, name), nested(7, Vec::from_iter(bytes))].concat())
        }
        Some((name, value)) => {
            let float =
                |_| [&[2 << 3 | 5][..], &value.parse::<f32>().unwrap().to_le_bytes()].concat();
            nested(
                5,
                [nested(1, name), value.parse().map_or_else(float, |value| integer(3, value))]
                    .concat(),
            )
        }
    };
    let domain = if ["ZipMap", "ArrayFeatureExtractor", "Scaler", "Binarizer"].contains(&operator) {
        "ai.onnx.ml"
    } else {
        ""
    };
    let head = [nested(2, output), nested(3, output), nested(4, operator), nested(7, domain)];
    nested(1, [head.concat(), rest.iter().flat_map(field).collect()].concat())
}

/// A model from `x`, of rows × 2 floats, to `y`. It has `w` and `b` for a layer of 3 neurons, and `v` for one of 1.
fn model(nodes: &str, further: &[Bytes]) -> Bytes {
    model_of(&[input("x", 1, &[2])], nodes, further)
}

/// An input of the element type `code`, whose rows have this `shape`.
fn input(name: &str, code: i64, shape: &[i64]) -> Bytes {
    let sizes = shape.iter().flat_map(|&size| nested(1, integer(1, size))).collect();
    let dims = [nested(1, nested(2, "rows")), sizes].concat();
    let kind = nested(2, nested(1, [integer(1, code), nested(2, dims)].concat()));
    nested(11, [nested(1, name), kind].concat())
}

fn model_of(inputs: &[Bytes], nodes: &str, further: &[Bytes]) -> Bytes {
    let graph = [
        nodes.split(';').flat_map(node).collect(),
        floats("w", &[2, 3], &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]),
        floats("b", &[1, 3], &[0.5, -0.5, 0.0]),
        floats("v", &[3, 1], &[1.0, -1.0, 2.0]),
        further.concat(),
        inputs.concat(),
        nested(12, nested(1, "y")),
    ];
    [integer(1, 8), nested(7, graph.concat()), nested(8, integer(2, 17))].concat()
}

fn read(nodes: &str, further: &[Bytes]) -> Result<Model, mlp::Error> {
    Model::read(&file("m.onnx", model(nodes, further)).1, &[])
}

#[test]
fn every_spelling_of_a_layer_gives_the_same() {
    let plain = read("m = MatMul x w; s = Add m b; y = Relu s", &[]).unwrap();
    let layer = &plain.network.layers()[0];
    assert_eq!(layer.weights, array![[1.0, 4.0], [2.0, 5.0], [3.0, 6.0]]);
    assert_eq!((&layer.biases, layer.activation), (&array![0.5, -0.5, 0.0], Relu));

    let further = [
        floats("t", &[3, 2], &[1.0, 4.0, 2.0, 5.0, 3.0, 6.0]),
        floats("twice", &[2, 3], &[2.0, 4.0, 6.0, 8.0, 10.0, 12.0]),
        floats("minus", &[3], &[-0.5, 0.5, 0.0]),
        tensor(
            "half",
            10,
            &[3],
            [0x3800, 0xb800, 0].into_iter().flat_map(|bits| integer(5, bits)).collect(),
        ),
        integers("rest", &[-1]),
        integers("first", &[0]),
        integers("row", &[1, 3]),
    ];
    let spellings = [
        "s = Gemm x t b transB=1; y = Relu s",
        "c = Reshape half row; m = MatMul x w; s = Add m c; y = Relu s",
        "s = Gemm x twice minus alpha=0.5 beta=-1.0; y = Relu s",
        "u = Transpose t; m = MatMul x u; s = Add half m; y = Relu s",
        "c = Cast x to=1; f = Flatten c; m = Gemm f w; i = Identity m; s = Add i b; r = Relu s; y = Reshape r rest",
        "d = Shape x; n = Gather d first; z = Concat n rest; f = Reshape x z; s = Gemm f w b; y = Relu s",
        "m = MatMul x w; d = Shape m; f = Reshape m d; s = Add f b; y = Relu s",
    ];
    for nodes in spellings {
        assert_eq!(read(nodes, &further).unwrap(), plain, "{nodes}");
    }
}

#[test]
fn a_classifiers_ending_goes_to_the_host() {
    let names = tensor(
        "names",
        8,
        &[3],
        ["cat", "dog", "owl"].iter().flat_map(|name| nested(6, name)).collect(),
    );
    let nodes = "s = Gemm x w b; p = Softmax s; z = ZipMap p; a = ArgMax p axis=1; l = ArrayFeatureExtractor names a; y = Cast l to=8";
    let model = read(nodes, &[names]).unwrap();
    assert_eq!(model.network.shape().activations(), [Linear]);
    assert_eq!(model.postprocess.steps(), ["Softmax", "ArgMax", "label look-up"]);
    assert_eq!(model.postprocess.classes(array![[0.0, 0.1, 0.9]].view()), ["owl"]);

    let nodes = "s = MatMul x w; h = Tanh s; o = MatMul h v; p = Sigmoid o; q = Sub one p; y = Concat q p axis=1";
    let model = read(nodes, &[floats("one", &[], &[1.0])]).unwrap();
    assert_eq!(model.network.shape().activations(), [Tanh, Sigmoid]);
    assert_eq!(model.postprocess, Postprocess { complement: true, ..Postprocess::default() });
}

#[test]
fn what_is_no_plain_chain_of_dense_layers_is_refused_by_name() {
    let cases = [
        ("s = MatMul x w; y = LeakyRelu s", "the operator \"LeakyRelu\" is not supported"),
        ("t = Transpose x; y = MatMul t w", "\"Transpose\" is not supported"),
        ("s = MatMul x w; y = Div b s", "in the Div node \"y\", the operands are not"),
        ("s = MatMul x w; y = Div s b", "a divisor is 0"),
        ("s = MatMul x w; p = Softmax s; y = Mul p b", "not that of the last layer"),
        ("s = MatMul x w; y = Log s", "the place is wrong"),
        ("s = MatMul x w; y = BatchNormalization s b b b b training_mode=1", "training mode"),
        ("s = MatMul x w; r = Relu s; y = Add r s", "in the Add node \"y\", the operands are not"),
        ("s = MatMul x w; r = Relu s; y = MatMul s v", "the graph branches"),
        ("y = MatMul x w; r = Relu y", "\"y\", the value is not that of the last layer"),
        ("s = MatMul x w; p = Softmax s; y = MatMul p v", "a layer follows Softmax"),
        ("s = MatMul x w; y = Softmax s axis=0", "the axis 0"),
        ("s = MatMul x w; y = Cast s to=7", "would change values"),
        ("y = Gemm x w transA=1", "in the Gemm node"),
        ("y = MatMul x v", "layer 1 takes 3 inputs, but is given 2"),
        ("s = MatMul x w; y = Add s v", "a constant of the shape [3, 1]"),
        ("y = MatMul x missing", "nothing gives the value \"missing\""),
        ("y = Identity x", "no dense layer"),
    ];
    for (nodes, words) in cases {
        assert_says(read(nodes, &[]), words);
    }
    let grouped = "s = MatMul x w; g = Reshape s groups; y = Softmax g";
    assert_says(read(grouped, &[integers("groups", &[3, -1])]), "the axis -1");
}

#[test]
fn bad_numbers_are_refused_with_their_place() {
    let with = |tensor| read("y = MatMul x u", &[tensor]);
    assert_says(
        with(floats("u", &[2, 2], &[0.0, 0.0, f32::NAN, 0.0])),
        "weight of neuron 0 for input 1 is NaN",
    );
    assert_says(with(floats("u", &[2, 2], &[0.0; 3])), "has 3 of its 4 values");
    assert_says(with(floats("u", &[1 << 40, 1 << 40], &[0.0])), "too large");
    assert_says(with(tensor("u", 3, &[2, 1], nested(9, [1, 2]))), "without quantizing");
    let infinite = floats("c", &[1], &[f32::INFINITY]);
    assert_says(read("y = Gemm x w c", &[infinite]), "bias of neuron 0 is inf");
}

#[test]
fn weights_in_a_second_file_are_read_from_the_models_folder_alone() {
    let read = |location: &str, data: &[u8]| {
        let entry = |key, value| nested(13, [nested(1, key), nested(2, value)].concat());
        let weights =
            tensor("u", 1, &[2, 1], [entry("location", location), entry("offset", "4")].concat());
        let (folder, path) = file("m.onnx", model("y = MatMul x u", &[weights]));
        std::fs::write(folder.path().join("m.onnx.data"), data).unwrap();
        Model::read(path, &[])
    };
    let data = [9f32, 1.0, 2.0].map(f32::to_le_bytes).concat();
    let whole = read("m.onnx.data", &data).unwrap();
    assert_eq!(whole.network.layers()[0].weights, array![[1.0, 2.0]]);
    assert!(whole.data_files.first().unwrap().ends_with("m.onnx.data"));
    assert_says(read("m.onnx.data", &data[..10]), "cut off");
    assert_says(read("other.data", &data), "which is missing");
    assert_says(read("../m.onnx.data", &data), "outside the model's folder");
}

#[test]
fn every_cut_is_refused_and_no_damaged_byte_panics() {
    let whole = model("s = Gemm x w b; h = Tanh s; o = MatMul h v; y = Softmax o", &[]);
    let (_folder, path) = file("m.onnx", []);
    let read = |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        Model::read(&path, &[])
    };
    let original = read(&whole).unwrap();
    (1..whole.len()).for_each(|length| assert_says(read(&whole[..length]), "cut off"));
    let damaged = (0..whole.len()).flat_map(|at| [0, 1, 0x7f, 0xff].map(|byte| (at, byte)));
    let noticed = damaged.filter(|&(at, byte)| {
        !read(&[&whole[..at], &[byte], &whole[at + 1..]].concat())
            .is_ok_and(|model| model == original)
    });
    assert!(noticed.count() > 2 * whole.len());
}

#[test]
fn scalings_are_folded_wherever_they_stand() {
    let further = [
        floats("two", &[], &[2.0]),
        floats("pair", &[2], &[1.0, 4.0]),
        floats("gain", &[3], &[2.0, -1.0, 4.0]),
        floats("mean", &[3], &[1.0, 2.0, 3.0]),
        floats("var", &[3], &[3.75, 0.75, 15.75]),
        integers("second", &[1]),
        integers("first", &[-2]),
    ];
    // For the row [1, −2], `MatMul x w` is [−7, −8, −9].
    let cases: [(_, &[f64], _); 13] = [
        ("a = Mul two x; c = Sub a pair; y = MatMul c w", &[-31.0, -38.0, -45.0], 1),
        ("r = Sqrt pair; a = Div x r; y = MatMul a w", &[-3.0, -3.0, -3.0], 1),
        ("a = Scaler x offset=2.0,-3.0 scale=2.0,0.5; y = MatMul a w", &[0.0, -1.5, -3.0], 1),
        ("s = MatMul x w; a = Sub b s; y = Div a gain", &[3.75, -7.5, 2.25], 1),
        ("s = MatMul x w; a = Mul s gain; y = Relu a", &[0.0, 8.0, 0.0], 1),
        (
            "s = MatMul x w; y = BatchNormalization s gain mean mean var epsilon=0.25",
            &[-7.0, 12.0, -9.0],
            1,
        ),
        (
            "s = MatMul x w; n = Neg s; r = Relu n; a = BatchNormalization r gain mean mean var epsilon=0.25; y = MatMul a v",
            &[29.0],
            2,
        ),
        ("s = MatMul x w; r = Relu s; a = Add r b; y = Mul a gain", &[1.0, 0.5, 0.0], 2),
        ("s = MatMul x w; a = Add s mean; d = Dropout a; y = MatMul d v", &[-12.0], 2),
        ("a = Clip x min=-1.5 max=0.5; y = MatMul a w", &[-5.5, -6.5, -7.5], 3),
        ("a = Clip x two; y = MatMul a w", &[10.0, 14.0, 18.0], 2),
        ("a = Neg x; r = Relu a; y = MatMul r w", &[8.0, 10.0, 12.0], 2),
        (
            "p = ArrayFeatureExtractor x second; q = Gather x first axis=1; a = Mul p two; c = Concat a q axis=1; y = MatMul c w",
            &[0.0, -3.0, -6.0],
            1,
        ),
    ];
    for (nodes, expected, layers) in cases {
        let network = read(nodes, &further).unwrap().network;
        let outputs = network.evaluate(array![[1.0, -2.0]].view());
        assert_eq!(
            (outputs.as_slice().unwrap(), network.layers().len()),
            (expected, layers),
            "{nodes}"
        );
    }
}

#[test]
fn an_image_is_normalised_channel_by_channel() {
    let further =
        [floats("mean", &[2, 1], &[10.0, 20.0]), floats("u", &[4, 1], &[1.0, 2.0, 4.0, 8.0])];
    let bytes = model_of(
        &[input("x", 1, &[2, 2])],
        "c = Sub x mean; f = Flatten c; y = MatMul f u",
        &further,
    );
    let model = Model::read(&file("m.onnx", bytes).1, &[]).unwrap();
    assert_eq!(model.evaluate(array![[11.0, 10.0, 21.0, 20.0]].view()), array![[5.0]]);
}

#[test]
fn a_logarithm_and_a_threshold_go_to_the_host_too() {
    for nodes in
        ["s = MatMul x w; y = LogSoftmax s axis=1", "s = MatMul x w; p = Softmax s; y = Log p"]
    {
        let postprocess = read(nodes, &[]).unwrap().postprocess;
        assert_eq!(postprocess.steps(), ["LogSoftmax"]);
        assert_eq!(
            postprocess.scores(array![[5.0, 5.0, -995.0]].view()),
            array![[0.0, 0.0, -1000.0]] - 2f64.ln()
        );
    }
    let postprocess = read("s = MatMul x w; p = Sigmoid s; y = Binarizer p threshold=0.5", &[])
        .unwrap()
        .postprocess;
    assert_eq!(postprocess.classes(array![[0.9, 0.5, 0.6]].view()), ["101"]);
}

#[test]
fn named_inputs_find_their_columns_in_a_table() {
    let inputs = [input("age", 1, &[1]), input("income", 1, &[1])];
    let bytes = model_of(&inputs, "c = Concat income age axis=1; y = MatMul c w", &[]);
    let model = Model::read(&file("m.onnx", bytes).1, &[]).unwrap();
    for table in ["name,income,age\nAda,10,1\n", "1,10\n"] {
        let rows = model.read_rows(&file("x.csv", table).1).unwrap();
        assert_eq!(model.evaluate(rows.view()), array![[14.0, 25.0, 36.0]]);
    }
}

#[test]
fn a_large_offset_is_taken_off_before_anything_is_rounded() {
    let epoch = tensor("epoch", 11, &[2], nested(9, [1.7e9, 0f64].map(f64::to_le_bytes).concat()));
    let bytes = model_of(&[input("x", 11, &[2])], "c = Sub x epoch; y = MatMul c w", &[epoch]);
    let model = Model::read(&file("m.onnx", bytes).1, &[]).unwrap();
    let rows = model.read_rows(&file("x.csv", "1700000000.5,1").1).unwrap();
    // As in an export without rows of the user's.
    let seeded = array![[0.5, -0.5]];
    let (deployment, _) =
        Deployment::choose(&model, &Settings::default(), &[Format::F32], seeded.view(), None)
            .unwrap();
    assert_eq!(deployment.outputs(rows.view()).unwrap(), array![[4.5, 6.0, 7.5]]);
}
