//! What can go wrong.

use std::ops::RangeInclusive;

use cyclane_accel::OutOfRange;
use cyclane_accel::job::Failure;

/// Bad input. A driver gives it as the cause of a [`Failure::Input`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    /// A Gmsh file has only points, lines and surfaces.
    #[error(
        "the file has no tetrahedra; mesh in 3D (gmsh -3), and if there are physical groups, put \
         each volume in one"
    )]
    NoVolume,

    /// A number is out of its range.
    #[error("{0}")]
    Range(#[from] OutOfRange),

    /// The file is neither Gambit's nor Gmsh's.
    #[error(
        "it is no mesh: a Gambit file starts with CONTROL INFO, and a Gmsh file with $MeshFormat"
    )]
    UnknownFormat,

    /// It is Gmsh's, in a form that is not read.
    #[error("the Gmsh file is {0}; save it as version 4.1 or 2.2, in ASCII and in one piece")]
    Gmsh(String),

    /// The file ends too soon.
    #[error("the file is cut off: it ends before the end of its {0}; write or copy it again")]
    CutOff(&'static str),

    /// A line is not what the format has there.
    #[error("line {line}: {fault}")]
    Syntax { line: usize, fault: String },

    /// An element is no straight tetrahedron.
    #[error("element {element} is {kind}; mesh with first-order tetrahedra alone")]
    Kind { element: usize, kind: String },

    /// An element has a bad vertex.
    #[error(
        "element {0} has a vertex that is missing, or whose coordinates are not all below 1e30"
    )]
    Vertex(usize),

    /// An element has no volume.
    #[error("element {0} is flat: its four vertices lie in one plane; mesh that part again")]
    Flat(usize),

    /// Elements fill the same space.
    #[error(
        "{} at {}: the elements {:?} overlap; fragment the volumes (BooleanFragments in Gmsh), and \
         mesh again",
        .0.subject("overlaps itself", "overlap"), .0.place(), .0.elements
    )]
    Overlap(Clash),

    /// Elements touch without sharing a face, where no wall is marked.
    #[error(
        "{} at {}, but the elements {:?} are not joined, so a wall would stand between them; \
         fragment the volumes (BooleanFragments in Gmsh), and mesh again, or mark that face as a \
         surface named \"wall\"",
        .0.subject("touches itself", "touch"), .0.place(), .0.elements
    )]
    Unjoined(Clash),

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

/// Two elements that do not fit together.
#[derive(Debug)]
#[non_exhaustive]
pub struct Clash {
    /// Their labels.
    pub elements: [usize; 2],
    /// The number and the name of each one's region.
    pub regions: [String; 2],
    /// The centre of the smaller.
    pub near: [f64; 3],
}

impl Clash {
    /// The regions, and the verb for `one` or for `two`.
    fn subject(&self, one: &str, two: &str) -> String {
        match &self.regions {
            [a, b] if a == b => format!("region {a} {one}"),
            [a, b] => format!("the regions {a} and {b} {two}"),
        }
    }

    fn place(&self) -> String {
        let four_digits = |x: f64| format!("{x:.3e}").parse().unwrap_or(x);
        let [x, y, z] = self.near.map(four_digits);
        format!("about ({x:?}, {y:?}, {z:?})")
    }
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
