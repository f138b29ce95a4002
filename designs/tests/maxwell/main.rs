//! The Maxwell solver: its meshes, its mathematics, its hardware and its boards.

mod boards;
mod contacts;
mod export;
mod hardware;
mod image;
mod jobs;
mod meshes;
mod physics;
mod published;

use cyclane_accel::job::Failure;
use cyclane_designs::maxwell::{
    self, Conditions, Driver, Exchange, Fields, Material, Mesh, Problem, Schedule, Settings,
    Source, Split, Waveform,
};
use cyclane_sim::{Engine, Simulator};
use cyclane_testbench::axi::{Board, Stepper};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// A run of the hardware.
struct Case {
    problem: Problem,
    start: Vec<Fields>,
    schedule: Schedule,
}

impl Case {
    /// Noise in a cube of two lossy materials, each with a source of its own.
    fn busy(cells: usize, order: usize, steps: u64) -> Self {
        let mut problem = Problem::new(Mesh::cube(cells).unwrap(), order).unwrap();
        for (region, x) in [("left", 1.0), ("right", -0.5)] {
            let material = Material {
                permittivity: 2.0 + x,
                permeability: 2.0 - x,
                conductivity: 1.0 + x,
                magnetic_conductivity: 1.5 - x,
            };
            let waveform = Waveform { frequency: 3.0 + x, delay: 0.1 * x, width: 0.5 };
            let source = Source { electric: [x, 2.0, -3.0], magnetic: [-1.5, x, 2.5], waveform };
            problem.fill(region, material).unwrap();
            problem.drive(region, source).unwrap();
        }
        Self::new(noise(&problem), problem, steps)
    }

    fn new(start: Vec<Fields>, problem: Problem, steps: u64) -> Self {
        let schedule = problem.schedule(problem.safe_step() * steps as f64, Some(steps)).unwrap();
        Self { problem, start, schedule }
    }

    fn settings(&self) -> Settings {
        Settings::new(self.problem.element())
    }

    /// The least hardware.
    fn small(&self, exchange: Exchange) -> Settings {
        Settings { volume_unroll: 1, surface_unroll: 2, face_lanes: 1, exchange, ..self.settings() }
    }

    /// The fields at the end, and the cycles.
    fn run(
        &self,
        settings: &Settings,
        engine: Engine,
        conditions: Conditions,
    ) -> (Vec<Fields>, u64) {
        let mut sim = simulator(settings, engine);
        self.run_on(&mut boards(&mut sim, &settings.exchange, conditions), &settings.exchange)
            .unwrap_or_else(|failure| panic!("{failure}"))
    }

    fn run_on(
        &self,
        board: &mut Board<impl Stepper>,
        exchange: &Exchange,
    ) -> Result<(Vec<Fields>, u64), Failure> {
        let split = Split::new(self.problem.mesh(), exchange.boards())?;
        let mut driver = Driver::new(board, exchange, &self.problem, &split)?;
        driver.set_fields(&self.start)?;
        let cycles = driver.run(self.schedule)?;
        Ok((driver.fields()?, cycles))
    }

    #[track_caller]
    fn check(&self, fields: &[Fields]) {
        let expected = maxwell::reference(&self.problem, self.start.clone(), self.schedule);
        let error = maxwell::relative_error(fields, &expected);
        assert!(error < 2e-6, "{error:e} from the reference");
    }
}

fn simulator(settings: &Settings, engine: Engine) -> Simulator {
    Simulator::new(&maxwell::netlist("maxwell_top", settings).unwrap(), engine).unwrap()
}

fn boards<S: Stepper>(stepper: S, exchange: &Exchange, conditions: Conditions) -> Board<S> {
    maxwell::boards(stepper, Vec::new(), exchange, conditions).unwrap()
}

fn noise(problem: &Problem) -> Vec<Fields> {
    let mut rng = ChaCha8Rng::seed_from_u64(7);
    (0..problem.nodes()).map(|_| std::array::from_fn(|_| rng.random_range(-1.0..1.0))).collect()
}

/// A memory that stalls and answers out of order.
fn rough() -> Conditions {
    let dram = cyclane_testbench::axi::DramSettings {
        latency: 5,
        reorder: 10,
        stalls: 0.2.into(),
        ..Default::default()
    };
    Conditions { dram, ..Conditions::default() }
}

fn bits(fields: &[Fields]) -> Vec<u64> {
    fields.as_flattened().iter().map(|value| value.to_bits()).collect()
}
