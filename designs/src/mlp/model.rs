//! Users' models: a network for the hardware, and post-processing for the host.

use std::collections::BTreeSet;
use std::path::PathBuf;

use ndarray::{Array1, Array2, ArrayView2};

use super::network::{Dense, evaluate};
use super::{Network, Postprocess};

/// A trained model.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// The part for the hardware, with the model's scalings folded in, and rounded to f32.
    pub network: Network,
    /// The part for the host.
    pub postprocess: Postprocess,
    /// What the file left open, and how that was settled.
    pub assumptions: Vec<String>,
    /// The further files that its weights were read from.
    pub data_files: BTreeSet<PathBuf>,
    /// The layers before that rounding.
    pub(super) layers: Vec<Dense>,
    /// For each input, a large offset that the model takes off it, or else 0.
    pub(super) origin: Array1<f64>,
    /// Whether it takes f64. Any other model rounds its inputs to f32.
    pub(super) takes_doubles: bool,
    /// The names of its inputs, if each has one.
    pub(super) names: Vec<String>,
}

impl Model {
    /// The outputs of its last layer for `rows` × inputs, in f64 and with the true activations.
    ///
    /// # Panics
    ///
    /// If the rows have another width than the network's.
    pub fn evaluate(&self, rows: ArrayView2<f64>) -> Array2<f64> {
        evaluate(&self.layers, rows)
    }
}

impl From<Network> for Model {
    fn from(network: Network) -> Self {
        Self {
            origin: Array1::zeros(network.shape().inputs()),
            layers: network.layers().iter().map(|layer| layer.map(f64::from)).collect(),
            network,
            postprocess: Postprocess::default(),
            assumptions: Vec::new(),
            data_files: BTreeSet::new(),
            takes_doubles: false,
            names: Vec::new(),
        }
    }
}
