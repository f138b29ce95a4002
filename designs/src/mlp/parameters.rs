//! A network's numbers in the hardware's format, and the choice of each layer's fixed point.

use cyclane_accel::check_range;
use cyclane_ip::Q;
use ndarray::{Array1, Array2, ArrayView2};

use super::curve::{CURVE_OUTPUT, CURVE_SUM};
use super::network::check_rows;
use super::{Activation, Error, Format, Layer, Network, Plan, Shape};

/// In fixed point, a neuron's offset word has this many bits of bias, under its shift.
pub(super) const BIAS_BITS: usize = 26;
/// The shift counts from this many places to the left, and up to 63.
pub(super) const SHIFT_ORIGIN: i32 = 8;
const LONGEST_SHIFT: i32 = 63 - SHIFT_ORIGIN;
/// No format is finer than this, however small its values are.
const FINEST: i32 = 30;
/// Values get room for this multiple of the largest that the samples gave.
pub(super) const HEADROOM: f64 = 2.0;

/// The weights and biases of a network, as the hardware takes them.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameters {
    shape: Shape,
    pub(super) layers: Layers,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Layers {
    Float(Vec<Layer>),
    Fixed(Vec<FixedLayer>),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct FixedLayer {
    pub formats: LayerFormats,
    pub weights: Array2<i16>,
    /// In steps of the sums.
    pub biases: Array1<i32>,
}

/// The formats of one layer, each of 16 bits. Products are summed exactly, and rounded once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LayerFormats {
    /// Of the values that it takes.
    pub inputs: Q,
    /// Of its weights.
    pub weights: Q,
    /// Of what the activation takes. A bias has the same fraction, and 10 more bits before it.
    pub sums: Q,
    /// Of the values that it gives.
    pub outputs: Q,
}

impl LayerFormats {
    /// The places by which a sum of products moves to the right, to become one of `sums`.
    pub(super) fn shift(self) -> i32 {
        self.inputs.fraction + self.weights.fraction - self.sums.fraction
    }
}

impl Parameters {
    /// The numbers of `network` in `format`.
    ///
    /// In fixed point, weights get the finest format that holds them. Inputs, and the outputs of
    /// ReLU and linear layers, get the finest that holds twice the largest which `samples` lead to.
    pub fn new(network: &Network, format: Format, samples: ArrayView2<f32>) -> Result<Self, Error> {
        Self::with_headroom(network, format, samples, HEADROOM)
    }

    /// As [`new`](Self::new), with room for `headroom` times the largest values.
    pub(super) fn with_headroom(
        network: &Network,
        format: Format,
        samples: ArrayView2<f32>,
        headroom: f64,
    ) -> Result<Self, Error> {
        let shape = network.shape().clone();
        check_rows(shape.inputs(), samples)?;
        if format == Format::F32 {
            return Ok(Self { shape, layers: Layers::Float(network.layers().to_vec()) });
        }
        check_range("the number of sample rows", samples.nrows(), 1..=usize::MAX)?;
        let mut values = samples.mapv(f64::from);
        let mut inputs = holding(headroom * largest(&values));
        let mut layers = Vec::new();
        for (layer, number) in network.layers().iter().zip(1..) {
            values = layer.evaluate(values.view());
            let fixed = quantize(layer, inputs, largest(&values), headroom);
            let fixed = fixed.map_err(|what| Error::FixedPoint { layer: number, what })?;
            inputs = fixed.formats.outputs;
            layers.push(fixed);
        }
        Ok(Self { shape, layers: Layers::Fixed(layers) })
    }

    /// Those of each layer; none in f32.
    pub fn formats(&self) -> Vec<LayerFormats> {
        match &self.layers {
            Layers::Float(_) => Vec::new(),
            Layers::Fixed(layers) => layers.iter().map(|layer| layer.formats).collect(),
        }
    }

    /// The bits of the nearest input to `value`.
    pub fn encode_input(&self, value: f32) -> u32 {
        match &self.layers {
            Layers::Float(_) => value.to_bits(),
            Layers::Fixed(layers) => {
                (layers[0].formats.inputs.quantize(value.into()) as u16).into()
            }
        }
    }

    /// The number that a result's `bits` stand for.
    pub fn decode_output(&self, bits: u32) -> f64 {
        match &self.layers {
            Layers::Float(_) => f32::from_bits(bits).into(),
            Layers::Fixed(layers) => {
                layers[layers.len() - 1].formats.outputs.number((bits as i16).into())
            }
        }
    }

    /// Refuses a plan for other parameters.
    pub(super) fn check(&self, plan: &Plan) -> Result<(), Error> {
        let format =
            if matches!(self.layers, Layers::Float(_)) { Format::F32 } else { Format::Q16 };
        let fits = (&self.shape, format) == (plan.shape(), plan.settings().format);
        fits.then_some(()).ok_or(Error::OtherPlan)
    }
}

/// `layer` in fixed point, or what is too large for that.
fn quantize(
    layer: &Layer,
    inputs: Q,
    largest_output: f64,
    headroom: f64,
) -> Result<FixedLayer, &'static str> {
    if largest_output > f64::from(f32::MAX) {
        return Err("outputs are");
    }
    let weights = holding(largest(&layer.weights));
    // A bias may be far larger than the sums, as when it cancels the mean of its inputs.
    let for_biases = holding(largest(&layer.biases)).fraction + (BIAS_BITS as i32 - 16);
    let for_products = inputs.fraction + weights.fraction + SHIFT_ORIGIN;
    let (sums, outputs) = match layer.activation {
        Activation::Relu | Activation::Linear => {
            let for_outputs = holding(headroom * largest_output).fraction;
            let format = with_fraction(for_outputs.min(for_biases).min(for_products));
            (format, format)
        }
        _ if for_biases < CURVE_SUM.fraction => return Err("biases are"),
        _ if for_products < CURVE_SUM.fraction => return Err("inputs and weights are"),
        _ => (CURVE_SUM, CURVE_OUTPUT),
    };
    let weights =
        with_fraction(weights.fraction.min(LONGEST_SHIFT + sums.fraction - inputs.fraction));
    let biases = Q::signed(BIAS_BITS as i32 - 1 - sums.fraction, sums.fraction);
    Ok(FixedLayer {
        formats: LayerFormats { inputs, weights, sums, outputs },
        weights: layer.weights.mapv(|weight| weights.quantize(weight.into()) as i16),
        biases: layer.biases.mapv(|bias| biases.quantize(bias.into()) as i32),
    })
}

pub(super) fn largest<'a, T: Copy + Into<f64> + 'a>(
    values: impl IntoIterator<Item = &'a T>,
) -> f64 {
    values.into_iter().map(|&value| value.into().abs()).fold(0.0, f64::max)
}

/// The finest format that holds `reach`, which is at most a few times the largest f32.
fn holding(reach: f64) -> Q {
    let holds = |format: &Q| reach <= format.number(i16::MAX.into());
    (-f32::MAX_EXP..=FINEST).rev().map(with_fraction).find(holds).expect("the last holds 2^142")
}

fn with_fraction(fraction: i32) -> Q {
    Q::signed(15 - fraction, fraction)
}
