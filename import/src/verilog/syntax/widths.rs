//! The widths of ranges, parameters and arguments, as constant expressions of Verilog.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::declarations::{Declared, declared_by, declared_in_head};
use super::effects::{Names, words};
use super::parser::Node;
use super::tokens::{
    Token, Tokens, inside, joined, pair_brackets, pieces, position, split, text_at,
};

/// The two ends of `range`, unless it only gives a size.
pub fn bounds(range: Tokens<'_>) -> Option<[Tokens<'_>; 2]> {
    let (all, mut open, mut index) = (inside(range), 0, 0);
    for piece in pieces(all) {
        open += i32::from(piece[0].text == "?") - i32::from(piece[0].text == ":");
        if open < 0 {
            return Some([&all[..index], &all[index + 1..]]);
        }
        index += piece.len();
    }
    None
}

/// The number of bits that a range, or a selection of a part, covers.
pub fn width_of(range: Tokens<'_>) -> Option<String> {
    if text_at(range, 0) != "[" || range[0].length != range.len() {
        return None;
    } else if let Some(at) = position(inside(range), "+: -:") {
        return Some(joined(&inside(range)[at + 1..]));
    }
    let [a, b] = bounds(range)?.map(joined);
    Some(format!("(({a}) > ({b}) ? ({a}) - ({b}) : ({b}) - ({a})) + 1"))
}

/// The parameters of a module, in order.
pub type Parameters = IndexMap<String, Width>;

#[derive(Clone, PartialEq)]
pub enum Width {
    /// It takes the type of its value.
    Free,
    Known(String),
    /// Only its own module can work it out.
    Local,
}

pub fn parameters_of(module: &Node<'_>) -> Parameters {
    let listed = position(module.head, "#").and_then(|at| pieces(&module.head[at..]).nth(1));
    let later = module.children.iter().filter(|item| item.keyword() == "parameter");
    let lists = listed.map(inside).into_iter().chain(later.map(|item| item.head));
    let (mut parameters, mut width) = (Parameters::new(), Width::Free);
    for part in lists.flat_map(|list| split(list, ",")) {
        let mut before = &part[..position(part, "=").unwrap_or(part.len())];
        while let Some(range) = pieces(before).last().filter(|last| last.len() > 1) {
            before = &before[..before.len() - range.len()];
        }
        let [kind @ .., name] = before else { continue };
        width = match pieces(kind).last() {
            None => width,
            Some(range) if range[0].text == "[" => {
                let is_plain = words(kind)
                    .all(|word| matches!(word, "parameter" | "signed" | "logic" | "bit"))
                    && pieces(kind).filter(|piece| piece[0].text == "[").count() == 1;
                width_of(range).filter(|_| is_plain).map_or(Width::Local, Width::Known)
            }
            Some(_) if position(kind, "integer int").is_some() => Width::Known("32".to_owned()),
            Some(_) if position(kind, "longint").is_some() => Width::Known("64".to_owned()),
            Some(_) => Width::Free,
        };
        parameters.insert(name.text.to_owned(), width.clone());
    }
    parameters
}

/// For each function and task, the widths of its arguments as constant expressions, where they are plain.
pub type ArgumentWidths<'a> = HashMap<&'a str, Vec<Option<String>>>;

/// Adds `routine`, with widths that hold outside its `package`. Of two with one name, neither is known.
pub fn add_widths<'a>(
    all: &mut ArgumentWidths<'a>,
    routine: &Node<'a>,
    package: Option<&Node<'a>>,
) {
    let entry = all.entry(routine.name());
    entry.and_modify(Vec::clear).or_insert_with(|| widths_of_arguments(routine, package));
}

/// `range`, with the name of `package` before each name.
fn qualified<'a>(range: Tokens<'a>, package: &'a str) -> Vec<Token<'a>> {
    let mut tokens = Vec::new();
    for &token in range {
        if token.is_word() {
            tokens.extend([package, "::"].map(|text| Token { text, ..token }));
        }
        tokens.push(token);
    }
    pair_brackets(&mut tokens).expect("they were pairs before");
    tokens
}

fn widths_of_arguments<'a>(routine: &Node<'a>, package: Option<&Node<'a>>) -> Vec<Option<String>> {
    let body = routine.children.iter().flat_map(declared_by);
    let (later, locals): (Vec<_>, Vec<_>) = body.partition(Declared::is_port);
    let has_own_parameters = locals.iter().any(|local| !local.is_signal());
    let width = |port: &Declared<'_>| match port.packed()[..] {
        _ if port.has("output inout ref") || !port.unpacked.is_empty() => None,
        [] if port.has("integer int") => Some("32".to_owned()),
        [range] if !has_own_parameters => match package {
            None => width_of(range),
            Some(package) => {
                let own = package.children.iter().flat_map(declared_by);
                let own = Names::from_iter(own.map(|own| own.name.text));
                let is_own = words(range).all(|word| own.contains(word));
                width_of(&qualified(range, package.name())).filter(|_| is_own)
            }
        },
        _ => None,
    };
    declared_in_head(routine).iter().chain(&later).map(width).collect()
}
