//! The test case: the mode Ez = sin(πx) sin(πy) of a conducting box.

use std::f64::consts::PI;

use num_complex::Complex64;

use super::element::View;
use super::{Fields, Material, Problem};

/// How far Ez is from the exact solution.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ErrorNorms {
    /// The largest at any node.
    pub max: f64,
    /// The L2 norm of the polynomial through the errors at the nodes.
    pub l2: f64,
}

/// The fields at time 0.
pub fn start(problem: &Problem) -> Vec<Fields> {
    problem.points().map(|point| [0.0, 0.0, 0.0, 0.0, 0.0, mode(point)]).collect()
}

/// What the mode is multiplied by at `time`. In a vacuum that is cos(√2 π t).
pub fn amplitude(material: Material, time: f64) -> f64 {
    let electric = material.conductivity / material.permittivity;
    let magnetic = material.magnetic_conductivity / material.permeability;
    let (decay, skew) = ((electric + magnetic) / 2.0, (electric - magnetic) / 2.0);
    let lossless = 2.0 * PI * PI / (material.permittivity * material.permeability);
    // Imaginary if the mode rings, and real if it is overdamped. It is kept off zero, where the two meet.
    let rate = Complex64::from(skew * skew - lossless).sqrt() + 1e-9 * lossless.sqrt();
    let part = |rate: Complex64| (1.0 - skew / rate) * ((rate - decay) * time).exp() / 2.0;
    (part(rate) + part(-rate)).re
}

/// The errors of `fields` that began at the [`start`] and have reached `time`.
///
/// There are none unless the exact solution holds: one material fills the mesh, there are no sources,
/// and each wall is level or lies at a whole x or y.
pub fn errors(problem: &Problem, fields: &[Fields], time: f64) -> Option<ErrorNorms> {
    let (mesh, material) = (problem.mesh(), problem.material(0));
    let is_plain = |at: usize| problem.material(at) == material && problem.source(at).is_none();
    let is_mirror = |(element, face)| {
        let corners = View::own(face).corners().map(|corner| mesh.corners(element)[corner]);
        let planes = [corners[0].x.round(), corners[0].y.round(), corners[0].z];
        (0..3).any(|axis| corners.iter().all(|corner| (corner[axis] - planes[axis]).abs() < 1e-7))
    };
    ((0..mesh.elements().len()).all(is_plain) && mesh.walls().all(is_mirror)).then(|| {
        let amplitude = amplitude(material, time);
        let errors =
            problem.points().zip(fields).map(|(at, fields)| fields[5] - amplitude * mode(at));
        let errors = Vec::from_iter(errors);
        ErrorNorms {
            max: errors.iter().fold(0.0, |most, error| error.abs().max(most)),
            l2: problem.integrate_square(|node| errors[node], |_| 1.0).sqrt(),
        }
    })
}

fn mode([x, y, _]: [f64; 3]) -> f64 {
    (PI * x).sin() * (PI * y).sin()
}
