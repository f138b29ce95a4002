//! The flags of the Maxwell solver.

use std::path::PathBuf;

use crate::maxwell::{
    Conditions, Element, Error, Exchange, Kernels, Material, Mesh, Plane, Problem, Schedule,
    Settings, Source, Split,
};
use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use cyclane_testbench::axi::DramSettings;

use super::{AXIS_NAMES, Run, values};
use cyclane_accel::prelude::*;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Problem")]
pub struct Flags {
    /// Your own mesh of tetrahedra: Gambit .neu or Gmsh .msh [default: the built-in cube]
    #[arg(long, value_name = "FILE")]
    mesh: Option<PathBuf>,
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
    final_time: f64,
    /// The time steps [default: as few as are safe]
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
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
    field: Vec<usize>,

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
    alone: Option<Alone>,
    /// The latency of each board's memory
    #[arg(long, value_name = "CYCLES", default_value_t = DramSettings::default().latency, value_parser = clap::value_parser!(u32).range(1..=10_000), help_heading = "Hardware")]
    memory_latency: u32,
    /// Hold each board's memory to this many bytes a cycle; 169 is 34.1 GB/s at 202 MHz [default: no limit]
    #[arg(long, value_name = "BYTES", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Hardware")]
    memory_bandwidth: Option<u32>,

    /// 1 to 64 [default: 1, or as many as --topology names]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=64), help_heading = "Boards")]
    boards: Option<u8>,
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
    #[arg(long, value_name = "X", help_heading = "Boards")]
    pub(super) ppm: Option<f64>,
    /// The chance that a cable inverts a bit
    #[arg(long, value_name = "R", default_value_t = 0.0, help_heading = "Boards")]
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

#[derive(Clone, Copy, ValueEnum)]
enum Alone {
    Volume,
    Surface,
}

impl Flags {
    pub(super) fn run(&self, ppm: Option<f64>) -> Result<Run> {
        let (exchange, conditions) = (self.exchange(ppm.is_none())?, self.conditions()?);
        ensure!(
            matches!(exchange, Exchange::Links { .. })
                || self.ppm.is_none() && self.bit_error_rate == 0.0,
            "--ppm and --bit-error-rate need links; give --boards 2 or more, and a topology other than host"
        );
        // A large mesh takes long to make, so all that can be refused without it comes first.
        let element = Element::new(self.order).context("--order")?;
        let settings = self.settings(&element, exchange)?;
        Schedule::check(self.final_time, self.steps).context("--final-time and --steps")?;
        let problem = self.problem(&element)?;
        let origin = match &self.mesh {
            Some(path) => path.display().to_string(),
            None => "the built-in cube".to_owned(),
        };
        Ok(Run {
            origin,
            starts_from_mode: self
                .start
                .map_or(self.source.is_empty(), |start| start == Start::Mode),
            plane: self.plane(problem.mesh())?,
            fields_drawn: self.field.clone(),
            split: Split::new(problem.mesh(), settings.exchange.boards()).context("--boards")?,
            schedule: self.schedule(&problem)?,
            problem,
            settings,
            conditions,
        })
    }

    fn problem(&self, element: &Element) -> Result<Problem> {
        let mesh = match &self.mesh {
            Some(path) => values::mesh(path, element).context("--mesh")?,
            None => Mesh::cube_for(self.cube, element).map_err(|error| {
                let flag = if matches!(error, Error::Nodes(_)) { "--order" } else { "--cube" };
                anyhow::Error::new(error).context(flag)
            })?,
        };
        let mut problem = Problem::new(mesh.scaled(self.scale).context("--scale")?, self.order)
            .context("--order")?;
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

    fn schedule(&self, problem: &Problem) -> Result<Schedule> {
        let schedule =
            problem.schedule(self.final_time, self.steps).context("--final-time and --steps")?;
        let kernels = self.alone.map_or(Kernels::Both, |alone| match alone {
            Alone::Volume => Kernels::Volume,
            Alone::Surface => Kernels::Surface,
        });
        Ok(Schedule { kernels, ..schedule })
    }

    pub(super) fn settings(&self, element: &Element, exchange: Exchange) -> Result<Settings> {
        let usual = Settings::new(element);
        let (face_lanes, flush_to_zero) = (self.face_lanes, self.flush_to_zero);
        let mut settings = Settings { face_lanes, flush_to_zero, ..usual };
        settings.check_with(element).context("--face-lanes")?;
        settings.volume_unroll = self.volume_unroll.unwrap_or(settings.volume_unroll);
        settings.check_with(element).context("--volume-unroll")?;
        settings.surface_unroll = self.surface_unroll.unwrap_or(settings.surface_unroll);
        settings.check_with(element).context("--surface-unroll")?;
        settings.exchange = exchange;
        settings.check_with(element).context("--topology, --link-lanes and --cable")?;
        Ok(settings)
    }

    fn exchange(&self, shares_clock: bool) -> Result<Exchange> {
        let (boards, text) = (self.boards.map(usize::from), self.topology.join(","));
        let name = text.trim().to_lowercase();
        Ok(match (boards, name.as_str()) {
            (None, "") | (Some(1), "" | "ring" | "torus" | "clique" | "host") => Exchange::None,
            (_, "host") => {
                Exchange::Hosts { boards: boards.context("--topology: host needs --boards")? }
            }
            _ => {
                let text = if name.is_empty() { "ring" } else { &text };
                let topology = values::topology(text, boards).context("--topology")?;
                Exchange::Links {
                    topology,
                    lanes: self.link_lanes,
                    cable: self.cable,
                    shares_clock,
                }
            }
        })
    }

    fn conditions(&self) -> Result<Conditions> {
        let (ppm, bit_error_rate) = (self.ppm.unwrap_or(0.0), self.bit_error_rate);
        ensure!(ppm.abs() <= 500.0, "--ppm is -500 to 500, which the links make up for, not {ppm}");
        ensure!(
            (0.0..=1.0).contains(&bit_error_rate),
            "--bit-error-rate is 0 to 1, not {bit_error_rate}"
        );
        let dram = DramSettings {
            latency: self.memory_latency,
            bandwidth: self.memory_bandwidth.map_or(f64::INFINITY, f64::from),
            seed: self.seed,
            ..Default::default()
        };
        Ok(Conditions { dram, ppm, bit_error_rate })
    }

    fn plane(&self, mesh: &Mesh) -> Result<Plane> {
        let (axis, [low, high]) = (self.slice.0, mesh.bounds()[self.slice.0]);
        let (position, name) = (self.slice.1.unwrap_or((low + high) / 2.0), AXIS_NAMES[axis]);
        ensure!(
            (low..=high).contains(&position),
            "--slice: the mesh has {name} from {low} to {high}, not {position}"
        );
        Ok(Plane { axis, position })
    }
}
