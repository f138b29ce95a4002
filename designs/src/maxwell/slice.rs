//! A field's values on a plane.

use glam::DVec3;
use ndarray::Array2;

use super::Problem;

/// A plane across one axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    /// 0, 1 or 2, for x, y or z.
    pub axis: usize,
    /// Where it crosses that.
    pub position: f64,
}

impl Plane {
    /// The axes that lie in it.
    pub fn axes(self) -> [usize; 2] {
        [usize::from(self.axis == 0), if self.axis == 2 { 1 } else { 2 }]
    }

    /// The polynomials through `value` of each node, at the centres of `pixels` × `pixels` that cover
    /// the mesh's bounds. Columns follow the first of the [`axes`](Self::axes). Outside it is NaN.
    pub fn sample(
        self,
        problem: &Problem,
        value: impl Fn(usize) -> f64,
        pixels: usize,
    ) -> Array2<f64> {
        let (mesh, shape, bounds) = (problem.mesh(), problem.element(), problem.mesh().bounds());
        let pitch = |axis: usize| (bounds[axis][1] - bounds[axis][0]) / pixels as f64;
        let mut picture = Array2::from_elem((pixels, pixels), f64::NAN);
        for element in 0..mesh.elements().len() {
            let (corners, gradients) = (mesh.corners(element), mesh.geometry(element).gradients);
            let [columns, rows] = self.axes().map(|axis| {
                let places =
                    corners.map(|corner| ((corner[axis] - bounds[axis][0]) / pitch(axis)) as usize);
                places.into_iter().fold(pixels, usize::min)
                    ..pixels.min(places.into_iter().fold(0, usize::max) + 1)
            });
            for (row, column) in
                rows.flat_map(|row| columns.clone().map(move |column| (row, column)))
            {
                let mut point = DVec3::splat(self.position);
                for (axis, pixel) in self.axes().into_iter().zip([column, row]) {
                    point[axis] = bounds[axis][0] + (pixel as f64 + 0.5) * pitch(axis);
                }
                let at = std::array::from_fn(|vertex| {
                    1.0 + gradients[vertex].dot(point - corners[vertex])
                });
                if at.iter().all(|&weight| weight > -1e-9) {
                    let values = (element * shape.nodes()..).map(&value);
                    picture[(row, column)] =
                        shape.weights(at).iter().zip(values).map(|(w, v)| w * v).sum();
                }
            }
        }
        picture
    }
}
