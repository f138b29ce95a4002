//! How a triangle meets a tetrahedron.

use glam::DVec3;

/// The least cosine between faces that lie on each other.
const PARALLEL: f64 = 0.99;

/// A tetrahedron.
pub(super) struct Solid {
    pub corners: [DVec3; 4],
    /// The unit outward normal of the face opposite each corner.
    pub normals: [DVec3; 4],
}

/// How a triangle meets a tetrahedron, in more than a line.
pub(super) enum Meeting {
    /// It passes through the inside.
    Cuts,
    /// It lies on this face, and their normals point the same way.
    Along(usize),
    /// It lies on this face, and their normals are opposed.
    Against(usize),
}

/// A point, as how far it is outside each face of a tetrahedron.
type Distances = [f64; 4];

impl Solid {
    #[inline]
    pub fn distances(&self, point: DVec3) -> Distances {
        let ([a, b, ..], normals) = (self.corners, &self.normals);
        let from_a = |face: usize| normals[face].dot(point - a);
        [normals[0].dot(point - b), from_a(1), from_a(2), from_a(3)]
    }

    /// How `triangle`, which has that unit `normal`, meets it. Lengths under `tolerance` count as none.
    pub fn meeting(&self, triangle: &[DVec3; 3], normal: DVec3, tolerance: f64) -> Option<Meeting> {
        let corners = triangle.map(|corner| self.distances(corner));
        if !clip(&corners, 0..4, tolerance).is_empty() {
            return Some(Meeting::Cuts);
        }
        (0..4).find_map(|face| {
            let cosine = normal.dot(self.normals[face]);
            if cosine.abs() < PARALLEL {
                return None;
            }
            // All that is over the face must be near it, or the two only bound a narrow wedge.
            let over = clip(&corners, (0..4).filter(|&other| other != face), 2.0 * tolerance);
            let lies_on =
                !over.is_empty() && over.iter().all(|point| point[face].abs() <= tolerance);
            lies_on.then_some(if cosine > 0.0 {
                Meeting::Along(face)
            } else {
                Meeting::Against(face)
            })
        })
    }
}

/// The part of `triangle` that is at least `depth` inside each of `faces`, by Sutherland and Hodgman's
/// method.
fn clip(
    triangle: &[Distances; 3],
    faces: impl Iterator<Item = usize> + Clone,
    depth: f64,
) -> Vec<Distances> {
    let [a, b, c] = triangle;
    if faces.clone().any(|face| a[face].min(b[face]).min(c[face]) > -depth) {
        return Vec::new();
    }
    faces.fold(triangle.to_vec(), |polygon, face| {
        let mut kept = Vec::new();
        for (from, to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
            let (start, end) = (from[face] + depth, to[face] + depth);
            if start <= 0.0 {
                kept.push(*from);
            }
            if (start <= 0.0) != (end <= 0.0) {
                let share = start / (start - end);
                kept.push(std::array::from_fn(|n| from[n] + share * (to[n] - from[n])));
            }
        }
        kept
    })
}
