//! Dead-code elimination on the source. It drops the modules that the design does not use, and those
//! parts under `translate_off` that only watch, unless all they do is to print or assert.

use std::collections::HashMap;

use super::tasks::{blame, only_reports};
use crate::verilog::syntax::{
    Kind, Names, Node, Routines, Token, declared_by, declared_in_head, text_at, words,
};

/// Prunes the design whose top is `top`. Returns for each module a warning on what it has lost.
/// `faults` are why earlier attempts have failed.
pub fn prune<'a>(
    sources: &mut [Vec<Node<'a>>],
    top: &'a str,
    faults: &[String],
) -> Vec<(String, String)> {
    let watchers = sources.iter().flatten().filter(|node| only_watches(node));
    let watchers = Names::from_iter(watchers.map(Node::name));
    let (mut warnings, mut pending) = (Vec::new(), vec![top]);
    let mut unreached: HashMap<&str, Vec<&mut Node<'a>>> = HashMap::new();
    for node in sources.iter_mut().flatten() {
        // After a missing `endmodule` one module holds the next, and Yosys should say so.
        let is_whole =
            !node.tail.is_empty() && !node.children.iter().any(|child| child.kind == Kind::Module);
        if node.kind == Kind::Module && node.keyword() != "package" && is_whole {
            unreached.entry(node.name().trim_start_matches('\\')).or_default().push(node);
        } else if node.kind == Kind::Opaque && is_off(node) {
            node.leave_out();
        } else {
            warnings.extend(prune_module(node, &watchers, faults));
            pending.extend(words(node.tokens));
        }
    }
    while let Some(name) = pending.pop() {
        for module in unreached.remove(name.trim_start_matches('\\')).unwrap_or_default() {
            warnings.extend(prune_module(module, &watchers, faults));
            pending.extend(module.walk().flat_map(|node| words(node.head)));
        }
    }
    unreached.into_values().flatten().for_each(Node::leave_out);
    warnings
}

fn is_off(node: &Node<'_>) -> bool {
    node.tokens.iter().all(|token| token.is_off)
}

/// Whether `node` is a module whose ports are all inputs.
fn only_watches(node: &Node<'_>) -> bool {
    let mut later = node.children.iter().flat_map(declared_by);
    node.keyword() == "module"
        && declared_in_head(node).iter().all(|port| port.has("input") || !port.is_signal())
        && !later.any(|port| port.has("output inout"))
}

fn prune_module<'a>(
    module: &mut Node<'a>,
    watchers: &Names<'a>,
    faults: &[String],
) -> Option<(String, String)> {
    if module.kind != Kind::Module || !module.tokens.iter().any(|token| token.is_off) {
        return None;
    }
    let (name, routines) = (module.name().to_owned(), Routines::of(module));
    let (mut parts, mut pending) = (Vec::new(), Vec::new());
    separate(module, false, &mut parts, &mut pending);

    let is_trusted = parts.iter().all(|part| blame(part.tokens, faults) == 0);
    // A part is needed once a name that it declares or changes is.
    let mut sources: HashMap<&str, Vec<usize>> = HashMap::new();
    let mut is_needed = vec![false; parts.len()];
    for (index, part) in parts.iter().enumerate() {
        let names = match part.kind {
            Kind::Routine => Names::from([part.name()]),
            Kind::Opaque => Names::from([text_at(part.tokens, 1)]),
            Kind::Simple if watchers.contains(part.keyword()) => Names::new(),
            _ if part.tokens.iter().any(|token| token.text == "enum") => {
                words(part.tokens).collect()
            }
            _ => {
                let declared = declared_by(part).into_iter().map(|declared| declared.name.text);
                declared.chain(routines.changes(part)).collect()
            }
        };
        names.into_iter().for_each(|name| sources.entry(name).or_default().push(index));
        let reports = is_trusted && part.kind != Kind::Routine && only_reports(part);
        if reports || matches!(part.keyword(), "import" | "defparam") {
            is_needed[index] = true;
            pending.extend(words(part.tokens));
        }
    }
    while let Some(name) = pending.pop() {
        for index in sources.remove(name).unwrap_or_default() {
            if !std::mem::replace(&mut is_needed[index], true) {
                pending.extend(words(parts[index].tokens));
            }
        }
    }

    let mut first: Option<&Token<'_>> = None;
    for (part, _) in parts.into_iter().zip(is_needed).filter(|(_, is_needed)| !is_needed) {
        first = first.or(part.tokens.first());
        part.leave_out();
    }
    let place = first?.place;
    Some((name, format!("code under `translate_off` that changes no signal is left out{place}")))
}

/// Finds the items and statements under `translate_off`, and the words of all else.
fn separate<'n, 'a>(
    node: &'n mut Node<'a>,
    is_statement: bool,
    parts: &mut Vec<&'n mut Node<'a>>,
    others: &mut Vec<&'a str>,
) {
    let can_go = match node.kind {
        Kind::Module | Kind::Arm => false,
        Kind::Process | Kind::Routine | Kind::Simple | Kind::Opaque => true,
        _ => is_statement || node.is_assertion(),
    };
    if can_go && is_off(node) {
        return parts.push(node);
    }
    others.extend(words(node.head));
    let is_statement = is_statement || matches!(node.kind, Kind::Process | Kind::Routine);
    node.children.iter_mut().for_each(|child| separate(child, is_statement, parts, others));
}
