//! Dense networks, in real numbers.

use std::fmt;
use std::str::FromStr;

use clap::ValueEnum;
use cyclane_accel::data::npy;
use cyclane_accel::{OutOfRange, check_range};
use cyclane_ip::sigmoid::Function;
use ndarray::{Array1, Array2, ArrayView2};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Error, MAX_LAYERS, MAX_WIDTH};

/// What a neuron makes of its sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, ValueEnum)]
#[non_exhaustive]
pub enum Activation {
    /// The logistic function.
    #[value(alias = "logistic")]
    Sigmoid,
    /// The hyperbolic tangent.
    Tanh,
    /// The sum, or zero if it is negative.
    Relu,
    /// The sum itself.
    #[value(aliases = ["identity", "none"])]
    Linear,
}

impl Activation {
    /// The function that a table of segments stands for, if it takes one.
    pub(super) fn curve(self) -> Option<Function> {
        match self {
            Self::Sigmoid => Some(Function::Logistic),
            Self::Tanh => Some(Function::Tanh),
            Self::Relu | Self::Linear => None,
        }
    }

    fn at(self, sum: f64) -> f64 {
        match self.curve() {
            Some(function) => function.at(sum),
            None if self == Self::Relu => sum.max(0.0),
            None => sum,
        }
    }

    /// One for each of `layers`, from a list that has either that many, or one for all hidden
    /// layers. In that case the output layer is linear.
    pub fn for_layers(list: &[Self], layers: usize) -> Result<Vec<Self>, Error> {
        match list {
            _ if list.len() == layers => Ok(list.to_vec()),
            &[hidden] => Ok((1..layers).map(|_| hidden).chain([Self::Linear]).collect()),
            _ => Err(Error::Activations { given: list.len(), layers }),
        }
    }
}

impl FromStr for Activation {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        ValueEnum::from_str(name.trim(), true).map_err(|_| Error::UnknownActivation(name.into()))
    }
}

impl fmt::Display for Activation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// All that the hardware depends on: the sizes and the activations.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    sizes: Vec<usize>,
    activations: Vec<Activation>,
}

impl Shape {
    /// `sizes` counts the inputs, and then each layer's neurons. `activations` is as for
    /// [`Activation::for_layers`].
    pub fn new(sizes: &[usize], activations: &[Activation]) -> Result<Self, Error> {
        let layers = sizes.len().saturating_sub(1);
        check_range("the number of layers", layers, 1..=MAX_LAYERS)?;
        sizes.iter().copied().try_for_each(check_width)?;
        Ok(Self {
            sizes: sizes.to_vec(),
            activations: Activation::for_layers(activations, layers)?,
        })
    }

    /// 27-40-50-70-1200, with sigmoids and a linear output: the acoustic model of Li Shen (2008).
    pub fn published() -> Self {
        Self::new(&[27, 40, 50, 70, 1200], &[Activation::Sigmoid]).expect("it is within the limits")
    }

    /// The number of inputs, and then that of each layer's neurons.
    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    /// One for each layer.
    pub fn activations(&self) -> &[Activation] {
        &self.activations
    }

    /// The values in a row of inputs.
    pub fn inputs(&self) -> usize {
        self.sizes[0]
    }

    /// The values in a row of results.
    pub fn outputs(&self) -> usize {
        self.sizes[self.sizes.len() - 1]
    }
}

/// Refuses a `count` of inputs or neurons that no layer can have.
pub(super) fn check_width(count: usize) -> Result<(), OutOfRange> {
    check_range("the number of a layer's inputs or neurons", count, 1..=MAX_WIDTH)
}

/// Refuses rows that a network which `takes` this many inputs cannot be given.
pub(super) fn check_rows(
    takes: usize,
    rows: ArrayView2<impl Copy + Into<f64>>,
) -> Result<(), Error> {
    if rows.ncols() != takes {
        return Err(Error::Width { given: rows.ncols(), takes });
    }
    match rows.indexed_iter().find(|&(_, &value)| !(value.into() as f32).is_finite()) {
        Some(((row, input), &value)) => Err(Error::Input { row, input, value: value.into() }),
        None => Ok(()),
    }
}

/// As `27-40-50-70-1200`.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.sizes.iter().map(usize::to_string)).join("-"))
    }
}

/// `activation(weights · x + biases)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer<T = f32> {
    /// Neurons × inputs.
    pub weights: Array2<T>,
    /// One for each neuron.
    pub biases: Array1<T>,
    /// What follows the sum.
    pub activation: Activation,
}

/// A layer before it is rounded to f32.
pub(super) type Dense = Layer<f64>;

impl<T: Copy + Into<f64>> Layer<T> {
    /// Its outputs for `rows` of inputs, in f64 and with the true activation.
    pub(super) fn evaluate(&self, rows: ArrayView2<f64>) -> Array2<f64> {
        let Layer { weights, biases, activation } = self.map(T::into);
        (rows.dot(&weights.t()) + &biases).mapv_into(|sum| activation.at(sum))
    }

    pub(super) fn map<U>(&self, convert: impl Fn(T) -> U) -> Layer<U> {
        let (weights, biases) = (self.weights.mapv(&convert), self.biases.mapv(&convert));
        Layer { weights, biases, activation: self.activation }
    }
}

/// What `layers` make of `rows`, one after the other.
pub(super) fn evaluate(
    layers: &[Layer<impl Copy + Into<f64>>],
    rows: ArrayView2<f64>,
) -> Array2<f64> {
    layers.iter().fold(rows.to_owned(), |rows, layer| layer.evaluate(rows.view()))
}

/// Layers that fit one another, and whose parameters are finite.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    shape: Shape,
    layers: Vec<Layer>,
}

impl Network {
    /// The network of `layers`, the first of which takes the inputs.
    pub fn new(layers: Vec<Layer>) -> Result<Self, Error> {
        let mut sizes = Vec::from_iter(layers.first().map(|first| first.weights.ncols()));
        for (Layer { weights, biases, .. }, layer) in layers.iter().zip(1..) {
            let (given, (neurons, takes)) = (sizes[layer - 1], weights.dim());
            if takes != given {
                return Err(Error::Chain { layer, takes, given });
            }
            if biases.len() != neurons {
                return Err(Error::Biases { layer, neurons, biases: biases.len() });
            }
            let is_bad = |value: &f32| !value.is_finite();
            if let Some(((neuron, input), &value)) = weights.indexed_iter().find(|w| is_bad(w.1)) {
                let parameter = format!("the weight of neuron {neuron} for input {input}");
                return Err(Error::NotFinite { layer, parameter, value });
            }
            if let Some((neuron, &value)) = biases.indexed_iter().find(|bias| is_bad(bias.1)) {
                let parameter = format!("the bias of neuron {neuron}");
                return Err(Error::NotFinite { layer, parameter, value });
            }
            sizes.push(neurons);
        }
        let activations = Vec::from_iter(layers.iter().map(|layer| layer.activation));
        Ok(Self { shape: Shape::new(&sizes, &activations)?, layers })
    }

    /// The network of `layers`, rounded to f32.
    pub(super) fn rounded(layers: &[Dense]) -> Result<Self, Error> {
        Self::new(layers.iter().map(|layer| layer.map(|number| number as f32)).collect())
    }

    /// Untrained parameters, drawn so that sums have a spread of about 1 and reach the curved part
    /// of a sigmoid.
    pub fn seeded(shape: &Shape, seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let layer = |(sizes, &activation): (&[usize], _)| {
            let reach = 3.0 / (sizes[0] as f32).sqrt();
            let weight = || rng.random_range(-reach..reach);
            let weights = Array2::from_shape_simple_fn((sizes[1], sizes[0]), weight);
            let biases = Array1::from_shape_simple_fn(sizes[1], || rng.random_range(-1.0..1.0));
            Layer { weights, biases, activation }
        };
        let layers = shape.sizes.windows(2).zip(&shape.activations).map(layer).collect();
        Self { shape: shape.clone(), layers }
    }

    /// Its sizes and activations.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Its layers.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// Its outputs for `rows` × inputs, in f64 and with the true activations.
    ///
    /// # Panics
    ///
    /// If the rows have another width than the network's.
    pub fn evaluate(&self, rows: ArrayView2<f32>) -> Array2<f64> {
        evaluate(&self.layers, rows.mapv(f64::from).view())
    }
}

/// `rows` × `inputs` numbers from −1 to 1.
pub fn seeded_rows(rows: usize, inputs: usize, seed: u64) -> Result<Array2<f32>, Error> {
    check_range("rows", rows, 1..=npy::MAX_ELEMENTS / inputs.max(1))?;
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(1);
    Ok(Array2::from_shape_simple_fn((rows, inputs), || rng.random_range(-1.0..1.0)))
}
