//! Finds volumes that overlap, or that touch without being joined.
//!
//! Joined elements lie on opposite sides of their face, so the number of elements that cover a point
//! changes only across a wall. Any overlap therefore reaches a wall, as any contact does, and it is
//! enough to hold each element against the walls near it.

use std::collections::BTreeSet;

use glam::DVec3;

use super::bvh::Bvh;
use super::solid::{Meeting, Solid};
use super::{Error, FLATNESS, Mark, Marks, Mesh, sorted};

/// Surfaces touch if they are within this share of their coordinates, as after rounding to `f32`.
const ROUNDING: f64 = 2.0 * f32::EPSILON as f64;
/// But they must also be within this share of the least height of either element.
const NEARNESS: f64 = 1e-4;

/// A face that has no neighbour, or a marked conductor that is no element's face.
struct Wall {
    /// The element, and which of its faces this is.
    side: Option<(usize, usize)>,
    /// It points out of the element.
    normal: DVec3,
    slack: Tolerance,
}

/// What a shape contributes to the distance within which another touches it.
#[derive(Clone, Copy)]
struct Tolerance {
    /// How far rounding may have moved its corners.
    rounding: f64,
    /// The most that is still small beside the shape.
    most: f64,
}

impl Tolerance {
    fn new(corners: &[DVec3], least_height: f64) -> Self {
        let largest = corners.iter().fold(0.0, |most, at| at.abs().max_element().max(most));
        Self { rounding: ROUNDING * largest, most: NEARNESS * least_height }
    }

    fn between(self, other: Self) -> f64 {
        self.rounding.max(other.rounding).min(self.most).min(other.most)
    }
}

impl Mesh {
    /// Refuses the first overlap or, if there is none, the first other fault.
    pub(super) fn check_contacts(&self, marks: &Marks) -> Result<(), Error> {
        let (walls, mut first) = (Bvh::new(self.wall_triangles(marks)), None);
        for element in 0..self.elements.len() {
            let (solid, slack) = self.solid(element);
            for (triangle, wall) in walls.near(&solid, slack.most) {
                let meeting = solid.meeting(triangle, wall.normal, slack.between(wall.slack));
                match meeting.and_then(|meeting| self.fault(wall, element, meeting, marks)) {
                    Some(overlap @ Error::Overlap { .. }) => return Err(overlap),
                    fault => first = first.or(fault),
                }
            }
        }
        first.map_or(Ok(()), Err)
    }

    /// What is wrong with this `meeting` of `wall` and `element`.
    fn fault(&self, wall: &Wall, element: usize, meeting: Meeting, marks: &Marks) -> Option<Error> {
        let is_wall = |face: usize| self.neighbours[element][face].is_none();
        let is_marked = |element, face| marks.of(self.face(element, face)) != Mark::None;
        match (meeting, wall.side) {
            (_, Some((owner, _))) if owner == element => None,
            // The element behind that face meets the wall too, and is judged in its turn.
            (Meeting::Along(face), _) if !is_wall(face) => None,
            (Meeting::Against(face), Some((owner, own))) if is_wall(face) => {
                if is_marked(owner, own) || is_marked(element, face) {
                    return None;
                }
                let (place, elements) = self.clash([owner, element], "touches itself", "touch");
                Some(Error::Unjoined { place, elements })
            }
            (_, Some((owner, _))) => Some(self.overlap([owner, element])),
            (Meeting::Along(face) | Meeting::Against(face), None) if is_wall(face) => None,
            (_, None) => Some(Error::LooseWall {
                element: self.elements[element].label,
                region: self.region_name(self.elements[element].region),
            }),
        }
    }

    fn wall_triangles(&self, marks: &Marks) -> Vec<([DVec3; 3], Wall)> {
        let (mut walls, mut loose) = (Vec::new(), BTreeSet::from_iter(marks.conductors()));
        let corners =
            |triangle: [usize; 3]| triangle.map(|vertex| DVec3::from(self.vertices[vertex]));
        for (element, face) in self.walls() {
            let ((solid, slack), triangle) = (self.solid(element), self.face(element, face));
            let (side, normal) = (Some((element, face)), solid.normals[face]);
            walls.push((corners(triangle), Wall { side, normal, slack }));
            loose.remove(&sorted(triangle));
        }
        for triangle in loose.into_iter().map(corners) {
            let [a, b, c] = triangle;
            let across = (b - a).cross(c - a);
            let longest = [b - a, c - a, c - b].into_iter().map(DVec3::length).fold(0.0, f64::max);
            let height = across.length() / longest;
            if height > FLATNESS * longest && height.is_finite() {
                let (normal, slack) = (across.normalize(), Tolerance::new(&triangle, height));
                walls.push((triangle, Wall { side: None, normal, slack }));
            }
        }
        walls
    }

    fn solid(&self, element: usize) -> (Solid, Tolerance) {
        let (corners, gradients) = (self.corners(element), self.geometry(element).gradients);
        let least_height = gradients.into_iter().map(DVec3::length_recip).fold(f64::MAX, f64::min);
        let normals = gradients.map(|gradient| -gradient.normalize());
        (Solid { corners, normals }, Tolerance::new(&corners, least_height))
    }
}
