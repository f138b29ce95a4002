//! Combinational processes with very many paths.
//!
//! Yosys looks for a latch along every path through a process's multiplexers, and each `if` in a row
//! can double their number. Such a variable is connected without that search, and marked for ours.

use std::collections::{HashMap, HashSet};

use super::signals::{chunks, paired, two_signals};
use super::text::{Item, Module, Widths};

/// The attribute of a variable that may be a latch.
pub const MAY_HOLD: &str = "cyclane_may_hold";
const FEW_PATHS: u64 = 1_000;

/// For each wire that a process assigns to, the wires whose values it may take.
type Choices = HashMap<String, HashSet<String>>;

pub fn bound_paths(module: &mut Module) {
    let (widths, mut connections) = (module.widths(), Vec::new());
    let is_combinational = |item: &&mut Item| item.body.iter().any(|line| line == "sync always");
    for process in module.items.iter_mut().filter(is_combinational) {
        let (choices, mut counts) = (choices(process, &widths), HashMap::new());
        let mut is_always = false;
        process.body.retain(|line| {
            is_always = line == "sync always" || is_always && !line.starts_with("sync ");
            let Some(signals) = line.strip_prefix("update ").filter(|_| is_always) else {
                return true;
            };
            let mut values = two_signals(signals).1.split(' ');
            let has_few = values.all(|wire| paths(wire, &choices, &mut counts) <= FEW_PATHS);
            connections.extend((!has_few).then(|| Item::new(format!("connect {signals}"))));
            has_few
        });
    }
    let targets = connections.iter().map(|it| two_signals(&it.head["connect ".len()..]).0);
    let targets = HashSet::<&str>::from_iter(targets.flat_map(|target| target.split(' ')));
    for wire in module.items.iter_mut().filter(|item| item.word(0) == "wire") {
        if targets.contains(wire.name()) {
            wire.attributes.push(format!("attribute \\{MAY_HOLD} 1"));
        }
    }
    module.items.extend(connections);
}

fn choices(process: &Item, widths: &Widths) -> Choices {
    let mut choices = Choices::new();
    for signals in process.body.iter().filter_map(|line| line.strip_prefix("assign ")) {
        let (targets, values) = two_signals(signals);
        for (target, value) in paired(chunks(targets, widths), chunks(values, widths)) {
            let wires = value.split(' ').filter(|word| word.starts_with(['$', '\\']));
            let own = choices.entry(target.wire().unwrap_or_default().to_owned());
            own.or_default().extend(wires.map(str::to_owned));
        }
    }
    choices
}

/// The number of paths that end at `wire`. `counts` has those that are known.
fn paths<'a>(wire: &str, choices: &'a Choices, counts: &mut HashMap<&'a str, u64>) -> u64 {
    let Some((wire, _)) = choices.get_key_value(wire) else { return 1 };
    let mut pending = vec![(wire.as_str(), false)];
    while let Some((wire, is_ready)) = pending.pop() {
        let earlier = choices.get(wire).into_iter().flatten().map(String::as_str);
        if is_ready {
            let sum = earlier.map(|other| counts[other]).fold(0, u64::saturating_add);
            counts.insert(wire, sum.max(1));
        } else if !counts.contains_key(wire) {
            counts.insert(wire, 1);
            pending.push((wire, true));
            pending.extend(earlier.map(|other| (other, false)));
        }
    }
    counts[wire.as_str()]
}
