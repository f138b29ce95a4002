//! The steps after a classifier's last layer, which run on the host.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis, concatenate};

/// What a classifier does after its last layer, in this order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Postprocess {
    /// Whether each row is turned into probabilities.
    pub softmax: bool,
    /// Whether the Softmax gives their logarithms.
    pub logarithm: bool,
    /// Whether the one output `p` becomes `[1 − p, p]`, as in scikit-learn's models of two classes.
    pub complement: bool,
    /// Whether the place of the greatest score is taken.
    pub argmax: bool,
    /// Whether each score is a label of its own, which a row has if the score is over ½.
    pub multilabel: bool,
    /// The name of each place.
    pub labels: Option<Vec<String>>,
}

impl Postprocess {
    /// The names of its steps.
    pub fn steps(&self) -> Vec<&'static str> {
        let steps = [
            (self.softmax, if self.logarithm { "LogSoftmax" } else { "Softmax" }),
            (self.complement, "the other class's probability"),
            (self.argmax, "ArgMax"),
            (self.multilabel, "a threshold for each label"),
            (self.labels.is_some(), "label look-up"),
        ];
        steps.into_iter().filter_map(|(has, name)| has.then_some(name)).collect()
    }

    /// The model's scores, from the network's `outputs`.
    pub fn scores(&self, outputs: ArrayView2<f64>) -> Array2<f64> {
        let mut scores = outputs.to_owned();
        for mut row in scores.rows_mut().into_iter().filter(|_| self.softmax) {
            let greatest = row.fold(f64::NEG_INFINITY, |a, &b| a.max(b));
            row -= greatest;
            let total: f64 = row.iter().map(|score| score.exp()).sum();
            if self.logarithm {
                row -= total.ln();
            } else {
                row.mapv_inplace(|score| score.exp() / total);
            }
        }
        if self.complement { concatenate![Axis(1), 1.0 - &scores, scores] } else { scores }
    }

    /// Whether the model is known to be a classifier.
    pub fn has_classes(&self) -> bool {
        *self != Self::default()
    }

    /// For each row of `scores`, the label of the first greatest, or else its place. With several
    /// labels a row, it is a digit for each, as in `101`.
    pub fn classes(&self, scores: ArrayView2<f64>) -> Vec<String> {
        let class = |row: ArrayView1<f64>| {
            if self.multilabel {
                return row.iter().map(|&score| if score > 0.5 { '1' } else { '0' }).collect();
            }
            let place = argmax(row);
            let label = self.labels.as_ref().and_then(|labels| labels.get(place));
            label.cloned().unwrap_or_else(|| place.to_string())
        };
        scores.rows().into_iter().map(class).collect()
    }
}

/// The place of the first greatest.
pub(super) fn argmax(row: ArrayView1<f64>) -> usize {
    (0..row.len()).fold(0, |best, at| if row[at] > row[best] { at } else { best })
}
