//! What a kernel takes.

use crate::hetero::Scalar;

#[derive(Clone, Debug)]
pub(in crate::hetero) struct Signature {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub has_barrier: bool,
    pub required_group: Option<[usize; 2]>,
}

/// A parameter of a [`Kernel`](super::Kernel).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// What it takes.
    pub kind: ParameterKind,
    /// Its type, or that of the numbers that it points to. A pointer to a `struct` has none.
    pub scalar: Option<Scalar>,
    /// The room that one thing which it points to takes, in those numbers: 4 for `float3` and `float4`.
    pub lanes: usize,
}

/// What a [`Parameter`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

impl ParameterKind {
    /// In the order of their numbers in an image.
    pub(super) const ALL: [Self; 5] =
        [Self::Scalar, Self::Constant, Self::GlobalConst, Self::Global, Self::Local];
}
