//! The values that instances give to parameters.
//!
//! Yosys works out such a value at its own width, and not at the parameter's. It passes a real one
//! on with six decimals.

use indexmap::IndexMap;

use super::assignments::width_of;
use super::effects::words;
use super::rewrite::{Rewriter, is_instance};
use super::syntax::Node;
use super::tokens::{Token, Tokens, inside, joined, pieces, position, split, text_at};

/// Stands in for a width that depends on other parameters. Sums and products only need enough bits.
const AMPLE_WIDTH: &str = "1024";

/// The parameters of a module, in order.
pub(super) type Parameters = IndexMap<String, Width>;

#[derive(Clone, PartialEq)]
pub(super) enum Width {
    /// It takes the type of its value.
    Free,
    Known(String),
    /// Only its own module can work it out.
    Local,
}

pub(super) fn of(module: &Node<'_>) -> Parameters {
    let listed = position(module.head, "#").and_then(|at| pieces(&module.head[at..]).nth(1));
    let later = module.children.iter().filter(|item| item.keyword() == "parameter");
    let lists = listed.map(inside).into_iter().chain(later.map(|item| item.head));
    let (mut parameters, mut width) = (Parameters::new(), Width::Free);
    for part in lists.flat_map(|list| split(list, ",")) {
        let [kind @ .., name] = &part[..position(part, "=").unwrap_or(part.len())] else {
            continue;
        };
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

impl<'a> Rewriter<'a, '_> {
    /// Writes an instance or an assignment. A real parameter with too many decimals is refused.
    pub fn item(&mut self, node: &Node<'a>) {
        let mut reals = Vec::new();
        for (value, width) in self.settings(node).into_iter().rev() {
            let may_be_real = value.iter().any(|token| token.is_real() || token.is_word());
            match width {
                Width::Known(width) => self.settings.push((value, width)),
                Width::Local if !value.iter().any(|token| token.is_one_of("/ % >> >>>")) => {
                    self.settings.push((value, AMPLE_WIDTH.to_owned()));
                }
                Width::Free
                    if self.findings.has_reals && may_be_real && position(value, "{").is_none() =>
                {
                    reals.push(value);
                }
                _ => {}
            }
        }
        let Some([first, ..]) = reals.last() else { return self.expression(node.head) };
        let needs_block = !self.fills.is_in_block();
        self.out.own(&node.head[0], if needs_block { "begin" } else { "" });
        self.expression(node.head);
        let is_inexact = reals.iter().map(|value| joined(value)).map(|value| {
            format!(
                "({value}) != $floor({value}) && ({value}) != $floor(({value}) * 1e6 + 0.5) / 1e6"
            )
        });
        self.out.own(first, &format!("initial if ({})", Vec::from_iter(is_inexact).join(" || ")));
        let reason = format!(
            "a real parameter{} has more than the six decimals that Yosys passes on; use a smaller \
             unit, or an integer",
            first.place
        );
        self.out.refusal(first, &reason);
        self.out.own(first, if needs_block { "end" } else { "" });
    }

    /// If the next value for a parameter starts at `token`, writes it and returns its length.
    pub fn setting(&mut self, token: &Token<'a>) -> Option<usize> {
        let (value, width) = self.settings.pop_if(|(value, _)| std::ptr::eq(&value[0], token))?;
        self.widened(value, Some(&width));
        Some(value.len())
    }

    /// The values that an instance or a `defparam` gives to parameters, each with the width that takes it.
    fn settings(&self, node: &Node<'a>) -> Vec<(Tokens<'a>, Width)> {
        let mut values = Vec::new();
        if node.keyword() == "defparam" {
            let settings = split(&node.head[..node.head.len() - 1], ",");
            let given = settings.filter_map(|setting| split(setting, "=").nth(1));
            values.extend(given.map(|value| (value, Width::Free)));
        } else if text_at(node.head, 1) == "#" && is_instance(node) {
            let declared = self.findings.parameters.get(node.keyword());
            let list = pieces(node.head).nth(2).unwrap_or_default();
            for (index, setting) in
                split(if list.len() > 1 { inside(list) } else { list }, ",").enumerate()
            {
                let (value, width) = match setting {
                    [Token { text: ".", .. }, name, value @ ..] => {
                        (inside(value), declared.and_then(|all| all.get(name.text)))
                    }
                    value => (value, declared.and_then(|all| Some(all.get_index(index)?.1))),
                };
                values.push((value, width.cloned().unwrap_or(Width::Free)));
            }
        }
        values.retain(|(value, _)| !value.is_empty());
        values
    }
}
