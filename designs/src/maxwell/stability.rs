//! Which time steps are stable: the CFL condition.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::reference::Solver;
use super::{Error, Fields, Kernels, Problem, Schedule};

impl Problem {
    /// A time step that is stable with room to spare, from the element that is fastest to cross. The
    /// rule is fitted: the limit was 1.3 to 2.6 times as long on every shape of element that was tried.
    pub fn safe_step(&self) -> f64 {
        let order = self.element().order() as f64;
        let rate = |element: usize| {
            let (geometry, material) = (self.mesh().geometry(element), self.material(element));
            let surface: f64 = (0..4).map(|face| geometry.face(face).1).sum();
            let speed = (material.permittivity * material.permeability).sqrt().recip();
            let decay = f64::max(
                material.conductivity / material.permittivity,
                material.magnetic_conductivity / material.permeability,
            );
            speed * surface * (order + 2.0).powi(2) / 16.0 + decay / 2.0
        };
        (0..self.mesh().elements().len()).map(rate).fold(0.0, f64::max).recip()
    }

    /// The way to `final_time` in `steps`, or else in as few as are [safe](Self::safe_step).
    ///
    /// # Errors
    ///
    /// The steps are unstable. Those that are longer than the safe one are tried on noise, which holds
    /// every mode and must lose energy in every step.
    pub fn schedule(&self, final_time: f64, steps: Option<u64>) -> Result<Schedule, Error> {
        let safe_steps = ((final_time / self.safe_step() * (1.0 - 1e-12)).ceil() as u64).max(1);
        let steps = steps.unwrap_or(safe_steps);
        Schedule::check(final_time, Some(steps))?;
        let step = final_time / steps as f64;
        if steps < safe_steps && !self.damps_noise(step, steps.clamp(20, 200)) {
            return Err(Error::Unstable { step, safe_steps });
        }
        Ok(Schedule { step, steps, kernels: Kernels::Both })
    }

    fn damps_noise(&self, step: f64, steps: u64) -> bool {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut noise = |_| -> Fields { std::array::from_fn(|_| rng.random_range(-1.0..1.0)) };
        let mut fields = Vec::from_iter((0..self.nodes()).map(&mut noise));
        let mut solver = Solver::new(self, Kernels::Both);
        let mut energy = self.energy(&fields);
        (0..steps).all(|_| {
            solver.step(&mut fields, None, step);
            let before = std::mem::replace(&mut energy, self.energy(&fields));
            energy <= before * (1.0 + 1e-9)
        })
    }
}
