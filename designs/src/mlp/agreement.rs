//! A model's own answers, and how well other results keep them.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, Zip};

use super::network::evaluate;
use super::parameters::largest;
use super::postprocess::argmax;
use super::{Activation, Model, Postprocess};

/// Fewer rows than this say too little about the range of a column.
pub(super) const ENOUGH_ROWS: usize = 8;
/// The share of the rows whose class may change, and the error as a share of an output's range.
const MOST_CHANGED: f64 = 0.005;
const MOST_ERROR: f64 = 0.01;
/// A format is chosen if it needs no more than this share of either, so that other rows pass too.
const MARGIN: f64 = 0.2;
/// What rounding in f32 may add up to, as a share of a sum's products and of its bias. The model
/// itself is no more exact than that where it is usually run.
const NOISE_OF_PRODUCTS: f64 = 1e-5;
const NOISE_OF_BIAS: f64 = 1e-6;

/// What a model gives for some rows, in f64.
pub struct Answers<'a> {
    model: &'a Model,
    outputs: Array2<f64>,
    /// The outputs after the post-processing, and for each column of these the size that errors are held against.
    scores: Array2<f64>,
    ranges: Array1<f64>,
    /// For each output, what rounding in f32 may add up to.
    noise: Array1<f64>,
}

/// How far some results are from a model's [`Answers`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Agreement {
    /// The rows that were compared.
    pub rows: usize,
    /// The rows whose class is another. The class is the greatest output; for a single output or
    /// several labels, it is the side of ½ that a sigmoid is on, or else the sign.
    pub changed_classes: usize,
    /// The largest error after the post-processing, as a share of that output's range over the rows.
    pub error: f64,
    /// Whether, apart from the rounding of f32, at least 99.5% of the rows have kept their class,
    /// and the error is at most 1%.
    pub holds: bool,
}

impl<'a> Answers<'a> {
    /// Those of `model` for `rows` × inputs.
    ///
    /// # Panics
    ///
    /// If the rows have another width than the network's.
    pub fn new(model: &'a Model, rows: ArrayView2<f64>) -> Self {
        let (last, hidden) = model.layers.split_last().expect("a network has a layer");
        let operands = evaluate(hidden, rows);
        let outputs = last.evaluate(operands.view());
        let scores = model.postprocess.scores(outputs.view());

        let is_curved = last.activation.curve().is_some();
        let products = last.weights.abs().dot(&operands.map_axis(Axis(0), largest));
        let noise = (products + f64::from(u8::from(is_curved))) * NOISE_OF_PRODUCTS
            + last.biases.abs() * NOISE_OF_BIAS;

        let (postprocess, reach) = (&model.postprocess, largest(&scores));
        let has_spread = |spread: f64| rows.nrows() >= ENOUGH_ROWS && spread > 0.0;
        let spreads = scores.map_axis(Axis(0), |column| {
            let (least, most) = extremes(column);
            most - least
        });
        let widest = largest(&spreads);
        // Probabilities share one scale, where the outputs of a regression have units of their own.
        let ranges = spreads.mapv_into(|spread| match if is_curved { widest } else { spread } {
            _ if postprocess.softmax && !postprocess.logarithm || postprocess.complement => 1.0,
            spread if has_spread(spread) => spread,
            _ => reach.max(f64::MIN_POSITIVE),
        });
        Self { model, outputs, scores, ranges, noise }
    }

    /// Rows × outputs, before the post-processing.
    pub fn outputs(&self) -> ArrayView2<'_, f64> {
        self.outputs.view()
    }

    /// Compares `outputs`, which are from before the post-processing.
    ///
    /// # Panics
    ///
    /// If they have another shape than the model's.
    pub fn compare(&self, outputs: ArrayView2<f64>) -> Agreement {
        let (postprocess, most_noise) = (&self.model.postprocess, largest(&self.noise));
        let (mut error, mut values_hold) = (0f64, true);
        for ((row, column), score) in postprocess.scores(outputs).indexed_iter() {
            let distance = (score - self.scores[[row, column]]).abs();
            let distance = if distance.is_nan() { f64::INFINITY } else { distance };
            let noise = if postprocess.has_classes() { most_noise } else { self.noise[column] };
            error = error.max(distance / self.ranges[column]);
            values_hold &= distance <= MOST_ERROR * self.ranges[column] + noise;
        }
        let leads = Zip::from(self.outputs.rows()).and(outputs.rows());
        let leads = leads.map_collect(|own, other| self.lead_if_changed(own, other));
        let clear = leads.iter().flatten().filter(|&&lead| lead > most_noise).count();
        let rows = outputs.nrows();
        Agreement {
            rows,
            changed_classes: leads.iter().flatten().count(),
            error,
            holds: values_hold && clear as f64 <= MOST_CHANGED * rows as f64,
        }
    }

    /// If the class of the `other` row is not that of the model's `own`, by how much that one led.
    fn lead_if_changed(&self, own: ArrayView1<f64>, other: ArrayView1<f64>) -> Option<f64> {
        let Postprocess { multilabel, complement, .. } = self.model.postprocess;
        if own.len() > 1 && !multilabel {
            let (class, rival) = (argmax(own), argmax(other));
            return (class != rival).then(|| own[class] - own[rival]);
        }
        let last = self.model.layers.last().map(|layer| layer.activation);
        let is_probability = multilabel || complement || last == Some(Activation::Sigmoid);
        let border = if is_probability { 0.5 } else { 0.0 };
        let changed = own.iter().zip(other).filter(|&(&a, &b)| (a > border) != (b > border));
        changed.map(|(own, _)| (own - border).abs()).reduce(f64::max)
    }
}

impl Agreement {
    /// Whether it holds with a margin.
    pub(super) fn is_ample(&self) -> bool {
        self.changed_classes as f64 <= MARGIN * MOST_CHANGED * self.rows as f64
            && self.error <= MARGIN * MOST_ERROR
    }

    /// The worse parts of the two.
    pub(super) fn and(self, other: Self) -> Self {
        Self {
            rows: self.rows + other.rows,
            changed_classes: self.changed_classes + other.changed_classes,
            error: self.error.max(other.error),
            holds: self.holds && other.holds,
        }
    }
}

/// The least and the greatest.
pub(super) fn extremes(column: ArrayView1<f64>) -> (f64, f64) {
    column.fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), &value| {
        (least.min(value), most.max(value))
    })
}
