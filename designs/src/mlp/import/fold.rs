//! Folds a model's scalings, such as batch normalisation, into its dense layers. All of it is done
//! in f64, so that a bias which cancels a large offset keeps its small remainder.

use anyhow::{Context, Result, bail};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, array};

use super::reserve;
use crate::mlp::network::{Dense, check_width};
use crate::mlp::{Activation, Error, Model, Network};

/// A model that shifts an input by more than this would lose 10 bits of it to an f32 bias.
const LARGE_SHIFT: f64 = 1024.0;

/// What has been done to each column of some values since the last layer.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Affine {
    /// Where each column comes from, unless all are in their places.
    sources: Option<Vec<usize>>,
    /// Each of these has one number for all columns, or one for each.
    factors: Array1<f64>,
    terms: Array1<f64>,
}

/// `factor · values[source] + term`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Column {
    pub source: usize,
    pub factor: f64,
    pub term: f64,
}

impl Affine {
    pub fn identity() -> Self {
        Self { sources: None, factors: array![1.0], terms: array![0.0] }
    }

    pub fn is_identity(&self) -> bool {
        self.sources.is_none()
            && self.factors.iter().all(|&factor| factor == 1.0)
            && self.terms.iter().all(|&term| term == 0.0)
    }

    /// This, followed by a product.
    pub fn times(&self, factors: ArrayView1<f64>) -> Result<Self> {
        if let Some(column) = factors.iter().position(|factor| !factor.is_finite()) {
            bail!(
                "column {column} is scaled by {}; a divisor is 0, or a variance is negative",
                factors[column]
            );
        }
        let (factors, terms) = (&self.factors * &factors, &self.terms * &factors);
        Ok(Self { sources: self.sources.clone(), factors, terms })
    }

    /// This, followed by a sum.
    pub fn plus(&self, terms: ArrayView1<f64>) -> Self {
        Self { terms: &self.terms + &terms, ..self.clone() }
    }

    /// This, followed by a batch normalisation.
    pub fn normalized(
        &self,
        [gains, biases, means, variances]: &[Array1<f64>; 4],
        epsilon: f64,
    ) -> Result<Self> {
        let factors = gains / &(variances + epsilon).sqrt();
        Ok(self.plus((-means).view()).times(factors.view())?.plus(biases.view()))
    }

    /// Its columns, when it is applied to `width` values.
    fn columns(&self, width: usize) -> Vec<Column> {
        let column = |at: usize| Column {
            source: self.sources.as_ref().map_or(at, |sources| sources[at]),
            factor: self.factors[at % self.factors.len()],
            term: self.terms[at % self.terms.len()],
        };
        (0..self.sources.as_ref().map_or(width, Vec::len)).map(column).collect()
    }

    pub fn of(columns: &[Column]) -> Result<Self> {
        check_width(columns.len())?;
        Ok(Self {
            sources: Some(columns.iter().map(|column| column.source).collect()),
            factors: columns.iter().map(|column| column.factor).collect(),
            terms: columns.iter().map(|column| column.term).collect(),
        })
    }
}

/// The layers so far. Each step takes the scaling that is `pending` on the last one's outputs.
pub(super) struct Stack {
    layers: Vec<Dense>,
    /// The last layer's neurons, or else the model's inputs if their number is known.
    width: Option<usize>,
    /// The inputs that the model shifts far, each with the value that it moves to 0.
    origin: Vec<(usize, f64)>,
    weights: usize,
}

impl Stack {
    pub fn new(inputs: Option<usize>) -> Self {
        Self { layers: Vec::new(), width: inputs, origin: Vec::new(), weights: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.layers.is_empty()
    }

    /// The values in a row after `pending`, if that is known.
    pub fn width(&self, pending: &Affine) -> Option<usize> {
        let implied = pending.factors.len().max(pending.terms.len());
        pending.sources.as_ref().map(Vec::len).or(self.width).or((implied > 1).then_some(implied))
    }

    pub fn columns(&self, pending: &Affine) -> Result<Vec<Column>> {
        let unknown = "the number of inputs is not known; export the model with their shape";
        Ok(pending.columns(self.width.context(unknown)?))
    }

    /// Adds a linear layer, with `weights` of neurons × inputs.
    pub fn multiply(&mut self, pending: &Affine, weights: ArrayView2<f64>) -> Result<()> {
        let (neurons, takes) = weights.dim();
        check_width(neurons).and(check_width(takes))?;
        if let Some(given) = self.width(pending).filter(|&given| given != takes) {
            bail!(Error::Chain { layer: self.layers.len() + 1, takes, given });
        }
        self.width.get_or_insert(takes);
        let columns = if self.ends_in_sums() {
            self.settle(pending)?;
            self.columns(&Affine::identity())?
        } else {
            self.columns(pending)?
        };
        let layer = self.push(neurons, &columns)?;
        for (weights, column) in weights.columns().into_iter().zip(columns) {
            layer.weights.column_mut(column.source).scaled_add(column.factor, &weights);
            layer.biases.scaled_add(column.term, &weights);
        }
        Ok(())
    }

    pub fn activate(&mut self, pending: &Affine, activation: Activation) -> Result<()> {
        self.sums(pending)?.activation = activation;
        Ok(())
    }

    /// Makes `pending` part of the layers.
    pub fn settle(&mut self, pending: &Affine) -> Result<()> {
        if pending.is_identity() { Ok(()) } else { self.sums(pending).map(drop) }
    }

    pub fn finish(self) -> Result<Model> {
        let network = Network::rounded(&self.layers)?;
        let mut model = Model { layers: self.layers, ..network.into() };
        self.origin.into_iter().for_each(|(input, value)| model.origin[input] = value);
        Ok(model)
    }

    fn ends_in_sums(&self) -> bool {
        self.layers.last().is_some_and(|layer| layer.activation == Activation::Linear)
    }

    /// A last, linear layer that gives the values after `pending`. A scaling cannot move back
    /// through an activation, so there it becomes a layer of its own.
    fn sums(&mut self, pending: &Affine) -> Result<&mut Dense> {
        let columns = self.columns(pending)?;
        let Some(last) = self.layers.pop_if(|last| last.activation == Activation::Linear) else {
            let layer = self.push(columns.len(), &columns)?;
            for (neuron, column) in columns.iter().enumerate() {
                layer.weights[[neuron, column.source]] = column.factor;
                layer.biases[neuron] = column.term;
            }
            return Ok(layer);
        };
        self.weights -= last.weights.len();
        self.width = Some(last.weights.ncols());
        let layer = self.push(columns.len(), &[])?;
        for (neuron, &Column { source, factor, term }) in columns.iter().enumerate() {
            layer.weights.row_mut(neuron).assign(&(&last.weights.row(source) * factor));
            layer.biases[neuron] = last.biases[source] * factor + term;
        }
        Ok(layer)
    }

    /// Adds a linear layer of zeros, into which `columns` are about to be folded.
    fn push(&mut self, neurons: usize, columns: &[Column]) -> Result<&mut Dense> {
        let inputs = self.width.replace(neurons).expect("the columns were counted");
        reserve(&mut self.weights, neurons.saturating_mul(inputs))?;
        if self.layers.is_empty() {
            let far =
                columns.iter().filter(|own| own.term.abs() > LARGE_SHIFT && own.factor != 0.0);
            self.origin.extend(far.map(|own| (own.source, -own.term / own.factor)));
        }
        self.layers.push(Dense {
            weights: Array2::zeros((neurons, inputs)),
            biases: Array1::zeros(neurons),
            activation: Activation::Linear,
        });
        Ok(self.layers.last_mut().expect("it was just added"))
    }
}
