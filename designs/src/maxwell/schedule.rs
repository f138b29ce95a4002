//! Time steps, and the Runge-Kutta method that takes them.

use cyclane_accel::check_range;

use super::error::{Error, check_real};

/// The most steps in a run.
pub const MAX_STEPS: u64 = 1_000_000_000;

/// One stage of a step: `residual = keep * residual + dt * rhs`, then `fields += gain * residual`.
#[derive(Clone, Copy)]
pub(super) struct Coefficients {
    pub keep: f64,
    pub gain: f64,
    /// When in the step the right-hand side is taken, from 0 to 1.
    pub time: f64,
}

/// The fourth-order low-storage Runge-Kutta method of Carpenter and Kennedy (1994).
#[rustfmt::skip]
pub(super) const STAGES: [Coefficients; 5] = [
    Coefficients { keep: 0.0,                                gain: 1432997174477.0 / 9575080441755.0,  time: 0.0 },
    Coefficients { keep: -567301805773.0 / 1357537059087.0,  gain: 5161836677717.0 / 13612068292357.0, time: 1432997174477.0 / 9575080441755.0 },
    Coefficients { keep: -2404267990393.0 / 2016746695238.0, gain: 1720146321549.0 / 2090206949498.0,  time: 2526269341429.0 / 6820363962896.0 },
    Coefficients { keep: -3550918686646.0 / 2091501179385.0, gain: 3134564353537.0 / 4481467310338.0,  time: 2006345519317.0 / 3224310063776.0 },
    Coefficients { keep: -1275806237668.0 / 842570457699.0,  gain: 2277821191437.0 / 14882151754819.0, time: 2802321613138.0 / 2924317926251.0 },
];

/// Which kernels add to the right-hand side. One alone solves nothing, but shows how fast it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Kernels {
    /// Maxwell's equations.
    #[default]
    #[value(skip)]
    Both,
    /// The curls, the losses and the sources.
    Volume,
    /// The fluxes.
    Surface,
}

/// Equal steps from time 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Schedule {
    /// The length of each.
    pub step: f64,
    /// How many there are.
    pub steps: u64,
    /// What they compute.
    pub kernels: Kernels,
}

impl Schedule {
    /// Refuses a final time or a count of steps that is out of range on any mesh.
    pub fn check(final_time: f64, steps: Option<u64>) -> Result<(), Error> {
        check_real("final_time", final_time, 1e-30..=1e30)?;
        Ok(check_range("steps", steps.unwrap_or(1), 1..=MAX_STEPS)?)
    }

    /// When it ends.
    pub fn final_time(self) -> f64 {
        self.step * self.steps as f64
    }
}
