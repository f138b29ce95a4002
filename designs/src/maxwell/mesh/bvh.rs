//! A bounding volume hierarchy over triangles, to find those near a tetrahedron in logarithmic time.
//!
//! Each box is turned to lie along one of its triangles, so it stays tight around thin, tilted ones.

use glam::DVec3;

use super::solid::Solid;

/// The most triangles in a leaf.
const LEAF: usize = 4;

/// Triangles, each with a `T`.
pub(super) struct Bvh<T> {
    /// In the tree's order: a node's children have the two halves of its own.
    triangles: Vec<([DVec3; 3], T)>,
    root: BoundingBox,
}

struct BoundingBox {
    /// The box's unit axes, and half its size along each.
    axes: [(DVec3, f64); 3],
    centre: DVec3,
    children: Option<Box<[BoundingBox; 2]>>,
}

impl<T> Bvh<T> {
    /// There must be a triangle, and each must have an area.
    pub fn new(mut triangles: Vec<([DVec3; 3], T)>) -> Self {
        Self { root: BoundingBox::new(&mut triangles), triangles }
    }

    /// Every triangle within `margin` of `solid`, and a few that are further off.
    pub fn near(&self, solid: &Solid, margin: f64) -> impl Iterator<Item = &([DVec3; 3], T)> {
        let mut pending = vec![(&self.root, &self.triangles[..])];
        let next_leaf = move || {
            loop {
                let (node, triangles) = pending.pop()?;
                if node.is_clear_of(solid, margin) {
                    continue;
                }
                let Some([first, second]) = node.children.as_deref() else {
                    return Some(triangles);
                };
                let halves = triangles.split_at(triangles.len() / 2);
                pending.push((second, halves.1));
                pending.push((first, halves.0));
            }
        };
        std::iter::from_fn(next_leaf).flatten()
    }
}

impl BoundingBox {
    fn new<T>(triangles: &mut [([DVec3; 3], T)]) -> Self {
        let middle = triangles.len() / 2;
        let children = (triangles.len() > LEAF).then(|| {
            let place = |[a, b, c]: &[DVec3; 3], axis: usize| a[axis] + b[axis] + c[axis];
            let spread = std::array::from_fn(|axis| {
                let [low, high] = range(triangles.iter().map(|(corners, _)| place(corners, axis)));
                high - low
            });
            let axis = DVec3::from_array(spread).max_position();
            triangles.select_nth_unstable_by(middle, |(a, _), (b, _)| {
                place(a, axis).total_cmp(&place(b, axis))
            });
            let (first, second) = triangles.split_at_mut(middle);
            Box::new([Self::new(first), Self::new(second)])
        });

        let [a, b, c] = triangles[middle].0;
        let longer = |u: DVec3, v: DVec3| if u.length() > v.length() { u } else { v };
        let along = longer(longer(b - a, c - a), c - b).normalize();
        let normal = (b - a).cross(c - a).normalize();
        let mut offset = DVec3::ZERO;
        let axes = [normal, along, normal.cross(along)].map(|axis| {
            let corners = triangles.iter().flat_map(|(corners, _)| corners);
            let [low, high] = range(corners.map(|corner| axis.dot(corner - a)));
            offset += axis * (low + high) / 2.0;
            (axis, (high - low) / 2.0)
        });
        Self { axes, centre: a + offset, children }
    }

    /// Whether a face of the box or of `solid` separates the two.
    fn is_clear_of(&self, solid: &Solid, margin: f64) -> bool {
        for (axis, half) in &self.axes {
            let place = |corner: usize| axis.dot(solid.corners[corner] - self.centre);
            let (a, b, c, d) = (place(0), place(1), place(2), place(3));
            if a.min(b).min(c).min(d).max(-a.max(b).max(c).max(d)) > half + margin {
                return true;
            }
        }
        solid.distances(self.centre).iter().zip(&solid.normals).any(|(&distance, normal)| {
            let reach = |axis: usize| normal.dot(self.axes[axis].0).abs() * self.axes[axis].1;
            distance > reach(0) + reach(1) + reach(2) + margin
        })
    }
}

/// The least and the greatest of `values`.
pub(super) fn range(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::MAX, f64::MIN], |[low, high], x| [low.min(x), high.max(x)])
}
