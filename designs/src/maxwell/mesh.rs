//! Meshes of tetrahedra: their geometry, and which faces meet.

mod bvh;
mod contact;
mod cube;
mod gambit;
mod gmsh;
mod solid;
mod text;
mod walls;

use std::array::from_fn;
use std::collections::{BTreeMap, BTreeSet};

use cyclane_accel::check_range;
use cyclane_import::text::decode;
use glam::DVec3;

pub(super) use self::cube::kuhn;
use self::walls::{Mark, Marks, sorted};
use super::element::View;
use super::error::check_real;
use super::{Error, ReferenceElement};

/// The most elements in a mesh.
pub const MAX_ELEMENTS: usize = 1 << 24;
/// The most nodes in a problem.
pub const MAX_NODES: usize = 1 << 27;
/// An element is flat if six times its volume is less than this, over the cube of its longest edge.
const FLATNESS: f64 = 1e-9;

/// An element, as a file or a program gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tetrahedron {
    /// Its number, for messages.
    pub label: usize,
    /// Indices of vertices, in any order.
    pub vertices: [usize; 4],
    /// The number of its region.
    pub region: u32,
}

/// Tetrahedra that meet face to face. A face that no other element shares is a conducting wall, and so
/// is one that is [marked](Self::with_walls).
#[derive(Clone, Debug, PartialEq)]
pub struct Mesh {
    vertices: Vec<[f64; 3]>,
    elements: Vec<Tetrahedron>,
    neighbours: Vec<[Option<Neighbour>; 4]>,
    regions: BTreeMap<u32, String>,
    mended: usize,
    inner_walls: usize,
}

/// The other side of a face. In `view`, its nodes lie on those of this side's own view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Neighbour {
    pub element: u32,
    pub view: View,
}

/// The shape of an element.
pub(super) struct Geometry {
    pub volume: f64,
    /// The gradient of each barycentric coordinate.
    pub gradients: [DVec3; 4],
}

impl Geometry {
    /// The outward normal of `face`, and its area over the element's volume.
    pub fn face(&self, face: usize) -> (DVec3, f64) {
        let steepness = self.gradients[face].length();
        (self.gradients[face] / -steepness, 3.0 * steepness)
    }
}

impl Mesh {
    /// Joins `elements` at the faces that they share, and mends those that are inverted. Regions need
    /// not be among `names`.
    ///
    /// # Errors
    ///
    /// There are no elements or too many, one is flat, two overlap, or two touch without sharing the
    /// vertices of a face.
    pub fn new(
        vertices: Vec<[f64; 3]>,
        elements: Vec<Tetrahedron>,
        names: &BTreeMap<u32, String>,
    ) -> Result<Self, Error> {
        Self::with_walls(vertices, elements, names, &[])
    }

    /// As [`new`](Self::new), with conducting `walls`, each the vertices of a face. Elements may touch
    /// there, and are not joined.
    pub fn with_walls(
        vertices: Vec<[f64; 3]>,
        elements: Vec<Tetrahedron>,
        names: &BTreeMap<u32, String>,
        walls: &[[usize; 3]],
    ) -> Result<Self, Error> {
        let mut marks = Marks::default();
        for &wall in walls {
            check_range("a wall's vertex", sorted(wall)[2], 0..=vertices.len().saturating_sub(1))?;
            marks.add(wall, Mark::Conductor);
        }
        Self::joined(vertices, elements, names, &marks)?.checked(&marks)
    }

    fn checked(self, marks: &Marks) -> Result<Self, Error> {
        self.check_contacts(marks)?;
        self.check_boundaries(marks)?;
        Ok(self)
    }

    fn joined(
        vertices: Vec<[f64; 3]>,
        elements: Vec<Tetrahedron>,
        names: &BTreeMap<u32, String>,
        marks: &Marks,
    ) -> Result<Self, Error> {
        check_size(elements.len(), ReferenceElement::of_order(1)?)?;
        let numbers = BTreeSet::from_iter(elements.iter().map(|element| element.region));
        let named = |region| (region, names.get(&region).cloned().unwrap_or_default());
        let regions = numbers.into_iter().map(named).collect();
        let mut mesh =
            Self { vertices, elements, neighbours: Vec::new(), regions, mended: 0, inner_walls: 0 };
        (0..mesh.elements.len()).try_for_each(|element| mesh.orient(element))?;
        mesh.neighbours = mesh.connect(marks)?;
        Ok(mesh)
    }

    /// Reads a Gambit neutral file, or a Gmsh file of version 2 or 4.1 in ASCII, whichever `file` is.
    pub fn parse(file: &[u8]) -> Result<Self, Error> {
        Self::parse_for(file, ReferenceElement::of_order(1)?)
    }

    /// As [`parse`](Self::parse), but first refuses a mesh that is too large for the order of `element`.
    pub fn parse_for(file: &[u8], element: &ReferenceElement) -> Result<Self, Error> {
        // Titles and names are often in Latin-1. A malformed byte is refused in any number.
        let text = decode(file).unwrap_or_else(|error| error.into_lossy().into());
        let starts = |mark: &str| text::Lines::new(&text).take(100).any(|line| line.starts(mark));
        if starts("$MeshFormat") {
            gmsh::parse(&text, element)
        } else if starts("CONTROL INFO") {
            gambit::parse(&text, element)
        } else {
            Err(Error::NoMesh(
                "it is no mesh: a Gambit file starts with CONTROL INFO, and a Gmsh file with $MeshFormat",
            ))
        }
    }

    /// The mesh with every coordinate multiplied by `factor`.
    pub fn scaled(mut self, factor: f64) -> Result<Self, Error> {
        check_real("scale", factor, 1e-12..=1e12)?;
        self.vertices.iter_mut().flatten().for_each(|coordinate| *coordinate *= factor);
        Ok(self)
    }

    /// The elements, in the order in which they were given.
    pub fn elements(&self) -> &[Tetrahedron] {
        &self.elements
    }

    /// The vertices.
    pub fn vertices(&self) -> &[[f64; 3]] {
        &self.vertices
    }

    /// The number and the name of each region that has elements. A name may be empty.
    pub fn regions(&self) -> &BTreeMap<u32, String> {
        &self.regions
    }

    /// How many elements were inverted, and had two vertices swapped.
    pub fn mended(&self) -> usize {
        self.mended
    }

    /// How many faces two elements share, and yet are walls, because they are marked so.
    pub fn inner_walls(&self) -> usize {
        self.inner_walls
    }

    /// The least and the greatest coordinate along each axis.
    pub fn bounds(&self) -> [[f64; 2]; 3] {
        from_fn(|axis| {
            let used = self.elements.iter().flat_map(|element| element.vertices);
            bvh::range(used.map(|vertex| self.vertices[vertex][axis]))
        })
    }

    /// The number of `region`, with its name if it has one.
    pub(super) fn region_name(&self, region: u32) -> String {
        match self.regions[&region].as_str() {
            "" => region.to_string(),
            name => format!("{region} ({name:?})"),
        }
    }

    pub(super) fn corners(&self, element: usize) -> [DVec3; 4] {
        self.elements[element].vertices.map(|vertex| self.vertices[vertex].into())
    }

    /// The point of `element` at which its vertices have `weights`.
    pub(super) fn point(&self, element: usize, weights: [f64; 4]) -> [f64; 3] {
        let corners = self.corners(element);
        (0..4).map(|vertex| corners[vertex] * weights[vertex]).sum::<DVec3>().into()
    }

    pub(super) fn geometry(&self, element: usize) -> Geometry {
        let [origin, a, b, c] = self.corners(element);
        let (a, b, c) = (a - origin, b - origin, c - origin);
        let determinant = a.dot(b.cross(c));
        let [r, s, t] = [b.cross(c), c.cross(a), a.cross(b)].map(|area| area / determinant);
        Geometry { volume: determinant / 6.0, gradients: [-(r + s + t), r, s, t] }
    }

    /// What lies behind each face of `element`, unless that is a wall.
    pub(super) fn neighbours(&self, element: usize) -> [Option<Neighbour>; 4] {
        self.neighbours[element]
    }

    /// The element and the face of each wall.
    pub(super) fn walls(&self) -> impl Iterator<Item = (usize, usize)> {
        let sides = self.neighbours.as_flattened().iter().enumerate();
        sides.filter(|(_, neighbour)| neighbour.is_none()).map(|(side, _)| (side / 4, side % 4))
    }

    fn orient(&mut self, element: usize) -> Result<(), Error> {
        let Tetrahedron { label, vertices, .. } = self.elements[element];
        let refuse = |fault: &str| Err(Error::Element { element: label, fault: fault.into() });
        let is_sound = |&vertex: &usize| {
            self.vertices.get(vertex).is_some_and(|point| point.iter().all(|x| x.abs() < 1e30))
        };
        if !vertices.iter().all(is_sound) {
            return refuse(
                "has a vertex that is missing, or whose coordinates are not all below 1e30",
            );
        }
        let [origin, a, b, c] = self.corners(element);
        let edges = [a - origin, b - origin, c - origin, b - a, c - a, c - b];
        let longest = edges.into_iter().map(DVec3::length).fold(0.0, f64::max);
        let determinant = edges[0].dot(edges[1].cross(edges[2]));
        if determinant.abs() <= FLATNESS * longest.powi(3) {
            return refuse("is flat: its four vertices lie in one plane; mesh that part again");
        } else if determinant < 0.0 {
            self.elements[element].vertices.swap(0, 1);
            self.mended += 1;
        }
        Ok(())
    }

    /// The vertices of a face, in the order of its own view.
    fn face(&self, element: usize, face: usize) -> [usize; 3] {
        View::own(face).corners().map(|corner| self.elements[element].vertices[corner])
    }

    /// Where two elements are at fault, with the verb for `one` region or for `two`, and their labels.
    fn clash(&self, mut pair: [usize; 2], one: &str, two: &str) -> (String, [usize; 2]) {
        pair.sort_unstable();
        let subject = match pair.map(|element| self.region_name(self.elements[element].region)) {
            [a, b] if a == b => format!("region {a} {one}"),
            [a, b] => format!("the regions {a} and {b} {two}"),
        };
        let [a, b] = pair.map(|element| self.geometry(element).volume);
        let four_digits = |x: f64| format!("{x:.3e}").parse().unwrap_or(x);
        let [x, y, z] = self.point(pair[usize::from(b < a)], [0.25; 4]).map(four_digits);
        let labels = pair.map(|element| self.elements[element].label);
        (format!("{subject} at about ({x:?}, {y:?}, {z:?})"), labels)
    }

    fn overlap(&self, pair: [usize; 2]) -> Error {
        let (place, elements) = self.clash(pair, "overlaps itself", "overlap");
        Error::Overlap { place, elements }
    }

    fn connect(&mut self, marks: &Marks) -> Result<Vec<[Option<Neighbour>; 4]>, Error> {
        let key = |side: usize| (sorted(self.face(side / 4, side % 4)), side);
        let mut sides = Vec::from_iter((0..4 * self.elements.len()).map(key));
        sides.sort_unstable();

        let mut neighbours = vec![[None; 4]; self.elements.len()];
        for meeting in sides.chunk_by(|a, b| a.0 == b.0) {
            let [(face, a), (_, b), ref more @ ..] = *meeting else { continue };
            let inward = |side: usize| self.geometry(side / 4).gradients[side % 4];
            let are_on_one_side = |a, b| inward(a).dot(inward(b)) > 0.0;
            if are_on_one_side(a, b) {
                return Err(self.overlap([a / 4, b / 4]));
            } else if let Some(&(_, third)) = more.first() {
                let rival = if are_on_one_side(a, third) { a } else { b };
                return Err(self.overlap([rival / 4, third / 4]));
            } else if marks.of(face) == Mark::Conductor {
                self.inner_walls += 1;
                continue;
            }
            for (own, other) in [(a, b / 4), (b, a / 4)] {
                let theirs = self.elements[other].vertices;
                let find = |vertex| theirs.iter().position(|&v| v == vertex).expect("it is shared");
                let view = View::of(self.face(own / 4, own % 4).map(find));
                neighbours[own / 4][own % 4] = Some(Neighbour { element: other as u32, view });
            }
        }
        Ok(neighbours)
    }
}

/// Refuses a mesh of so many `elements` if it is empty, or too large at the order of `element`.
pub(super) fn check_size(elements: usize, element: &ReferenceElement) -> Result<(), Error> {
    check_range("the count of tetrahedra", elements, 1..=MAX_ELEMENTS)?;
    Ok(check_range("the count of nodes at this order", elements * element.nodes(), 1..=MAX_NODES)?)
}
