//! The nodal discontinuous Galerkin method in `f64`, with the upwind flux of Hesthaven and Warburton
//! (2002). It shares the reference element and the mesh with the hardware, and nothing else.

use std::array::from_fn;

use glam::DVec3;
use ndarray::Array2;

use super::element::View;
use super::schedule::STAGES;
use super::{Fields, Kernels, Problem, Schedule};

/// What `fields` have become at the end of `schedule`.
///
/// # Panics
///
/// If `fields` are not those of the problem's nodes.
pub fn reference(problem: &Problem, mut fields: Vec<Fields>, schedule: Schedule) -> Vec<Fields> {
    let mut solver = Solver::new(problem, schedule.kernels);
    for step in 0..schedule.steps {
        solver.step(&mut fields, Some(step as f64 * schedule.step), schedule.step);
    }
    fields
}

/// The derivative of `fields` by time, at `time`.
///
/// # Panics
///
/// If `fields` are not those of the problem's nodes.
pub fn right_hand_side(problem: &Problem, fields: &[Fields], time: f64) -> Vec<Fields> {
    let mut solver = Solver::new(problem, Kernels::Both);
    solver.accumulate(fields, Some(time), 0.0, 1.0);
    solver.residual
}

/// The largest difference from `expected` in any field at any node, over the largest of `expected`.
/// It is infinite if either holds a number that is not finite.
pub fn relative_error(found: &[Fields], expected: &[Fields]) -> f64 {
    let pairs = found.as_flattened().iter().zip(expected.as_flattened());
    let (error, size) = pairs.fold((0.0, f64::MIN_POSITIVE), |(error, size), (a, b)| {
        let difference = if (a - b).is_finite() { (a - b).abs() } else { f64::INFINITY };
        (difference.max(error), b.abs().min(f64::MAX).max(size))
    });
    if found.len() == expected.len() { error / size } else { f64::INFINITY }
}

pub(super) struct Solver<'a> {
    problem: &'a Problem,
    kernels: Kernels,
    residual: Vec<Fields>,
}

impl<'a> Solver<'a> {
    pub fn new(problem: &'a Problem, kernels: Kernels) -> Self {
        Self { problem, kernels, residual: vec![[0.0; 6]; problem.nodes()] }
    }

    /// One step from `time`. Without a time the sources are off.
    pub fn step(&mut self, fields: &mut [Fields], time: Option<f64>, step: f64) {
        for stage in STAGES {
            self.accumulate(fields, time.map(|time| time + stage.time * step), stage.keep, step);
            for (value, residual) in
                fields.as_flattened_mut().iter_mut().zip(self.residual.as_flattened())
            {
                *value += stage.gain * residual;
            }
        }
    }

    /// `residual = keep * residual + step * rhs`.
    fn accumulate(&mut self, fields: &[Fields], time: Option<f64>, keep: f64, step: f64) {
        let (problem, count) = (self.problem, self.problem.element().nodes());
        assert_eq!(fields.len(), problem.nodes(), "there are fields for each node");
        for (element, residual) in self.residual.chunks_mut(count).enumerate() {
            let material = problem.material(element);
            let mut terms = match self.kernels {
                Kernels::Volume => vec![[0.0; 6]; count],
                _ => apply(&problem.element().lift, &fluxes(problem, element, fields)),
            };
            if self.kernels != Kernels::Surface {
                let own = &fields[element * count..][..count];
                add_volume(problem, element, own, time, &mut terms);
            }
            let inertia = [material.permeability, material.permittivity];
            for (residual, terms) in residual.iter_mut().zip(terms) {
                *residual = from_fn(|at| keep * residual[at] + step * terms[at] / inertia[at / 3]);
            }
        }
    }
}

fn add_volume(
    problem: &Problem,
    element: usize,
    own: &[Fields],
    time: Option<f64>,
    terms: &mut [Fields],
) {
    let (geometry, material) = (problem.mesh().geometry(element), problem.material(element));
    let (source, amplitude) = match problem.source(element).zip(time) {
        Some((source, time)) => (source, source.waveform.at(time)),
        None => Default::default(),
    };
    let [m, j] = [source.magnetic, source.electric].map(|density| DVec3::from(density) * amplitude);
    let slopes = problem.element().derivatives.each_ref().map(|matrix| apply(matrix, own));
    for (node, terms) in terms.iter_mut().enumerate() {
        let ((h, e), (mut dh, mut de)) = (split(own[node]), split(*terms));
        for (slopes, gradient) in slopes.iter().zip(&geometry.gradients[1..]) {
            let (h_slope, e_slope) = split(slopes[node]);
            dh -= gradient.cross(e_slope);
            de += gradient.cross(h_slope);
        }
        *terms =
            join(dh - m - h * material.magnetic_conductivity, de - j - e * material.conductivity);
    }
}

/// At each node of each face.
fn fluxes(problem: &Problem, element: usize, fields: &[Fields]) -> Vec<Fields> {
    let (shape, geometry) = (problem.element(), problem.mesh().geometry(element));
    let side = |element: usize, view| {
        shape.seen(view).iter().map(move |node| split(fields[element * shape.nodes() + node]))
    };
    let mut fluxes = Vec::with_capacity(4 * shape.face_nodes());
    for (face, neighbour) in problem.mesh().neighbours(element).into_iter().enumerate() {
        let (n, scale) = geometry.face(face);
        // Behind a wall lies the element's mirror image, with E reversed.
        let (other, view, sign) = match neighbour {
            Some(neighbour) => (neighbour.element as usize, neighbour.view, 1.0),
            None => (element, View::own(face), -1.0),
        };
        let [z, other_z] = [element, other].map(|at| problem.material(at).impedance());
        for ((h, e), (other_h, other_e)) in side(element, View::own(face)).zip(side(other, view)) {
            let (dh, de) = (other_h - h, other_e * sign - e);
            let h_flux = n.cross(-de / other_z - n.cross(dh)) / (1.0 / z + 1.0 / other_z);
            let e_flux = n.cross(dh * other_z - n.cross(de)) / (z + other_z);
            fluxes.push(join(h_flux * scale, e_flux * scale));
        }
    }
    fluxes
}

/// `matrix` times each of the six fields.
fn apply(matrix: &Array2<f64>, values: &[Fields]) -> Vec<Fields> {
    let rows = matrix.as_slice().expect("it is in row-major order").chunks(values.len());
    let sum = |row: &[f64]| {
        let terms = row.iter().zip(values).map(|(&weight, &fields)| (weight, split(fields)));
        let zero = (DVec3::ZERO, DVec3::ZERO);
        let (h, e) = terms.fold(zero, |sum, (w, (h, e))| (sum.0 + w * h, sum.1 + w * e));
        join(h, e)
    };
    rows.map(sum).collect()
}

fn split([hx, hy, hz, ex, ey, ez]: Fields) -> (DVec3, DVec3) {
    (DVec3::new(hx, hy, hz), DVec3::new(ex, ey, ez))
}

fn join(h: DVec3, e: DVec3) -> Fields {
    [h.x, h.y, h.z, e.x, e.y, e.z]
}
