//! The nodes whose operands are all constants, such as the root of a variance.

use ndarray::{ArrayD, Zip};

use super::constant::Numbers;
use super::proto::{Node, element};

/// What `node` makes of `operands`, if it is one that is evaluated. No result is larger than the
/// largest operand.
pub fn evaluate(node: &Node, operands: &[&Numbers]) -> Option<Numbers> {
    let map = |numbers: &Numbers, function: fn(f64) -> f64| numbers.mapv(function).into_shared();
    Some(match (node.operator.as_str(), operands) {
        ("Add", [a, b]) => combine(a, b, |a, b| a + b)?,
        ("Sub", [a, b]) => combine(a, b, |a, b| a - b)?,
        ("Mul", [a, b]) => combine(a, b, |a, b| a * b)?,
        ("Div", [a, b]) => combine(a, b, |a, b| a / b)?,
        ("Max", [a, b]) => combine(a, b, f64::max)?,
        ("Pow", [a, b]) => combine(a, b, f64::powf)?,
        ("Sqrt", [a]) => map(a, f64::sqrt),
        ("Reciprocal", [a]) => map(a, f64::recip),
        ("Neg", [a]) => map(a, |a| -a),
        ("Cast", [a]) if keeps_values(a, node.integer("to", 0)) => Numbers::clone(a),
        ("Transpose", [matrix]) if matrix.ndim() == 2 => {
            let keeps = node.attribute("perm").is_some_and(|order| order.integers == [0, 1]);
            if keeps { Numbers::clone(matrix) } else { Numbers::clone(matrix).reversed_axes() }
        }
        ("Reshape", [a, shape]) => {
            let known = shape.iter().filter(|&&size| size > 0.0).product::<f64>();
            let size = |&size: &f64| if size < 0.0 { a.len() as f64 / known } else { size };
            reshape(a, shape.iter().map(|own| size(own) as usize).collect())?
        }
        ("Unsqueeze", [a, rest @ ..]) => {
            let axes = match (rest, node.attribute("axes")) {
                ([axes], _) => axes.iter().map(|&axis| axis as i64).collect(),
                (_, axes) => axes?.integers.clone(),
            };
            let (rank, mut sizes) = ((a.ndim() + axes.len()) as i64, a.shape().iter().copied());
            let is_new = |axis| axes.contains(&axis) || axes.contains(&(axis - rank));
            let shape = (0..rank).map(|axis| if is_new(axis) { Some(1) } else { sizes.next() });
            reshape(a, shape.collect::<Option<_>>()?)?
        }
        _ => return None,
    })
}

fn combine(a: &Numbers, b: &Numbers, operation: fn(f64, f64) -> f64) -> Option<Numbers> {
    let spread = |shape| a.broadcast(shape).zip(b.broadcast(shape));
    let (a, b) = spread(a.shape()).or_else(|| spread(b.shape()))?;
    Some(Zip::from(a).and(b).map_collect(|&a, &b| operation(a, b)).into_shared())
}

fn reshape(numbers: &Numbers, shape: Vec<usize>) -> Option<Numbers> {
    Some(ArrayD::from_shape_vec(shape, numbers.iter().copied().collect()).ok()?.into_shared())
}

/// Whether a cast of `numbers` to the element type `to` changes none, beyond the rounding to f32.
fn keeps_values(numbers: &Numbers, to: i64) -> bool {
    match i32::try_from(to) {
        Ok(element::F32 | element::F64) => true,
        Ok(element::I32 | element::I64) => numbers.iter().all(|number| number.fract() == 0.0),
        _ => false,
    }
}
