//! How nets and variables are driven. All but the last function are for what slang has read.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::signals::{Chunk, chunks, digits, paired, two_signals};
use super::text::{Item, Module, Widths};

/// The attribute of a variable that several processes set, and that now has no driver.
pub const SHARED: &str = "cyclane_shared";

/// The port at which `item` drives variables.
fn driving_port(item: &Item) -> Option<&'static str> {
    match (item.word(0), item.word(1)) {
        ("cell", "$buf") => Some("Y"),
        ("cell", "$dff" | "$dffe" | "$aldff" | "$aldffe" | "$dlatch") => Some("Q"),
        _ => None,
    }
}

/// Gives each process its own copy of a variable that several of them set, such as the counter of
/// their loops. To Yosys the values that they leave in it would be one net.
pub fn detach_shared_variables(module: &mut Module, is_variable: impl Fn(&str) -> bool) {
    let widths = module.widths();
    let driven = |item: &Item| {
        let signal = driving_port(item).and_then(|port| item.port(port));
        signal.map(|signal| chunks(signal, &widths)).unwrap_or_default()
    };
    let mut parts: HashMap<String, Vec<Range<usize>>> = HashMap::new();
    for chunk in module.items.iter().flat_map(driven) {
        if let Chunk::Wire { name, bits } = chunk {
            parts.entry(name).or_default().push(bits);
        }
    }
    parts.retain(|name, parts| {
        parts.sort_by_key(|part| part.start);
        let overlap = parts.windows(2).any(|pair| pair[0].end > pair[1].start);
        overlap && name.strip_prefix('\\').is_some_and(&is_variable)
    });
    if parts.is_empty() {
        return;
    }
    let is_shared = |chunk: &Chunk| chunk.wire().is_some_and(|name| parts.contains_key(name));
    let mut copies = Vec::new();
    for item in &mut module.items {
        let targets = driven(item);
        if item.word(0) == "wire" && parts.contains_key(item.name()) {
            item.attributes.push(format!("attribute \\{SHARED} 1"));
        } else if let Some(port) = driving_port(item).filter(|_| targets.iter().any(is_shared)) {
            let own = targets.iter().map(|chunk| {
                if !is_shared(chunk) {
                    return chunk.to_string();
                }
                let name = format!("$cyclane$copy${}", copies.len());
                copies.push(Item::new(format!("wire width {} {name}", chunk.width())));
                name
            });
            item.set_port(port, &format!("{{ {} }}", Vec::from_iter(own).join(" ")));
        }
    }
    module.declare(copies);
}

/// Makes connections of slang's buffers. Where an `always_comb` may keep a value, slang feeds that
/// back, so there the process gets an update instead, and Yosys finds the latch.
pub fn expose_latches(module: &mut Module) {
    let widths = module.widths();
    // The process that assigns to each wire, and the variables whose old values each passes on.
    let (mut owners, mut kept) = (HashMap::new(), HashSet::new());
    for (index, process) in module.items.iter().enumerate() {
        for line in process.body.iter().filter_map(|line| line.strip_prefix("assign ")) {
            for word in line.split(' ') {
                if word.starts_with('\\') {
                    kept.insert((index, word));
                }
            }
            let targets = two_signals(line).0.split(' ').filter(|word| word.starts_with('$'));
            owners.extend(targets.map(|wire| (wire, index)));
        }
    }
    let (mut connections, mut updates) = (Vec::new(), HashMap::<usize, Vec<String>>::new());
    let is_buffer = |item: &Item| item.word(0) == "cell" && item.word(1) == "$buf";
    // Last of all, slang ties the variables that nothing drives to their initial values, or to `x`.
    let is_tie =
        |cell: &Item| is_buffer(cell) && !cell.port("A").is_some_and(|it| it.contains(['$', '\\']));
    let last_driver = module.items.iter().rposition(|it| it.word(0) == "cell" && !is_tie(it));
    for (index, buffer) in module.items.iter().enumerate().filter(|(_, item)| is_buffer(item)) {
        for (target, value) in assignments(buffer, &widths) {
            if Some(index) > last_driver
                && digits(&chunks(&value, &widths)).iter().all(|&it| it == b'x')
            {
                continue;
            }
            let mut processes = value.split(' ').filter_map(|word| owners.get(word).copied());
            let name = target.wire().unwrap_or_default();
            match processes.find(|&process| kept.contains(&(process, name))) {
                Some(at) => updates.entry(at).or_default().push(format!("update {target} {value}")),
                None => connections.push(Item::new(format!("connect {target} {value}"))),
            }
        }
    }
    for (index, updates) in updates {
        let body = &mut module.items[index].body;
        let end = body.len() - 1;
        body.splice(end..end, ["sync always".to_owned()].into_iter().chain(updates));
    }
    module.items.retain(|item| !is_buffer(item));
    module.items.extend(connections);
}

/// Ties each wire whose name ends in `name` to `z`.
pub fn let_float(module: &mut Module, name: &str) {
    let wires =
        module.items.iter().filter(|item| item.word(0) == "wire" && item.head.ends_with(name));
    let ties = Vec::from_iter(wires.map(|wire| Item::new(format!("connect {} 1'z", wire.name()))));
    module.items.extend(ties);
}

fn assignments(buffer: &Item, widths: &Widths) -> Vec<(Chunk, String)> {
    let [targets, values] =
        ["Y", "A"].map(|port| chunks(buffer.port(port).unwrap_or_default(), widths));
    paired(targets, values)
}

/// An assignment that each round of a generate loop repeats is no second driver.
pub fn drop_repeated_connections(module: &mut Module) {
    let mut seen = HashSet::new();
    module.items.retain(|item| item.word(0) != "connect" || seen.insert(item.head.clone()));
}
