//! What the commands say of a neural network.

use cyclane_accel::report::{count, tell};
use cyclane_accel::{Accelerator, Verdict, warn};
use serde_json::json;

use super::{Output, Run};
use crate::mlp::parameters::largest;
use crate::mlp::{self, Agreement, Answers, Deployment, Expected, Format, Model, Scale, Scaling};

/// The classes that the text of a report lists.
const CLASSES_SHOWN: usize = 12;

/// What every command says of a user's model before it starts. `real` counts the user's own rows among
/// the samples that the format was chosen from.
pub fn tell_choice(
    model: &Model,
    own: &Deployment,
    agreement: Agreement,
    is_auto: bool,
    real: usize,
) {
    model.assumptions.iter().for_each(|assumption| tell(format!("assumed: {assumption}")));
    let format = own.plan.settings().format;
    if is_auto {
        let reason = match format {
            _ if !Deployment::formats(real).contains(&Format::Q16) => {
                "q16 needs more of your rows to find its ranges; --calibration gives them"
            }
            Format::Q16 => "it keeps the model's answers",
            Format::F32 => "q16 strays from the model's answers",
        };
        tell(format!("format: {format}, as {reason}"));
    } else if format == Format::Q16 && real == 0 {
        warn!("q16 is fitted to seeded inputs from -1 to 1; give your own with --calibration");
    }
    if !agreement.holds {
        warn!("{format} changes the model's answers: {}", distance(model, agreement));
    }
    let scaling = scaled(&own.scaling).map(|sides| format!("scaling the {sides}, as in mlp.h"));
    let steps = Vec::from_iter(scaling.as_deref().into_iter().chain(model.postprocess.steps()));
    if !steps.is_empty() {
        tell(format!("left to the host: {}", steps.join("; ")));
    }
}

/// A run passes if the hardware equals its bit-exact model, and keeps the answers of a user's model.
pub fn verdict(run: &Run, output: &Output) -> Verdict {
    let Output { inferences, outputs, scores, multipliers } = output;
    let Run { model, deployment: Deployment { plan, parameters, scaling, .. }, .. } = run;
    let Model { postprocess, assumptions, .. } = model;
    let expected = mlp::reference(plan, parameters, run.inputs.view()).expect("the rig took them");
    let is_equal = expected.is_met_by(inferences.outputs.view());
    let counts_agree = expected.saturated.iter().sum::<u64>() as u32 == inferences.saturated as u32;
    let answers = Answers::new(model, run.rows.view());
    let exact = answers.outputs();
    // Seeded weights have no answers to keep.
    let agreement = run.source.is_some().then(|| answers.compare(outputs.view()));
    let error = (&exact - outputs).fold(0.0, |most: f64, error| {
        if error.is_nan() { f64::INFINITY } else { most.max(error.abs()) }
    });
    let classes = postprocess.has_classes().then(|| postprocess.classes(scores.view()));
    let formats = parameters.formats();

    let mut rows = Vec::new();
    let mut row = |label, text: String| rows.push((label, text));
    let latency = count(inferences.latency() as f64);
    row("an inference", format!("{latency} cycles, from its first input to its last result"));
    if let Some(cycles) = inferences.interval() {
        row("back to back", format!("one in {} cycles", count(cycles)));
    }
    let lanes = list(plan.lanes());
    row("lanes", format!("{lanes}, with {} multipliers of 18 × 18", list(multipliers)));
    if run.has_boards() {
        let mlp::Settings { link_lanes, cable, reliable, .. } = *plan.settings();
        let (lanes, ppm) = (several(link_lanes, "lane"), run.conditions.ppm);
        let layer = if reliable { ", reliable" } else { "" };
        let errors = several(inferences.bit_errors as usize, "bit error");
        row("split", format!("{} outputs", list(plan.shares())));
        row("links", format!("{lanes}{layer}, {cable} cycles of cable, {ppm} ppm, {errors}"));
    }
    row("activations", list(plan.shape().activations()));
    assumptions.iter().for_each(|assumption| row("assumed", assumption.clone()));
    if let Some(first) = formats.first() {
        let weights = list(formats.iter().map(|layer| layer.weights));
        let outputs = list(formats.iter().map(|layer| layer.outputs));
        row("formats", format!("inputs {}; weights {weights}; outputs {outputs}", first.inputs));
        row("saturated", saturation(&expected));
    }
    if let Some(sides) = scaled(scaling) {
        row("scaled", format!("each column of the {sides}"));
    }
    let reach = format!("whose outputs reach {:.2e}", largest(exact));
    row("error", format!("up to {error:.1e} from the network in f64, {reach}"));
    rows.extend(agreement.map(|agreement| {
        let result = if agreement.holds { "are kept" } else { "ARE CHANGED" };
        ("your model", format!("its answers {result}: {}", distance(model, agreement)))
    }));
    if !postprocess.steps().is_empty() {
        rows.push(("on the host", list(postprocess.steps())));
    }
    rows.extend(classes.iter().map(|classes| {
        let shown = list(classes.iter().take(CLASSES_SHOWN).map(|class| class.escape_debug()));
        ("classes", shown + if classes.len() > CLASSES_SHOWN { ", … (--json has all)" } else { "" })
    }));

    let formats = formats.iter().map(|&mlp::LayerFormats { inputs, weights, sums, outputs }| {
        let [inputs, weights, sums, outputs] =
            [inputs, weights, sums, outputs].map(|q| q.to_string());
        json!({ "inputs": inputs, "weights": weights, "sums": sums, "outputs": outputs })
    });
    let scale = |own: &Scale| {
        (!own.is_identity())
            .then(|| json!({ "offsets": own.offsets.to_vec(), "units": own.units.to_vec() }))
    };
    let is_bit_exact = is_equal && counts_agree;
    let json = json!({
        "cycles_per_inference": inferences.latency(),
        "cycles_between_inferences": inferences.interval(),
        "layers": plan.shape().sizes(),
        "activations": Vec::from_iter(plan.shape().activations().iter().map(ToString::to_string)),
        "seeded_weights": run.source.is_none(),
        "rows": run.rows.nrows(),
        "format": plan.settings().format.to_string(),
        "boards": plan.settings().boards,
        "lanes": plan.lanes(),
        "multipliers": multipliers,
        "memory_bytes": plan.memory(),
        "split": plan.shares(),
        "bit_errors": inferences.bit_errors,
        "formats": Vec::from_iter(formats),
        "saturated_inputs": expected.saturated_inputs,
        "saturated_outputs": expected.saturated,
        "max_error": error,
        "bit_exact": is_bit_exact,
        "matches_model": agreement.map(|own| own.holds),
        "changed_classes": agreement.map(|own| own.changed_classes),
        "relative_error": agreement.map(|own| own.error),
        "input_scaling": scale(&scaling.inputs),
        "output_scaling": scale(&scaling.outputs),
        "assumptions": assumptions,
        "on_host": postprocess.steps(),
        "classes": classes,
    });
    let passes = is_bit_exact && agreement.is_none_or(|own| own.holds);
    Verdict { matches_reference: Some(passes), rows, json }
}

/// How far the results are from the model's, in words.
fn distance(model: &Model, Agreement { rows, changed_classes, error, .. }: Agreement) -> String {
    let values = format!("outputs differ by up to {:.2}% of their range", 100.0 * error);
    if changed_classes == 0 && !model.postprocess.has_classes() {
        return values;
    }
    let (changed, rows) = (count(changed_classes as f64), count(rows as f64));
    format!("{changed} of {rows} classes differ, and {values}")
}

/// The sides of the hardware whose columns the host scales.
fn scaled(Scaling { inputs, outputs }: &Scaling) -> Option<&'static str> {
    match (inputs.is_identity(), outputs.is_identity()) {
        (true, true) => None,
        (false, true) => Some("inputs"),
        (true, false) => Some("outputs"),
        (false, false) => Some("inputs and outputs"),
    }
}

fn saturation(expected: &Expected) -> String {
    let layers = (1..).map(|layer| format!("outputs of layer {layer}"));
    let places = ["inputs".to_owned()].into_iter().chain(layers);
    let counts = [&expected.saturated_inputs].into_iter().chain(&expected.saturated).zip(places);
    let counts = counts.filter(|&(&n, _)| n > 0);
    match list(counts.map(|(&n, place)| format!("{} {place}", count(n as f64)))) {
        text if text.is_empty() => "nothing".to_owned(),
        text => text + "; give --calibration rows that reach as far",
    }
}

fn list(items: impl IntoIterator<Item: ToString>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

pub fn several(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number as f64), if number == 1 { "" } else { "s" })
}
