//! The flags of the Maxwell solver.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use cyclane_accel::flags::{DramFlags, within};
use cyclane_testbench::axi::DramSettings;

use super::values::{self, AXIS_NAMES};
use crate::maxwell::{
    Conditions, Exchange, Kernels, MAX_BOARDS, Material, Mesh, Plane, Problem, ReferenceElement,
    Schedule, Settings, Source,
};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Problem")]
pub struct Flags {
    /// Your own mesh of tetrahedra: Gambit .neu or Gmsh .msh [default: the built-in cube]
    #[arg(long, value_name = "FILE")]
    pub mesh: Option<PathBuf>,
    /// Cut the built-in cube [-1, 1]³ into N³ cells of six elements
    #[arg(long, value_name = "N", default_value_t = 3, conflicts_with = "mesh")]
    cube: usize,
    /// Multiply the mesh's coordinates
    #[arg(long, value_name = "S", default_value_t = 1.0)]
    scale: f64,
    /// The degree of the polynomials, 1 to 6
    #[arg(long, value_name = "P", default_value_t = 3)]
    order: usize,
    /// When to stop
    #[arg(long, value_name = "T", default_value_t = 0.75)]
    pub final_time: f64,
    /// The time steps [default: as few as are safe]
    #[arg(long, value_name = "N")]
    pub steps: Option<u64>,
    /// Fill a region, such as glass:eps=2.25,mu=1,sigma=0,sigma-m=0; repeatable [default: vacuum]
    #[arg(long, value_name = "REGION:KEY=X,…", value_parser = values::material)]
    material: Vec<(String, Material)>,
    /// Drive a region with currents jx to mz, such as feed:jz=1,frequency=2,delay=1,width=0.3; repeatable
    #[arg(long, value_name = "REGION:KEY=X,…", value_parser = values::source)]
    source: Vec<(String, Source)>,
    /// The fields at time 0 [default: zero with a source, else mode]
    #[arg(long, value_enum, ignore_case = true)]
    start: Option<Start>,
    /// The plane that --plot draws, such as y=0.25; an axis alone means its middle
    #[arg(long, value_name = "AXIS=X", default_value = "z", value_parser = values::slice)]
    slice: (usize, Option<f64>),
    /// The fields that --plot draws, from hx to ez
    #[arg(long, value_name = "NAME,…", default_value = "ez", value_delimiter = ',', value_parser = values::field)]
    pub field: Vec<usize>,

    /// Columns of the derivative matrices in a cycle [default: all up to order 4, then half]
    #[arg(long, value_name = "N", help_heading = "Hardware")]
    volume_unroll: Option<usize>,
    /// Columns of the lift matrix in a cycle [default: all up to order 4, then half]
    #[arg(long, value_name = "N", help_heading = "Hardware")]
    surface_unroll: Option<usize>,
    /// Face nodes gathered in a cycle, 1 or 2
    #[arg(long, value_name = "N", default_value_t = 2, alias = "lanes", help_heading = "Hardware")]
    face_lanes: usize,
    /// Treat subnormals as zeros
    #[arg(long, help_heading = "Hardware")]
    flush_to_zero: bool,
    /// Run one kernel without the other, to measure it; the fields then solve nothing
    #[arg(long, value_enum, value_name = "KERNEL", ignore_case = true, help_heading = "Hardware")]
    alone: Option<Kernels>,
    #[command(flatten, next_help_heading = "Hardware")]
    dram: DramFlags,
    /// Hold each board's memory to this many bytes a cycle; 169 is 34.1 GB/s at 202 MHz [default: no limit]
    #[arg(long, value_name = "BYTES", value_parser = within(1..=u32::MAX), help_heading = "Hardware")]
    memory_bandwidth: Option<u32>,

    /// 1 to 64 [default: 1, or as many as --topology names]
    #[arg(long, value_name = "N", value_parser = within(1..=MAX_BOARDS), help_heading = "Boards")]
    boards: Option<usize>,
    /// ring, torus, torus:WxH, clique, host, or links such as n00:acl0:ch0-n01:acl0:ch0, listed or in a file; repeatable for links [default: ring]
    #[arg(long, value_name = "T", help_heading = "Boards")]
    topology: Vec<String>,
    /// Serial lanes a link, 1 to 4
    #[arg(long, value_name = "N", default_value_t = 4, help_heading = "Boards")]
    link_lanes: usize,
    /// The delay of each cable; the default is the published 0.588 µs at 200 MHz
    #[arg(long, value_name = "CYCLES", default_value_t = Exchange::CABLE, help_heading = "Boards")]
    cable: usize,
    /// Give each linked board a clock of its own, up to this far from the first's [default: one clock]
    #[arg(long, value_name = "X", value_parser = within(-500.0..=500.0), help_heading = "Boards")]
    ppm: Option<f64>,
    /// The chance that a cable inverts a bit
    #[arg(long, value_name = "R", default_value_t = 0.0, value_parser = within(0.0..=1.0), help_heading = "Boards")]
    bit_error_rate: f64,
    /// The seed of the bit errors
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Boards")]
    seed: u64,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Start {
    /// Ez = sin(πx) sin(πy)
    Mode,
    Zero,
}

impl Flags {
    pub fn starts_from_mode(&self) -> bool {
        self.start.map_or(self.source.is_empty(), |start| start == Start::Mode)
    }

    pub fn problem(&self, element: &ReferenceElement) -> Result<Problem> {
        let mesh = match &self.mesh {
            Some(path) => values::mesh(path, element).context("--mesh")?,
            None => Mesh::cube_for(self.cube, element).context("--cube and --order")?,
        };
        let mut problem = Problem::new(mesh.scaled(self.scale)?, element.order())?;
        for (region, material) in &self.material {
            problem.fill(region, *material).context("--material")?;
        }
        for (region, source) in &self.source {
            problem.drive(region, *source).context("--source")?;
        }
        for (region, source) in &self.source {
            ensure!(
                (0..problem.mesh().elements().len()).any(|at| problem.source(at) == Some(*source)),
                "--source: a later one would replace that of {region:?}, as a region has one source; \
                 give all its currents in one"
            );
        }
        Ok(problem)
    }

    pub fn schedule(&self, problem: &Problem) -> Result<Schedule> {
        let schedule =
            problem.schedule(self.final_time, self.steps).context("--final-time and --steps")?;
        Ok(Schedule { kernels: self.alone.unwrap_or_default(), ..schedule })
    }

    pub fn settings(&self) -> Result<Settings> {
        let usual = Settings::new(ReferenceElement::of_order(self.order)?);
        let settings = Settings {
            volume_unroll: self.volume_unroll.unwrap_or(usual.volume_unroll),
            surface_unroll: self.surface_unroll.unwrap_or(usual.surface_unroll),
            face_lanes: self.face_lanes,
            flush_to_zero: self.flush_to_zero,
            exchange: self.exchange()?,
            ..usual
        };
        settings.check()?;
        ensure!(
            settings.exchange.ports() > 0 || self.ppm.is_none() && self.bit_error_rate == 0.0,
            "--ppm and --bit-error-rate need links; give --boards 2 or more, and a topology other than host"
        );
        Ok(settings)
    }

    fn exchange(&self) -> Result<Exchange> {
        let (boards, text) = (self.boards, self.topology.join(","));
        let name = text.trim().to_lowercase();
        Ok(match (boards, name.as_str()) {
            (None, "") | (Some(1), "" | "ring" | "torus" | "clique" | "host") => Exchange::None,
            (_, "host") => {
                Exchange::Hosts { boards: boards.context("--topology: host needs --boards")? }
            }
            _ => {
                let text = if name.is_empty() { "ring" } else { &text };
                let topology = values::topology(text, boards).context("--topology")?;
                let (lanes, shares_clock) = (self.link_lanes, self.ppm.is_none());
                Exchange::Links { topology, lanes, cable: self.cable, shares_clock }
            }
        })
    }

    pub fn conditions(&self) -> Conditions {
        let bandwidth = self.memory_bandwidth.map_or(f64::INFINITY, f64::from);
        let dram = DramSettings { bandwidth, seed: self.seed, ..self.dram.settings() };
        Conditions { dram, ppm: self.ppm.unwrap_or(0.0), bit_error_rate: self.bit_error_rate }
    }

    pub fn plane(&self, mesh: &Mesh) -> Result<Plane> {
        let (axis, [low, high]) = (self.slice.0, mesh.bounds()[self.slice.0]);
        let (position, name) = (self.slice.1.unwrap_or((low + high) / 2.0), AXIS_NAMES[axis]);
        ensure!(
            (low..=high).contains(&position),
            "--slice: the mesh has {name} from {low} to {high}, not {position}"
        );
        Ok(Plane { axis, position })
    }
}
