//! A scale of its own for each column, so that one format suits them all.
//!
//! A layer has one fixed-point format for its inputs and one for its weights. A column that is
//! divided by a *unit*, while its weights are multiplied by it, gives the same sums. The host does
//! that to the inputs as it converts them to the format. ReLU and linear neurons commute with a
//! positive factor, so for them it is folded into the layer before.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, Zip};

use super::agreement::{ENOUGH_ROWS, extremes};
use super::network::Dense;
use super::parameters::largest;
use super::{Activation, Error, Model, Network};

/// A column is centred if its middle is further from 0 than this many times half of its range.
const FAR: f64 = 2.0;
/// A column that weighs little gets up to this many times the range that its samples need.
const MOST_SLACK: f64 = 16.0;
/// A bias may be this many units of its neuron, and still fit its word.
const LARGEST_BIAS: f64 = 256.0;

/// What the host does to the values on their way to the hardware, and on their way back.
#[derive(Clone, Debug, PartialEq)]
pub struct Scaling {
    /// Of the inputs.
    pub inputs: Scale,
    /// Of the last layer's outputs.
    pub outputs: Scale,
}

/// The hardware's value `v` of a column stands for the model's `offset + unit · v`.
#[derive(Clone, Debug, PartialEq)]
pub struct Scale {
    /// One for each column.
    pub offsets: Array1<f64>,
    /// A power of two for each column.
    pub units: Array1<f64>,
}

/// The columns that are scaled to their samples.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scaled {
    Nothing,
    /// The hidden neurons too. The outputs keep one scale, so their greatest is still the class.
    Inputs,
    InputsAndOutputs,
}

impl Scale {
    fn identity(columns: usize) -> Self {
        Self { offsets: Array1::zeros(columns), units: Array1::ones(columns) }
    }

    /// Whether the hardware's values are the model's.
    pub fn is_identity(&self) -> bool {
        *self == Self::identity(self.units.len())
    }
}

impl Scaling {
    /// The hardware's inputs for the model's `rows`.
    pub fn to_hardware(&self, rows: ArrayView2<f64>) -> Array2<f32> {
        let scaled = (&rows - &self.inputs.offsets) / &self.inputs.units;
        scaled.mapv(|value| (value as f32).clamp(f32::MIN, f32::MAX))
    }

    /// The model's outputs for the hardware's `results`.
    pub fn to_model(&self, results: ArrayView2<f64>) -> Array2<f64> {
        &results * &self.outputs.units + &self.outputs.offsets
    }

    /// The scaling of `model` for `samples`, and the network that goes with it.
    pub(super) fn new(
        model: &Model,
        samples: ArrayView2<f64>,
        scaled: Scaled,
    ) -> Result<(Self, Network), Error> {
        let (shape, mut layers) = (model.network.shape(), model.layers.clone());
        let mut inputs = Scale { offsets: model.origin.clone(), ..Scale::identity(shape.inputs()) };
        let mut outputs = Scale::identity(shape.outputs());
        if scaled != Scaled::Nothing {
            inputs.offsets = centres(samples, &model.origin);
            inputs.units = units(&reaches(samples, &inputs.offsets), &layers[0], None);
        }
        take_scaled(&mut layers[0], &inputs);

        let mut values = samples.to_owned();
        for (index, own) in model.layers.iter().enumerate().filter(|_| scaled != Scaled::Nothing) {
            values = own.evaluate(values.view());
            if own.activation.curve().is_some() {
                continue;
            }
            let mut scale = Scale::identity(values.ncols());
            if own.activation == Activation::Linear {
                scale.offsets = centres(values.view(), &scale.offsets);
            }
            let (reaches, least) =
                (reaches(values.view(), &scale.offsets), least_units(&layers[index], &scale));
            if let Some(next) = layers.get_mut(index + 1) {
                scale.units = units(&reaches, next, Some(&least));
                take_scaled(next, &scale);
            } else if scaled == Scaled::InputsAndOutputs {
                scale.units = Zip::from(&reaches).and(&least).map_collect(|a, &b| unit(a.max(b)));
                outputs = scale.clone();
            } else {
                break;
            }
            give_scaled(&mut layers[index], &scale);
        }
        Ok((Self { inputs, outputs }, Network::rounded(&layers)?))
    }
}

/// Makes `layer` take values in `scale`.
fn take_scaled(layer: &mut Dense, scale: &Scale) {
    layer.biases += &layer.weights.dot(&scale.offsets);
    layer.weights *= &scale.units;
}

/// Makes `layer` give values in `scale`.
fn give_scaled(layer: &mut Dense, scale: &Scale) {
    layer.biases = (&layer.biases - &scale.offsets) / &scale.units;
    layer.weights /= &scale.units.view().insert_axis(Axis(1));
}

/// The middle of each column that lies far from 0. Too few `samples` leave them as `known`.
fn centres(samples: ArrayView2<f64>, known: &Array1<f64>) -> Array1<f64> {
    if samples.nrows() < ENOUGH_ROWS {
        return known.clone();
    }
    samples.map_axis(Axis(0), |column| {
        let (least, most) = extremes(column);
        let middle = least.midpoint(most);
        if middle.abs() > FAR * (most - middle) { middle } else { 0.0 }
    })
}

/// How far each column gets from its offset.
fn reaches(samples: ArrayView2<f64>, offsets: &Array1<f64>) -> Array1<f64> {
    let reach = |column: ArrayView1<f64>, offset: &f64| largest(&(&column - *offset));
    Zip::from(samples.columns()).and(offsets).map_collect(reach)
}

/// The units of columns that have these `reaches`, and feed `next`.
///
/// The column with the largest products sets the precision of the sums. Any other can have more
/// range than its samples need at no loss, until its products would be as large. So a column that
/// the samples hardly move does not saturate as soon as another row moves it.
fn units(reaches: &Array1<f64>, next: &Dense, least: Option<&Array1<f64>>) -> Array1<f64> {
    let weights = next.weights.map_axis(Axis(0), largest);
    let product = largest(&(reaches * &weights));
    Array1::from_shape_fn(reaches.len(), |column| {
        let (reach, free) = (reaches[column], product / weights[column]);
        let wanted = if reach > 0.0 { free.min(MOST_SLACK * reach) } else { free };
        unit(wanted.max(least.map_or(0.0, |least| least[column])))
    })
}

/// For each neuron, the unit below which its weights or its bias would outgrow those of the others.
fn least_units(layer: &Dense, scale: &Scale) -> Array1<f64> {
    let biases = (&layer.biases - &scale.offsets).abs() / LARGEST_BIAS;
    Zip::from(layer.weights.rows()).and(&biases).map_collect(|own, &bias| largest(own).max(bias))
}

/// The least power of two that holds `reach`, or 1 if that says nothing.
fn unit(reach: f64) -> f64 {
    let power = reach.log2().ceil().exp2();
    if power.is_normal() { power } else { 1.0 }
}
