//! Reads state dicts. One holds named tensors and no graph, so the order of its layers and the
//! places of its normalisations are worked out. What stays open is refused.

mod files;
mod order;

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail};
use cyclane_accel::check_range;
use ndarray::{Array1, Array2, ArrayD, Ix1, Ix2};

use super::fold::{Affine, Stack};
use crate::mlp::{Activation, Error, MAX_LAYERS, Model};
use files::StateDict;
pub(super) use files::{npz, safetensors};

/// What a tensor's name may end in, in PyTorch and in Keras.
const ROLES: [&str; 9] = [
    "weight",
    "kernel",
    "bias",
    "gamma",
    "beta",
    "running_mean",
    "running_var",
    "moving_mean",
    "moving_variance",
];
/// What a batch normalisation adds to its variances, unless the model says otherwise.
const PYTORCH_EPSILON: f64 = 1e-5;
const KERAS_EPSILON: f64 = 1e-3;

/// What a state dict, which holds tensors and no graph, leaves open. What is not given here comes
/// from the file's metadata.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Architecture {
    /// As for [`Activation::for_layers`].
    pub activations: Vec<Activation>,
    /// Where a batch normalisation stands, if its name and its means do not tell.
    pub batch_norm: Option<BatchNorm>,
}

/// The place of a batch normalisation in its layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum BatchNorm {
    /// Between the sums and the activation.
    #[value(name = "before")]
    BeforeActivation,
    /// Between the activation and the next layer.
    #[value(name = "after")]
    AfterActivation,
}

/// The tensors that share a name.
struct Module {
    name: String,
    kind: Kind,
}

enum Kind {
    /// The weights are neurons × inputs.
    Dense { weights: Array2<f64>, biases: Array1<f64> },
    /// The gains, biases, means and variances of a batch normalisation.
    Norm { parameters: [Array1<f64>; 4], usual_epsilon: f64 },
}

pub(super) fn read(dict: StateDict, architecture: &Architecture) -> Result<Model> {
    let StateDict { tensors, metadata, has_doubles, .. } = dict;
    let modules = modules(tensors)?;
    let layers = modules.iter().filter(|module| module.is_dense()).count();
    check_range("the number of layers", layers, 1..=MAX_LAYERS)?;
    check_range("its batch normalisations", modules.len() - layers, 0..=layers + 1)?;
    let modules = order::in_order(modules)?;

    let activations = match (&architecture.activations[..], metadata.get("activations")) {
        ([], Some(list)) => list.split(',').map(str::parse).collect::<Result<_, _>>()?,
        ([], None) if layers == 1 => vec![Activation::Linear],
        ([], None) => bail!(Error::NoActivations),
        (given, _) => given.to_vec(),
    };
    let mut activations = Activation::for_layers(&activations, layers)?.into_iter();
    let epsilon = metadata.get("epsilon").map(|text| text.trim().parse::<f64>());
    let epsilon = epsilon.transpose().ok().context("the epsilon in its metadata is no number")?;

    let names = Vec::from_iter(modules.iter().map(|module| format!("{:?}", module.name)));
    let mut assumptions = vec![format!("the layers are in the order {}", names.join(", "))];
    // The last layer's activation is `due` until it is known what comes before it.
    let (mut stack, mut pending, mut due) = (Stack::new(None), Affine::identity(), None);
    for (at, Module { name, kind }) in modules.iter().enumerate() {
        let follows_activation = match (kind, due) {
            (_, None | Some(Activation::Linear)) => false,
            (Kind::Dense { .. }, _) => true,
            (Kind::Norm { parameters: [_, _, means, _], .. }, Some(activation)) => {
                let place = place(&modules, at, means, activation).or(architecture.batch_norm);
                let unknown = || Error::BatchNormPlace { name: name.clone() };
                place.ok_or_else(unknown)? == BatchNorm::AfterActivation
            }
        };
        if let Some(activation) = due.take_if(|_| follows_activation) {
            stack.activate(&pending, activation)?;
            pending = Affine::identity();
        }
        match kind {
            Kind::Dense { weights, biases } => {
                stack.multiply(&pending, weights.view())?;
                (pending, due) = (Affine::identity().plus(biases.view()), activations.next());
            }
            Kind::Norm { parameters, usual_epsilon } => {
                if epsilon.is_none() {
                    assumptions.push(format!("{name:?} has the usual epsilon, {usual_epsilon:e}"));
                }
                pending = pending.normalized(parameters, epsilon.unwrap_or(*usual_epsilon))?;
            }
        }
    }
    match due {
        Some(activation) => stack.activate(&pending, activation)?,
        None => stack.settle(&pending)?,
    }
    Ok(Model { assumptions, takes_doubles: has_doubles, ..stack.finish()? })
}

/// The place of the normalisation `at`, if the file shows it.
fn place(
    modules: &[Module],
    at: usize,
    means: &Array1<f64>,
    activation: Activation,
) -> Option<BatchNorm> {
    let range = match activation {
        Activation::Sigmoid => 0.0..=1.0,
        Activation::Tanh => -1.0..=1.0,
        _ => 0.0..=f64::INFINITY,
    };
    if means.iter().any(|mean| !range.contains(mean)) {
        return Some(BatchNorm::BeforeActivation);
    }
    // In a Sequential, the activation has a number too, and so leaves a gap.
    let index = |at: usize| {
        let name = &modules.get(at)?.name;
        let (parent, index) = name.rsplit_once('.').unwrap_or(("", name));
        Some((parent, u64::from(index.parse::<u32>().ok()?)))
    };
    let has_gap = |at| {
        let ((parent, first), (other, second)) = (index(at)?, index(at + 1)?);
        (parent == other).then_some(second > first + 1)
    };
    match (has_gap(at - 1)?, has_gap(at)) {
        (false, Some(true)) => Some(BatchNorm::BeforeActivation),
        (true, Some(false)) => Some(BatchNorm::AfterActivation),
        _ => None,
    }
}

/// Groups `tensors` by their names.
fn modules(tensors: BTreeMap<String, ArrayD<f64>>) -> Result<Vec<Module>> {
    let mut groups = BTreeMap::<String, BTreeMap<&str, _>>::new();
    for (name, tensor) in tensors {
        let split = |role| {
            let rest = name.strip_suffix(":0").unwrap_or(&name).strip_suffix(role)?;
            Some((if rest.is_empty() { rest } else { rest.strip_suffix(['.', '/', '_'])? }, role))
        };
        let (module, role) =
            ROLES.into_iter().find_map(split).ok_or_else(|| stray(&name, &tensor))?;
        let group = groups.entry(module.to_owned()).or_default();
        if let Some((other, _)) = group.insert(role, (name.clone(), tensor)) {
            bail!("the tensors {other:?} and {name:?} have one place in the model");
        }
    }
    groups.into_iter().map(|(name, tensors)| Module::new(name, tensors)).collect()
}

fn stray(name: &str, tensor: &ArrayD<f64>) -> anyhow::Error {
    anyhow!(
        "the tensor {name:?} of shape {:?} is no part of a dense layer, which has NAME.weight \
         (neurons × inputs) or NAME.kernel (inputs × neurons), and NAME.bias; nor of a batch \
         normalisation, which has running means and variances",
        tensor.shape()
    )
}

impl Module {
    /// From `tensors` by their roles, each with its whole name.
    fn new(name: String, mut tensors: BTreeMap<&str, (String, ArrayD<f64>)>) -> Result<Self> {
        let is_keras = tensors.contains_key("kernel") || tensors.contains_key("moving_mean");
        let mut take = |roles: &[&str], rank: usize| {
            let has_rank =
                |role: &&&str| tensors.get(**role).is_some_and(|own| own.1.ndim() == rank);
            let role = roles.iter().find(has_rank)?;
            tensors.remove(*role).map(|(_, tensor)| tensor)
        };
        let weights =
            take(&["kernel", "weight"], 2).and_then(|own| own.into_dimensionality::<Ix2>().ok());
        let mut list = |roles: &[&str]| take(roles, 1)?.into_dimensionality::<Ix1>().ok();
        let biases = list(&["bias", "beta"]);

        let kind = if let Some(weights) = weights {
            let weights = if is_keras { weights.reversed_axes() } else { weights };
            let (neurons, given) = (weights.nrows(), biases.as_ref().map(Array1::len));
            if let Some(given) = given.filter(|&given| given != neurons) {
                bail!("the layer {name:?} has {neurons} neurons, but {given} biases");
            }
            let biases = biases.unwrap_or_else(|| Array1::zeros(1));
            Some(Kind::Dense { weights, biases })
        } else if let Some(variances) = list(&["running_var", "moving_variance"])
            && let Some(means) = list(&["running_mean", "moving_mean"])
        {
            let gains = list(&["weight", "gamma"]).unwrap_or_else(|| Array1::ones(means.len()));
            let biases = biases.unwrap_or_else(|| Array1::zeros(means.len()));
            let parameters = [gains, biases, means, variances];
            if parameters.iter().any(|own| own.len() != parameters[0].len()) {
                bail!("the tensors of the batch normalisation {name:?} differ in their lengths");
            }
            let usual_epsilon = if is_keras { KERAS_EPSILON } else { PYTORCH_EPSILON };
            Some(Kind::Norm { parameters, usual_epsilon })
        } else {
            None
        };
        match (kind, tensors.values().next()) {
            (_, Some((name, tensor))) => Err(stray(name, tensor)),
            (Some(kind), None) => Ok(Self { name, kind }),
            (None, None) => bail!("the layer {name:?} has biases but no weights"),
        }
    }

    fn is_dense(&self) -> bool {
        matches!(self.kind, Kind::Dense { .. })
    }

    fn takes(&self) -> usize {
        match &self.kind {
            Kind::Dense { weights, .. } => weights.ncols(),
            Kind::Norm { parameters, .. } => parameters[0].len(),
        }
    }

    fn gives(&self) -> usize {
        match &self.kind {
            Kind::Dense { weights, .. } => weights.nrows(),
            Kind::Norm { .. } => self.takes(),
        }
    }
}
