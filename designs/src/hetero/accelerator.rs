//! `hetero` as an [`Accelerator`].

mod flags;
mod picture;
mod report;
mod task;
mod user;

use std::io::Write;
use std::ops::ControlFlow;

use cyclane_accel::plot::Figure;
use cyclane_accel::prelude::*;

use self::flags::Flags;
use self::task::Task;
use crate::hetero::black_scholes::Portfolio;
use crate::hetero::{self, Error, Execution, KernelFault, Method, Runtime, Settings, Workload};

pub struct Run {
    settings: Settings,
    methods: Vec<Method>,
    task: Task,
    workload: Workload,
    group: [usize; 2],
    patience: u64,
    dram: DramSettings,
}

impl Accelerator for Run {
    const NAME: &str = "hetero";
    const ABOUT: &str = "OpenCL kernels on RISC-V compute units and a host's faster cores";
    const HAS_PLOT: bool = true;
    type Flags = Flags;
    /// One for each method.
    type Output = Vec<Execution>;

    fn new(flags: &Flags) -> Result<Self> {
        let settings = Settings { units: flags.units, hosts: flags.hosts, ..Settings::default() };
        settings.check()?;
        let (methods, (task, mut workload)) = (flags.methods()?, Task::of(flags)?);
        if let Some([width, height]) = flags.local.map(|group| group.global) {
            workload.range = workload.range.in_groups_of(width, height);
        }
        let group = workload.range.group(&workload.kernel).context("--local")?;
        let (patience, dram) = (flags.patience, flags.dram.settings());
        Ok(Self { settings, methods, task, workload, group, patience, dram })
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

    fn simulate(&self, host: Host<'_>) -> Result<Vec<Execution>> {
        self.run(&self.workload, &self.methods, host)
    }

    /// An option for each unit, as moving real buffers takes thousands of cycles.
    fn exercise(&self, mut host: Host<'_>) -> Result<()> {
        let mut workload = Portfolio::random(self.settings.units, 0).workload();
        workload.range = workload.range.in_groups_of(1, 1);
        self.run(&workload, &[Method::Device], host.reborrow()).map(drop)
    }

    fn judge(&self, executions: &Vec<Execution>, _: u64) -> Verdict {
        let mut verdict = report::verdict(executions, self.task.published_order());
        for execution in executions {
            self.task.judge(execution, &mut verdict);
        }
        verdict
    }

    fn extensions(&self) -> &[&str] {
        if matches!(self.task, Task::Gaussian(_)) { &["png"] } else { &["npy"] }
    }

    fn write(&self, executions: &Vec<Execution>, out: &mut dyn Write) -> Result<()> {
        self.task.write(&executions[0], out)
    }

    fn plot(&self, executions: &Vec<Execution>) -> Option<Figure> {
        Some(report::figure(self.workload.kernel.name(), executions))
    }
}

impl Run {
    /// `device` must be the last of the `methods`, as it leaves the host at rest.
    fn run(
        &self,
        workload: &Workload,
        methods: &[Method],
        host: Host<'_>,
    ) -> Result<Vec<Execution>> {
        let progress = host.progress.clone();
        let mut runtime = Runtime::new(hetero::board_with(host, self.dram)?)?;
        runtime.patience = self.patience;
        let run = |(index, &method): (usize, &Method)| {
            if method == Method::Device {
                hetero::rest_host(runtime.bus().sim())?;
            }
            let (progress, runs) = (progress.clone(), methods.len() as f64);
            runtime.watch = Box::new(move |done| {
                progress.set((index as f64 + done) / runs);
                ControlFlow::Continue(())
            });
            workload.run(&mut runtime, method).map_err(advise)
        };
        methods.iter().enumerate().map(run).collect()
    }
}

fn advise(failure: Failure) -> anyhow::Error {
    match failure.cause_as() {
        Some(Error::Kernel { fault: KernelFault::NeverEnds(_), .. }) => {
            anyhow::anyhow!("{failure}; if it is only slow, raise --patience")
        }
        _ => failure.into(),
    }
}
