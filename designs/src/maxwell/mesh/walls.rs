//! The triangles that a mesh marks as walls.

use std::collections::HashMap;
use std::rc::Rc;

use super::{Error, Mesh};

/// What a surface of a mesh file says about its triangles. Of several marks, the greatest counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mark {
    /// Nothing that makes a wall.
    #[default]
    None,
    /// Elements may touch here without being joined.
    Boundary,
    /// It is a wall even between elements that share it.
    Conductor,
}

/// What asks for a boundary other than a conductor: as any part of a name, and as a whole word.
const OTHER_STEMS: &str =
    "absor farfield impedance magnetic muller müller nonreflect periodic radiat symmetry waveport";
const OTHER_WORDS: &str = "abc open pmc port";
/// Words for the outside of a mesh. A selection of all that takes in the faces of unjoined volumes too.
const OUTSIDE: &str = "boundaries boundary exterior external outer outside";

/// Whether `name` has one of `words`, in any case.
fn has_word(name: &str, words: &str) -> bool {
    let name = name.to_lowercase();
    name.split(|c: char| !c.is_alphabetic()).any(|own| words.split(' ').any(|word| word == own))
}

fn asks_for_no_conductor(name: &str) -> bool {
    let letters = name.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
    let has_stem = OTHER_STEMS.split(' ').any(|stem| letters.contains(stem));
    (has_stem || has_word(name, OTHER_WORDS)) && !has_word(name, "pec")
}

impl Mark {
    /// That of the surface called `name`.
    fn of(name: &str) -> Self {
        let is_outside = has_word(name, OUTSIDE) && !has_word(name, "wall walls");
        if has_word(name, "pec") || name.eq_ignore_ascii_case("wall") {
            Self::Conductor
        } else if is_outside || name.to_lowercase().contains("interface") {
            Self::None
        } else {
            Self::Boundary
        }
    }
}

/// The key of a triangle, which is the same for any order of its vertices.
pub(super) fn sorted(mut triangle: [usize; 3]) -> [usize; 3] {
    triangle.sort_unstable();
    triangle
}

/// The marks of triangles, by their vertices in any order.
#[derive(Default)]
pub(super) struct Marks {
    marks: HashMap<[usize; 3], Mark>,
    /// The triangles that must not become conductors, each with the name of its surface.
    others: HashMap<[usize; 3], Rc<str>>,
}

impl Marks {
    pub fn add(&mut self, triangle: [usize; 3], mark: Mark) {
        let known = self.marks.entry(sorted(triangle)).or_default();
        *known = mark.max(*known);
    }

    /// Adds the `triangles` of a surface that has all these `names`.
    pub fn add_surface(&mut self, names: &[&str], triangles: &[[usize; 3]]) {
        let mark = names.iter().copied().map(Mark::of).max().unwrap_or_default();
        let other = names.iter().copied().find(|name| asks_for_no_conductor(name)).map(Rc::from);
        for triangle in triangles.iter().copied().map(sorted) {
            self.add(triangle, mark);
            self.others.extend(other.clone().map(|name| (triangle, name)));
        }
    }

    pub fn of(&self, triangle: [usize; 3]) -> Mark {
        self.marks.get(&sorted(triangle)).copied().unwrap_or_default()
    }

    /// The conductors, each with its vertices sorted.
    pub fn conductors(&self) -> impl Iterator<Item = [usize; 3]> {
        self.marks.keys().copied().filter(|triangle| self.marks[triangle] == Mark::Conductor)
    }
}

impl Mesh {
    /// Refuses a conducting wall where the name of a surface asks for another boundary.
    pub(super) fn check_boundaries(&self, marks: &Marks) -> Result<(), Error> {
        let mut walls = self.walls().map(|(element, face)| sorted(self.face(element, face)));
        let name = walls.find_map(|triangle| marks.others.get(&triangle));
        name.map_or(Ok(()), |name| Err(Error::Boundary(name.to_string())))
    }
}
