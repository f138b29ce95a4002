//! Reads ONNX. It follows the rows from the graph's input to its outputs, and gathers the layers
//! that they pass.

mod chain;
mod constant;
mod evaluate;
mod proto;

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use ndarray::{arr0, aview1};
use prost::Message;

use super::reserve;
use crate::mlp::{Error, Model};
use chain::{Chain, Rows};
use constant::{Constant, Store};
use evaluate::evaluate;
use proto::{ModelProto, Node};

/// What a name in the graph stands for.
#[derive(Clone)]
enum Value {
    Constant(Constant),
    /// The data, at some point of its way.
    Rows(Rows),
    /// The class of each row.
    Classes,
    /// Sizes that are only known at run time, on their way to a Reshape.
    Sizes,
}

pub(super) fn read(bytes: &[u8], path: &Path) -> Result<Model> {
    // The operator sets follow the graph, so a file that is cut between two fields lacks them.
    let model = ModelProto::decode(bytes).ok().filter(|model| !model.operator_sets.is_empty());
    let damaged = "the file is cut off or damaged, or is no ONNX model; export or copy it again";
    let graph = model.and_then(|model| model.graph).context(damaged)?;
    // An operator that is not supported explains more than the faults that follow from it.
    if let Some(node) = graph.nodes.iter().find(|node| !is_known(node)) {
        bail!(Error::Operator { operator: node.operator.clone() });
    }

    let (mut store, mut values) = (Store::new(path), HashMap::new());
    for tensor in &graph.initializers {
        values.insert(tensor.name.as_str(), Value::Constant(store.tensor(tensor)?));
    }
    let inputs =
        Vec::from_iter(graph.inputs.iter().filter(|port| !values.contains_key(&*port.name)));
    let (mut chain, rows) = Chain::new(&inputs)?;
    values.extend(inputs.iter().zip(rows).map(|(port, rows)| (&*port.name, Value::Rows(rows))));

    let find = |values: &HashMap<&str, Value>, name: &str| {
        let value = values.get(name).cloned();
        value.with_context(|| format!("nothing gives the value {name:?}; the model is damaged"))
    };
    for node in &graph.nodes {
        let given = node.inputs.iter().filter(|name| !name.is_empty());
        let operands = given.map(|name| find(&values, name)).collect::<Result<Vec<_>, _>>()?;
        let result = apply(node, &operands, &mut chain, &mut store)
            .with_context(|| format!("in the {} node {:?}", node.operator, node.name))?;
        if let Value::Rows(rows) = &result {
            reserve(&mut store.numbers, chain.width(rows).unwrap_or(1))?;
        }
        values.extend(node.outputs.first().map(|name| (name.as_str(), result)));
    }
    for port in &graph.outputs {
        let place = format!("at the output {:?}", port.name);
        match find(&values, &port.name)? {
            Value::Classes => {}
            Value::Rows(rows) => chain.conclude(&rows).context(place)?,
            _ => bail!("{place}, the value does not depend on the inputs; leave it out"),
        }
    }
    Ok(Model { data_files: store.files, ..chain.finish()? })
}

fn is_known(node: &Node) -> bool {
    let operators = match node.domain.as_str() {
        "ai.onnx.ml" => "ArrayFeatureExtractor Binarizer Imputer Scaler ZipMap",
        "" | "ai.onnx" => {
            "Add ArgMax BatchNormalization Cast Clip Concat Constant Div Dropout Flatten Gather \
             Gemm Identity Log LogSoftmax MatMul Max Mul Neg Pow Reciprocal Relu Reshape Shape \
             Sigmoid Slice Softmax Sqrt Squeeze Sub Tanh Transpose Unsqueeze"
        }
        _ => return false,
    };
    operators.split(' ').any(|operator| operator == node.operator)
}

/// The value that `node` gives.
fn apply(node: &Node, operands: &[Value], chain: &mut Chain, store: &mut Store) -> Result<Value> {
    use Constant::Numbers as N;
    use Value::{Classes, Constant as C, Rows as R, Sizes};

    let constants =
        operands.iter().map(|value| if let C(N(own)) = value { Some(own) } else { None });
    if let Some(numbers) =
        constants.collect::<Option<Vec<_>>>().and_then(|all| evaluate(node, &all))
    {
        let is_view = matches!(&*node.operator, "Cast" | "Transpose");
        reserve(&mut store.numbers, if is_view { 0 } else { numbers.len() })?;
        return Ok(C(N(numbers)));
    }

    let is_size = |value: &Value| matches!(value, Sizes | C(N(_)));
    let parts = operands.iter().map(|value| if let R(own) = value { Some(own) } else { None });
    let parts = parts.collect::<Option<Vec<_>>>().unwrap_or_default();
    let scalar = |number: f32| arr0(f64::from(number)).into_dyn();
    let list = |name, default: f32| {
        let floats = node.attribute(name).map(|list| &list.floats[..]);
        aview1(floats.unwrap_or(&[default])).mapv(f64::from).into_dyn()
    };
    let rows = match (node.operator.as_str(), operands) {
        ("MatMul", [R(rows), C(N(weights))]) => chain.multiply(rows, weights.t())?,
        ("Gemm", [R(rows), C(N(weights)), rest @ ..]) if node.integer("transA", 0) == 0 => {
            let weights = if node.integer("transB", 0) == 0 { weights.t() } else { weights.view() };
            let products = chain.multiply(rows, weights)?;
            let products = chain.times(&products, scalar(node.float("alpha", 1.0)).view())?;
            let beta = f64::from(node.float("beta", 1.0));
            match rest {
                [] => products,
                [C(N(biases))] => chain.plus(&products, (biases * beta).view())?,
                _ => bail!("the biases are no constant"),
            }
        }
        (name @ ("Sigmoid" | "Tanh" | "Relu"), [R(rows)]) => chain.activate(rows, name.parse()?)?,
        ("Clip", [R(rows), limits @ ..]) => {
            let mut limits = limits.iter();
            let mut limit = |place: usize, name| {
                let is_given = node.inputs.get(place).is_some_and(|name| !name.is_empty());
                match is_given.then(|| limits.next()).flatten() {
                    None => Ok(node.attribute(name).map(|own| f64::from(own.float))),
                    Some(C(N(limit))) if limit.len() == 1 => Ok(limit.first().copied()),
                    Some(_) => bail!("a limit is no single constant"),
                }
            };
            chain.clip(rows, limit(1, "min")?, limit(2, "max")?)?
        }

        ("Add", [R(rows), C(N(terms))] | [C(N(terms)), R(rows)]) => {
            chain.plus(rows, terms.view())?
        }
        ("Sub", [R(rows), C(N(terms))]) => chain.plus(rows, (-terms).view())?,
        ("Sub", [C(N(terms)), R(rows)]) => {
            chain.plus(&chain.times(rows, scalar(-1.0).view())?, terms.view())?
        }
        ("Neg", [R(rows)]) => chain.times(rows, scalar(-1.0).view())?,
        ("Mul", [R(rows), C(N(factors))] | [C(N(factors)), R(rows)]) => {
            chain.times(rows, factors.view())?
        }
        ("Div", [R(rows), C(N(_))]) if !rows.holds_floats() => {
            bail!("integers are divided, which rounds them; cast them to float first")
        }
        ("Div", [R(rows), C(N(divisors))]) => chain.times(rows, divisors.recip().view())?,
        ("Scaler", [R(rows)]) => {
            let rows = chain.cast(rows, proto::element::F32.into())?;
            let centred = chain.plus(&rows, (-list("offset", 0.0)).view())?;
            chain.times(&centred, list("scale", 1.0).view())?
        }
        ("BatchNormalization", _) if node.integer("training_mode", 0) != 0 => {
            bail!("the model is in training mode; export it for inference")
        }
        (
            "BatchNormalization",
            [R(rows), C(N(gains)), C(N(biases)), C(N(means)), C(N(variances))],
        ) => {
            let parameters = [gains, biases, means, variances].map(|own| own.view());
            chain.normalize(rows, parameters, node.float("epsilon", 1e-5))?
        }
        ("ArrayFeatureExtractor", [R(rows), C(N(places))]) => {
            chain.pick(rows, places.view(), -1)?
        }
        ("Gather", [R(rows), C(N(places))]) if places.ndim() == 1 => {
            chain.pick(rows, places.view(), node.integer("axis", 0))?
        }
        ("Concat", _) if !parts.is_empty() => chain.join(&parts, node.integer("axis", 0))?,

        ("Softmax", [R(rows)]) => chain.softmax(rows, node.integer("axis", -1))?,
        ("LogSoftmax", [R(rows)]) => {
            let probabilities = chain.softmax(rows, node.integer("axis", -1))?;
            chain.logarithm(&probabilities)?
        }
        ("Log", [R(rows)]) => chain.logarithm(rows)?,
        ("ArgMax", [R(rows)]) if node.integer("select_last_index", 0) == 0 => {
            return chain.argmax(rows, node.integer("axis", 0)).map(|()| Classes);
        }
        ("Binarizer", [R(rows)]) if node.float("threshold", 0.0) == 0.5 => {
            return chain.threshold(rows).map(|()| Classes);
        }
        ("ArrayFeatureExtractor" | "Gather", [C(labels), Classes]) => {
            return chain.look_up(labels).map(|()| Classes);
        }

        ("Identity" | "ZipMap", [value]) | ("Dropout", [value] | [value, _]) => {
            return Ok(value.clone());
        }
        ("Dropout", [value, _, C(N(is_training))]) if is_training.iter().eq(&[0.0]) => {
            return Ok(value.clone());
        }
        // No row with a NaN is taken, so none is filled in.
        ("Imputer", [R(rows)]) if node.float("replaced_value_float", 0.0).is_nan() => rows.clone(),
        ("Cast", [R(rows)]) => chain.cast(rows, node.integer("to", 0))?,
        ("Flatten", [R(rows)]) => rows.flattened(node.integer("axis", 1)),
        ("Reshape", [R(rows), C(N(shape))]) => chain.reshape(rows, shape.view()),
        ("Reshape", [R(rows), Sizes]) | ("Squeeze" | "Unsqueeze", [R(rows), ..]) => rows.reshaped(),
        ("Cast" | "Flatten" | "Reshape" | "Squeeze" | "Unsqueeze", [Classes, ..]) => {
            return Ok(Classes);
        }

        ("Constant", []) if node.attributes.len() == 1 => {
            return store.attribute(&node.attributes[0]).map(C);
        }
        ("Shape", [_]) => return Ok(Sizes),
        (
            "Cast" | "Concat" | "Gather" | "Mul" | "Reshape" | "Slice" | "Squeeze" | "Unsqueeze",
            _,
        ) if operands.iter().all(is_size) => {
            return Ok(Sizes);
        }

        ("Gemm" | "MatMul" | "Add" | "Sub" | "Mul" | "Div" | "BatchNormalization", _) => bail!(
            "the operands are not the rows and a constant; the layers must form one plain chain"
        ),
        (operator, _) => bail!(Error::Operator { operator: operator.to_owned() }),
    };
    Ok(R(rows))
}
