//! The heterogeneous multicore.

mod picture;
mod report;
mod task;
mod user;

use std::io::Write;
use std::path::PathBuf;

use crate::hetero::black_scholes::Portfolio;
use crate::hetero::{
    self, DEFAULT_PATIENCE, Error, MAX_GROUP, Method, Outcome, Runtime, Settings, Workload,
};
use anyhow::{Context, Result, anyhow, ensure};
use cyclane_accel::prelude::*;
use cyclane_hdl::registers::RegisterMap;

use self::task::Task;
use cyclane_accel::Fault;
use cyclane_accel::plot::Figure;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Workload")]
pub struct Flags {
    /// black-scholes, gaussian, or a file of OpenCL C
    #[arg(long, value_name = "NAME|FILE.cl", default_value = "black-scholes")]
    kernel: PathBuf,
    /// Where the kernel runs
    #[arg(long, value_enum, default_value = "all", ignore_case = true)]
    method: MethodFlag,
    /// For black-scholes a .npy of options × (spot, strike, years), and for gaussian a PNG
    #[arg(long, value_name = "FILE", conflicts_with = "global")]
    input: Option<PathBuf>,
    /// The work-items: options, or pixels as WxH [default: 4096; 256x256; for a file 1024, or its first .npy's length]
    #[arg(long, value_name = "N|WxH", value_parser = Extent::parse)]
    global: Option<Extent>,
    /// The work-items of a work-group [default: up to 8 of a row]
    #[arg(long, value_name = "N|WxH", value_parser = Extent::parse)]
    local: Option<Extent>,
    /// The risk-free rate, for black-scholes [default: 0.02]
    #[arg(long, value_name = "X")]
    rate: Option<f32>,
    /// The volatility, for black-scholes [default: 0.3]
    #[arg(long, value_name = "X")]
    volatility: Option<f32>,
    /// The seed of the data that is not given
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Stop when no work-group has ended in this many cycles of the slowest core
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PATIENCE, value_parser = clap::value_parser!(u64).range(10_000..))]
    patience: u64,
    #[command(flatten)]
    user: user::Flags,
    /// Compute units, 1 to 8, at 100 MHz
    #[arg(long, value_name = "N", default_value_t = Settings::default().units, help_heading = "Hardware")]
    units: usize,
    /// Host cores, 0 to 8, at 650 MHz
    #[arg(long, value_name = "N", default_value_t = Settings::default().hosts, help_heading = "Hardware")]
    hosts: usize,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum MethodFlag {
    /// The compute units
    Device,
    /// The host's cores
    Host,
    /// All the cores
    Both,
    /// Each of the three, one after another
    All,
}

/// A size in one dimension or two.
#[derive(Clone, Copy)]
struct Extent {
    width: usize,
    height: Option<usize>,
}

impl Extent {
    /// The most work-items that the command line makes data for.
    const MOST: usize = 1 << 23;

    fn parse(text: &str) -> Result<Self> {
        let sizes = text.split(['x', 'X', '×', ',']).map(|size| size.trim().parse::<usize>());
        let sizes: Vec<_> =
            sizes.collect::<Result<_, _>>().ok().context("write it as 1024 or 64x48")?;
        ensure!(sizes.len() <= 2, "a range has one dimension or two");
        let extent = Self { width: sizes[0], height: sizes.get(1).copied() };
        ensure!(
            (1..=Self::MOST).contains(&extent.items()),
            "it must hold 1 to {} work-items",
            Self::MOST
        );
        Ok(extent)
    }

    fn items(self) -> usize {
        self.width.saturating_mul(self.height.unwrap_or(1))
    }
}

pub struct Run {
    settings: Settings,
    methods: Vec<Method>,
    task: Task,
    workload: Workload,
    group: [usize; 2],
    patience: u64,
}

impl Accelerator for Run {
    const NAME: &str = "hetero";
    const ABOUT: &str = "OpenCL kernels on RISC-V compute units and a host's faster cores";
    const HAS_PLOT: bool = true;
    type Flags = Flags;
    /// One for each method.
    type Output = Vec<Outcome>;

    fn new(flags: &Flags) -> Result<Self> {
        let settings = Settings { units: flags.units, hosts: flags.hosts, ..Settings::default() };
        settings.check().map_err(|error| match error {
            Error::Setting { setting, value, least, most } => {
                anyhow!("--{setting} must be from {least} to {most}, not {value}")
            }
            other => other.into(),
        })?;
        let methods = match flags.method {
            MethodFlag::Device => vec![Method::Device],
            MethodFlag::All if flags.hosts == 0 => vec![Method::Device],
            MethodFlag::Host => vec![Method::Host],
            MethodFlag::Both => vec![Method::Both],
            MethodFlag::All => vec![Method::Both, Method::Host, Method::Device],
        };
        ensure!(
            flags.hosts > 0 || methods == [Method::Device],
            "--method {} needs --hosts 1 or more",
            methods[0]
        );

        let items = flags.local.map_or(1, Extent::items);
        ensure!(
            items <= MAX_GROUP,
            "--local: a work-group has 1 to {MAX_GROUP} work-items, not {items}"
        );

        let (task, mut workload) = Task::of(flags)?;
        if let Some(Extent { width, height }) = flags.local {
            workload.range = workload.range.in_groups_of(width, height.unwrap_or(1));
        }
        let group = workload.range.group(&workload.kernel).context("--local")?;
        Ok(Run { settings, methods, task, workload, group, patience: flags.patience })
    }

    fn with_one_clock(flags: &Flags) -> Result<Self> {
        let mut run = Self::new(flags)?;
        run.settings.has_one_clock = true;
        // Unless a method is named, it is the exported device that is timed.
        if run.methods.len() > 1 {
            run.methods = vec![Method::Device];
        }
        Ok(run)
    }

    fn describe(&self) -> String {
        let (Settings { units, hosts, .. }, [width, height]) = (self.settings, self.group);
        format!(
            "{}, in groups of {width} × {height}; compute units: {units}, host cores: {hosts}",
            self.task
        )
    }

    fn netlist(&self, top: &str) -> Result<Netlist> {
        if self.methods == [Method::Device] {
            self.exported(top)
        } else {
            Ok(hetero::system(top, self.settings)?)
        }
    }

    fn exported(&self, top: &str) -> Result<Netlist> {
        Ok(hetero::device(top, self.settings)?)
    }

    fn registers(&self) -> Vec<(&'static str, RegisterMap)> {
        vec![("s_axi_control", hetero::registers::MAP)]
    }

    fn simulate(&self, host: Host<'_>) -> Result<Vec<Outcome>> {
        run(&self.workload, &self.methods, self.patience, host)
    }

    /// An option for each unit, as moving real buffers takes thousands of cycles.
    fn exercise(&self, mut host: Host<'_>) -> Result<()> {
        let mut workload = Portfolio::random(self.settings.units, 0).workload()?;
        workload.range = workload.range.in_groups_of(1, 1);
        run(&workload, &[Method::Device], DEFAULT_PATIENCE, host.reborrow()).map(drop)
    }

    fn judge(&self, outcomes: &Vec<Outcome>, _: u64) -> Verdict {
        let mut verdict = report::verdict(outcomes, self.task.published_order());
        for outcome in outcomes {
            self.task.judge(outcome, &mut verdict);
        }
        verdict
    }

    fn extensions(&self) -> &[&str] {
        if matches!(self.task, Task::Gaussian(_)) { &["png"] } else { &["npy"] }
    }

    fn write(&self, outcomes: &Vec<Outcome>, out: &mut dyn Write) -> Result<()> {
        self.task.write(&outcomes[0], out)
    }

    fn plot(&self, outcomes: &Vec<Outcome>) -> Option<Figure> {
        Some(report::figure(self.workload.kernel.name(), outcomes))
    }
}

/// `device` must be the last of the `methods`, as it leaves the host at rest.
fn run(
    workload: &Workload,
    methods: &[Method],
    patience: u64,
    host: Host<'_>,
) -> Result<Vec<Outcome>> {
    let progress = host.progress.clone();
    let mut runtime = Runtime::new(hetero::board(host)?).map_err(blame)?;
    runtime.patience = patience;
    let run = |(index, &method): (usize, &Method)| {
        if method == Method::Device {
            hetero::rest_host(runtime.bus().sim())?;
        }
        let watch = |done| progress.set((index as f64 + done) / methods.len() as f64);
        workload.run(&mut runtime, method, watch).map_err(blame)
    };
    methods.iter().enumerate().map(run).collect()
}

/// What a kernel does wrong is bad input, and anything else a fault of the hardware.
fn blame(error: Error) -> anyhow::Error {
    match error {
        Error::Stuck(_) | Error::Bus(_) => Fault(error.to_string()).into(),
        Error::Kernel { fault: hetero::Fault::NeverEnds(_), .. } => {
            anyhow!("{error}; if it is only slow, raise --patience")
        }
        _ => error.into(),
    }
}
