//! The built-in mesh.

use std::collections::BTreeMap;

use super::{Error, Marks, Mesh, ReferenceElement, Tetrahedron, check_size};

impl Mesh {
    /// [-1, 1]³, cut into `cells`³ cubes of six tetrahedra each. Those whose centres have x < 0 are
    /// region 1, `left`, and the others are region 2, `right`.
    pub fn cube(cells: usize) -> Result<Self, Error> {
        Self::cube_for(cells, ReferenceElement::of_order(1)?)
    }

    /// As [`cube`](Self::cube), but first refuses a mesh that is too large for the order of `element`.
    pub fn cube_for(cells: usize, element: &ReferenceElement) -> Result<Self, Error> {
        check_size(cells.saturating_pow(3).saturating_mul(6), element)?;
        let side = cells + 1;
        let coordinate = |step: usize| 2.0 * step as f64 / cells as f64 - 1.0;
        let vertices = grid(side).map(|place| place.map(coordinate)).collect();
        let tetrahedron = |(corners, label): ([[usize; 3]; 4], usize)| Tetrahedron {
            label,
            vertices: corners.map(|[x, y, z]| x + side * (y + side * z)),
            region: 1 + u32::from(corners.iter().map(|[x, ..]| x).sum::<usize>() >= 2 * cells),
        };
        let names = BTreeMap::from([(1, "left".to_owned()), (2, "right".to_owned())]);
        let elements = kuhn(cells).zip(1..).map(tetrahedron).collect();
        Self::joined(vertices, elements, &names, &Marks::default())
    }
}

/// Kuhn's tetrahedra, none inverted, for a grid of `cells`³ cubes: each walks from its cube's lowest
/// corner to the highest, along the three axes in some order.
pub fn kuhn(cells: usize) -> impl Iterator<Item = [[usize; 3]; 4]> {
    let walk = |start: [usize; 3], first: usize, turn: usize| {
        let mut corners = [start; 4];
        for step in 0..3 {
            corners[step + 1..]
                .iter_mut()
                .for_each(|corner| corner[(first + turn * step) % 3] += 1);
        }
        if turn == 2 {
            corners.swap(0, 1);
        }
        corners
    };
    grid(cells)
        .flat_map(move |start| (0..6).map(move |order| walk(start, order % 3, 1 + order / 3)))
}

fn grid(side: usize) -> impl Iterator<Item = [usize; 3]> {
    (0..side.pow(3)).map(move |index| [index % side, index / side % side, index / side / side])
}
