//! The neural network design.

mod flags;

use std::fs::File;
use std::io::BufWriter;

use anyhow::Result;
use cyclane::designs::mlp::{self, Conditions, Expected, Model, Outcome, Parameters, Plan, Rig};
use cyclane::designs::npy;
use cyclane::hdl::registers::RegisterMap;
use cyclane::prelude::*;
use cyclane::testbench::Error::Stopped;
use ndarray::Array2;
use serde_json::json;

pub use self::flags::Flags;
use crate::design::{Fault, Host, Job, Verdict};
use crate::plot::{Content, Figure, Panel, Span};
use crate::report::count;

/// The classes that the text of a report lists.
const CLASSES_SHOWN: usize = 12;

pub struct Run {
    /// The model's file, unless the weights are seeded.
    source: Option<String>,
    model: Model,
    rows: Array2<f32>,
    plan: Plan,
    parameters: Parameters,
    has_fixed_weights: bool,
    conditions: Conditions,
}

pub struct Output {
    outcome: Outcome,
    /// Those of each board, counted in the netlist that ran.
    multipliers: Vec<usize>,
}

impl Job for Run {
    type Output = Output;

    fn describe(&self) -> String {
        let (shape, settings) = (self.plan.shape(), self.plan.settings());
        let weights = self
            .source
            .as_ref()
            .map_or("with seeded weights, untrained".into(), |file| format!("from {file}"));
        let (rows, boards) = (several(self.rows.nrows(), "row"), several(settings.boards, "board"));
        format!("{shape} {weights}; {rows} in {} on {boards}", settings.format)
    }

    fn netlist(&self, top: &str) -> Result<Netlist> {
        Ok(mlp::netlist(top, &self.plan, self.has_fixed_weights.then_some(&self.parameters))?)
    }

    fn has_boards(&self) -> bool {
        self.plan.settings().boards > 1
    }

    fn registers(&self) -> Vec<(&'static str, RegisterMap)> {
        vec![("s_axi_control", mlp::registers::MAP)]
    }

    fn attachments(&self) -> Vec<(String, Vec<u8>)> {
        let mut files = vec![("mlp.h".into(), mlp::c_header(&self.plan, &self.parameters).into())];
        if !self.has_fixed_weights {
            let image = self.parameters.image(&self.plan).expect("both are of one network");
            files.push(("mlp_weights.bin".into(), image));
        }
        files
    }

    fn simulate(&self, Host { sim, step, .. }: Host<'_>) -> Result<Output> {
        let boards =
            if self.has_boards() { sim.netlist().parts() } else { vec![sim.netlist().clone()] };
        let multipliers = boards.iter().map(mlp::multipliers).collect();
        let mut rig = Rig::new(sim, &self.plan, self.conditions)?
            .stepping(|sim, done| step(sim, done).map_err(|error| Stopped(error.into())));
        let outcome = rig
            .start(&self.parameters)
            .and_then(|()| rig.infer(&self.parameters, self.rows.view()));
        Ok(Output { outcome: outcome.map_err(|error| Fault(error.to_string()))?, multipliers })
    }

    fn judge(&self, Output { outcome, multipliers }: &Output, _: u64) -> Verdict {
        let Self { model: Model { network, ending, assumptions }, plan, parameters, .. } = self;
        let expected =
            mlp::reference(plan, parameters, self.rows.view()).expect("the rig took them");
        let is_equal = expected.is_met_by(outcome.outputs.view());
        let counts_agree =
            expected.saturated.iter().sum::<u64>() as u32 == outcome.saturated as u32;
        let exact = network.evaluate(self.rows.view());
        let error = (&exact - &outcome.outputs).fold(0.0, |most: f64, error| {
            if error.is_nan() { f64::INFINITY } else { most.max(error.abs()) }
        });
        let classes =
            (ending.argmax || ending.softmax).then(|| ending.classes(self.scores(outcome).view()));
        let formats = parameters.formats();

        let latency = format!(
            "{} cycles, from its first input to its last result",
            count(outcome.latency() as f64)
        );
        let mut rows = vec![("an inference", latency)];
        rows.extend(
            outcome
                .interval()
                .map(|cycles| ("back to back", format!("one in {} cycles", count(cycles)))),
        );
        rows.push((
            "lanes",
            format!("{}, with {} multipliers of 18 × 18", list(plan.lanes()), list(multipliers)),
        ));
        if self.has_boards() {
            let mlp::Settings { link_lanes, cable, reliable, .. } = *plan.settings();
            let (lanes, ppm) = (several(link_lanes, "lane"), self.conditions.ppm);
            let layer = if reliable { ", reliable" } else { "" };
            let errors = several(outcome.bit_errors as usize, "bit error");
            rows.push(("split", format!("{} outputs", list(plan.shares()))));
            rows.push((
                "links",
                format!("{lanes}{layer}, {cable} cycles of cable, {ppm} ppm, {errors}"),
            ));
        }
        rows.push(("activations", list(plan.shape().activations())));
        rows.extend(assumptions.iter().map(|assumption| ("assumed", assumption.clone())));
        if let Some(first) = formats.first() {
            let (weights, outputs) =
                (formats.iter().map(|f| f.weights), formats.iter().map(|f| f.outputs));
            rows.push((
                "formats",
                format!(
                    "inputs {}; weights {}; outputs {}",
                    first.inputs,
                    list(weights),
                    list(outputs)
                ),
            ));
            rows.push(("saturated", saturation(&expected)));
        }
        let reach = exact.fold(0.0, |most: f64, output| most.max(output.abs()));
        rows.push((
            "error",
            format!("up to {error:.1e} from the network in f64, whose outputs reach {reach:.2e}"),
        ));
        if !ending.steps().is_empty() {
            rows.push(("on the host", list(ending.steps())));
        }
        rows.extend(classes.iter().map(|classes| {
            let shown = list(classes.iter().take(CLASSES_SHOWN).map(|class| class.escape_debug()));
            (
                "classes",
                shown + if classes.len() > CLASSES_SHOWN { ", … (--json has all)" } else { "" },
            )
        }));

        let formats =
            formats.iter().map(|&mlp::LayerFormats { inputs, weights, sums, outputs }| {
                let [inputs, weights, sums, outputs] =
                    [inputs, weights, sums, outputs].map(|q| q.to_string());
                json!({ "inputs": inputs, "weights": weights, "sums": sums, "outputs": outputs })
            });
        let json = json!({
            "cycles_per_inference": outcome.latency(),
            "cycles_between_inferences": outcome.interval(),
            "layers": plan.shape().sizes(),
            "activations": Vec::from_iter(plan.shape().activations().iter().map(ToString::to_string)),
            "seeded_weights": self.source.is_none(),
            "rows": self.rows.nrows(),
            "format": plan.settings().format.to_string(),
            "boards": plan.settings().boards,
            "lanes": plan.lanes(),
            "multipliers": multipliers,
            "memory_bytes": plan.memory(),
            "split": plan.shares(),
            "bit_errors": outcome.bit_errors,
            "formats": Vec::from_iter(formats),
            "saturated_inputs": expected.saturated_inputs,
            "saturated_outputs": expected.saturated,
            "max_error": error,
            "assumptions": assumptions,
            "on_host": ending.steps(),
            "classes": classes,
        });
        Verdict { matches_reference: Some(is_equal && counts_agree), rows, json }
    }

    fn write(&self, output: &Output, out: &mut BufWriter<&File>) -> Result<()> {
        Ok(npy::write(out, self.scores(&output.outcome).mapv(|score| score as f32).view())?)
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
        let (shape, settings) = (self.plan.shape(), self.plan.settings());
        let latency = count(output.outcome.latency() as f64);
        let title = format!("{shape} in {}: an inference in {latency} cycles", settings.format);
        Some(Figure { title, panels: vec![panel] })
    }
}

impl Run {
    fn scores(&self, outcome: &Outcome) -> Array2<f64> {
        self.model.ending.scores(outcome.outputs.view())
    }
}

fn saturation(expected: &Expected) -> String {
    let of_layers = expected
        .saturated
        .iter()
        .zip(1..)
        .map(|(&n, layer)| (n, format!("outputs of layer {layer}")));
    let places = [(expected.saturated_inputs, "inputs".to_owned())].into_iter().chain(of_layers);
    let text = list(
        places.filter(|&(n, _)| n > 0).map(|(n, place)| format!("{} {place}", count(n as f64))),
    );
    if text.is_empty() {
        "nothing".to_owned()
    } else {
        text + "; give --calibration rows that reach as far"
    }
}

fn list(items: impl IntoIterator<Item: ToString>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

fn several(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number as f64), if number == 1 { "" } else { "s" })
}
