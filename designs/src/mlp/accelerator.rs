//! The neural network under the commands.

mod flags;
mod report;

use std::io::Write;

use cyclane_accel::data::npy;
use cyclane_accel::files::Pending;
use cyclane_accel::plot::{Content, Figure, Panel, Span};
use cyclane_accel::prelude::*;
use cyclane_accel::report::count;
use ndarray::Array2;

use self::flags::Flags;
use self::report::several;
use crate::mlp::{self, Conditions, Deployment, Inferences, Model, Rig};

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
    inferences: Inferences,
    /// The last layer's outputs in the model's scale, and the same after its post-processing.
    outputs: Array2<f64>,
    scores: Array2<f64>,
    /// Those of each board, counted in the netlist that ran.
    multipliers: Vec<usize>,
}

impl Accelerator for Run {
    const NAME: &str = "mlp";
    const ABOUT: &str = "A dense neural network, on one board or on several over Aurora";
    const HAS_PLOT: bool = true;
    type Flags = Flags;
    type Output = Output;

    fn new(flags: &Flags) -> Result<Self> {
        flags.run(false)
    }

    fn with_one_clock(flags: &Flags) -> Result<Self> {
        flags.run(true)
    }

    fn describe(&self) -> String {
        let (shape, settings) = (self.deployment.plan.shape(), self.deployment.plan.settings());
        let file = self.source.as_ref().map(|file| format!("from {file}"));
        let weights = file.as_deref().unwrap_or("with seeded weights, untrained");
        let (rows, boards) = (several(self.rows.nrows(), "row"), several(settings.boards, "board"));
        format!("{shape} {weights}; {rows} in {} on {boards}", settings.format)
    }

    fn netlist(&self, top: &str) -> Result<Netlist> {
        let Deployment { plan, parameters, .. } = &self.deployment;
        Ok(mlp::netlist(top, plan, self.has_fixed_weights.then_some(parameters))?)
    }

    fn has_boards(&self) -> bool {
        self.deployment.plan.settings().boards > 1
    }

    fn registers(&self) -> Vec<(&'static str, RegisterMap)> {
        vec![("s_axi_control", mlp::registers::MAP)]
    }

    fn attachments(&self) -> Vec<(String, Vec<u8>)> {
        let Deployment { plan, parameters, .. } = &self.deployment;
        let header = ("mlp.h".into(), mlp::c_header(&self.deployment).into());
        let image = || ("mlp_weights.bin".into(), parameters.image(plan).expect("it was checked"));
        [header].into_iter().chain((!self.has_fixed_weights).then(image)).collect()
    }

    fn simulate(&self, host: Host<'_>) -> Result<Output> {
        let Deployment { plan, parameters, scaling } = &self.deployment;
        let (netlist, progress) = (host.sim.netlist(), host.progress.clone());
        let boards = if self.has_boards() { netlist.parts() } else { vec![netlist.clone()] };
        let multipliers = boards.iter().map(mlp::multipliers).collect();
        let mut rig = Rig::new(host, plan, self.conditions)?;
        rig.progress = progress;
        rig.start(parameters)?;
        let inferences = rig.infer(parameters, self.inputs.view())?;
        let outputs = scaling.to_model(inferences.outputs.view());
        let scores = self.model.postprocess.scores(outputs.view());
        Ok(Output { inferences, outputs, scores, multipliers })
    }

    fn judge(&self, output: &Output, _: u64) -> Verdict {
        report::verdict(self, output)
    }

    fn write(&self, output: &Output, out: &mut dyn Write) -> Result<()> {
        Ok(npy::write(out, output.scores.mapv(|score| score as f32).view())?)
    }

    fn extensions(&self) -> &[&str] {
        &["npy", "csv"]
    }

    fn save(&self, output: &Output, file: Pending) -> Result<()> {
        if !file.path().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv")) {
            return file.fill(|out| self.write(output, out));
        }
        file.fill(|out| {
            for row in output.scores.rows() {
                let cells = Vec::from_iter(row.iter().map(|&score| format!("{:?}", score as f32)));
                writeln!(out, "{}", cells.join(","))?;
            }
            Ok(())
        })
    }

    fn plot(&self, output: &Output) -> Option<Figure> {
        let spans = output.inferences.timeline.iter().flat_map(|track| {
            track.spans.iter().map(|cycles| Span {
                row: track.place.clone(),
                kind: track.work.clone(),
                during: cycles.start as f64..cycles.end as f64,
            })
        });
        let content = Content::Timeline(spans.collect());
        let panel = Panel::new("cycles from the first input word", "", content);
        let (shape, settings) = (self.deployment.plan.shape(), self.deployment.plan.settings());
        let latency = count(output.inferences.latency() as f64);
        let title = format!("{shape} in {}: an inference in {latency} cycles", settings.format);
        Some(Figure { title, panels: vec![panel] })
    }
}
