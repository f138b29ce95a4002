//! The reference tetrahedron: its nodes, and the matrices that act on values there.
//!
//! Points are barycentric, with a weight for each of the four vertices. Face `f` lies opposite vertex
//! `f`. The matrices are worked out in the Bernstein basis, whose integrals have a closed form.

mod nodes;

use std::array::from_fn;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

use cyclane_accel::check_range;
use ndarray::{Array1, Array2, Axis, concatenate, s};

use super::Error;

/// The polynomial orders that there are nodes for.
pub const ORDERS: RangeInclusive<usize> = 1..=6;

/// The power of each vertex's weight in a basis function. It also names a node, by its place in an
/// even lattice.
type Powers = [usize; 4];

/// An oriented face: the vertices at its first, second and third corner. It fixes the order of the face's
/// nodes, so two elements agree on that if they name the same corners.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct View(u8);

impl View {
    /// All codes are below this. Those that name a vertex twice are unused.
    pub const CODES: usize = 64;

    pub fn of(corners: [usize; 3]) -> Self {
        Self((corners[0] << 4 | corners[1] << 2 | corners[2]) as u8)
    }

    /// Face `face`, as its own element sees it.
    pub fn own(face: usize) -> Self {
        Self::of(from_fn(|corner| corner + usize::from(corner >= face)))
    }

    pub fn corners(self) -> [usize; 3] {
        [4, 2, 0].map(|shift| self.code() >> shift & 3)
    }

    pub fn code(self) -> usize {
        self.0.into()
    }
}

/// The reference element of one order, with the nodes of Hesthaven and Warburton (2008) in their order.
#[derive(Debug, PartialEq)]
pub struct ReferenceElement {
    order: usize,
    lattice: Vec<Powers>,
    pub(super) points: Vec<[f64; 4]>,
    /// From values at the nodes to Bernstein coefficients.
    expansion: Array2<f64>,
    /// For an element of volume 1.
    pub(super) mass: Array2<f64>,
    /// Along the edges from vertex 0 to each of the others.
    pub(super) derivatives: [Array2<f64>; 3],
    /// From the nodes of all four faces, each of area 1, into an element of volume 1.
    pub(super) lift: Array2<f64>,
    /// The nodes of each view, by its code.
    views: Vec<Vec<usize>>,
}

impl ReferenceElement {
    /// The element whose polynomials have the degree `order`. Each is computed once.
    pub fn of_order(order: usize) -> Result<&'static Self, Error> {
        static ALL: [OnceLock<ReferenceElement>; *ORDERS.end()] = [const { OnceLock::new() }; _];
        check_range("order", order, ORDERS)?;
        Ok(ALL[order - 1].get_or_init(|| Self::new(order)))
    }

    fn new(order: usize) -> Self {
        let lattice = lattice(order);
        let (count, points) = (lattice.len(), nodes::warp_and_blend(order, &lattice));
        let square = |entry: &dyn Fn(usize, usize) -> f64| {
            Array2::from_shape_fn((count, count), |(row, column)| entry(row, column))
        };
        let expansion = inverse(&square(&|node, mode| bernstein(lattice[mode], points[node])));
        let derivatives = from_fn(|edge| {
            let slope = |node: usize, mode: usize, by| slope(lattice[mode], points[node], by);
            square(&|node, mode| slope(node, mode, edge + 1) - slope(node, mode, 0)).dot(&expansion)
        });
        let mass_over = |face| {
            let modal = square(&|a, b| overlap(lattice[a], lattice[b], face));
            expansion.t().dot(&modal).dot(&expansion)
        };
        let (mass, views) = (mass_over(None), views(order, &lattice));

        let (inverse_mass, per_face) = (inverse(&mass), (order + 1) * (order + 2) / 2);
        let spread: [_; 4] = from_fn(|face| inverse_mass.dot(&mass_over(Some(face))));
        let lift = Array2::from_shape_fn((count, 4 * per_face), |(node, column)| {
            let face = column / per_face;
            spread[face][(node, views[View::own(face).code()][column % per_face])]
        });
        Self { order, lattice, points, expansion, mass, derivatives, lift, views }
    }

    /// The degree of its polynomials.
    pub fn order(&self) -> usize {
        self.order
    }

    /// The nodes in an element.
    pub fn nodes(&self) -> usize {
        self.lattice.len()
    }

    /// The nodes on a face.
    pub fn face_nodes(&self) -> usize {
        self.lift.ncols() / 4
    }

    /// The operations of the volume kernel and of the surface kernel for one element, as published.
    pub fn operations(&self) -> [usize; 2] {
        let (nodes, face_nodes) = (self.nodes(), 4 * self.face_nodes());
        [36 * nodes * nodes + 72 * nodes, (61 + 12 * nodes) * face_nodes]
    }

    /// The nodes on a face, in the order of `view`.
    pub(super) fn seen(&self, view: View) -> &[usize] {
        &self.views[view.code()]
    }

    /// The nodes for each code of a view. An unused code has none.
    pub(super) fn views(&self) -> &[Vec<usize>] {
        &self.views
    }

    /// The interpolation weight of each node at `point`.
    pub(super) fn weights(&self, point: [f64; 4]) -> Array1<f64> {
        let modes = self.lattice.iter().map(|&powers| bernstein(powers, point));
        Array1::from_iter(modes).dot(&self.expansion)
    }

    /// The node at a place of the lattice, which is given by the powers of vertices 1 to 3.
    pub(super) fn node_at(&self, place: [usize; 3]) -> usize {
        self.lattice.iter().position(|powers| powers[1..] == place).expect("it is in the lattice")
    }
}

/// The inverse of a regular `matrix`, by Gaussian elimination with partial pivoting.
///
/// The order of its operations shows in the hardware's constants: an entry that is zero in exact
/// arithmetic keeps its rounding error, even as an `f32`.
fn inverse(matrix: &Array2<f64>) -> Array2<f64> {
    let size = matrix.nrows();
    let mut rows = concatenate![Axis(1), *matrix, Array2::eye(size)];
    for step in 0..size {
        let magnitude = |row: usize| rows[(row, step)].abs();
        let pivot = (step..size).min_by(|&a, &b| magnitude(b).total_cmp(&magnitude(a)));
        (0..2 * size).for_each(|column| rows.swap((step, column), (pivot.unwrap_or(step), column)));
        let source = rows.row(step).to_owned();
        for mut row in rows.rows_mut().into_iter().skip(step + 1) {
            let factor = row[step] * source[step].recip();
            row.scaled_add(-factor, &source);
        }
    }
    let mut inverse = rows.slice(s![.., size..]).to_owned();
    for step in (0..size).rev() {
        let solved = &inverse.row(step) / rows[(step, step)];
        inverse.row_mut(step).assign(&solved);
        (0..step).for_each(|row| inverse.row_mut(row).scaled_add(-rows[(row, step)], &solved));
    }
    inverse
}

/// All powers that sum to `order`. That of vertex 1 changes fastest.
fn lattice(order: usize) -> Vec<Powers> {
    let mut lattice = Vec::new();
    for k in 0..=order {
        for j in 0..=order - k {
            lattice.extend((0..=order - k - j).map(|i| [order - i - j - k, i, j, k]));
        }
    }
    lattice
}

fn views(order: usize, lattice: &[Powers]) -> Vec<Vec<usize>> {
    let triangle = &lattice[..(order + 1) * (order + 2) / 2];
    let nodes = |[a, b, c]: [usize; 3]| {
        let is_view = a != b && b != c && a != c;
        let find = |place: &Powers| {
            lattice.iter().position(|node| is_view && [node[a], node[b], node[c]] == place[..3])
        };
        triangle.iter().filter_map(find).collect()
    };
    (0..View::CODES as u8).map(|code| nodes(View(code).corners())).collect()
}

fn factorial(n: usize) -> f64 {
    (1..=n).map(|factor| factor as f64).product()
}

fn multinomial(powers: Powers) -> f64 {
    factorial(powers.iter().sum()) / powers.map(factorial).iter().product::<f64>()
}

fn bernstein(powers: Powers, point: [f64; 4]) -> f64 {
    multinomial(powers) * (0..4).map(|at| point[at].powi(powers[at] as i32)).product::<f64>()
}

/// The derivative of a basis function by the weight of `vertex`.
fn slope(mut powers: Powers, point: [f64; 4], vertex: usize) -> f64 {
    let order: usize = powers.iter().sum();
    let Some(lower) = powers[vertex].checked_sub(1) else { return 0.0 };
    powers[vertex] = lower;
    order as f64 * bernstein(powers, point)
}

/// The mean of the product of two basis functions, over the element or over one `face`.
fn overlap(a: Powers, b: Powers, face: Option<usize>) -> f64 {
    let sum: Powers = from_fn(|vertex| a[vertex] + b[vertex]);
    let dimension = match face {
        Some(face) if sum[face] > 0 => return 0.0,
        Some(_) => 2,
        None => 3,
    };
    let degree = sum.iter().sum();
    let mean = factorial(dimension) * factorial(degree) / factorial(degree + dimension);
    mean * multinomial(a) * multinomial(b) / multinomial(sum)
}
