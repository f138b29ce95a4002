//! What the hardware computes, bit for bit, in software.

use cyclane_ip::float::{self, model::sum_in_order};
use cyclane_ip::tree;
use ndarray::{Array2, ArrayView2};

use super::curve::Curve;
use super::network::check_rows;
use super::parameters::{FixedLayer, Layers};
use super::{Activation, Error, Layer, Parameters, Plan};

/// What the hardware must give.
#[derive(Clone, Debug, PartialEq)]
pub struct Expected {
    /// Rows × outputs.
    pub outputs: Array2<f64>,
    /// The inputs that lay outside their format.
    pub saturated_inputs: u64,
    /// For each ReLU or linear layer in fixed point, its outputs at an end of their range. A
    /// sigmoid or tanh is flat long before its sum saturates, so it counts none.
    pub saturated: Vec<u64>,
}

impl Expected {
    /// Whether `outputs` has the same bits, but for the payloads of NaNs.
    pub fn is_met_by(&self, outputs: ArrayView2<f64>) -> bool {
        let is_same = |(a, b): (&f64, &f64)| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
        self.outputs.dim() == outputs.dim() && self.outputs.iter().zip(&outputs).all(is_same)
    }
}

/// The results of the hardware of `plan`, for `rows` × inputs.
///
/// In fixed point they depend on no setting but the table. In f32 they depend on the lanes too, if
/// those work across inputs, since that changes the order of the sums.
pub fn reference(
    plan: &Plan,
    parameters: &Parameters,
    rows: ArrayView2<f32>,
) -> Result<Expected, Error> {
    parameters.check(plan)?;
    check_rows(plan.shape().inputs(), rows)?;
    let mut expected = Expected {
        outputs: Array2::zeros((rows.nrows(), plan.shape().outputs())),
        saturated_inputs: 0,
        saturated: vec![0; plan.shape().activations().len()],
    };
    for (index, row) in rows.rows().into_iter().enumerate() {
        let outputs = match &parameters.layers {
            Layers::Float(layers) => in_float(plan, layers, row.to_vec()),
            Layers::Fixed(layers) => in_fixed(plan, layers, &row.to_vec(), &mut expected),
        };
        expected.outputs.row_mut(index).assign(&ndarray::aview1(&outputs));
    }
    Ok(expected)
}

fn in_fixed(plan: &Plan, layers: &[FixedLayer], row: &[f32], counts: &mut Expected) -> Vec<f64> {
    let (least, most) = (i64::from(i16::MIN), i64::from(i16::MAX));
    let mut format = layers[0].formats.inputs;
    let mut values = Vec::from_iter(row.iter().map(|&input| {
        let steps = (f64::from(input) * 2f64.powi(format.fraction)).round_ties_even() as i64;
        counts.saturated_inputs += u64::from(!(least..=most).contains(&steps));
        steps.clamp(least, most)
    }));

    for ((layer, &activation), saturated) in
        layers.iter().zip(plan.shape().activations()).zip(&mut counts.saturated)
    {
        let neurons = layer.weights.rows().into_iter().zip(&layer.biases);
        values = Vec::from_iter(neurons.map(|(weights, &bias)| {
            let exact: i64 = weights.iter().zip(&values).map(|(&w, x)| i64::from(w) * x).sum();
            let nearest = match layer.formats.shift() {
                shift @ 1.. => (exact + (1 << (shift - 1))) >> shift,
                shift => exact << -shift,
            };
            let sum = (nearest + i64::from(bias)).clamp(least, most);
            if let Some(Curve::Fixed(curve)) = plan.curves.of(activation) {
                return curve.evaluate(sum);
            }
            let output = if activation == Activation::Relu { sum.max(0) } else { sum };
            *saturated += u64::from(output == least || output == most);
            output
        }));
        format = layer.formats.outputs;
    }
    values.into_iter().map(|steps| format.number(steps.into())).collect()
}

fn in_float(plan: &Plan, layers: &[Layer], row: Vec<f32>) -> Vec<f64> {
    let ways = float::Settings::default().partial_sums(float::Format::F32);
    let flush_to_zero = plan.settings().flush_to_zero;
    let add = |a, b| rounded(flush_to_zero, a, b, |a, b| a + b);
    let multiply = |a, b| rounded(flush_to_zero, a, b, |a, b| a * b);

    let mut values = vec![row];
    values.resize(layers.len() + 1, Vec::new());
    for engine in plan.engines() {
        for task in &engine.tasks {
            let (Layer { weights, biases, activation }, inputs) =
                (&layers[task.layer], &values[task.layer]);
            let neuron = |neuron: usize| {
                // Lanes past the last input multiply zeros.
                let product = |input| match inputs.get(input) {
                    Some(&value) => multiply(weights[[neuron, input]], value),
                    None => 0.0,
                };
                let step = |first| tree((first..first + engine.terms).map(product), add);
                let steps = (0..inputs.len()).step_by(engine.terms).map(step);
                let sum =
                    add(sum_in_order(ways, steps, add).expect("there is an input"), biases[neuron]);
                match plan.curves.of(*activation) {
                    Some(Curve::Float(curve)) => curve.evaluate_f32(sum),
                    _ if *activation == Activation::Relu && sum <= 0.0 => 0.0,
                    _ => sum,
                }
            };
            let outputs = Vec::from_iter(task.neurons.clone().map(neuron));
            values[task.layer + 1].extend(outputs);
        }
    }
    values[layers.len()].iter().map(|&output| output.into()).collect()
}

/// A sum or a product. Rounding it to 53 bits first does not change how it rounds to 24.
fn rounded(flush_to_zero: bool, a: f32, b: f32, operation: impl Fn(f64, f64) -> f64) -> f32 {
    /// Lifts a result out of the subnormals, so that it is rounded to its full precision.
    const LIFT: f32 = (1u64 << 63) as f32;
    let flushed = |number: f32, is_tiny: bool| {
        if flush_to_zero && is_tiny { 0f32.copysign(number) } else { number }
    };
    let [a, b] = [a, b].map(|operand| flushed(operand, operand.is_subnormal()).into());
    let result = operation(a, b);
    flushed(result as f32, ((result * f64::from(LIFT)) as f32).abs() < f32::MIN_POSITIVE * LIFT)
}
