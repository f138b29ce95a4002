//! The frame of a sweep: one simulation after another under a progress bar, with a row for each.

use cyclane_accel::prelude::*;
use cyclane_accel::report::{self, Report};
use serde_json::Value;

/// The steps of the progress bar for each point.
const STEPS: u64 = 1_000;
const CYCLES_BETWEEN_UPDATES: u64 = 1 << 12;

/// What one point of a sweep adds to its report.
pub(crate) struct SweepRow {
    pub text: String,
    pub json: Value,
    pub matches_reference: bool,
}

/// Has `measure` run each of the labelled `points` on its `netlist`, and puts the rows under `heading`.
pub(crate) fn sweep<S: Copy>(
    design: &str,
    heading: String,
    points: &[(String, S)],
    netlist: impl Fn(&str, S) -> Result<Netlist>,
    mut measure: impl FnMut(&str, S, Host<'_>) -> Result<SweepRow>,
) -> Result<Report> {
    let bar = report::progress(STEPS * points.len() as u64);
    let (mut text, mut rows, mut passed) = (heading, Vec::new(), true);
    for (index, (label, settings)) in (0..).zip(points) {
        bar.set_message(label.clone());
        let mut sim = Simulator::new(&netlist(&format!("{design}_top"), *settings)?, Engine::Auto)?;
        let mut step = |sim: &mut Simulator, done: f64| {
            sim.step();
            if sim.cycles().is_multiple_of(CYCLES_BETWEEN_UPDATES) {
                bar.set_position(index * STEPS + (done * STEPS as f64) as u64);
            }
            Ok(())
        };
        let mut row = measure(label, *settings, Host::new(&mut sim, &mut step))?;
        let verdict = if row.matches_reference { "" } else { "  DOES NOT MATCH the reference" };
        text += &format!("{}{verdict}\n", row.text);
        row.json["matches_reference"] = row.matches_reference.into();
        rows.push(row.json);
        passed &= row.matches_reference;
    }
    bar.finish_and_clear();
    Ok(Report { text, json: json!({ "rows": rows }), passed })
}
