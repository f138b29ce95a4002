//! The times and the counts of each method, as text, JSON and a plot.

use crate::hetero::{CoreReport, Method, Outcome, Report, Side};
use serde_json::{Value, json};

use cyclane_accel::plot::{Content, Figure, Panel, Span};
use cyclane_accel::prelude::*;
use cyclane_accel::report::count;

const CLOCKS: &str =
    "assumed: 100 MHz for the units, and 650 MHz for the same core in place of a hard one";

/// The methods must agree. Nothing else is checked here.
pub fn verdict(outcomes: &[Outcome], published_order: Option<&str>) -> Verdict {
    let mut rows = vec![("clocks", CLOCKS.to_owned())];
    for Outcome { report, .. } in outcomes {
        let [all, computing, moving] =
            [report.seconds(), report.computing, report.moving()].map(|time| 1e3 * time);
        let label = match report.method {
            Method::Device => "device",
            Method::Host => "host",
            Method::Both => "both",
        };
        rows.push((
            label,
            format!("{all:.3} ms: {computing:.3} computing, {moving:.3} moving data"),
        ));
        rows.extend(report.cores.iter().map(|core| ("", core_row(core))));
    }
    let agree = outcomes.iter().all(|outcome| outcome.outputs == outcomes[0].outputs);
    if outcomes.len() > 1 {
        let mut reports = Vec::from_iter(outcomes.iter().map(|outcome| &outcome.report));
        reports.sort_by(|a, b| a.seconds().total_cmp(&b.seconds()));
        let order =
            Vec::from_iter(reports.iter().map(|report| report.method.to_string())).join(", ");
        let bits = if agree {
            "all give the same bits"
        } else {
            "THEY DIFFER, as work-items that race would"
        };
        rows.push(("methods", format!("fastest first: {order}; {bits}")));
        rows.extend(published_order.map(|theirs| {
            let verdict = if theirs == order { "as here" } else { "NOT as here" };
            ("published", format!("{theirs}, on a Zynq with other cores and transfers: {verdict}"))
        }));
    }
    let first = &outcomes[0].report;
    let json = json!({
        "method": first.method.to_string(),
        "simulated_seconds": first.seconds(),
        "methods_agree": agree,
        "methods": Vec::from_iter(outcomes.iter().map(|outcome| method_json(&outcome.report))),
    });
    Verdict { matches_reference: (!agree).then_some(false), rows, json }
}

fn core_row(core: &CoreReport) -> String {
    let (name, items, pace) =
        (core.name(), count(core.items.into()), core.cycles_per_instruction());
    let [instruction, data, second] =
        [core.instruction_misses, core.data_misses, core.second_level_misses]
            .map(|misses| count(misses.into()));
    let second =
        if core.side == Side::Host { format!(", {second} second-level") } else { String::new() };
    format!(
        "  {name}: {items} work-items, {pace:.2} cycles an instruction; misses: {instruction} instruction, {data} data{second}"
    )
}

fn method_json(report: &Report) -> Value {
    let core = |core: &CoreReport| {
        json!({
            "name": core.name(),
            "work_items": core.items,
            "cycles": core.cycles,
            "instructions": core.instructions,
            "instruction_misses": core.instruction_misses,
            "data_misses": core.data_misses,
            "second_level_misses": core.second_level_misses,
        })
    };
    json!({
        "method": report.method.to_string(),
        "simulated_seconds": report.seconds(),
        "computing_seconds": report.computing,
        "moving_seconds": report.moving(),
        "cores": Vec::from_iter(report.cores.iter().map(core)),
    })
}

/// A row for each method's copies, and for each of its cores.
pub fn figure(kernel: &str, outcomes: &[Outcome]) -> Figure {
    let mut spans = Vec::new();
    for Outcome { report, .. } in outcomes {
        let mut add = |row: &str, kind: &str, start: f64, length: f64| {
            let (row, during) =
                (format!("{}: {row}", report.method), 1e3 * start..1e3 * (start + length));
            spans.push(Span { row, kind: kind.to_owned(), during });
        };
        for core in &report.cores {
            add(
                &core.name(),
                &format!("computing at {} MHz", core.side.mhz()),
                report.moving_in,
                core.seconds(),
            );
        }
        if report.moving() > 0.0 {
            add("copy", "moving data", 0.0, report.moving_in);
            add("copy", "moving data", report.moving_in + report.computing, report.moving_out);
        }
    }
    let panel = Panel {
        x_label: "simulated time (ms)".to_owned(),
        y_label: String::new(),
        content: Content::Timeline(spans),
    };
    Figure { title: format!("{kernel}, at assumed clock rates"), panels: vec![panel] }
}
