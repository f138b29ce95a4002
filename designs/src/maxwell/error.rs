//! What can go wrong.

use std::ops::RangeInclusive;

use cyclane_accel::OutOfRange;
use cyclane_accel::job::Failure;

/// Bad input. A driver gives it as the cause of a [`Failure::Input`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    /// A number is out of its range.
    #[error("{0}")]
    Range(#[from] OutOfRange),

    /// The file is no mesh, or one without volumes.
    #[error("{0}")]
    NoMesh(&'static str),

    /// It is Gmsh's, in a form that is not read.
    #[error("the Gmsh file is {0}; save it as version 4.1 or 2.2, in ASCII and in one piece")]
    Gmsh(String),

    /// The file ends too soon.
    #[error("the file is cut off: it ends before the end of its {0}; write or copy it again")]
    CutOff(&'static str),

    /// A line is not what the format has there.
    #[error("line {line}: {fault}")]
    Syntax { line: usize, fault: String },

    /// An element is no straight tetrahedron, has a bad vertex, or has no volume.
    #[error("element {element} {fault}")]
    Element { element: usize, fault: String },

    /// Elements fill the same space.
    #[error(
        "{place}: the elements {elements:?} overlap; fragment the volumes (BooleanFragments in Gmsh), \
         and mesh again"
    )]
    Overlap { place: String, elements: [usize; 2] },

    /// Elements touch without sharing a face, where no wall is marked.
    #[error(
        "{place}, but the elements {elements:?} are not joined, so a wall would stand between them; \
         fragment the volumes (BooleanFragments in Gmsh), and mesh again, or mark that face as a \
         surface named \"wall\""
    )]
    Unjoined { place: String, elements: [usize; 2] },

    /// A conductor is not made of the elements' faces.
    #[error(
        "a surface that is marked as a wall passes through region {region} at element {element}, and \
         is no face of it; fragment the volumes with the surface (BooleanFragments in Gmsh), and mesh \
         again"
    )]
    LooseWall { element: usize, region: String },

    /// The name of an outer surface asks for a boundary that the solver lacks.
    #[error(
        "the surface {0:?} would reflect, as the solver's only boundary is a conducting wall; if that \
         is meant, name the surface \"pec\", and to absorb, line it with a region that has sigma and \
         sigma-m"
    )]
    Boundary(String),

    /// A Gmsh file pairs surfaces.
    #[error(
        "the mesh has periodic surfaces, but the solver's only boundary is a conducting wall; if that \
         is meant, remove the file's $Periodic section"
    )]
    Periodic,

    /// The mesh has no such region.
    #[error("the mesh has no region {wanted:?}; it has {known}")]
    Region { wanted: String, known: String },

    /// The fields would grow without bound.
    #[error(
        "a time step of {step:.3e} is unstable on this mesh at this order, as the fields would grow \
         without bound; {safe_steps} steps to the same time are safe"
    )]
    Unstable { step: f64, safe_steps: u64 },

    /// A constant of the problem has no `f32`.
    #[error(
        "{0:e} is too large for the hardware's f32; choose units in which the problem is near 1"
    )]
    TooLarge(f64),

    /// The fields do not fit the mesh.
    #[error("there are fields for {given} nodes, but the mesh has {nodes}")]
    Fields { given: usize, nodes: usize },

    /// A board would have nothing to do.
    #[error(
        "{elements} elements cannot be split over {boards} boards; take fewer, or a finer mesh"
    )]
    Split { elements: usize, boards: usize },

    /// The builder refused.
    #[error(transparent)]
    Build(#[from] cyclane_hdl::Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::input(error)
    }
}

/// As [`check_range`](cyclane_accel::check_range), with exponents in the message.
pub(super) fn check_real(name: &str, value: f64, range: RangeInclusive<f64>) -> Result<(), Error> {
    let allowed = format!("from {:?} to {:?}", range.start(), range.end());
    let refusal = || OutOfRange::new(name, format!("{value:?}"), allowed).into();
    range.contains(&value).then_some(()).ok_or_else(refusal)
}

/// The cause of a [`Failure::Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the link on port {port} of board {board} is down; check its cable, and reset all the boards"
)]
#[allow(missing_docs, reason = "the message explains its fields")]
pub struct LinkDown {
    pub board: usize,
    pub port: usize,
}
