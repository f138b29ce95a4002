//! What the commands say of a neural network.

use crate::mlp::{self, Agreement, Answers, Deployment, Expected, Format, Model, Scale, Scaling};
use cyclane_accel::{Accelerator, Verdict};
use serde_json::json;

use super::{Output, Run};

use cyclane_accel::report::count;

/// The classes that the text of a report lists.
const CLASSES_SHOWN: usize = 12;

/// What a model's format was chosen from.
#[derive(Clone, Copy)]
pub struct Choice {
    pub is_auto: bool,
    /// The user's own rows among the samples.
    pub real: usize,
}

/// What every command says of a user's model before it starts.
pub fn notes(
    model: &Model,
    deployment: &Deployment,
    agreement: Agreement,
    choice: Choice,
) -> Vec<String> {
    let mut notes = Vec::from_iter(model.assumptions.iter().map(|own| format!("assumed: {own}")));
    let format = deployment.plan.settings().format;
    if choice.is_auto {
        let reason = match format {
            _ if !Deployment::formats(choice.real).contains(&Format::Q16) => {
                "q16 needs more of your rows to find its ranges; --calibration gives them"
            }
            Format::Q16 => "it keeps the model's answers",
            Format::F32 => "q16 strays from the model's answers",
        };
        notes.push(format!("format: {format}, as {reason}"));
    } else if format == Format::Q16 && choice.real == 0 {
        notes.push(
            "warning: q16 is fitted to seeded inputs from -1 to 1; give your own with --calibration, \
             or leave out --format".into(),
        );
    }
    if !agreement.holds {
        notes.push(format!(
            "warning: {format} changes the model's answers: {}",
            distance(model, agreement)
        ));
    }
    let steps = Vec::from_iter(
        scaled(&deployment.scaling)
            .map(|sides| format!("scaling the {sides}, as in mlp.h"))
            .into_iter()
            .chain(model.ending.steps().into_iter().map(String::from)),
    );
    if !steps.is_empty() {
        notes.push(format!("left to the host: {}", steps.join("; ")));
    }
    notes
}

/// A run passes if the hardware equals its bit-exact model, and keeps the answers of a user's model.
pub fn verdict(run: &Run, Output { outcome, multipliers }: &Output) -> Verdict {
    let Run { model, deployment: Deployment { plan, parameters, scaling, .. }, .. } = run;
    let Model { ending, assumptions, .. } = model;
    let expected = mlp::reference(plan, parameters, run.inputs.view()).expect("the rig took them");
    let is_equal = expected.is_met_by(outcome.outputs.view());
    let counts_agree = expected.saturated.iter().sum::<u64>() as u32 == outcome.saturated as u32;
    let (answers, outputs) = (Answers::new(model, run.rows.view()), run.outputs(outcome));
    let exact = answers.outputs();
    // Seeded weights have no answers to keep.
    let agreement = run.source.is_some().then(|| answers.compare(outputs.view()));
    let error = (&exact - &outputs).fold(0.0, |most: f64, error| {
        if error.is_nan() { f64::INFINITY } else { most.max(error.abs()) }
    });
    let classes = ending.has_classes().then(|| ending.classes(run.scores(outcome).view()));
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
    if run.has_boards() {
        let mlp::Settings { link_lanes, cable, reliable, .. } = *plan.settings();
        let (lanes, ppm) = (several(link_lanes, "lane"), run.conditions.ppm);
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
    rows.extend(scaled(scaling).map(|sides| ("scaled", format!("each column of the {sides}"))));
    let reach = exact.fold(0.0, |most: f64, output| most.max(output.abs()));
    rows.push((
        "error",
        format!("up to {error:.1e} from the network in f64, whose outputs reach {reach:.2e}"),
    ));
    rows.extend(agreement.map(|agreement| {
        let result = if agreement.holds { "are kept" } else { "ARE CHANGED" };
        ("your model", format!("its answers {result}: {}", distance(model, agreement)))
    }));
    if !ending.steps().is_empty() {
        rows.push(("on the host", list(ending.steps())));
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
        "cycles_per_inference": outcome.latency(),
        "cycles_between_inferences": outcome.interval(),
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
        "bit_errors": outcome.bit_errors,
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
        "on_host": ending.steps(),
        "classes": classes,
    });
    let passes = is_bit_exact && agreement.is_none_or(|own| own.holds);
    Verdict { matches_reference: Some(passes), rows, json }
}

/// How far the results are from the model's, in words.
fn distance(model: &Model, Agreement { rows, changed_classes, error, .. }: Agreement) -> String {
    let values = format!("outputs differ by up to {:.2}% of their range", 100.0 * error);
    if changed_classes == 0 && !model.ending.has_classes() {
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

pub fn several(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number as f64), if number == 1 { "" } else { "s" })
}
