//! The times and the counts of each method, as text, JSON and a plot.

use cyclane_accel::Verdict;
use cyclane_accel::plot::{Content, Figure, Panel, Span};
use cyclane_accel::report::count;
use serde_json::{Value, json};

use crate::hetero::{CoreProfile, Execution, Profile, Side};

const CLOCKS: &str =
    "assumed: 100 MHz for the units, and 650 MHz for the same core in place of a hard one";

/// The methods must agree. Nothing else is checked here.
pub fn verdict(executions: &[Execution], published_order: Option<&str>) -> Verdict {
    let mut rows = vec![("clocks", CLOCKS.to_owned())];
    for Execution { profile, .. } in executions {
        let [all, computing, moving] =
            [profile.seconds(), profile.computing, profile.moving()].map(|time| 1e3 * time);
        let times = format!("{all:.3} ms: {computing:.3} computing, {moving:.3} moving data");
        rows.push((profile.method.name(), times));
        rows.extend(profile.cores.iter().map(|core| ("", core_row(core))));
    }
    let agree = executions.iter().all(|execution| execution.outputs == executions[0].outputs);
    if executions.len() > 1 {
        let mut profiles = Vec::from_iter(executions.iter().map(|execution| &execution.profile));
        profiles.sort_by(|a, b| a.seconds().total_cmp(&b.seconds()));
        let order = Vec::from_iter(profiles.iter().map(|profile| profile.method.name())).join(", ");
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
    let first = &executions[0].profile;
    let json = json!({
        "method": first.method.name(),
        "simulated_seconds": first.seconds(),
        "methods_agree": agree,
        "methods": Vec::from_iter(executions.iter().map(|execution| method_json(&execution.profile))),
    });
    Verdict { matches_reference: (!agree).then_some(false), rows, json }
}

fn core_row(core: &CoreProfile) -> String {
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

fn method_json(profile: &Profile) -> Value {
    let core = |core: &CoreProfile| {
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
        "method": profile.method.name(),
        "simulated_seconds": profile.seconds(),
        "computing_seconds": profile.computing,
        "moving_seconds": profile.moving(),
        "cores": Vec::from_iter(profile.cores.iter().map(core)),
    })
}

/// A row for each method's copies, and for each of its cores.
pub fn figure(kernel: &str, executions: &[Execution]) -> Figure {
    let mut spans = Vec::new();
    for Execution { profile, .. } in executions {
        let mut add = |row: &str, kind: &str, start: f64, length: f64| {
            let (row, during) =
                (format!("{}: {row}", profile.method.name()), 1e3 * start..1e3 * (start + length));
            spans.push(Span { row, kind: kind.to_owned(), during });
        };
        for core in &profile.cores {
            let kind = format!("computing at {} MHz", core.side.mhz());
            add(&core.name(), &kind, profile.moving_in, core.seconds());
        }
        if profile.moving() > 0.0 {
            add("copy", "moving data", 0.0, profile.moving_in);
            add("copy", "moving data", profile.moving_in + profile.computing, profile.moving_out);
        }
    }
    let panel = Panel::new("simulated time (ms)", "", Content::Timeline(spans));
    Figure { title: format!("{kernel}, at assumed clock rates"), panels: vec![panel] }
}
