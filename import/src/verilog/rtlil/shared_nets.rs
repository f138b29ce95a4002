//! Keeps apart the drivers of nets that may have several.
//!
//! To Yosys an assignment makes two nets one, which loses its direction, and a net that is assigned
//! a constant is that constant. So each assignment to a shared net becomes a cell that it does not know.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::signals::{Chunk, chunks, paired, two_signals};
use super::text::{Item, Module, Rtlil, Widths};
use crate::verilog::lower::{DRIVER, PULLED, PULLS, SHARED_NET};

/// For the name of each module, its outputs and inouts, with whether each is an inout.
type Drivers = HashMap<String, HashMap<String, bool>>;

pub fn separate_drivers(design: &mut Rtlil) {
    let pulled = Vec::from_iter(design.modules.iter().map(pulled_wires));
    let ports = |(module, pulled): (&Module, &HashSet<String>)| {
        let wires = module.items.iter().filter(|item| item.word(0) == "wire");
        let driving = wires.filter_map(|wire| {
            let direction =
                wire.head.split(' ').find(|word| matches!(*word, "output" | "inout"))?;
            Some((wire.name().to_owned(), direction == "inout" || pulled.contains(wire.name())))
        });
        (module.name.clone(), driving.collect())
    };
    let drivers: Drivers = design.modules.iter().zip(&pulled).map(ports).collect();
    for (module, pulled) in design.modules.iter_mut().zip(&pulled) {
        let widths = module.widths();
        let mut shared = shared_wires(module, &drivers, &widths);
        shared.extend(pulled.iter().cloned());
        if !shared.is_empty() {
            separate(module, &shared, pulled, &widths);
        }
    }
}

/// The two signals of a connection, the target first.
fn connection(item: &Item) -> Option<(&str, &str)> {
    item.head.strip_prefix("connect ").map(two_signals)
}

fn pulled_wires(module: &Module) -> HashSet<String> {
    let is_pull =
        |target: &str| target.split(' ').any(|name| PULLS.iter().any(|end| name.ends_with(end)));
    let pulls = module.items.iter().filter_map(connection).filter(|(target, _)| is_pull(target));
    let words = pulls.flat_map(|(_, nets)| nets.split(' '));
    words.filter(|word| word.starts_with('\\')).map(str::to_owned).collect()
}

/// The wires that are `inout`s or lead to one, or in which a bit is driven twice.
fn shared_wires(module: &Module, drivers: &Drivers, widths: &Widths) -> HashSet<String> {
    let inouts = drivers[&module.name].iter().filter(|(_, is_inout)| **is_inout);
    let mut shared = HashSet::from_iter(inouts.map(|(name, _)| name.clone()));
    let mut driven: HashMap<String, Vec<Range<usize>>> = HashMap::new();
    for item in &module.items {
        let ports = drivers.get(item.word(1)).filter(|_| item.word(0) == "cell");
        let connections = item.body.iter().filter_map(|line| {
            let (port, signal) = line.strip_prefix("connect ")?.split_once(' ')?;
            Some((signal, *ports?.get(port)?))
        });
        let tristate = item.port("Y").filter(|_| matches!(item.word(1), "$tribuf" | "$_TBUF_"));
        let own = connection(item).map(|(target, _)| target).or(tristate);
        for (signal, is_inout) in connections.chain(own.map(|target| (target, false))) {
            for chunk in chunks(signal, widths) {
                match chunk {
                    Chunk::Wire { name, .. } if is_inout => drop(shared.insert(name)),
                    Chunk::Wire { name, bits } => driven.entry(name).or_default().push(bits),
                    Chunk::Constant(_) => {}
                }
            }
        }
    }
    for (name, mut parts) in driven {
        parts.sort_by_key(|part| part.start);
        if parts.windows(2).any(|pair| pair[0].end > pair[1].start) {
            shared.insert(name);
        }
    }
    shared
}

fn separate(
    module: &mut Module,
    shared: &HashSet<String>,
    pulled: &HashSet<String>,
    widths: &Widths,
) {
    let is_shared = |chunk: &Chunk| chunk.wire().is_some_and(|name| shared.contains(name));
    for mut item in std::mem::take(&mut module.items) {
        if item.word(0) == "wire" && shared.contains(item.name()) {
            let marks =
                ["keep", SHARED_NET].into_iter().chain(pulled.get(item.name()).map(|_| PULLED));
            item.attributes.extend(marks.map(|mark| format!("attribute \\{mark} 1")));
        }
        let sides =
            connection(&item).map(|(target, value)| [target, value].map(|own| chunks(own, widths)));
        let Some([targets, values]) = sides.filter(|[targets, _]| targets.iter().any(is_shared))
        else {
            module.items.push(item);
            continue;
        };
        for (target, value) in paired(targets, values) {
            module.items.push(if is_shared(&target) {
                let head = format!("cell \\{DRIVER} $cyclane$driver${}", module.items.len());
                let body = [
                    format!("connect \\A {value}"),
                    format!("connect \\Y {target}"),
                    "end".to_owned(),
                ];
                Item { body: body.into(), ..Item::new(head) }
            } else {
                Item::new(format!("connect {target} {value}"))
            });
        }
    }
}
