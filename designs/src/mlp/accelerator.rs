//! The neural network design.

mod flags;
mod report;

use std::io::Write;

use crate::mlp::{self, Conditions, Deployment, Model, Outcome, Rig, Settings};
use anyhow::Result;
use cyclane_accel::data::npy;
use cyclane_accel::prelude::*;
use cyclane_hdl::registers::RegisterMap;
use cyclane_testbench::Error::Stopped;
use ndarray::Array2;

pub use self::flags::Flags;
use self::report::several;
use cyclane_accel::Fault;
use cyclane_accel::files::Pending;
use cyclane_accel::plot::{Content, Figure, Panel, Span};
use cyclane_accel::report::count;

pub struct Run {
    /// The model's file, unless the weights are seeded.
    source: Option<String>,
    model: Model,
    /// The model's rows, and the same in the hardware's scale.
    rows: Array2<f64>,
    inputs: Array2<f32>,
    deployment: Deployment,
    has_fixed_weights: bool,
    conditions: Conditions,
}

pub struct Output {
    outcome: Outcome,
    /// Those of each board, counted in the netlist that ran.
    multipliers: Vec<usize>,
}

impl Accelerator for Run {
    const NAME: &str = "mlp";
    const ABOUT: &str = "A dense neural network, on one board or on several over Aurora";
    const HAS_PLOT: bool = true;
    const HAS_CHECKPOINTS: bool = false;
    type Flags = Flags;
    type Output = Output;

    fn new(flags: &Flags) -> Result<Self> {
        flags.run(&flags.settings()?)
    }

    fn with_one_clock(flags: &Flags) -> Result<Self> {
        flags.run(&Settings { shares_clock: true, ..flags.settings()? })
    }

    fn describe(&self) -> String {
        let (shape, settings) = (self.deployment.plan.shape(), self.deployment.plan.settings());
        let weights = self
            .source
            .as_ref()
            .map_or("with seeded weights, untrained".into(), |file| format!("from {file}"));
        let (rows, boards) = (several(self.rows.nrows(), "row"), several(settings.boards, "board"));
        format!("{shape} {weights}; {rows} in {} on {boards}", settings.format)
    }

    fn netlist(&self, top: &str) -> Result<Netlist> {
        Ok(mlp::netlist(
            top,
            &self.deployment.plan,
            self.has_fixed_weights.then_some(&self.deployment.parameters),
        )?)
    }

    fn has_boards(&self) -> bool {
        self.deployment.plan.settings().boards > 1
    }

    fn registers(&self) -> Vec<(&'static str, RegisterMap)> {
        vec![("s_axi_control", mlp::registers::MAP)]
    }

    fn attachments(&self) -> Vec<(String, Vec<u8>)> {
        let mut files = vec![("mlp.h".into(), mlp::c_header(&self.deployment).into())];
        if !self.has_fixed_weights {
            let image = self
                .deployment
                .parameters
                .image(&self.deployment.plan)
                .expect("both are of one network");
            files.push(("mlp_weights.bin".into(), image));
        }
        files
    }

    fn simulate(&self, Host { sim, step, .. }: Host<'_>) -> Result<Output> {
        let boards =
            if self.has_boards() { sim.netlist().parts() } else { vec![sim.netlist().clone()] };
        let multipliers = boards.iter().map(mlp::multipliers).collect();
        let mut rig = Rig::new(sim, &self.deployment.plan, self.conditions)?
            .stepping(|sim, done| step(sim, done).map_err(|error| Stopped(error.into())));
        let outcome = rig
            .start(&self.deployment.parameters)
            .and_then(|()| rig.infer(&self.deployment.parameters, self.inputs.view()));
        Ok(Output { outcome: outcome.map_err(|error| Fault(error.to_string()))?, multipliers })
    }

    fn judge(&self, output: &Output, _: u64) -> Verdict {
        report::verdict(self, output)
    }

    fn write(&self, output: &Output, out: &mut dyn Write) -> Result<()> {
        Ok(npy::write(out, self.scores(&output.outcome).mapv(|score| score as f32).view())?)
    }

    fn extensions(&self) -> &[&str] {
        &["npy", "csv"]
    }

    fn save(&self, output: &Output, file: Pending) -> Result<()> {
        let path = &file.path().to_owned();
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv")) {
            return file.fill(|out| self.write(output, out));
        }
        file.fill(|out| {
            for row in self.scores(&output.outcome).rows() {
                let cells = Vec::from_iter(row.iter().map(|&score| format!("{:?}", score as f32)));
                writeln!(out, "{}", cells.join(","))?;
            }
            Ok(())
        })
    }

    fn plot(&self, output: &Output) -> Option<Figure> {
        let span = |mlp::Span { place, work, cycles }| Span {
            row: place,
            kind: work,
            during: cycles.start as f64..cycles.end as f64,
        };
        let panel = Panel {
            x_label: "cycles from the first input word".to_owned(),
            y_label: String::new(),
            content: Content::Timeline(output.outcome.timeline.iter().cloned().map(span).collect()),
        };
        let (shape, settings) = (self.deployment.plan.shape(), self.deployment.plan.settings());
        let latency = count(output.outcome.latency() as f64);
        let title = format!("{shape} in {}: an inference in {latency} cycles", settings.format);
        Some(Figure { title, panels: vec![panel] })
    }
}

impl Run {
    /// The last layer's outputs, in the model's scale.
    fn outputs(&self, outcome: &Outcome) -> Array2<f64> {
        self.deployment.scaling.to_model(outcome.outputs.view())
    }

    /// The same after the model's ending.
    fn scores(&self, outcome: &Outcome) -> Array2<f64> {
        self.model.ending.scores(self.outputs(outcome).view())
    }
}
