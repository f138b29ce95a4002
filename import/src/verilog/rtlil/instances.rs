//! The modules that slang writes: one for each instance, named `module$top.path`.

use std::collections::HashMap;
use std::mem;

use super::text::{Item, Module, Rtlil};

/// Keeps the first of each set of equal modules, and gives each the name that the source has for it.
pub fn merge_equal_modules(design: &mut Rtlil, top: &str) {
    let mut all: HashMap<String, Module> =
        mem::take(&mut design.modules).into_iter().map(|it| (it.name.clone(), it)).collect();
    // A child's path is longer than its parent's.
    let separator = format!("${top}.");
    let parts = |name: &str| {
        let (definition, path) = name.split_once(&separator).unwrap_or((name, ""));
        (definition.to_owned(), path.to_owned())
    };
    let mut order = Vec::from_iter(all.keys().cloned());
    order.sort_by_cached_key(|name| (std::cmp::Reverse(parts(name).1.len()), name.clone()));

    let mut first: HashMap<(String, Vec<Item>), String> = HashMap::new();
    let mut merged: HashMap<String, String> = HashMap::new();
    for name in order {
        let mut module = all.remove(&name).expect("each name is there once");
        for cell in module.items.iter_mut().filter(|item| item.word(0) == "cell") {
            if let Some(kind) = merged.get(cell.word(1)) {
                cell.head = format!("cell {kind} {}", cell.name());
            }
        }
        let definition = parts(&name).0;
        let kept = first.entry((definition.clone(), module.items.clone())).or_insert(name.clone());
        if *kept == name {
            let text = definition.replace('\\', "\\\\").replace('"', "\\\"");
            module.attributes.push(format!("attribute \\hdlname \"{text}\""));
            design.modules.push(module);
        } else {
            merged.insert(name, kept.clone());
        }
    }
}

/// Numbers the ports in the order of their declarations, which slang does not.
pub fn order_ports(module: &mut Module) {
    let mut count = 0;
    for wire in module.items.iter_mut().filter(|item| item.word(0) == "wire") {
        let mut words = Vec::from_iter(wire.head.split(' ').map(str::to_owned));
        if let Some(at) = words.iter().position(|it| matches!(&**it, "input" | "output" | "inout"))
        {
            count += 1;
            words[at + 1] = count.to_string();
            wire.head = words.join(" ");
        }
    }
}
