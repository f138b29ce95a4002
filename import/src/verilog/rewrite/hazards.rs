//! Statements whose meaning rests on a simulator's order of events, which Yosys does not model.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use crate::verilog::syntax::{
    Declared, Kind, Names, Node, Scopes, Token, Tokens, assigned_names, declared_by, group_at,
    inside, is_nonblocking, loop_variable, operands, position, reads, target_names, targets,
};

/// The nonblocking assignments so far: for each signal, the parts that they are known to keep to.
type Pending<'a> = HashMap<&'a str, Vec<Option<RangeInclusive<u64>>>>;

/// Why `process` cannot be imported, if it matters that it assigns to a signal with both `=` and
/// `<=`. A simulator makes each `<=` last, and Yosys makes it in turn.
pub fn mixed_assignments(process: &Node<'_>) -> Option<String> {
    let [blocking, nonblocking] = assigned_names(process);
    let is_mixed = !blocking.is_disjoint(&nonblocking);
    is_mixed.then(|| follow(process, &mut Pending::new(), &mut Names::new()).err())?
}

/// `early` are the signals to which Yosys has already given the value of a `<=`.
fn follow<'a>(
    node: &Node<'a>,
    pending: &mut Pending<'a>,
    early: &mut Names<'a>,
) -> Result<(), String> {
    let read = if node.kind == Kind::Simple { reads(node) } else { operands(node.head) };
    if let Some(Token { text, place, .. }) = read.iter().find(|read| early.contains(read.text)) {
        return Err(format!(
            "`{text}` is read{place} after both a `=` and a `<=`; use one of them"
        ));
    }
    for target in targets(node) {
        let (name, part) = (&target[0], literal_part(&target[1..]));
        let meets = |other: &Option<RangeInclusive<u64>>| {
            (part.as_ref().zip(other.as_ref()))
                .is_none_or(|(a, b)| a.start() <= b.end() && b.start() <= a.end())
        };
        if is_nonblocking(node.head) {
            pending.entry(name.text).or_default().push(part);
        } else if pending.get(name.text).is_some_and(|parts| parts.iter().any(meets)) {
            return Err(format!(
                "`{}` is assigned with `=`{} after a `<=`, which would overrule it; use one of them",
                name.text, name.place
            ));
        }
    }
    if !matches!(node.kind, Kind::If | Kind::Case) {
        return node.children.iter().try_for_each(|child| follow(child, pending, early));
    }
    // The arms exclude each other, so what one adds is set aside until all are done.
    let mut added = Vec::new();
    for arm in &node.children {
        let [_, names] = assigned_names(arm);
        let count = |name| (name, pending.get(name).map_or(0, Vec::len));
        let before = Vec::from_iter(names.into_iter().map(count));
        follow(arm, pending, &mut early.clone())?;
        for (name, count) in before {
            added.extend(pending.get_mut(name).map(|parts| (name, parts.split_off(count))));
        }
    }
    added.into_iter().for_each(|(name, parts)| pending.entry(name).or_default().extend(parts));
    let [blocking, nonblocking] = assigned_names(node);
    early.extend(&blocking & &nonblocking);
    Ok(())
}

/// Why `process` cannot be imported, if its sensitivity list has a part of a signal and it plainly
/// reads another.
pub fn unlisted_part<'a>(process: &Node<'a>, scopes: &Scopes<'a>) -> Option<String> {
    let body = process.children.first().filter(|body| body.keyword() == "@")?;
    let list = inside(&body.head[1..]);
    if position(list, "posedge negedge").is_some() {
        return None;
    }
    let mut listed = Pending::new();
    for (index, token) in list.iter().enumerate().filter(|(_, token)| token.is_word()) {
        listed.entry(token.text).or_default().push(literal_part(&list[index + 1..]));
    }
    body.walk().flat_map(target_names).for_each(|own| drop(listed.remove(own)));
    let tokens = &body.tokens[body.head.len()..];
    let (_, missing) = tokens.iter().enumerate().find(|&(index, token)| {
        let Some(parts) = listed.get(token.text) else { return false };
        let whole = || {
            let declared = scopes.get(token.text)?;
            literal_part(declared.unpacked.first().or(declared.packed().first())?)
        };
        let is_selected = tokens.get(index + 1).is_some_and(|next| next.text == "[");
        let read = if is_selected { literal_part(&tokens[index + 1..]) } else { whole() };
        let is_listed =
            |bit| parts.iter().any(|part| part.as_ref().is_none_or(|all| all.contains(&bit)));
        read.is_some_and(|read| !read.take(cyclane_hdl::limits::WIDTH).all(is_listed))
    })?;
    Some(format!(
        "more of `{}` is read{} than is in the sensitivity list, so simulation and synthesis \
         differ; write `always @*`",
        missing.text, missing.place
    ))
}

/// Why `function` cannot be imported, if a variable of its own is read before it is set. Unless the
/// function is `automatic`, it then has its value from the call before.
pub fn lasting_variable(function: &Node<'_>) -> Option<String> {
    if function.kind != Kind::Routine || position(function.head, "automatic").is_some() {
        return None;
    }
    let (mut unset, [changed, _]) = (Names::new(), assigned_names(function));
    for node in function.walk() {
        // A four-state variable without a value would start unknown, and stay so.
        let lasts = |local: &Declared<'_>| {
            let has_value = local.is_signal() && !local.is_port() && !local.value.is_empty();
            let is_constant =
                operands(local.value).is_empty() && !changed.contains(local.name.text);
            (has_value || local.is_two_state_local()) && !is_constant && !local.has("automatic")
        };
        let locals = declared_by(node).into_iter().filter(lasts);
        unset.extend(locals.map(|local| local.name.text));
        let own_reads = if node.kind == Kind::Simple { reads(node) } else { Vec::new() };
        if let Some(read) = own_reads.into_iter().find(|read| unset.contains(read.text)) {
            let name = function.name();
            return Some(format!(
                "{read} keeps its value from call to call; declare `{name}` `automatic`"
            ));
        }
        for name in target_names(node).into_iter().chain(loop_variable(node)) {
            unset.remove(name);
        }
    }
    None
}

/// The indices of the selection that `tokens` start with, if they are decimal numbers.
fn literal_part(tokens: Tokens<'_>) -> Option<RangeInclusive<u64>> {
    let [a, b]: [u64; 2] = match inside(group_at(tokens, 0, "[")?) {
        [only] => [only.text.parse().ok()?; 2],
        [left, colon, right] if colon.text == ":" => {
            [left.text.parse().ok()?, right.text.parse().ok()?]
        }
        _ => return None,
    };
    Some(a.min(b)..=a.max(b))
}
