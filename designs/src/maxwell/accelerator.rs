//! `maxwell` as an [`Accelerator`]: a run, its report and its plot.

mod flags;
mod values;

use std::io::Write;
use std::ops::ControlFlow;

use cyclane_accel::plot::{Content, Figure, Panel};
use cyclane_accel::prelude::*;
use cyclane_accel::report::count;

use self::flags::Flags;
use self::values::{AXIS_NAMES, FIELD_NAMES};
use crate::maxwell::{
    self, Conditions, Driver, Exchange, Fields, Kernels, Plane, Problem, Schedule, Settings, Split,
    cavity,
};

const PIXELS: usize = 160;

pub struct Run {
    /// Where the mesh is from.
    origin: String,
    problem: Problem,
    starts_from_mode: bool,
    schedule: Schedule,
    settings: Settings,
    split: Split,
    conditions: Conditions,
    plane: Plane,
    fields_drawn: Vec<usize>,
}

pub struct Output {
    fields: Vec<Fields>,
    /// Those of the steps alone, as the slowest board counted them.
    cycles: u64,
    /// To and from the memories of all boards.
    bytes: u64,
    bit_errors: u64,
}

impl Accelerator for Run {
    const NAME: &str = "maxwell";
    const ABOUT: &str = "Maxwell's equations by discontinuous Galerkin, on one board or several";
    const HAS_PLOT: bool = true;
    const VERILATOR_FLAGS: &[&str] = &["-MAKEFLAGS", "OPT_FAST=-Os"];
    type Flags = Flags;
    type Output = Output;

    fn new(flags: &Flags) -> Result<Self> {
        // A large mesh takes long to make, so all that can be refused without it comes first.
        let settings = flags.settings()?;
        Schedule::check(flags.final_time, flags.steps)?;
        let problem = flags.problem(settings.element)?;
        let origin = flags.mesh.as_ref().map(|path| path.display().to_string());
        Ok(Self {
            origin: origin.unwrap_or("the built-in cube".to_owned()),
            starts_from_mode: flags.starts_from_mode(),
            plane: flags.plane(problem.mesh())?,
            fields_drawn: flags.field.clone(),
            split: Split::new(problem.mesh(), settings.exchange.boards()).context("--boards")?,
            schedule: flags.schedule(&problem)?,
            conditions: flags.conditions(),
            problem,
            settings,
        })
    }

    fn with_one_clock(flags: &Flags) -> Result<Self> {
        let mut run = Self::new(flags)?;
        if let Exchange::Links { shares_clock, .. } = &mut run.settings.exchange {
            *shares_clock = true;
        }
        Ok(run)
    }

    fn describe(&self) -> String {
        let (Self { origin, schedule, .. }, order) = (self, self.settings.element.order());
        let elements = count(self.problem.mesh().elements().len() as f64);
        let (steps, time) = (count(schedule.steps as f64), schedule.final_time() as f32);
        let plural = if schedule.steps == 1 { "" } else { "s" };
        format!(
            "{origin}, {elements} elements of order {order}; {steps} step{plural} to t = {time:?}"
        )
    }

    fn netlist(&self, top: &str) -> Result<Netlist> {
        Ok(maxwell::netlist(top, &self.settings)?)
    }

    fn has_boards(&self) -> bool {
        self.settings.exchange.boards() > 1
    }

    fn registers(&self) -> Vec<(&'static str, RegisterMap)> {
        vec![("s_axi_control", maxwell::registers::MAP)]
    }

    fn shares(&self, top: &str, threads: usize) -> Result<Vec<Netlist>> {
        Ok(maxwell::shares(top, &self.settings, threads.min(self.settings.exchange.boards()))?)
    }

    fn simulate(&self, mut host: Host<'_>) -> Result<Output> {
        let (exchange, progress) = (&self.settings.exchange, host.progress.clone());
        let threads = std::mem::take(&mut host.threads);
        let mut board = maxwell::boards(host, threads, exchange, self.conditions)?;
        let mut driver = Driver::new(&mut board, exchange, &self.problem, &self.split)?;
        driver.watch = Box::new(move |done| {
            progress.set(done);
            ControlFlow::Continue(())
        });
        driver.set_fields(&self.start())?;
        let (cycles, fields) = (driver.run(self.schedule)?, driver.fields()?);
        drop(driver);
        let traffic = (0..exchange.boards()).map(|at| board.fpga(at).dram().traffic());
        let bytes = traffic.map(|moved| moved.read_bytes + moved.write_bytes).sum();
        let bit_errors = board.lines().map(|line| line.bit_errors()).sum();
        Ok(Output { fields, cycles, bytes, bit_errors })
    }

    fn judge(&self, output: &Output, _: u64) -> Verdict {
        let Self { problem, schedule, settings, split, .. } = self;
        let (start, time) = (self.start(), schedule.final_time());
        let energies = [&start, &output.fields].map(|fields| problem.energy(fields));
        let peak = |fields: &[Fields]| {
            fields.as_flattened().iter().fold(f64::MIN_POSITIVE, |most, x| x.abs().max(most))
        };
        let first_peak = peak(&start);
        let expected = maxwell::reference(problem, start, *schedule);
        // Rounding errors outlive fields that die away, so they are held against the start too.
        // And f32 has no full precision below `faintest`.
        let faintest = f64::from(f32::MIN_POSITIVE / f32::EPSILON);
        let left = f64::min(1.0, peak(&expected) / first_peak.max(faintest));
        let error = maxwell::relative_error(&output.fields, &expected) * left;
        let tolerance = 1e-5 + 1e-7 * schedule.steps as f64 * (settings.element.order() as f64);
        let has_solution = self.starts_from_mode && schedule.kernels == Kernels::Both;
        let exact = cavity::errors(problem, &output.fields, time).filter(|_| has_solution);

        let (elements, boards) = (problem.mesh().elements().len(), settings.exchange.boards());
        let per_step = output.cycles as f64 / schedule.steps as f64;
        let per_element = per_step / 5.0 / elements as f64;
        let units = settings.operations_per_cycle();
        let occupancy = |kernel: usize, without: Kernels| {
            let offered = (units[kernel] * boards) as f64 * per_element;
            (schedule.kernels != without)
                .then(|| problem.element().operations()[kernel] as f64 / offered)
        };
        let occupancies = [occupancy(0, Kernels::Surface), occupancy(1, Kernels::Volume)];
        let bytes = output.bytes as f64 / (5.0 * schedule.steps as f64 * elements as f64);

        let mut rows = Vec::new();
        let mut row = |label, text| rows.push((label, text));
        let step = count(per_step);
        row("a step", format!("{step} cycles, {per_element:.2} for each element and stage"));
        for (kernel, name) in ["volume", "surface"].into_iter().enumerate() {
            let share = occupancies[kernel].map(|share| format!("{:.1}% occupancy", 100.0 * share));
            let units = count(units[kernel] as f64);
            row(name, format!("{units} operations a cycle, {}", share.unwrap_or("off".into())));
        }
        row("memory", self.memory(bytes, bytes / per_element / boards as f64));
        if boards > 1 {
            let most = |counts: Vec<usize>| count(counts.into_iter().fold(0, usize::max) as f64);
            let (elements, faces) = (most(split.elements()), most(split.halo_faces()));
            let each = format!("{elements} elements and {faces} halo faces each");
            row("boards", format!("{boards}, with up to {each}"));
            row("exchange", self.exchange(output));
        }
        let repairs = [
            ("mended", problem.mesh().mended(), "the elements, which were inverted"),
            (
                "walls",
                problem.mesh().inner_walls(),
                "the faces between elements, as the mesh marks",
            ),
        ];
        for (label, number, whole) in repairs.into_iter().filter(|&(_, number, _)| number > 0) {
            row(label, format!("{} of {whole}", count(number as f64)));
        }
        row("energy", format!("from {:.6e} to {:.6e}", energies[0], energies[1]));
        if let Some(cavity::ErrorNorms { l2, max, .. }) = exact {
            row(
                "Ez error",
                format!("{l2:.4e} in L2 and {max:.4e} at most, from the exact solution"),
            );
        }
        row("rounding", format!("{error:.1e} of the largest value, from the reference in f64"));

        let json = json!({
            "l2_error_ez": exact.map(|errors| errors.l2),
            "max_error_ez": exact.map(|errors| errors.max),
            "volume_occupancy": occupancies[0],
            "surface_occupancy": occupancies[1],
            "volume_operations_per_cycle": units[0],
            "surface_operations_per_cycle": units[1],
            "cycles_per_step": per_step,
            "cycles_per_element_stage": per_element,
            "bytes_per_element_stage": bytes,
            "elements": elements,
            "mended_elements": problem.mesh().mended(),
            "order": settings.element.order(),
            "steps": schedule.steps,
            "time_step": schedule.step,
            "final_time": time,
            "boards": boards,
            "board_elements": split.elements(),
            "halo_faces": split.halo_faces(),
            "bit_errors": output.bit_errors,
            "initial_energy": energies[0],
            "final_energy": energies[1],
            "relative_error": error,
        });
        Verdict { matches_reference: Some(error <= tolerance), rows, json }
    }

    fn extensions(&self) -> &[&str] {
        &["vtu"]
    }

    fn write(&self, output: &Output, mut out: &mut dyn Write) -> Result<()> {
        Ok(maxwell::write_vtu(&mut out, &self.problem, &output.fields)?)
    }

    fn plot(&self, output: &Output) -> Option<Figure> {
        let (bounds, axes) = (self.problem.mesh().bounds(), self.plane.axes());
        let panel = |&field: &usize| {
            let [x, y] = axes.map(|axis| bounds[axis][0]..bounds[axis][1]);
            let values =
                self.plane.sample(&self.problem, |node| output.fields[node][field], PIXELS);
            let [x_label, y_label] = axes.map(|axis| AXIS_NAMES[axis].to_owned());
            let content = Content::HeatMap { x, y, values, label: FIELD_NAMES[field].into() };
            Panel { x_label, y_label, content }
        };
        let (axis, position) = (AXIS_NAMES[self.plane.axis], self.plane.position as f32);
        let time = self.schedule.final_time() as f32;
        let title = format!("The plane {axis} = {position:?}, at t = {time:?}");
        Some(Figure { title, panels: self.fields_drawn.iter().map(panel).collect() })
    }
}

impl Run {
    fn start(&self) -> Vec<Fields> {
        if self.starts_from_mode {
            cavity::start(&self.problem)
        } else {
            vec![[0.0; 6]; self.problem.nodes()]
        }
    }

    /// The occupancies hold only for a memory that gives `per_cycle`, so the report says what that is.
    fn memory(&self, bytes: f64, per_cycle: f64) -> String {
        let limit = match self.conditions.dram.bandwidth {
            f64::INFINITY => "no limit (see --memory-bandwidth)".to_owned(),
            most => format!("a limit of {most}"),
        };
        let bytes = count(bytes.round());
        format!(
            "{bytes} bytes for each element and stage; {per_cycle:.0} a cycle on a board, with {limit}"
        )
    }

    fn exchange(&self, output: &Output) -> String {
        let Exchange::Links { topology, lanes, cable, shares_clock } = &self.settings.exchange
        else {
            return "through the hosts, whose delay is assumed".to_owned();
        };
        let clocks = if *shares_clock {
            "one clock".to_owned()
        } else {
            format!("{} ppm", self.conditions.ppm)
        };
        let (links, errors) = (topology.links().len(), count(output.bit_errors as f64));
        format!(
            "{links} × {lanes} lanes, {cable} cycles of cable, {clocks}, {errors} bits inverted"
        )
    }
}
