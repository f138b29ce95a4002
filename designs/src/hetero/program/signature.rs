//! What a kernel takes.

use serde::de::IntoDeserializer;
use serde::{Deserialize, Deserializer};

use crate::hetero::Scalar;

/// An image holds this, and each parameter, as a list of the fields in their order.
#[derive(Clone, Debug, Deserialize)]
pub(in crate::hetero) struct Signature {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub has_barrier: bool,
    pub required_group: Option<[usize; 2]>,
}

/// A parameter of a [`Kernel`](super::Kernel).
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// What it takes.
    #[serde(deserialize_with = "by_number")]
    pub kind: ParameterKind,
    /// Its type, or that of the numbers that it points to. A pointer to a `struct` has none.
    pub scalar: Option<Scalar>,
    /// The room that one thing which it points to takes, in those numbers: 4 for `float3` and `float4`.
    pub lanes: usize,
}

/// What a [`Parameter`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum ParameterKind {
    /// A number.
    Scalar,
    /// A buffer, as `constant`.
    Constant,
    /// A buffer, as `global const`.
    GlobalConst,
    /// A buffer, as `global`.
    Global,
    /// A size, as `local`.
    Local,
}

fn by_number<'de, D: Deserializer<'de>>(from: D) -> Result<ParameterKind, D::Error> {
    ParameterKind::deserialize(u32::deserialize(from)?.into_deserializer())
}
